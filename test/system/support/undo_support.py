"""What the tests of undo() share."""


def start_undo(db, run, actions=None):
    """Drives a new undo until it ends or waits, in one transaction, so that no worker takes it."""
    run = run["id"] if isinstance(run, dict) else run
    query = "SELECT * FROM harness.drive(harness.undo(%s, %s::bigint[]))"
    return db.record(query, (run, actions))


def approve_and_drive(db, run):
    """Approves all that the run asks."""
    query = """SELECT harness.approve(id) FROM harness.approvals
               WHERE run_id = %s AND status = 'pending'"""
    while run["status"] == "waiting_for_approval":
        with db.transaction():
            db.execute(query, (run["id"],))
            run = db.record("SELECT * FROM harness.drive(%s)", (run["id"],))
    return run


def undo(db, run, actions=None):
    with db.transaction():
        return approve_and_drive(db, start_undo(db, run, actions))
