"""Forks of past runs, their comparison with the originals, and the requests that were sent."""

import json

import pytest

from cluster import wait_until
from run_support import (
    actions,
    both_ways,
    by_drive,
    by_workers,
    call,
    define,
    define_agent,
    define_tool,
    events,
    refused,
    start,
    wait,
    wait_for_all,
)
from stub_model import APIS, Call, Hold

LOOK, REFUND = call("look", id=1), call("refund", id=1, amount=50)


@pytest.fixture
def shop(db):
    db.execute("""
        CREATE TABLE orders (id int PRIMARY KEY, state text);
        INSERT INTO orders VALUES (1, 'paid'), (2, 'paid');
        GRANT ALL ON orders TO PUBLIC;
        CREATE FUNCTION is_paid(id int) RETURNS boolean
            RETURN (SELECT state = 'paid' FROM orders o WHERE o.id = is_paid.id);
        CREATE FUNCTION is_small(amount numeric) RETURNS boolean RETURN amount < 10""")
    body = "RETURN state FROM orders o WHERE o.id = look.id;"
    define_tool(db, "look(id int)", body, traits="STABLE")
    body = "UPDATE orders o SET state = 'refunded' WHERE o.id = refund.id; RETURN 'ok';"
    define_tool(db, "refund(id int, amount numeric, run bigint)", body, bind={"run": "run_id"})
    define(db, "guard", "paid", function="is_paid", tools=["refund"])
    define(db, "budget", "refunds", max=60, measure="args.amount", tools=["refund"])
    return db


def fork(db, run, at=None, agent=None, **contract):
    run = run["id"] if isinstance(run, dict) else run
    return wait(db, db.value("SELECT harness.fork(%s, %s, %s, %s)", (run, at, agent, contract)))


def messages(db, run):
    return db.column("SELECT id FROM harness.messages WHERE run_id = %s ORDER BY id", (run["id"],))


def test_a_fork_gets_recorded_results_although_the_rows_have_changed(shop):
    db, outcome = shop, "status, result, recorded_action_id IS NOT NULL"
    old = {"constraints": ["Be brief."], "budget": {"max_tool_calls": 3}}
    define_agent(db, replies=[LOOK, REFUND, LOOK, "Done."], contract=old)
    original = by_workers(db, constraints=["Be kind."], input={"order": 1}, task_id=1)
    db.execute("UPDATE orders SET state = 'archived' WHERE id = 1")

    same = fork(db, original)
    assert (same["dry_run"], same["fork_of"]) == (True, original["id"])
    assert same["agent_version"] == original["agent_version"]
    report = "SELECT harness.report(%s, %s)"
    assert json.loads(db.value(report, (same["id"], "json")))["dry_run"] is True
    for form in ("markdown", "html"):
        assert "Dry run" in db.value(report, (same["id"], form))
        assert "Dry run" not in db.value(report, (original["id"], form))
    assert actions(db, same, outcome) == [
        ("confirmed", r, True) for r in ("paid", "ok", "refunded")
    ]

    other = [call("refund", id=2, amount=5), call("look", id=2)]
    replies = [LOOK, LOOK, call("refund", id=1, amount=50.0), LOOK, *other, "Done."]
    define_agent(db, replies=replies, contract={"constraints": ["Be exact."]})
    changed = fork(db, original)
    assert changed["agent_version"] == db.value("SELECT version FROM harness.agents")
    assert changed["contract"]["constraints"] == ["Be exact.", "Be kind."]
    assert changed["input"] == {"order": 1}
    assert [row[1:] for row in actions(db, changed, outcome)] == [
        *((result, True) for result in ("paid", "paid", "ok", "refunded")),
        *((result, False) for result in ("ok", "refunded")),
    ]

    # A new guard judges what the fork does, but not its history.
    define(db, "guard", "small", function="is_small", tools=["refund"])
    define_agent(db, replies=[LOOK, REFUND, LOOK, "Done."], contract={})
    assert actions(db, fork(db, original))[1] == ("blocked", "guard")
    assert actions(db, fork(db, original, messages(db, original)[4])) == [("confirmed", None)] * 3
    assert db.column("SELECT state FROM orders ORDER BY id") == ["archived", "paid"]
    assert db.value("SELECT used FROM harness.budget_usage") == 50


