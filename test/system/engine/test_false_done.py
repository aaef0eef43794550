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
    pending,
    start,
    wait,
)
from stub_model import APIS, Call, Error, in_order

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


def test_the_judge_gets_a_trys_arguments_only_to_tell_it_from_a_write(shop, stub):
    other = Call("refund", RIGHT | {"order_id": 2})
    model = agent(shop, stub, [Call("refund", TOO_MUCH), TRUTH])
    by_workers(shop, thread_id="chat")
    model.respond = in_order(Call("refund", TOO_MUCH), TRUTH)
    by_workers(shop, thread_id="chat")
    model.respond = [other, Call("refund", TOO_MUCH), TRUTH]
    by_workers(shop)

    assert all("in question:\n- refund" in check.text for check in model.claim_checks)
    assert ['"amount":100' in check.text for check in model.claim_checks] == [False, True, True]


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


def test_a_later_call_makes_good_a_try_at_the_same_row(shop, stub):
    fails_once = "IF nextval('tries') = 1 THEN RAISE 'not now'; END IF; RETURN 'ok';"
    shop.execute("CREATE SEQUENCE tries; CREATE TYPE stage AS ENUM ('sent', 'lost')")
    define_tool(shop, "credit(order_id int, amount_paid int, why text, sku text)", fails_once)
    define_tool(shop, "pay(order_id int, amount int)", fails_once, bind={"order_id": {"value": 1}})
    define_tool(shop, "mark(order_id int, stage stage)", fails_once)
    model = agent(shop, stub, [])
    credit = {"order_id": 1, "amount_paid": 34, "why": "It broke.", "sku": "A1"}
    for tool, made, mistake, count in [
        ("credit", credit, {"amount_paid": 100}, 0),
        ("credit", credit, {"why": "It came broken."}, 0),
        ("credit", credit, {"order_id": "#1"}, 0),
        ("credit", credit, {"sku": "B2"}, 1),
        ("pay", {"amount": 34}, {"amount": 100}, 0),
        ("mark", {"order_id": 1, "stage": "sent"}, {"stage": "shipped"}, 0),
        ("mark", {"order_id": 1, "stage": "sent"}, {"stage": "lost"}, 1),
    ]:
        shop.execute("ALTER SEQUENCE tries RESTART")
        again = [Call(tool, made)] * 2
        model.respond = [Call(tool, made | mistake), *again, TRUTH]
        assert len(by_workers(shop)["unmade"]) == count, mistake


def test_a_guess_that_came_too_early_is_made_good_by_the_real_call(shop, stub):
    define_tool(shop, "orders()", "RETURN '1 and 2';", traits="STABLE")
    define_tool(shop, "cancel(order_id int)", "RETURN 'ok';", after=["orders"])
    model = agent(shop, stub, [])
    one, two, guess = (Call("cancel", {"order_id": n}) for n in (1, 2, 12345))
    for early, left in [([guess], []), ([one, two], [("cancel", {"order_id": 2}, "blocked")])]:
        model.respond = [[Call("orders"), *early], one, TRUTH]
        assert unmade(by_workers(shop)) == left


def test_a_corrected_statement_makes_good_one_that_failed(shop, stub):
    statements = [f"INSERT INTO public.refunds ({name}) VALUES (1)" for name in ("id", "order_id")]
    model = stub.define_model(
        shop, "agent", [Call("modify", {"sql": s}) for s in statements] + [LIE]
    )
    model.claims = reads_fairly
    shop.execute("CREATE ROLE refund_clerk; GRANT ALL ON refunds TO refund_clerk")
    define_agent(shop, tools=["modify"], run_as="refund_clerk")
    run = start(shop, allowed_data_sources=["public.refunds"])
    decide(shop, run)
    run = wait(shop, run)
    assert (ending(run), run["unmade"]) == (COMPLETED, [])


def test_a_repeatable_write_counts_each_time(shop, stub):
    shop.execute("CREATE SEQUENCE stock MAXVALUE 2 START 2")
    define_tool(shop, "take()", "RETURN nextval('stock');", repeatable=True)
    agent(shop, stub, [Call("take"), Call("take"), TRUTH])
    assert unmade(by_workers(shop)) == [("take", {}, "failed")]


def test_no_model_is_told_a_bound_argument(shop, stub):
    define(shop, "tool", "pay", function="refund", bind={"clerk": {"value": "unseen"}})
    model = agent(shop, stub, [Call("pay", RIGHT), Call("refund", TOO_MUCH), TRUTH])
    run = start(shop)
    edit = RIGHT | {"amount": 30}
    shop.execute("SELECT harness.approve(%s, args => %s)", (pending(shop, run)["id"], edit))
    wait(shop, run)
    model.respond = ['{"steps": [{"step": "Say so"}]}']
    by_workers(shop, continues=run)

    told = [model.requests[1], model.claim_checks[0], model.requests[3]]
    assert all('"amount":30' in request.text for request in told)
    assert not any("unseen" in request.text for request in told)


