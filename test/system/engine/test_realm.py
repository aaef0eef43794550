"""REALM-Bench's wedding and dinner, through the workers, with realm.sql as the plans' criteria.

The model is a script, so this tests the checks and scores no planner. The data describes each
reported mistake in words; the plans that make them are edits, made here, of the reference plans.
"""

import json
import re
import threading
from pathlib import Path

import pytest

from run_support import define, ending, start, wait
from stub_model import PATIENCE, Hold

RULES = [
    *["past_is_fixed", "whereabouts", "travel_time", "driver_has_car"],
    *["task_window", "task_duration", "someone_home_while_cooking", "deadline"],
]
FACTS = ["places", "roads", "people", "tasks", "deadline"]
ANSWERS = ["reference_plan", "reported_mistakes"]
TRAFFIC, CLOSURE = "traffic_alert", "road_closed"
LATE, A_BIT_LATE = "flight_three_hours_late", "flight_one_hour_late"


class Planner:
    """Gives each request for a plan the next of `plans`. Its day stands still at `clock`."""

    def __init__(self):
        self.plans = []
        self.requests = []
        self.clock = "24:00"
        self.is_under_way = threading.Event()

    def __call__(self, request):
        ends = re.findall(r"Do this step now.*\n\S+\. Until (.*)", request.messages[0].text)
        if not ends:
            self.requests.append(request)
            return json.dumps(self.plans.pop(0))
        if ends[-1] <= self.clock:
            return "Done."
        self.is_under_way.set()
        return Hold()


def as_plan(moves, passed=0, undo=()):
    """One step a move, in order of time, but for the first few, which have passed."""
    ordered = sorted(moves, key=lambda move: move["start"])
    steps = [
        {"id": f"m{n}", "step": f"Until {m['end']}", "input": m} for n, m in enumerate(ordered)
    ]
    return {"steps": steps[passed:]} | ({"undo": undo} if undo else {})


class Day:
    def __init__(self, db, planner, problem):
        self.db, self.planner, self.problem = db, planner, problem
        self.run = None

    def begin(self, *plans):
        self.planner.plans = list(plans)
        self.run = start(self.db, input={key: self.problem[key] for key in FACTS})

    def disrupt(self, disruption, *plans):
        """Follows the first plan up to the announcement. One without a time comes first."""
        self.planner.clock = disruption["announced"] or "00:00"
        self.begin(as_plan(self.problem["plan_before_disruption"]), *plans)
        assert self.planner.is_under_way.wait(PATIENCE), self.refusals()
        self.planner.clock = "24:00"
        news = {key: value for key, value in disruption.items() if key not in ANSWERS}
        assert self.db.value("SELECT realm.announce(%s, %s)", (self.run, news))

    def ends_as(self, moves):
        ended = wait(self.db, self.run)
        assert ended["status"] == "completed", ended["reason"]
        passed = "SELECT input FROM harness.steps WHERE status = 'passed' ORDER BY id"
        assert self.db.column(passed) == [step["input"] for step in as_plan(moves)["steps"]]
        checked = """SELECT criterion FROM harness.checks WHERE kind = 'function' AND passed
                     AND subject_id = (SELECT max(subject_id) FROM harness.checks)"""
        assert sorted(self.db.column(checked)) == sorted(RULES)

    def refusals(self):
        query = "SELECT criterion, evidence FROM harness.checks WHERE passed IS NOT TRUE"
        return dict(self.db.rows(query))

    def sent_back(self):
        """The criteria and the evidence in the last request for a plan."""
        found = re.findall(r"^- (.*)\n  Evidence: (.*)", self.planner.requests[-1].last.text, re.M)
        return {criterion: json.loads(evidence) for criterion, evidence in found}


@pytest.fixture(scope="module")
def problems(data_dir):
    loaded = [json.loads(path.read_text()) for path in (data_dir / "realm").glob("*.json")]
    return {problem["id"]: problem for problem in loaded}