def test_a_recorded_result_hides_no_write_of_the_forks_own(shop):
    db = shop
    db.execute("CREATE TABLE prices AS SELECT 1 AS price")
    define_tool(db, "price()", "RETURN price FROM prices;", "int", "STABLE")
    define_agent(db, replies=[LOOK, call("price"), "Done."])
    original = by_workers(db)
    db.execute("UPDATE prices SET price = 2")
    define_agent(db, replies=[LOOK, REFUND, LOOK, call("price"), "Done."])
    expected = [("paid", True), ("ok", False), ("refunded", False), (1, True)]
    assert actions(db, fork(db, original), "result, recorded_action_id IS NOT NULL") == expected

    # The write changes nothing where today's rows have it already.
    db.execute("UPDATE orders SET state = 'refunded'; SELECT harness.undefine('guard', 'paid')")
    assert actions(db, fork(db, original), "result, recorded_action_id IS NOT NULL") == expected


def test_nor_does_a_recorded_refusal_error_or_reply(shop, books):
    db = shop
    books.define_server(db, "hotel")
    books.route("GET", "/rooms", lambda request: {"free": 1})
    remote = {"server": "hotel", "path": "/rooms", "risk": "low", "description": "Rooms."}
    define(db, "tool", "rooms", method="GET", **remote)
    define(db, "tool", "book", method="POST", **remote)
    define_tool(db, "pay()", "INSERT INTO orders VALUES (3, 'paid'); RETURN 'ok';")
    define_tool(db, "share()", "RETURN 1 / count(*) FROM orders WHERE id = 3;", "int", "STABLE")
    tries = [call("share"), call("refund", id=3, amount=1), call("rooms"), "Done."]
    define_agent(db, replies=tries)
    original = by_workers(db)
    recorded = [("failed", "tool_error"), ("blocked", "guard"), ("confirmed", None)]
    assert actions(db, fork(db, original)) == actions(db, original) == recorded

    define_agent(db, replies=[call("pay"), call("book"), *tries])
    assert actions(db, fork(db, original)) == [("confirmed", None)] * 4 + [("failed", "dry_run")]


def test_a_recorded_call_is_judged_by_the_rules_that_have_changed(shop):
    db, outcome = shop, "reason_code, recorded_action_id IS NOT NULL"
    db.execute("INSERT INTO orders VALUES (3, 'open'), (4, 'paid')")
    refunds = [
        call("refund", id=n, amount=amount) for n, amount in [(1, 30), (2, 25), (3, 1), (4, 9)]
    ]
    define_agent(db, replies=[*refunds, "Done."])
    original = by_workers(db)
    db.execute("UPDATE orders SET state = 'paid'")
    made, guarded = (None, True), ("guard", True)

    def tried(name, most):
        define(db, "budget", name, max=most, measure="args.amount", tools=["refund"])
        return actions(db, fork(db, original), outcome)

    assert tried("other", 55) == [made, made, guarded, ("budget_exhausted", True)]
    assert tried("other", 54)[:3] == [made, ("budget_exhausted", False), guarded]

    # The last call is now a new one, and must fit beside the recorded ones.
    tried("other", 63)
    assert tried("refunds", 64) == [made, made, guarded, ("budget_exhausted", False)]
    assert tried("other", 64) == [made, made, guarded, (None, False)]
    assert db.value("SELECT sum(used) FROM harness.budget_usage") == 55


