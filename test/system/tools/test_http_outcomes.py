"""Writes whose replies are late or lost, counted in the receiver's own books."""

import socket

import pytest

from books_service import Drop, Lose, Reply, Stall
from cluster import wait_until
from run_support import (
    actions,
    by_workers,
    call,
    define,
    define_agent,
    reconnect,
    refused,
    start,
    start_many,
    status,
    wait,
    wait_for_all,
)
from stub_model import Call

AT_ONCE = {"Retry-After": "0"}
RECONCILED = {"reconcile": "find", "confirmed_if": "exists($.id)", "failed_if": "$.status == 404"}


class Payments:
    """The tool refund(amount) under a cap of 200, and find(idempotency_key)."""

    def __init__(self, db, books, **options):
        self.db = db
        self.books = books
        books.define_server(db, "payments")
        books.route("POST", "/refunds", self.refund, honours_keys=options.get("idempotent", False))
        books.route("GET", "/refunds/{key}", self.find)
        path = "/refunds/{idempotency_key}"
        define(db, "tool", "find", server="payments", method="GET", path=path)
        schema = {"type": "object", "properties": {"amount": {"type": "integer"}}}
        options = {"path": "/refunds", "input_schema": schema, "risk": "low"} | options
        define(db, "tool", "refund", server="payments", **options)
        define(db, "budget", "cap", max=200, measure="args.amount", tools=["refund"])
        define_agent(db, replies=[call("refund", amount=60), "Done."])

    def refund(self, request):
        return {"id": request.key}

    def find(self, request):
        found = [effect for effect in self.books.effects if effect.key == request.params["key"]]
        return self.refund(found[0]) if found else Reply({"error": "not found"}, 404)

    def next(self, *mishaps):
        self.books.next("POST", "/refunds", *mishaps)

    def stalled(self):
        """Starts a run; returns it and the stall once its refund has been carried out."""
        stall = Stall()
        self.next(stall)
        run = start(self.db)
        wait_until(stall.arrived.is_set, message="the refund")
        return run, stall

    @property
    def sent(self):
        return [request for request in self.books.requests if request.method == "POST"]

    def action(self):
        query = "SELECT * FROM harness.actions WHERE tool = 'refund' ORDER BY id LIMIT 1"
        return self.db.record(query)

    def account(self):
        """Used and held."""
        return self.db.rows("SELECT used, held FROM harness.budget_usage WHERE budget = 'cap'")[0]


def test_a_write_that_was_not_sent_is_tried_again_and_then_fails(db, books):
    payments = Payments(db, books)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        db.execute(f"ALTER SERVER payments OPTIONS (SET url '{url}')")
        run = by_workers(db, budget={"max_retries": 1})
    assert actions(db, run, "status, reason_code, attempts") == [("failed", "not_sent", 2)]
    assert payments.account() == (0, 0)


def test_a_refusal_frees_the_hold_and_a_rate_limit_is_waited_out(db, books):
    payments = Payments(db, books)
    payments.next(Reply(status=409), Reply(b"", 429, AT_ONCE))
    assert actions(db, by_workers(db), "status, attempts") == [("failed", 1)]
    assert payments.account() == (0, 0)
    assert actions(db, by_workers(db), "status, attempts") == [("confirmed", 2)]
    assert payments.account() == (60, 0)
    assert len(books.effects) == 1


@pytest.mark.parametrize(
    ("mishap", "code"),
    [
        (Lose, "connection_broken"),
        (lambda: Lose(Reply(status=502)), "server_error"),
        (Stall, "timeout"),
    ],
    ids=["closed", "502", "late"],
)
def test_a_write_in_doubt_is_not_sent_again(db, books, mishap, code):
    payments = Payments(db, books, timeout="1 s" if code == "timeout" else None)
    payments.next(mishap())
    run = by_workers(db)
    assert run["status"] == "unresolved"
    assert actions(db, run) == [("unknown", code)]
    assert payments.account() == (0, 60)
    assert len(payments.sent) == 1


def test_an_idempotent_write_is_sent_again_unchanged(db, books):
    payments = Payments(db, books, idempotent=True)
    payments.next(Lose(), Reply(b"", 409, AT_ONCE), Reply(b"", 503, AT_ONCE))
    assert actions(db, by_workers(db), "status, attempts") == [("confirmed", 4)]
    assert len({(request.key, request.body) for request in payments.sent}) == 1
    assert len(books.effects) == 1
    assert payments.account() == (60, 0)


