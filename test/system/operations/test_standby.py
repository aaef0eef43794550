"""Standbys: reading there, promotion, and what synchronous replication holds back."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from cluster import wait_until
from run_support import by_workers, define, define_agent, refused, start, wait, wait_for_all
from standby import InFlight, copy_fixture, db_fixture  # noqa: F401
from stub_model import Call, Hold

SIGNING_KEY = "whsec_" + "A" * 32


@pytest.fixture
def standby(copy):
    copy.create()
    return copy


def begin_wait(pool, standby, run):
    """Returns the future of a wait() on the standby, once that is asleep."""
    session, watcher = standby.connect("shop"), standby.connect("shop")
    pid = session.info.backend_pid
    waiting = pool.submit(wait, session, run)
    asleep = "SELECT wait_event_type = 'Extension' FROM pg_stat_activity WHERE pid = %s"
    wait_until(lambda: watcher.value(asleep, (pid,)), message="wait() to sleep")
    return waiting


VERBS = [
    "SELECT harness.start('agent', 'Go.')",
    "CALL harness.run('agent', 'Go.')",
    "SELECT harness.drive({run})",
    "SELECT harness.pause({run})",
    "SELECT harness.resume({run})",
    "SELECT harness.cancel({run})",
    "SELECT harness.retry({run})",
    "SELECT harness.send({run}, 'News.')",
    "SELECT harness.approve({approval})",
    "SELECT harness.reject({approval})",
    "SELECT harness.answer({approval}, 'Yes.')",
    "SELECT harness.resolve({approval}, 'confirmed')",
    "SELECT harness.call_tool('add', '{{\"n\": 1}}')",
    "SELECT harness.remember('A fact.')",
    "SELECT harness.forget(1)",
    "SELECT harness.set_budget('budget', 'key', 1)",
    "SELECT harness.define_model('other', replies => '[\"Done.\"]')",
    "SELECT harness.undefine('agent', 'agent')",
    "SELECT harness.prune('1 day')",
    "SELECT harness.redeliver(run => {run})",
    "SELECT harness.events_after(0)",
]


def test_a_standby_only_reads_until_promoted_and_then_finishes_the_runs(db, standby, stub, books):
    standby.make_synchronous()
    flight = InFlight(db, stub, books)
    cursor = db.value("SELECT max(id) FROM harness.events_after(0)")
    standby.catch_up()
    there = standby.connect("shop")
    run = flight.runs["approved"]

    assert standby.worker_pids() == []
    for view in there.column("SELECT viewname FROM pg_views WHERE schemaname = 'harness'"):
        there.execute(f"TABLE harness.{view}")
    assert wait(there, run)["status"] == "waiting_for_approval"
    assert "waiting_for_approval" in there.value("SELECT harness.report(%s, 'json')", (run,))
    for verb in VERBS:
        with refused("25006", "^cannot .* on a standby"):
            there.execute(verb.format(run=run, approval=flight.approval))

    with ThreadPoolExecutor() as pool:
        waiting = begin_wait(pool, standby, flight.runs["thinking"])
        db.cluster.stop("immediate")
        standby.promote()
        assert waiting.result()["status"] == "completed"
    flight.check_finished_by(there)
    followed = there.column("SELECT type FROM harness.events_after(%s)", (cursor,))
    assert followed.count("run.completed") == len(flight.runs)


def test_wait_on_a_standby_sees_the_primary_end_a_run(db, standby, stub):
    hold = Hold()
    model = stub.define_model(db, "agent", [hold])
    define_agent(db)
    run = start(db)
    wait_until(lambda: model.requests)
    standby.catch_up()

    with ThreadPoolExecutor() as pool:
        waiting = begin_wait(pool, standby, run)
        hold.release()
        assert waiting.result()["answer"] == "Done."


def waiter(db, other_than=None):
    """The process that waits for the standby."""
    query = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND pid <> %s"
    return wait_until(lambda: db.column(query, (other_than or 0,)), message="a wait")[0]


def cancel(db, executor):
    """The first cancellation meets PostgreSQL's own wait, and the second ours."""
    db.execute("SELECT pg_cancel_backend(%s)", (executor,))
    wait_until(lambda: "canceling wait for synchronous replication" in db.cluster.log())
    db.execute("SELECT pg_cancel_backend(%s)", (executor,))
    assert waiter(db) == executor


