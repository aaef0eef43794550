"""The runs of the crash matrix, which between them make every transition of the engine's tables.

A scenario is a model's script, a contract, and what people do. Each move is one transaction of
verbs, made when all runs are at rest, so a scenario takes the same course however often the
server stops. A verb's `who` counts the family's runs in the order of their start.
"""

import itertools
import json
from dataclasses import dataclass, field

from run_support import call

ROOT, CHILD, SECOND_CHILD = range(3)
GOOD, BAD = "Good.", "Bad."
CRITERIA = [{"text": "It is good", "jsonpath": f'$ == "{GOOD}"'}]


@dataclass
class Scenario:
    name: str
    replies: list | None  # None if its model is behind a server
    moves: list
    ending: str = "completed"
    contract: dict = field(default_factory=dict)
    hooks: dict = field(default_factory=dict)  # for each name, a function or a server
    model: str = "saga"  # behind a server
    outside: dict | None = None  # the call that an outside agent makes, in place of a start


def write(tool, item=None, amount=1):
    return call(tool, item=item or tool, amount=amount)


def verb(name, who=ROOT, *args):
    marks = ", %s" * len(args)
    return lambda stage, runs: stage.db.execute(
        f"SELECT harness.{name}(%s{marks})", (runs[who], *args)
    )


def decide(name, who=ROOT, *args):
    def make(stage, runs):
        pending = "SELECT id FROM harness.approvals WHERE run_id = %s AND status = 'pending'"
        verb(name, 0, *args)(stage, [stage.db.value(pending, (runs[who],))])

    return make


def resolve(who=ROOT):
    """A person looks into the receiver's books, and says what is there."""

    def make(stage, runs):
        query = """SELECT id, idempotency_key FROM harness.actions
                   WHERE run_id = %s AND status = 'unknown'"""
        [(action, key)] = stage.db.rows(query, (runs[who],))
        verb("resolve", 0, "confirmed" if key in stage.booked else "failed")(stage, [action])

    return make


def let_stand(stage, runs):
    query = "SELECT id FROM harness.actions WHERE run_id = %s AND tool = 'pay_stubborn'"
    verb("resolve", 0, "stands")(stage, [stage.db.value(query, (runs[ROOT],))])


def raise_ration(stage, runs):
    stage.db.execute("SELECT harness.set_budget('ration', %s, 2)", (str(runs[ROOT]),))
    verb("resume")(stage, runs)


def change_quote(stage, runs):
    stage.db.execute("UPDATE quote SET price = price + 1")


PAUSE, RESUME, CANCEL, APPROVE = verb("pause"), verb("resume"), verb("cancel"), decide("approve")
PAY = write("pay")

# The calls that make a run wait in each status. The agent of that name makes them as a child.
WAITS = {
    "waiting_for_approval": [write("pay_risky")],
    "waiting_for_input": [call("ask_human", question="Which?")],
    "unresolved": [write("book_silently")],
    "queued": [write("pay_rationed", "first"), write("pay_rationed", "second")],
}
FOR_A_PERSON = [status for status in WAITS if status != "queued"]
RISKY = WAITS["waiting_for_approval"]

# What brings a run to each status in which it works: its first replies, and its contract.
WORKING = {"running": ([], {}), "repairing": ([BAD], {"success_criteria": CRITERIA})}


def end_wait(status, who=ROOT):
    return {
        "waiting_for_approval": decide("approve", who),
        "waiting_for_input": decide("answer", who, "That one."),
        "unresolved": resolve(who),
        "queued": raise_ration,
    }[status]


def child(status):
    return call(status, goal="Wait.")


def end_child(status):
    """The verbs that end the child in one transaction, so that its parent never sees it run."""
    if status == "unresolved":
        return [resolve(CHILD), verb("drive", CHILD)]
    return [verb("cancel", CHILD)]


def plan(*steps):
    return {"plan": [{"id": str(n), "step": "Work."} | step for n, step in enumerate(steps, 1)]}


def side_by_side(*statuses):
    return plan(*({"agent": status, "after": []} for status in statuses))


