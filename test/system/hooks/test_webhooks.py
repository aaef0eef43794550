"""Standard Webhooks, as the specification's own library verifies them."""

import base64
import json
from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from books_service import Drop, Reply
from cluster import wait_until
from receivers import define_hook, define_server, everything_kept, first_error, set_mapping, settled
from refund_desk import open_desk, pending
from run_support import by_workers, call, define, define_agent, start, wait
from stub_model import Call
from stub_model import Reply as ModelReply

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
NEXT_SECRET = "whsec_" + base64.b64encode(b"\0the next secret, 25 long").decode()
AWKWARD = 'Zoë said "<b>\\n</b>"\n\t😀 \u2028'


@pytest.fixture(autouse=True)
def receiver(db, books):
    books.route("POST", "/in", lambda _: Reply(status=204))
    define_server(db, "webhook", f"{books.url}/in", api_key=SECRET)


def verified(request, secret=SECRET):
    return Webhook(secret).verify(request.body, request.headers)


def complete_run(db, answer="Done.", **contract):
    define_hook(db, "webhook", "run.completed")
    define_agent(db, replies=[answer])
    return by_workers(db, **contract)


def test_ended_run(db, books):
    run = complete_run(db, AWKWARD + ".", tenant_id="acme", task_id="t-1")
    [delivery] = settled(db)
    [request] = books.requests
    payload = verified(request)

    assert delivery["status"] == "delivered"
    assert payload["type"] == "run.completed"
    assert datetime.fromisoformat(payload["timestamp"]) == run["finished_at"]
    assert payload["data"] == {
        "event": {
            "id": delivery["event_id"],
            "run_id": run["id"],
            "type": "run.completed",
            "data": {"status": "completed"},
            "created_at": payload["timestamp"],
            "agent": "agent",
            "tenant_id": "acme",
            "task_id": "t-1",
        },
        "run": {
            "id": run["id"],
            "status": "completed",
            "answer": AWKWARD + ".",
            "tokens": run["tokens"],
        },
    }
    assert SECRET.removeprefix("whsec_") not in repr(request)
    with pytest.raises(WebhookVerificationError):
        verified(request, NEXT_SECRET)
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(request.body + b" ", request.headers)


def test_signature_is_that_of_the_known_vector(db, books):
    sign = Webhook(SECRET).sign
    known = sign("msg_1", datetime.fromtimestamp(1700000000, UTC), '{"a":1}')
    assert known == "v1,AMaOha7DUT/0J0JMycRuYOBSvbx3WtwLd2khXXbaVj4="

    complete_run(db)
    settled(db)
    [request] = books.requests
    sent_at = datetime.fromtimestamp(int(request.headers["webhook-timestamp"]), UTC)
    expected = sign(request.headers["webhook-id"], sent_at, request.body)
    assert request.headers["webhook-signature"] == expected


def test_receiver_can_act_on_an_approval(db, stub, books):
    change = Call("change_plan", {"customer_id": 5, "new_plan": AWKWARD})
    open_desk(db, stub, [ModelReply("They asked.", [change]), "Done."])
    define_hook(db, "webhook", "approval.*", "action.confirmed")
    run = start(db, "desk")
    row = pending(db)
    settled(db)

    asked = verified(books.requests[0])["data"]["approval"]
    assert datetime.fromisoformat(asked.pop("expires_at")) == row["expires_at"]
    columns = ("id", "status", "requested_action", "kind", "risk_tier", "reason", "args", "diff")
    assert asked == {column: row[column] for column in columns}
    assert asked["diff"][0]["changes"] == {"plan": ["monthly", AWKWARD]}

    db.execute("SELECT harness.approve(%s, actor => 'maria')", (asked["id"],))
    assert wait(db, run)["status"] == "completed"
    settled(db, 3)
    by_type = {payload["type"]: payload["data"] for payload in map(verified, books.requests)}
    assert by_type["approval.approved"]["approval"]["actor"] == "maria"
    assert by_type["action.confirmed"]["action"]["args"] == row["args"]
    assert len({request.headers["webhook-id"] for request in books.requests}) == 3


def test_unresolved_run_names_its_action(db, books):
    books.define_server(db, "api")
    books.route("POST", "/pay", lambda _: {})
    books.next("POST", "/pay", Drop())
    define(db, "tool", "pay", server="api", path="/pay", risk="low")
    define_agent(db, replies=[[call("pay")], "Done."])
    define_hook(db, "webhook", "run.unresolved")
    start(db)
    settled(db)

    [entry] = verified(books.requests[-1])["data"]["run"]["unresolved"]
    assert entry["action_id"] == db.value("SELECT id FROM harness.actions WHERE status = 'unknown'")


def test_retry_keeps_the_id_and_is_signed_anew(db, books):
    books.next("POST", "/in", Reply(status=400, headers={"Retry-After": "1"}))
    complete_run(db)
    [delivery] = settled(db)
    first, second = books.requests

    assert (delivery["status"], delivery["attempts"]) == ("delivered", 2)
    assert verified(first) == verified(second)
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    assert "." not in first.headers["webhook-id"]
    assert int(first.headers["webhook-timestamp"]) < int(second.headers["webhook-timestamp"])


def test_rotation_from_a_file(db, books):
    path = db.cluster.write_file("secrets", f"{NEXT_SECRET.rstrip('=')}  {SECRET}\n")
    set_mapping(db, "webhook", api_key_file=str(path))
    complete_run(db)
    settled(db)
    [request] = books.requests

    assert verified(request, SECRET) == verified(request, NEXT_SECRET)
    assert len(request.headers["webhook-signature"].split(" ")) == 2


def test_gone_is_final_and_quotes_no_secret(db, books):
    books.next("POST", "/in", Reply(f"No endpoint has {SECRET}".encode() + b"\xff", 410))
    complete_run(db)
    [delivery] = settled(db)

    assert (delivery["status"], delivery["reason_code"]) == ("failed", "gone")
    assert "status 410: No endpoint has whsec_[redacted]" in delivery["error"]
    assert len(books.requests) == 1
    assert SECRET.removeprefix("whsec_") not in everything_kept(db)


def test_redirect_is_no_delivery(db, books):
    books.route("POST", "/in", lambda _: Reply(status=307, headers={"Location": "/elsewhere"}))
    complete_run(db)
    assert "status 307" in first_error(db)
    assert {request.path for request in books.requests} == {"/in"}


@pytest.mark.parametrize(
    ("mapping", "error"),
    [
        ({}, "needs a user mapping with a key"),
        ({"api_key": "hush1234"}, 'is not "whsec_" followed by base64'),
        ({"api_key": f"{SECRET} whsec_hush!"}, 'is not "whsec_" followed by base64'),
        ({"url": "http://127.0.0.1/hush"}, "does not begin with"),
    ],
)
def test_nothing_goes_unsigned(db, books, mapping, error):
    set_mapping(db, "webhook", **mapping)
    complete_run(db)
    assert error in first_error(db)
    assert books.requests == []
    assert "hush" not in everything_kept(db)


def test_large_values_are_left_out_whole(db, books):
    define_hook(db, "webhook", "run.completed")
    define_agent(db, replies=[json.dumps({"text": "é" * 15000})])
    by_workers(db, output_schema={"type": "object"})
    [request] = wait_until(lambda: books.requests)
    data = verified(request)["data"]

    assert len(request.body) <= 20000
    assert sorted(data["omitted"]) == ["run.answer", "run.output"]
    assert sorted(data["run"]) == ["id", "status", "tokens"]
