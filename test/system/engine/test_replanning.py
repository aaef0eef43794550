"""Replanning, through the workers, counted in the booking office's own books."""

import pytest

from cluster import wait_until
from run_support import define, ending, reconnect, refused, start, wait, wait_for_all
from saga_support import PRICE, action, pending, steer, step, steps
from stub_model import Call, Hold

pytestmark = pytest.mark.usefixtures("clerk")

# Only c depends on b.
TRIP = [step("a"), step("b"), step("c"), step("d", after="a")]
BOOKED = ["+a", "+b", "+c", "+d"]
MOVE_B = {"undo": ["b"], "steps": [step("b", "book b2", after="a"), step("c", "book c2")]}
MOVED_B = ["-c", "-b", "+b2", "+c2"]


def start_trip(db, clerk, **contract):
    """Returns once the trip is booked, and its last step is waiting for the model."""
    run = start(db, plan=[*TRIP, step("end", "wait", after="c d")], **contract)
    clerk.wait_for_silence()
    return run


def completes(db, run):
    ended = wait(db, run)
    assert ended["status"] == "completed", ended["reason"]
    return run


def refusals(db):
    return db.column("SELECT evidence::text FROM harness.checks WHERE NOT passed ORDER BY id")


def define_no_x(db):
    db.execute("CREATE FUNCTION no_x(plan jsonb) RETURNS boolean RETURN plan::text !~ 'book x'")
    return [{"text": "Nothing books x", "function": "no_x"}]


def test_send_undoes_only_the_affected_steps_and_their_dependants(db, office, clerk):
    run = start_trip(db, clerk, constraints=["No stairs."])
    clerk.plans = [MOVE_B]
    assert steer(db, "send", run, "B has moved.")

    completes(db, run)
    assert office.books == BOOKED + MOVED_B
    assert steps(db, run) == [
        *[("a", "passed"), ("b", "compensated"), ("c", "compensated"), ("d", "passed")],
        *[("end", "compensated"), ("b", "passed"), ("c", "passed")],
    ]
    [brief] = clerk.briefs
    for fact in ["Go.", "No stairs.", "B has moved.", 'It did, undoably: book {"item"']:
        assert fact in brief
    assert not steer(db, "send", run, "Too late.")


def test_a_new_plan_meets_the_old_criteria_before_anything_is_undone(db, office, clerk):
    run = start_trip(db, clerk, plan_criteria=define_no_x(db))
    clerk.plans = [{"undo": ["a"], "steps": [step("x")]}, MOVE_B]
    steer(db, "send", run, "B has moved.")

    completes(db, run)
    assert office.books == BOOKED + MOVED_B
    assert "Nothing books x" in clerk.briefs[1]


@pytest.mark.parametrize(
    ("plan", "said"),
    [
        ({"steps": [step("b", "book other")]}, "cannot be rewritten"),
        ({"steps": [step("d", after="c")]}, "cannot be rewritten"),
        ({"undo": ["z"], "steps": []}, "no step of the plan"),
        ({"undo": ["b"], "steps": [step("e", after="c")]}, 'c\\"'),
        ({"steps": [step("e", allowed_tools=["burn"])]}, "burn"),
    ],
)
def test_a_plan_that_rewrites_the_past_or_widens_the_scope_is_sent_back(
    db, office, clerk, plan, said
):
    run = start_trip(db, clerk, forbidden_actions=["burn"])
    clerk.plans = [plan, {"steps": [step("a"), step("e")]}]
    steer(db, "send", run, "One more.")

    completes(db, run)
    assert office.books == [*BOOKED, "+e"]
    [refusal] = refusals(db)
    assert said in refusal


def test_a_step_that_is_planned_again_keeps_its_terms(db, office, clerk):
    run = start(db, plan=[step("a", blocked_tools=["burn"]), step("end", "wait")])
    clerk.wait_for_silence()
    clerk.plans = [{"undo": ["a"], "steps": [step("a", "burn x; book y")]}]
    steer(db, "send", run, "Again.")

    completes(db, run)
    assert office.books == ["+a", "-a", "+y"]