@both_ways
def test_a_fork_and_its_children_share_one_place_in_the_record(shop, advance):
    db = shop
    db.execute("CREATE SEQUENCE tickets")
    define_tool(
        db,
        "ticket(who text)",
        "RETURN nextval('tickets');",
        "int",
        bind={"who": "agent"},
        repeatable=True,
    )
    define_agent(db, "payer", [LOOK, call("ticket"), REFUND, "Paid."])
    define_agent(db, "checker", [LOOK, "Seen."])
    define_agent(db, "clerk", [call("ticket"), "Filed."])
    for name in ("payer", "checker", "clerk"):
        define(db, "tool", name, agent=name, risk="low", description="Helps")
    helpers = [call("payer", goal="Pay."), call("checker", goal="Check.")]
    helpers += [call("clerk", goal=goal) for goal in ("File.", "File again.")]
    rest = [*helpers, LOOK, call("ticket"), "Done."]
    define_agent(db, replies=[LOOK, *rest])
    define_agent(db, "hasty", rest)
    original = advance(db)

    def results(run):
        return db.column(
            """SELECT a.result FROM harness.actions a JOIN harness.runs r ON r.id = a.run_id
               WHERE %s IN (r.id, r.parent_id) AND tool IN ('look', 'ticket') ORDER BY a.id""",
            (run["id"],),
        )

    def tried(agent):
        if advance is by_workers:
            return fork(db, original, agent=agent)
        query = "SELECT * FROM harness.drive(harness.fork(%s, agent => %s))"
        return db.record(query, (original["id"], agent))

    expected = ["paid", "paid", 1, "refunded", 2, 3, "refunded", 4]
    assert results(original) == results(tried("agent")) == expected
    assert results(tried("hasty")) == expected[1:]


def test_a_fork_that_fails_takes_back_a_recorded_write(shop):
    db = shop
    body = "UPDATE orders SET state = 'marked'; RETURN 'ok';"
    define_tool(db, "mark()", body, reversible=True)
    define_agent(db, replies=[call("mark"), "Done."])
    original = by_workers(db)
    define_agent(db, replies=[call("mark")])
    assert actions(db, fork(db, original), "status") == [("compensated",), ("confirmed",)]
    assert db.column("SELECT state FROM orders") == ["marked"] * 2
    assert actions(db, original, "status") == [("confirmed",)]


def test_a_fork_begins_at_any_point_of_a_thread(shop, stub):
    db = shop
    hold = Hold(Call("look", {"id": 2}))
    script = ["Hello.", Call("look", {"id": 1}), hold, "Both are paid.", "Bye.", "Bye."]
    model = stub.define_model(db, "agent", script)
    define_agent(db)
    first = by_workers(db, goal="Hi.", thread_id="chat")
    second = start(db, goal="Is order 1 paid?", thread_id="chat")
    wait_until(lambda: len(model.requests) == 3, message="the held request")
    db.execute("SELECT harness.send(%s, 'And order 2?')", (second,))
    wait_until(lambda: "run.message" in events(db, second), message="the news")
    hold.release()
    second = wait(db, second)
    heard = [message.text for message in model.requests[-1].messages]
    by_workers(db, goal="Thanks.", thread_id="chat")
    db.execute("UPDATE orders SET state = 'lost'")

    candidate = stub.define_model(db, "candidate", lambda request: "Tried.")
    define_agent(db, "candidate", instructions="Be new.")

    def shown(run, at=None, **contract):
        candidate.requests.clear()
        assert fork(db, run, at, "candidate", **contract)["answer"] == "Tried."
        assert candidate.requests[0].system == "Be new."
        return [[message.text for message in each.messages] for each in candidate.requests]

    ids = messages(db, second)
    assert shown(first) == [["Hi."]]
    assert shown(second) == [heard[:3], [*heard[:3], "Tried.", "And order 2?"]]
    assert shown(first, ids[1])[0] == shown(second, ids[2])[0] == heard[:6]
    assert shown(second, ids[-1]) == [heard]
    assert shown(second, ids[-1], user_goal="Sure?") == [[*heard, second["answer"], "Sure?"]]
    assert shown(second, ids[1], user_goal="Stop.") == [[*heard[:5], "Stop."]]

    again = fork(db, fork(db, second))
    assert again["answer"] == second["answer"]
    assert [message.text for message in model.requests[-1].messages] == heard
    by_workers(db, goal="One more.", thread_id="chat")
    assert "Tried." not in model.requests[-1].text


