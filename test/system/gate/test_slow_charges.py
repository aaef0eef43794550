"""A slow call locks its budgets' keys only to be charged, and the ceiling holds all the same."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from cluster import wait_until
from run_support import (
    actions,
    by_workers,
    call,
    define,
    define_add,
    define_agent,
    define_tool,
    start,
    start_many,
    wait,
    wait_for_all,
)

PLACES = 3


class SlowTool:
    """slow() is known to be slow.  It writes a row, and waits until it is let go."""

    def __init__(self, db, ceiling=100, **options):
        self.db = db
        define_add(db)
        db.execute("CREATE SEQUENCE begun; CREATE TABLE slow_effect (n int)")
        body = """PERFORM nextval('begun'), pg_sleep(0.3);
                  INSERT INTO slow_effect VALUES (1);
                  PERFORM pg_advisory_xact_lock_shared(1); RETURN 'passed';"""
        define_tool(db, "slow()", body, **options)
        define_agent(db, "slow", [call("slow"), "Done."])
        define_agent(db, "quick", [call("add", n=1), "Done."])
        by_workers(db, "slow")
        define(db, "budget", "calls", max=ceiling, measure="calls")
        db.execute("TRUNCATE slow_effect; ALTER SEQUENCE begun RESTART")
        self.holder = db.connect_as()
        self.holder.execute("SELECT pg_advisory_lock(1)")

    def wait_for_callers(self, count):
        wait_until(lambda: waiters(self.db, "advisory") == count)

    def let_go(self):
        self.holder.execute("SELECT pg_advisory_unlock(1)")

    def tally(self):
        """How often it was begun, how many of its writes stand, and what the budget has used."""
        return self.db.rows("""
            SELECT last_value, (SELECT count(*) FROM slow_effect),
                   (SELECT sum(used) FROM harness.budget_usage WHERE budget = 'calls')
            FROM begun""")[0]


def waiters(db, locktype):
    return db.value(
        "SELECT count(*) FROM pg_locks WHERE locktype = %s AND NOT granted", (locktype,)
    )


@pytest.mark.parametrize("dry_run", [False, True])
def test_slow_calls_of_one_key_run_side_by_side_and_quick_ones_pass(db, dry_run):
    slow = SlowTool(db)
    for _ in range(PLACES):
        start(db, "slow", dry_run=dry_run)
    slow.wait_for_callers(PLACES)
    assert actions(db, by_workers(db, "quick")) == [("confirmed", None)]

    slow.let_go()
    assert wait_for_all(db) == {"completed": PLACES + 2}
    kept = 0 if dry_run else PLACES
    assert slow.tally() == (PLACES, kept, kept + 1)


def test_slow_calls_race_for_the_last_of_a_budget(db):
    slow = SlowTool(db, ceiling=2)
    runs = start_many(db, 8, "slow")
    slow.wait_for_callers(PLACES)
    assert actions(db, by_workers(db, "quick")) == [("confirmed", None)]

    slow.let_go()
    wait_for_all(db)
    outcomes = sorted(action for run in runs for action in actions(db, run))
    assert outcomes == [("blocked", "budget_exhausted")] * 7 + [("confirmed", None)]
    assert slow.tally() == (PLACES, 1, 2)


def test_a_ceiling_that_is_lowered_during_the_call_holds(db):
    slow = SlowTool(db)
    run = start(db, "slow")
    slow.wait_for_callers(1)
    db.execute("SELECT harness.set_budget('calls', '', 0)")
    slow.let_go()
    assert actions(db, wait(db, run)) == [("blocked", "budget_exhausted")]


@pytest.mark.parametrize("waits_first", ["application", "call"])
def test_a_slow_call_gives_way_to_a_transaction_that_has_its_key(db, waits_first):
    slow = SlowTool(db)
    run = start(db, "slow")
    slow.wait_for_callers(1)
    application = db.connect_as()
    application.execute("BEGIN")
    application.execute("""SELECT harness.call_tool('add', '{"n": 1}')""")

    if waits_first == "call":
        slow.let_go()
        wait_until(lambda: waiters(db, "object"))
    with ThreadPoolExecutor() as pool:
        locking = pool.submit(application.execute, "LOCK slow_effect; COMMIT")
        if waits_first == "application":
            wait_until(lambda: waiters(db, "relation"))
            slow.let_go()
        locking.result()

    assert actions(db, wait(db, run)) == [("confirmed", None)]
    assert slow.tally() == (2, 1, 2)
    assert "deadlock detected" not in db.cluster.log()


def test_waiting_for_its_key_does_not_make_a_call_time_out(db):
    slow = SlowTool(db, timeout=timedelta(seconds=5))
    run = start(db, "slow")
    slow.wait_for_callers(1)
    application = db.connect_as()
    application.execute("BEGIN")
    application.execute("""SELECT harness.call_tool('add', '{"n": 1}')""")
    age = "SELECT now() - xact_start FROM pg_stat_activity WHERE wait_event = 'advisory'"
    wait_until(lambda: db.value(age) > timedelta(seconds=2.8))
    slow.let_go()

    wait_until(lambda: not db.rows("SELECT FROM pg_locks WHERE relation = 'slow_effect'::regclass"))
    application.execute("COMMIT")
    assert actions(db, wait(db, run)) == [("confirmed", None)]
