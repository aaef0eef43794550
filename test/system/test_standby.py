"""Standbys: reading there, promotion, and what synchronous replication holds back."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from cluster import wait_until
from conftest import check_log
from runtime import by_workers, define, define_agent, refused, start, status, wait, wait_for_all
from standby import InFlight, Standby
from stub_model import Call, Hold


@pytest.fixture
def db(make_cluster):
    return make_cluster().create_database("shop")


@pytest.fixture
def standby(db, request):
    standby = Standby(db.cluster)
    request.addfinalizer(standby.destroy)
    standby.create()
    yield standby
    check_log(standby)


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
        waiting = pool.submit(wait, standby.connect("shop"), flight.runs["thinking"])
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
        waiting = pool.submit(wait, standby.connect("shop"), run)
        hold.release()
        assert waiting.result()["answer"] == "Done."


def waiter(db, other_than=None):
    """The process that waits for the standby."""
    query = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND pid <> %s"
    return wait_until(lambda: db.column(query, (other_than or 0,)), message="a wait")[0]


def leave_alone(db, executor):
    return db


def cancel(db, executor):
    db.execute("SELECT pg_cancel_backend(%s)", (executor,))
    wait_until(lambda: "canceling wait for synchronous replication" in db.cluster.log())
    db.execute("SELECT pg_cancel_backend(%s)", (executor,))
    assert waiter(db) == executor
    return db


def terminate(db, executor):
    db.execute("SELECT pg_terminate_backend(%s)", (executor,))
    waiter(db, other_than=executor)
    return db


def crash(db, executor):
    db.cluster.restart("immediate")
    db = db.cluster.connect("shop")
    waiter(db)
    return db


def let_the_dispatcher_work(db, books):
    """Sends a request that needs no commit. What was released before it has then left too."""
    seen = len(books.requests)
    with refused("HV000", "status 404"):
        db.execute("SELECT harness.import_tools('probe')")
    assert {request.path for request in books.requests[seen:]} == {"/probe"}


@pytest.mark.parametrize("disturb", [leave_alone, cancel, terminate, crash])
def test_no_write_leaves_before_its_intent_is_on_the_standby(db, standby, stub, books, disturb):
    db.cluster.configure({"synchronous_commit": "off"})
    standby.make_synchronous()
    there = standby.connect("shop")
    received = []

    def book(request):
        standby.catch_up()
        intent = "SELECT status FROM harness.actions WHERE idempotency_key = %s"
        received.extend(there.column(intent, (request.key,)))
        return {}

    books.route("POST", "/book", book)
    books.define_server(db, "hotel")
    books.define_server(db, "probe", api="mcp", url=books.url + "/probe")
    define(db, "tool", "book", server="hotel", path="/book", risk="low", idempotent=True)
    hold = Hold(Call("book", {}))
    model = stub.define_model(db, "agent", [hold, "Done."])
    define_agent(db)
    start(db)
    wait_until(lambda: model.requests)

    standby.hold_back()
    hold.release()
    executor = waiter(db)
    db = disturb(db, executor)
    let_the_dispatcher_work(db, books)
    assert books.effects == []

    standby.let_go()
    assert wait_for_all(db) == {"completed": 1}
    assert received == ["attempted"]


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


def test_an_asynchronous_failover_repeats_a_write_under_a_new_key(db, standby, stub, books):
    books.route("POST", "/book", lambda request: {}, honours_keys=True)
    books.define_server(db, "hotel")
    define(db, "tool", "book", server="hotel", path="/book", risk="low", idempotent=True)
    hold = Hold(Call("book", {}))
    model = stub.define_model(db, "agent", [hold, "Done."])
    define_agent(db)
    run = start(db)
    wait_until(lambda: model.requests)
    standby.catch_up()
    standby.hold_back()
    hold.release()
    assert wait(db, run)["status"] == "completed"
    start(db, start_at="2999-01-01T00:00:00Z")

    db.cluster.stop("immediate")
    there = standby.connect("shop")
    assert status(there, run) == "running"
    standby.promote()
    assert wait_for_all(there) == {"completed": 1}
    assert len({request.key for request in books.effects}) == 2
