"""Starting, awaiting and steering runs while workers advance them."""

import random
import threading

import pytest

from cluster import wait_until
from run_support import (
    Barrier,
    actions,
    by_workers,
    call,
    define_add,
    define_agent,
    effects,
    ending,
    events,
    refused,
    start,
    start_many,
    status,
    wait,
    wait_for_all,
)
from stub_model import Call, Error, Hold, in_order

FAR = "2999-01-01"


def steer(db, verb, run):
    return db.value(f"SELECT harness.{verb}(%s)", (run,))


def test_a_start_that_is_rolled_back_leaves_nothing(db, stub):
    model = stub.define_model(db, "agent", ["Done."])
    define_agent(db)
    with db.transaction(force_rollback=True):
        start(db, goal="Never.")
        kept = by_workers(db.connect_as(), goal="Kept.")
    assert db.column("SELECT id FROM harness.runs") == [kept["id"]]
    assert wait_for_all(db) == {"completed": 1}
    assert [request.last.text for request in model.requests] == ["Kept."]


def test_concurrent_starts_of_one_task_make_one_run(db):
    define_agent(db, replies=["Done."])
    rival, got = db.connect_as(), []
    second = threading.Thread(target=lambda: got.append(start(rival, task_id="t")))
    with db.transaction():
        first = start(db, task_id="t")
        second.start()
        wait_until(lambda: db.value("SELECT pg_blocking_pids(%s)", (rival.info.backend_pid,)))
    second.join()
    assert got == [first]
    assert wait_for_all(db) == {"completed": 1}
    assert start(db, task_id="t") == first
    assert start(db.create_role("alice", "run"), task_id="t") != first


def test_higher_priority_goes_first(db, cluster, stub):
    cluster.configure({"harness.max_in_flight": 1, "harness.max_executors": 1})
    model = stub.define_model(db, "agent", ["Done."])
    define_agent(db)
    with db.transaction():
        for priority in [0, -5, 9, 3]:
            start(db, goal=str(priority), priority=priority)
    assert wait_for_all(db) == {"completed": 4}
    assert [request.last.text for request in model.requests] == ["9", "3", "0", "-5"]


def test_a_run_begins_at_start_at_though_its_executor_has_left(db, cluster):
    cluster.configure({"harness.executor_idle_timeout": "10ms"})
    define_agent(db, replies=["Done."])
    moment = db.value("SELECT now() + '0.5 seconds'")
    run = by_workers(db, start_at=moment.isoformat())
    assert run["status"] == "completed"
    assert run["started_at"] >= moment


def test_wait_says_when_it_could_never_return(db):
    define_agent(db, replies=["Done."])
    with refused("55000", "has not committed"):
        db.execute("SELECT harness.wait(harness.start('agent', 'Go.'))")
    with refused("55000", "has not committed"), db.transaction():
        with db.transaction():
            run = start(db)
        wait(db, run)
    with refused("42704", "does not exist"):
        wait(db, run)

    run = start(db, start_at=FAR)
    with refused("0A000", "READ COMMITTED"), db.transaction():
        db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        wait(db, run)
    for timeout in ["0", "-1 day", "30ms"]:
        assert db.value("SELECT status FROM harness.wait(%s, %s)", (run, timeout)) == "queued"
    db.execute("SET statement_timeout = '50ms'")
    with refused("57014"):
        db.execute("SELECT harness.wait(%s, '100000 years')", (run,))


def test_call_run_shows_progress_and_holds_no_snapshot(db, stub):
    define_add(db)
    answer = Hold("Done.")
    stub.define_model(db, "agent", [Call("add", {"n": 1}), answer])
    define_agent(db)
    caller, got = db.create_role("alice", "run"), []
    thread = threading.Thread(
        target=lambda: got.extend(caller.rows("CALL harness.run('agent', 'Go.')"))
    )
    thread.start()
    stub.wait_for_held()
    holding = """SELECT count(*) FROM pg_stat_activity WHERE pid <> pg_backend_pid()
                 AND datname = current_database() AND num_nonnulls(backend_xmin, backend_xid) > 0"""
    wait_until(lambda: db.value(holding) == 0)
    wait_until(lambda: "run 1: action.confirmed add" in caller.notices)
    answer.release()
    thread.join()
    assert got == [(1, "completed", "Done.")]
    assert caller.notices[0] == "run 1: run.started"
    assert caller.notices[-2:] == ["run 1: run.completed", "run 1: the answer is not verified"]

    with refused("25001"), caller.transaction():
        caller.execute("CALL harness.run('agent', 'Go.')")
    caller.execute("""DO $$ DECLARE i bigint; s text; a text; BEGIN
        CALL harness.run('agent', 'Go.', NULL, i, s, a); ASSERT a = 'Done.'; END $$""")


