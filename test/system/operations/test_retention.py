"""prune(), harness.retention and erase_tenant()."""

import pytest

from cluster import wait_until
from run_support import (
    by_drive,
    by_workers,
    call,
    define,
    define_add,
    define_agent,
    define_tool,
    refused,
    start,
    start_many,
    status,
    wait,
    wait_for_all,
)
from saga_support import pending, steer

MARK = "zq7marker"


@pytest.fixture
def agents(db):
    """Of the agents, one writes, "asker" waits for an approval, and "boss" has three children."""
    define_add(db)
    define(db, "tool", "gated", function="add", risk="high")
    define_agent(db, replies=[call("add", n=1), "Done."])
    define_agent(db, "asker", [call("gated", n=2), "Done."])
    define(db, "tool", "ask", agent="agent", risk="low", description="Helps", repeatable=True)
    define_agent(db, "boss", [[call("ask", goal="Help.")] * 3, "Done."])


def tables(db, column=None):
    query = """SELECT DISTINCT c.oid::regclass::text
               FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid
               WHERE relnamespace = 'harness'::regnamespace AND relkind = 'r'
                 AND attname = coalesce(%s, attname)"""
    return db.column(query, (column,))


def ids(db):
    return db.column("SELECT id FROM harness.runs ORDER BY id")


def prune(db, older_than="1 day", max_runs=1000):
    removed = db.value("SELECT harness.prune(%s, %s)", (older_than, max_runs))
    for table in tables(db, "run_id"):
        orphans = f"SELECT run_id FROM {table} EXCEPT SELECT id FROM harness.run"
        assert set(db.column(orphans)) <= {None}, table
    return removed


def age(db, *runs):
    """Makes these runs, or all, ten days older."""
    db.execute(
        """UPDATE harness.run SET created_at = created_at - interval '10 days',
               finished_at = finished_at - interval '10 days'
           WHERE id = ANY (%s) OR %s""",
        (list(runs), not runs),
    )


def multiply(db, run, count):
    """Adds so many copies of a run's own row."""
    db.execute(
        """INSERT INTO harness.run
           SELECT (json_populate_record(r, json_build_object('id', n, 'root_id', n))).*
           FROM harness.run r, (SELECT nextval('harness.run_id') FROM generate_series(1, %s)) s (n)
           WHERE r.id = %s""",
        (count, run),
    )


def test_families_go_whole_and_large_ones_leaves_first(db, agents):
    plan = [{"id": "a", "step": "Add.", "budget": {"max_tool_calls": 5}}]
    define(db, "budget", "each", max=5, measure="calls", per=["run_id"])
    lone, first, second = (
        by_drive(db, plan=plan)["id"],
        by_drive(db, "boss")["id"],
        by_drive(db, "boss")["id"],
    )
    assert ids(db) == list(range(lone, second + 4))
    age(db)
    assert prune(db, max_runs=4) == 1
    assert prune(db, max_runs=3) == 3
    assert ids(db)[:2] == [first, second]
    assert prune(db, max_runs=5) == 5
    assert db.rows("SELECT * FROM harness.account") == []


def test_what_a_kept_run_needs_is_spared(db, agents):
    boss = by_drive(db, "boss")["id"]
    in_thread = by_drive(db, thread_id="t", tenant_id="a")["id"]
    by_drive(db, thread_id="t", tenant_id="b")
    continued = by_drive(db)["id"]
    waiting = by_drive(db, "asker")["id"]
    queued, locked = by_drive(db)["id"], by_drive(db)["id"]
    age(db)
    db.execute("UPDATE harness.run SET finished_at = now() WHERE id = %s", (boss + 2,))
    db.execute(
        "INSERT INTO harness.queue VALUES (%s, 1, '', 0, 'waiting', NULL, NULL, 0)", (queued,)
    )
    recent = [by_drive(db, thread_id="t", tenant_id="a")["id"], start(db, continues=continued)]

    with (other := db.connect_as()).transaction():
        other.execute("SELECT FROM harness.run WHERE id = %s FOR NO KEY UPDATE", (locked,))
        assert prune(db) == 1
    assert prune(db) == 1
    assert ids(db) == [*range(boss, boss + 4), in_thread, continued, waiting, queued, *recent]


def test_a_batch_reads_little_of_a_large_table(db, agents):
    multiply(db, by_drive(db)["id"], 6000)
    age(db, *range(1, 3002))
    read = """SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables
              WHERE relname = 'run'"""

    def rows_read_by_a_call():
        with db.transaction():
            before = db.value(read)
            removed = db.value("SELECT harness.prune('1 day', 100)")
            return removed, db.value(read) - before

    removed, rows = rows_read_by_a_call()
    assert removed == 100 and rows < 1500
    assert prune(db, max_runs=10**18) == 2901
    removed, rows = rows_read_by_a_call()
    assert removed == 0 and rows < 500


