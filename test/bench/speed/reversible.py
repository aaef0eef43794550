"""What it costs a tool to keep the rows that it changes."""

from contenders import Job, check
from runs import under_load

MAKE_REVERSIBLE = """SELECT harness.define_tool('record', function => 'record', risk => 'low',
    description => 'Insert one row', bind => '{"run": "run_id"}', reversible => true)"""


def check_undo(harness):
    """The rows that the measured runs kept are enough to take one of them back."""
    db = harness.db
    run = db.value("SELECT max(id) FROM harness.runs")
    before = db.value("SELECT count(*) FROM effects")
    undo = db.value("SELECT harness.undo(%s)", (run,))
    db.execute("SELECT harness.wait(%s)", (undo,))
    db.execute("SELECT harness.approve(id) FROM harness.approvals WHERE run_id = %s", (undo,))
    check("the undo", db.value("SELECT status FROM harness.wait(%s)", (undo,)), "completed")
    left = db.rows("SELECT count(*), count(*) FILTER (WHERE run = %s) FROM effects", (str(run),))
    check("rows after the undo, and those of its run", left, [(before - Job.calls, 0)])


def reversible(sitting):
    for kind in sitting.turns(["plain", "reversible"]):
        keeps_rows = kind == "reversible"
        with sitting.database() as harness:
            if keeps_rows:
                harness.db.execute(MAKE_REVERSIBLE)
            with harness.warmed_up():
                outcome = under_load(harness)
            kept = harness.db.value(
                "SELECT count(*) FROM harness.changes WHERE run_id > %s", (harness.last_run,)
            )
            check(f"rows that the {kind} tool kept", kept, keeps_rows * outcome.runs * Job.calls)
            if keeps_rows:
                check_undo(harness)
        cpu = outcome.cpu_seconds["server"] + outcome.cpu_seconds["client"]
        figures = {kind: outcome.runs / outcome.seconds, f"{kind}_cpu": 1000 * cpu / outcome.runs}
        sitting.record("harness", **figures)
