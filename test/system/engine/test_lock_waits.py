"""A call that waits for a lock spends no runtime and delays no other, and its wait is reported."""

from datetime import timedelta

import pytest

from cluster import wait_until
from run_support import (
    actions,
    by_workers,
    call,
    define,
    define_agent,
    define_tool,
    ending,
    start,
    wait,
    wait_for_all,
)
from shortage_support import doctor, wait_for_waiting, warnings

BLOCKED = "SELECT count(*) FROM pg_locks WHERE NOT granted"
ROW = "UPDATE account SET n = n + 1 WHERE id = 1"


def define_accounts(db, first="", **options):
    """The agents "held" and "free" call one tool, on row 1 and on a row far from it."""
    db.execute("""CREATE TABLE account (id int PRIMARY KEY, n int);
                  INSERT INTO account SELECT generate_series(1, 10000), 0; ANALYZE account""")
    body = f"{first} UPDATE account SET n = n + 1 WHERE id = k; RETURN 'ok';"
    define_tool(db, "credit(k int)", body, **options)
    define_agent(db, "held", [call("credit", k=1), "Done."])
    define_agent(db, "free", [call("credit", k=5000), "Done."])


def hold(db, statement):
    application = db.connect_as()
    application.execute(f"BEGIN; {statement}")
    return application


def seconds(count):
    return {"max_runtime_minutes": count / 60}


def wait_for_age(db, age):
    query = "SELECT max(created_at) < now() - %s::interval FROM harness.runs"
    wait_until(lambda: db.value(query, (age,)))


@pytest.mark.parametrize("lock", ["LOCK account", ROW], ids=["table", "row"])
def test_a_lock_spends_no_runtime(db, lock):
    define_accounts(db)
    application = hold(db, lock)
    for _ in range(6):
        start(db, "held", budget=seconds(1.5))
    late = start(db, "held", budget={"deadline_at": db.value("SELECT to_json(now() + '1 s')")})
    wait_for_age(db, "3 s")
    assert ending(wait(db, late)) == ("failed", "deadline")
    application.execute("ROLLBACK")
    assert wait_for_all(db) == {"completed": 6, "failed": 1}
    assert db.value("SELECT sum(n) FROM account") == 6


def test_nor_does_a_wait_that_is_too_short_to_be_broken_off(db):
    define_accounts(db)
    application = hold(db, "LOCK account")
    run = start(db, "held", budget=seconds(1))
    wait_until(lambda: db.value(BLOCKED))
    wait_for_age(db, "1.5 s")
    application.execute("ROLLBACK")
    assert ending(wait(db, run)) == ("completed", None)


def test_the_work_after_a_wait_spends_runtime(db):
    define_accounts(db, first="LOCK account; PERFORM pg_sleep(60);")
    application = hold(db, "LOCK account")
    run = start(db, "held", budget=seconds(1))
    wait_for_waiting(db)
    application.execute("ROLLBACK")
    assert ending(wait(db, run)) == ("failed", "budget_exhausted")


@pytest.mark.parametrize("slots", [8, 40])
def test_a_held_row_holds_up_no_call_on_another(make_cluster, slots):
    settings = {"max_worker_processes": slots, "harness.tool_timeout": "5min"}
    db = make_cluster(settings).create_database()
    define_accounts(db)
    application = hold(db, ROW)
    for _ in range(6):
        start(db, "held", tenant_id="a")
    wait_until(lambda: db.value(BLOCKED) >= 3)
    assert ending(by_workers(db, "free", tenant_id="b")) == ("completed", None)

    # By now the calls have all been tried, and are prepared to wait for long.
    wait_for_waiting(db, 6)
    wait_until(lambda: db.value(BLOCKED) >= 3)
    assert ending(by_workers(db, "free", tenant_id="a")) == ("completed", None)
    application.execute("ROLLBACK")
    assert wait_for_all(db) == {"completed": 8}
    assert db.value("SELECT sum(n) FROM account") == 8


def test_a_call_that_waits_again_leaves_its_budget_key_to_others(db):
    define_accounts(db)
    define(db, "budget", "calls", max=100, measure="calls")
    application = hold(db, ROW)
    waiting = f"{BLOCKED} AND locktype = %s"
    held = start(db, "held")
    wait_until(lambda: db.value(waiting, ("transactionid",)))

    # The first try holds the key, so this run's wait makes the key count as slow.
    assert ending(by_workers(db, "free")) == ("completed", None)
    wait_for_waiting(db)
    wait_until(lambda: db.value(waiting, ("transactionid",)))
    keys = "SELECT FROM pg_locks WHERE locktype = 'object' AND mode = 'ExclusiveLock'"
    assert db.rows(keys) == []
    assert ending(by_workers(db, "free")) == ("completed", None)

    application.execute("ROLLBACK")
    assert ending(wait(db, held)) == ("completed", None)


def test_a_deadline_ends_the_wait_for_a_budget_key(db):
    db.cluster.configure({"harness.tool_timeout": "1h"})
    define_accounts(db)
    define(db, "budget", "calls", max=100, measure="calls")
    with hold(db, """SELECT harness.call_tool('credit', '{"k": 1}')"""):
        run = start(db, "free", budget={"deadline_at": db.value("SELECT to_json(now() + '2 s')")})
        assert ending(wait(db, run)) == ("failed", "deadline")
    assert db.value("SELECT n FROM account WHERE id = 5000") == 0


def test_a_call_that_works_for_longer_than_it_then_waits_is_made_again(db):
    db.cluster.configure({"harness.tool_timeout": "7s"})
    db.execute("CREATE SEQUENCE tries")
    define_accounts(db, first="IF nextval('tries') = 1 THEN PERFORM pg_sleep(3.7); END IF;")
    with hold(db, ROW):
        run = start(db, "held")
        wait_until(lambda: db.value("SELECT last_value FROM tries") > 1, message="another try")
    assert actions(db, wait(db, run)) == [("confirmed", None)]


def test_a_tools_own_timeout_still_ends_its_wait(db):
    define_accounts(db, timeout=timedelta(seconds=2.5))
    with hold(db, ROW):
        for _ in range(5):
            start(db, "held")
        wait_for_waiting(db, 5)
        assert wait_for_all(db) == {"completed": 5}
    assert {row for run in range(1, 6) for row in actions(db, run)} == {("failed", "timeout")}


def test_a_long_wait_is_told_of_while_it_lasts(db):
    db.cluster.configure({"harness.tool_timeout": "5min"})
    define_accounts(db)
    with hold(db, "LOCK account"):
        run = start(db, "held")
        wait_for_waiting(db)
        [(cause, reason)] = db.rows("SELECT cause, reason FROM harness.stuck_runs")
        assert cause == "shortage" and "waits for a lock" in reason
        assert warnings(db.cluster) == []
        wait_until(lambda: warnings(db.cluster) == ["runs of harness are waiting for a lock"])
        assert "have lacked a lock" in doctor(db, "shortages")
    assert actions(db, wait(db, run)) == [("confirmed", None)]
