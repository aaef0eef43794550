"""When the server is short of disk space or the like, calls and runs wait instead of failing."""

import pytest

from cluster import wait_until
from run_support import (
    actions,
    by_drive,
    by_workers,
    call,
    define,
    define_add,
    define_agent,
    define_tool,
    effects,
    ending,
    events,
    refused,
    start,
    start_many,
    wait,
    wait_for_all,
)
from shortage_support import Famine, doctor, wait_for_waiting, warnings
from stub_model import Call

COMPLETED = ("completed", None)
CONFIRMED = [("confirmed", None)]
STARVE = "PERFORM starve();"
ONE_SECOND = {"max_runtime_minutes": 1 / 60}


@pytest.fixture
def famine(db):
    return Famine(db)


def function(db, signature, returns, body, traits=""):
    db.execute(
        f"CREATE FUNCTION {signature} RETURNS {returns} LANGUAGE plpgsql {traits}"
        f" AS $body$ BEGIN {body} END $body$"
    )


def must_pass(criterion):
    return {"success_criteria": [{"text": "It holds.", "function": criterion}]}


def agent_with_tool(db, name, body, traits="", **options):
    define_tool(db, f"{name}()", f"{body} RETURN 'ok';", traits=traits, **options)
    define_agent(db, name, [call(name), "Done."])


def agent_with_guard(db, name, body, **options):
    agent_with_tool(db, name, "")
    function(db, f"{name}_guard()", "boolean", body)
    define(db, "guard", name, function=f"{name}_guard", agent=name, **options)


def test_no_code_of_a_user_makes_a_verdict_of_it(db, famine):
    holds = f"{STARVE} RETURN true;"
    catches = f"{holds} EXCEPTION WHEN OTHERS THEN RETURN false;"
    agent_with_tool(db, "writes", STARVE)
    agent_with_tool(db, "reads", STARVE, "STABLE")
    agent_with_tool(db, "rewords", f"BEGIN {STARVE} EXCEPTION WHEN OTHERS THEN RAISE 'No.'; END;")
    db.execute("""CREATE TABLE late (n int);
                  CREATE CONSTRAINT TRIGGER starve AFTER INSERT ON late INITIALLY DEFERRED
                      FOR EACH ROW EXECUTE FUNCTION starve_write()""")
    agent_with_tool(db, "commits", "INSERT INTO late VALUES (1);")
    for stage in ("start", "before", "after"):
        agent_with_guard(db, f"guarded_{stage}", holds, stage=stage)
    agent_with_guard(db, "guard_catches", catches)
    function(db, "criterion()", "boolean", catches)
    define_agent(db, "checked", ["Done."], contract=must_pass("criterion"))
    function(db, "think(request jsonb)", "jsonb", f"""{STARVE} RETURN '{{"content": "Done."}}';""")
    define(db, "model", "thinks", function="think")
    define_agent(db, "thinks")
    define_agent(db, "parent", ["Done."])
    agents = db.column("SELECT name FROM harness.agents WHERE name <> 'parent'")

    famine.begin()
    for agent in agents:
        start(db, agent)
    start(db, "parent", plan=[{"id": "a", "step": "Go.", "agent": "writes"}])
    wait_for_waiting(db, len(agents) + 2)
    famine.wait_for_failures(5 * len(agents))
    assert db.column("SELECT DISTINCT status FROM harness.runs") == ["queued"]
    assert db.column("SELECT DISTINCT cause FROM harness.stuck_runs") == ["shortage"]
    assert "disk space" in doctor(db, "shortages") and "No space left" in doctor(db, "shortages")
    assert warnings(db.cluster) == ["runs of harness are waiting for disk space"]

    famine.end()
    assert wait_for_all(db) == {"completed": len(agents) + 2}
    outcomes = "SELECT DISTINCT status, reason_code, attempts, verdict = 'fail' FROM harness.call"
    assert {row[:3] for row in db.rows(outcomes)} == {("confirmed", None, 1)}
    assert not any(row[3] for row in db.rows(outcomes))
    assert db.value("SELECT count(*) FROM late") == 1


