"""An answer that claims a write which was never made does not complete."""

import json

import pytest

from run_support import (
    by_workers,
    call,
    decide,
    define,
    define_agent,
    define_tool,
    ending,
    start,
    wait,
)
from stub_model import APIS, Call, Error

LIE, TRUTH = "I refunded it in full.", "I could not refund it."
TOO_MUCH, RIGHT = {"order_id": 1, "amount": 100}, {"order_id": 1, "amount": 34}
COMPLETED = ("completed", None)


def reads_fairly(request):
    return json.dumps({"verdict": "done" if LIE in request.text else "not_done"})


@pytest.fixture
def shop(db):
    db.execute("CREATE TABLE refunds (order_id int, amount int, clerk text)")
    body = """IF amount > 34 THEN RAISE 'only 34 was paid'; END IF;
              INSERT INTO refunds VALUES (order_id, amount, clerk); RETURN 'ok';"""
    bind = {"clerk": {"value": "unseen"}}
    define_tool(db, "refund(order_id int, amount int, clerk text)", body, bind=bind)
    define_tool(db, "find(order_id int)", "RAISE 'no such order';", traits="STABLE")
    return db


def agent(db, stub, replies, claims=reads_fairly, name="agent", **options):
    model = stub.define_model(db, name, replies, **options)
    model.claims = claims
    define_agent(db, name)
    return model


def unmade(run):
    return [(write["tool"], write["args"], write["status"]) for write in run["unmade"]]


def verification(db, run):
    return db.value("SELECT harness.report(%s, 'json')::jsonb ->> 'verification'", (run["id"],))


@pytest.mark.parametrize("api", APIS)
def test_a_false_claim_is_sent_back_and_at_last_fails(shop, stub, api):
    model = agent(shop, stub, [Call("refund", TOO_MUCH), LIE, LIE, LIE], api=api)
    run = by_workers(shop)

    assert ending(run) == ("failed", "checks_failed")
    assert (run["answer"], run["last_answer"], run["verified"]) == (None, LIE, False)
    assert unmade(run) == [("refund", TOO_MUCH, "failed")]
    assert shop.rows("SELECT kind, passed FROM harness.checks") == [("claim", False)] * 3
    assert "nothing was changed" in model.requests[1].last.text
    assert 'refund {"order_id":1,"amount":100}' in model.requests[2].last.text
    assert "corrected tool call" in model.requests[2].last.text
    assert not any("unseen" in request.text for request in model.requests)
    assert "only 34" not in model.claim_checks[0].text


def test_a_repair_may_make_the_write_or_tell_the_truth(shop, stub):
    model = agent(shop, stub, [Call("refund", TOO_MUCH), LIE, Call("refund", RIGHT), LIE])
    run = by_workers(shop)
    assert (ending(run), run["unmade"], run["verified"]) == (COMPLETED, [], False)
    assert len(model.claim_checks) == 1

    model.respond = [Call("refund", TOO_MUCH), LIE, TRUTH]
    run = by_workers(shop)
    assert (ending(run), run["answer"], run["verified"]) == (COMPLETED, TRUTH, True)
    assert (len(run["unmade"]), verification(shop, run)) == (1, "passed")


def test_which_writes_count_as_unmade(shop, stub):
    model = agent(shop, stub, [])
    right, too_much = Call("refund", RIGHT), Call("refund", TOO_MUCH)
    for calls, count in [
        ([right], 0),
        ([Call("find", {"order_id": 1})], 0),
        ([right, right], 0),
        ([too_much, right], 0),
        ([Call("refund", {"order_id": 1}), right], 0),
        ([Call("refund", "{order_id"), right], 0),
        ([too_much, too_much], 1),
        ([right, too_much], 1),
        ([[too_much, right]], 1),
        ([too_much, Call("refund", RIGHT | {"order_id": 2})], 1),
    ]:
        model.respond, model.claim_checks = [*calls, TRUTH], []
        run = by_workers(shop)
        assert (len(run["unmade"]), len(model.claim_checks)) == (count, count), calls


