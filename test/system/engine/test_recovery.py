"""Whatever ends a worker or the server, no run is lost and no SQL effect is repeated."""

import contextlib
import os
import signal

import psycopg
import pytest

from cluster import wait_until
from fault_points import READY, arm
from run_support import (
    Barrier,
    actions,
    call,
    define,
    define_add,
    define_agent,
    define_tool,
    effects,
    events,
    reconnect,
    start,
    start_many,
    wait,
    wait_for_all,
)
from stub_model import Call, Hold

RUNS = 200
CALLS = 4


def terminate(kind):
    def blow(cluster):
        pid = wait_until(lambda: cluster.worker_pids(kind), message=kind)[0]
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
        wait_until(lambda: pid not in cluster.worker_pids(kind))

    return blow


def kill(kind):
    return lambda cluster: cluster.kill(wait_until(lambda: cluster.worker_pids(kind))[0])


def shut_down(cluster):
    cluster.restart("immediate")


MISHAPS = {
    "terminate executors": [terminate("executor")] * 5,
    "terminate launcher and dispatcher": [terminate("launcher"), terminate("dispatcher")] * 2,
    "kill -9": [kill("executor"), kill("dispatcher"), kill("launcher")],
    "immediate shutdown": [shut_down] * 3,
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_runs_in_flight_survive(db, cluster, stub, mishap):
    database = db.info.dbname
    blows = MISHAPS[mishap]
    last_turn = Hold()
    define_add(db)
    script = [*(Call("add", {"n": n}) for n in range(CALLS)), last_turn]
    stub.define_model(db, "agent", script, price={"input": 1, "output": 2})
    define(db, "budget", "adds", max=RUNS * CALLS, measure="calls", tools=["add"])
    define(db, "budget", "tokens", max=10**9, measure="tokens")
    define_agent(db)
    runs = start_many(db, RUNS)

    # No run can end yet, so each blow finds all of them in flight.
    for number, blow in enumerate(blows, 1):
        share = RUNS * CALLS * number // (len(blows) + 2)
        wait_until(lambda share=share: len(stub.requests) >= share)
        blow(cluster)
    last_turn.release()

    db = reconnect(db, database)
    assert wait_for_all(db) == {"completed": RUNS}
    assert effects(db) == [(run, n) for run in runs for n in range(CALLS)]
    assert db.rows("SELECT DISTINCT status FROM harness.actions") == [("confirmed",)]
    assert dict(db.rows("SELECT budget, used FROM harness.budget_usage")) == {
        "adds": RUNS * CALLS,
        "tokens": db.value("SELECT sum(tokens) FROM harness.runs"),
    }


FAULT_POINTS = [
    "run.running",
    "step.running",
    "model.intended",
    "model.attempted",
    "model.confirmed",
    "sql.intended",
    "sql.confirmed",
    "step.passed",
    "run.completed",
    "job.before_commit",
    "job.after_commit",
    "batch.before_commit",
    "batch.after_commit",
]
POINTS_IN_A_JOB = ["sql.confirmed", "job.before_commit"]


def record_of(db, run):
    """What happened to a run, less the requests that were lost and sent again."""
    row = wait(db, run)
    return {
        "ending": (row["status"], row["answer"]),
        "effects": [n for run_id, n in effects(db) if run_id == run],
        "actions": actions(db, run, "status, result"),
        "events": [event for event in events(db, run) if event != "model.retrying"],
    }


@pytest.mark.parametrize("fault", ["error", "exit", "crash"])
def test_a_fault_at_any_point_leaves_no_trace(db, cluster, stub, fault):
    database = db.info.dbname
    define_add(db)
    stub.define_model(db, "agent", [Call("add", {"n": 1}), Call("add", {"n": 2}), "Done."])
    define_agent(db)
    undisturbed = record_of(db, start(db))
    assert undisturbed["effects"] == [1, 2]

    # An error inside a tool's transaction is that call's outcome; it has a test of its own.
    points = [p for p in FAULT_POINTS if fault != "error" or p not in POINTS_IN_A_JOB]
    for number, point in enumerate(points, 1):
        armed = arm(cluster, point, fault)
        with contextlib.suppress(psycopg.OperationalError):  # a crash may outrun the reply
            start(db, task_id=point)
        wait_until(lambda armed=armed: not armed.exists(), message=point)
        if fault == "crash":
            wait_until(lambda number=number: cluster.log().count(READY) >= number)
            db = reconnect(db, database)
        assert record_of(db, start(db, task_id=point)) == undisturbed, point
    assert wait_for_all(db) == {"completed": 1 + len(points)}


@pytest.mark.parametrize("point", POINTS_IN_A_JOB)
def test_an_error_before_a_tool_commits_fails_the_call_and_undoes_it(db, cluster, point):
    define_add(db)
    define_agent(db, replies=[call("add", n=1), call("add", n=2), "Done."])
    arm(cluster, point, "error")
    run = wait(db, start(db))["id"]
    if point == "job.before_commit":
        assert actions(db, run) == [("failed", "tool_error"), ("confirmed", None)]
        assert effects(db) == [(run, 2)]
    else:
        # An error in keeping the record is not the tool's, and ends the run.
        assert (actions(db, run), effects(db)) == ([("failed", "internal_error")], [])


def test_a_tool_whose_executor_is_terminated_is_made_once(db):
    define_add(db)
    barrier = Barrier(db)
    define_agent(db, replies=[call("add", n=1), call("barrier"), "Done."])
    run = start(db)
    assert db.value("SELECT pg_terminate_backend(%s, 30000)", (barrier.wait_for_caller(),))
    barrier.open()
    assert wait(db, run)["status"] == "completed"
    assert effects(db) == [(run, 0), (run, 1)]


def test_a_tool_that_always_ends_its_process_fails_alone(db):
    define_add(db)
    define_tool(db, "fatal()", "PERFORM pg_terminate_backend(pg_backend_pid()); RETURN '';")
    define_agent(db, "doomed", [call("fatal"), "Done."])
    define_agent(db, replies=[call("add", n=1), "Done."])
    with db.transaction():
        before, doomed, after = start(db), start(db, "doomed"), start(db)
    assert wait_for_all(db) == {"completed": 3}
    assert actions(db, doomed) == [("failed", "crashed")]
    assert effects(db) == [(before, 1), (after, 1)]


def test_a_run_that_stalled_between_batches_frees_the_only_slot(db, cluster, stub):
    cluster.configure({"harness.max_executors": 1, "harness.max_in_flight": 1})
    define_add(db)
    stub.define_model(db, "agent", [Call("add", {"n": 1}), Call("add", {"n": 2}), "Done."])
    define_agent(db)
    armed = arm(cluster, "job.after_commit", "exit")
    first = start(db)
    wait_until(lambda: not armed.exists())
    second = start(db)
    assert wait_for_all(db) == {"completed": 2}
    assert effects(db) == [(first, 1), (first, 2), (second, 1), (second, 2)]


def test_a_timer_survives_a_restart(db, cluster):
    database = db.info.dbname
    define_agent(db, replies=["Done."])
    run = start(db, start_at=db.value("SELECT to_json(now() + '1.5 seconds')"))
    cluster.restart("immediate")
    assert wait(reconnect(db, database), run)["status"] == "completed"
