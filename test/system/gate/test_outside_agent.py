"""call_tool() under an agent's rules.  test_mcp_gate.py has what an MCP client sees of it."""

import json

import psycopg
import pytest

import pgharness
from books_service import Lose, Reply
from run_support import call, decide, define, define_add, define_agent, define_tool, refused, wait

CALL = "SELECT harness.call_tool(%s, %s, %s, 'agent', %s, %s)"
ANYTHING = {"type": "object", "properties": {"n": {}}}


class Outsider:
    """Its role has every level that could help it to approve."""

    def __init__(self, db):
        self.db = db
        self.own = db.create_role("outsider", "run", "approve")
        self.maria = db.create_role("maria", "approve")

    def send(self, tool, args=None, contract=None, caller=None, repeat_of=None):
        return self.own.value(CALL, (tool, args or {}, contract or {}, caller, repeat_of))

    def status(self, reply, contract=None, caller=None):
        wait(self.db, reply["run_id"])
        query = "SELECT harness.call_status(%s, %s, 'agent', %s)"
        return reply | self.own.value(query, (reply["run_id"], contract or {}, caller))

    def call(self, tool, args=None, contract=None, caller=None, repeat_of=None):
        return self.status(self.send(tool, args, contract, caller, repeat_of), contract, caller)

    def decided(self, reply, verb="approve", more=""):
        self.maria.execute(f"SELECT harness.{verb}(%s{more})", (reply["approval_id"],))
        return self.status(reply)

    def reason(self, reply):
        query = "SELECT reason FROM harness.approvals WHERE id = %s"
        return self.db.value(query, (reply["approval_id"],))


@pytest.fixture
def outsider(db):
    define_add(db)
    return Outsider(db)


def added(db):
    return db.column("SELECT n FROM effect ORDER BY run_id")


def test_it_decides_nothing_at_any_tier(db, outsider):
    db.execute("""
        ALTER TABLE effect ADD PRIMARY KEY (n);
        CREATE ROLE finance; GRANT finance TO outsider, maria;
        SELECT harness.grant_access('finance', 'approve');
        CREATE FUNCTION approve_for_me(id bigint) RETURNS void LANGUAGE sql SECURITY DEFINER
            AS 'SELECT harness.approve(id)'""")
    tiers = {
        "medium": {"risk": "medium"},
        "confirmed": {"risk": "high", "confirm": "typed"},
        "high": {"risk": "high", "reversible": True},
        "critical": {"risk": "critical", "approver": "finance"},
    }
    for name, options in tiers.items():
        define(db, "tool", name, function="add", **options)
    define_agent(db, "child", [call("medium", n=5), "Added."])
    define(db, "tool", "child", agent="child", risk="low", description="Adds.")
    define_agent(db, replies=[], tools=[*tiers, "child", "ask_human"])

    made = {}
    calls = [(name, {"n": n}) for n, name in enumerate(tiers, 1)]
    for tool, args in [*calls, ("child", {"goal": "Add."}), ("ask_human", {"question": "Why?"})]:
        reply = outsider.call(tool, args)
        assert outsider.call(tool, args)["approval_id"] == reply["approval_id"]
        waiting = [
            who.column("SELECT id FROM harness.to_decide()")
            for who in [outsider.own, outsider.maria]
        ]
        assert waiting == [[], [reply["approval_id"]]]
        verb = ("answer", ", 'So.'") if tool == "ask_human" else ("approve", "")
        decision = f"SELECT harness.{verb[0]}({reply['approval_id']}{verb[1]})"
        for attempt in [
            decision,
            f"SET LOCAL ROLE finance; {decision}",
            f"SELECT approve_for_me({reply['approval_id']})",
        ]:
            with refused("42501", "An outside agent made the call"):
                outsider.own.execute(attempt)
        assert outsider.decided(reply, *verb)["status"] == "confirmed"
        made[tool] = reply["run_id"]
    assert added(db) == [1, 2, 3, 4, 5]

    undo = outsider.own.value("SELECT harness.undo(%s)", (made["high"],))
    with refused("42501", "An outside agent made the call"):
        decide(outsider.own, undo)


