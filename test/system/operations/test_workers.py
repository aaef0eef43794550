"""Workers come when there is work, serve any database, and get out of the way."""

import os
import re

from cluster import wait_until
from run_support import (
    Barrier,
    actions,
    by_drive,
    by_workers,
    call,
    define_add,
    define_agent,
    define_tool,
    effects,
    refused,
    start,
    start_many,
    status,
    wait,
    wait_for_all,
)
from stub_model import Call, Hold


def executors(db):
    """The process ids of this database's executors, the oldest first."""
    return db.column("""SELECT pid FROM harness.workers
                        WHERE kind = 'executor' AND database = current_database()
                        ORDER BY started_at""")


def test_a_commit_wakes_an_idle_executor_or_brings_one(db, cluster):
    """Nothing polls: with its executor asleep for an hour or gone, only a waking ends a run."""
    define_agent(db, replies=["Done."])
    cluster.configure({"harness.executor_idle_timeout": "1h"})
    by_workers(db)
    idle = executors(db)
    assert by_workers(db)["status"] == "completed"
    assert executors(db) == idle != []

    cluster.configure({"harness.executor_idle_timeout": "10ms"})
    wait_until(lambda: not cluster.worker_pids("executor"))
    assert db.column("SELECT kind FROM harness.workers ORDER BY 1") == ["dispatcher", "launcher"]
    assert by_workers(db)["status"] == "completed"


def test_with_slow_commits_a_backlog_gets_one_executor_more_than_the_processors(make_cluster, stub):
    """These runs execute no user's code, so no executor can stall and be replaced."""
    enough = os.cpu_count() + 1
    slow_commits = {"fsync": "on", "commit_delay": 5000, "commit_siblings": 0}
    roomy = {"max_worker_processes": 2 * enough + 10, "harness.executor_idle_timeout": "1h"}
    db = make_cluster(slow_commits | roomy).create_database()
    stub.define_model(db, "agent", ["Done."])
    define_agent(db)

    def executors_after_a_backlog():
        start_many(db, 200 * enough)
        assert set(wait_for_all(db)) == {"completed"}
        return len(executors(db))

    wait_until(lambda: executors_after_a_backlog() >= enough)
    assert executors_after_a_backlog() == enough


def test_work_goes_to_the_oldest_executor(db, cluster):
    """The oldest is woken, but no work is kept for it. So a timer may wake another one first."""
    cluster.configure({"harness.executor_idle_timeout": "1h"})
    define_add(db)
    define_tool(db, "process()", "RETURN pg_backend_pid();", "int")
    define_agent(db, "quick", [call("process"), "Done."])
    barrier = Barrier(db)
    define_agent(db, replies=[call("barrier"), "Done."])

    # The first executor's slot goes to the newest, so the order of the slots is not that of age.
    start_many(db, 3)
    first, *_ = wait_until(lambda: len(started := executors(db)) >= 3 and started)
    db.execute("SELECT pg_terminate_backend(%s, 60000)", (first,))
    wait_until(lambda: len(db.rows("SELECT FROM pg_locks WHERE NOT granted")) == 3)
    barrier.open()
    assert wait_for_all(db) == {"completed": 3}

    busy = (
        "SELECT FROM pg_stat_activity WHERE backend_type = 'harness executor' AND state <> 'idle'"
    )

    def executor_of_one_run():
        wait_until(lambda: not db.rows(busy))
        [(process,)] = actions(db, by_workers(db, "quick"), "result::text::int")
        return process

    processes = [executor_of_one_run() for _ in range(100)]
    assert processes.count(executors(db)[0]) > len(processes) / 2


def test_ten_databases_share_the_default_worker_slots(db, cluster, stub):
    assert db.value("SHOW max_worker_processes") == "8"
    define_add(db)
    last_turn = Hold()
    stub.define_model(db, "agent", [Call("add", {"n": 1}), last_turn])
    define_agent(db)
    template = f"TEMPLATE {db.info.dbname}"
    db.close()
    databases = [cluster.create_database(options=template, extension=False) for _ in range(10)]

    for database in databases:
        start_many(database, 5)
    stub.wait_for_held(50)
    assert len(cluster.worker_pids("executor")) <= 5  # one may be exiting
    last_turn.release()
    for database in databases:
        assert wait_for_all(database) == {"completed": 5}
        assert effects(database) == [(run, 1) for run in range(1, 6)]


def test_a_database_can_be_dropped_while_its_runs_wait(db, cluster, stub):
    reply = Hold()
    stub.define_model(db, "agent", [reply])
    define_agent(db)
    start(db)
    start(db, start_at="2999-01-01")
    stub.wait_for_held()
    name = db.info.dbname
    db.close()
    other = cluster.create_database()
    other.execute(f"DROP DATABASE {name}")
    reply.release()
    define_agent(other, replies=["Done."])
    assert by_workers(other)["status"] == "completed"


