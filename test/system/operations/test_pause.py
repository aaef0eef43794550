"""harness.paused: nothing leaves and no tool runs, and afterwards all goes on by itself."""

import threading
import time

import pytest

import mcp_client
from cluster import wait_until
from mcp_mock import HANDSHAKE, PATIENCE, Mock, text
from run_support import (
    Barrier,
    actions,
    by_drive,
    call,
    define,
    define_add,
    define_agent,
    effects,
    ending,
    reconnect,
    refused,
    start,
    start_many,
    wait,
    wait_for_all,
)
from saga_support import pending, steer, step
from stub_model import Call, Hold
from upkeep_support import standing, until_quiet

WAITING = ("queued", "harness_paused")


def pause(db):
    db.cluster.configure({"harness.paused": "on"})
    wait_until(lambda: "harness is paused" in db.cluster.log())


def unpause(db):
    db.cluster.configure({"harness.paused": "off"})


def until_waiting(db, *runs):
    wait_until(lambda: all(standing(db, run) == WAITING for run in runs), message="the pause")


def test_new_runs_wait_and_are_charged_nothing(db, stub):
    define_add(db)
    model = stub.define_model(db, "agent", [Call("add", {"n": 1}), "Done."])
    define_agent(db)
    define_agent(db, "scripted", [call("add", n=2), "Done."])
    pause(db)
    runs = [start(db), start(db, "scripted"), cancelled := start(db)]
    until_waiting(db, *runs)
    assert steer(db, "cancel", cancelled)
    until_quiet(db)
    assert (model.requests, effects(db)) == ([], [])
    assert db.rows("SELECT * FROM harness.account WHERE used <> 0 OR held <> 0") == []
    assert by_drive(db, "scripted")["status"] == "completed"

    unpause(db)
    assert wait_for_all(db) == {"completed": 3, "cancelled": 1}


def test_a_reply_in_flight_is_recorded_and_queued_requests_stay(db, stub):
    define_add(db)
    hold = Hold(Call("add", {"n": 1}))
    model = stub.define_model(db, "agent", [hold, "Done."])
    server = db.value("SELECT server FROM harness.models")
    db.execute(f"ALTER SERVER \"{server}\" OPTIONS (ADD max_in_flight '1')")
    define_agent(db)
    runs = start_many(db, 4)
    stub.wait_for_held()
    calls = "SELECT status, attempts, input_tokens > 0 FROM harness.model_calls ORDER BY 1"
    wait_until(lambda: db.rows(calls) == [("attempted", 1, False)] * 4)

    pause(db)
    wait_until(lambda: db.rows(calls)[1:] == [("intended", 0, False)] * 3)
    hold.release()
    until_waiting(db, *runs)
    until_quiet(db)
    assert db.rows(calls) == [("confirmed", 1, True)] + [("intended", 0, False)] * 3
    assert db.rows("SELECT * FROM harness.account WHERE held <> 0") == []
    assert (len(model.requests), effects(db)) == (1, [])

    unpause(db)
    assert wait_for_all(db) == {"completed": 4}
    assert db.column("SELECT DISTINCT attempts FROM harness.model_calls") == [1]


def test_a_queued_write_is_not_in_doubt(db, office, clerk):
    db.execute("ALTER SERVER office OPTIONS (ADD max_in_flight '1')")
    delay = office.delay("book a")
    first = start(db, plan=[step("a")])
    delay.wait_for_request()
    second, third = (start(db, plan=[step(item)]) for item in "bc")
    wait_until(lambda: db.value("SELECT count(ticket) FROM harness.call WHERE kind = 'http'") == 3)

    pause(db)
    until_waiting(db, second, third)
    delay.release()
    until_waiting(db, first)
    steer(db, "cancel", third)
    assert ending(wait(db, third)) == ("cancelled", "cancelled")
    assert office.books == ["+a"]

    unpause(db)
    assert wait_for_all(db) == {"completed": 2, "cancelled": 1}
    assert actions(db, second, "status, attempts") == [("confirmed", 1)]
    assert office.books == ["+a", "+b"]


def test_approvals_and_compensation_wait(db, office, clerk):
    approved = start(db, plan=[step("a", "risky a")])
    approval = pending(db)["id"]
    cancelled = start(db, plan=[step("b", "book b; wait")])
    clerk.wait_for_silence()

    pause(db)
    steer(db, "approve", approval)
    steer(db, "cancel", cancelled)
    until_waiting(db, approved, cancelled)
    assert office.books == ["+b"]

    unpause(db)
    assert wait_for_all(db) == {"completed": 1, "cancelled": 1}
    assert sorted(office.books) == ["+a", "+b", "-b"]


def test_the_clocks_of_a_run_and_its_parent_stop(db):
    define_add(db)
    barrier = Barrier(db)
    define_agent(db, "helper", [[call("barrier"), call("add", n=1)], "Done."])
    define(db, "tool", "ask", agent="helper", risk="low", description="Helps")
    define_agent(db, replies=[call("ask", goal="Help."), "Done."])
    parent = start(db)
    barrier.wait_for_caller()

    pause(db)
    barrier.open()
    until_waiting(db, parent, parent + 1)
    assert effects(db) == [(parent + 1, 0)]
    spent = db.value("SELECT max(active_ms) FROM harness.run")
    steer(db, "resume", parent, {"max_runtime_minutes": round((spent + 3000) / 60000, 4)})
    time.sleep(3)  # all the runtime that is left, if the clocks were running

    unpause(db)
    assert wait_for_all(db) == {"completed": 2}


@pytest.fixture
def mock(db):
    server = Mock(HANDSHAKE)
    mcp_client.create_server(db, server.url)
    server.add("ping", lambda _: text("ok"))
    yield server
    server.close()
    assert not server.violations, "\n".join(server.violations)


def test_an_mcp_dialogue_stops_before_its_call(db, mock, monkeypatch):
    greeted, go_on = threading.Event(), threading.Event()
    answer = mock.RequestHandlerClass.answer

    def answer_late(exchange, *arguments, **options):
        greeted.set()
        go_on.wait(PATIENCE)
        answer(exchange, *arguments, **options)

    monkeypatch.setattr(mock.RequestHandlerClass, "answer", answer_late)
    define(db, "tool", "ping", server="srv", description="A tool.", risk="low")
    define_agent(db, replies=[call("ping"), "Done."])
    run = start(db)
    assert greeted.wait(PATIENCE)

    pause(db)
    go_on.set()
    until_waiting(db, run)
    with refused("55000", "harness.paused is on"):
        db.execute("SELECT harness.import_tools('srv')")
    assert mock.log == ["server/discover", "initialize"]

    unpause(db)
    assert wait_for_all(db) == {"completed": 1}
    assert actions(db, run, "status, attempts") == [("confirmed", 1)]


def test_a_server_that_starts_paused_sends_nothing(make_cluster, stub):
    db = make_cluster().create_database("shop")
    hold = Hold()
    model = stub.define_model(db, "agent", [hold])
    define_agent(db)
    run = start(db)
    stub.wait_for_held()

    db.cluster.restart("immediate", {"harness.paused": "on"})
    hold.release()
    db = reconnect(db, "shop")
    until_waiting(db, run)
    until_quiet(db)
    assert len(model.requests) == 1

    db.cluster.restart(settings={"harness.paused": "off"})
    assert wait_for_all(reconnect(db, "shop")) == {"completed": 1}
