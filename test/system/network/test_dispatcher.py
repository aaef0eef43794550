"""The dispatcher: limits, turns, broken connections, and its own end."""

import gzip
import resource
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest

import run_support
from cluster import ROOT, wait_until
from endpoint_support import define, ended, failure, run_once, start, wait_for_no_server
from stub_model import Half, Hold, Raw, in_order

DISPATCHER = "FROM pg_stat_activity WHERE backend_type = 'harness dispatcher'"


def wait_for_load(db, in_flight, waiting):
    load = f"{in_flight} in flight, {waiting} waiting"
    wait_until(lambda: db.column(f"SELECT query {DISPATCHER}") == [load], message=load)


def start_many(db, count, goal="Go.", **contract):
    query = "SELECT harness.start('m', %s, %s) FROM generate_series(1, %s)"
    db.execute(query, (goal, contract, count))


def wait_for_completed(db, count):
    query = "SELECT count(*) FROM harness.runs WHERE status = 'completed'"
    wait_until(lambda: db.value(query) == count, message=f"{count} completed runs")


def database_with_open_files(make_cluster, soft, hard):
    cluster = make_cluster()
    cluster.stop()
    script = [ROOT / "scripts/cluster", "-d", cluster.directory, "start"]
    limited = f'ulimit -Sn {soft} && ulimit -Hn {hard} && exec "$@"'
    subprocess.run(["bash", "-c", limited, "bash", *script], check=True)
    return cluster.create_database()


def test_timeout(db, stub):
    define(db, stub, Hold(), server={"timeout": "100 ms"})
    assert "timed out" in failure(db)
    wait_for_load(db, 0, 0)


def test_refused_connection_costs_nothing(db, stub):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        define(db, stub, ["Done."], server={"url": f"http://127.0.0.1:{closed.getsockname()[1]}"})
        run = run_once(db)
    assert (run["status"], run["tokens"]) == ("failed", 0)
    assert "connect" in run["reason"]


def test_cut_off_reply_is_charged(db, stub):
    define(db, stub, Half())
    run = run_once(db)
    assert run["status"] == "failed"
    assert run["tokens"] > 0


def test_connection_is_reused_but_nothing_is_resent(db, stub):
    def hang_up(request):
        stub.connections[0].shutdown(socket.SHUT_RDWR)
        return "Nobody reads this."

    wait_for_no_server(db)
    model = define(db, stub, in_order("First.", "Second.", hang_up, "Sent twice."))
    assert [run_once(db)["answer"] for _ in range(2)] == ["First.", "Second."]
    assert len(stub.connections) == 1

    run = run_once(db)
    assert run["status"] == "failed"
    assert run["tokens"] > 0, "the model may have read it"
    assert len(model.requests) == 3


def test_large_request_goes_at_once(db, stub):
    model = define(db, stub, ["Done."], context_tokens=2_000_000)
    goal = "".join(f"{number} " for number in range(200_000))
    assert ended(db, start(db, goal))["status"] == "completed"
    assert goal.strip() in model.requests[0].text
    assert "expect" not in model.requests[0].headers


def test_reply_size_limit(db, stub):
    db.cluster.configure({"harness.max_reply_size": "64kB"})
    model = define(db, stub, ["x" * 60_000])
    assert run_once(db)["answer"] == "x" * 60_000
    for answer in [
        "x" * 70_000,
        Raw(gzip.compress(b" " * 1_000_000), headers={"Content-Encoding": "gzip"}),
    ]:
        model.respond = answer
        assert "larger than 65536 bytes" in failure(db)


