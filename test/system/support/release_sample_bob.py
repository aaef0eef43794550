"""The part of a release's sample that 0.1.0's lacks: every other kind of row.

One role, bob, starts all of these runs, which keeps them apart from the rest of the sample.
"""

import json

import mcp_mock
from cluster import wait_until
from run_support import (
    ENDED,
    by_workers,
    call,
    decide,
    define,
    define_agent,
    define_tool,
    pending,
    start,
    status,
    wait,
)
from saga_support import RECOVERY
from sample_files import png

# The sample is opened years after it was made.
FOR_EVER = "100 years"
NO_HURRY = {"max_runtime_minutes": 50_000_000}

AT_BARRIER = "PERFORM pg_advisory_xact_lock_shared(1);"
SAYS_DONE = {"success_criteria": [{"text": "It is done", "function": "says_done"}]}
ASKS = call("ask_human", question="Which?")
PLAN = [{"id": "ask", "step": "Ask"}, {"id": "tell", "step": "Tell"}]
REPLANS = [ASKS, json.dumps({"undo": [], "steps": [{"id": "again", "step": "Begin"}]}), "Done."]

SHELF = f"""
    CREATE TABLE shelf (id int PRIMARY KEY, stock int NOT NULL);
    INSERT INTO shelf SELECT generate_series(1, 9), 0;
    CREATE TABLE heard (run_id bigint);
    GRANT ALL ON shelf, heard TO bob;
    CREATE FUNCTION is_polite(goal text) RETURNS boolean RETURN goal <> 'Now!';
    CREATE FUNCTION says_done(answer text) RETURNS boolean RETURN answer = 'Done.';
    CREATE FUNCTION is_first(id int) RETURNS boolean
        RETURN NOT EXISTS (SELECT FROM harness.calls_of('stock_once', 'id', id));
    CREATE FUNCTION ramble(request jsonb) RETURNS jsonb
        RETURN jsonb_build_object('content', repeat('So it is. ', 80));
    CREATE FUNCTION hear(run_id bigint) RETURNS void LANGUAGE plpgsql
        AS 'BEGIN {AT_BARRIER} INSERT INTO heard VALUES (run_id); END'"""


def define_tools(db, office):
    db.execute(SHELF)
    restock = "UPDATE shelf s SET stock = stock + 1 WHERE s.id = restock.id; RETURN 'ok';"
    define_tool(db, "restock(id int)", restock, reversible=True)
    define_tool(db, "read_manual()", "RETURN repeat('Turn it off. ', 2000);", traits="STABLE")
    define_tool(db, "look()", "RETURN 'Nine shelves.';", traits="STABLE")
    define_tool(db, "linger()", f"{AT_BARRIER} RETURN 'ok';")
    for name, options in {
        "stock_once": {"risk": "low"},
        "stock_for_now": {"risk": "low", "compensate": "linger"},
        "stock_if_confirmed": {"risk": "medium", "approval_timeout": FOR_EVER},
        "stock_if_approved": {"risk": "high", "approval_timeout": FOR_EVER},
        "stock_if_quick": {"risk": "high", "approval_timeout": "1 second"},
    }.items():
        define(db, "tool", name, function="restock", **options)
    define(db, "guard", "first", function="is_first", tools=["stock_once"])
    office.define_tool(db, "order", "book", **RECOVERY)


class Bob:
    def __init__(self, db):
        self.db, self.session = db, db.create_role("bob", "run")

    def start(self, agent, replies, **contract):
        """Starts a run of a new agent, whose model makes these replies."""
        tools = {reply["tool"] for reply in replies if isinstance(reply, dict)}
        define(self.db, "model", agent, replies=json.dumps(replies), context_tokens=20_000)
        define(self.db, "agent", agent, model=agent, tools=sorted(tools))
        return start(self.session, agent, **{"budget": NO_HURRY} | contract)

    def reach(self, expected, agent, replies, **contract):
        run = self.start(agent, replies, **contract)
        self.wait_for(run, expected)
        return run

    def interrupt(self, run, then):
        self.wait_for(run, "waiting_for_input")
        self.session.execute("SELECT harness.send(%s, 'The shop has moved.')", (run,))
        self.wait_for(run, then)

    def wait_for(self, run, expected):
        wait_until(lambda: status(self.db, run) in (expected, *ENDED), message=expected)
        found = self.db.record("SELECT status, reason FROM harness.runs WHERE id = %s", (run,))
        assert found["status"] == expected, found