def test_a_planned_run_is_forked_at_each_of_its_messages(shop):
    db = shop
    plan = json.dumps({"steps": [{"id": "a", "step": "Refund"}, {"id": "b", "step": "Say so"}]})
    define_agent(db, replies=[plan, LOOK, REFUND, "Refunded.", LOOK, "Done."])
    original = by_drive(db, plan="auto")
    for at in messages(db, original):
        tried = fork(db, original, at)
        assert (tried["answer"], tried["tokens"] > 0) == ("Done.", True)
        assert actions(db, tried, "tool, result") == actions(db, original, "tool, result")
    assert tried["tokens"] < original["tokens"]

    query = """SELECT harness.request(id) IS NULL FROM harness.model_calls
               WHERE run_id = %s ORDER BY id"""
    assert db.column(query, (tried["id"],)) == [True] * 5 + [False]


def test_who_may_fork_and_what_is_refused(shop):
    db = shop
    db.cluster.configure({"harness.tenant_setting": "app.tenant_id"})
    define_tool(
        db, "who()", "RETURN current_user || current_setting('app.tenant_id');", "text", "STABLE"
    )
    define_agent(db, replies=[REFUND, "Done."])
    define_agent(db, "curious", [call("who"), "Done."])
    app, other = db.create_role("app", "run"), db.create_role("other", "run")
    for session in (app, other):
        session.execute("SET app.tenant_id = 'acme'")
    original = by_workers(app, user_id="ann")

    tried = fork(db.create_role("ci", "admin"), original, agent="curious")
    assert (tried["tenant_id"], tried["user_id"], tried["started_by"]) == ("acme", "ann", "ci")
    assert actions(db, tried, "result") == [("appacme",)]
    assert fork(app, original)["status"] == "completed"
    with refused("42704"):
        fork(other, original)
    for contract in [{"user_id": "bob"}, {"dry_run": False}, {"thread_id": "chat"}]:
        with refused("22023", next(iter(contract))):
            fork(app, original, **contract)
    with refused("22023", "is not in run"):
        fork(app, original, messages(db, tried)[0])
    with refused("42501"):
        app.execute("SELECT harness.request(min(id)) FROM harness.model_calls")
    for arguments in ["'{}'", f"'{{{original['id']}}}', repetitions => 0"]:
        with refused("22023"):
            app.execute(f"SELECT harness.evaluate('bad', {arguments})")

    # An original is kept for as long as its fork is.
    age = (
        "UPDATE harness.run SET created_at = '2001-01-01', finished_at = '2001-01-01' WHERE id = %s"
    )
    db.execute(age, (original["id"],))
    assert db.value("SELECT harness.prune('1 day')") == 0
    app.execute("SELECT harness.evaluate('mine', %s)", ([original["id"]],))
    wait_for_all(db)
    assert (
        len(app.rows("TABLE harness.evaluations")),
        other.rows("TABLE harness.evaluations"),
    ) == (1, [])
    define_agent(db, replies=[call("refund", id=2, amount=1), "Done."])
    by_workers(app, dry_run=True)
    assert db.value("SELECT count(*) FROM harness.dry_write") == 1
    db.execute("SELECT harness.erase_tenant('acme')")
    assert db.rows("SELECT FROM harness.runs UNION ALL SELECT FROM harness.dry_write") == []


