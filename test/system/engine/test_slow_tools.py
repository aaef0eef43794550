"""A slow or stuck tool is made once, is ended at its timeout, and holds up no other run."""

from datetime import timedelta

import pytest

from cluster import wait_until
from run_support import (
    Barrier,
    actions,
    both_ways,
    by_drive,
    by_workers,
    call,
    define_add,
    define_agent,
    define_tool,
    effects,
    ending,
    refused,
    start,
    start_many,
    wait,
    wait_for_all,
)
from stub_model import Call, Hold, in_order

SLEEP = "PERFORM pg_sleep(600);"
CATCH = f"BEGIN {SLEEP} EXCEPTION WHEN query_canceled THEN NULL; END;"
STUCK = {
    "sleeps": SLEEP,
    "spins": "LOOP END LOOP;",
    "waits_on_a_lock": "LOCK locked;",
    "catches_the_cancel": CATCH,
    "lifts_the_timeout": f"SET statement_timeout = 0; SET lock_timeout = 0; {SLEEP}",
}
# Under drive(), a deferred trigger belongs to the caller's commit, not to the call.
STUCK_IN_A_WORKER = STUCK | {"sleeps_in_a_deferred_trigger": "INSERT INTO late DEFAULT VALUES;"}
SHORT = timedelta(milliseconds=150)


def define_stuck(db, name, body, timeout=SHORT):
    define_tool(db, f"{name}()", f"PERFORM add(0); {body} RETURN 'late';", timeout=timeout)


@both_ways
def test_a_stuck_tool_is_ended_at_its_timeout(db, advance):
    define_add(db)
    db.execute(f"""
        CREATE TABLE locked (); CREATE TABLE late ();
        CREATE FUNCTION nap() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {SLEEP} END';
        CREATE CONSTRAINT TRIGGER nap AFTER INSERT ON late INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION nap()""")
    stuck = STUCK_IN_A_WORKER if advance is by_workers else STUCK
    for name, body in stuck.items():
        define_stuck(db, name, body)
    define_agent(db, replies=[*map(call, stuck), call("add", n=1), "Done."])
    db.connect_as().execute("BEGIN; LOCK locked")

    run = advance(db)
    assert actions(db, run, "tool, reason_code") == [
        *((name, "timeout") for name in stuck),
        ("add", None),
    ]
    assert effects(db) == [(run["id"], 1)]


def test_a_tool_that_catches_every_cancel_loses_its_process(db):
    define_add(db)
    db.execute("CREATE SEQUENCE tries")
    # The tool must be inside its loop when the first cancel comes, even on a slow machine.
    body = f"PERFORM nextval('tries'); LOOP {CATCH} END LOOP;"
    define_stuck(db, "counted", body, timeout=timedelta(seconds=2))
    define_agent(db, replies=[call("counted"), call("add", n=1), "Done."])
    run = by_workers(db)
    assert actions(db, run) == [("failed", "timeout"), ("confirmed", None)]
    assert effects(db) == [(run["id"], 1)]
    assert db.value("SELECT nextval('tries')") == 2


def test_the_callers_own_timeout_ends_drive(db):
    define_tool(db, "nap()", SLEEP)
    define_agent(db, replies=[call("nap"), "Done."])
    db.execute("SET statement_timeout = '300ms'")
    with refused("57014", "statement timeout"):
        by_drive(db)
    db.execute("RESET statement_timeout")
    assert db.rows("SELECT * FROM harness.runs") == []


def test_a_slow_tool_is_started_once(db, cluster):
    """The sequence counts starts, rolled back or not.  Other executors come and go meanwhile."""
    cluster.configure({"harness.executor_idle_timeout": "10ms"})
    db.execute("CREATE SEQUENCE starts")
    define_tool(db, "slow()", "PERFORM nextval('starts'), pg_sleep(1.5); RETURN 'ok';")
    define_agent(db, replies=[call("slow"), "Done."])
    define_agent(db, "quick", ["Done."])
    run = start(db)
    wait_until(lambda: by_workers(db, "quick") and actions(db, run) == [("confirmed", None)])
    assert db.value("SELECT last_value FROM starts") == 1


def test_other_runs_go_on_while_eight_tools_are_stuck(db, cluster):
    define_add(db)
    barrier = Barrier(db, timeout=timedelta(minutes=5))
    define_agent(db, "slow", [call("barrier"), "Done."])
    define_agent(db, replies=[call("add", n=1), "Done."])
    elsewhere = cluster.create_database()
    define_agent(elsewhere, replies=["Done."])
    slow = start_many(db, 8, "slow")
    waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    wait_until(lambda: db.value(waiting) >= 3)

    quick = start_many(db, 20)
    assert {wait(db, run)["status"] for run in quick} == {"completed"}
    assert by_workers(elsewhere)["status"] == "completed"
    barrier.open()
    assert wait_for_all(db) == {"completed": 28}
    assert effects(db) == [(run, 0) for run in slow] + [(run, 1) for run in quick]


@pytest.mark.parametrize("api", ["openai_chat", "anthropic"])
def test_cancelling_during_a_tool_leaves_a_valid_conversation(db, stub, api):
    define_add(db)
    barrier = Barrier(db, timeout=timedelta(minutes=5))
    calls = [Call("add", {"n": 1}), Call("barrier"), Call("add", {"n": 2})]
    model = stub.define_model(db, "agent", [calls, "Done."], api=api)
    define_agent(db)
    run = start(db, thread_id="t")
    barrier.wait_for_caller()
    assert db.value("SELECT harness.cancel(%s)", (run,))

    assert ending(wait(db, run)) == ("cancelled", "cancelled")
    assert actions(db, run, "status") == [("confirmed",), ("cancelled",), ("cancelled",)]
    assert by_workers(db, thread_id="t")["answer"] == "Done."
    assert ["cancelled" in r.text for r in model.requests[-1].results] == [False, True, True]
    assert effects(db) == [(run, 1)]


def test_cancelling_during_a_model_call_leaves_a_valid_conversation(db, stub):
    define_add(db)
    late = Hold(Call("add", {"n": 2}))
    model = stub.define_model(db, "agent", in_order(Call("add", {"n": 1}), late, "Done."))
    define_agent(db)
    run = start(db, thread_id="t")
    stub.wait_for_held()
    assert db.value("SELECT harness.cancel(%s)", (run,))
    assert ending(wait(db, run)) == ("cancelled", "cancelled")
    late.release()

    assert by_workers(db, thread_id="t")["answer"] == "Done."
    assert [m.role for m in model.requests[-1].messages] == ["user", "assistant", "tool", "user"]
    assert wait_for_all(db) == {"cancelled": 1, "completed": 1}
    assert effects(db) == [(run, 1)]
    query = "SELECT status, estimated FROM harness.model_calls WHERE run_id = %s ORDER BY id"
    assert db.rows(query, (run,)) == [("confirmed", False), ("cancelled", True)]


@pytest.mark.parametrize("stuck_in", ["tool", "model"])
def test_a_run_ends_at_its_time_limits(db, stub, stuck_in):
    define_tool(db, "nap()", SLEEP, timeout=timedelta(minutes=5))
    stub.define_model(db, "agent", [Call("nap") if stuck_in == "tool" else Hold()])
    define_agent(db)
    deadline = db.value("SELECT to_json(now() + '0.5 seconds')")
    late = start(db, budget={"deadline_at": deadline})
    long = start(db, budget={"max_runtime_minutes": 0.005})
    assert ending(wait(db, late)) == ("failed", "deadline")
    assert ending(wait(db, long)) == ("failed", "budget_exhausted")
    assert wait_for_all(db) == {"failed": 2}