def test_more_requests_than_the_usual_descriptor_limit(make_cluster, stub):
    count = 1200
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < 2 * count:
        pytest.skip(f"the hard limit on open files is only {hard}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * count), hard))  # for the stub
    db = database_with_open_files(make_cluster, 1024, 2 * count)

    hold = Hold()
    model = define(db, stub, hold)
    start_many(db, count)
    stub.wait_for_held(count)
    hold.release()
    wait_for_completed(db, count)
    assert len(model.requests) == count


def test_requests_wait_for_descriptors(make_cluster, stub):
    db = database_with_open_files(make_cluster, 200, 200)
    hold = Hold()
    define(db, stub, hold)
    define(db, stub, ["Done."], name="other")
    start_many(db, 300, budget={"max_retries": 0})
    stub.wait_for_held(100)
    assert run_once(db, "other")["status"] == "completed"
    assert len(stub.held) < 200
    hold.release()
    wait_for_completed(db, 301)


def test_max_in_flight_is_never_exceeded(db, stub):
    hold = Hold()
    room = threading.Semaphore(3)

    def respond(request):
        assert room.acquire(blocking=False), "a fourth request is in flight"
        stub.hold(hold)
        room.release()
        return "Done."

    define(db, stub, respond, server={"max_in_flight": 3})
    define(db, stub, ["Done."], name="other")
    start_many(db, 60)
    wait_for_load(db, 3, 57)
    assert run_once(db, "other")["status"] == "completed"
    hold.release()
    wait_for_completed(db, 61)


def test_tenants_take_turns_and_priority_counts_within_one(db, stub):
    hold = Hold()
    model = define(db, stub, hold, server={"max_in_flight": 1})
    start_many(db, 50, "bulk", tenant_id="big", priority=1)
    wait_for_load(db, 1, 49)
    start(db, "urgent", tenant_id="big", priority=2)
    start(db, "modest", tenant_id="small")
    wait_for_load(db, 1, 51)
    hold.release()
    wait_for_completed(db, 52)

    goals = ["bulk", "urgent", "modest", "bulk"]
    assert all(goal in request.text for goal, request in zip(goals, model.requests, strict=False))


def test_cancel_frees_a_slot_and_withdraws_a_waiting_request(db, stub):
    model = define(db, stub, in_order(Hold(), "Done."), server={"max_in_flight": 1})
    sent = start(db)
    stub.wait_for_held()
    withdrawn, last = start(db, "withdrawn"), start(db)
    wait_for_load(db, 1, 2)

    db.execute("SELECT harness.cancel(%s)", (withdrawn,))
    wait_for_load(db, 1, 1)
    db.execute("SELECT harness.cancel(%s)", (sent,))
    assert ended(db, last)["status"] == "completed"
    assert len(model.requests) == 2
    assert ended(db, withdrawn)["tokens"] == 0


def test_terminated_dispatcher_loses_only_what_was_in_flight(db, stub):
    model = define(db, stub, Hold(), server={"max_in_flight": 4})
    start_many(db, 10)
    wait_for_load(db, 4, 6)
    stub.wait_for_held(4)
    model.respond = "Done."
    db.execute(f"SELECT pg_terminate_backend(pid) {DISPATCHER}")

    wait_for_completed(db, 10)
    assert len(model.requests) == 14
    attempts = db.column("SELECT attempts FROM harness.model_calls ORDER BY attempts")
    assert attempts == [1] * 6 + [2] * 4


def test_held_request_survives_what_goes_on_beside_it(db, stub):
    hold = Hold()
    model = define(db, stub, hold)
    run = start(db)
    stub.wait_for_held()

    # Dropping a database waits until every process has answered a barrier.
    db.execute("SET statement_timeout = '60s'")
    db.execute("CREATE DATABASE other")
    db.execute("DROP DATABASE other")
    db.execute(f"SELECT pg_cancel_backend(pid) {DISPATCHER}")
    db.execute(
        """SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
           WHERE backend_type = 'harness executor'"""
    )

    hold.release()
    assert ended(db, run)["status"] == "completed"
    assert len(model.requests) == 1


def test_dropped_database_leaves_no_request(db, stub):
    doomed = db.cluster.create_database("doomed")
    define(doomed, stub, Hold(), server={"max_in_flight": 1})
    start_many(doomed, 3)
    wait_for_load(db, 1, 2)
    db.execute("DROP DATABASE doomed (FORCE)")
    wait_for_load(db, 0, 0)


@pytest.mark.parametrize(("idempotent", "connections"), [(False, 3), (True, 1)])
def test_a_write_that_cannot_be_repeated_takes_no_idle_connection(
    db, books, idempotent, connections
):
    """A server may close one as the request sets out, which would leave the write unknown."""
    books.define_server(db, "office")
    for name, method, options in [
        ("look", "GET", {}),
        ("book", "POST", {"idempotent": idempotent, "repeatable": True}),
    ]:
        books.route(method, f"/{name}", lambda request: {})
        route = {"server": "office", "method": method, "path": f"/{name}"}
        run_support.define(db, "tool", name, **route, risk="low", **options)
    calls = [run_support.call(name) for name in ("look", "book", "look", "book")]
    run_support.define_agent(db, replies=[*calls, "Done."])

    assert run_support.actions(db, run_support.by_workers(db)) == [("confirmed", None)] * 4
    assert len({request.port for request in books.requests}) == connections


# libcurl copies this header of every request, and cannot while the file FLAG exists.
FAILING_STRDUP = """
    #include <string.h>
    #include <unistd.h>

    char *strdup(const char *text)
    {
        if (strcmp(text, "Expect:") == 0 && access(FLAG, F_OK) == 0)
            return NULL;
        return strndup(text, strlen(text));
    }"""


def test_libcurl_waits_for_memory(make_cluster, stub):
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        Path(directory).chmod(0o755)
        library, flag = Path(directory, "failing_strdup.so"), Path(directory, "flag")
        build = ["cc", "-shared", "-fPIC", f'-DFLAG="{flag}"', "-o", library, "-x", "c", "-"]
        subprocess.run(build, input=FAILING_STRDUP, text=True, check=True)
        db = make_cluster(wrapper=["env", f"LD_PRELOAD={library}"]).create_database()
        if library.name not in db.value("SELECT pg_read_file('/proc/self/maps')"):
            pytest.skip("the sanitizer's libraries are preloaded instead")

        model = define(db, stub, ["Done."])
        flag.touch()
        run = start(db, budget={"max_retries": 0})
        reason = "SELECT reason FROM harness.runs WHERE id = %s"
        wait_until(lambda: "Out of memory" in (db.value(reason, (run,)) or ""))
        flag.unlink()
        assert ended(db, run)["status"] == "completed"
        assert len(model.requests) == 1