def check_nothing_has_left(db, books):
    """Sends a request that needs no commit. What was released before it has then left too."""
    with refused("HV000", "status 404"):
        db.execute("SELECT harness.import_tools('probe')")
    assert {request.path for request in books.requests} == {"/probe"}


def write_by_tool(db, books):
    books.define_server(db, "receiver")
    define(db, "tool", "book", server="receiver", path="/book", risk="low", idempotent=True)
    return Call("book", {}), "SELECT status FROM harness.actions", "attempted"


def write_by_hook(db, books):
    books.define_server(db, "receiver", api="webhook", url=books.url + "/book")
    db.execute(
        f"ALTER USER MAPPING FOR PUBLIC SERVER receiver OPTIONS (SET api_key '{SIGNING_KEY}')"
    )
    define(db, "hook", "tell", server="receiver", events=["run.completed"])
    return "Done.", "SELECT event_type FROM harness.deliveries WHERE attempts > 0", "run.completed"


@pytest.mark.parametrize("write", [write_by_tool, write_by_hook])
def test_no_write_leaves_before_its_intent_is_on_the_standby(db, standby, stub, books, write):
    db.cluster.configure({"synchronous_commit": "off"})
    standby.make_synchronous()
    reply, intent, expected = write(db, books)
    there = standby.connect("shop")
    on_arrival = []

    def receive(request):
        position = there.value("SELECT pg_last_wal_receive_lsn()")
        wait_until(lambda: there.value("SELECT pg_last_wal_replay_lsn() >= %s", (position,)))
        on_arrival.extend(there.column(intent))
        return {}

    books.route("POST", "/book", receive)
    books.define_server(db, "probe", api="mcp", url=books.url + "/probe")
    hold = Hold(reply)
    model = stub.define_model(db, "agent", [hold, "Done."])
    define_agent(db)
    start(db)
    wait_until(lambda: model.requests)

    standby.hold_back()
    hold.release()
    executor = waiter(db)
    check_nothing_has_left(db, books)

    cancel(db, executor)
    check_nothing_has_left(db, books)

    db.execute("SELECT pg_terminate_backend(%s)", (executor,))
    waiter(db, other_than=executor)
    check_nothing_has_left(db, books)

    db.cluster.restart("immediate")
    db = db.cluster.connect("shop")
    waiter(db)
    check_nothing_has_left(db, books)

    standby.let_go()
    wait_until(lambda: books.effects, message="the write")
    assert wait_for_all(db) == {"completed": 1}
    assert on_arrival == [expected]


def test_no_notification_is_sent_before_its_event_is_on_the_standby(db, standby):
    db.cluster.configure({"synchronous_commit": "off"})
    standby.make_synchronous()
    define_agent(db, replies=["Done."])
    define(db, "hook", "tell", channel="news", events=["run.completed"])
    db.execute("LISTEN news")
    heard = []
    db.add_notify_handler(heard.append)
    standby.hold_back()
    start(db)
    cancel(db, waiter(db))
    assert heard == []

    standby.let_go()
    wait_until(lambda: db.execute("") and heard, message="the notification")


def test_giving_the_standby_up_releases_what_waited(db, standby, stub):
    db.cluster.configure({"synchronous_commit": "local"})
    standby.make_synchronous()
    model = stub.define_model(db, "agent", ["Done."])
    define_agent(db)
    standby.hold_back()
    run = start(db)
    cancel(db, waiter(db))
    assert model.requests == []

    db.cluster.configure({"synchronous_standby_names": ""})
    assert wait(db, run)["status"] == "completed"


def test_no_event_is_followed_before_it_is_on_the_standby(db, standby):
    db.cluster.configure({"synchronous_commit": "off"})
    standby.make_synchronous()
    define_agent(db, replies=["Done."])
    standby.hold_back()
    by_workers(db)
    client = db.connect_as()

    with ThreadPoolExecutor() as pool:
        cancelled = pool.submit(client.execute, "SELECT harness.events_after(0)")
        db.execute("SELECT pg_cancel_backend(%s)", (waiter(db),))
        assert cancelled.exception().sqlstate == "57014"

        following = pool.submit(client.column, "SELECT type FROM harness.events_after(0)")
        waiter(db)
        standby.let_go()
        assert following.result()[-1] == "run.completed"