def test_drive_uses_no_network_and_takes_no_run_from_a_worker(db, stub):
    model = stub.define_model(db, "agent", [Hold()])
    define_agent(db)
    with refused("0A000", "behind a server"):
        db.execute("SELECT harness.drive(harness.start('agent', 'Go.'))")
    run = start(db)
    stub.wait_for_held()
    with refused("55006", "being advanced by a worker"):
        steer(db, "drive", run)
    assert len(model.requests) == 1


def test_a_run_paused_during_a_model_call_keeps_the_reply(db, stub):
    define_add(db)
    reply = Hold(Call("add", {"n": 1}))
    model = stub.define_model(db, "agent", [reply, "Done."])
    define_agent(db)
    run = start(db)
    stub.wait_for_held()
    assert steer(db, "pause", run)
    assert ending(wait(db, run)) == ("paused", "paused")
    reply.release()
    wait_until(lambda: db.value("SELECT status FROM harness.model_calls") == "confirmed")
    assert (status(db, run), effects(db)) == ("paused", [])

    assert steer(db, "resume", run)
    assert wait(db, run)["status"] == "completed"
    assert (len(model.requests), effects(db)) == (2, [(run, 1)])
    assert [e for e in events(db, run) if e.startswith("run.")] == [
        "run.started",
        "run.paused",
        "run.resumed",
        "run.completed",
    ]
    assert [steer(db, verb, run) for verb in ["pause", "resume", "cancel"]] == [False] * 3


def test_a_run_paused_during_a_tool_finishes_that_call_only(db):
    define_add(db)
    barrier = Barrier(db)
    define_agent(db, replies=[[call("barrier"), call("add", n=1)], "Done."])
    run = start(db)
    barrier.wait_for_caller()
    assert steer(db, "pause", run)
    barrier.open()
    assert wait(db, run)["status"] == "paused"
    assert effects(db) == [(run, 0)]
    assert steer(db, "cancel", run)
    assert wait(db, run)["status"] == "cancelled"
    assert actions(db, run, "status") == [("confirmed",), ("cancelled",)]


def test_steering_that_is_rolled_back_does_nothing(db, stub):
    reply = Hold()
    stub.define_model(db, "agent", [reply])
    define_agent(db)
    run = start(db)
    stub.wait_for_held()
    with db.transaction(force_rollback=True):
        steer(db, "pause", run)
        steer(db, "cancel", run)
        reply.release()
        assert by_workers(db.connect_as())["status"] == "completed"
    assert wait(db, run)["status"] == "completed"


def test_retry_goes_on_from_where_the_run_failed(db, stub):
    define_add(db)
    stub.define_model(db, "agent", in_order(Call("add", {"n": 1}), Error(401), "Done."))
    define_agent(db)
    run = start(db)
    assert ending(wait(db, run)) == ("failed", "auth")
    steer(db, "retry", run)
    assert ending(wait(db, run)) == ("completed", None)
    assert effects(db) == [(run, 1)]
    with refused("55000", "which is completed"):
        steer(db, "retry", run)


def test_steering_at_any_moment_keeps_the_record_true(db, stub):
    define_add(db)
    pairs = [[Call("add", {"n": n}), Call("add", {"n": n + 1})] for n in range(0, 8, 2)]
    stub.define_model(db, "agent", [*pairs, "Done."])
    define_agent(db)
    runs = start_many(db, 60)
    chance = random.Random(1)
    cancelled = set()
    for _ in range(600):
        run = chance.choice(runs)
        [verb] = chance.choices(["pause", "resume", "cancel"], [10, 20, 1])
        if steer(db, verb, run) and verb == "cancel":
            cancelled.add(run)
    for run in runs:
        steer(db, "resume", run)

    assert set(wait_for_all(db)) <= {"completed", "cancelled"}
    assert {run for run in runs if status(db, run) == "cancelled"} <= cancelled
    assert effects(db) == db.rows("""SELECT run_id, result::int FROM harness.actions
                                     WHERE status = 'confirmed' ORDER BY 1, 2""")
    assert db.column("SELECT DISTINCT tool_calls FROM harness.runs WHERE answer = 'Done.'") == [8]
    wait_until(lambda: db.rows("SELECT * FROM harness.inbox") == [])


