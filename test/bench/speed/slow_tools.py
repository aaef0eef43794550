"""A backlog of runs with a slow SQL tool, and quick runs of the same tenant beside it."""

import time
from statistics import median, quantiles

from contenders import check

RUNS = 200
TOOL_SECONDS = 1
WORKER_SLOTS = 40
PAUSE_SECONDS = 0.05
CONTRACT = {"tenant_id": "tenant-0"}

# A rollback does not take back a sequence's number, so it counts every beginning.
SLOW_AGENT = """
    CREATE SEQUENCE begun;
    GRANT USAGE ON SEQUENCE begun TO app;
    CREATE FUNCTION linger(run bigint, n int) RETURNS json LANGUAGE plpgsql AS $$
    BEGIN
        PERFORM nextval('begun'), pg_sleep({seconds});
        RETURN record(run, n);
    END $$;
    SELECT harness.define_tool('linger', function => 'linger', risk => 'low',
        bind => '{{"run": "run_id"}}');
    SELECT harness.define_guard('allowed', function => 'is_allowed', tools => '{{record,linger}}');

    ALTER SERVER stub OPTIONS (SET url '{quick_url}');
    CREATE SERVER slow_stub FOREIGN DATA WRAPPER harness
        OPTIONS (api 'openai_chat', url '{slow_url}');
    GRANT USAGE ON FOREIGN SERVER slow_stub TO app;
    SELECT harness.define_model('slow_stub', server => 'slow_stub', model => 'stub');
    SELECT harness.define_agent('lingerer', model => 'slow_stub', tools => '{{linger}}',
        instructions => 'You keep records. Use the linger tool.')"""

UNFINISHED = "SELECT count(*) FROM harness.runs WHERE id = ANY (%s) AND finished_at IS NULL"


def quick_run_ms(app):
    began = time.perf_counter()
    run = app.value("SELECT harness.start('recorder', 'Go.', %s)", (CONTRACT,))
    check("a quick run's answer", app.value("SELECT answer FROM harness.wait(%s)", (run,)), "done")
    return 1000 * (time.perf_counter() - began)


def work_off(harness, app, count):
    """Returns the seconds that the slow runs took together, and the times of the quick ones."""
    quick_run_ms(app)
    slow = app.column(
        "SELECT harness.start('lingerer', 'Go.', %s) FROM generate_series(1, %s)", (CONTRACT, count)
    )
    times = []
    while len(times) < 2 or app.value(UNFINISHED, (slow,)):
        time.sleep(PAUSE_SECONDS)
        times.append(quick_run_ms(app))

    db, runs = harness.db, 1 + count + len(times)
    check("beginnings of the slow tool", db.value("SELECT last_value FROM begun"), count)
    check(
        "rows, and their runs",
        db.rows("SELECT count(*), count(DISTINCT run) FROM effects"),
        [(runs, runs)],
    )
    for relation, status in ("runs", "completed"), ("actions", "confirmed"):
        found = db.rows(f"SELECT status, count(*) FROM harness.{relation} GROUP BY 1")
        check(relation, found, [(status, runs)])
    span = db.value("""SELECT max(finished_at) - min(created_at) FROM harness.runs
                       WHERE agent = 'lingerer'""")
    return span.total_seconds(), times


def slow_tools(sitting):
    """Each sample has a new database, so the workers do not yet know that the tool is slow."""
    count = sitting.scaled(RUNS)
    agent = SLOW_AGENT.format(
        seconds=TOOL_SECONDS,
        quick_url=sitting.stub.url("/v1", calls=1),
        slow_url=sitting.stub.url("/v1", calls=1, tools="linger"),
    )
    for _ in sitting.turns(["harness"]):
        with (
            sitting.database() as harness,
            harness.restarted_with({"max_worker_processes": WORKER_SLOTS}),
            harness.db.connect_as("app") as app,
        ):
            harness.db.execute(agent)
            seconds, times = work_off(harness, app, count)
        sitting.record(
            "harness",
            slow_calls=count / seconds,
            quick_median=median(times),
            quick_p95=quantiles(times, n=20, method="inclusive")[-1],
            quick_slowest=max(times),
        )
