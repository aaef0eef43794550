"""The promises of docs/guarantees.md, where no feature's own tests hold them."""

import re

import pytest

from books_service import Lose
from cluster import ROOT, wait_until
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
    reconnect,
    refused,
    start,
    status,
    wait,
    wait_for_all,
)
from saga_support import action, pending, steer, step
from stub_model import Call, Error, Hold, Reply, Usage

CRASH = step("end", "crash")
WAIT = step("end", "wait")
UNDONE = ["+a", "+b", "-b", "-a"]


def test_each_promise_names_tests_that_exist():
    page = (ROOT / "docs/guarantees.md").read_text()
    promises = re.split(r"^## \d+\. ", page, flags=re.MULTILINE)[1:]
    assert len(promises) == 10
    for promise in promises:
        named = re.findall(r"^\| `(test/\S+)` \| `([^`]+)` \|", promise, re.MULTILINE)
        assert named
        assert len(named) == promise.count("| `test/")
        for file, name in named:
            wanted = f"def {name}(" if file.endswith(".py") else f"'{name}'"
            assert wanted in (ROOT / file).read_text(), f"{file} has no test {name}"


def test_drive_refuses_guards_at_repeatable_read(db):
    define_add(db)
    define_agent(db, replies=[call("add", n=1), "Done."])
    db.execute("SET default_transaction_isolation = 'repeatable read'")
    assert by_drive(db)["status"] == "completed"

    db.execute("CREATE FUNCTION always() RETURNS boolean RETURN true")
    define(db, "guard", "always", function="always")
    with refused("25000", "REPEATABLE READ"):
        by_drive(db)
    assert len(effects(db)) == 1


def test_an_intent_is_flushed_and_no_transaction_is_open(db, office, clerk):
    name = db.value("SELECT current_database()")
    db.cluster.configure({"synchronous_commit": "off", "wal_writer_delay": "10s"})
    define(db, "budget", "spend", max=1000, measure="args.amount", tools=["burn"])
    stall = office.delay("book a")
    run = start(db, plan=[step("a", "burn a")])
    stall.wait_for_request()
    busy = """SELECT count(*) FROM pg_stat_activity
              WHERE backend_type LIKE 'harness%' AND xact_start IS NOT NULL"""
    wait_until(lambda: db.value(busy) == 0, message="the workers to have no transaction")
    db.cluster.kill(db.cluster.worker_pids("dispatcher")[0])
    db = reconnect(db, name)

    assert ending(wait(db, run)) == ("unresolved", "unknown_outcome")
    assert office.keys("book a") == [action(db, "burn", "a")["idempotency_key"]]
    assert db.value("SELECT held FROM harness.budget_usage WHERE budget = 'spend'") == 100


def test_a_new_plan_and_a_repair_only_add_to_the_record(db, office, clerk):
    def past():
        relations = {
            "messages": "to_jsonb(r)",
            "events": "to_jsonb(r)",
            "checks": "to_jsonb(r)",
            "actions": "to_jsonb(r) - 'status'",
            "steps WHERE status = 'passed' OR output IS NOT NULL": "jsonb_build_array(id, output)",
        }
        return {
            (name, row)
            for name, value in relations.items()
            for row in db.column(f"SELECT ({value})::text FROM (SELECT * FROM harness.{name}) r")
        }

    db.execute("""CREATE FUNCTION is_second(run_id bigint) RETURNS boolean RETURN EXISTS (
                      SELECT FROM harness.checks c WHERE c.run_id = $1 AND NOT passed)""")
    checked = step("b", done_criteria=[{"text": "Clean", "no_pii": True}])
    criteria = [{"text": "Second try", "function": "is_second"}]
    run = start(db, plan=[step("a"), checked, WAIT], success_criteria=criteria)
    clerk.wait_for_silence()
    before = past()
    clerk.plans.append({"undo": ["b"], "steps": [step("c") | {"id": "b"}]})
    steer(db, "send", run, "Not b, but c.")

    assert wait(db, run)["status"] == "completed"
    assert office.books == ["+a", "+b", "-b", "+c"]
    assert "check.failed" in events(db, run)
    assert before < past()


def test_a_server_that_reports_no_tokens_is_charged_an_estimate(db, stub):
    stub.define_model(db, "agent", [Reply("Done.", usage=Usage(0, 0))])
    define_agent(db)

    assert by_workers(db)["tokens"] > 0
    assert db.value("SELECT estimated FROM harness.model_calls")


def test_a_run_that_is_out_of_time_can_pause_and_be_given_more(db, stub):
    answer = Hold()
    stub.define_model(db, "agent", lambda _: answer)
    define_agent(db)
    run = start(db, budget={"max_runtime_minutes": 0.005}, on_budget="pause")
    assert ending(wait(db, run)) == ("paused", "budget_exhausted")
    attempts = "SELECT sum(attempts) FROM harness.model_calls"
    made = db.value(attempts)

    steer(db, "resume", run)
    assert ending(wait(db, run)) == ("paused", "budget_exhausted")
    assert db.value(attempts) == made
    assert events(db, run).count("budget.exhausted") == 2

    answer = "Done."
    steer(db, "resume", run, {"max_runtime_minutes": 1})
    assert wait(db, run)["status"] == "completed"