def test_a_compensation_an_undo_and_a_hook_wait(db, famine):
    db.execute("CREATE TABLE stock (id int PRIMARY KEY); CREATE TABLE heard (run_id bigint)")
    famine.strike_writes("heard")
    db.execute("INSERT INTO stock VALUES (1)")
    db.cluster.configure({"lock_timeout": "100ms"})
    db.execute("SET lock_timeout = 0")  # only the workers are to give up
    agent_with_tool(db, "take", "DELETE FROM stock;", reversible=True)
    taken = by_workers(db, "take")["id"]
    define_tool(db, "give_back()", f"{STARVE} RETURN 'ok';")
    define_tool(db, "borrow()", "RETURN 'ok';", compensate="give_back")
    function(db, "never()", "boolean", "RETURN false;")
    define_agent(db, "saga", [call("borrow"), "Done."], contract=must_pass("never"))
    function(db, "hear(run_id bigint)", "void", "INSERT INTO heard VALUES (run_id);")
    define(db, "hook", "hear", events=["run.completed"], agent="take", function="hear")
    define_agent(db, "take", ["Done."])

    famine.begin()
    migration = db.connect_as()
    migration.execute("BEGIN; LOCK stock IN EXCLUSIVE MODE")
    saga = start(db, "saga", budget={"max_repairs": 0})
    undo = db.value("SELECT harness.undo(%s)", (taken,))
    approvals = "SELECT id FROM harness.approvals WHERE status = 'pending'"
    heard = start(db, "take")
    delivery = "SELECT status, attempts, reason_code FROM harness.deliveries WHERE run_id = %s"
    wait_for_waiting(db, 2)
    wait_until(lambda: db.rows(delivery, (heard,)) == [("pending", 0, "shortage")])

    famine.end()
    migration.execute("COMMIT")
    db.execute("SELECT harness.approve(%s)", (wait_until(lambda: db.column(approvals))[0],))
    assert ending(wait(db, undo)) == COMPLETED and db.column("TABLE stock") == [1]
    assert ending(wait(db, saga)) == ("failed", "checks_failed")
    assert actions(db, saga, "status") == [("compensated",), ("confirmed",)]
    wait_until(lambda: db.rows(delivery, (heard,)) == [("delivered", 1, None)])


@pytest.mark.parametrize(
    "tables", [["call"], ["call", "run", "queue"]], ids=["put off", "nothing can be written"]
)
def test_a_record_that_cannot_be_written_costs_no_run_and_no_time(db, famine, tables):
    define_add(db)
    function(
        db, "begin_famine()", "boolean", "RETURN nextval('once') > 1 OR setval('famine', 1) = 1;"
    )
    db.execute("CREATE SEQUENCE once")
    define(db, "guard", "begins", function="begin_famine")
    define_agent(db, replies=[call("add", n=1), "Done."], contract={"budget": ONE_SECOND})
    famine.strike_writes(*(f"harness.{table}" for table in tables))

    runs = start_many(db, 3)
    famine.wait_for_failures(1)
    since = db.value("SELECT clock_timestamp()")
    wait_until(lambda: db.value("SELECT clock_timestamp() - %s > '2 s'", (since,)))
    assert "disk space" in doctor(db, "shortages")
    assert famine.failures() < 100

    famine.end()
    assert wait_for_all(db) == {"completed": 3}
    assert effects(db) == [(run, 1) for run in runs]
    assert warnings(db.cluster) == ["runs of harness are waiting for disk space"]


def test_a_lock_is_waited_for_unless_the_code_has_a_plan_for_it(db):
    db.execute("CREATE TABLE stock AS SELECT 0 AS n")
    take = "UPDATE stock SET n = n + 1;"
    at_once = f"PERFORM FROM stock FOR UPDATE NOWAIT; {take}"
    agent_with_tool(db, "nowait", at_once)
    agent_with_tool(db, "impatient", take, "SET lock_timeout = '10ms'")
    agent_with_tool(db, "times_out", take)
    planned = f"BEGIN {at_once} EXCEPTION WHEN lock_not_available THEN RETURN 'busy'; END;"
    agent_with_tool(db, "planned", planned)

    application = db.connect_as()
    with application.transaction():
        application.execute("SELECT FROM stock FOR UPDATE")
        assert actions(db, by_workers(db, "planned"), "result") == [("busy",)]
        db.cluster.configure({"harness.tool_timeout": "700ms"})
        runs = [start(db, agent) for agent in ("nowait", "impatient", "times_out")]
        wait_for_waiting(db, 3)
    assert wait_for_all(db) == {"completed": 4}
    assert [actions(db, run) for run in runs] == [CONFIRMED] * 3
    assert (db.value("TABLE stock"), warnings(db.cluster)) == (3, [])


def test_a_connection_that_another_server_has_no_room_for(db):
    db.execute("CREATE EXTENSION dblink; CREATE ROLE guest LOGIN CONNECTION LIMIT 0")
    address = f"host={db.cluster.directory} user=guest dbname=postgres"
    agent_with_tool(db, "remote", f"PERFORM dblink_exec('{address}', 'SET work_mem = 1024');")
    run = start(db, "remote")
    wait_for_waiting(db)
    assert "waits for a connection" in db.value("SELECT reason FROM harness.runs")
    db.execute("ALTER ROLE guest CONNECTION LIMIT 1")
    assert (ending(wait(db, run)), actions(db, run)) == (COMPLETED, CONFIRMED)


def test_a_call_that_is_itself_the_cause_ends(db, cluster, famine):
    cluster.configure({"harness.max_shortage_wait": "400ms"})
    spills = "PERFORM count(*) FROM generate_series(1, 100000);"
    agent_with_tool(db, "spills", spills, "SET temp_file_limit = 0 SET work_mem = '64kB'")
    agent_with_tool(db, "raises", "RAISE disk_full USING MESSAGE = 'The shelf is full.';")
    agent_with_guard(db, "on_trial", "RAISE disk_full;", on_fail="log")
    agent_with_tool(db, "fills", STARVE)
    famine.begin()
    spilt, raised, tried, filled = (
        wait(db, run) for run in [start(db, a) for a in ("spills", "raises", "on_trial", "fills")]
    )

    assert actions(db, spilt) == actions(db, raised) == [("failed", "tool_error")]
    assert actions(db, raised, "reason") == [("The shelf is full.",)]
    assert actions(db, tried) == CONFIRMED
    assert {ending(run) for run in (spilt, raised, tried)} == {COMPLETED}
    assert ending(filled) == ("failed", "shortage") and "disk space" in filled["reason"]
    assert "shelf" not in cluster.log()

    famine.end()
    db.execute("SELECT harness.retry(%s)", (filled["id"],))
    assert ending(wait(db, filled["id"])) == COMPLETED


