"""Child runs under the workers; test/pgtap/child_runs.sql has them under drive()."""

import pytest

from cluster import wait_until
from plan_support import TOOLS, approve_next, complete, define_agent, reach, start
from stub_model import Call, Hold, in_order

DELEGATE = Call("delegate", {"goal": "Help."})
FAN_OUT = [{"id": key, "step": f"Part {key}", "agent": "helper", "after": []} for key in "abc"]


@pytest.fixture
def helper(db, stub):
    db.execute(TOOLS)
    model = stub.define_model(db, "helper", ["Helped."])
    define_agent(db, "helper", ["add", "add_gated"])
    # The children here are all alike, and each is to make its writes.
    db.execute("""
        SELECT harness.define_tool('add', function => 'add_entry', risk => 'low',
                                   repeatable => true);
        SELECT harness.define_tool('delegate', agent => 'helper', risk => 'low',
                                   repeatable => true)""")
    return model


@pytest.fixture
def parent(db, stub, helper):
    model = stub.define_model(db, "agent", ["Done."])
    define_agent(db, "agent", ["delegate"])
    return model


@pytest.fixture(params=["steps", "tools"])
def three_children(request, parent):
    """The contract of a run that has three children at once."""
    if request.param == "steps":
        return {"plan": FAN_OUT}
    parent.respond = [[DELEGATE] * 3, "Done."]
    return {}


def children(db):
    return db.column("SELECT status FROM harness.runs WHERE parent_id IS NOT NULL ORDER BY id")


def test_steps_overlap_as_far_as_after_allows(db, stub, parent, helper):
    holds = {key: Hold(f"Result {key}.") for key in "abcd"}
    helper.respond = lambda request: holds[request.last.text[-1]]
    own = Hold("Own result.")
    parent.respond = in_order(own, "Done.")
    later = {"id": "d", "step": "Part d", "agent": "helper", "after": ["a", "b"]}
    run = start(db, {"plan": [*FAN_OUT, later, {"id": "own", "step": "Work", "after": []}]})

    stub.wait_for_held(4)
    holds["a"].release()
    status = "SELECT status FROM harness.steps WHERE key = %s"
    wait_until(lambda: db.value(status, ("a",)) == "passed")
    assert db.value(status, ("d",)) == "pending"
    holds["b"].release()
    stub.wait_until(lambda: holds["d"] in stub.held, "step d")
    assert set(stub.held) == {holds["c"], holds["d"], own}
    assert "a: Result a.\nb: Result b." in helper.requests[-1].text

    for hold in [*holds.values(), own]:
        hold.release()
    complete(db, run)
    assert "c: Result c.\nd: Result d.\nown: Own result." in parent.requests[-1].text


def test_children_are_cancelled_with_their_parent(db, stub, helper, three_children):
    helper.respond = [Hold(Call("add", {"n": 1}))]
    run = start(db, three_children)
    stub.wait_for_held(3)
    db.execute("SELECT harness.cancel(%s)", (run,))
    wait_until(lambda: children(db) == ["cancelled"] * 3)
    assert reach(db, run)["status"] == "cancelled"
    assert db.rows("SELECT * FROM harness.account WHERE held <> 0") == []


def test_children_are_paused_with_their_parent(db, stub, helper, three_children):
    hold = Hold(Call("add", {"n": 1}))
    helper.respond = [hold, "Helped."]
    run = start(db, three_children)
    stub.wait_for_held(3)
    db.execute("SELECT harness.pause(%s)", (run,))
    wait_until(lambda: children(db) == ["paused"] * 3)
    hold.release()
    waiting = "SELECT count(*) FROM harness.model_calls WHERE status = 'attempted'"
    wait_until(lambda: db.value(waiting) == 0)
    assert db.column("SELECT n FROM entries") == []

    db.execute("SELECT harness.resume(%s)", (run,))
    complete(db, run)
    assert db.column("SELECT n FROM entries") == [1, 1, 1]


def test_children_together_keep_to_their_parents_budget(db, helper, three_children):
    helper.respond = lambda request: Call("add", {"n": request.turn})
    run = start(db, three_children | {"budget": {"max_tool_calls": 12}})
    reach(db, run)
    wait_until(lambda: set(children(db)) <= {"failed", "cancelled"})
    assert db.value("SELECT sum(tool_calls) FROM harness.runs") == 12


def test_raising_the_parents_budget_resumes_its_children(db, helper, three_children):
    helper.respond = [Call("add", {"n": 1}), Call("add", {"n": 2}), "Helped."]
    run = start(db, three_children | {"on_budget": "pause", "budget": {"max_tool_calls": 5}})
    assert reach(db, run, "paused")["status"] == "paused"
    db.execute("SELECT harness.resume(%s, %s)", (run, {"max_tool_calls": 9}))
    complete(db, run)
    assert db.value("SELECT sum(n) FROM entries") == 9


def test_wait_returns_for_a_childs_approval_and_then_for_the_end(db, parent, helper):
    helper.respond = [Call("add_gated", {"n": 1}), "Helped."]
    run = start(db, {"plan": FAN_OUT[:1]})
    wait = "SELECT status, reason_code FROM harness.wait(%s)"
    assert db.rows(wait, (run,)) == [("waiting_for_approval", "child")]
    approve_next(db)
    assert db.rows(wait, (run,)) == [("completed", None)]
    assert db.column("SELECT n FROM entries") == [1]


def test_an_agents_step_is_repaired_while_the_others_stand(db, parent, helper):
    def answer(request):
        return "wrong" if request.last.text.endswith("- Is right") else "right"

    helper.respond = answer
    checked = FAN_OUT[0] | {"done_criteria": [{"text": "Is right", "jsonpath": '$ == "right"'}]}
    complete(db, start(db, {"plan": [checked, *FAN_OUT[1:]]}))
    assert children(db) == ["completed"] * 4
    steps = "SELECT retry_count, output FROM harness.steps WHERE agent = 'helper' ORDER BY id"
    assert db.rows(steps) == [(1, "right"), (0, "right"), (0, "right")]


def test_a_child_acts_as_its_parents_role(db, parent, helper):
    alice = db.create_role("alice", "run")
    helper.respond = [Call("add", {"n": 1}), "Helped."]
    complete(alice, start(alice, {"plan": FAN_OUT[:1]}))
    assert alice.column("SELECT role FROM harness.runs") == ["alice", "alice"]
    assert alice.column("SELECT reason_code FROM harness.actions") == ["permission_denied"]