def waits():
    for working, (opening, contract) in WORKING.items():
        for status, calls in WAITS.items():
            moves = [[PAUSE], [RESUME], [end_wait(status), PAUSE], [RESUME]]
            replies = [*opening, calls, GOOD]
            yield Scenario(f"{working}, {status} and paused", replies, moves, contract=contract)
    # A write would wait for the child before it, so another child or a read stands beside that.
    beside = {
        "waiting_for_input": (WAITS["waiting_for_input"], ROOT),
        "unresolved": ([child("unresolved")], SECOND_CHILD),
        "queued": ([call("look", n=1), call("look", n=2)], ROOT),
    }
    for first, second in itertools.combinations(WAITS, 2):
        calls, who = beside[second]
        moves = [verb("pause", CHILD), verb("resume", CHILD), end_wait(first, CHILD)]
        yield Scenario(
            f"{second} beside a child that is {first}",
            [[child(first), *calls], GOOD],
            [[move] for move in [*moves, end_wait(second, who)]],
        )


def cancellations():
    for name, effects in {"nothing": [], "a payment": [PAY]}.items():
        for status, calls in WAITS.items():
            moves = [[CANCEL], [resolve()]] if status == "unresolved" else [[CANCEL]]
            yield Scenario(
                f"cancelled after {name}, {status}", [*effects, calls], moves, "cancelled"
            )
        for working, (opening, contract) in WORKING.items():
            replies, moves = [*opening, *effects, RISKY], [[APPROVE, CANCEL]]
            yield Scenario(
                f"cancelled after {name}, {working}", replies, moves, "cancelled", contract
            )
    yield Scenario("paused while undoing", [PAY, RISKY], [[CANCEL, PAUSE], [RESUME]], "cancelled")


def children():
    """To make a run fail, these give its model a script that is too short."""
    pause, resume = verb("pause", CHILD), verb("resume", CHILD)
    for ending, last in {"completed": [GOOD], "failed": []}.items():
        for status in FOR_A_PERSON:
            moves = [[pause], [resume], end_child(status)]
            yield Scenario(
                f"{ending} after a child, {status}", [child(status), *last], moves, ending
            )
        replies, moves = [child("waiting_for_input"), *last], [[pause], [verb("cancel", CHILD)]]
        yield Scenario(f"{ending} after a child, paused", replies, moves, ending)
    for working, (opening, contract) in WORKING.items():
        replies = [*opening, child("waiting_for_input"), PAY, GOOD]
        moves = [[pause], [verb("cancel", CHILD)]]
        yield Scenario(f"{working} after a child, paused", replies, moves, contract=contract)

    # A parent that is stopping awaits a child that is unresolved.
    stuck, paused = child("unresolved"), [[pause], [resume, *end_child("unresolved")]]
    yield Scenario("cancelled behind a child", [stuck], [[CANCEL], paused[1][1:]], "cancelled")
    yield Scenario("cancelled behind a paused child", [stuck], [[CANCEL], *paused], "cancelled")
    yield Scenario("undone behind a paused child", [PAY, stuck], [[CANCEL], *paused], "cancelled")
    moves = [[verb("cancel", SECOND_CHILD)], *paused]
    contract = side_by_side("unresolved", "waiting_for_input")
    yield Scenario("failed behind a paused child", [GOOD], moves, "failed", contract)


def replans():
    """drive() stores no status between calls, so it makes transitions that workers never do."""
    opening = [write("pay_guarded"), "Paid.", RISKY]
    revision = json.dumps({"undo": ["1"], "steps": [{"id": "3", "step": "Work."}]})
    driven = [APPROVE, verb("drive")]
    for status, replies, moves, contract in [
        ("completed", [], [[APPROVE]], {}),
        ("running", [PAY], [[APPROVE]], {}),
        ("queued", [WAITS["queued"]], [driven, [raise_ration]], {}),
        (
            "waiting_for_input",
            [WAITS["waiting_for_input"]],
            [driven, [end_wait("waiting_for_input")]],
            {},
        ),
        ("repairing", [BAD, child("queued")], [driven, [raise_ration]], WORKING["repairing"][1]),
    ]:
        yield Scenario(
            f"planned again, then {status}",
            [*opening, revision, *replies, GOOD],
            [[verb("send", ROOT, "It has changed.")], *moves],
            contract=plan({}, {}) | contract,
        )


