"""What only workers show of budgets: waking at a period's end, pausing, and child runs."""

from decimal import Decimal

from cluster import wait_until
from refund_desk import (
    open_desk,
    open_holds,
    refunds,
    start,
    wait_for,
    wait_for_all,
    wait_for_blocked,
)
from run_support import define_add, define_agent, define_tool, effects
from stub_model import Call, Reply, Usage

REFUND = Call("refund", {"customer_id": 1, "amount": 10})


def test_waiting_runs_take_a_period_each(db, stub):
    open_desk(db, stub, [REFUND, "Done."])
    db.execute(
        """SELECT harness.define_budget('pace', max => 10, measure => 'args.amount',
                                        tools => '{refund}', period => '1 second')"""
    )
    for _ in range(3):
        start(db, on_budget="wait")

    assert wait_for_all(db) == {"completed": 3}
    assert refunds(db) == [10] * 3
    assert db.column("SELECT used FROM harness.budget_usage WHERE budget = 'pace'") == [10] * 3


def test_a_paused_run_goes_on_with_a_larger_budget(db, stub):
    model = open_desk(db, stub, [REFUND, "Done."])
    run = start(db, on_budget="pause", budget={"max_model_calls": 1})
    assert wait_for(db, run, "paused")["reason_code"] == "budget_exhausted"
    assert not open_holds(db)

    db.execute("SELECT harness.resume(%s, %s)", (run, {"max_model_calls": 2}))
    wait_for(db, run)
    assert (refunds(db), len(model.requests)) == ([10], 2)


def test_a_budget_per_run_covers_its_children(db, stub):
    open_desk(db, stub, [REFUND, "Done."])
    stub.define_model(db, "lead", [[Call("desk", {"goal": f"Case {n}."}) for n in "abc"], "Done."])
    db.execute(
        """SELECT harness.define_tool('refund', function => 'refund', risk => 'low',
                                      repeatable => true);
           SELECT harness.define_tool('desk', agent => 'desk', risk => 'low');
           SELECT harness.define_agent('lead', model => 'lead', tools => '{desk}');
           SELECT harness.define_budget('per_case', max => 20, measure => 'args.amount',
                                        tools => '{refund}', per => '{run_id}')"""
    )
    root = db.value("SELECT harness.start('lead', 'Settle these.')")

    assert wait_for_all(db) == {"completed": 4}
    assert refunds(db) == [10, 10]
    assert db.value("SELECT key FROM harness.budget_usage") == str(root)


def test_siblings_cannot_both_spend_the_last_of_their_parents_limit(db, stub):
    """A run's own limit has no key, so only the lock on its row makes the children take turns."""
    define_add(db)
    body = "PERFORM pg_advisory_xact_lock_shared(n); RETURN add(n);"
    define_tool(db, "held(n int)", body, "int", price=2)
    calls = {"a": [Call("held", {"n": 1})], "b": [Call("held", {"n": 2})], "agent": []}
    for name, replies in calls.items():
        stub.define_model(db, name, [*replies, "Done."], price={"input": 1, "output": 1})
        define_agent(db, name)
    plan = [{"step": "Help.", "agent": name, "after": []} for name in "ab"]
    db.execute("SELECT pg_advisory_lock(1), pg_advisory_lock(2)")
    db.execute(
        "SELECT harness.start('agent', 'Go.', %s)", ({"plan": plan, "budget": {"max_cost": 3}},)
    )

    # One commits before the other goes on, or the clash of their writes would hide a stale read.
    in_tool = "SELECT min(objid::int) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    first = wait_until(lambda: db.value(in_tool))
    wait_for_blocked(db, 2)
    db.execute("SELECT pg_advisory_unlock(%s)", (first,))
    wait_until(lambda: effects(db))
    db.execute("SELECT pg_advisory_unlock_all()")

    wait_for_all(db)
    assert [n for _, n in effects(db)] == [first]
    reasons = db.column("SELECT reason_code FROM harness.actions WHERE tool = 'held' ORDER BY 1")
    assert reasons == ["budget_exhausted", None]


def test_an_open_call_tool_holds_up_only_its_own_key(db, stub):
    other = Call("refund", {"customer_id": 5, "amount": 7})
    open_desk(db, stub, [lambda request: other if "Other." in request.text else REFUND, "Done."])
    db.execute(
        """SELECT harness.define_budget('cap', max => 10, measure => 'args.amount',
                                        tools => '{refund}', per => '{args.customer_id}')"""
    )
    with (caller := db.connect_as()).transaction():
        caller.execute("SELECT harness.call_tool('refund', %s)", (REFUND.args,))
        for _ in range(8):
            start(db)
        wait_for(db, start(db, "Other."))

    assert wait_for_all(db) == {"completed": 1 + 8 + 1}
    assert refunds(db) == [10, 7]


def test_priced_tools_and_model_calls_share_one_ceiling_under_load(db, stub):
    replies = [Reply(calls=[REFUND], usage=Usage(1, 5)), Reply("Done.", usage=Usage(1, 5))]
    price = {"input": 0, "output": 10_000}
    model = open_desk(db, stub, replies, max_output_tokens=20, price=price)
    model.claims = Reply('{"verdict": "not_done"}', usage=Usage(1, 5))
    db.execute(
        """SELECT harness.define_tool('refund', 'refund', risk => 'low', price => 1);
           SELECT harness.define_budget('money', max => 40, measure => 'cost');
           SELECT harness.start('desk', 'Help.') FROM generate_series(1, 200)"""
    )

    wait_for_all(db)
    spent = len(refunds(db)) + len(model.requests + model.claim_checks) * Decimal("0.05")
    assert 39 < spent <= 40
    assert db.rows("SELECT used, held FROM harness.budget_usage") == [(spent, 0)]
    assert db.value("SELECT sum(cost) FROM harness.runs") == spent
    assert set(db.column("SELECT reason_code FROM harness.runs")) <= {None, "budget_exhausted"}
