"""What a DBA may do to a server whose runs are calling models, SQL tools and HTTP writes."""

import contextlib
import re
import threading

import psycopg
import pytest

from busy_runs import RUNS, Load
from cluster import ROOT, wait_until
from run_support import refused, start_many, wait_for_all
from shortage_support import doctor

ALL_COMPLETED = {"completed": RUNS}
ACTIVITY = "SELECT query FROM pg_stat_activity WHERE backend_type = 'harness ' || %s"
QUICK_TO_LEAVE = {"harness.executor_idle_timeout": "20ms"}


@pytest.fixture
def load(db, stub, books):
    return Load(db, stub, books)


def complaints(cluster):
    """What the workers have logged, except that an executor found its database dropped."""
    lines = re.findall(r"harness \w+ .*(?:WARNING|ERROR|FATAL):.*", cluster.log())
    return [line for line in lines if not re.search(r"FATAL:  database .* does not exist", line)]


def wait_for_requests(db, in_flight, waiting):
    shown = f"{in_flight} in flight, {waiting} waiting"
    wait_until(lambda: db.value(ACTIVITY, ("dispatcher",)) == shown, message=shown)


def wait_for_executors_to_leave(cluster):
    wait_until(lambda: not cluster.worker_pids("executor"), message="the executors to leave")


def test_the_documented_removal_leaves_nothing(db, cluster, load):
    manual = (ROOT / "docs/operations/removing.md").read_text()
    cancel, unfinished, drop = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)[:3]
    clerk = db.create_role("clerk", "run")
    load.start(clerk)
    clerk.close()
    db.execute(cancel)
    wait_until(lambda: not db.rows(unfinished))
    assert wait_for_all(db) == {"cancelled": RUNS}

    db.execute(drop)
    db.execute("DROP ROLE clerk")
    assert db.value("SELECT to_regnamespace('harness')") is None
    assert db.rows("TABLE pg_foreign_server") + db.rows("TABLE pg_user_mapping") == []
    wait_for_executors_to_leave(cluster)
    assert complaints(cluster) == []


@pytest.mark.parametrize("executors", ["busy", "idle"])
@pytest.mark.parametrize("transactions", [1, 2])
def test_a_new_installation_inherits_nothing(db, stub, books, load, executors, transactions):
    """Its runs get the same ids as the old ones, which the executors have in memory."""
    db.cluster.configure({"harness.executor_idle_timeout": "1h"})
    load.start()
    if executors == "idle":
        load.stall()
    with db.transaction() if transactions == 1 else contextlib.nullcontext():
        db.execute("DROP EXTENSION harness CASCADE")
        db.execute("CREATE EXTENSION harness")
        second = Load(db, stub, books, "second")
        start_many(db, RUNS)
    if executors == "idle":
        load.go_on()
    second.wait_for_progress()
    assert second.finish() == ALL_COMPLETED
    assert db.column("SELECT DISTINCT model FROM harness.model_calls") == ["second"]
    assert complaints(db.cluster) == []


@pytest.mark.parametrize("dropped", ["EXTENSION harness CASCADE", "DATABASE {}"])
def test_a_drop_withdraws_open_and_waiting_requests(db, cluster, stub, books, dropped):
    cluster.configure(QUICK_TO_LEAVE)
    load = Load(db, stub, books, max_in_flight=2)
    load.start()
    load.stall(2)
    admin = cluster.connect()
    wait_for_requests(admin, 2, RUNS - 2)
    wait_for_executors_to_leave(cluster)

    statement = "DROP " + dropped.format(db.info.dbname)
    if "DATABASE" in dropped:
        db.close()
    (admin if db.closed else db).execute(statement)
    wait_for_requests(admin, 0, 0)
    wait_for_executors_to_leave(cluster)
    assert complaints(cluster) == []


def test_a_drop_that_is_rolled_back_disturbs_nothing(db, load):
    load.start()
    with db.transaction(force_rollback=True):
        db.execute("DROP EXTENSION harness CASCADE")
    load.wait_for_progress()
    with db.transaction(), db.transaction(force_rollback=True):
        db.execute("DROP EXTENSION harness CASCADE")
    load.wait_for_progress()
    assert load.finish() == ALL_COMPLETED
    assert db.column("SELECT DISTINCT attempts FROM harness.model_calls") == [1]


