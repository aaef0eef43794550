"""Runs that cannot be advanced, and callers that stand in their way."""

from cluster import wait_until
from run_support import define_agent, ending, refused, start, wait
from stub_model import Hold


def test_wait_after_a_verb_in_one_transaction_says_so(db, stub):
    model = stub.define_model(db, "agent", [Hold()])
    define_agent(db)
    run = start(db)
    wait_until(lambda: model.requests)

    with refused("55000", "has not committed"), db.transaction():
        db.execute("SELECT harness.cancel(%s)", (run,))
        db.execute("SELECT harness.wait(%s)", (run,))


def test_a_run_whose_batches_keep_failing_ends_alone(db):
    """Executors leave between the failures, so their count must be in the tables."""
    db.cluster.configure({"harness.executor_idle_timeout": "10ms"})
    define_agent(db, replies=["Done."])
    db.execute("ALTER TABLE harness.message ADD CONSTRAINT poisoned CHECK (content <> 'Poison.')")

    with db.transaction():
        runs = [start(db, goal=goal) for goal in ("Go.", "Poison.", "Go.")]
    first, poisoned, last = (wait(db, run) for run in runs)

    assert [first["status"], last["status"]] == ["completed", "completed"]
    assert ending(poisoned) == ("failed", "internal_error")
    assert "poisoned" in poisoned["reason"]
