"""Reads that belong together see the database at one instant."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from cluster import wait_until
from plan_support import TOOLS, complete, define_agent, reach, start
from stub_model import Call

STALL = {"tool": "stall"}
COUNT = {"tool": "count"}
QUERY = {"tool": "query", "args": {"sql": "SELECT count(*) FROM entries"}}
SOURCES = {"allowed_data_sources": ["entries"]}
NOTE = {"tool": "write_note", "args": {"text": "Between two reads."}}
ADD = {"tool": "add", "args": {"n": 2}}


@pytest.fixture(autouse=True)
def alice(db):
    """A role that may use the tools: "query" refuses a superuser."""
    db.execute(TOOLS)
    db.execute(
        """CREATE FUNCTION stall() RETURNS text STABLE RETURN pg_advisory_xact_lock_shared(1)::text;
           SELECT harness.define_tool('stall', function => 'stall');
           GRANT SELECT, INSERT ON entries TO PUBLIC"""
    )
    return db.create_role("alice", "run")


def counts_around_a_write(db, advance, replies, contract=None):
    """Runs the script, and commits a row while "stall" runs. Returns what the reads counted."""
    db.execute("SELECT harness.define_model('agent', replies => %s)", (json.dumps(replies),))
    define_agent(db, "agent", ["stall", "count", "query", "write_note", "add"])
    other = db.connect_as("alice")
    db.execute("SELECT pg_advisory_lock(1)")
    with ThreadPoolExecutor() as pool:
        run = pool.submit(other.value, advance, (SOURCES | (contract or {}),))
        try:
            stalled = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
            wait_until(lambda: db.value(stalled))
            db.execute("INSERT INTO entries VALUES (1)")
        finally:
            db.execute("SELECT pg_advisory_unlock(1)")
        complete(db, run.result())
    return db.column(
        """SELECT coalesce(jsonb_path_query_first(result, '$.**.count'), result)
           FROM harness.actions WHERE tool IN ('count', 'query') ORDER BY id"""
    )


@pytest.fixture(params=["workers", "drive"])
def advance(request):
    """The statement that gets a run going, and returns its id."""
    run = "harness.start('agent', 'Count.', %s)"
    return f"SELECT {run}" if request.param == "workers" else f"SELECT id FROM harness.drive({run})"


def test_context_reads_share_a_snapshot(db, advance):
    contract = {"context": [COUNT, STALL, QUERY, COUNT]}
    assert counts_around_a_write(db, advance, [COUNT, "Done."], contract) == [0, 0, 0, 1]


def test_the_reads_of_one_reply_share_a_snapshot(db, advance):
    replies = [[COUNT, STALL, QUERY, NOTE, {"tool": "unknown"}, COUNT], COUNT, "Done."]
    assert counts_around_a_write(db, advance, replies) == [0, 0, 0, 1]


def test_a_read_after_a_write_in_one_reply_sees_it(db, advance):
    replies = [[STALL, COUNT, ADD, COUNT], "Done."]
    assert counts_around_a_write(db, advance, replies) == [0, 2]


def test_context_is_read_once_and_shown_to_every_step(db, stub):
    model = stub.define_model(db, "agent", [Call("add", {"n": 1}), "Done."], context_tokens=8000)
    define_agent(db, "agent", ["add", "read_artifact"])
    large = {"tool": "document", "args": {"first": 1, "lines": 5000}}
    complete(db, start(db, {"context": [COUNT, large], "plan": [{"step": "A"}, {"step": "B"}]}))

    assert db.value("SELECT count(*) FROM harness.actions WHERE purpose = 'context'") == 2
    name = db.value("SELECT name FROM harness.artifacts WHERE content = document(1, 5000)")
    assert len(model.requests) == 4
    for request in model.requests:
        assert "count {}: 0" in request.text
        assert f'artifact "{name}". To go on' in request.text
        assert request.tokens < 2000


def test_a_failed_context_read_ends_the_run_before_any_model_call(db, stub, alice):
    model = stub.define_model(db, "agent", ["Done."])
    define_agent(db, "agent")
    db.execute("ALTER TABLE entries ADD divisor int; INSERT INTO entries VALUES (1, 0)")
    divide = {"tool": "query", "args": {"sql": "SELECT n / divisor FROM entries"}}
    run = start(alice, SOURCES | {"context": [COUNT, divide]})
    ended = reach(db, run)
    assert (ended["status"], model.requests) == ("failed", [])
    assert "division by zero" in ended["reason"]

    db.execute("INSERT INTO entries VALUES (2, 1); UPDATE entries SET divisor = 1")
    db.execute("SELECT harness.retry(%s)", (run,))
    complete(db, run)
    assert "count {}: 2" in model.requests[0].text