def test_nor_is_a_judge_or_a_later_step(shop, stub):
    define(shop, "tool", "pay", function="refund", bind={"clerk": {"value": "unseen"}})
    judge = stub.define_model(shop, "judge", lambda _: '{"verdict": "pass"}')
    model = stub.define_model(shop, "agent", in_order(Call("pay", RIGHT), "Paid.", "Told."))
    define_agent(shop, judge="judge")
    run = start(shop, plan=[{"step": "Pay"}, {"step": "Tell"}], critique="actions")
    edit = RIGHT | {"amount": 30}
    shop.execute("SELECT harness.approve(%s, args => %s)", (pending(shop, run)["id"], edit))

    assert wait(shop, run)["answer"] == "Told."
    assert '"amount":30' in judge.requests[-1].text and '"amount":30' in model.requests[-1].text
    assert not any("unseen" in request.text for request in judge.requests + model.requests)


def test_a_note_about_another_turn_has_no_bound_argument(shop, stub):
    define(shop, "tool", "pay", function="refund", bind={"clerk": {"value": "unseen"}})
    model = agent(shop, stub, in_order(Call("pay", RIGHT), "It waits.", "Paid.", "Bye."))
    first = start(shop, thread_id="chat")
    pending(shop, first)
    by_workers(shop, thread_id="chat")
    decide(shop, first)
    wait(shop, first)
    by_workers(shop, thread_id="chat")

    assert 'pay {"order_id":1,"amount":34}' in model.requests[-1].text
    assert not any("unseen" in request.text for request in model.requests)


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


def test_a_repair_does_not_ask_again_for_a_rejected_call(shop, stub):
    define(shop, "tool", "pay", function="refund", bind={"clerk": {"value": "unseen"}})
    model = agent(shop, stub, [Call("pay", RIGHT), LIE, TRUTH])
    run = start(shop)
    decide(shop, run, "reject")

    assert wait(shop, run)["answer"] == TRUTH
    assert model.requests[-1].last.text.endswith("answer. Say that it was not done, and why.")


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
        page = shop.value("SELECT harness.report(%s, 'html')", (run["id"],))
        assert ("has no criteria for its answer" in page) == ("success_criteria" not in contract)
    assert len(model.claim_checks) == 4
    assert shop.value("SELECT count(*) FROM harness.events WHERE type = 'check.failed'") == 0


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


def test_a_try_is_made_good_across_a_run_and_its_children(shop, stub):
    clerk = agent(shop, stub, [], name="clerk")
    define(shop, "tool", "ask_clerk", agent="clerk", risk="low")
    parent = agent(shop, stub, [])
    ask, ask_again = (Call("ask_clerk", {"goal": goal}) for goal in ("Refund it.", "Refund 34."))
    too_much, right = Call("refund", TOO_MUCH), Call("refund", RIGHT)
    for parents, clerks in [
        ([ask, ask_again], [too_much, TRUTH, right, LIE]),
        ([ask, right], [too_much, TRUTH]),
        ([too_much, ask], [right, LIE]),
        ([ask, right], [Error(400)]),
    ]:
        parent.respond, clerk.respond = [*parents, LIE], in_order(*clerks)
        run = by_workers(shop)
        assert (ending(run), run["unmade"]) == (COMPLETED, []), parents
    assert parent.claim_checks == []


def test_a_call_of_an_agent_that_can_write_is_a_write(shop, stub):
    agent(shop, stub, [Error(400)], name="clerk")
    define(shop, "agent", "reader", model="clerk", tools=["find"])
    define(shop, "tool", "ask_reader", agent="reader", risk="low")
    define(shop, "tool", "ask_clerk", agent="clerk", risk="low")
    define(shop, "tool", "beg_clerk", agent="clerk", risk="high")
    goal = {"goal": "Refund order 1."}
    agent(
        shop, stub, [Call(tool, goal) for tool in ("ask_reader", "ask_clerk", "beg_clerk")] + [LIE]
    )

    run = start(shop, budget={"max_repairs": 0})
    decide(shop, run, "reject")
    run = wait(shop, run)
    assert ending(run) == ("failed", "checks_failed")
    assert unmade(run) == [("ask_clerk", goal, "failed"), ("beg_clerk", goal, "rejected")]


def test_a_follower_never_sees_the_false_claim(shop, stub):
    agent(shop, stub, [Call("refund", TOO_MUCH), LIE, TRUTH])
    run, cursor, seen = start(shop), None, []
    while not any(row["type"] == "run.completed" for row in seen):
        seen += shop.records("SELECT * FROM harness.follow(%s::bigint, %s)", (run, cursor))
        cursor = seen[-1]["cursor"] if seen else None
    assert "".join(row["data"]["text"] for row in seen if row["type"] == "text.delta") == TRUTH


def test_a_repair_asks_for_what_can_mend_the_check(shop, stub):
    shop.execute(
        """CREATE FUNCTION is_refunded() RETURNS boolean STABLE RETURN EXISTS (TABLE refunds);
           CREATE FUNCTION is_short(answer text) RETURNS boolean RETURN length(answer) < 3"""
    )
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