def said(request):
    return [message.text for message in request.messages]


def echo(request):
    return f"re {request.last.text}"


def test_the_runs_of_a_thread_form_one_conversation_in_order(db, stub):
    model = stub.define_model(db, "agent", echo)
    define_agent(db)
    with db.transaction():
        runs = [start(db, goal=str(n), thread_id="t", priority=n) for n in range(5)]
        steer(db, "cancel", runs[2])
    assert wait_for_all(db) == {"completed": 4, "cancelled": 1}
    assert said(model.requests[-1]) == ["0", "re 0", "1", "re 1", "3", "re 3", "4"]


def test_a_thread_belongs_to_one_role_and_tenant(db, stub):
    first = Hold("Private.")
    model = stub.define_model(db, "agent", in_order(first, echo))
    define_agent(db)
    alice = db.create_role("alice", "run")
    start(db, thread_id="t", tenant_id="acme")
    stub.wait_for_held()
    behind = start(db, thread_id="t", tenant_id="acme")
    wait_until(lambda: db.value("SELECT reason_code FROM harness.runs WHERE id = %s", (behind,)))

    for starter, tenant in [(alice, "acme"), (db, "zeta"), (db, None)]:
        by_workers(starter, goal="Mine.", thread_id="t", tenant_id=tenant)
        assert said(model.requests[-1]) == ["Mine."]
    assert status(db, behind) == "queued"
    first.release()
    assert wait(db, behind)["status"] == "completed"
    assert said(model.requests[-1]) == ["Go.", "Private.", "Go."]


@pytest.mark.parametrize("link", ["trigger", "tool"])
def test_runs_that_start_each_other_stop_at_the_depth_limit(db, link):
    define_add(db)
    define_agent(db, replies=[call("add", n=1), "Done."])
    if link == "trigger":
        db.execute("""CREATE TRIGGER again AFTER INSERT ON effect
                      FOR EACH ROW EXECUTE FUNCTION harness.start_from_trigger(
                      'agent', 'Go.', '', '{"input": "*"}')""")
    else:
        db.execute("""CREATE OR REPLACE FUNCTION add(n int) RETURNS int
                      RETURN harness.start('agent', 'Go.')""")
    root = start(db)
    assert wait_for_all(db) == {"completed": 8}
    chain = db.rows("SELECT id, parent_id, root_id, depth FROM harness.runs ORDER BY id")
    ids = [row[0] for row in chain]
    assert chain == list(zip(ids, [None, *ids[:-1]], [root] * 8, range(8), strict=True))
    [(reason,)] = actions(db, ids[-1], "reason")
    assert "more than 8 deep" in reason


def test_a_nul_in_the_input_is_replaced_and_its_lookalike_is_not(db, stub):
    model = stub.define_model(db, "agent", ["Done."])
    define_agent(db)
    contract = r'{"input": {"k\u0000": "a\u0000b", "control": "a\\u0000b"}}'
    expected = {"k\ufffd": "a\ufffdb", "control": r"a\u0000b"}
    run = wait(db, db.value("SELECT harness.start('agent', 'Go.', %s::json)", (contract,)))
    assert (run["status"], run["input"]) == ("completed", expected)
    assert r"a\\u0000b" in model.requests[0].text

    db.execute("""CREATE TABLE letter (body json);
                  CREATE TRIGGER answer AFTER INSERT ON letter
                  FOR EACH ROW EXECUTE FUNCTION harness.start_from_trigger(
                      'agent', 'Go.', '', '{"input": "*"}')""")
    db.execute("INSERT INTO letter VALUES (%s)", (contract,))
    assert wait(db, run["id"] + 1)["input"] == {"body": {"input": expected}}
