"""Budgets and guards hold when calls overlap, through the workers and through call_tool().

Overlap is forced, not hoped for. The tool stops at a barrier between its guards and its write,
and the barrier is lifted only once pg_locks shows the contenders waiting at one instant.
"""

import contextlib
import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from psycopg.errors import SerializationFailure

from cluster import wait_until
from refund_desk import open_desk, open_holds, refunds, wait_for_all, wait_for_blocked
from stub_model import Call

RUNS = 200
EXECUTORS = 4
HOUSEHOLD = [{"customer_id": 1 + n % 4, "amount": 10} for n in range(RUNS)]

BARRIER = """
    CREATE SEQUENCE arrivals;
    CREATE FUNCTION refund_after_barrier(customer_id int, amount numeric) RETURNS jsonb
    LANGUAGE sql AS $$
        SELECT nextval('arrivals'), pg_advisory_xact_lock_shared(1);
        SELECT refund(customer_id, amount);
    $$;
    SELECT harness.define_tool('refund', function => 'refund_after_barrier', risk => 'low')"""

DAILY_CAP = """
    SELECT harness.define_budget('daily', max => 200, tools => '{refund}', measure => 'args.amount',
                                 per => '{args.customer_id}', period => '99 years')"""

GUARDS = {
    "tables": "SELECT harness.define_guard('policy', 'within_policy', tools => '{refund}')",
    "calls_of": """
        CREATE FUNCTION under_three() RETURNS boolean LANGUAGE sql
            RETURN (SELECT count(*) < 3 FROM harness.calls_of('refund'));
        SELECT harness.define_guard('policy', 'under_three', tools => '{refund}')""",
    "calls_of by argument": """
        CREATE FUNCTION under_three(amount numeric) RETURNS boolean LANGUAGE sql
            RETURN (SELECT count(*) < 3 FROM harness.calls_of('refund', 'amount', amount));
        SELECT harness.define_guard('policy', 'under_three', tools => '{refund}')""",
}


def refund_as_told(request):
    return Call("refund", re.search(r"Refund (\{.*?\})", request.text)[1])


@contextlib.contextmanager
def barrier(db):
    db.execute("SELECT pg_advisory_lock(1)")
    try:
        yield
    finally:
        db.execute("SELECT pg_advisory_unlock(1)")


def in_transactions(db, isolation, calls, work):
    """Do work(connection, args) for all calls at once, retrying 40001 as a caller must."""

    def attempt(connection, args):
        connection.execute(f"SET default_transaction_isolation = '{isolation}'")
        with connection:
            while True:
                with contextlib.suppress(SerializationFailure):
                    return work(connection, args)

    connections = [db.connect_as() for _ in calls]
    with ThreadPoolExecutor(len(calls)) as pool, barrier(db):
        results = pool.map(attempt, connections, calls)
        wait_for_blocked(db, len(calls), "client backend")
    return list(results)


def call_tool(connection, args):
    return connection.value("SELECT harness.call_tool('refund', %s)", (args,))


class Race:
    def __init__(self, db, stub, way):
        self.db = db
        self.way = way
        self.model = open_desk(db, stub, [refund_as_told, "Done."])
        db.execute(BARRIER)
        db.cluster.configure(
            {"harness.max_executors": EXECUTORS + 1}
        )  # one is kept from slow calls

    def through_workers(self, calls):
        db = self.db
        goals = [f"Refund {json.dumps(args)}" for args in calls]
        with barrier(db):
            runs = db.column("SELECT harness.start('desk', g) FROM unnest(%s::text[]) g", (goals,))
            wait_for_blocked(db, min(len(calls), EXECUTORS), "harness%")
        assert list(wait_for_all(db)) == ["completed"]
        # A conflict is retried without asking the model again.
        assert len(self.model.requests) == 2 * len(calls)
        return runs

    def run(self, calls):
        """Counts the calls by their outcome: confirmed, or the reason for refusing."""
        if self.way == "workers":
            runs = self.through_workers(calls)
        else:
            runs = [r["run_id"] for r in in_transactions(self.db, self.way, calls, call_tool)]
        assert not open_holds(self.db)
        outcomes = self.db.column(
            "SELECT coalesce(reason_code, status) FROM harness.actions WHERE run_id = ANY (%s)",
            (runs,),
        )
        return Counter(outcomes)


@pytest.fixture
def race(request, make_cluster, stub):
    """A race through the workers, or through call_tool() at the isolation level given."""
    if request.param == "workers":
        db = request.getfixturevalue("db")
    else:
        db = make_cluster({"max_connections": RUNS + 20}).create_database()
    return Race(db, stub, request.param)


@pytest.mark.parametrize("race", ["workers", "serializable", "read committed"], indirect=True)
def test_of_100_and_110_after_80_exactly_one_goes_out(race):
    db = race.db
    db.execute(DAILY_CAP)
    call_tool(db, {"customer_id": 8812, "amount": 80})

    outcomes = race.run([{"customer_id": 8812, "amount": amount} for amount in (100, 110)])

    assert outcomes == {"confirmed": 1, "budget_exhausted": 1}
    assert refunds(db) in ([80, 100], [80, 110])
    assert db.value("SELECT used FROM harness.budget_usage") == sum(refunds(db))


