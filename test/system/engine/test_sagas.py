"""Compensation, through the workers, counted in the booking office's own books."""

import pytest

from books_service import Lose
from cluster import wait_until
from run_support import (
    Barrier,
    define,
    define_add,
    define_tool,
    ending,
    reconnect,
    refused,
    start,
    status,
    wait,
    wait_for_all,
)
from saga_support import PRETEND, PRICE, REFUND, action, pending, steer, step, steps

pytestmark = pytest.mark.usefixtures("clerk")

CRASH = step("end", "crash")
WAIT = step("end", "wait")
UNDONE = ["+a", "+b", "-b", "-a"]


def start_failing(db, **contract):
    return start(db, plan=[step("a"), step("b"), CRASH], **contract)


def test_a_failure_undoes_dependants_first(db, office):
    plan = [step("c", after="a b"), step("b", after="a"), step("a", "book a; book a2", after="")]
    run = start(db, plan=[*plan, step("end", "book d; crash", after="c")])

    assert wait(db, run)["status"] == "failed"
    assert office.books == ["+a", "+a2", "+b", "+c", "+d", "-d", "-c", "-b", "-a2", "-a"]
    assert steps(db, run) == [(key, "compensated") for key in "cba"] + [("end", "failed")]
    assert action(db, "book", "a")["status"] == "compensated"
    assert action(db, "unbook", "a")["recovers_action_id"] == action(db, "book", "a")["id"]
    assert db.rows("SELECT * FROM harness.approvals") == []
    assert wait_for_all(db) == {"failed": 1}
    with refused("55000", "compensated"):
        steer(db, "retry", run)


def test_what_was_refused_or_is_irreversible_is_not_undone(db, office):
    office.trouble("book c", 422)
    run = start(db, plan=[step("a"), step("b", "burn b"), step("c"), CRASH])

    assert wait(db, run)["status"] == "failed"
    assert office.books == ["+a", "+b", "-a"]
    assert office.keys("unbook c") == []
    assert steps(db, run)[:2] == [("a", "compensated"), ("b", "passed")]


def test_the_compensation_is_registered_before_the_action(db, office):
    booking = office.delay("book a")
    run = start(db, plan=[step("a"), CRASH])
    booking.wait_for_request()

    in_flight = action(db, "book", "a")
    assert (in_flight["status"], in_flight["compensate"]) == ("attempted", "unbook")
    office.define_tool(db, "book", compensate="")
    booking.release()
    assert wait(db, run)["status"] == "failed"
    assert office.books == ["+a", "-a"]


@pytest.mark.parametrize("third_reply", ["arrives", "is lost"])
def test_cancelling_twice_undoes_all_even_the_booking_in_flight(db, office, third_reply):
    held = "book c" if third_reply == "arrives" else "find c"
    if third_reply == "is lost":
        office.trouble("book c", Lose())
    third, undoing = office.delay(held), office.delay("unbook b")
    run = start(db, plan=[step("a"), step("b"), step("c"), step("d")])
    third.wait_for_request()
    assert steer(db, "cancel", run)
    wait_until(lambda: status(db, run) == "compensating")
    assert office.books == ["+a", "+b", "+c"]
    third.release()

    undoing.wait_for_request()
    assert steer(db, "cancel", run)
    with refused("55000", "without compensation"):
        steer(db, "cancel", run, False)
    undoing.release()
    assert ending(wait(db, run)) == ("cancelled", "cancelled")
    assert office.books == ["+a", "+b", "+c", "-c", "-b", "-a"]
    assert wait_for_all(db) == {"cancelled": 1}


def test_cancelling_waits_for_a_person_to_settle_an_unknown_outcome(db, office):
    office.define_tool(db, "book", compensate="unbook")
    office.trouble("book b", Lose())
    run = start(db, plan=[step("a"), step("b"), step("c")])
    assert ending(wait(db, run)) == ("unresolved", "unknown_outcome")

    steer(db, "cancel", run)
    assert ending(wait(db, run)) == ("unresolved", "unknown_outcome")
    assert office.books == ["+a", "+b"]
    steer(db, "resolve", action(db, "book", "b")["id"], "confirmed")
    assert wait(db, run)["status"] == "cancelled"
    assert office.books == UNDONE


