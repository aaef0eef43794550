"""What a DBA sees of the workers in pg_stat_activity."""

import pytest

from cluster import wait_until
from run_support import Barrier, call, define, define_add, define_agent, define_tool, start, wait
from stub_model import Hold

ACTIVITY = "SELECT * FROM pg_stat_activity WHERE backend_type = %s AND query ~ %s"


def showing(db, kind, query, wait_event_type, **columns):
    """The worker's row, once it matches.

    A row's state and its wait event are read at different moments, so a worker that has only just
    begun to wait can show its former state.
    """
    wanted = {"wait_event_type": wait_event_type, **columns}

    def find():
        rows = db.records(ACTIVITY, (f"harness {kind}", query))
        return [row for row in rows if wanted.items() <= row.items()]

    row = wait_until(find, message=f"the {kind} to show {query} and {wanted}")[0]
    assert row["application_name"] == "harness"
    return row


def wait_event(db, name):
    return name if db.info.server_version >= 170000 else "Extension"


def test_workers_that_wait_for_a_model(db, cluster, stub):
    cluster.configure({"harness.executor_idle_timeout": "1min"})
    stub.define_model(db, "agent", [Hold()])
    define_agent(db)
    start(db)

    for kind, query, state, event in [
        ("dispatcher", "^1 in flight, 0 waiting$", "active", "HarnessDispatcherMain"),
        ("launcher", "^[1-4] of 4 executors running$", "idle", "HarnessLauncherMain"),
        ("executor", "", "idle", "HarnessExecutorMain"),
    ]:
        showing(db, kind, query, "Extension", state=state, wait_event=wait_event(db, event))


def test_an_executor_in_a_tool_names_the_run_and_the_tool(db):
    define_add(db)
    define_tool(db, "rename()", "SET application_name = 'other'; RETURN '';")
    barrier = Barrier(db)
    define_agent(db, replies=[call("rename"), call("barrier"), "Done."])
    run = start(db)

    row = showing(db, "executor", f"^run {run}: barrier$", "Lock")
    assert (row["state"], row["datname"]) == ("active", db.info.dbname)
    renamed_at = db.value("SELECT finished_at FROM harness.actions WHERE tool = 'rename'")
    assert renamed_at < row["query_start"] <= row["xact_start"]
    assert db.value("SELECT run_id FROM harness.workers WHERE pid = %s", (row["pid"],)) == run
    barrier.open()
    assert wait(db, run)["status"] == "completed"


@pytest.mark.parametrize("stage", ["start", "after"])
def test_an_executor_in_guards_names_their_stage(db, stage):
    define_agent(db, "helper", replies=["Helped."])
    define(db, "tool", "delegate", agent="helper", risk="low")
    define_agent(db, replies=[call("delegate", goal="Help."), "Done."])
    db.execute(
        "CREATE FUNCTION held() RETURNS boolean LANGUAGE sql"
        " AS 'SELECT true FROM pg_advisory_xact_lock_shared(1)'"
    )
    define(db, "guard", "held", function="held", stage=stage, agent="agent")
    holder = db.connect_as()
    holder.execute("SELECT pg_advisory_lock(1)")
    run = start(db)

    showing(db, "executor", f"^run {run}: {stage} guards$", "Lock")
    holder.execute("SELECT pg_advisory_unlock(1)")
    assert wait(db, run)["status"] == "completed"


def test_an_executor_in_a_batch_names_its_runs(db):
    define_agent(db, replies=["Done."])
    holder = db.connect_as()
    with holder.transaction():
        holder.execute("LOCK harness.message IN SHARE MODE")
        run = start(db)
        assert showing(db, "executor", f"^advancing run {run}$", "Lock")["state"] == "active"
    assert wait(db, run)["status"] == "completed"