def test_a_database_can_be_dropped_by_force_under_a_tool(db, cluster):
    define_add(db)
    barrier = Barrier(db)
    define_agent(db, replies=[call("barrier"), "Done."])
    start_many(db, 3)
    barrier.wait_for_caller()
    other = cluster.create_database()
    other.execute(f"DROP DATABASE {db.info.dbname} (FORCE)")
    define_agent(other, replies=["Done."])
    assert by_workers(other)["status"] == "completed"


def test_the_extension_can_be_dropped_and_created_again_under_load(db, cluster, stub):
    define_add(db)
    stale = Hold("For the first installation.")
    stub.define_model(db, "agent", [*(Call("add", {"n": n}) for n in range(3)), stale])
    define_agent(db)
    start_many(db, 50)
    stub.wait_for_held()
    db.execute("DROP EXTENSION harness CASCADE; CREATE EXTENSION harness")

    fresh = Hold("For the second.")
    stub.define_model(db, "second", [fresh])
    define_agent(db, "second")
    start_many(db, 50, "second")
    stale.release()
    fresh.release()
    assert wait_for_all(db) == {"completed": 50}
    assert db.column("SELECT DISTINCT answer FROM harness.runs") == ["For the second."]

    db.execute("DROP EXTENSION harness CASCADE; CREATE SCHEMA harness")
    wait_until(lambda: not cluster.worker_pids("executor"))
    complaint = rf"harness executor {db.info.dbname} (?:WARNING|ERROR|FATAL).*"
    assert not re.findall(complaint, cluster.log())


def test_a_databases_own_defaults_do_not_disturb_the_workers(db, cluster, stub):
    define_add(db)
    stub.define_model(db, "agent", [Call("add", {"n": 1}), "Fertig, grüß dich \u2603"])
    define_agent(db)
    db.execute("CREATE ROLE nobody")
    cluster.configure({"harness.executor_idle_timeout": "10ms"})
    wait_until(lambda: not cluster.worker_pids("executor"))
    for setting in [
        "role = nobody",
        "default_transaction_read_only = on",
        "default_transaction_isolation = serializable",
        "row_security = off",
        "statement_timeout = 1",
        "idle_in_transaction_session_timeout = 1",
        "client_encoding = LATIN1",
        "standard_conforming_strings = off",
        "datestyle = 'SQL, DMY'",
        "intervalstyle = sql_standard",
        "timezone = 'Asia/Kathmandu'",
        "array_nulls = off",
        "transform_null_equals = on",
    ]:
        db.execute(f"ALTER DATABASE {db.info.dbname} SET {setting}")
    run = by_workers(db, thread_id="t", budget={"deadline_at": "2999-01-13"})
    assert run["answer"] == "Fertig, grüß dich \u2603"
    assert effects(db) == [(run["id"], 1)]


def test_runs_go_on_when_a_closed_database_opens_again(db, cluster):
    define_agent(db, replies=["Done."])
    cluster.configure({"harness.executor_idle_timeout": "10ms"})
    admin = cluster.connect()
    admin.execute(f"ALTER DATABASE {db.info.dbname} ALLOW_CONNECTIONS false")
    wait_until(lambda: not cluster.worker_pids("executor"))
    run = start(db)
    assert db.value("SELECT status FROM harness.wait(%s, '100ms')", (run,)) == "queued"
    admin.execute(f"ALTER DATABASE {db.info.dbname} ALLOW_CONNECTIONS true")
    assert wait(db, run)["status"] == "completed"


def test_a_prepared_start_runs_when_it_is_committed(make_cluster):
    cluster = make_cluster({"max_prepared_transactions": 2, "harness.executor_idle_timeout": 10})
    db = cluster.create_database()
    define_agent(db, replies=["Done."])
    for name in ["kept", "dropped"]:
        db.execute(f"BEGIN; SELECT harness.start('agent', '{name}'); PREPARE TRANSACTION '{name}'")
    wait_until(lambda: not cluster.worker_pids("executor"))
    db.execute("ROLLBACK PREPARED 'dropped'")
    db.execute("COMMIT PREPARED 'kept'")
    assert wait_for_all(db) == {"completed": 1}


def test_without_preloading_only_drive_advances_a_run(make_cluster):
    cluster = make_cluster(preload=False)
    db = cluster.create_database()
    hints = []
    db.add_notice_handler(lambda notice: hints.append((notice.severity, notice.message_hint)))
    define_agent(db, replies=["Done."])
    run = start(db)
    [(severity, hint)] = hints
    assert severity == "WARNING"
    assert 'Add "harness" to shared_preload_libraries' in hint
    assert by_drive(db)["status"] == "completed"
    assert (status(db, run), db.rows("SELECT * FROM harness.workers")) == ("queued", [])
    with refused("55000", "no workers"):
        db.execute("CALL harness.run('agent', 'Go.')")

    database = db.info.dbname
    cluster.restart(settings={"shared_preload_libraries": "harness"})
    assert wait(cluster.connect(database), run)["status"] == "completed"