@pytest.mark.parametrize("race", ["workers", "serializable", "read committed"], indirect=True)
def test_200_calls_on_one_customer_stay_under_the_cap(race):
    db = race.db
    db.execute(DAILY_CAP)

    outcomes = race.run([{"customer_id": 8812, "amount": 45}] * RUNS)

    assert outcomes == {"confirmed": 4, "budget_exhausted": RUNS - 4}
    assert refunds(db) == [45] * 4
    assert db.value("SELECT used FROM harness.budget_usage") == 180


@pytest.mark.parametrize("race", ["workers"], indirect=True)
def test_200_runs_that_all_fit_all_write_once(race):
    race.db.execute(DAILY_CAP)
    assert race.run([{"customer_id": 8812, "amount": 1}] * RUNS) == {"confirmed": RUNS}
    assert refunds(race.db) == [1] * RUNS
    assert race.db.value("SELECT used FROM harness.budget_usage") == RUNS


@pytest.mark.parametrize("guard", GUARDS)
@pytest.mark.parametrize("race", ["workers", "serializable"], indirect=True)
def test_three_refunds_across_linked_accounts(race, guard):
    db = race.db
    db.execute(GUARDS[guard])

    assert race.run(HOUSEHOLD) == {"confirmed": 3, "guard": RUNS - 3}
    assert refunds(db) == [10] * 3
    assert db.value("SELECT last_value FROM arrivals") > 3, "more than three passed the guard"


@pytest.mark.parametrize("race", ["workers", "serializable"], indirect=True)
def test_no_refund_while_a_linked_account_has_a_chargeback(race):
    db = race.db
    db.execute(GUARDS["tables"])
    db.execute("INSERT INTO chargebacks VALUES (6, true), (2, false)")
    disputed = {"customer_id": 5, "amount": 99}
    if race.way == "workers":
        outcomes = race.run([args for own in HOUSEHOLD[:100] for args in (own, disputed)])
    else:
        # Those that are refused at once never reach the barrier.
        outcomes = race.run(HOUSEHOLD[:4])
        db.execute("SET default_transaction_isolation = serializable")
        assert call_tool(db, disputed)["reason_code"] == "guard"

    assert set(outcomes) == {"confirmed", "guard"}
    assert refunds(db) == [10] * 3


@pytest.mark.parametrize("isolation", ["read committed", "repeatable read"])
def test_control_the_same_rule_breaks_at_weaker_isolation(db, stub, isolation):
    Race(db, stub, isolation)
    statement = """SELECT refund_after_barrier(%(customer_id)s, %(amount)s)
                   WHERE within_policy(%(customer_id)s)"""

    in_transactions(db, isolation, HOUSEHOLD[:8], lambda c, args: c.execute(statement, args))

    assert len(refunds(db)) == 8


def test_of_200_runs_that_claim_one_customer_one_gets_to_ask(db, stub):
    open_desk(db, stub, [Call("gated_refund", HOUSEHOLD[0]), "Done."])
    db.execute(
        f"""CREATE FUNCTION is_ours(customer_id int) RETURNS boolean
                RETURN harness.claim('customer ' || customer_id);
            SELECT harness.define_guard('ours', 'is_ours', tools => '{{gated_refund}}');
            SELECT harness.start('desk', 'Help.') FROM generate_series(1, {RUNS})"""
    )
    query = "SELECT count(*) FROM harness.runs WHERE status IN ('queued', 'running')"
    wait_until(lambda: db.value(query) == 0)

    assert db.value("SELECT count(*) FROM harness.actions WHERE reason_code = 'guard'") == RUNS - 1
    assert db.value("SELECT run_id FROM harness.approvals") == db.value(
        "SELECT run_id FROM harness.claims"
    )


@pytest.mark.parametrize("isolation", ["read committed", "serializable"])
def test_one_task_id_called_at_once_writes_once(db, stub, isolation):
    Race(db, stub, isolation)

    def call(connection, args):
        query = "SELECT harness.call_tool('refund', %s, %s)"
        return connection.value(query, (args, {"task_id": "ticket-7"}))

    first, *others = in_transactions(db, isolation, HOUSEHOLD[:1] * 4, call)

    assert first["status"] == "confirmed"
    assert others == [first] * 3
    assert refunds(db) == [10]


def test_unrelated_calls_do_not_abort_each_other(db, stub):
    open_desk(db, stub, [])
    db.execute(
        """CREATE FUNCTION is_small(amount numeric) RETURNS boolean RETURN amount < 100;
           SELECT harness.define_guard('small', 'is_small', tools => '{refund}');"""
        + DAILY_CAP
    )
    callers = {customer: db.connect_as() for customer in range(1, 7)}
    aborted = []

    for number in range(5):
        for connection in callers.values():
            connection.execute("BEGIN ISOLATION LEVEL SERIALIZABLE")
        for statement in ["SELECT harness.call_tool('refund', %(args)s, %(task)s)"] * 2 + [
            "COMMIT"
        ]:
            for customer, connection in callers.items():
                args = {"customer_id": customer, "amount": 1}
                task = {"task_id": f"{number}/{customer}"} if number % 2 else {}
                try:
                    connection.execute(statement, {"args": args, "task": task})
                except psycopg.Error as error:
                    aborted.append((number, customer, error.sqlstate))

    assert not aborted
    assert len(refunds(db)) == 6 * (3 * 2 + 2)
