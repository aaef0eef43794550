"""A dry run works on real data and leaves nothing but its record; a guard can be tried live."""

import pytest

from cluster import wait_until
from run_support import (
    actions,
    both_ways,
    by_drive,
    by_workers,
    call,
    define,
    define_add,
    define_agent,
    define_tool,
    effects,
    ending,
    refused,
    start,
    wait,
)
from stub_model import Call, Hold

SHOP = """
    CREATE TABLE orders (id serial PRIMARY KEY, code text UNIQUE DEFERRABLE, note json, total int,
                         doubled int GENERATED ALWAYS AS (2 * total) STORED);
    CREATE TABLE line (order_id int REFERENCES orders ON DELETE CASCADE, what json);
    CREATE TABLE parcel (id int, state text, PRIMARY KEY (id, state)) PARTITION BY LIST (state);
    CREATE TABLE packed PARTITION OF parcel FOR VALUES IN ('packed');
    CREATE TABLE sent (state text NOT NULL, id int NOT NULL);
    ALTER TABLE parcel ATTACH PARTITION sent DEFAULT;
    CREATE TABLE tally AS SELECT 0 AS lines;
    CREATE FUNCTION count_line() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN UPDATE tally SET lines = lines + 1; RETURN NULL; END';
    CREATE TRIGGER counts AFTER INSERT ON line FOR EACH ROW EXECUTE FUNCTION count_line();
    ALTER TABLE line ENABLE ALWAYS TRIGGER counts;
    INSERT INTO orders (code, total) VALUES ('a', 1), ('b', 2), ('c', 3);
    INSERT INTO line VALUES (3, '{}'), (3, '{}');
    INSERT INTO parcel VALUES (1, 'packed');
    CREATE FUNCTION state() RETURNS jsonb STABLE RETURN jsonb_build_array(
        (SELECT jsonb_agg(jsonb_build_array(code, doubled, md5(note::text)) ORDER BY id)
         FROM orders),
        (SELECT count(*) FROM line), (TABLE tally), (SELECT state FROM parcel));
    CREATE FUNCTION has_four_lines() RETURNS boolean RETURN (SELECT lines = 4 FROM tally)"""


@both_ways
def test_later_calls_see_earlier_writes_as_a_live_run_does(db, advance):
    db.execute(SHOP)
    define(db, "tool", "state", function="state")
    define_tool(db, "act(statement text)", "EXECUTE statement; RETURN 'done';")
    large = "(SELECT json_agg(md5(n::text)) FROM generate_series(1, 2000) n)"
    statements = [
        f"INSERT INTO orders (code, total, note) VALUES ('d', 4, {large})",
        "INSERT INTO line SELECT id, '[]' FROM orders, generate_series(1, 2) WHERE code = 'd'",
        "UPDATE orders SET code = translate(code, 'ab', 'ba'), total = total + 10",
        "DELETE FROM orders WHERE code = 'c'",
        "UPDATE parcel SET state = 'sent'",
        "INSERT INTO orders (code) VALUES ('d')",
        "DELETE FROM line WHERE ctid = (SELECT min(ctid) FROM line)",
    ]
    replies = [[call("act", statement=statement), call("state")] for statement in statements]
    criteria = [{"text": "Has its lines", "function": "has_four_lines"}]
    define_agent(db, replies=[*replies, "Done."], contract={"success_criteria": criteria})
    before = db.value("SELECT state()")

    dry = advance(db, dry_run=True)
    assert (dry["status"], dry["dry_run"]) == ("completed", True)
    assert db.value("SELECT state()") == before
    diffs = [diff for (tool, diff) in actions(db, dry, "tool, diff") if tool == "act"]
    assert [(entry["table"], entry["op"]) for entry in diffs[3]] == [
        ("public.line", "delete"),
        ("public.line", "delete"),
        ("public.orders", "delete"),
    ]
    assert [diff is not None for diff in diffs] == [True] * 5 + [False, True]

    live = by_workers(db)
    assert (live["status"], live["dry_run"]) == ("completed", False)
    assert actions(db, dry, "status, result") == actions(db, live, "status, result")


