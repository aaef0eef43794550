"""The competitor-pricing example, through psql and the workers."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from books_service import Reply
from example_support import EXAMPLES, Example
from run_support import by_workers, define, wait
from stub_model import Call

with_shops = pytest.mark.parametrize("example", ["competitor-pricing/shops.py"], indirect=True)
STALE_PAGE = "<h1>Globex Team</h1><p>$29 a month</p>"
READ_BOTH = [Call("read_prices", {"shop": shop}) for shop in ["acme", "globex"]]


@with_shops
def test_the_commands_of_the_readme(db, example):
    example.play("model", "setup", "run", "reject", "run", "approve")

    assert db.rows("SELECT status, answer FROM harness.runs ORDER BY id") == [
        ("completed", "acme: $49 a month. globex: no current price."),
        ("completed", "acme: $49 a month. globex: $29 a month."),
    ]
    assert sorted(example.books()) == ["acme", "acme", "globex", "globex"]


@with_shops
def test_a_fresh_page_needs_nobody(db, example):
    example.play("model", "setup")

    assert by_workers(db, "pricing", input={"shops": ["acme"]})["answer"] == "acme: $49 a month."
    assert db.rows("SELECT * FROM harness.approvals") == []


@with_shops
@pytest.mark.parametrize("verb", ["approve", "reject"])
def test_the_model_sees_a_stale_page_only_if_a_person_approves(db, stub, example, verb):
    model = stub.define_model(db, "pricing_model", lambda r: "Done." if r.turn else READ_BOTH)
    example.play("setup")
    reader = stub.define_model(db, "reader", lambda _: "Noted.")
    define(db, "agent", "reader", model="reader")

    run = by_workers(db, "pricing", thread_id="prices")
    assert run["status"] == "waiting_for_approval"
    [approval] = db.records("SELECT * FROM harness.approvals")
    assert (approval["kind"], approval["args"]) == ("result", {"shop": "globex"})
    assert approval["diff"]["result"] == STALE_PAGE
    assert "not dated within the last 7 days" in approval["reason"]
    assert len(model.requests) == 1

    # A later run of the thread is given the history, both before the decision and after it.
    assert by_workers(db, "reader", thread_id="prices")["status"] == "completed"
    assert "$29" not in reader.requests[-1].text
    db.execute(f"SELECT harness.{verb}(%s, 'I have looked.')", (approval["id"],))
    assert wait(db, run["id"])["status"] == "completed"
    _, stale = model.requests[-1].results
    assert ("$29" if verb == "approve" else "I have looked.") in stale.text
    assert by_workers(db, "reader", thread_id="prices")["status"] == "completed"
    for request in [model.requests[-1], reader.requests[-1]]:
        assert "$49" in request.text
        assert ("$29" in request.text) == (verb == "approve")
    assert sorted(example.books()) == ["acme", "globex"]


def days_ago(days):
    return format_datetime(datetime.now(UTC) - timedelta(days), usegmt=True)


@pytest.mark.parametrize(
    ("modified", "status", "answer"),
    [
        pytest.param(days_ago(6), "completed", "acme: $5 a month.", id="six days"),
        pytest.param(days_ago(8), "waiting_for_approval", None, id="eight days"),
        pytest.param(days_ago(-1), "waiting_for_approval", None, id="future"),
        pytest.param(None, "waiting_for_approval", None, id="undated"),
        pytest.param("lately", "completed", "acme: no current price.", id="unreadable"),
    ],
)
def test_only_a_recent_date_passes(db, books, modified, status, answer):
    headers = {"Last-Modified": modified} if modified else {}
    books.route("GET", "/acme/pricing", lambda _: Reply({"pro": "$5 a month"}, headers=headers))
    Example(db, EXAMPLES / "competitor-pricing", books.url).play("model", "setup")

    run = by_workers(db, "pricing", input={"shops": ["acme"]})
    assert (run["status"], run["answer"]) == (status, answer)


def test_a_stale_page_is_no_evidence_for_a_criterion(db, books):
    stale = Reply({"passed": True}, headers={"Last-Modified": days_ago(61)})
    books.route("GET", "/acme/pricing", lambda _: stale)
    define(db, "model", "pricing_model", replies='["Unchanged."]')
    Example(db, EXAMPLES / "competitor-pricing", books.url).play("setup")
    criterion = {"text": "Acme agrees", "tool": "read_prices", "args": {"shop": "acme"}}

    run = by_workers(db, "pricing", success_criteria=[criterion])
    assert run["status"] == "waiting_for_approval"
    assert db.column("SELECT kind FROM harness.approvals") == ["result"]