def test_spared_runs_hide_none_behind_them(db, agents):
    multiply(db, by_drive(db, thread_id="t")["id"], 1000)
    behind = [by_drive(db)["id"] for _ in range(3)]
    age(db)
    by_drive(db, thread_id="t")
    assert [prune(db, max_runs=2) for _ in range(3)] == [2, 1, 0]
    assert not set(behind) & set(ids(db))


def test_past_windows_go_unless_they_have_holds(db, agents):
    define(db, "budget", "daily", max=9, measure="calls", period="1 day")
    define(db, "budget", "yearly", max=9, measure="calls", period="1 year")
    define(db, "budget", "ever", max=9, measure="calls")
    by_drive(db)
    db.execute(
        """INSERT INTO harness.account (budget, key, period_start, used, held)
           SELECT budget, key, date_trunc('day', now()) - days * interval '1 day', 1, held
           FROM (VALUES ('daily', 'past', 9, 0), ('daily', 'held', 9, 1), ('daily', 'lately', 1, 0),
                        ('yearly', 'past', 800, 0), ('gone', 'past', 9, 0))
               v (budget, key, days, held)"""
    )
    left = "SELECT budget, key FROM harness.budget_usage ORDER BY 1, 2"
    current = [("ever", ""), ("yearly", "")]
    prune(db, "3 days")
    assert db.rows(left) == [("daily", ""), ("daily", "held"), ("daily", "lately"), *current]
    prune(db, "0")
    assert db.rows(left) == [("daily", ""), ("daily", "held"), *current]


def test_versions_go_when_no_run_uses_them(db, agents):
    def redefine():
        define(db, "tool", "gated", function="add", risk="high", description=str(len(ids(db))))
        define(db, "agent", "asker", model="asker", tools=["gated"], instructions=str(len(ids(db))))

    replaced = "SELECT version FROM harness.definition WHERE replaced_at IS NOT NULL ORDER BY 1"
    waiting = by_drive(db, "asker")["id"]
    redefine()
    pinned = db.column(replaced)
    by_drive(db)
    redefine()
    prune(db, "0")
    assert len(db.column(replaced)) == 4

    db.execute("UPDATE harness.definition SET replaced_at = replaced_at - interval '9 days'")
    prune(db)
    assert db.column(replaced) == pinned
    steer(db, "approve", pending(db)["id"])
    assert wait(db, waiting)["status"] == "completed"
    prune(db, "0")
    assert db.column(replaced) == []


def test_a_pruned_task_can_be_started_again(db, agents):
    first = by_drive(db, task_id="t")["id"]
    assert start(db, task_id="t") == first
    prune(db, "0")
    assert start(db, task_id="t") > first


def test_the_workers_prune_one_database_and_then_leave_it_alone(make_cluster):
    quiet = {"harness.executor_idle_timeout": "50ms", "autovacuum": "off", "wal_level": "minimal"}
    cluster = make_cluster(quiet | {"max_wal_senders": 0})
    db, other = cluster.create_database("pruned"), cluster.create_database()
    db.execute("ALTER DATABASE pruned SET harness.retention = '2s'")
    for each in db, other:
        define_agent(each, replies=["Done."])
    by_workers(other)
    multiply(db, by_workers(db)["id"], 700)
    waiting = start(db, start_at="2999-01-01T00:00:00Z")
    start_many(db, 20)
    wait_until(lambda: ids(db) == [waiting], message="the pruning")
    assert len(ids(other)) == 1

    def next_sweep():
        wait_until(lambda: cluster.worker_pids("executor"), message="a sweep")
        wait_until(lambda: not cluster.worker_pids("executor"), message="the executor to leave")
        return db.value("SELECT pg_current_wal_insert_lsn()")

    # The first sweeps may clear dead rows from the pages that they read.
    wait_until(lambda: next_sweep() == next_sweep(), message="a sweep that writes nothing")
    assert "WARNING" not in cluster.log()


def test_a_reload_starts_the_pruning_and_the_pause_stops_it(db, agents):
    by_drive(db)
    age(db)
    db.cluster.configure({"harness.paused": "on", "harness.executor_idle_timeout": "50ms"})
    db.cluster.configure({"harness.retention": "1d"})
    run = start(db)
    wait_until(lambda: db.value("SELECT count(started_at) FROM harness.runs") == 2)
    wait_until(lambda: not db.cluster.worker_pids("executor"))
    assert len(ids(db)) == 2
    db.cluster.configure({"harness.paused": "off"})
    wait_until(lambda: ids(db) == [run], message="the pruning")