def test_between_calls_it_holds_nothing_and_keeps_its_ids(db, stub):
    db.execute("CREATE TABLE item (id serial PRIMARY KEY, name text, price int)")
    db.execute("INSERT INTO item (name, price) VALUES ('old', 1)")
    body = """PERFORM harness.claim('shelf'); PERFORM pg_advisory_lock(7);
              PERFORM pg_notify('shelf', ''); UPDATE item SET price = 2;
              INSERT INTO item (name) VALUES ('new'); RETURN lastval();"""
    define_tool(db, "stock()", body, "int")
    define_tool(db, "list()", "RETURN jsonb_agg(i ORDER BY id) FROM item i;", "jsonb", "STABLE")
    hold = Hold(Call("list", {}))
    model = stub.define_model(db, "agent", [Call("stock", {}), hold, "Done."])
    define_agent(db)
    db.execute("LISTEN shelf")
    run = start(db, dry_run=True)
    wait_until(lambda: len(model.requests) == 2, message="the second request")

    assert db.rows("TABLE harness.claims") == []
    db.execute("SET lock_timeout = '10s'; SELECT pg_advisory_xact_lock(7)")
    with db.transaction():
        db.execute("LOCK item; UPDATE item SET name = 'edited'")
    hold.release()
    assert wait(db, run)["status"] == "completed"
    [(new_id,), (listed,)] = actions(db, run, "result")
    assert listed == [
        {"id": 1, "name": "edited", "price": 2},
        {"id": new_id, "name": "new", "price": None},
    ]
    assert db.rows("TABLE item") == [(1, "edited", 1)] and not list(db.notifies(timeout=0))


def test_it_meets_guards_and_budgets_and_spends_only_on_its_model(db):
    define_add(db, price=1)
    db.execute("""CREATE FUNCTION not_after_five() RETURNS boolean RETURN NOT EXISTS (
                      SELECT FROM harness.calls_of('add') WHERE args -> 'n' = '5')""")
    define(db, "guard", "five", function="not_after_five", tools=["add"])
    define(db, "budget", "sum", max=100, measure="args.n", tools=["add"])
    define(db, "budget", "tokens", max=10**6, measure="tokens")
    define_agent(db, "spender", [call("add", n=20), "Done."])
    define_agent(db, replies=[*(call("add", n=n) for n in (60, 30, 5, 1)), "Done."])
    first = by_workers(db, "spender")

    expected = [("confirmed", None), ("blocked", "budget_exhausted")]
    expected += [("confirmed", None), ("blocked", "guard")]
    runs = [by_workers(db, dry_run=True) for _ in range(2)]
    assert [actions(db, run) for run in runs] == [expected] * 2
    define(db, "budget", "sum", max=100, measure="args.n", tools=["add"], period="1 year")
    assert db.rows("SELECT DISTINCT budget, used FROM harness.budget_usage ORDER BY 1") == [
        ("sum", 20),
        ("tokens", sum(run["tokens"] for run in [first, *runs])),
    ]
    assert db.value("SELECT sum(cost) FROM harness.daily_spend") == 1
    assert db.value("SELECT sum(calls) FROM harness.daily_tools") == 1
    assert actions(db, by_workers(db)) == expected