def test_send_without_a_plan_reaches_the_model_and_undoes_nothing(db, stub, office):
    book = Call("book", {"item": "a"})
    model = stub.define_model(
        db, "clerk2", lambda r: "Noted." if "Stop" in r.text else Hold() if r.turn else book
    )
    define(db, "agent", "agent", model="clerk2", tools=["book"])
    run = start(db)
    model.wait_for_requests(2)
    steer(db, "send", run, "Stop there.")

    assert wait(db, run)["answer"] == "Noted."
    assert office.books == ["+a"]


def test_send_during_a_call_plans_from_its_outcome(db, office, clerk):
    booking = office.delay("book b")
    run = start(db, plan=TRIP)
    booking.wait_for_request()
    clerk.plans = [MOVE_B]
    steer(db, "send", run, "B has moved.")
    wait_until(lambda: db.rows("SELECT FROM harness.events WHERE type = 'run.message'"))
    assert clerk.briefs == []
    booking.release()

    completes(db, run)
    assert office.books == ["+a", "+b", "-b", "+b2", "+c2"]
    assert clerk.briefs[0].count("It did, undoably") == 2


def test_send_withdraws_the_approval_of_an_action(db, office, clerk):
    run = start(db, plan=[step("a"), step("b", "risky b")])
    approval = pending(db)
    clerk.plans = [MOVE_B]
    steer(db, "send", run, "B has moved.")

    completes(db, run)
    assert office.books == ["+a", "+b2", "+c2"]
    with refused("55000"):
        steer(db, "approve", approval["id"])


@pytest.mark.parametrize("first_plan", ["auto", [step("a")]], ids=["generated", "given"])
def test_send_withdraws_the_approval_of_a_plan(db, office, clerk, first_plan):
    clerk.plans = [{"steps": [step("a")]}]
    run = start(db, plan=first_plan, approve_plan=True)
    stale = pending(db)
    clerk.plans = [{"steps": [step("b")]}]
    steer(db, "send", run, "B, not A.")
    wait(db, run)

    assert pending(db)["id"] != stale["id"]
    steer(db, "approve", pending(db)["id"])
    completes(db, run)
    assert office.books == ["+b"]


def test_send_during_compensation_is_planned_for_next(db, office, clerk):
    run = start_trip(db, clerk)
    undoing = office.delay("unbook c")
    clerk.plans = [MOVE_B, {"undo": ["d"], "steps": [step("b", "book b3", after="a")]}]
    steer(db, "send", run, "B has moved.")
    undoing.wait_for_request()
    steer(db, "send", run, "Drop C and D.")
    wait_until(lambda: len(db.rows("SELECT FROM harness.events WHERE type = 'run.message'")) == 2)
    undoing.release()

    completes(db, run)
    assert office.books == [*BOOKED, "-c", "-b", "-d", "+b3"]
    assert "B has moved." in clerk.briefs[1] and "Drop C and D." in clerk.briefs[1]


@pytest.mark.parametrize(("compensate", "undone"), [(True, "cdba"), (False, "c")])
def test_cancel_during_a_replan_sees_its_compensation_through(
    db, office, clerk, compensate, undone
):
    run = start_trip(db, clerk)
    undoing = office.delay("unbook c")
    clerk.plans = [MOVE_B]
    steer(db, "send", run, "B has moved.")
    undoing.wait_for_request()
    steer(db, "cancel", run, compensate)
    wait_until(lambda: db.value("SELECT reason_code FROM harness.runs") == "cancelled")
    undoing.release()

    assert wait_for_all(db) == {"cancelled": 1}
    assert office.books == BOOKED + [f"-{item}" for item in undone]
    assert action(db, "book", "c")["status"] == "compensated"


def test_a_replan_survives_a_crash(db, office, clerk):
    run = start_trip(db, clerk)
    undoing = office.delay("unbook b")
    clerk.plans = [MOVE_B]
    steer(db, "send", run, "B has moved.")
    undoing.wait_for_request()
    database = db.info.dbname
    db.cluster.restart("immediate")

    completes(reconnect(db, database), run)
    assert office.books == BOOKED + MOVED_B


def test_what_could_not_be_undone_is_planned_for_and_not_replaced(db, office, clerk):
    run = start_trip(db, clerk)
    office.trouble("unbook b", 422)
    clerk.plans = [MOVE_B, {"steps": [step("c", "book c3", after="a")]}]
    steer(db, "send", run, "B has moved.")
    assert ending(wait(db, run)) == ("unresolved", "compensation_failed")
    steer(db, "resolve", action(db, "book", "b")["id"], "stands")

    completes(db, run)
    assert office.books == [*BOOKED, "-c", "+c3"]
    assert ("b", "compensated") not in steps(db, run)


