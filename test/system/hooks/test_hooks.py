"""Workers deliver events to hooks: durably, in order, and in nobody's way."""

import json

import psycopg
import pytest

from books_service import Drop, Reply, Stall
from cluster import wait_until
from fault_points import READY, arm
from run_support import (
    call,
    define,
    define_add,
    define_agent,
    events,
    reconnect,
    start,
    start_many,
    status,
    wait,
    wait_for_all,
)
from stub_model import Call, Hold

AWKWARD = 'It\'s "done"; DROP TABLE heard; -- \\ %s {run_id} <b>\n\u00e9\U0001f600'
RECORD = "INSERT INTO heard (run_id, type, answer) VALUES (run_id, event ->> 'type', answer);"
AT_BARRIER = "PERFORM pg_advisory_xact_lock_shared(1);"


def function_hook(db, name, events, body=RECORD):
    """The table has no unique key, so a repeated delivery shows."""
    db.execute(
        f"""CREATE TABLE IF NOT EXISTS heard (n serial, run_id bigint, type text, answer text);
            GRANT ALL ON heard, heard_n_seq TO PUBLIC;
            CREATE OR REPLACE FUNCTION {name}(event jsonb, run_id bigint, answer text)
            RETURNS void LANGUAGE plpgsql AS $body$ BEGIN {body} END $body$"""
    )
    define(db, "hook", name, events=events, function=name)


def webhook(db, books, events, **options):
    books.define_server(db, "web", api="webhook", url=f"{books.url}/events", **options)
    db.execute(
        "ALTER USER MAPPING FOR PUBLIC SERVER web OPTIONS (SET api_key 'whsec_" + "A" * 32 + "')"
    )
    books.route("POST", "/events", lambda request: {})
    define(db, "hook", "web", events=events, server="web")


def received(books):
    return [request.json["type"] for request in books.requests]


def heard(db, run):
    return db.column("SELECT type FROM heard WHERE run_id = %s ORDER BY n", (run,))


def deliveries(db, hook, columns="status, attempts, reason_code"):
    return db.rows(f"SELECT {columns} FROM harness.deliveries WHERE hook = %s ORDER BY id", (hook,))


def close_barrier(db):
    holder = db.connect_as()
    holder.execute("SELECT pg_advisory_lock(1)")
    return holder


def caught_at_barrier(db):
    waiters = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND objid = 1 AND NOT granted"
    return wait_until(lambda: db.column(waiters), message="a hook at the barrier")[0]


def test_a_function_writes_back_as_the_runs_role_with_its_settings(db, cluster):
    cluster.configure({"harness.captured_settings": "app.user_id"})
    define_agent(db, replies=[AWKWARD])
    body = """INSERT INTO heard (type, answer)
              SELECT concat_ws(' ', current_user, session_user, current_setting('app.user_id')),
                     answer;"""
    function_hook(db, "write_back", ["run.completed"], body)
    alice = db.create_role("alice", "run")
    alice.execute("SET app.user_id = 'u7'")
    start(alice)
    wait_for_all(db)
    assert db.rows("SELECT type, answer FROM heard") == [("alice alice u7", AWKWARD)]


@pytest.mark.parametrize("blow", ["terminate", "kill -9"])
def test_every_event_is_written_once_whatever_ends_the_workers(db, cluster, blow):
    database = db.info.dbname
    define_add(db)
    define_agent(db, replies=[call("add", n=1), "Done."])
    function_hook(db, "hear", ["*"], f"{RECORD} IF run_id % 10 = 0 THEN {AT_BARRIER} END IF;")
    holder = close_barrier(db)
    runs = start_many(db, 30)

    pid = caught_at_barrier(db)
    if blow == "kill -9":
        cluster.kill(pid)
    else:
        db.execute("SELECT pg_terminate_backend(%s)", (pid,))
    holder.close()

    db = reconnect(db, database)
    assert wait_for_all(db) == {"completed": len(runs)}
    for run in runs:
        assert heard(db, run) == events(db, run)