def test_it_asks_nobody_and_sends_nothing(db, books):
    define_add(db, risk="high")
    db.execute("CREATE FUNCTION never() RETURNS boolean RETURN false")
    db.execute(
        "CREATE FUNCTION hear() RETURNS void LANGUAGE sql AS 'INSERT INTO effect VALUES (0)'"
    )
    db.execute("CREATE FUNCTION quote() RETURNS text RETURN 'One seat'; CREATE SEQUENCE counter")
    define_tool(db, "refuse()", "RAISE 'no';")
    define_tool(db, "reset()", "RETURN setval('counter', 9);")
    define_tool(db, "total()", "RETURN count(*) FROM effect;", "int", "STABLE")
    define_tool(db, "spawn()", "RETURN harness.start('helper', 'Go.');", compensate="refuse")
    books.define_server(db, "office")
    remote = {"server": "office", "path": "/seats", "input_schema": {"type": "object"}}
    define(db, "tool", "book", **remote, method="POST", preview="quote")
    define(db, "tool", "seats", **remote, method="GET")
    define_agent(db, "helper", [call("add", n=2), "Done."])
    define(db, "tool", "helper", agent="helper", risk="low", description="Helps")
    for stage, scope in {"start": {}, "after": {"tools": ["total"]}}.items():
        define(db, "guard", stage, function="never", stage=stage, on_fail="ask", **scope)
    define(db, "hook", "all", function="hear", events=["*"])
    calls = [call("add", n=1), call("helper", goal="Help."), call("total"), call("book")]
    calls += [call("seats"), call("ask_human", question="Which?"), call("reset"), call("spawn")]
    calls += [call("remember", content="Likes tea"), call("recall", query="tea")]
    tools = [each["tool"] for each in calls]
    define_agent(db, replies=[*calls, "Done."], tools=tools)

    criteria = [{"text": "A person likes it", "human": True}]
    contract = {"dry_run": True, "user_id": "ann", "approve_plan": True}
    run = by_workers(db, **contract, success_criteria=criteria)
    assert ending(run) == ("completed", None)
    made = dict(zip(tools, actions(db, run, "reason_code, needs_approval, result"), strict=True))
    assert made.pop("spawn")[0] is None
    reasons = dict(actions(db, run, "tool, reason"))
    assert "cannot make a dry run of a tool that calls setval()" in reasons["reset"]
    assert made == {
        "add": (None, True, 1),
        "helper": (None, False, "Done."),
        "total": (None, True, 2),
        "book": (None, True, None),
        "seats": ("dry_run", False, None),
        "ask_human": ("dry_run", False, None),
        "reset": ("tool_error", False, None),
        "remember": (None, False, "Remembered."),
        "recall": (None, False, ["Likes tea"]),
    }
    assert db.value("SELECT diff FROM harness.actions WHERE tool = 'book'") == "One seat"
    assert db.rows("SELECT agent, dry_run FROM harness.runs ORDER BY id") == [
        ("agent", True),
        ("helper", True),
    ]

    # A compensation that fails, and a spent budget, would each wait for a person.
    define_agent(db, replies=[call("spawn")], tools=["spawn"])
    assert by_workers(db, dry_run=True)["status"] == "failed"
    spent = {"on_budget": "pause", "budget": {"max_tokens": 1}}
    assert ending(by_workers(db, dry_run=True, **spent)) == ("failed", "budget_exhausted")

    for view in ("approvals", "deliveries", "memories", "events_after(0)"):
        assert db.rows(f"SELECT * FROM harness.{view}") == [], view
    assert (books.requests, effects(db), db.value("SELECT nextval('counter')")) == ([], [], 1)