def test_an_interrupted_steps_booking_can_be_undone_by_a_later_plan(db, office, clerk):
    run = start(db, plan=[step("a", "book a; wait")])
    clerk.wait_for_silence()
    handle = f"action-{action(db, 'book', 'a')['id']}"
    clerk.plans = [{"steps": [step("end", "wait")]}, {"undo": [handle], "steps": []}]
    steer(db, "send", run, "Keep A for now.")
    clerk.wait_for_silence()
    steer(db, "send", run, "Drop A.")

    completes(db, run)
    assert handle in clerk.briefs[1]
    assert office.books == ["+a", "-a"]


@pytest.mark.parametrize(
    "failing",
    [
        step("b", done_criteria=[{"text": "B2 is booked", "function": "has_b2"}]),
        step("b", "book b; crash", agent="helper"),
    ],
    ids=["checks", "child"],
)
def test_a_failed_step_is_undone_and_replaced(db, office, clerk, failing):
    db.execute("""CREATE FUNCTION has_b2() RETURNS boolean
                  RETURN EXISTS (SELECT FROM harness.actions WHERE args::text LIKE '%b2%')""")
    clerk.plans = [{"steps": [step("b", "book b2"), step("c")]}]
    run = start(db, plan=[step("a"), failing, step("c")], budget={"max_repairs": 0})

    completes(db, run)
    assert office.books == ["+a", "+b", "-b", "+b2", "+c"]
    assert steps(db, run)[:3] == [("a", "passed"), ("b", "failed"), ("c", "skipped")]
    assert 'Step "b" failed' in clerk.briefs[0]


def test_the_replan_tool_undoes_a_childs_step(db, office, clerk):
    clerk.plans = [MOVE_B]
    plan = [step("a"), step("b", agent="helper"), step("c", "book c; replan B is full")]

    completes(db, start(db, plan=plan))
    assert office.books == ["+a", "+b", "+c", *MOVED_B]
    assert "B is full" in clerk.briefs[0]


def test_a_running_child_ends_before_the_new_plan_is_made(db, office, clerk):
    run = start(db, plan=[step("a"), step("b", "book b; wait", agent="helper"), step("c")])
    clerk.wait_for_silence()
    clerk.plans = [MOVE_B]
    steer(db, "send", run, "B has moved.")
    wait_until(lambda: db.rows("SELECT FROM harness.events WHERE type = 'run.message'"))
    clerk.hold.release()

    completes(db, run)
    assert office.books == ["+a", "+b", "-b", "+b2", "+c2"]


@pytest.mark.parametrize("max_replans", [0, 2])
def test_max_replans(db, office, clerk, max_replans):
    again = step("again", "replan Once more")
    clerk.plans = [{"steps": [again]}] * 5
    run = wait(db, start(db, plan=[step("a"), again], budget={"max_replans": max_replans}))

    assert ending(run) == ("failed", "budget_exhausted")
    assert "max_replans" in run["reason"]
    assert len(clerk.briefs) == max_replans
    assert office.books == ["+a", "-a"]


def test_the_approval_states_agents_dependencies_recovery_and_what_is_irreversible(
    db, office, clerk
):
    first = [
        step("a", "book a; burn z", allowed_tools=["book", "burn"]),
        step("b", agent="helper", allowed_tools=["book"]),
        step("end", "replan A is off", allowed_tools=["replan"]),
    ]
    second = {"undo": ["a"], "steps": [step("c", allowed_tools=["book"])]}
    clerk.plans = [{"steps": first}, second, {"steps": []}]
    run = start(db, plan="auto", approve_plan=True)

    def added(id, agent, after, recovery, irreversible):
        terms = {"agent": agent, "after": after, "recovery": recovery, "irreversible": irreversible}
        return {"op": "add", "step": id, **terms}

    assert pending(db)["diff"] == [
        added("a", "agent", [], {"book": "unbook"}, ["burn"]),
        added("b", "helper", ["a"], {"book": "unbook"}, []),
        added("end", "agent", ["b"], {}, []),
    ]
    assert office.books == []
    steer(db, "approve", pending(db)["id"])
    wait(db, run)

    a, b, *_, c = pending(db)["diff"]
    assert (a["op"], a["step"], b["op"], b["step"]) == ("undo", "a", "undo", "b")
    assert [said.split()[0] for said in a["compensates"] + a["irreversible"]] == ["book", "burn"]
    assert (len(b["compensates"]), b["irreversible"]) == (1, [])
    assert c == added("c", "agent", [], {"book": "unbook"}, [])

    steer(db, "reject", pending(db)["id"], "Keep it all.")
    wait(db, run)
    steer(db, "approve", pending(db)["id"])
    completes(db, run)
    assert office.books == ["+a", "+z", "+b"]