@pytest.mark.parametrize(("second", "outcome"), [(401, "unknown"), (402, "failed")])
def test_only_a_clear_refusal_ends_the_doubt(db, books, second, outcome):
    payments = Payments(db, books, idempotent=True)
    payments.next(Reply(b"", 503, AT_ONCE), Reply(status=second))
    assert actions(db, by_workers(db), "status") == [(outcome,)]


def test_a_read_is_always_sent_again(db, books):
    Payments(db, books)
    books.next("GET", "/refunds/{key}", Drop(), Reply({"id": 1}))
    define_agent(db, replies=[call("find", idempotency_key="k"), "Done."])
    assert actions(db, by_workers(db), "status, attempts") == [("confirmed", 2)]


@pytest.mark.parametrize(
    ("mishap", "outcome", "used"), [(Lose, "confirmed", 60), (Drop, "failed", 0)]
)
def test_the_receiver_is_asked(db, books, mishap, outcome, used):
    payments = Payments(db, books, **RECONCILED)
    payments.next(mishap())
    assert by_workers(db)["status"] == "completed"
    action = payments.action()
    assert (action["status"], action["resolved_by"]) == (outcome, "reconcile")
    assert payments.account() == (used, 0)
    assert len(payments.sent) == 1


@pytest.mark.parametrize(
    "answer",
    [Reply(b"{"), *(Reply(status=status) for status in (500, 401, 400, 302))],
    ids=["cut", "500", "401", "400", "302"],
)
def test_no_answer_from_the_receiver_is_no_proof(db, books, answer):
    payments = Payments(db, books, **RECONCILED | {"failed_if": "!exists($.id)"})
    payments.next(Lose())
    books.next("GET", "/refunds/{key}", answer)
    assert by_workers(db, budget={"max_retries": 0})["status"] == "unresolved"
    assert payments.account() == (0, 60)


@pytest.mark.parametrize(
    ("refusal", "options", "outcome"), [(404, {}, "unknown"), (422, RECONCILED, "confirmed")]
)
def test_a_resend_refused_because_the_first_worked(db, books, refusal, options, outcome):
    payments = Payments(db, books, idempotent=True, **options)
    payments.next(Lose(), Reply(status=refusal))
    by_workers(db)
    assert len(books.effects) == 1
    assert payments.action()["status"] == outcome


def test_an_approval_does_not_outlive_its_tools_definition(db, books):
    payments = Payments(db, books, risk="high")
    run = by_workers(db)["id"]
    schema = {"type": "object", "properties": {"amount": {"type": "integer"}}}
    define(db, "tool", "refund", server="payments", path="/payouts", input_schema=schema)
    db.execute("SELECT harness.approve(id) FROM harness.approvals")

    assert wait(db, run)["status"] == "waiting_for_approval"
    assert db.column("SELECT status FROM harness.approvals ORDER BY id") == ["stale", "pending"]
    assert not payments.sent


def test_only_the_tools_approver_releases_a_withheld_result(db, books):
    db.execute("CREATE FUNCTION never() RETURNS boolean RETURN false")
    db.create_role("legal")
    Payments(db, books, approver="legal")
    define(db, "guard", "look", function="never", tools=["refund"], stage="after", on_fail="ask")
    assert by_workers(db)["status"] == "waiting_for_approval"

    with refused("42501", "permission denied for approval"):
        db.create_role("bob", "approve").execute(
            "SELECT harness.approve(id) FROM harness.approvals"
        )


@pytest.mark.parametrize(("outcome", "used"), [("confirmed", 60), ("failed", 0)])
def test_a_person_resolves(db, books, stub, outcome, used):
    payments = Payments(db, books)
    model = stub.define_model(db, "agent", [Call("refund", {"amount": 60}), "Done."])
    payments.next(Lose() if used else Drop())
    alice, bob = db.create_role("alice", "run", "monitor"), db.create_role("bob", "approve")
    run = by_workers(alice)
    resolve = "SELECT harness.resolve(%s, %s, %s)"
    action = payments.action()["id"]
    result = {"id": "found-by-hand"} if used else None

    with refused("42501"):
        alice.execute(resolve, (action, outcome, result))
    with refused("22023"):
        bob.execute(resolve, (action, "maybe", None))
    assert len(model.requests) == 1
    bob.execute(resolve, (action, f" {outcome.title()}", result))
    with refused("55000"):
        bob.execute(resolve, (action, outcome, result))

    assert wait(db, run["id"])["status"] == "completed"
    assert actions(db, run, "status, resolved_by") == [(outcome, "person")]
    assert ("found-by-hand" if used else "no effect") in model.requests[-1].last.text
    assert payments.account() == (used, 0)
    assert len(payments.sent) == 1