def test_a_busy_database_is_dropped_only_by_force(db, cluster, stub, books, load):
    doomed = Load(cluster.create_database("doomed"), stub, books, "doomed")
    load.start()
    doomed.start()
    doomed.db.close()
    with refused("55006", "being accessed by other users"):
        db.execute("DROP DATABASE doomed")
    doomed.wait_for_progress()

    db.execute("DROP DATABASE doomed WITH (FORCE)")
    assert load.finish() == ALL_COMPLETED
    wait_for_requests(db, 0, 0)


def test_another_database_can_be_dropped_while_transfers_are_open(db, load):
    """The drop waits until every process of the server has answered a barrier."""
    db.execute("SET statement_timeout = '60s'")
    load.start()
    for disturb in [load.wait_for_progress, load.stall]:
        db.execute("CREATE DATABASE other")
        disturb()
        db.execute("DROP DATABASE other")
    load.go_on()
    assert load.finish() == ALL_COMPLETED
    assert db.column("SELECT DISTINCT attempts FROM harness.model_calls") == [1]


def test_runs_go_on_in_a_renamed_database(db, cluster, load):
    """The steps of docs/operations/removing.md."""
    name, admin = db.info.dbname, cluster.connect()
    load.start()
    admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    query = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s"
    admin.execute(query, (name,))
    admin.execute(f"ALTER DATABASE {name} RENAME TO renamed")
    admin.execute("ALTER DATABASE renamed ALLOW_CONNECTIONS true")
    load.db = cluster.connect("renamed")
    load.wait_for_progress()
    assert load.finish() == ALL_COMPLETED


def test_a_dropped_role_fails_its_own_runs_only(db, load):
    clerk = db.create_role("clerk", "run")
    load.start()
    doomed = start_many(clerk, RUNS)
    started = "SELECT count(DISTINCT run_id) FROM effect"
    wait_until(lambda: db.value(started) == 2 * RUNS)
    clerk.close()
    db.execute("DROP OWNED BY clerk; DROP ROLE clerk")

    failed = "SELECT id FROM harness.runs WHERE status = 'failed' AND reason_code = 'role_changed'"
    wait_until(lambda: sorted(db.column(failed)) == doomed, message="the role's runs to fail")
    load.wait_for_progress()
    assert load.finish() == {"completed": RUNS, "failed": RUNS}
    assert complaints(db.cluster) == []


def test_a_dropped_function_fails_its_calls_until_it_is_back(db, load):
    load.start()
    definition = db.value("SELECT pg_get_functiondef('add'::regproc)")
    db.execute("DROP FUNCTION add")
    failures = "SELECT DISTINCT tool, reason_code FROM harness.actions WHERE status = 'failed'"
    wait_until(lambda: db.rows(failures))
    load.wait_for_progress()

    db.execute(definition)
    before = db.value("SELECT count(*) FROM effect")
    wait_until(lambda: db.value("SELECT count(*) FROM effect") >= before + RUNS)
    assert load.finish() == ALL_COMPLETED
    assert db.rows(failures) == [("add", "tool_error")]
    assert complaints(db.cluster) == []


@pytest.mark.parametrize(("kind", "times"), [("launcher", 1), ("dispatcher", 2), ("executor", 5)])
def test_a_terminated_worker_is_replaced(db, load, kind, times):
    workers = "SELECT pid FROM harness.workers WHERE kind = %s"
    load.start()
    for _ in range(times):
        pids = wait_until(lambda: db.column(workers, (kind,)), message=kind)
        db.execute("SELECT pg_terminate_backend(pid) FROM unnest(%s::int[]) pid", (pids,))
        wait_until(lambda pids=pids: set(db.column(workers, (kind,))) - set(pids), message=kind)
        load.wait_for_progress()
    assert load.finish() == ALL_COMPLETED


@contextlib.contextmanager
def all_worker_slots_taken(cluster, slots):
    """By a parallel query, whose workers sleep in their first row."""
    hog, admin = cluster.connect(), cluster.connect()
    hog.execute(f"""CREATE TABLE wide WITH (parallel_workers = {slots})
                        AS SELECT generate_series(1, 1000);
                    SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
                    SET max_parallel_workers_per_gather = {slots}""")

    def query():
        with contextlib.suppress(psycopg.errors.QueryCanceled):
            hog.execute("SELECT FROM wide WHERE pg_sleep(3600 + generate_series)::text = ''")

    thread = threading.Thread(target=query, daemon=True)
    thread.start()
    try:
        workers = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'parallel worker'"
        wait_until(lambda: admin.value(workers) == slots, message="the parallel workers")
        yield
    finally:
        hog.cancel_safe()
        thread.join()


