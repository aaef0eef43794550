"""Tools and guards beside an application that writes at READ COMMITTED."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from cluster import wait_until
from run_support import actions, call, define, define_agent, define_tool, start, wait_for_all

ACCOUNTS = 24
CONFLICTS = (psycopg.errors.SerializationFailure, psycopg.errors.DeadlockDetected)

# Each account holds 100, and two withdrawals of 60 race for it. The pauses widen the race.
BANK = f"""
    CREATE TABLE account AS SELECT generate_series(1, {ACCOUNTS}) AS id;
    CREATE TABLE entry (account int, amount int, tick bigint);
    CREATE INDEX ON entry (account);
    INSERT INTO entry SELECT id, 100 FROM account;
    CREATE TABLE freeze_order (account int);
    CREATE SEQUENCE ticks;

    CREATE FUNCTION debit(id int) RETURNS void LANGUAGE sql AS $$
        SELECT pg_sleep(0.02);
        INSERT INTO entry SELECT id, -60 FROM entry WHERE account = id HAVING sum(amount) >= 60 $$;
    CREATE FUNCTION row_lock(id int) RETURNS void LANGUAGE sql
        AS 'SELECT FROM account a WHERE a.id = $1 FOR UPDATE; SELECT debit(id)';
    CREATE FUNCTION advisory_lock(id int) RETURNS void LANGUAGE sql
        AS 'SELECT pg_advisory_xact_lock(id); SELECT debit(id)';
    CREATE FUNCTION blind_insert(id int) RETURNS void LANGUAGE sql
        AS $$ SELECT pg_sleep(0.02); INSERT INTO entry VALUES (id, -60, nextval('ticks')) $$;
    CREATE FUNCTION is_open(id int) RETURNS boolean STABLE
        RETURN NOT EXISTS (SELECT FROM freeze_order WHERE account = id);
    SELECT harness.define_tool(name, name, risk => 'low', bind => '{{"id": "input.id"}}')
    FROM unnest('{{row_lock,advisory_lock,blind_insert}}'::text[]) name;
    SELECT harness.define_guard('open', 'is_open', tools => '{{blind_insert}}');