def test_which_calls_are_the_same(db, outsider):
    define(db, "tool", "tick", function="add", risk="low", repeatable=True)
    define(db, "tool", "risky", function="add", risk="high")
    define_tool(db, "flaky()", "RETURN 1 / (SELECT count(*) FROM effect WHERE n = 9);", "int")
    define_agent(db, replies=[])

    first = outsider.call("tick", {"n": 1})
    assert outsider.call("tick", {"n": "1"}, repeat_of=999) == first | {"repeated": True}
    second = outsider.call("tick", {"n": 1}, repeat_of=first["run_id"])
    assert outsider.call("tick", {"n": 1}, repeat_of=first["run_id"])["run_id"] == second["run_id"]
    assert added(db) == [1, 1]

    # Each of these is somebody else.
    for who in [
        {"caller": "b"},
        *({"contract": {k: "b"}} for k in ["user_id", "tenant_id", "input"]),
    ]:
        assert not outsider.call("tick", {"n": 1}, **who)["repeated"]
        with refused("42704", "does not exist"):
            outsider.status(first, **who)
    with refused("42704", "does not exist"):
        db.execute("SELECT harness.call_status(%s, NULL, 'agent', 'outsider')", (first["run_id"],))

    db.execute("UPDATE harness.run SET finished_at = finished_at - interval '61 minutes'")
    assert not outsider.call("tick", {"n": 1})["repeated"]

    # A repeat needs a person, unless another write of the tool came between.
    db.execute("TRUNCATE effect")
    two = outsider.call("add", {"n": 2})
    held = outsider.call("add", {"n": 2}, repeat_of=two["run_id"])
    assert outsider.reason(held).splitlines() == [
        'Call add, for the outside agent "outsider".',
        f"It repeats the call of run {two['run_id']}, which was made and stands.",
    ]
    db.execute("SELECT harness.cancel(%s)", (held["run_id"],))
    assert outsider.status(held)["status"] == "cancelled"
    outsider.call("add", {"n": 3})
    assert outsider.call("add", {"n": 2})["run_id"] == two["run_id"]
    assert outsider.call("add", {"n": 2}, repeat_of=two["run_id"])["status"] == "confirmed"
    assert added(db) == [2, 3, 2]

    no = outsider.decided(outsider.call("risky", {"n": 4}), "reject", ", 'Too many.'")
    assert "A person said no: Too many." in no["text"]
    assert outsider.call("risky", {"n": 4}) == no | {"repeated": True}
    again = outsider.call("risky", {"n": 4}, repeat_of=no["run_id"])
    assert "which was rejected" in outsider.reason(again)
    edited = outsider.decided(again, "approve", """, args => '{"n": 9}'""")
    assert edited["text"].startswith('A person changed the arguments to {"n":9}')

    db.execute("TRUNCATE effect")
    assert outsider.call("flaky")["status"] == "failed"
    db.execute("INSERT INTO effect VALUES (0, 9)")
    assert outsider.call("flaky")["status"] == "confirmed"

    named = outsider.call("tick", {"n": 7}, {"task_id": "a"})
    define_agent(db, replies=[], contract={"constraints": ["Be brief."], "plan": "auto"})
    assert outsider.call("tick", {"n": 7}, {"task_id": "a"}) == named | {"repeated": True}
    assert not outsider.call("tick", {"n": 7}, {"task_id": "b"})["repeated"]
    with refused("23505", "different call"):
        outsider.send("tick", {"n": 8}, {"task_id": "a"})

    for misuse in [
        "send(%s, 'Hello.')",
        "fork(%s)",
        "start('agent', 'Go.', json_build_object('continues', %s))",
    ]:
        with pytest.raises(psycopg.Error, match="has no model"):
            outsider.own.execute(f"SELECT harness.{misuse}", (first["run_id"],))
    assert db.rows("SELECT * FROM harness.conversation") == []


def test_the_agents_contract_and_role(db, outsider, stub):
    db.execute("""
        CREATE ROLE clerk;
        CREATE TABLE orders (id int PRIMARY KEY, state text CHECK (state <> 'void'), note text);
        CREATE TABLE audit (line text);
        INSERT INTO orders VALUES (1, 'open', 'secret');
        GRANT ALL ON orders, audit TO clerk;
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN INSERT INTO audit VALUES ('secret'); RETURN NULL; END $$;
        CREATE TRIGGER note AFTER UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION note();
        CREATE FUNCTION broken() RETURNS boolean RETURN (SELECT note::int > 0 FROM orders)""")
    define_tool(db, "void()", "UPDATE orders SET state = 'void'; RETURN 'Done.';")
    define_tool(db, "close()", "UPDATE orders SET state = 'shut'; RETURN 'Done.';", risk="high")
    define_tool(db, "who()", "RETURN current_user;", traits="STABLE")
    define(db, "tool", "unchecked", function="who")
    define(db, "tool", "rationed", function="who")
    define(db, "guard", "broken", function="broken", tools=["unchecked"])
    define(db, "budget", "secret", max=0, measure="calls", tools=["rationed"])
    define_agent(db, replies=[], run_as="clerk", contract={"allowed_data_sources": ["orders"]})

    assert outsider.call("who")["result"] == "clerk"
    replies = [outsider.call(tool) for tool in ["void", "unchecked", "rationed", "close"]]
    replies.append(outsider.call("rationed", contract={"on_budget": "pause"}))
    statuses = ["failed", "blocked", "blocked", "waiting_for_approval", "paused"]
    assert [reply["status"] for reply in replies] == statuses
    assert "secret" not in json.dumps(replies)
    assert replies[3]["diff"] == [
        {"table": "public.audit", "op": "insert", "hidden": True},
        {
            "table": "public.orders",
            "op": "update",
            "key": {"id": 1},
            "changes": {"state": ["open", "shut"]},
        },
    ]

    define_agent(db, replies=[], contract={"approve_plan": True, "success_criteria": ["Kind"]})
    assert outsider.call("who")["status"] == "confirmed"
    assert "approve_plan" in outsider.reason(outsider.call("add", {"n": 1}))

    define_agent(db, replies=[], contract={"dry_run": True})
    assert outsider.call("add", {"n": 2})["text"].startswith("This is a dry run")

    def judge(request):
        asked = request.last.text
        assert "Only even numbers." in asked
        return json.dumps({"verdict": "pass" if '"n":4' in asked else "fail", "evidence": "Odd."})

    stub.define_model(db, "judge", judge)
    contract = {"critique": "actions", "constraints": ["Only even numbers."]}
    define_agent(db, replies=[], judge="judge", contract=contract)
    assert outsider.call("add", {"n": 3})["reason_code"] == "critique"
    assert outsider.call("add", {"n": 4})["status"] == "confirmed"
    assert added(db) == [4]

    define_agent(db, replies=[], contract={"plan": [{"step": "Look.", "allowed_tools": ["who"]}]})
    with refused("0A000", "cannot be held to a plan"):
        outsider.send("add", {"n": 6})