@pytest.mark.parametrize(
    ("on_failure", "compensate", "entries"),
    [
        (None, None, ["+a", "-a"]),
        (None, False, ["+a"]),
        ("keep", None, ["+a"]),
        ("keep", True, ["+a", "-a"]),
    ],
)
def test_cancel_overrides_on_failure(db, office, clerk, on_failure, compensate, entries):
    run = start(db, plan=[step("a"), WAIT], on_failure=on_failure)
    clerk.wait_for_silence()
    steer(db, "cancel", run, compensate)

    assert wait(db, run)["status"] == "cancelled"
    assert office.books == entries


def test_a_run_that_keeps_its_work_can_be_retried(db, office):
    run = start(db, plan=[step("a"), step("b")], on_failure="keep", budget={"max_model_calls": 2})
    assert ending(wait(db, run)) == ("failed", "budget_exhausted")
    assert office.books == ["+a"]

    steer(db, "retry", run, {"max_model_calls": 5})
    assert wait(db, run)["status"] == "completed"
    assert office.books == ["+a", "+b"]


@pytest.mark.parametrize("budget", [{"max_tool_calls": 2}, {"max_model_calls": 4}])
def test_a_spent_budget_does_not_stop_compensation(db, office, budget):
    define(db, "budget", "no_undoing", max=0, measure="calls", tools=["unbook", "find"])
    run = start(
        db, plan=[step("a"), step("b"), step("c")], budget=budget, forbidden_actions=["unbook"]
    )

    assert ending(wait(db, run)) == ("failed", "budget_exhausted")
    assert office.books == UNDONE


def test_a_passed_deadline_does_not_stop_compensation(db, office, clerk):
    run = start(db, plan=[step("a"), step("b"), WAIT])
    clerk.wait_for_silence()
    office.trouble("unbook b", 503)
    steer(db, "resume", run, {"deadline_at": db.value("SELECT (now() + '0.2 s')::text")})

    assert ending(wait(db, run)) == ("failed", "deadline")
    assert office.books == UNDONE


def test_finished_and_running_children_are_undone_in_one_order(db, office, clerk):
    plan = [
        step("a"),
        step("b", agent="helper"),
        step("c"),
        step("d", "book d; wait", agent="helper"),
    ]
    run = start(db, plan=plan)
    clerk.wait_for_silence()
    steer(db, "cancel", run)

    assert wait(db, run)["status"] == "cancelled"
    assert office.books == ["+a", "+b", "+c", "+d", "-d", "-c", "-b", "-a"]
    assert [action(db, "book", item)["status"] for item in "abcd"] == ["compensated"] * 4
    assert wait_for_all(db) == {"cancelled": 2, "completed": 1}


def test_a_childs_booking_in_flight_is_undone_first(db, office):
    booking = office.delay("book b")
    run = start(db, plan=[step("a"), step("b", agent="helper")])
    booking.wait_for_request()
    steer(db, "cancel", run)
    wait_until(lambda: db.column("SELECT status FROM harness.runs") == ["compensating"] * 2)
    booking.release()

    assert wait(db, run)["status"] == "cancelled"
    assert office.books == UNDONE


def test_a_failed_child_is_undone_once_and_its_trouble_shows_in_the_parent(db, office):
    office.trouble("unbook b", 422)
    plan = [step("a"), step("b", "book b; book c; crash", agent="helper")]
    run = start(db, plan=plan, budget={"max_replans": 0})
    assert wait(db, run)["status"] == "unresolved"

    steer(db, "resolve", action(db, "book", "b")["id"], "stands")
    assert wait_for_all(db) == {"failed": 2}
    assert office.books == ["+a", "+b", "+c", "-c", "-a"]
    assert len(office.keys("unbook b")) == len(office.keys("unbook c")) == 1


