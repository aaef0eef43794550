"""What the tests of the pause, of backups and of upgrades share."""

from cluster import wait_until

NOT_DUMPED = {
    "harness.queue",
    "harness.origin",
    "harness.slack_click",
    "harness.horizon",
    "harness.revised_turn",
}
RELATIONS = """SELECT oid::regclass::text FROM pg_class
               WHERE relnamespace = 'harness'::regnamespace AND relkind IN ('r', 'S')"""


def contents(db):
    """All that a dump should keep: the tables' rows and the sequences' values."""
    tables = set(db.column(RELATIONS + " AND relkind = 'r'")) - NOT_DUMPED
    rows = {name: sorted(db.column(f"SELECT t::text FROM {name} t")) for name in tables}
    return rows | dict(db.rows("SELECT sequencename, last_value FROM pg_sequences"))


def standing(db, run):
    return db.rows("SELECT status, reason_code FROM harness.runs WHERE id = %s", (run,))[0]


def until_quiet(db):
    """Waits until all executors have left, which they do only when no run has work for them."""
    db.cluster.configure({"harness.executor_idle_timeout": "100ms"})
    wait_until(lambda: not db.cluster.worker_pids("executor"), message="the executors to leave")