def mishaps():
    repaired = plan({"done_criteria": CRITERIA}, {})
    yield Scenario("a step is repaired", [BAD, GOOD, PAY, GOOD], [], contract=repaired)
    yield Scenario("repairs fail", [BAD] * 3, [], "failed", WORKING["repairing"][1])
    yield Scenario("a tool fails, then the model", [write("refuse")], [], "failed")
    yield Scenario(
        "half undone", [[PAY, write("pay_for_good")], "Paid."], [], "failed", plan({}, {})
    )
    yield Scenario("a compensation fails", [write("pay_stubborn")], [[let_stand]], "failed")
    yield Scenario("rejected", [RISKY, GOOD], [[decide("reject")]])
    yield Scenario("expired", [write("pay_hastily"), GOOD], [])
    yield Scenario("stale", [write("pay_quoted"), GOOD], [[change_quote, APPROVE], [APPROVE]])
    moves = [[verb("send", ROOT, "Are you sure?")], [decide("approve", CHILD)]]
    yield Scenario("the user writes meanwhile", [child("waiting_for_approval"), GOOD], moves)
    yield Scenario("a write vanishes", [write("book_silently", "void"), GOOD], [[resolve()]])
    moves = [[verb("cancel", SECOND_CHILD)], [verb("retry")], [CANCEL]]
    contract = side_by_side("waiting_for_input", "waiting_for_input")
    yield Scenario("retried", [GOOD], moves, "cancelled", contract)


def undos():
    def undo_latest(stage, runs):
        latest = stage.db.value("SELECT max(id) FROM harness.runs")
        verb("undo")(stage, [latest])

    def approve_latest(stage, runs):
        APPROVE(stage, [stage.db.value("SELECT max(run_id) FROM harness.undos")])

    pay, undo = write("pay_reversibly"), [[undo_latest], [approve_latest]]
    yield Scenario("rows are restored", [pay], [], "failed")
    yield Scenario("undone, and made again", [pay, GOOD], undo * 2)


def failovers():
    def fall_behind(stage, runs):
        """A promotion begins a new era, and so leaves each run in an earlier one."""
        stage.db.execute(
            "UPDATE harness.run SET era = -1, version = version + 1 WHERE id = %s", (runs[ROOT],)
        )

    behind = [fall_behind, APPROVE]
    yield Scenario("reconciled after a failover", [RISKY, write("book"), GOOD], [behind])
    replies, moves = [RISKY, write("book_silently"), GOOD], [behind, [resolve()], [resolve()]]
    yield Scenario("resolved after a failover", replies, moves)


def dry_runs():
    def fork(stage, runs):
        stage.db.execute("SELECT harness.evaluate('again', %s)", ([runs[ROOT]],))

    # Their tools are their own, so that the server stops at each of these calls too.
    replies = [write("pay_dry", "first"), write("pay_dry", "second"), call("count_dry"), GOOD]
    yield Scenario("a dry run", replies, [], contract={"dry_run": True})
    yield Scenario("a fork", [write("pay_forked"), GOOD], [[fork]])


def outside_calls():
    """Their tools are their own, and each request is sent again before and after it is made."""

    def send_again(stage, runs):
        assert stage.call_tool(stage.endings[runs[ROOT]]) == runs[ROOT]

    for tool in ["pay_outside", "book_outside"]:
        moves = [[send_again], [APPROVE], [send_again]]
        yield Scenario(f"an outside call of {tool}", [GOOD], moves, outside=write(tool))


def deliveries():
    def redeliver(stage, runs):
        stage.db.execute("SELECT harness.undefine('hook', 'hopeless')")
        stage.db.execute("SELECT harness.redeliver(run => %s)", (runs[ROOT],))

    hooks = {name: {"function": name} for name in ["take_note", "hopeless"]}
    hooks |= {name: {"server": name} for name in ["flaky", "gone"]}
    yield Scenario("hooks", [GOOD], [[redeliver]], hooks=hooks)


# Its model plans four writes, of which the budget allows three, and then fails for good.
SAGA_STEPS = ["pay", "pay_risky", "book", "pay_for_good", "fail"]
SAGA = Scenario(
    "the saga", None, [[APPROVE], [APPROVE]], "failed", {"plan": "auto", "approve_plan": True}
)


def change_key(stage, runs):
    stage.db.execute("ALTER USER MAPPING FOR PUBLIC SERVER outage OPTIONS (SET api_key 'fresh')")


# After a write its server is overloaded, and then asks for a longer wait than a run may take.
OUTAGE = Scenario("an outage", None, [[change_key, verb("retry")]], model="outage")

SCENARIOS = [
    SAGA,
    OUTAGE,
    *waits(),
    *cancellations(),
    *children(),
    *replans(),
    *mishaps(),
    *undos(),
    *failovers(),
    *dry_runs(),
    *outside_calls(),
    *deliveries(),
]
