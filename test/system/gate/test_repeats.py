"""One intent makes one write, and the writes of a reply keep their order."""

import json

import pytest

from books_service import Stall
from cluster import wait_until
from run_support import (
    actions,
    asked_anew,
    both_ways,
    by_workers,
    call,
    decide,
    define,
    define_add,
    define_agent,
    define_tool,
    effects,
    pending,
    start,
    wait,
)

MADE, DUPLICATE = ("confirmed", None), ("blocked", "duplicate")
ONE, TWO = call("add", n=1), call("add", n=2)
ASK = call("ask_human", question="Again?")


def added(db):
    return [n for _, n in effects(db)]


@both_ways
def test_a_write_that_stands_is_not_made_again(db, advance):
    define_add(db)
    define(db, "tool", "tick", function="add", risk="low", repeatable=True)
    tick = call("tick", n=1)
    for replies, expected in [
        ([[ONE, ONE, ONE]], [MADE, DUPLICATE, DUPLICATE]),
        ([ONE, call("add", n="1")], [MADE, DUPLICATE]),
        ([ONE, tick, ONE], [MADE, MADE, DUPLICATE]),
        ([ONE, TWO, ONE], [MADE, MADE, MADE]),
        ([tick, tick], [MADE, MADE]),
    ]:
        define_agent(db, replies=[*replies, "Done."])
        run = advance(db)
        assert actions(db, run) == expected, replies
        assert [made for made, _ in effects(db)].count(run["id"]) == expected.count(MADE)


def test_an_array_default_is_its_value(db):
    define_tool(db, "tag(tags text[] DEFAULT '{a}')", "RETURN 'tagged';")
    define_agent(db, replies=[call("tag"), call("tag", tags=["a"]), "Done."])
    assert actions(db, by_workers(db)) == [MADE, DUPLICATE]


def test_the_model_gets_the_earlier_result_and_then_a_person_is_asked(db):
    define_add(db)
    define_agent(db, replies=[call("add", n=77)] * 3 + ["Done."])
    run = start(db)
    assert "repeats action" in pending(db, run)["reason"]
    assert "result was: 77" in actions(db, run, "reason")[1][0]
    assert added(db) == [77]
    decide(db, run)
    assert (wait(db, run)["status"], added(db)) == ("completed", [77, 77])


def test_a_persons_word_makes_a_new_intent_and_a_retry_does_not(db):
    define_add(db)
    define_agent(db, "asks", [ONE, ASK, ONE, "Done."], tools=["add", "ask_human"])
    run = start(db, "asks")
    db.execute("SELECT harness.answer(%s, 'Yes.')", (pending(db, run)["id"],))
    assert (wait(db, run)["status"], added(db)) == ("completed", [1, 1])

    define_agent(db, replies=[TWO])
    run = by_workers(db)
    assert run["status"] == "failed"
    define(db, "model", "agent", replies=json.dumps([TWO, TWO, "Done."]))
    db.execute("SELECT harness.retry(%s)", (run["id"],))
    assert wait(db, run["id"])["status"] == "completed"
    assert actions(db, run) == [MADE, DUPLICATE]


def test_a_rejected_call_is_not_put_to_a_person_again(db):
    define_add(db, risk="high")
    define_agent(db, replies=[ONE, ONE, TWO, "Done."])
    run = start(db)
    rejected = pending(db, run)["id"]
    decide(db, run, "reject")
    assert asked_anew(db, run, rejected)["args"] == {"n": 2}
    assert actions(db, run)[:2] == [("rejected", "rejected")] * 2


@pytest.mark.parametrize(("verb", "made"), [("approve", [1, 2]), ("reject", [])])
def test_no_write_overtakes_one_that_waits_for_a_person(db, verb, made):
    define_add(db)
    define(db, "tool", "gated", function="add", risk="high")
    define_tool(db, "look()", "RETURN 'seen';", traits="STABLE")
    define_agent(db, replies=[[call("gated", n=1), TWO, call("look")], "Done."])
    run = start(db)
    wait_until(lambda: actions(db, run)[2:] == [MADE])
    assert added(db) == []
    decide(db, run, verb)
    assert (wait(db, run)["status"], added(db)) == ("completed", made)
    assert actions(db, run)[1] == (MADE if made else ("blocked", "after_rejection"))