def test_a_guard_sees_attempted_and_unknown_calls(db, books):
    payments = Payments(db, books)
    db.execute("""CREATE FUNCTION first() RETURNS boolean
                  RETURN NOT EXISTS (SELECT FROM harness.calls_of('refund'))""")
    define(db, "guard", "once", function="first", tools=["refund"])
    alice = db.create_role("alice", "run")

    run, _ = payments.stalled()
    assert actions(db, by_workers(alice)) == [("blocked", "guard")]
    end_dispatcher(db)
    assert wait(db, run)["status"] == "unresolved"
    assert actions(db, by_workers(alice)) == [("blocked", "guard")]
    assert len(payments.sent) == 1


def end_dispatcher(db):
    [pid] = db.cluster.worker_pids("dispatcher")
    db.execute("SELECT pg_terminate_backend(%s)", (pid,))


def test_cancel_waits_to_learn_what_a_write_did(db, books):
    payments = Payments(db, books)
    run, stall = payments.stalled()
    db.execute("SELECT harness.cancel(%s)", (run,))
    assert status(db, run) != "cancelled"
    stall.release()
    assert wait_for_all(db) == {"cancelled": 1}
    assert actions(db, run) == [("confirmed", None)]
    assert payments.account() == (60, 0)


def test_cancel_does_not_hide_an_unknown_outcome(db, books):
    payments = Payments(db, books)
    payments.next(Lose())
    run = by_workers(db)["id"]
    db.execute("SELECT harness.cancel(%s)", (run,))
    assert wait(db, run)["status"] == "unresolved"
    assert payments.account() == (0, 60)
    db.execute("SELECT harness.resolve(%s, 'confirmed')", (payments.action()["id"],))
    assert wait_for_all(db) == {"cancelled": 1}


@pytest.mark.parametrize("blow", ["dispatcher", "crash"])
def test_writes_in_flight_when_a_process_ends(db, books, blow):
    """One write that has ended, and one of each kind that is still in flight."""
    Payments(db, books)
    kinds = {"done": {}, "keyed": {"idempotent": True}, "asked": RECONCILED, "plain": {}}
    stalls = {kind: Stall() for kind in kinds}
    for kind, options in kinds.items():
        books.route("POST", f"/{kind}", lambda request: {"id": request.key}, kind == "keyed")
        books.next("POST", f"/{kind}", stalls[kind])
        define(db, "tool", kind, server="payments", path=f"/{kind}", risk="low", **options)
        define_agent(db, kind, [call(kind), "Done."])
    runs = [start(db, kind) for kind in kinds]
    wait_until(lambda: all(stall.arrived.is_set() for stall in stalls.values()))
    stalls["done"].release()
    wait_until(lambda: ("confirmed", None) in actions(db, runs[0]))

    if blow == "dispatcher":
        end_dispatcher(db)
    else:
        database = db.info.dbname
        db.cluster.kill(*db.cluster.worker_pids("dispatcher"))
        db = reconnect(db, database)

    def made():
        return [
            actions(db, run, "status, result ->> 'id' = idempotency_key::text")[0] for run in runs
        ]

    wait_until(lambda: made() == [("confirmed", True)] * 3 + [("unknown", None)])
    assert wait(db, runs[-1])["status"] == "unresolved"
    assert sorted(effect.path for effect in books.effects) == sorted(f"/{kind}" for kind in kinds)


@pytest.mark.parametrize(
    "recovery", [{}, {"idempotent": True}, RECONCILED], ids=["person", "resend", "reconcile"]
)
def test_the_refund_cap_holds_when_replies_get_lost(db, books, recovery):
    payments = Payments(db, books, **recovery)
    payments.next(Lose(), Lose(), Lose())
    runs = [wait(db, run) for run in start_many(db, 20)]

    assert sum(effect.json["amount"] for effect in books.effects) == 180
    assert sum(run["status"] == "unresolved" for run in runs) == (0 if recovery else 3)
    assert payments.account() == ((180, 0) if recovery else (0, 180))
    db.execute(
        "SELECT harness.resolve(id, 'confirmed') FROM harness.actions WHERE status = 'unknown'"
    )
    wait_for_all(db)
    assert payments.account() == (180, 0)
    assert len(books.effects) == 3
