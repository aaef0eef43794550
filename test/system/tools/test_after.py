"""A tool with `after` is kept from the model until it has seen the look-up."""

import pytest

from run_support import actions, by_workers, define, define_agent, define_tool, refused, wait
from stub_model import Call, in_order

FIND, REFUND = Call("find", {"id": 1}), Call("refund", {"id": 1})
MADE, TOO_EARLY = ("confirmed", None), ("blocked", "too_early")


@pytest.fixture
def shop(db):
    body = "IF id = 0 THEN RAISE 'no such order'; END IF; RETURN 34;"
    define_tool(db, "find(id int)", body, "int", "STABLE")
    define_tool(db, "refund(id int)", "RETURN 'ok';", after=["find"])
    return db


def offered(model):
    return ["refund" in request.tools for request in model.requests]


def test_it_is_offered_only_after_a_result(shop, stub):
    replies = [Call("find", {"id": 0}), REFUND, [FIND, REFUND], REFUND, "Done."]
    model = stub.define_model(shop, "agent", replies)
    define_agent(shop)
    run = by_workers(shop)

    assert offered(model) == [False, False, False, True, True]
    assert actions(shop, run) == [("failed", "tool_error"), TOO_EARLY, MADE, TOO_EARLY, MADE]
    assert "Before you can call refund, call find." in model.requests[0].last.text
    assert "Call find first" in model.requests[2].last.text
    assert run["unmade"] == []

    sent = shop.column("SELECT harness.request(id) FROM harness.model_calls ORDER BY id")
    assert sent == [request.body for request in model.requests]


def test_a_result_that_a_guard_withholds_is_not_seen(shop, stub):
    shop.execute("CREATE FUNCTION never() RETURNS boolean RETURN false")
    define(shop, "guard", "never", function="never", tools=["find"], stage="after")
    model = stub.define_model(shop, "agent", [FIND, "Done."])
    define_agent(shop)
    by_workers(shop)
    assert offered(model) == [False, False]


def test_context_an_earlier_step_and_an_earlier_turn_count(shop, stub):
    model = stub.define_model(shop, "agent", ["Done."])
    define_agent(shop)
    by_workers(shop, context=[{"tool": "find", "args": {"id": 1}}])
    assert offered(model) == [True]

    model.respond, model.requests = [FIND, "Found.", "Done."], []
    by_workers(shop, thread_id="chat")
    turn = by_workers(shop, thread_id="chat")
    wait(shop, shop.value("SELECT harness.fork(%s)", (turn["id"],)))
    by_workers(shop, thread_id="another")
    assert offered(model) == [False, True, True, True, False, True]

    model.requests = []
    by_workers(shop, plan=[{"step": "Look"}, {"step": "Refund"}])
    assert offered(model)[:3] == [False, True, True]


def test_a_continuing_run_keeps_what_was_seen(shop, stub):
    model = stub.define_model(shop, "agent", [FIND, "Found."])
    define_agent(shop)
    earlier = by_workers(shop)["id"]
    model.respond = in_order('{"steps": [{"step": "Refund"}]}', "Done.")
    assert by_workers(shop, continues=earlier)["status"] == "completed"
    assert offered(model)[-1]


def test_a_later_turn_changes_no_earlier_request(shop, stub):
    model = stub.define_model(shop, "agent", in_order("Hello.", FIND, "Found."))
    define_agent(shop)
    by_workers(shop, thread_id="chat")
    by_workers(shop, thread_id="chat")

    sent = shop.column("SELECT harness.request(id) FROM harness.model_calls ORDER BY id")
    assert sent == [request.body for request in model.requests]


def test_a_tool_that_could_never_be_offered_is_refused(shop):
    with refused("42704", 'tool "fnid" does not exist'):
        define(shop, "tool", "refund", function="refund", risk="low", after=["fnid"])
    with refused("22023", "would wait for itself"):
        define(shop, "tool", "find", function="find", after=["refund"])
    define_agent(shop, replies=["Done."], tools=["refund"])
    with refused("55000", 'could never call tool "refund"'):
        by_workers(shop)
    define_agent(shop, "both", replies=["Done."])
    with refused("55000", 'could never call tool "refund"'):
        shop.execute("SELECT harness.start('both', 'Go.', %s)", ({"allowed_tools": ["refund"]},))

    with refused("22023", "would no longer wait"):
        define(shop, "tool", "refund", function="refund", risk="low")
    assert shop.column("SELECT after FROM harness.tools ORDER BY name") == [[], ["find"]]
    define(shop, "tool", "refund", function="refund", risk="low", after=[])
    assert by_workers(shop)["status"] == "completed"


def test_a_plan_cannot_get_round_it_by_giving_a_step_to_the_agent(shop, stub):
    define_agent(shop, "clerk", replies=["Refunded."])
    define(shop, "tool", "ask_clerk", agent="clerk", risk="low", after=["find"])
    plan = '{"steps": [{"step": "Refund it", "agent": "clerk"}]}'
    model = stub.define_model(shop, "agent", [plan] * 9)
    define_agent(shop)

    assert by_workers(shop, plan="auto")["status"] == "failed"
    assert "can only be called as a tool" in model.requests[1].last.text
    assert shop.column("SELECT agent FROM harness.runs") == ["agent"]