def test_an_earlier_plans_approved_calls_do_not_carry_over(db, office, clerk):
    listed = [{"tool": "risky", "args": {"item": "a", "amount": PRICE}}]
    plan = [step("a", "risky a", calls=listed), step("end", "replan Again")]
    clerk.plans = [{"undo": ["a"], "steps": [step("a", "risky a")]}]
    run = start(db, plan=plan, approve_plan=True)
    for _ in range(2):
        assert wait(db, run)["reason_code"] == "plan"
        steer(db, "approve", pending(db)["id"])

    assert ending(wait(db, run)) == ("waiting_for_approval", "action")
    assert office.books == ["+a", "-a"]


def test_continuing_runs_move_only_what_is_affected_under_the_old_terms(db, office, clerk):
    first = completes(
        db, start(db, plan=TRIP, constraints=["No stairs."], plan_criteria=define_no_x(db))
    )
    clerk.plans = [{"steps": [step("x")]}, MOVE_B]
    second = completes(db, start(db, goal="B has moved.", continues=first))
    assert office.books == BOOKED + MOVED_B
    assert action(db, "book", "b")["status"] == "compensated"

    clerk.plans = [{"undo": ["a"], "steps": []}]
    completes(db, start(db, goal="Call it off.", continues=second))
    assert office.books == [*BOOKED, *MOVED_B, "-c2", "-b2", "-d", "-a"]
    for fact in ["Go.", "No stairs.", "B has moved.", "Call it off."]:
        assert fact in clerk.briefs[-1]


def test_a_continuing_run_that_fails_undoes_only_its_own_work(db, office, clerk):
    first = completes(db, start(db, plan=TRIP))
    clerk.plans = [{"steps": [step("e", "book e; crash")]}]

    assert wait(db, start(db, continues=first))["status"] == "failed"
    assert office.books == [*BOOKED, "+e", "-e"]


def test_a_continuing_run_can_undo_what_a_failed_step_kept(db, office, clerk):
    first = start(db, plan=[step("a"), step("b", "book b; crash")], on_failure="keep")
    assert wait(db, first)["status"] == "failed"
    clerk.plans = [MOVE_B | {"undo": [f"action-{action(db, 'book', 'b')['id']}"]}]

    completes(db, start(db, continues=first))
    assert office.books == ["+a", "+b", "-b", "+b2", "+c2"]
    with refused("55000", "continued"):
        steer(db, "retry", first)


def test_what_continues_refuses(db, clerk):
    first = start(db, plan=[step("b", agent="helper"), step("end", "wait")], tenant_id="acme")
    clerk.wait_for_silence()
    with refused("55000", "has not ended"):
        start(db, continues=first)
    clerk.hold.release()
    completes(db, first)

    child = db.value("SELECT id FROM harness.runs WHERE parent_id = %s", (first,))
    for agent, run in [("helper", child), ("helper", first)]:
        with refused("55000", "child run, or another agent's"):
            start(db, agent, continues=run)
    with refused("55000", "plan is inherited"):
        start(db, continues=first, plan=[step("a")])
    with refused("42704", "does not exist"):
        start(db, continues=first, tenant_id="other")
    with refused("42704", "does not exist"):
        start(db.create_role("stranger", "run"), continues=first)

    clerk.plans = [{"steps": []}]
    second = completes(db, start(db, continues=first, task_id="once"))
    assert start(db, continues=first, task_id="once") == second
    with refused("55000", f"Run {second} continues it already"):
        start(db, continues=first)