def test_sql_tools_are_undone_too_and_a_second_cancel_does_not_interrupt_them(db, office, clerk):
    define_add(db)
    barrier = Barrier(db)
    db.execute("CREATE TABLE seats (item text)")
    body = "PERFORM barrier(); DELETE FROM seats s WHERE s.item = $1; RETURN item;"
    define_tool(db, "vacate(item text)", body)
    body = "INSERT INTO seats VALUES (item); RETURN item;"
    define_tool(db, "seat(item text, amount int)", body, compensate="vacate")
    define(db, "agent", "agent", model="clerk", tools=["book", "seat"])
    run = start(db, plan=[step("a"), step("s", "seat s"), step("b"), WAIT])
    clerk.wait_for_silence()
    steer(db, "cancel", run)

    barrier.wait_for_caller()
    assert (office.books, db.column("TABLE seats")) == (["+a", "+b", "-b"], ["s"])
    steer(db, "cancel", run)
    barrier.open()
    assert wait(db, run)["status"] == "cancelled"
    assert (office.books, db.column("TABLE seats")) == (UNDONE, [])
    assert db.value("SELECT count(*) FROM effect") == 1


def test_compensation_goes_on_after_a_crash_with_the_same_key(db, office):
    undoing = office.delay("unbook b")
    run = start_failing(db)
    undoing.wait_for_request()
    database = db.info.dbname
    db.cluster.restart("immediate")
    db = reconnect(db, database)

    assert wait(db, run)["status"] == "failed"
    assert office.books == UNDONE
    first, second = office.keys("unbook b")
    assert first == second


def test_a_compensation_whose_reply_is_lost_is_repeated(db, office):
    office.trouble("unbook b", Lose())

    assert wait(db, start_failing(db))["status"] == "failed"
    assert office.books == UNDONE
    first, second = office.keys("unbook b")
    assert first == second


@pytest.mark.parametrize(
    ("request_", "trouble", "said"),
    [
        ("unbook b", 422, "422"),
        ("unbook b", PRETEND, "still shows it"),
        ("find b", 403, "could not be checked"),
        ("find b", PRETEND, "could not be checked"),
    ],
)
def test_a_compensation_that_fails_or_is_not_borne_out_is_unresolved(
    db, office, request_, trouble, said
):
    office.trouble(request_, trouble)
    run = wait(db, start_failing(db))

    assert ending(run) == ("unresolved", "compensation_failed")
    a, b = action(db, "book", "a"), action(db, "book", "b")
    assert said in run["reason"]
    assert f"Still standing: action {a['id']} (book), action {b['id']} (book)" in run["reason"]
    assert (a["status"], b["status"]) == ("confirmed", "confirmed")
    assert "-a" not in office.books


@pytest.mark.parametrize(
    ("outcome", "action_status", "step_status"),
    [("compensated", "compensated", "compensated"), ("stands", "confirmed", "passed")],
)
def test_resolve_lets_the_rest_be_undone(db, office, outcome, action_status, step_status):
    office.trouble("unbook b", 422)
    run = start_failing(db)
    assert wait(db, run)["status"] == "unresolved"
    booking = action(db, "book", "b")["id"]
    with refused("22023", "cannot be resolved"):
        steer(db, "resolve", booking, "confirmed")

    steer(db, "resolve", booking, outcome)
    assert wait(db, run)["status"] == "failed"
    assert office.books == ["+a", "+b", "-a"]
    assert action(db, "book", "b")["status"] == action_status
    assert dict(steps(db, run))["b"] == step_status
    with refused("55000", "not waiting"):
        steer(db, "resolve", booking, outcome)


def test_a_compensation_that_never_gets_a_reply_is_checked_at_the_receiver(db, office):
    define(db, "budget", "spend", max=1000, measure="args.amount", tools=["book"])
    office.trouble("unbook b", Lose())

    assert wait(db, start_failing(db, budget={"max_retries": 0}))["status"] == "failed"
    assert office.books == UNDONE

    # b gets no credit: its refund's reply was lost, and the look-up only shows its price.
    used = db.value("SELECT used FROM harness.budget_usage WHERE budget = 'spend'")
    assert used == 2 * PRICE - REFUND


