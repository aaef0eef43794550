"""A job's bookkeeping takes no predicate locks where other jobs write."""

import pytest

from cluster import wait_until
from run_support import (
    Barrier,
    actions,
    by_workers,
    call,
    define,
    define_add,
    define_agent,
    define_tool,
    start,
    wait,
    wait_for_all,
)

LOCKED = """
    SELECT DISTINCT relname::text FROM pg_locks JOIN pg_class ON oid = relation
    WHERE mode = 'SIReadLock' AND relnamespace = 'harness'::regnamespace
      AND relname !~ '^definition'"""


def dry_run(db):
    return by_workers(db, dry_run=True)


def dry_child(db):
    define(db, "tool", "ask", agent="agent", risk="low")
    define_agent(db, "parent", [call("ask", goal="Go."), "Done."])
    return by_workers(db, "parent", dry_run=True)


def fork(db):
    return wait(db, db.value("SELECT harness.fork(%s)", (by_workers(db)["id"],)))


def budget(db):
    define(db, "budget", "calls", max=10, measure="calls", per=["tenant_id"])
    return by_workers(db, tenant_id="acme")


def tool_that_calls(db, function):
    define_tool(db, "work()", f"PERFORM harness.{function}; RETURN 'ok';")
    define_agent(db, replies=[call("work"), "Done."])
    return by_workers(db, user_id="ann")


def memory(db):
    return tool_that_calls(db, "remember('Ann likes tea')")


def attachment(db):
    return tool_that_calls(db, "attach('%PDF-1.4 an invoice', 'application/pdf')")


def claim(db):
    return tool_that_calls(db, "claim('order 1')")


@pytest.mark.parametrize("job", [dry_run, dry_child, fork, budget, memory, attachment, claim])
def test_a_job_takes_no_predicate_lock_on_our_tables(db, job):
    define_add(db)
    define_agent(db, replies=[call("add", n=1), "Done."])

    # Predicate locks last as long as any transaction that overlapped theirs.
    witness = db.connect_as()
    witness.execute("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT 1")
    assert actions(db, job(db)) == [("confirmed", None)]
    assert db.column(LOCKED) == []


def test_a_serializable_job_finds_what_is_remembered_already(db):
    memory(db)
    by_workers(db, user_id="ann")
    assert db.value("SELECT count(*) FROM harness.memory") == 1


def test_the_children_of_a_dry_run_take_turns_to_write(db):
    define_add(db)
    barrier = Barrier(db, repeatable=True)
    define_agent(db, "child", [call("barrier"), "Done."])
    define_agent(db, replies=["Done."])
    define(db, "budget", "calls", max=1, measure="calls", tools=["barrier"])
    steps = [{"id": name, "step": name, "agent": "child", "after": []} for name in "ab"]
    start(db, dry_run=True, plan=steps)

    waiters = "SELECT locktype FROM pg_locks WHERE NOT granted ORDER BY 1"
    wait_until(lambda: db.column(waiters) == ["advisory", "object"])
    barrier.open()
    wait_for_all(db)
    statuses = "SELECT status FROM harness.actions WHERE tool = 'barrier' ORDER BY 1"
    assert db.column(statuses) == ["blocked", "confirmed"]