def test_runs_wait_for_a_worker_slot_and_then_share_it(make_cluster, stub, books):
    one_free_slot = {"max_worker_processes": 3, "max_logical_replication_workers": 0}
    cluster = make_cluster(one_free_slot | QUICK_TO_LEAVE)
    loads = [Load(cluster.create_database(name), stub, books, name) for name in ("one", "two")]
    admin = cluster.connect()
    for load in loads:
        load.start()
        load.stall()
    wait_for_executors_to_leave(cluster)

    with all_worker_slots_taken(cluster, 1):
        for load in loads:
            load.go_on()
        wait_for_requests(admin, 0, 0)
        wait_until(lambda: admin.value(ACTIVITY, ("launcher",)) == "out of background worker slots")
        assert cluster.worker_pids("executor") == []
        assert "error: Parallel queries hold 1 of the 3 slots" in doctor(
            loads[0].db, "worker_slots"
        )
    for load in loads:
        load.wait_for_progress()
    assert [load.finish() for load in loads] == [ALL_COMPLETED] * 2
    assert admin.value(ACTIVITY, ("launcher",)).endswith("executors running")
    [warning] = complaints(cluster)
    assert "out of background worker slots" in warning


def tables(db):
    return db.column("""SELECT oid::regclass::text FROM pg_class
                        WHERE relnamespace = 'harness'::regnamespace AND relkind = 'r'""")


@pytest.mark.parametrize("command", ["VACUUM FULL", "REINDEX TABLE CONCURRENTLY"])
def test_maintenance_is_not_starved(db, load, command):
    db.execute("SET statement_timeout = '60s'")
    load.start()
    for table in tables(db):
        db.execute(f"{command} {table}")
    load.wait_for_progress()
    assert load.finish() == ALL_COMPLETED
    assert db.column("SELECT DISTINCT status FROM harness.actions") == ["confirmed"]
    assert complaints(db.cluster) == []


def test_truncate_is_not_starved(db, load):
    """With the queue named first, it meets no deadlock either."""
    db.execute("SET statement_timeout = '60s'")
    load.start()
    emptied = ["queue", "run", "step", "call", "message", "event", "inbox", "account"]
    db.execute("TRUNCATE " + ", ".join(f"harness.{table}" for table in emptied))
    wait_for_requests(db, 0, 0)
    runs = load.start()
    load.finishing.set()
    completed = "SELECT id FROM harness.runs WHERE status = 'completed' ORDER BY id"
    wait_until(lambda: db.column(completed) == runs)
    assert db.column("SELECT id FROM harness.runs ORDER BY id") == runs
    assert complaints(db.cluster) == []


def test_open_requests_hold_back_no_vacuum(db, cluster, load):
    cluster.configure({"harness.executor_idle_timeout": "1h"})
    load.start()
    load.stall()
    holding = """SELECT count(*) FROM pg_stat_activity WHERE backend_type LIKE 'harness %'
                 AND (backend_xmin IS NOT NULL OR backend_xid IS NOT NULL)"""
    wait_until(lambda: db.value(holding) == 0)
    assert cluster.worker_pids("executor")


def test_autovacuum_sees_the_writes_of_workers_that_stay(db, cluster, load):
    cluster.configure({"harness.executor_idle_timeout": "1h", "autovacuum_naptime": 1})
    db.execute("ALTER TABLE harness.queue SET (autovacuum_vacuum_threshold = 0)")
    load.start()
    executors = set(cluster.worker_pids("executor"))
    assert load.finish() == ALL_COMPLETED
    seen = """SELECT n_tup_del, autovacuum_count > 0 FROM pg_stat_user_tables
              WHERE relid = 'harness.queue'::regclass"""
    wait_until(lambda: db.rows(seen) == [(RUNS, True)], message="autovacuum")
    assert executors <= set(cluster.worker_pids("executor"))