def test_a_guard_can_hold_a_compensation_for_a_person(db, office):
    db.execute("CREATE FUNCTION is_a(item text) RETURNS boolean RETURN item = 'a'")
    define(db, "guard", "only_a", function="is_a", tools=["unbook"], on_fail="ask")
    run = start_failing(db)
    approval = pending(db)
    steer(db, "cancel", run)
    steer(db, "approve", approval["id"])

    assert wait(db, run)["status"] == "failed"
    assert office.books == UNDONE


def test_a_budget_is_credited_only_with_what_was_given_back(db, office):
    define(db, "budget", "spend", max=1000, measure="args.amount", tools=["book"])
    office.trouble("unbook b", 422)
    office.trouble("unbook c", 422)
    office.trouble("unbook d", 422)
    plan = [step("a", agent="helper"), step("b"), step("c"), step("d"), step("e"), CRASH]
    run = start(db, plan=plan)

    def used():
        wait(db, run)
        return db.value("SELECT used + held FROM harness.budget_usage WHERE budget = 'spend'")

    assert used() == 5 * PRICE - REFUND
    steer(db, "resolve", action(db, "book", "d")["id"], "compensated")
    assert used() == 5 * PRICE - REFUND
    steer(db, "resolve", action(db, "book", "c")["id"], "compensated", {"amount": 9 * PRICE})
    assert used() == 4 * PRICE - REFUND
    steer(db, "resolve", action(db, "book", "b")["id"], "stands")
    assert used() == 4 * PRICE - 2 * REFUND


def test_a_childs_action_is_undone_as_the_childs_role(db):
    db.create_role("usher", "run")
    db.execute("CREATE TABLE acts (verb text, role text); GRANT INSERT ON acts TO usher")
    body = "INSERT INTO acts VALUES ('{}', current_user); RETURN item;"
    define_tool(db, "vacate(item text)", body.format("vacate"))
    define_tool(db, "seat(item text, amount int)", body.format("seat"), compensate="vacate")
    define(db, "agent", "helper", model="clerk", tools=["seat"], run_as="usher")
    run = start(db, plan=[step("s", "seat s", agent="helper"), CRASH])

    assert wait(db, run)["status"] == "failed"
    assert db.rows("TABLE acts") == [("seat", "usher"), ("vacate", "usher")]


def prune_the_period(db):
    """Deletes the account as prune() would after its period, which is too long to wait for."""
    assert db.execute("DELETE FROM harness.account WHERE budget = 'spend' AND held = 0").rowcount


@pytest.fixture
def spend(db, office):
    options = {"per": ["tenant_id"], "period": "1 year", "settle": "result.amount"}
    define(db, "budget", "spend", max=1000, measure="args.amount", tools=["book"], **options)
    return "SELECT used, tenant_id FROM harness.account WHERE budget = 'spend'"


@pytest.mark.parametrize("pruned", [True, False], ids=["pruned", "made anew"])
def test_a_credit_neither_revives_a_period_nor_overdraws_it(db, office, clerk, spend, pruned):
    run = start(db, plan=[step("a"), WAIT], tenant_id="acme")
    clerk.wait_for_silence()
    if pruned:
        prune_the_period(db)
    else:
        db.execute("UPDATE harness.account SET used = 1 WHERE budget = 'spend'")
    steer(db, "cancel", run)
    assert wait_for_all(db) == {"cancelled": 1}
    assert office.books == ["+a", "-a"]
    assert db.rows(spend) == ([] if pruned else [(0, "acme")])


def test_a_period_pruned_under_a_hold_of_nothing_keeps_its_tenant(db, office, spend):
    replies = '[{"tool": "book", "args": {"item": "a", "amount": 0}}, "Done."]'
    define(db, "model", "booker", replies=replies)
    define(db, "agent", "booker", model="booker", tools=["book"])
    delay = office.delay("book a")
    start(db, "booker", tenant_id="acme")
    delay.wait_for_request()
    prune_the_period(db)
    delay.release()
    assert wait_for_all(db) == {"completed": 1}
    assert db.rows(spend) == [(PRICE, "acme")]