@pytest.mark.parametrize("fault", ["error", "exit", "crash"])
def test_a_fault_beside_a_hooks_commit_neither_loses_nor_repeats_it(db, cluster, stub, fault):
    database = db.info.dbname
    function_hook(db, "hear", ["run.completed"])
    for number, point in enumerate(["job.before_commit", "job.after_commit"], 1):
        answer = Hold()
        model = stub.define_model(db, f"m{number}", [answer])
        define_agent(db, f"m{number}")
        run = start(db, f"m{number}")
        model.wait_for_requests(1)
        armed = arm(cluster, point, fault)
        answer.release()
        wait_until(lambda armed=armed: not armed.exists(), message=point)
        if fault == "crash":
            wait_until(lambda number=number: cluster.log().count(READY) >= number)
            db = reconnect(db, database)
        wait_for_all(db)
        assert heard(db, run) == ["run.completed"]


def test_hooks_that_write_one_row_lose_no_update_and_spend_no_attempt(db):
    define_agent(db, replies=["Done."])
    db.execute("CREATE TABLE tally AS SELECT 0 AS n")
    function_hook(db, "bump", ["run.completed"], "UPDATE tally SET n = n + 1;")
    other = db.connect_as()
    with other.transaction():
        other.execute("UPDATE tally SET n = 1000")
        start_many(db, 20)
        wait_until(
            lambda: db.rows("SELECT FROM pg_locks WHERE locktype = 'transactionid' AND NOT granted")
        )
    wait_for_all(db)
    assert db.value("SELECT n FROM tally") == 1020
    assert set(deliveries(db, "bump")) == {("delivered", 1, None)}


def test_a_failing_hook_shows_blocks_nothing_and_can_be_redelivered(db, cluster):
    cluster.configure({"harness.delivery_retry_time": 0})
    define_agent(db, replies=["Done."])
    function_hook(db, "broken", ["run.completed"], f"{RECORD} RAISE 'out of order';")
    function_hook(db, "sound", ["run.started"])
    run = start(db)
    assert wait_for_all(db) == {"completed": 1}
    assert heard(db, run) == ["run.started"]
    assert deliveries(db, "broken", "status, attempts, error") == [("failed", 3, "out of order")]

    function_hook(db, "broken", ["run.completed"])
    assert db.value("SELECT harness.redeliver('broken')") == 1
    wait_for_all(db)
    assert heard(db, run) == ["run.started", "run.completed"]
    assert deliveries(db, "broken", "status, error") == [("delivered", None)]


@pytest.mark.parametrize(
    ("body", "reason_code"),
    [
        ("PERFORM pg_sleep(60);", "timeout"),
        (
            "LOOP BEGIN PERFORM pg_sleep(60); EXCEPTION WHEN query_canceled THEN END; END LOOP;",
            "timeout",
        ),
        ("INSERT INTO child VALUES (1);", "hook_error"),
        ("PERFORM harness.define_hook('h', '{*}', channel => 'c');", "permission_denied"),
    ],
    ids=["slow", "ignores its cancellation", "deferred constraint", "defines"],
)
def test_an_unruly_function_fails_only_its_delivery(db, cluster, body, reason_code):
    cluster.configure({"harness.tool_timeout": "1s"})
    db.execute(
        """CREATE TABLE parent (id int PRIMARY KEY);
           CREATE TABLE child (id int REFERENCES parent DEFERRABLE INITIALLY DEFERRED)"""
    )
    define_agent(db, replies=["Done."])
    function_hook(db, "unruly", ["run.completed"], RECORD + body)
    run = start(db)
    wait_until(
        lambda: deliveries(db, "unruly", "status, reason_code") == [("pending", reason_code)]
    )
    assert (status(db, run), heard(db, run)) == ("completed", [])


@pytest.mark.parametrize("verb", ["wait", "await", "run"])
def test_whoever_waits_for_a_run_finds_what_its_hook_wrote(db, verb):
    define_agent(db, replies=["Done."])
    function_hook(db, "slow", ["run.*"], f"PERFORM pg_sleep(0.08); {RECORD}")
    if verb == "wait":
        run = wait(db, start(db))["id"]
    elif verb == "await":
        run = db.record("CALL harness.await(%s)", (start(db),))["id"]
    else:
        run = db.record("CALL harness.run('agent', 'Go.')")["id"]
    assert heard(db, run) == ["run.started", "run.completed"]


def test_a_wait_for_a_hook_ends_at_its_timeout_and_is_skipped_where_it_is_useless(db):
    define_agent(db, replies=["Done."])
    function_hook(db, "hear", ["run.completed"], RECORD + AT_BARRIER)
    holder = close_barrier(db)
    run = start(db)
    caught_at_barrier(db)
    waited = "SELECT status, clock_timestamp() - now() >= '0.2 s' FROM harness.wait(%s, '0.2 s')"
    assert db.rows(waited, (run,)) == [("completed", True)]

    db.execute("SET statement_timeout = '20s'; SET default_transaction_isolation = serializable")
    assert (wait(db, run)["status"], heard(db, run)) == ("completed", [])
    holder.close()