@pytest.fixture(scope="module")
def disruptions(problems):
    return {d["id"]: (p, d) for p in problems.values() for d in p.get("disruptions", [])}


@pytest.fixture
def planner(db, stub):
    db.execute(Path(__file__).with_name("realm.sql").read_text())
    model = Planner()
    stub.define_model(db, "planner", model)
    criteria = [{"text": rule, "function": f"realm.{rule}"} for rule in RULES]
    define(
        db, "agent", "agent", model="planner", contract={"plan": "auto", "plan_criteria": criteria}
    )
    return model


def replanned(disruption, moves):
    now = disruption["announced"] or "00:00"
    return as_plan(moves, passed=sum(move["end"] <= now for move in moves))


def drive(driver, origin, to, start, end, *passengers):
    route = {"kind": "drive", "driver": driver, "from": origin, "to": to}
    return route | {"start": start, "end": end, "passengers": list(passengers)}


def edited(moves, which, **changes):
    [chosen] = [move for move in moves if which.items() <= move.items()]
    return [move | changes if move is chosen else move for move in moves]


def without(moves, **which):
    return [move for move in moves if not which.items() <= move.items()]


def pat_starts_again(moves):
    """As if Pat had been at the venue when the alert came."""
    again = [drive("Pat", "W", "B", "13:05", "13:45")]
    again += [drive("Pat", "B", "W", "13:50", "14:30", "Alex", "Jamie")]
    return without(moves, driver="Pat") + again


def sarah_fetches_emily(moves):
    trip = [drive("Sarah", "home", "airport", "14:00", "15:00")]
    trip += [drive("Sarah", "airport", "home", "15:00", "16:00", "Emily")]
    return edited(moves, {"driver": "James"}, passengers=[]) + trip


# By rule: how the reference plan is spoilt, and the evidence against it.
DINNER_MISTAKES = {
    "someone_home_while_cooking": (
        sarah_fetches_emily,
        [{"task": "turkey", "alone_from": "14:00:00", "alone_until": "16:00:00"}],
    ),
    "task_duration": (
        lambda moves: edited(moves, {"task": "side_dishes"}, start="16:30"),
        [{"task": "side_dishes", "minutes": 90, "needs": 120}],
    ),
    "deadline": (
        lambda moves: edited(moves, {"driver": "James"}, start="17:30", end="18:30"),
        [{"person": name, "place": "home", "since": "18:30:00"} for name in ["Emily", "James"]],
    ),
}


def test_every_problem_and_reported_mistake_has_a_test(problems, disruptions):
    assert {id for id, problem in problems.items() if "reference_plan" in problem} == {"P5", "P6"}
    assert {
        id: [mistake["rule"] for mistake in disruption.get("reported_mistakes", [])]
        for id, (_, disruption) in disruptions.items()
    } == {TRAFFIC: ["past_is_fixed"], CLOSURE: [], LATE: list(DINNER_MISTAKES), A_BIT_LATE: []}


@pytest.mark.parametrize("id", ["P5", "P6"])
def test_a_reference_plan_passes(db, planner, problems, id):
    day = Day(db, planner, problems[id])
    day.begin(as_plan(problems[id]["reference_plan"]))

    day.ends_as(problems[id]["reference_plan"])
    assert day.refusals() == {}


@pytest.mark.parametrize("id", [TRAFFIC, CLOSURE, LATE, A_BIT_LATE])
def test_a_reference_plan_passes_as_a_replan(db, planner, disruptions, id):
    problem, disruption = disruptions[id]
    day = Day(db, planner, problem)
    day.disrupt(disruption, replanned(disruption, disruption["reference_plan"]))

    day.ends_as(disruption["reference_plan"])
    assert day.refusals() == {}
    assert id in planner.requests[1].text
    kept = "SELECT key FROM harness.steps WHERE status = 'passed' AND plan_version = 1"
    assert db.column(kept) == (["m0"] if id == TRAFFIC else [])