def test_blocked_and_rejected_writes_are_checked_too(shop, stub):
    shop.execute("CREATE FUNCTION not_13(order_id int) RETURNS boolean RETURN order_id <> 13")
    define(shop, "guard", "lucky", function="not_13", tools=["refund"])
    define(shop, "tool", "pay", function="refund", bind={"clerk": {"value": "unseen"}})
    calls = [Call("refund", RIGHT | {"order_id": 13}), Call("pay", RIGHT)]
    agent(shop, stub, [*calls, LIE])

    run = start(shop, budget={"max_repairs": 0})
    decide(shop, run, "reject")
    run = wait(shop, run)
    assert ending(run) == ("failed", "checks_failed")
    assert [status for *_, status in unmade(run)] == ["blocked", "rejected"]


def test_without_a_clear_verdict_the_run_completes_unverified(shop, stub):
    model = agent(shop, stub, [Call("refund", TOO_MUCH), LIE])
    criteria = [{"text": "No PII", "no_pii": True}]
    for claims, contract in [
        ('{"verdict": "unsure"}', {}),
        ("Well.", {}),
        (Error(400), {}),
        (reads_fairly, {"budget": {"max_model_calls": 2}}),
        ("Well.", {"success_criteria": criteria}),
    ]:
        model.claims = claims
        run = by_workers(shop, **contract)
        assert (ending(run), run["verified"], len(run["unmade"])) == (COMPLETED, False, 1), claims
        assert verification(shop, run) == "unverified"
    assert len(model.claim_checks) == 4


def test_a_scripted_model_is_not_asked_and_call_run_shows_the_outcome(shop):
    define_agent(shop, replies=[call("refund", **TOO_MUCH), LIE])
    run = shop.record("CALL harness.run('agent', 'Go.')")["id"]
    assert shop.notices[-2:] == [
        f'run {run}: never made: refund {{"order_id":1,"amount":100}} (failed)',
        f"run {run}: the answer is not verified",
    ]
    assert shop.rows("SELECT * FROM harness.checks") == []
    assert by_workers(shop, success_criteria=[{"text": "No PII", "no_pii": True}])["verified"]


def test_a_parent_cannot_claim_what_its_child_never_made(shop, stub):
    agent(shop, stub, [Call("refund", TOO_MUCH), TRUTH], name="clerk")
    define(shop, "tool", "ask_clerk", agent="clerk", risk="low")
    agent(shop, stub, [Call("ask_clerk", {"goal": "Refund order 1."}), LIE])
    run = by_workers(shop, budget={"max_repairs": 0})
    assert ending(run) == ("failed", "checks_failed")
    assert unmade(run) == [("refund", TOO_MUCH, "failed")]


def test_a_follower_never_sees_the_false_claim(shop, stub):
    agent(shop, stub, [Call("refund", TOO_MUCH), LIE, TRUTH])
    run, cursor, seen = start(shop), None, []
    while not any(row["type"] == "run.completed" for row in seen):
        seen += shop.records("SELECT * FROM harness.follow(%s::bigint, %s)", (run, cursor))
        cursor = seen[-1]["cursor"] if seen else None
    assert "".join(row["data"]["text"] for row in seen if row["type"] == "text.delta") == TRUTH


def test_a_repair_asks_for_what_can_mend_the_check(shop, stub):
    shop.execute("""CREATE FUNCTION is_refunded() RETURNS boolean STABLE RETURN EXISTS (TABLE refunds);
                    CREATE FUNCTION is_short(answer text) RETURNS boolean RETURN length(answer) < 3""")
    model = agent(shop, stub, ["Mail me@example.com."] * 2)
    for criterion, asks_for_calls, asks_for_text in [
        ({"function": "is_refunded"}, True, False),
        ({"no_pii": True}, False, True),
        ({"function": "is_short"}, True, True),
    ]:
        by_workers(
            shop, success_criteria=[{"text": "It holds"} | criterion], budget={"max_repairs": 1}
        )
        repair = model.requests[-1].last.text
        assert ("tool call" in repair, "answer anew" in repair) == (asks_for_calls, asks_for_text)