def test_nobody_waits_for_the_retries_of_a_hook(db):
    define_agent(db, replies=["Done."])
    function_hook(db, "broken", ["run.*"], "RAISE 'out of order';")
    db.execute("SET statement_timeout = '20s'")
    assert db.record("CALL harness.run('agent', 'Go.')")["status"] == "completed"
    assert deliveries(db, "broken", "status, attempts > 0") == [
        ("pending", True),
        ("pending", False),
    ]


def test_a_hook_that_hangs_costs_its_run_no_time(db, cluster, stub):
    cluster.configure({"harness.tool_timeout": "4s"})
    define_add(db)
    stub.define_model(db, "agent", [Call("add", {"n": 1}), "Done."])
    define_agent(db)
    function_hook(db, "hang", ["run.started"], AT_BARRIER)
    holder = close_barrier(db)
    run = start(db, budget={"max_runtime_minutes": 0.06})
    assert wait(db, run)["status"] == "completed"
    assert deliveries(db, "hang", "reason_code") == [("timeout",)]
    holder.close()


def test_a_hook_that_hangs_is_retried_after_its_run(db, cluster, stub):
    cluster.configure({"harness.tool_timeout": "1s"})
    answer = Hold()
    define_add(db)
    stub.define_model(db, "agent", [Call("add", {"n": 1}), answer])
    define_agent(db)
    function_hook(db, "hang", ["action.confirmed"], RECORD + AT_BARRIER)
    holder = close_barrier(db)
    run = start(db)
    wait_until(lambda: deliveries(db, "hang") == [("pending", 1, "timeout")])
    wait_until(lambda: deliveries(db, "hang", "next_attempt_at < now() - '0.2 s'::interval")[0][0])
    assert not db.rows("SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted")
    assert deliveries(db, "hang") == [("pending", 1, "timeout")]

    answer.release()
    assert wait(db, run)["status"] == "completed"
    holder.close()
    wait_for_all(db)
    assert heard(db, run) == ["action.confirmed"]


def test_hooks_that_hang_take_one_slow_place_and_those_put_off_are_not_awaited(db):
    define_agent(db, replies=["Done."])
    function_hook(db, "hang", ["run.completed"], RECORD + AT_BARRIER)
    holder = close_barrier(db)
    start_many(db, 4)
    wait_until(lambda: deliveries(db, "hang").count(("pending", 0, "slow_call")) == 3)

    db.execute("SET statement_timeout = '20s'")
    assert db.record("CALL harness.run('agent', 'Go.')")["status"] == "completed"
    assert deliveries(db, "hang")[-1] == ("pending", 0, "slow_call")
    holder.close()
    wait_for_all(db)
    assert db.value("SELECT count(*) FROM heard") == 5


@pytest.mark.parametrize(
    ("events", "agent", "started", "runs", "error"),
    [
        (["run.completed"], None, "other", 1, "whose events it would get"),
        (["run.*"], "agent", "agent", 1, "whose events it would get"),
        (["run.completed"], "agent", "agent", 8, "more than 8 deep"),
        (["run.*"], "agent", "other", 3, None),
    ],
)
def test_a_hook_cannot_breed_runs(db, events, agent, started, runs, error):
    define_agent(db, replies=["Done."])
    define(db, "agent", "other", model="agent", instructions="Help.")
    function_hook(db, "breed", events, f"PERFORM harness.start('{started}', 'Go.');")
    if agent:
        define(db, "hook", "breed", events=events, function="breed", agent=agent)
    start(db)
    assert wait_for_all(db) == {"completed": runs}
    errors = db.column("SELECT error FROM harness.deliveries WHERE status = 'failed'")
    assert errors and all(error in text for text in errors) if error else errors == []


def test_a_run_can_be_retried_while_a_hook_has_it(db):
    define_add(db)
    define_agent(db, replies=[call("add", n=1), "Done."])
    function_hook(db, "hear", ["run.failed", "run.completed"], RECORD + AT_BARRIER)
    holder = close_barrier(db)
    run = start(db, budget={"max_model_calls": 1}, on_failure="keep")
    caught_at_barrier(db)
    assert status(db, run) == "failed"

    db.execute("""SELECT harness.retry(%s, '{"max_model_calls": 5}')""", (run,))
    waited = "SELECT clock_timestamp() - now() >= '0.2 s' FROM harness.wait(%s, '0.2 s')"
    assert db.value(waited, (run,))
    holder.close()
    assert wait(db, run)["status"] == "completed"
    wait_for_all(db)
    assert heard(db, run) == ["run.failed", "run.completed"]


