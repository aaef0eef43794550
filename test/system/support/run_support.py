"""What the tests of runs, workers and roles share."""

import json
from contextlib import contextmanager

import psycopg
import pytest

from cluster import wait_until

ENDED = ("completed", "failed", "cancelled")


def call(tool, **args):
    """A call in a model's scripted replies."""
    return {"tool": tool, "args": args}


def holding(**properties):
    """The JSON Schema of an object with these properties."""
    return {"type": "object", "properties": properties}


def define_tool(db, signature, body, returns="text", traits="", **options):
    """A low-risk tool, and its function in PL/pgSQL; `body` goes between BEGIN and END."""
    name = signature.partition("(")[0]
    db.execute(
        f"CREATE FUNCTION {signature} RETURNS {returns} LANGUAGE plpgsql {traits}"
        f" AS $body$ BEGIN {body} END $body$"
    )
    define(db, "tool", name, **{"function": name, "risk": "low"} | options)


def define(db, kind, name, **options):
    named = "".join(f", {key} => %s" for key in options)
    db.execute(f"SELECT harness.define_{kind}(%s{named})", (name, *options.values()))


def define_agent(db, name="agent", replies=None, **options):
    """An agent with every tool so far, and the model of its own name, scripted if `replies`."""
    if replies is not None:
        define(db, "model", name, replies=json.dumps(replies))
    tools = db.column("SELECT name FROM harness.definition WHERE kind = 'tool'")
    define(db, "agent", name, **{"model": name, "tools": sorted(set(tools))} | options)


def define_add(db, **options):
    """The tool add(n).  Its table has no unique key, so a repeated effect shows."""
    db.execute("CREATE TABLE effect (run_id bigint, n int); GRANT ALL ON effect TO PUBLIC")
    body = "INSERT INTO effect VALUES ((harness.current_run()).id, n); RETURN n;"
    define_tool(db, "add(n int)", body, "int", **options)


def effects(db):
    return db.rows("SELECT run_id, n FROM effect ORDER BY 1, 2")


class Barrier:
    """The tool barrier(), which has made an effect and waits for a lock until it is opened."""

    def __init__(self, db, **options):
        self.db = db
        self.holder = db.connect_as()
        self.holder.execute("SELECT pg_advisory_lock(1)")
        body = """INSERT INTO effect VALUES ((harness.current_run()).id, 0);
                  PERFORM pg_advisory_xact_lock_shared(1); RETURN 'passed';"""
        define_tool(db, "barrier()", body, **options)

    def wait_for_caller(self):
        """Returns the process that is waiting in the tool."""
        waiters = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
        return wait_until(lambda: self.db.column(waiters), message="a call of barrier()")[0]

    def open(self):
        self.holder.execute("SELECT pg_advisory_unlock(1)")


def start(db, agent="agent", goal="Go.", **contract):
    return db.value("SELECT harness.start(%s, %s, %s)", (agent, goal, contract))


def start_many(db, count, agent="agent"):
    return db.column("SELECT harness.start(%s, 'Go.') FROM generate_series(1, %s)", (agent, count))


def wait(db, run):
    return db.record("SELECT * FROM harness.wait(%s, '40 seconds')", (run,))


def by_workers(db, agent="agent", goal="Go.", **contract):
    return wait(db, start(db, agent, goal, **contract))


def by_drive(db, agent="agent", goal="Go.", **contract):
    query = "SELECT * FROM harness.drive(harness.start(%s, %s, %s))"
    return db.record(query, (agent, goal, contract))


both_ways = pytest.mark.parametrize("advance", [by_workers, by_drive], ids=["workers", "drive"])


def ending(run):
    return run["status"], run["reason_code"]


def status(db, run):
    return db.value("SELECT status FROM harness.runs WHERE id = %s", (run,))


def actions(db, run, columns="status, reason_code"):
    run = run["id"] if isinstance(run, dict) else run
    return db.rows(f"SELECT {columns} FROM harness.actions WHERE run_id = %s ORDER BY id", (run,))


def pending(db, run):
    """The run's pending approval, once it has one."""
    query = "SELECT * FROM harness.approvals WHERE run_id = %s AND status = 'pending'"
    return wait_until(lambda: db.records(query, (run,)), message="an approval")[0]


def asked_anew(db, run, earlier):
    """The pending approval that follows the one with the id `earlier`, once there is one.

    A decided approval still shows as pending until the worker that owns the run reads its inbox.
    """
    query = "SELECT * FROM harness.approvals WHERE run_id = %s AND status = 'pending' AND id > %s"
    return wait_until(lambda: db.records(query, (run, earlier)), message="another approval")[0]


def decide(db, run, verb="approve"):
    db.execute(f"SELECT harness.{verb}(%s)", (pending(db, run)["id"],))


def events(db, run):
    return db.column("SELECT type FROM harness.events WHERE run_id = %s ORDER BY id", (run,))


def wait_for_all(db):
    """Returns how many runs ended in each way, having checked that they left nothing open."""
    unfinished = "SELECT count(*) FROM harness.runs WHERE finished_at IS NULL"
    wait_until(lambda: db.value(unfinished) == 0, message="all runs to end")

    # A run that has ended leaves the queue only in the transaction after its last delivery.
    delivering = "SELECT FROM harness.queue JOIN harness.deliveries USING (run_id)"
    wait_until(lambda: not db.rows(delivering), message="all deliveries to end")
    held = db.column("SELECT account::text FROM harness.account WHERE held <> 0")
    assert held == [], held
    assert db.rows("SELECT * FROM harness.call WHERE finished_at IS NULL OR hold IS NOT NULL") == []
    queued = db.rows("SELECT * FROM harness.queue")
    assert queued == [], queued
    return dict(db.rows("SELECT status, count(*) FROM harness.runs GROUP BY 1"))


def reconnect(db, database):
    """A new connection, once the server accepts one."""

    def attempt():
        try:
            return db.cluster.connect(database)
        except psycopg.OperationalError:
            return None

    return wait_until(attempt, message="the server")


@contextmanager
def refused(sqlstate, message=None):
    with pytest.raises(psycopg.Error, match=message) as caught:
        yield caught
    assert caught.value.sqlstate == sqlstate, str(caught.value)
