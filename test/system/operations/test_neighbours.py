"""Runs beside other extensions: in the same backends, and at work on the record's tables."""

from pathlib import Path

import pytest

from busy_runs import RUNS, Load
from c_module import compile_module, pg_config
from run_support import both_ways, call, define_add, define_agent, effects

PRELOADED = ["pg_stat_statements", "pg_cron", "pgaudit", "plpgsql_check", "hypopg"]
OTHERS = ["postgres_fdw", "pg_trgm", "hstore", "citext", "pgcrypto", "pg_repack"]

debian_only = pytest.mark.skipif(
    not pg_config("--sharedir").startswith("/usr/share/postgresql/"),
    reason="only Debian's server has packages of these extensions",
)

# The server takes three of a backend's ten slots. Citus takes five, and this one more.
GREEDY = """
    #include "utils/inval.h"
    static void ignore(Datum argument, Oid relation) {}
    void _PG_init(void) { for (int i = 0; i < 6; i++) CacheRegisterRelcacheCallback(ignore, 0); }"""


def approved_run(db, advance):
    """Completes a run with a row diff, which makes the server register its last callback."""
    define_add(db, risk="high")
    define_agent(db, replies=[call("add", n=1), "Done."])
    run = advance(db)
    with db.transaction():
        db.execute("SELECT harness.approve(id) FROM harness.approvals")
        if advance.__name__ == "by_drive":
            db.execute("SELECT harness.drive(%s)", (run["id"],))
    assert db.value("SELECT status FROM harness.wait(%s)", (run["id"],)) == "completed"
    assert effects(db) == [(run["id"], 1)]


@both_ways
def test_one_relcache_callback_is_enough(make_cluster, advance):
    cluster = make_cluster()
    greedy = compile_module(cluster, "greedy", GREEDY)
    cluster.restart(settings={"shared_preload_libraries": f"{greedy}, harness"})
    approved_run(cluster.create_database(), advance)


@debian_only
@both_ways
@pytest.mark.parametrize("libraries", ["harness, {}", "{}, harness"], ids=["first", "last"])
def test_a_run_beside_common_extensions(make_cluster, advance, libraries):
    settings = {
        "shared_preload_libraries": libraries.format(", ".join([*PRELOADED, "auto_explain"])),
        "cron.database_name": "shop",
        "pg_stat_statements.track": "all",
        "pgaudit.log": "write",
        "auto_explain.log_min_duration": "1s",
        "auto_explain.log_analyze": "on",
        "auto_explain.log_nested_statements": "on",
        "plpgsql_check.profiler": "on",
    }
    cluster = make_cluster(settings)
    db = cluster.create_database("shop")
    for extension in PRELOADED + OTHERS:
        db.execute(f"CREATE EXTENSION {extension}")
    approved_run(db, advance)
    assert db.rows("SELECT FROM pg_stat_statements WHERE query ~ 'INSERT INTO effect'")
    assert "WARNING" not in cluster.log()


@debian_only
def test_pg_repack_under_load_loses_nothing(db, cluster, stub, books):
    db.execute("CREATE EXTENSION pg_repack")
    load = Load(db, stub, books)
    runs = load.start()
    files = "SELECT relfilenode FROM pg_class WHERE oid = ANY (%s::regclass[])"
    tables = [f"harness.{name}" for name in ["run", "call", "message", "event", "queue", "account"]]
    for _ in range(3):
        before = db.column(files, (tables,))
        command = Path(pg_config("--bindir")) / "pg_repack"
        cluster.client(command, "--dbname", db.info.dbname, "--schema", "harness")
        assert not set(before) & set(db.column(files, (tables,)))
        load.wait_for_progress()

    assert load.finish() == {"completed": RUNS}
    assert db.column("SELECT id FROM harness.runs ORDER BY id") == runs
    used = dict(db.rows("SELECT budget, used FROM harness.budget_usage"))
    assert used == {
        "calls": db.value("SELECT count(*) FROM harness.actions WHERE status = 'confirmed'"),
        "tokens": db.value("SELECT sum(input_tokens + output_tokens) FROM harness.model_calls"),
    }
    for kind in ["intended", "confirmed"]:
        announced = "SELECT (data ->> 'action_id')::bigint FROM harness.events WHERE type = %s"
        assert db.column(f"{announced} ORDER BY 1", (f"action.{kind}",)) == db.column(
            "SELECT id FROM harness.actions ORDER BY id"
        )