def test_a_channel_hears_every_event_in_order_and_text_as_it_was(db):
    channel = 'Agent "events"; --'
    define_add(db, risk="high")
    define_agent(db, replies=[call("add", n=n) for n in range(3)])  # each send() takes one
    define(db, "hook", "tell", events=["*"], channel=channel, content=True)
    listener = db.connect_as()
    payloads = []
    listener.add_notify_handler(lambda notice: payloads.append(json.loads(notice.payload)))
    listener.execute(psycopg.sql.SQL("LISTEN {}").format(psycopg.sql.Identifier(channel)))

    def has_heard(type):
        listener.execute("SELECT")
        return [payload for payload in payloads if payload["type"] == type]

    run = start(db, task_id=AWKWARD)
    assert wait_until(lambda: has_heard("approval.pending"))[0]["task_id"] == AWKWARD
    db.execute("SELECT harness.send(%s, %s)", (run, AWKWARD))
    db.execute("SELECT harness.send(%s, %s)", (run, "\u00e9" * 4000))
    db.execute("SELECT harness.cancel(%s)", (run,))
    wait_until(lambda: has_heard("run.cancelled"))

    short, long = has_heard("run.message")
    assert short["data"] == {"message": AWKWARD}
    assert long == {"id": long["id"], "run_id": run, "type": "run.message", "truncated": True}
    wait_for_all(db)
    assert [p["id"] for p in payloads] == db.column("SELECT id FROM harness.events ORDER BY id")


def test_a_channel_is_told_no_content_unless_it_asks(db):
    define_agent(db, replies=["Done."])
    define(db, "hook", "tell", events=["run.completed"], channel="news")
    listener = db.connect_as()
    listener.execute("LISTEN news")
    run = start(db, user_id="u7")
    [notice] = listener.notifies(timeout=60, stop_after=1)
    event = db.value("SELECT max(id) FROM harness.events")
    assert json.loads(notice.payload) == {"id": event, "run_id": run, "type": "run.completed"}


def test_a_server_gets_one_key_on_every_attempt_and_events_in_order(db, books):
    define_agent(db, replies=["Done."])
    webhook(db, books, ["run.*"])
    books.next("POST", "/events", Reply(status=503), Drop())
    start(db)
    wait_for_all(db)
    assert received(books) == ["run.started"] * 3 + ["run.completed"]
    first, second = db.column("SELECT idempotency_key FROM harness.deliveries ORDER BY id")
    assert [request.headers["webhook-id"] for request in books.requests] == [first] * 3 + [second]
    assert deliveries(db, "web")[1] == ("delivered", 1, None)


def test_retry_after_is_kept_until_an_admin_says_otherwise(db, books):
    define_agent(db, replies=["Done."])
    webhook(db, books, ["run.completed"])
    books.next(
        "POST", "/events", Reply(status=429, headers={"Retry-After": "1800"}), Reply(status=410)
    )
    run = start(db)
    wait_until(lambda: deliveries(db, "web") == [("pending", 1, "rate_limit")])
    assert deliveries(db, "web", "next_attempt_at > now() + '25 min'") == [(True,)]

    db.execute("SELECT harness.redeliver(run => %s)", (run,))
    wait_for_all(db)
    assert deliveries(db, "web") == [("failed", 1, "gone")]
    db.execute("SELECT harness.redeliver(run => %s)", (run,))
    wait_for_all(db)
    assert len(books.effects) == 1


def test_a_silent_server_holds_up_neither_the_run_nor_its_verbs(db, books):
    define_add(db, risk="high")
    define_agent(db, replies=[call("add", n=1), "Done."])
    webhook(db, books, ["approval.pending", "run.completed"])
    function_hook(db, "hear", ["run.completed"])
    stall = Stall()
    books.next("POST", "/events", stall)
    run = start(db)
    wait_until(stall.arrived.is_set)
    assert wait(db, run)["status"] == "waiting_for_approval"
    db.execute("SELECT harness.approve(id) FROM harness.approvals")
    assert wait(db, run)["status"] == "completed"
    wait_until(lambda: heard(db, run))

    assert received(books) == ["approval.pending"]
    stall.release()
    wait_for_all(db)
    assert received(books) == ["approval.pending", "run.completed"]