def test_an_evaluation_compares_writes_checks_and_spend(shop):
    db = shop
    define_tool(db, "pay(amount int)", "RETURN amount;", risk="high")
    price = {"input": 1, "output": 1}
    scripts = {
        "helper": [REFUND, "Refunded."],
        "agent": [call("helper", goal="Refund."), call("pay", amount=9), "Done."],
        "lazy": [call("pay", amount=7), "Bad.", "Done."],
    }
    contract = {"success_criteria": [{"text": "Says so", "jsonpath": '$ == "Done."'}]}
    for name, replies in scripts.items():
        define(db, "model", name, replies=json.dumps(replies), price=price)
        define_agent(db, name, contract={} if name == "helper" else contract)
        if name == "helper":
            define(db, "tool", name, agent=name, risk="low", description="Helps")
    original = start(db)
    wait(db, original)
    with refused("55000", "has not ended"):
        db.execute("SELECT harness.evaluate('early', %s)", ([original],))
    db.execute("""SELECT harness.approve(id, args => '{"amount": 8}') FROM harness.approvals""")
    assert wait(db, original)["status"] == "completed"

    def evaluate(agent, repetitions):
        arguments = agent, [original, original], agent, repetitions
        number = db.value("SELECT harness.evaluate(%s, %s, %s, %s)", arguments)
        wait_for_all(db)
        return db.records(
            "SELECT * FROM harness.evaluations WHERE id = %s ORDER BY fork_id", (number,)
        )

    cases = evaluate("agent", 2)
    assert [(case["repetition"], case["writes_agree"]) for case in cases] == [(1, True), (2, True)]
    for measure in ("status", "checks_passed", "tokens", "cost", "agent_version"):
        assert cases[0][measure] == cases[0][f"original_{measure}"], measure
    assert cases[0]["cost"] > 0

    [worse] = evaluate("lazy", 1)
    assert (worse["name"], worse["original_id"], worse["writes_agree"]) == ("lazy", original, False)
    assert worse["extra_writes"] == [{"tool": "pay", "args": {"amount": 7}}]
    assert {write["tool"] for write in worse["missing_writes"]} == {"refund", "pay"}
    assert (worse["checks_failed"], worse["original_checks_failed"]) == (1, 0)
    assert db.value("SELECT count(*) FROM harness.approvals") == 1


def test_an_evaluation_shows_a_write_that_the_originals_own_write_now_blocks(shop):
    define_agent(shop, replies=[REFUND, "Done."])
    define_agent(shop, "thrifty", [call("refund", id=1, amount=45), "Done."])
    original = by_workers(shop)["id"]
    shop.execute("SELECT harness.evaluate('less', %s, 'thrifty')", ([original],))
    wait_for_all(shop)

    case = shop.record("SELECT * FROM harness.evaluations")
    assert (case["writes_agree"], case["extra_writes"]) == (False, [])
    [unmade] = case["unmade_writes"]
    assert (unmade["args"]["amount"], unmade["status"]) == (45, "blocked")


def test_a_request_is_rebuilt_as_it_was_sent(shop, stub):
    db = shop
    verdict = json.dumps({"verdict": "pass", "reason": "It is."})
    models = {"judge": stub.define_model(db, "judge", [verdict])}
    for api in APIS:
        script = [Call("look", {"id": 1}), "Paid.", "Bye."]
        models[api] = stub.define_model(db, api, script, api, signed=True)
        define_agent(db, api, instructions="Be old.", judge="judge")
        for goal in ("Is it paid?", "Thanks."):
            run = by_workers(db, api, goal, thread_id=api, success_criteria=["Is polite"])
        fork(db, run)
        define_agent(db, api, instructions="Be new.")
        define(db, "model", api, replies='["Changed."]')

    query = "SELECT harness.request(id)::text FROM harness.model_calls WHERE model = %s ORDER BY id"
    for name, model in models.items():
        assert db.column(query, (name,)) == [each.raw.decode() for each in model.requests], name
    assert not db.notices

    run = by_drive(db, APIS[0], "Hello.")
    query = "SELECT harness.request(id) FROM harness.model_calls WHERE run_id = %s"
    assert [each["content"] for each in db.value(query, (run["id"],))["messages"]] == [
        "Be new.",
        "Hello.",
    ]
    with refused("42704"):
        db.execute("SELECT harness.request(min(id)) FROM harness.actions")
