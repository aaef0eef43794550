"""stuck_runs, daily_spend, daily_tools and interruptions."""

from datetime import timedelta

from books_service import Lose
from cluster import wait_until
from run_support import call, define, define_add, define_agent, define_tool, start, wait
from saga_support import action, step
from stub_model import Call, Error, Hold, in_order

VIEWS = ("stuck_runs", "daily_spend", "daily_tools", "interruptions")


def stuck(db, run):
    query = "SELECT * FROM harness.stuck_runs WHERE run_id = %s"
    [row] = wait_until(lambda: db.records(query, (run,)), message=f"run {run} to be stuck")
    assert row["reason"] and row["fix"] and row["waited"] >= timedelta(0)
    return row


def causes(db):
    return dict(db.rows("SELECT run_id, cause FROM harness.stuck_runs"))


def age(db, by="1 hour"):
    """Moves all that has happened into the past."""
    for table, columns in {
        "run": ["created_at", "started_at"],
        "call": ["created_at", "started_at", "finished_at"],
        "event": ["created_at"],
    }.items():
        earlier = ", ".join(f"{column} = {column} - interval '{by}'" for column in columns)
        db.execute(f"UPDATE harness.{table} SET {earlier}")


def test_runs_that_wait_for_people(db):
    define_add(db, risk="high")
    define_agent(db, "adds", [call("add", n=1), "Done."])
    define_agent(db, "asks", [call("ask_human", question="Why?"), "Done."], tools=["ask_human"])
    define_agent(db, "answers", ["Done."])
    approval, question = (wait(db, start(db, agent))["id"] for agent in ("adds", "asks"))
    parent = wait(db, start(db, "adds", plan=[step("a", agent="adds")]))["id"]
    child = db.value("SELECT id FROM harness.runs WHERE parent_id = %s", (parent,))
    wait(db, start(db, "answers"))
    start(db, "answers", start_at="2999-01-01T00:00:00Z")
    age(db)

    assert causes(db) == {
        approval: "approval",
        question: "question",
        parent: "child",
        child: "approval",
    }
    asked = dict(db.rows("SELECT run_id, id FROM harness.approvals"))
    assert f"harness.approve({asked[approval]})" in stuck(db, approval)["fix"]
    assert f"harness.answer({asked[question]}, text)" in stuck(db, question)["fix"]
    assert stuck(db, parent)["fix"] == f"See to its child, run {child}."
    assert stuck(db, approval)["waited"] > timedelta(hours=1)

    db.execute("SELECT harness.approve(%s)", (asked[approval],))
    wait(db, approval)
    assert approval not in causes(db)
    waits = db.rows("""SELECT run_id, reason_code, ended_at IS NULL FROM harness.interruptions
                       WHERE kind = 'person' AND duration > '1 hour' ORDER BY 1""")
    assert waits == [
        (approval, "action", False),
        (question, "question", True),
        (child, "action", True),
    ]


def test_runs_that_are_paused_or_out_of_budget(db, cluster):
    define_add(db)
    define(db, "budget", "yearly", max=1, measure="calls", tools=["add"], period="1 year")
    define_agent(db, replies=[call("add", n=1), call("add", n=2), "Done."])
    with db.transaction():
        paused = start(db, thread_id="t")
        db.execute("SELECT harness.pause(%s)", (paused,))
    behind = start(db, thread_id="t")
    spent, waiting = (start(db, on_budget=how) for how in ("pause", "wait"))

    expected = {paused: "paused", behind: "thread", spent: "budget", waiting: "budget"}
    wait_until(lambda: causes(db) == expected)
    assert f"harness.resume({spent}, budget)" in stuck(db, spent)["fix"]
    assert "next period" in stuck(db, waiting)["fix"]

    cluster.configure({"harness.paused": "on"})
    assert stuck(db, start(db))["cause"] == "harness_paused"


