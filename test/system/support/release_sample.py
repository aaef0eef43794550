"""The database that a release's dump holds, and how its unfinished runs are to end."""

import release_sample_bob
from cluster import wait_until
from release_sample_bob import FOR_EVER, NO_HURRY
from run_support import (
    by_workers,
    call,
    define,
    define_add,
    define_agent,
    define_tool,
    start,
    status,
    wait_for_all,
)
from saga_support import PRICE, REFUND, Clerk, steer, step
from stub_model import APIS, Call, Hold

TWO_CALLS = [Call("add", {"n": 1}), Call("add", {"n": 2})]


def define_all(db):
    define_add(db)
    define_tool(db, "take()", f"RETURN harness.claim('desk', '{FOR_EVER}');")
    define(db, "tool", "add_later", function="add", risk="high", approval_timeout=FOR_EVER)
    db.execute("""
        CREATE TABLE written_back (run_id bigint);
        GRANT ALL ON written_back TO PUBLIC;
        CREATE FUNCTION write_back(run_id bigint) RETURNS void LANGUAGE sql
            AS 'INSERT INTO public.written_back VALUES (run_id)';
        CREATE FUNCTION is_small(n int) RETURNS boolean LANGUAGE sql AS 'SELECT n < 100'""")
    define(db, "guard", "small", function="is_small", tools=["add"], message="Too large.")
    define(db, "budget", "tokens", max=10**7, measure="tokens", per=["agent"], period="1 month")
    define(db, "budget", "cap", max=1000, measure="args.amount", tools=["book"])
    db.execute("SELECT harness.set_budget('tokens', 'keeper', 1e6)")
    define(db, "hook", "write_back", events=["run.completed"], function="write_back")


def end_some_runs(db, alice):
    calls = [
        call("add", n=100),
        call("remember", content="Tea, not coffee. Čaj, 茶."),
        call("save_artifact", name="note", content="A file."),
    ]
    define_agent(db, "keeper", [calls, '["Write to ann@example.com."]', '["Done."]'])
    define(db, "agent", "keeper", model="keeper", tools=[made["tool"] for made in calls])
    checks = {"success_criteria": [{"text": "No PII", "no_pii": True}]}
    by_workers(alice, "keeper", task_id="1", user_id="ann", output_schema={}, **checks)
    by_workers(db, plan=[step("a"), step("b", agent="helper"), step("c", "crash")])
    assert wait_for_all(db) == {"completed": 2, "failed": 1}


def leave_runs_in_flight(db, alice, stub, office):
    """They await a model of each API, a receiver, and a time."""
    for api in APIS:
        price = '{"input": 1, "output": 2}'
        model = stub.define_model(db, api, [*TWO_CALLS, Hold()], api, signed=True, price=price)
        define(db, "agent", api, model=api, tools=["add"])
        start(alice, api, budget=NO_HURRY | {"max_cost": 5})
        model.wait_for_requests(len(TWO_CALLS) + 1)

    delay = office.delay("book d")
    start(db, plan=[step("d")], budget=NO_HURRY)
    delay.wait_for_request()

    finished = by_workers(db, plan=[step("c")], budget=NO_HURRY)
    continuing = start(db, continues=finished["id"], start_at="2999-01-01")
    steer(db, "send", continuing, "The office has moved.")


def leave_runs_waiting(db, alice, office):
    """They await an approval, a child's approval, and somebody who knows an outcome."""
    define_agent(db, "talker", [call("take"), call("add_later", n=3), "Done."])
    define_agent(db, "chatter", [call("add_later", n=4), "Done."])
    define(db, "tool", "ask_chatter", agent="chatter", risk="low", description="Chats")
    define_agent(db, "boss", [call("ask_chatter", goal="Chat."), "Done."])
    for agent in ["talker", "boss"]:
        run = by_workers(alice, agent, tenant_id="acme", thread_id="t")
        assert run["status"] == "waiting_for_approval"

    office.trouble("book b", 500)
    define_agent(db, "burner", [call("burn", item="b", amount=PRICE), "Done."])
    run = start(db, "burner")
    wait_until(lambda: status(db, run) == "unresolved")


def populate(db, stub, office):
    db.cluster.configure({"harness.captured_settings": "app.region"})
    alice = db.create_role("alice", "run")
    alice.execute("SET app.region = 'north'")
    define_all(db)
    end_some_runs(db, alice)
    leave_runs_in_flight(db, alice, stub, office)
    leave_runs_waiting(db, alice, office)
    release_sample_bob.populate(db, office)


def redirect(db, stub, office):
    """Gives the sample's servers new addresses, and returns the models that were in flight."""
    servers = db.column("SELECT srvname FROM pg_foreign_server")
    apis = [api for api in APIS if api in servers]  # those that the release had
    models = [stub.add_model(api, [*TWO_CALLS, "Done."], api, signed=True) for api in apis]
    for model in [*models, stub.add_model("clerk", Clerk())]:
        model.accepts_unknown_turns = True
    for server in servers:
        url = office.service.url if server == "office" else stub.url
        db.execute(f"ALTER SERVER {server} OPTIONS (SET url '{url}')")
    return models


def finish(db, models):
    if db.rows("SELECT FROM harness.runs WHERE started_by = 'bob'"):  # not in 0.1.0's sample
        release_sample_bob.finish(db)
    db.execute("""
        SELECT harness.cancel(id, false) FROM harness.runs WHERE continues IS NOT NULL;
        SELECT harness.approve(id) FROM harness.approvals WHERE status = 'pending';
        SELECT harness.resume(id) FROM harness.runs WHERE status = 'paused' AND parent_id IS NULL;
        SELECT harness.resolve(id, 'confirmed') FROM harness.actions WHERE tool = 'burn'""")
    ours = "SELECT * FROM harness.runs WHERE started_by <> 'bob'"
    written_back = f"SELECT count(*) FROM written_back JOIN ({ours}) r ON r.id = run_id"
    wait_until(lambda: db.value(written_back) == 8 + len(models))
    wait_for_all(db)
    endings = dict(db.rows(f"SELECT status, count(*) FROM ({ours}) r GROUP BY 1"))
    assert endings == {"completed": 8 + len(models), "failed": 1, "cancelled": 1}

    for model in models:
        [request] = model.requests
        signed = [bool(turn.state) for turn in request.messages if turn.role == "assistant"]
        assert signed == [True] * len(TWO_CALLS), model.api
    effects = db.rows("SELECT n, count(*) FROM effect GROUP BY n ORDER BY n")
    assert effects == [(1, len(models)), (2, len(models)), (3, 1), (4, 1)]

    # Two bookings were undone and one stands. The one in flight never reached the new office.
    cap = "SELECT used FROM harness.budget_usage WHERE budget = 'cap'"
    assert db.value(cap) == 2 * (PRICE - REFUND) + PRICE
    tokens = "SELECT sum(used) FROM harness.budget_usage WHERE budget = 'tokens'"
    assert db.value(tokens) == db.value("SELECT sum(tokens) FROM harness.runs")