def use_tools_of_each_kind(bob, office):
    db = bob.db
    tracker = mcp_mock.Mock(mcp_mock.STATELESS)
    tracker.add("search")
    db.execute(f"""
        CREATE SERVER tracker FOREIGN DATA WRAPPER harness OPTIONS (api 'mcp', url '{tracker.url}');
        GRANT USAGE ON FOREIGN SERVER tracker TO bob;
        SELECT harness.import_tools('tracker', risk => 'low')""")
    office.trouble("book a", 500)
    file = bob.session.value("SELECT harness.attach(%s, 'image/png', 'shelf.png')", (png(),))
    calls = [call("search"), call("order", item="a"), call("read_manual"), call("look")]
    calls += [call("stock_once", id=1), call("stock_if_quick", id=2)]
    bob.reach(
        "completed", "user", [*calls, "", "Done."], attachments=[file], context=[call("look")]
    )
    tracker.close()

    define(db, "guard", "polite", function="is_polite", stage="start", agent="user")
    assert by_workers(bob.session, "user", "Now!")["status"] == "failed"


def be_corrected(bob):
    """By news, an approver, a changed row, and a person who helps a run that is stuck."""
    db = bob.db
    bob.interrupt(bob.start("listener", [ASKS, "Done."]), then="completed")
    bob.interrupt(bob.start("replanner", REPLANS, plan=PLAN), then="completed")

    run = bob.start("hopeful", [call("stock_if_approved", id=3), "It was refused."])
    first = pending(db, run)
    db.execute("UPDATE shelf SET stock = 10 WHERE id = 3")
    db.execute("SELECT harness.approve(%s)", (first["id"],))
    wait_until(lambda: pending(db, run)["id"] != first["id"])
    decide(db, run, "reject")
    bob.wait_for(run, "completed")

    run = bob.reach("waiting_for_input", "stuck", [*[call("look")] * 5, "Done."], on_stuck="ask")
    bob.session.execute("SELECT harness.answer(%s, 'Stop looking.')", (pending(db, run)["id"],))
    bob.wait_for(run, "completed")

    run = bob.reach("waiting_for_approval", "dropped", [call("stock_if_approved", id=3)])
    bob.session.execute("SELECT harness.cancel(%s)", (run,))


def talk_until_summarised(bob):
    define(
        bob.db, "model", "rambler", function="ramble", context_tokens=2000, max_output_tokens=400
    )
    define(bob.db, "agent", "rambler", model="rambler")
    history = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hello!"}]
    by_workers(bob.session, "rambler", thread_id="long", history=history)
    while not bob.db.rows("SELECT FROM harness.messages WHERE purpose = 'summary'"):
        assert by_workers(bob.session, "rambler", thread_id="long")["status"] == "completed"


def undo_and_try_again(bob):
    """One run is undone, one waits to be, and one is left for a later version to undo."""
    session = bob.session
    runs = [
        bob.reach("completed", f"stocker_{n}", [call("restock", id=n), "Done."]) for n in (4, 5, 6)
    ]
    undone, waiting = (session.value("SELECT harness.undo(%s)", (run,)) for run in runs[:2])
    decide(bob.db, undone)
    bob.wait_for(undone, "completed")
    bob.wait_for(waiting, "waiting_for_approval")

    assert by_workers(session, "stocker_6", dry_run=True)["status"] == "completed"
    session.execute("SELECT harness.evaluate('again', %s::bigint[])", (runs[2:],))
    wait(session, session.value("SELECT max(id) FROM harness.runs"))


def let_others_in(bob):
    bob.db.execute("""
        SELECT harness.create_token('laptop', 'bob', 'dropped', expires_at => 'infinity');
        SELECT harness.grant_access('bob', 'approve');
        SELECT harness.map_slack_user('T012AB3CD', 'U045EF6GH', role => 'bob')""")
    outside = "SELECT harness.call_tool('stock_if_approved', '{\"id\": 7}', agent => 'dropped')"
    bob.wait_for(bob.session.value(outside)["run_id"], "waiting_for_approval")