def test_every_waiting_run_has_a_time_or_names_what_it_awaits(db):
    name = db.value("SELECT current_database()")
    define_add(db, risk="high")
    define_agent(db, "gated", [call("add", n=1), "Done."])
    define_agent(db, "asking", [call("ask_human", question="Why?"), "Done."], tools=["ask_human"])
    define(db, "tool", "delegate", agent="gated", risk="low")
    define_agent(db, "parent", [call("delegate", goal="Add."), "Done."])
    later = start(db, "gated", start_at="2999-01-01T00:00:00Z", thread_id="t")
    behind = start(db, "gated", thread_id="t")
    for agent in "gated", "asking", "parent":
        wait(db, start(db, agent))
    wait(db, start(db, "gated", budget={"max_model_calls": 0}, on_budget="pause"))
    wait_until(lambda: db.value("SELECT reason FROM harness.runs WHERE id = %s", (behind,)))
    db.cluster.restart("immediate")
    db = reconnect(db, name)

    query = """SELECT coalesce(s.cause, CASE WHEN q.wake_at IS NOT NULL THEN 'time' END)
               FROM harness.runs r LEFT JOIN harness.queue q ON q.run_id = r.id
                    LEFT JOIN harness.stuck_runs s ON s.run_id = r.id ORDER BY r.id"""
    causes = ["time", "thread", "approval", "question", "child", "approval", "budget"]
    wait_until(lambda: db.column(query) == causes, message="each run to wait as it did")
    assert status(db, later) == "queued"
    db.execute("SELECT harness.cancel(id) FROM harness.runs WHERE parent_id IS NULL")
    assert wait_for_all(db) == {"cancelled": 7}


def test_a_cancel_just_before_a_call_keeps_it_from_being_made(db):
    """One executor has both calls ready, and the first one's commit is the cancel."""
    db.cluster.configure({"harness.max_executors": "1"})
    define_add(db)
    define_agent(db, "adder", [call("add", n=1), "Done."])
    body = "RETURN harness.cancel((harness.current_run()).id + 1);"
    define_tool(db, "cancel_next()", body, "boolean")
    define_agent(db, "canceller", [call("cancel_next"), "Done."])
    for _ in range(3):  # the first pair also warms the executor's caches
        with db.transaction():
            first, second = start(db, "canceller", priority=1), start(db, "adder")
        assert wait(db, first)["status"] == "completed"
        assert wait(db, second)["status"] == "cancelled"
        assert actions(db, first, "result") == [(True,)]
    assert effects(db) == []


def test_a_second_cancel_can_ask_for_compensation(db, office, clerk):
    stall = office.delay("book b")
    run = start(db, plan=[step("a"), step("b"), WAIT])
    stall.wait_for_request()
    steer(db, "cancel", run, False)
    wait_until(lambda: status(db, run) == "compensating", message="the first cancel")
    steer(db, "cancel", run, True)
    wait_until(lambda: not db.rows("SELECT * FROM harness.inbox"), message="the second")
    stall.release()

    assert wait(db, run)["status"] == "cancelled"
    assert office.books == UNDONE


@pytest.fixture
def short_refund(db, clerk):
    """Defines a guard that objects to what comes back for b."""
    db.execute("CREATE FUNCTION is_a(result jsonb) RETURNS boolean RETURN result ->> 'item' = 'a'")
    options = {"function": "is_a", "tools": ["unbook"], "stage": "after", "message": "Too little."}
    return lambda on_fail: define(db, "guard", "in_full", on_fail=on_fail, **options)


def test_an_after_guard_refuses_a_remote_compensation(db, office, short_refund):
    short_refund("block")
    run = wait(db, start(db, plan=[step("a"), step("b"), CRASH]))
    assert ending(run) == ("unresolved", "compensation_failed")
    assert "Too little." in run["reason"]
    assert office.books == UNDONE[:3]

    steer(db, "resolve", action(db, "book", "b")["id"], "compensated")
    assert wait(db, run["id"])["status"] == "failed"
    assert office.books == UNDONE


def test_an_after_guard_asks_about_a_remote_compensation(db, office, clerk, short_refund):
    short_refund("ask")
    run = start(db, plan=[step("a"), step("b"), WAIT])
    clerk.wait_for_silence()
    clerk.plans.append({"undo": ["b"], "steps": [step("c")]})
    steer(db, "send", run, "Not b, but c.")
    approval = pending(db)
    assert (approval["kind"], approval["diff"]["result"]["item"]) == ("result", "b")
    steer(db, "cancel", run)
    wait_until(lambda: not db.rows("SELECT * FROM harness.inbox"), message="the cancel")
    steer(db, "approve", approval["id"])

    assert wait(db, run)["status"] == "cancelled"
    assert office.books == UNDONE


def test_a_compensation_that_is_not_idempotent_is_sent_once(db, office, clerk):
    office.define_tool(db, "unbook", idempotent=False)
    office.trouble("unbook b", Lose())

    assert wait(db, start(db, plan=[step("a"), step("b"), CRASH]))["status"] == "failed"
    assert office.books == UNDONE
    assert len(office.keys("unbook b")) == 1


def test_a_get_that_is_unsafe_to_repeat_is_a_write(db, office):
    with refused("22023", "may write, so it cannot reconcile"):
        office.define_tool(db, "find", idempotent=False)


def test_a_429_has_one_reason_code_for_tools_and_models(db, office, stub):
    db.cluster.configure({"harness.max_server_wait": 0})
    office.trouble("book a", 429)
    stub.define_model(db, "agent", [Call("burn", {"item": "a"}), Error(429)])
    define_agent(db)
    run = by_workers(db, budget={"max_retries": 0})

    assert [ending(run)] == actions(db, run) == [("failed", "rate_limit")]