def test_runs_whose_model_fails_or_is_silent(db, stub):
    later = {"Retry-After": "99"}
    busy = stub.define_model(db, "busy", [Error(500, "Slow down.", headers=later)])
    silent = stub.define_model(db, "silent", [Hold()])
    for name in ("busy", "silent"):
        define_agent(db, name)
    budget = {"max_runtime_minutes": 600}
    retrying, slow = start(db, "busy", budget=budget), start(db, "silent", budget=budget)
    wait_until(lambda: busy.requests and silent.requests)

    assert "Slow down." in stuck(db, retrying)["reason"]
    assert causes(db) == {retrying: "retrying"}
    age(db)
    assert causes(db) == {retrying: "retrying", slow: "slow_call"}


def test_a_run_that_no_worker_takes_up_is_overdue(make_cluster):
    db = make_cluster(preload=False).create_database()
    define_agent(db, replies=["Done."])
    now, later = start(db), start(db, start_at="2999-01-01T00:00:00Z")
    assert causes(db) == {}
    age(db)
    assert causes(db) == {now: "overdue"}
    db.execute("UPDATE harness.queue SET wake_at = '2000-01-01' WHERE run_id = %s", (later,))
    assert causes(db) == {now: "overdue", later: "overdue"}


def test_a_run_that_has_just_woken_is_not_overdue(db):
    """It is ready only for a moment, so a trigger looks."""
    define_agent(db, replies=["Done."])
    run = start(db, start_at="2999-01-01T00:00:00Z")
    age(db)
    db.execute(
        """CREATE TABLE seen (stage text, causes bigint);
           CREATE FUNCTION look() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN
               INSERT INTO public.seen SELECT NEW.stage, count(*) FROM harness.stuck_runs;
               RETURN NULL; END';
           CREATE TRIGGER look AFTER UPDATE ON harness.queue
               FOR EACH ROW WHEN (NEW.stage = 'ready') EXECUTE FUNCTION look()"""
    )
    db.execute("UPDATE harness.queue SET wake_at = now() WHERE run_id = %s", (run,))
    start(db, start_at="2999-01-01T00:00:00Z")
    assert wait_until(lambda: db.rows("SELECT * FROM seen"))[0] == ("ready", 0)


def test_a_copied_run(db, cluster):
    define_agent(db, replies=["Done."])
    run, template = start(db, start_at="2999-01-01T00:00:00Z"), db.info.dbname
    cluster.configure({"harness.executor_idle_timeout": "10ms"})
    db.close()
    copy = cluster.create_database(options=f"TEMPLATE {template}", extension=False)
    assert stuck(copy, run)["cause"] == "restored"


def test_recovery_is_timed_from_the_trouble_to_its_settlement(db, clerk, office):
    office.trouble("book b", Lose())
    office.trouble("unbook a", 422)
    run = wait(db, start(db, plan=[step("a"), step("b", "burn b"), step("c", "crash")]))["id"]
    booking, lost = action(db, "book", "a")["id"], action(db, "burn", "b")["id"]

    def hours():
        return db.rows("""SELECT kind, name, extract(hour FROM duration), ended_at IS NULL
                          FROM harness.interruptions ORDER BY call_id""")

    assert stuck(db, run)["cause"] == "unknown_outcome"
    assert f"harness.resolve({lost}, outcome)" in stuck(db, run)["fix"]
    assert hours() == [("unknown_outcome", "burn", 0, True), ("unresolved", None, 0, True)]
    age(db, "2 hours")
    db.execute("SELECT harness.resolve(%s, 'confirmed')", (lost,))

    assert wait(db, run)["reason_code"] == stuck(db, run)["cause"] == "compensation_failed"
    assert f"harness.resolve({booking}, 'stands')" in stuck(db, run)["fix"]
    age(db, "3 hours")
    db.execute("SELECT harness.resolve(%s, 'compensated')", (booking,))

    assert wait(db, run)["status"] == "failed"
    assert causes(db) == {}
    assert hours() == [
        ("unknown_outcome", "burn", 2, False),
        ("unresolved", None, 2, False),
        ("compensation", "unbook", 3, False),
        ("unresolved", None, 3, False),
    ]
    assert db.value("SELECT max_duration FROM harness.daily_tools WHERE tool = 'burn'") is None


