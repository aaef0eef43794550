"""MCP calls through real runs, on any psycopg connection."""

import json

from psycopg import sql
from psycopg.rows import dict_row


def create_server(db, url, name="srv"):
    statement = "CREATE SERVER {} FOREIGN DATA WRAPPER harness OPTIONS (api 'mcp', url {})"
    db.execute(sql.SQL(statement).format(sql.Identifier(name), url))


def import_tools(db, server="srv"):
    """The imported tools' names, by their names on the server."""
    query = "SELECT path, name FROM harness.import_tools(%s, risk => 'low')"
    return dict(db.execute(query, (server,)).fetchall())


def start(db, calls, caller=None, retries=0):
    """Start a run whose model makes these (tool, args) calls in one reply."""
    replies = [[{"tool": tool, "args": args} for tool, args in calls], "Done."]
    db.execute("SELECT harness.define_model('script', replies => %s)", (json.dumps(replies),))
    db.execute(
        "SELECT harness.define_agent('caller', model => 'script', tools => %s)",
        (sorted({tool for tool, _ in calls}),),
    )
    contract = json.dumps({"budget": {"max_retries": retries}})
    return (
        (caller or db).execute("SELECT harness.start('caller', 'Go.', %s)", (contract,)).fetchone()
    )[0]


def actions(db, run):
    """The run's calls, once it has ended or needs a person."""
    db.execute("SELECT harness.wait(%s)", (run,))
    query = "SELECT * FROM harness.actions WHERE run_id = %s ORDER BY id"
    return db.cursor(row_factory=dict_row).execute(query, (run,)).fetchall()


def call(db, tool, args=None, **options):
    (action,) = actions(db, start(db, [(tool, args or {})], **options))
    return action