def test_remote_writes_keep_their_order(db, books):
    stall = Stall()
    books.route("POST", "/{n}", lambda request: {})
    books.next("POST", "/{n}", stall)
    books.define_server(db, "api")
    define_add(db)
    define(db, "tool", "post", server="api", path="/{n}", risk="low")
    define_agent(db, replies=[[call("post", n="a"), ONE, call("post", n="b")], "Done."])
    run = start(db)
    wait_until(stall.arrived.is_set)
    assert actions(db, run, "status") == [("attempted",), ("intended",), ("intended",)]
    stall.release()
    assert wait(db, run)["status"] == "completed"
    assert [request.path for request in books.requests] == ["/a", "/b"]


def test_a_remote_write_that_spells_out_a_default_is_the_same_write(db, books):
    books.route("POST", "/pay", lambda request: {})
    books.define_server(db, "bank")
    schema = {"type": "object", "properties": {"currency": {"type": "string", "default": "EUR"}}}
    define(
        db, "tool", "pay", server="bank", path="/pay", risk="low", input_schema=json.dumps(schema)
    )
    calls = [call("pay"), call("pay", currency="EUR"), call("pay", currency="USD")]
    define_agent(db, replies=[*calls, "Done."])
    assert actions(db, by_workers(db)) == [MADE, DUPLICATE, MADE]


HELP = call("delegate", goal="Help.")


def define_helper(db, replies, tools=("add",), **options):
    define_agent(db, "helper", [*replies, "Helped."], tools=list(tools))
    define(db, "tool", "delegate", agent="helper", risk="low", **options)


def side_by_side(count):
    return [{"id": f"s{i}", "step": "Help.", "agent": "helper", "after": []} for i in range(count)]


@both_ways
def test_a_run_and_its_children_make_a_write_once(db, advance):
    define_add(db)
    define(db, "tool", "tick", function="add", risk="low", repeatable=True)
    tick, other_help = call("tick", n=1), call("delegate", goal="Help more.")
    for replies, helpers_replies, expected in [
        ([ONE, HELP], [ONE], [1]),
        ([HELP, ONE], [ONE, TWO], [1, 2]),
        ([[HELP, other_help]], [ONE, TWO], [1, 2]),
        ([tick, [HELP, other_help]], [tick], [1, 1, 1]),
    ]:
        db.execute("TRUNCATE effect")
        define_helper(db, helpers_replies, ["add", "tick"])
        define_agent(db, replies=[*replies, "Done."], tools=["add", "tick", "delegate"])
        assert (advance(db)["status"], sorted(added(db))) == ("completed", expected), replies


def test_equal_calls_of_an_agent_that_may_write_start_one_child(db):
    define_add(db)
    for tools, repeatable, second in [
        (["add"], False, DUPLICATE),
        (["add"], True, MADE),
        ([], False, MADE),
    ]:
        define_helper(db, [ONE], tools, repeatable=repeatable)
        define_agent(db, replies=[[HELP, HELP], "Done."], tools=["delegate"])
        assert actions(db, by_workers(db)) == [MADE, second]


def test_steps_that_work_side_by_side_make_a_write_once(db, books):
    define_add(db)
    define_tool(db, "slow_add(n int)", "PERFORM pg_sleep(0.2); RETURN add(n);", "int", risk="low")
    stall = Stall()
    books.route("POST", "/pay", lambda request: {})
    books.next("POST", "/pay", stall)
    books.define_server(db, "bank")
    define(db, "tool", "pay", server="bank", path="/pay", risk="low")
    define_helper(db, [call("slow_add", n=1), call("pay")], ["slow_add", "pay"])
    define_agent(db, replies=["Done."], tools=["delegate"])
    run = start(db, plan=side_by_side(3))
    wait_until(lambda: db.value("SELECT count(*) FROM harness.runs WHERE status = 'completed'") > 1)
    stall.release()
    assert (wait(db, run)["status"], added(db), len(books.requests)) == ("completed", [1], 1)


