"""What the tests of plans, child runs and context share."""

import itertools

from cluster import wait_until

TOOLS = """
    CREATE TABLE entries (n int);
    CREATE FUNCTION add_entry(n int) RETURNS int
        BEGIN ATOMIC INSERT INTO entries VALUES (n) RETURNING n; END;
    CREATE FUNCTION count_entries() RETURNS int STABLE RETURN (SELECT count(*) FROM entries);
    -- Numbered lines of 39 bytes each.
    CREATE FUNCTION document(first int, lines int) RETURNS text STABLE RETURN (
        SELECT string_agg(format(E'line %s of the text that goes on é\\n', to_char(n, 'FM00000')),
                          '')
        FROM generate_series(first, first + lines - 1) n);
    SELECT harness.define_tool('add', function => 'add_entry', risk => 'low'),
           harness.define_tool('add_gated', function => 'add_entry', risk => 'high'),
           harness.define_tool('count', function => 'count_entries'),
           harness.define_tool('document', function => 'document');
"""


def define_agent(db, name, tools=(), instructions=None):
    """An agent on the model of the same name."""
    db.execute(
        "SELECT harness.define_agent(%s, %s, %s, %s::text[])",
        (name, name, instructions, list(tools)),
    )


def start(db, contract=None, agent="agent"):
    return db.value("SELECT harness.start(%s, 'Do the job.', %s)", (agent, contract))


def reach(db, run, *statuses):
    """The run's row, once it has one of these statuses or has ended."""
    query = """SELECT * FROM harness.runs
               WHERE id = %s AND (status = ANY (%s::text[]) OR finished_at IS NOT NULL)"""
    return wait_until(lambda: db.records(query, (run, list(statuses))), timeout=240)[0]


def complete(db, run):
    ended = reach(db, run)
    assert ended["status"] == "completed", ended["reason"]
    return ended


def approve_next(db):
    pending = "SELECT id FROM harness.approvals WHERE status = 'pending'"
    db.execute("SELECT harness.approve(%s)", wait_until(lambda: db.column(pending))[:1])


def asks_for_summary(request):
    return request.system.startswith("You summarise")


def with_summaries(act, summarise="Nothing of note."):
    """Answers a request for a summary with `summarise`, and any other with `act`."""
    return lambda request: summarise if asks_for_summary(request) else act


def by_count(answer):
    """Responds with answer(n) to its request n, counted from 0, which a summary does not reset."""
    served = itertools.count()
    return lambda request: answer(next(served))


def acting_requests(model):
    return [request for request in model.requests if not asks_for_summary(request)]