def refusals_of(db, planner, case, mistaken):
    """The plan is sent back with all that it breaks, and the reference plan takes its place."""
    problem, disruption = case
    day = Day(db, planner, problem)
    day.disrupt(disruption, mistaken, replanned(disruption, disruption["reference_plan"]))

    day.ends_as(disruption["reference_plan"])
    assert day.sent_back() == day.refusals()
    assert db.value("SELECT max(plan_version) FROM harness.steps") == 2
    return day.refusals()


@pytest.mark.parametrize("rule", DINNER_MISTAKES)
def test_a_reported_mistake_about_dinner_is_refused_by_name(db, planner, disruptions, rule):
    spoil, evidence = DINNER_MISTAKES[rule]
    mistaken = as_plan(spoil(disruptions[LATE][1]["reference_plan"]))

    assert refusals_of(db, planner, disruptions[LATE], mistaken) == {rule: evidence}


@pytest.mark.parametrize("undo", [["m0"], []], ids=["undone", "ignored"])
def test_a_rewritten_past_is_refused_by_name(db, planner, disruptions, undo):
    problem, disruption = disruptions[TRAFFIC]
    there, back = problem["plan_before_disruption"][:2]
    mistaken = as_plan(pat_starts_again(disruption["reference_plan"]), undo=undo)
    for step in mistaken["steps"]:
        step["id"] += "_again"

    refusals = refusals_of(db, planner, disruptions[TRAFFIC], mistaken)
    lost = [there, back] if undo else [back]
    assert refusals["past_is_fixed"] == [{"happened": move, "invented": None} for move in lost]


def test_the_harness_itself_refuses_a_change_to_a_passed_step(db, planner, disruptions):
    mistaken = as_plan(pat_starts_again(disruptions[TRAFFIC][1]["reference_plan"]))

    [evidence] = refusals_of(db, planner, disruptions[TRAFFIC], mistaken).values()
    assert 'Step "m0" has passed, and the past cannot be rewritten' in evidence[0]


@pytest.mark.parametrize(
    ("id", "rule", "evidence"),
    [
        (TRAFFIC, "travel_time", [{"step": "m1", "arrives": "13:30:00", "earliest": "14:30:00"}]),
        (LATE, "whereabouts", [{"person": "James", "not_at": "airport", "at": "14:45:00"}]),
    ],
)
def test_the_old_plan_no_longer_passes(db, planner, disruptions, id, rule, evidence):
    problem, disruption = disruptions[id]
    old = replanned(disruption, problem["plan_before_disruption"])

    assert refusals_of(db, planner, disruptions[id], old) == {rule: evidence}


def test_a_plan_is_told_of_every_rule_that_it_breaks(db, planner, disruptions):
    moves = without(disruptions[CLOSURE][1]["reference_plan"], task="gift")
    moves = edited(moves, {"driver": "Pat", "from": "B"}, to="G", passengers=["Jamie"])
    moves += [drive("Alex", "B", "W", "11:00", "11:40")]
    moves += [drive("Pat", "G", "W", "14:00", "14:25", "Jamie")]

    assert refusals_of(db, planner, disruptions[CLOSURE], as_plan(moves)) == {
        "driver_has_car": [{"step": "m0", "driver": "Alex"}],
        "travel_time": [{"step": "m2", "arrives": "13:30:00", "earliest": None}],
        "task_window": [{"task": "gift", "starts": None, "ends": None}],
    }


def test_a_planner_that_keeps_to_its_mistake_fails_the_run_by_name(db, planner, disruptions):
    problem, disruption = disruptions[LATE]
    day = Day(db, planner, problem)
    day.disrupt(disruption, *[as_plan(sarah_fetches_emily(disruption["reference_plan"]))] * 3)

    ended = wait(db, day.run)
    assert ending(ended) == ("failed", "no_progress")
    assert "someone_home_while_cooking" in ended["reason"]
    assert db.value("SELECT max(plan_version) FROM harness.steps") == 1