def marked_tables(db, mark=MARK):
    found = "SELECT count(*) FROM {} t WHERE t::text LIKE '%%' || %s || '%%'"
    return {table for table in tables(db) if db.value(found.format(table), (mark,))}


def snapshot(db):
    return {table: db.column(f"SELECT t::text FROM {table} t ORDER BY 1") for table in tables(db)}


def fill_tenant(db, tenant):
    contract = {"tenant_id": tenant, "user_id": "u", "thread_id": "t", "task_id": "k"}
    plan = [{"id": "a", "step": f"Serve {tenant}."}]
    with db.transaction():
        run = start(db, "keeper", f"Serve {tenant}.", **contract, plan=plan)
        steer(db, "send", run, f"News for {tenant}.")
        assert steer(db, "drive", run)
    by_drive(db, "boss", tenant_id=tenant)
    db.execute("SELECT harness.remember(%s, tenant_id => %s)", (f"{tenant} likes tea", tenant))
    for budget, key in ("own", tenant), ("idle", tenant), ("pair", f'["v", "{tenant}"]'):
        db.execute("SELECT harness.set_budget(%s, %s, 50)", (budget, key))


@pytest.fixture
def tenants(db, agents):
    body = """PERFORM harness.claim((harness.current_run()).tenant_id);
              PERFORM harness.remember('A note.'); RETURN (harness.current_run()).tenant_id;"""
    define_tool(db, "keep()", body)
    define_agent(db, "keeper", [call("keep"), "Done."])
    define(db, "budget", "own", max=99, measure="calls", per=["tenant_id"], period="1 day")
    define(db, "budget", "idle", max=9, measure="calls", per=["tenant_id"], tools=["gated"])
    define(
        db, "budget", "pair", max=9, measure="calls", per=["user_id", "tenant_id"], tools=["keep"]
    )
    fill_tenant(db, "other")
    wait_for_all(db)


def test_erasing_a_tenant_leaves_no_trace_and_touches_no_other(db, tenants):
    before = snapshot(db)
    fill_tenant(db, MARK)
    wait_for_all(db)
    kinds = ["run", "step", "call", "message", "event", "account", "ceiling", "memory"]
    assert marked_tables(db) >= {f"harness.{kind}" for kind in kinds}

    with refused("42501"):
        db.create_role("starter", "run", "monitor").execute("SELECT harness.erase_tenant('other')")
    admin = db.create_role("boss", "admin")
    assert admin.value("SELECT harness.erase_tenant(%s)", (MARK,)) == 5
    assert marked_tables(db) == set()
    assert snapshot(db) == before
    assert admin.value("SELECT harness.erase_tenant(%s)", (MARK,)) == 0
    for argument, sqlstate in ("NULL", "22004"), ("''", "22023"):
        with refused(sqlstate):
            admin.execute(f"SELECT harness.erase_tenant({argument})")


def test_a_tenant_with_a_live_run_is_not_erased_at_all(db, tenants):
    fill_tenant(db, MARK)
    run = by_workers(db, "asker", tenant_id=MARK)["id"]
    before = snapshot(db)
    with refused("55000", "unfinished runs") as caught:
        steer(db, "erase_tenant", MARK)
    assert f"run {run}" in caught.value.diag.message_detail
    assert snapshot(db) == before and status(db, run) == "waiting_for_approval"

    with db.transaction():
        steer(db, "cancel", run)
        assert steer(db, "erase_tenant", MARK) == 6
    assert marked_tables(db) == set()


def test_undelivered_events_keep_a_run_from_pruning_but_not_from_erasure(db, agents):
    db.execute("CREATE FUNCTION refuse() RETURNS int LANGUAGE sql RETURN 1 / (0 * random())")
    define(db, "hook", "failing", function="refuse", events=["run.completed"])
    by_workers(db, tenant_id=MARK)
    wait_until(lambda: db.value("SELECT attempts > 0 FROM harness.deliveries"))
    db.cluster.configure({"harness.paused": "on"})
    wait_until(lambda: db.value("SELECT wake_at = '-infinity' FROM harness.queue"))
    assert prune(db, "0") == 0

    assert steer(db, "erase_tenant", MARK) == 1
    assert "1 event was erased before it was delivered" in db.notices
    assert marked_tables(db) == set()
    db.cluster.configure({"harness.paused": "off"})
    assert by_workers(db)["status"] == "completed"
    assert "is queued, but" not in db.cluster.log()
