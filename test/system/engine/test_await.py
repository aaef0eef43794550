"""CALL await, the wait that holds back no vacuum."""

import threading

from cluster import wait_until
from run_support import define_agent, refused, start
from stub_model import Hold


def test_it_holds_no_snapshot_and_returns_the_answer(db, stub):
    answer = Hold("Done.")
    stub.define_model(db, "agent", [answer])
    define_agent(db)
    caller, got = db.create_role("alice", "run"), []
    run, pid = start(caller), caller.info.backend_pid
    stub.wait_for_held()
    assert caller.rows("CALL harness.await(%s, '10 ms')", (run,)) == [(run, "running", None)]

    thread = threading.Thread(
        target=lambda: got.extend(caller.rows("CALL harness.await(%s, '1 hour')", (run,)))
    )
    thread.start()
    holds_nothing = """SELECT state = 'active' AND wait_event_type = 'Extension'
                              AND backend_xmin IS NULL
                       FROM pg_stat_activity WHERE pid = %s"""
    wait_until(lambda: db.value(holds_nothing, (pid,)))
    answer.release()
    thread.join()
    assert (got, caller.notices) == ([(run, "completed", "Done.")], [])


def test_it_commits_first_and_so_refuses_a_transaction_block(db):
    define_agent(db, replies=["Done."])
    db.execute("SET default_transaction_isolation = serializable")
    db.execute("""DO $$
        DECLARE run bigint := harness.start('agent', 'Go.'); i bigint; s text; a text;
        BEGIN CALL harness.await(run, '30 s', i, s, a); ASSERT a = 'Done.'; END $$""")

    with refused("25001"), db.transaction():
        db.execute("CALL harness.await(1)")
    with refused("22023", "must be null"):
        db.execute("CALL harness.await(1, status => 'completed')")