"""


def by_worker(db, tool, contract):
    run = start(db, tool, **contract)
    db.execute("SELECT harness.wait(%s)", (run,))


def by_drive(db, tool, contract):
    db.execute("SELECT harness.drive(harness.start(%s, 'Go.', %s))", (tool, contract))


def by_call_tool(db, tool, contract):
    with db.transaction():
        db.execute("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE")
        db.execute("SELECT harness.call_tool(%s, '{}', %s)", (tool, contract))


@pytest.mark.parametrize("tool", ["row_lock", "advisory_lock", "blind_insert"])
def test_tools_race_an_application_at_read_committed(db, tool):
    db.execute(BANK)
    define_agent(db, tool, [call(tool), "Done."])
    chance = random.Random(tool)
    frozen_at = {}

    def agent(connection, account, way, delay):
        connection.execute("SELECT pg_sleep(%s)", (delay,))
        while True:
            try:
                return way(connection, tool, {"input": {"id": account}})
            except CONFLICTS:
                pass

    def application(connection, account, delay):
        """It retries nothing, so a deadlock or a serialization failure fails the test."""
        connection.execute("SELECT pg_sleep(%s)", (delay,))
        if tool == "blind_insert":
            connection.execute("INSERT INTO freeze_order VALUES (%s)", (account,))
            frozen_at[account] = connection.value("SELECT nextval('ticks')")
        else:
            connection.execute(f"SELECT {tool}(%s)", (account,))

    def race(way, accounts, delays):
        ours, theirs = db.connect_as(), db.connect_as()
        for account, (our_delay, their_delay) in zip(accounts, delays, strict=True):
            other = pool.submit(application, theirs, account, their_delay)
            agent(ours, account, way, our_delay)
            other.result()

    with ThreadPoolExecutor(6) as pool:
        races = []
        for first, way in enumerate([by_worker, by_drive, by_call_tool], 1):
            accounts = range(first, ACCOUNTS + 1, 3)
            delays = [(chance.uniform(0, 0.01), chance.uniform(0, 0.03)) for _ in accounts]
            races.append(pool.submit(race, way, accounts, delays))
        for finished in races:
            finished.result()

    wait_for_all(db)
    assert db.rows("SELECT reason FROM harness.actions WHERE status = 'failed'") == []
    if tool == "blind_insert":
        debits = db.rows("SELECT account, tick FROM entry WHERE amount < 0")
        assert [account for account, tick in debits if tick > frozen_at[account]] == []
    else:
        assert set(db.column("SELECT sum(amount) FROM entry GROUP BY account")) == {40}


def test_a_remote_tools_guard_sees_what_its_locks_last_holder_wrote(db, books):
    db.execute(BANK)
    db.execute("""CREATE FUNCTION is_open_locked(id int) RETURNS boolean LANGUAGE sql
                  AS 'SELECT pg_advisory_xact_lock(id); SELECT is_open(id)'""")
    books.route("POST", "/pay/{id}", lambda request: {})
    books.define_server(db, "bank")
    define(db, "tool", "pay", server="bank", path="/pay/{id}", risk="low")
    define(db, "guard", "locked", function="is_open_locked", tools=["pay"])
    define_agent(db, replies=[call("pay", id="1"), "Done."])

    application = db.connect_as()
    with application.transaction():
        application.execute("SELECT pg_advisory_xact_lock(1); INSERT INTO freeze_order VALUES (1)")
        run = start(db)
        wait_until(lambda: db.value("SELECT count(*) FROM pg_locks WHERE NOT granted"))
    wait_for_all(db)
    assert (actions(db, run), books.requests) == ([("blocked", "guard")], [])


@pytest.mark.parametrize(
    ("seconds", "runs", "options"),
    [(0.01, 8, {}), (0.15, 4, {"reversible": True})],
    ids=["quick", "slow and reversible"],
)
def test_a_tool_does_not_starve_on_a_row_that_the_application_keeps_changing(
    db, seconds, runs, options
):
    """A slow call is handed from one executor to another, and its conflicts must add up."""
    db.execute("CREATE TABLE counter AS SELECT 0 AS ours, 0 AS theirs; CREATE SEQUENCE executions")
    body = (
        f"PERFORM nextval('executions'), pg_sleep({seconds}); UPDATE counter SET ours = ours + 1;"
    )
    define_tool(db, "bump()", body, "void", **options)
    define_agent(db, replies=[call("bump"), "Done."])
    done = threading.Event()

    def application(connection):
        updates = 0
        while not done.is_set():
            connection.execute("UPDATE counter SET theirs = theirs + 1")
            updates += 1
        return updates

    with ThreadPoolExecutor() as pool:
        updates = pool.submit(application, db.connect_as())
        try:
            for _ in range(runs):
                start(db)
            assert wait_for_all(db) == {"completed": runs}
        finally:
            done.set()
    assert db.rows("TABLE counter") == [(runs, updates.result())]
    assert db.value("SELECT last_value FROM executions") <= 6 * runs


def test_a_conflict_that_the_tool_catches_is_still_retried(db):
    db.execute("CREATE TABLE stock AS SELECT 100 AS units")
    application = db.connect_as()
    for name, handler in {"swallows": "NULL", "rewords": "RAISE 'Out of stock.'"}.items():
        body = f"UPDATE stock SET units = units - 10; EXCEPTION WHEN OTHERS THEN {handler};"
        define_tool(db, f"{name}()", body, "void")
        define_agent(db, replies=[call(name), "Done."])
        with application.transaction():
            application.execute("UPDATE stock SET units = 50")
            run = start(db)
            wait_until(lambda: db.value("SELECT count(*) FROM pg_locks WHERE NOT granted"))
        wait_for_all(db)
        assert (actions(db, run), db.value("TABLE stock")) == ([("confirmed", None)], 40)