def leave_runs_waiting(bob):
    """They await an answer, a confirmation, resume(), and the acceptance of a new plan."""
    bob.reach("waiting_for_input", "asker", [ASKS, "Done."])
    confirmed = [call("stock_if_confirmed", id=8), "Done."]
    bob.reach("waiting_for_approval", "confirmer", confirmed, thread_id="short")
    spent = NO_HURRY | {"max_model_calls": 1}
    bob.reach("paused", "spender", [call("look"), "Done."], budget=spent, on_budget="pause")

    run = bob.start("planner", REPLANS, plan=PLAN, approve_plan=True)
    decide(bob.db, run)
    bob.interrupt(run, then="waiting_for_approval")


def leave_runs_at_work(bob):
    """A repair, a compensation and a delivery wait for a lock, which no copy of the sample has."""
    db, session = bob.db, bob.session
    db.execute("SELECT pg_advisory_lock(1)")

    def wait_at_barrier(count):
        waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
        wait_until(lambda: db.value(waiting) == count, message="the barrier")

    repaired = bob.start("repairer", ["Not yet.", call("linger"), "Done.", "Done."], **SAYS_DONE)
    wait_at_barrier(1)
    session.execute("SELECT harness.send(%s, 'From the inbox.')", (repaired,))

    replies = [call("stock_for_now", id=9), ASKS]
    regretted = bob.reach("waiting_for_input", "regretter", replies)
    session.execute("SELECT harness.cancel(%s)", (regretted,))
    wait_at_barrier(2)

    define_agent(db, "announcer", ["Done."], tools=[])
    define(db, "hook", "hear", events=["run.completed"], function="hear", agent="announcer")
    start(session, "announcer")
    wait_at_barrier(3)


def populate(db, office):
    bob = Bob(db)
    define_tools(db, office)
    use_tools_of_each_kind(bob, office)
    be_corrected(bob)
    talk_until_summarised(bob)
    undo_and_try_again(bob)
    let_others_in(bob)
    leave_runs_waiting(bob)
    leave_runs_at_work(bob)


def finish(db):
    """Gives each of bob's unfinished runs what it awaits, and goes on from two that have ended."""
    bob = db.connect_as("bob")
    run_of = dict(db.rows("SELECT agent, min(id) FROM harness.runs GROUP BY agent"))
    unfinished = "SELECT id FROM harness.runs WHERE started_by = 'bob' AND finished_at IS NULL"

    bob.execute("SELECT harness.resume(%s, '{\"max_model_calls\": 9}')", (run_of["spender"],))
    db.execute(f"SELECT harness.resume(id) FROM ({unfinished}) r")
    db.execute("SELECT harness.redeliver('hear')")
    bob.execute("SELECT harness.answer(%s, 'That.')", (pending(db, run_of["asker"])["id"],))
    decide(bob, run_of["confirmer"])
    pending(db, bob.value("SELECT harness.undo(%s)", (run_of["stocker_6"],)))
    db.execute(f"""SELECT harness.approve(id) FROM harness.approvals
                   WHERE status = 'pending' AND run_id IN ({unfinished})""")
    assert by_workers(bob, "rambler", thread_id="long")["status"] == "completed"
    wait_until(lambda: not db.rows(unfinished) and db.rows("TABLE heard"), message="bob's runs")

    not_completed = db.rows("""SELECT agent, status FROM harness.runs
                               WHERE started_by = 'bob' AND status <> 'completed' ORDER BY id""")
    assert not_completed == [
        ("user", "failed"),
        ("dropped", "cancelled"),
        ("regretter", "cancelled"),
    ]
    assert db.column("SELECT stock FROM shelf ORDER BY id") == [1, 0, 10, 0, 0, 0, 1, 1, 1]
    assert db.column("TABLE heard") == [run_of["announcer"]]
    news = "SELECT run_id FROM harness.conversation WHERE content = 'From the inbox.'"
    assert db.column(news) == [run_of["repairer"]]
    passed = "SELECT key FROM harness.steps WHERE run_id = %s AND status = 'passed'"
    assert db.column(passed, (run_of["planner"],)) == ["again"]
    again = "SELECT harness.call_tool('stock_once', '{\"id\": 1}') ->> 'reason_code'"
    bob.execute("SET default_transaction_isolation = serializable")
    assert bob.value(again) == "guard"