def test_a_request_lost_in_a_crash_is_sent_again_with_its_key(db, cluster, books):
    database = db.info.dbname
    define_agent(db, replies=["Done."])
    webhook(db, books, ["run.completed"])
    stall = Stall()
    books.next("POST", "/events", stall)
    start(db)
    wait_until(stall.arrived.is_set)
    cluster.restart("immediate")
    db = reconnect(db, database)
    wait_for_all(db)
    first, second = books.requests
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    assert first.json == second.json


def test_a_server_that_is_forbidden_or_dropped_shows_as_the_error(db, books):
    define_agent(db, replies=["Done."])
    webhook(db, books, ["run.completed"])
    db.execute("REVOKE USAGE ON FOREIGN SERVER web FROM PUBLIC")
    start(db.create_role("alice", "run"))

    def shows(words):
        return lambda: deliveries(db, "web", f"status, error ~ '{words}'") == [("pending", True)]

    wait_until(shows("permission denied"))
    db.execute("DROP SERVER web CASCADE")
    wait_until(shows("does not exist"))
    db.execute("SELECT harness.undefine('hook', 'web')")
    assert wait_for_all(db) == {"completed": 1}
    assert (deliveries(db, "web", "status"), books.requests) == ([("cancelled",)], [])


def test_call_tool_and_verbs_deliver_only_what_commits(db):
    define_add(db)
    define_agent(db, replies=["Done."])
    function_hook(db, "hear", ["action.confirmed", "run.paused"])
    with db.transaction(force_rollback=True):
        db.execute("""SELECT harness.call_tool('add', '{"n": 1}')""")
    lone = db.value("""SELECT harness.call_tool('add', '{"n": 2}')""")["run_id"]
    with db.transaction():
        paused = start(db)
        db.execute("SELECT harness.pause(%s)", (paused,))
    wait_until(lambda: heard(db, lone) and heard(db, paused))
    assert db.value("SELECT count(*) FROM heard") == 2
    assert status(db, paused) == "paused"


def test_nothing_is_delivered_while_the_harness_is_paused(db, cluster, books):
    define_agent(db, replies=["Done."])
    webhook(db, books, ["run.cancelled"])
    function_hook(db, "hear", ["run.cancelled"])
    cluster.configure({"harness.paused": "on"})
    witness = start(db)
    wait_until(lambda: wait_reason(db, witness) == "harness_paused")
    run = db.value("SELECT id FROM harness.start('agent', 'Go.') id, harness.cancel(id)")
    parked = "SELECT FROM harness.queue WHERE run_id = %s AND stage = 'waiting'"
    wait_until(lambda: db.rows(parked, (run,)))
    assert (heard(db, run), books.requests) == ([], [])

    cluster.configure({"harness.paused": "off"})
    wait_for_all(db)
    assert (heard(db, run), received(books)) == (["run.cancelled"], ["run.cancelled"])


def wait_reason(db, run):
    return db.value("SELECT reason_code FROM harness.runs WHERE id = %s", (run,))


def test_a_silent_server_takes_only_its_share_of_the_open_requests(db, cluster, books, stub):
    cluster.configure({"harness.max_in_flight": 32})
    stub.define_model(db, "agent", ["Done."])
    define_agent(db)
    webhook(db, books, ["run.started"])
    stall = Stall()
    books.next("POST", "/events", *[stall] * 50)
    for run in start_many(db, 50):
        assert wait(db, run)["status"] == "completed"

    # Each executor may have seen room for two at the same moment.
    assert 0 < wait_until(lambda: len(books.requests)) <= 2 * 4
    stall.release()
    db.execute("SELECT harness.redeliver('web')")
    wait_for_all(db)
    assert len(books.requests) == 50


def test_a_function_that_keeps_ending_its_executor_is_given_up(db):
    define_agent(db, replies=["Done."])
    body = "PERFORM pg_terminate_backend(pg_backend_pid()); PERFORM pg_sleep(60);"
    function_hook(db, "fatal", ["run.completed"], RECORD + body)
    run = start(db)
    assert wait_for_all(db) == {"completed": 1}
    assert (deliveries(db, "fatal", "status, reason_code"), heard(db, run)) == (
        [("failed", "crashed")],
        [],
    )