def test_only_steps_with_the_same_arguments_wait_for_each_other(db):
    define_add(db)
    body = "PERFORM pg_advisory_xact_lock_shared(n); RETURN add(n);"
    define_tool(db, "held(n int, why text)", body, "int")
    for name, n in {"a": 1, "b": 2, "c": 1.0}.items():
        define_agent(db, name, [call("held", n=n, why="Asked."), "Helped."])
    define_agent(db, replies=["Done."])
    db.execute("SELECT pg_advisory_lock(1), pg_advisory_lock(2)")
    run = start(db, plan=[{"step": "Help.", "agent": name, "after": []} for name in "abc"])
    waiters = "SELECT locktype FROM pg_locks WHERE NOT granted ORDER BY 1"
    wait_until(lambda: db.column(waiters) == ["advisory", "advisory", "object"])
    db.execute("SELECT pg_advisory_unlock_all()")
    assert (wait(db, run)["status"], sorted(added(db))) == ("completed", [1, 2])


def test_an_approval_that_a_sibling_has_overtaken_is_asked_again(db):
    define_add(db, risk="high")
    define_helper(db, [ONE])
    define_agent(db, replies=["Done."], tools=["delegate"])
    start(db, plan=side_by_side(2))
    asked = "SELECT reason FROM harness.approvals WHERE status = 'pending'"
    wait_until(lambda: len(db.column(asked)) == 2)
    approved = db.column("SELECT id FROM harness.approvals")
    db.execute("SELECT harness.approve(id) FROM harness.approvals")
    [reason] = wait_until(lambda: db.column(f"{asked} AND id <> ALL (%s)", (approved,)))
    assert "repeats action" in reason
    assert added(db) == [1]


def test_a_person_decides_on_a_childs_repeat(db):
    define_add(db)
    define(db, "tool", "gated", function="add", risk="high")
    tools = ["add", "gated", "delegate", "ask_human"]

    define_helper(db, [ONE, ONE])
    define_agent(db, replies=[ONE, HELP, "Done."], tools=tools)
    run = start(db)
    asked = "SELECT run_id FROM harness.approvals WHERE status = 'pending'"
    [child] = wait_until(lambda: db.column(asked))
    assert "repeats action" in pending(db, child)["reason"]
    assert "result was: 1" in actions(db, child, "reason")[0][0]
    decide(db, child)
    wait_until(lambda: wait(db, run)["status"] == "completed")
    assert added(db) == [1, 1]

    define_helper(db, [ONE])
    define_agent(db, replies=[ONE, ASK, HELP, "Done."], tools=tools)
    run = start(db)
    db.execute("SELECT harness.answer(%s, 'Yes.')", (pending(db, run)["id"],))
    assert (wait(db, run)["status"], added(db)) == ("completed", [1] * 4)

    define_helper(db, [call("gated", n=1)], ["gated"])
    define_agent(db, replies=[call("gated", n=1), HELP, "Done."], tools=tools)
    run = start(db)
    decide(db, run, "reject")
    assert (wait(db, run)["status"], added(db)) == ("completed", [1] * 4)


def test_steps_repeat_a_call_that_was_approved_for_each(db):
    define_add(db)
    define_helper(db, [ONE])
    define_agent(db, replies=["Done."], tools=["add", "delegate"])
    plan = [step | {"calls": [{"tool": "add", "args": {"n": 1}}]} for step in side_by_side(2)]
    run = start(db, plan=plan, approve_plan=True)
    decide(db, run)
    assert (wait(db, run)["status"], added(db)) == ("completed", [1, 1])