def test_it_has_threads_and_tasks_of_its_own(db, stub):
    define_add(db)
    define_tool(db, "total()", "RETURN count(*) FROM effect;", "int", "STABLE")
    turn = [[Call("add", {"n": 1}), Call("total", {})], "Done."]
    model = stub.define_model(db, "agent", turn * 2)
    define_agent(db)
    chat = {"thread_id": "chat"}
    first = by_workers(db, goal="Dry one.", dry_run=True, task_id=1, **chat)
    live = by_workers(db, goal="Live one.", task_id=1, **chat)
    assert "Dry" not in model.requests[-1].text
    second = by_workers(db, goal="Dry two.", dry_run=True, thread_id=first["thread_id"])
    assert "Dry one." in model.requests[-1].text and "Live" not in model.requests[-1].text
    assert [actions(db, run, "result")[1] for run in (first, live, second)] == [(1,), (1,), (3,)]
    assert second["thread_id"] == first["thread_id"] == "dry_run:chat"
    assert start(db, goal="Dry one.", dry_run=True, task_id=1, **chat) == first["id"]

    for earlier, dry_run in [(first, False), (live, True)]:
        with refused("55000", "cannot continue"):
            start(db, continues=earlier["id"], dry_run=dry_run)
    with refused("42939"):
        start(db, thread_id=first["thread_id"])
    with refused("42939", "task_id"):
        start(db, goal="Dry one.", task_id=first["task_id"])
    reply = db.value("""SELECT harness.call_tool('add', '{"n": 9}', '{"dry_run": true}')""")
    assert (reply["result"], effects(db)) == (9, [(live["id"], 1)])

    assert db.value("SELECT count(*) FROM harness.dry_write") == 3
    assert db.create_role("admin", "admin").rows("TABLE harness.dry_write") == []
    db.execute("SELECT harness.prune('0')")
    assert db.rows("TABLE harness.dry_write") == []


def test_it_compensates_what_only_it_can_see_and_cannot_be_undone(db):
    define_add(db, reversible=True)
    modify = call("modify", sql="UPDATE effect SET n = n + 1")
    define_agent(db, replies=[call("add", n=1), modify], tools=["add", "modify"])
    run = by_workers(db.create_role("app", "run"), dry_run=True, allowed_data_sources=["effect"])
    assert run["status"] == "failed"
    made = actions(db, run, "status, diff -> 0 ->> 'op'")
    assert made[:2] == [("compensated", "insert"), ("compensated", "update")]
    assert [status for status, _ in made[2:]] == ["confirmed"] * 2
    assert effects(db) == db.rows("TABLE harness.changes") == []
    with refused("55000", "cannot undo"):
        db.execute("SELECT harness.undo(%s)", (run["id"],))


@pytest.mark.parametrize("stage", ["before", "after"])
def test_a_guard_that_logs_stops_nothing(db, stage):
    define_add(db, risk="high")
    db.execute("CREATE FUNCTION small(n int) RETURNS boolean RETURN 10 / n > 1")
    db.execute("CREATE FUNCTION never() RETURNS boolean RETURN false")
    options = {"on_fail": "log", "message": "Too much."}
    define(db, "guard", "small", function="small", tools=["add"], stage=stage, **options)
    define(db, "guard", "shut", function="never", stage="start", **options)
    define_agent(db, replies=[*(call("add", n=n) for n in (1, 50, 0)), "Done."])
    run = by_drive(db)["id"]
    assert db.value("SELECT harness.send(%s, 'Go on.')", (run,))
    db.execute("SELECT harness.cancel(%s)", (run,))
    assert db.value("SELECT count(*) FROM harness.events WHERE type = 'guard.logged'") == 1

    run = start(db)
    while wait(db, run)["status"] == "waiting_for_approval":
        db.execute("SELECT harness.approve(id) FROM harness.approvals WHERE status = 'pending'")
    assert [n for _, n in effects(db)] == [0, 1, 50]
    assert db.rows(
        """SELECT data ->> 'guard', data ->> 'reason', a.args FROM harness.events e
           LEFT JOIN harness.actions a ON a.id = (data -> 'action_id')::bigint
           WHERE type = 'guard.logged' AND e.run_id = %s ORDER BY e.id""",
        (run,),
    ) == [
        ("shut", "Too much.", None),
        ("small", "Too much.", {"n": 50}),
        ("small", "division by zero", {"n": 0}),
    ]

    # A guard that can refuse would need SERIALIZABLE here.
    assert db.value("""SELECT harness.call_tool('add', '{"n": 70}')""")["approval_id"]