def test_retry_makes_the_call_again_and_no_model_hears_of_it(db, famine, stub):
    db.cluster.configure({"harness.max_shortage_wait": "200ms"})
    define_add(db)
    define_tool(db, "fills()", f"PERFORM add(2); {STARVE} RETURN 'ok';", repeatable=True)
    calls = [Call("add", {"n": 1}), Call("fills", {}), Call("add", {"n": 3})]
    model = stub.define_model(db, "agent", [calls, "Done.", "Welcome."])
    define_agent(db)
    famine.begin()
    run = by_workers(db, thread_id="chat")["id"]
    db.execute("SELECT harness.retry(%s)", (run,))
    assert ending(wait(db, run)) == ("failed", "shortage")

    famine.end()
    db.execute("SELECT harness.retry(%s)", (run,))
    ended = wait(db, run)
    assert ending(ended) == COMPLETED and not ended["unmade"]
    assert effects(db) == [(run, 1), (run, 2), (run, 3)]
    assert ending(by_workers(db, goal="Thanks.", thread_id="chat")) == COMPLETED
    assert [result.text for result in model.requests[1].results] == ["1", "ok", "3"]
    assert len(model.requests) == 3
    assert not any("shortage" in str(request.body) for request in model.requests)


def retry_after_shortage(db, famine, **contract):
    db.cluster.configure({"harness.max_shortage_wait": "200ms"})
    famine.begin()
    run = by_workers(db, **contract)
    assert ending(run) == ("failed", "shortage")
    famine.end()
    db.execute("SELECT harness.retry(%s)", (run["id"],))
    assert ending(wait(db, run["id"])) == COMPLETED
    return run["id"]


def test_a_judge_is_shown_only_the_call_that_was_made_again(db, famine, stub):
    define_add(db)
    define_tool(db, "fills()", f"PERFORM add(2); {STARVE} RETURN 'ok';")
    stub.define_model(db, "agent", [[Call("fills", {}), Call("add", {"n": 3})], "Done."])
    judge = stub.define_model(db, "judge", ['{"reason": "It is so.", "verdict": "pass"}'])
    define_agent(db, judge="judge")
    retry_after_shortage(db, famine, success_criteria=["It is filled."])
    [shown] = [str(request.body) for request in judge.requests]
    assert "fills {} confirmed" in shown
    assert shown.count("- fills ") == shown.count("- add ") == 1


def test_a_call_that_was_made_again_counts_for_another_tools_after(db, famine):
    define_tool(db, "look()", f"{STARVE} RETURN 'ok';")
    define_add(db, after=["look"])
    define_agent(db, replies=[call("look"), call("add", n=1), "Done."])
    run = retry_after_shortage(db, famine)
    assert effects(db) == [(run, 1)]


def test_a_pause_is_no_part_of_the_wait(db, famine):
    db.cluster.configure({"harness.max_shortage_wait": "2s"})
    agent_with_tool(db, "fills", STARVE)
    famine.begin()
    run = start(db, "fills")
    wait_for_waiting(db)
    db.execute("SELECT harness.pause(%s)", (run,))
    wait_until(lambda: db.value("SELECT created_at < now() - interval '2.5 s' FROM harness.runs"))
    failures = famine.failures()
    db.execute("SELECT harness.resume(%s)", (run,))
    famine.wait_for_failures(failures + 1)
    famine.end()
    assert (ending(wait(db, run)), actions(db, run)) == (COMPLETED, CONFIRMED)


def test_a_waiting_run_can_be_cancelled(db, famine):
    agent_with_tool(db, "fills", STARVE)
    famine.begin()
    run = start(db, "fills")
    wait_for_waiting(db)
    db.execute("SELECT harness.cancel(%s)", (run,))
    assert ending(wait(db, run)) == ("cancelled", "cancelled")
    assert "action.failed" not in events(db, run)


def test_in_the_callers_transaction_the_caller_gets_the_error(db, famine):
    agent_with_guard(
        db, "guarded", f"{STARVE} RETURN true; EXCEPTION WHEN OTHERS THEN RETURN false;"
    )
    agent_with_tool(db, "fills", STARVE)
    agent_with_tool(db, "raises", "RAISE disk_full;")
    famine.begin()
    with refused("53100"):
        by_drive(db, "guarded")
    with refused("53100"):
        db.execute("SELECT harness.call_tool('fills', '{}')")
    assert db.rows("TABLE harness.runs") == []
    assert actions(db, by_drive(db, "raises")) == [("failed", "tool_error")]