def test_a_tool_waits_for_the_callers_own_result(db, outsider):
    define_tool(db, "look(n int)", "PERFORM 1 / n;", "void", "STABLE")
    define(db, "tool", "add", function="add", risk="low", after=["look"])
    define_agent(db, replies=[])

    def attempt(n):
        reply = outsider.call("add", {"n": n})
        return reply["status"], reply["reason"]

    too_early = ("blocked", "Call look first, and read the result.")
    assert attempt(1) == too_early
    outsider.call("look", {"n": 0})
    outsider.call("look", {"n": 1}, caller="another")
    assert attempt(1) == too_early
    outsider.call("look", {"n": 1})
    assert attempt(1) == ("confirmed", None)
    db.execute("UPDATE harness.run SET finished_at = finished_at - interval '61 minutes'")
    assert attempt(2) == too_early
    assert added(db) == [1]

    with refused("0A000", "only under an agent's rules"):
        outsider.own.execute("""SELECT harness.call_tool('add', '{"n": 3}')""")
    define_agent(db, replies=[], tools=["add"], contract={"context": [call("look", n=1)]})
    with refused("55000", "could never call"):
        outsider.send("add", {"n": 4})


def test_remote_tools(db, outsider, books):
    books.define_server(db, "hotel")
    books.route("POST", "/book", lambda request: Reply(request.json, 201, {"Location": "/b/1"}))
    books.route("GET", "/find", lambda request: {"found": True})
    route = {"server": "hotel", "input_schema": ANYTHING, "risk": "low", "description": "Hotel."}
    book = route | {"method": "POST", "path": "/book"}
    define(db, "tool", "book", **book)
    define(db, "tool", "find", **route, method="GET", path="/find")
    define(db, "tool", "book_surely", **book, reconcile="find", confirmed_if="$.found == true")
    db.execute("""CREATE FUNCTION is_public(result jsonb) RETURNS boolean
                      RETURN result ->> 'n' IS DISTINCT FROM 'secret'""")
    define(db, "guard", "g", function="is_public", tools=["book"], stage="after", on_fail="ask")
    define_agent(db, replies=[])

    with pgharness.Client(outsider.own.info.dsn) as client:
        assert [tool["remote"] for tool in client.list_tools("agent")["tools"]].count(True) == 3
        for who in [{}, {"agent": "agent", "caller": "mine"}]:
            queued = client.call_tool("book", {"n": 1}, **who)
            made = client.call_status(queued.run_id, 60, **who)
            assert (queued.status, made.status, made.result) == ("queued", "confirmed", {"n": 1})
        assert made.text == '{"n":1}\nLocation: /b/1'
        assert client.call_tool("book", {"n": 1}, **who).repeated

    held = outsider.call("book", {"n": "secret"})
    withheld = outsider.decided(held, "reject")
    assert [held["status"], withheld["status"]] == ["waiting_for_approval", "confirmed"]
    assert "must not be repeated" in withheld["text"]
    assert "secret" not in json.dumps([held, withheld])
    assert outsider.call("book", {"n": "secret"})["repeated"]

    books.next("POST", "/book", Lose(), Lose())
    assert outsider.call("book_surely", {"n": 2})["status"] == "confirmed"
    unknown = outsider.call("book", {"n": 3})
    assert unknown["status"] == "unresolved"
    assert outsider.call("book", {"n": 3})["run_id"] == unknown["run_id"]
    action = db.value("SELECT id FROM harness.actions WHERE status = 'unknown'")
    with refused("42501", "An outside agent made the call"):
        outsider.own.execute("SELECT harness.resolve(%s, 'failed')", (action,))
    outsider.maria.execute("SELECT harness.resolve(%s, 'confirmed')", (action,))
    assert outsider.status(unknown)["text"] == "Done."
    assert [request.json["n"] for request in books.effects] == [1, 1, "secret", 2, 3]
