"""One tenant's backlog does not starve another tenant."""

from cluster import wait_until
from refund_desk import wait_for

BACKLOG = 10_000
START = """SELECT max(harness.start('desk', 'Help.', %s)) FROM generate_series(1, %s)"""

# Before and after the busy tenant in the order of names, and no tenant at all.
QUIET = [{"tenant_id": "a"}, {"tenant_id": "z"}, {}]


def test_a_backlog_of_10000_does_not_starve_single_runs(db):
    db.execute(
        """SELECT harness.define_model('script', replies => '["Done."]');
           SELECT harness.define_agent('desk', model => 'script')"""
    )
    with db.transaction():
        db.execute(START, ({"tenant_id": "busy", "priority": 9}, BACKLOG))
        with_it = [db.value(START, (contract, 1)) for contract in QUIET]
    wait_until(lambda: db.value("SELECT count(finished_at) FROM harness.runs") > len(with_it))
    after_it = [db.value(START, (contract, 1)) for contract in QUIET]

    for run in with_it + after_it:
        wait_for(db, run)
    for run in with_it + after_it:
        overtaken_by = db.value(
            """SELECT count(*) FROM harness.runs busy, harness.runs quiet
               WHERE busy.tenant_id = 'busy' AND quiet.id = %s
                 AND busy.started_at BETWEEN quiet.created_at AND quiet.started_at""",
            (run,),
        )
        assert overtaken_by < BACKLOG / 10
    assert db.value(
        """SELECT count(*) FROM harness.runs WHERE tenant_id = 'busy' AND coalesce(
               started_at > (SELECT started_at FROM harness.runs WHERE id = %s), true)""",
        (after_it[-1],),
    ), "the backlog was gone before the later runs came"