def test_retries_duplicates_and_blocked_calls(db, stub):
    define_add(db)
    define_tool(db, "look()", "RETURN 'same';", traits="STABLE")
    define_tool(db, "wreck()", "RAISE 'no';")
    define_tool(db, "ban()", "RETURN '';")
    calls = [Call("add", {"n": n}) for n in (1, 2, 1)]
    calls += [Call(name, {}) for name in ("look", "look", "wreck", "ban")]
    stub.define_model(db, "agent", in_order(Error(503), calls, "Done."))
    define_agent(db)
    wait(db, start(db, forbidden_actions=["ban"]))

    query = "SELECT kind, name, reason_code, attempts FROM harness.interruptions ORDER BY call_id"
    assert db.rows(query) == [
        ("retry", "agent", None, 2),
        ("duplicate", "add", None, 1),
        ("blocked", "ban", "scope", 0),
    ]
    assert db.rows("""SELECT tool, calls, confirmed, failed, blocked, commonest_failure,
                             median_duration <= p95_duration AND p95_duration <= max_duration
                      FROM harness.daily_tools ORDER BY tool""") == [
        ("add", 3, 3, 0, 0, None, True),
        ("ban", 1, 0, 0, 1, None, None),
        ("look", 2, 2, 0, 0, None, True),
        ("wreck", 1, 0, 1, 0, "tool_error", None),
    ]


def test_spend_adds_up_to_that_of_the_runs(db, stub):
    define_add(db, price=1)
    stub.define_model(
        db, "agent", [Call("add", {"n": 1}), "Done."], price={"input": 1, "output": 2}
    )
    define_agent(db)
    wait(db, start(db, tenant_id="acme"))
    db.execute("UPDATE harness.call SET created_at = '2020-02-02 23:30Z'; SET timezone = 'Japan'")
    for tenant in ("acme", "acme", "bolt"):
        wait(db, start(db, tenant_id=tenant))

    assert db.rows("""SELECT tenant_id, agent, model, tool, calls FROM harness.daily_spend
                      WHERE day = '2020-02-02' ORDER BY model""") == [
        ("acme", "agent", "agent", None, 2),
        ("acme", "agent", None, "add", 1),
    ]
    totals = "SELECT tenant_id, sum({}), sum(cost) FROM harness.{} GROUP BY 1 ORDER BY 1"
    assert db.rows(totals.format("input_tokens + output_tokens", "daily_spend")) == db.rows(
        totals.format("tokens", "runs")
    )


def test_each_role_sees_only_its_runs(db):
    define_add(db, risk="high")
    define_agent(db, replies=[call("add", n=1)])
    alice, bob = db.create_role("alice", "run"), db.create_role("bob", "run", "approve")
    wait(alice, start(alice))
    monitor = db.create_role("auditor", "monitor")
    for view in (*VIEWS, "queue"):
        counts = [
            role.value(f"SELECT count(*) FROM harness.{view}") for role in (alice, bob, monitor)
        ]
        assert counts == [1, 0, 1], view


def rows_read(plan):
    own = plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0)
    return own * plan["Actual Loops"] + sum(map(rows_read, plan.get("Plans", [])))


def test_finding_stuck_runs_reads_no_finished_run(db):
    define_add(db, risk="high")
    define_agent(db, replies=[call("add", n=1)])
    alice = db.create_role("alice", "run")
    wait(alice, start(alice))
    for table, columns in (
        ("run", "'id', i, 'finished_at', now()"),
        ("call", "'id', i, 'run_id', i"),
    ):
        db.execute(f"""
            INSERT INTO harness.{table}
            SELECT copy.*
            FROM (SELECT * FROM harness.{table} LIMIT 1) t, generate_series(100, 10000) i,
                 json_populate_record(t::harness.{table}, json_build_object({columns})) copy;
            ANALYZE harness.{table}""")

    for reader in (db, alice, db.create_role("auditor", "monitor")):
        [explained] = reader.value("EXPLAIN (ANALYZE, FORMAT JSON) TABLE harness.stuck_runs")
        assert explained["Plan"]["Actual Rows"] == 1
        assert rows_read(explained["Plan"]) < 100
