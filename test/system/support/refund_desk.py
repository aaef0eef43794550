"""Helpers for the tests of guards, budgets and approvals, on the shop of refund_desk.sql."""

from pathlib import Path

from cluster import wait_until

TOOLS = ["refund", "gated_refund", "change_plan", "plan_of", "ask_human"]


def open_desk(db, stub, respond, tools=TOOLS, **model_options):
    """Load the shop, and define the agent "desk" on a stub model, which is returned."""
    db.execute(Path(__file__).with_suffix(".sql").read_text())
    model = stub.define_model(db, "m", respond, **model_options)
    db.execute("SELECT harness.define_agent('desk', model => 'm', tools => %s)", (tools,))
    return model


def start(db, goal="Help.", **contract):
    return db.value("SELECT harness.start('desk', %s, %s)", (goal, contract))


def wait_for(db, run, status="completed"):
    """The run's row, once it has this status. A run that ends otherwise fails at once."""

    def arrived():
        row = db.record("SELECT * FROM harness.runs WHERE id = %s", (run,))
        assert row["status"] == status or not row["finished_at"], row
        return row["status"] == status and row

    return wait_until(arrived, message=f"run {run} to be {status}")


def wait_for_all(db):
    """How many runs ended in each status, once all have."""
    wait_until(
        lambda: not db.value("SELECT count(*) FROM harness.runs WHERE finished_at IS NULL"),
        message="all runs to end",
    )
    return dict(db.rows("SELECT status, count(*) FROM harness.runs GROUP BY 1"))


def pending(db, after=0):
    """The first pending approval with an id above `after`, once there is one."""
    query = "SELECT * FROM harness.approvals WHERE status = 'pending' AND id > %s ORDER BY id"
    return wait_until(lambda: db.records(query, (after,)), message="an approval")[0]


def refunds(db):
    return db.column("SELECT amount FROM refunds ORDER BY id")


def open_holds(db):
    return db.rows("SELECT budget, key, held FROM harness.account WHERE held <> 0")


def wait_for_blocked(db, count, backend_type="%"):
    """Wait until so many processes are waiting for a lock at one instant."""
    query = """SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid)
               WHERE NOT granted AND datname = current_database() AND backend_type LIKE %s"""
    wait_until(lambda: db.value(query, (backend_type,)) >= count, message=f"{count} lock waits")


def crash(db):
    """Crash the server; return a new connection once it has recovered."""
    name, cluster = db.info.dbname, db.cluster
    [launcher] = wait_until(lambda: cluster.worker_pids("launcher"), message="the launcher")
    cluster.kill(launcher)
    return cluster.connect(name)
