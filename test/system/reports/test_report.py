"""harness.report(): what it says about runs in each state, and that text stays text."""

import json
import re

import psycopg
import pytest
from psycopg.types.json import Jsonb

from run_support import call
from stub_model import Call

SHOP = """
CREATE TABLE stock (id int PRIMARY KEY, count int);
INSERT INTO stock SELECT i, 10 FROM generate_series(1, 300) i;
CREATE FUNCTION look(id int) RETURNS int STABLE RETURN (SELECT count FROM stock WHERE id = $1);
CREATE FUNCTION take(id int) RETURNS int LANGUAGE sql
    AS 'UPDATE stock SET count = count - 1 WHERE id = $1 RETURNING count';
CREATE FUNCTION fail(why text) RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RAISE ''%'', why; END';
SELECT harness.define_tool('look', function => 'look'),
       harness.define_tool('take', function => 'take', risk => 'low'),
       harness.define_tool('take_with_care', function => 'take'),
       harness.define_tool('fail', function => 'fail');
"""
TOOLS = ["look", "take", "take_with_care", "fail", "write_note", "save_artifact", "ask_human"]
SAYS_YES = {"text": "It says yes", "jsonpath": '$ == "yes"'}


@pytest.fixture(autouse=True)
def shop(db):
    db.execute(SHOP)


def define(db, replies, name="clerk"):
    db.execute(
        """SELECT harness.define_model(%(name)s, replies => %(replies)s::text,
                      price => '{"input": 1, "output": 2}'),
                  harness.define_agent(%(name)s, model => %(name)s, tools => %(tools)s)""",
        {"name": name, "replies": json.dumps(replies), "tools": TOOLS},
    )


def start(db, goal="Count the stock.", **contract):
    return db.value("SELECT harness.start('clerk', %s, %s)", (goal, Jsonb(contract)))


def wait(db, run):
    db.execute("SELECT harness.wait(%s)", (run,))
    return run


def report(db, run):
    return json.loads(db.value("SELECT harness.report(%s, 'json')", (run,)))


def markdown(db, run):
    return db.value("SELECT harness.report(%s)", (run,))


def pick(entries, *keys):
    return [tuple(entry.get(key) for key in keys) for entry in entries]


def test_a_finished_run(db):
    define(
        db,
        [
            [call("look", id=1), call("look", id=2), call("fail", why="Shelf not found")],
            call("take", id=2),
            call("take_with_care", id=1),
            call("write_note", text="Only a reminder"),
            call("write_note", text="The cellar was not counted", known_limit=True),
            call("save_artifact", name="count.csv", content="1,9", media_type="text/csv"),
            "no",
            "yes",
        ],
    )
    run = wait(db, start(db, success_criteria=[SAYS_YES], forbidden_actions=["take"]))
    diff = [
        {"table": "public.stock", "op": "update", "key": {"id": 1}, "changes": {"count": [10, 9]}}
    ]

    live = report(db, run)
    assert (live["status"], live["verification"]) == ("waiting_for_approval", "unverified")
    assert [entry["kind"] for entry in live["unresolved"]] == [
        "not_completed",
        "open_call",
        "awaits_person",
        "not_checked",
    ]
    assert live["changes"] == []
    assert pick(live["approvals"], "status", "diff") == [("pending", diff)]

    db.execute("SELECT harness.approve(id, 'Fine', actor => 'ops') FROM harness.approvals")
    done = report(db, wait(db, run))
    assert pick([done], "status", "verification", "answer", "unresolved") == [
        ("completed", "passed", "yes", [])
    ]
    assert pick(done["plan"], "status", "repairs") == [("passed", 1)]
    assert pick(done["reads"], "name", "args") == [("look", {"id": 1}), ("look", {"id": 2})]
    assert pick(done["changes"], "name", "result", "diff") == [("take_with_care", 9, diff)]
    assert pick(done["failures"], "name", "status") == [("fail", "failed"), ("take", "blocked")]
    assert pick(done["checks"], "criterion", "verdict") == [("It says yes", "pass")]
    assert pick(done["repairs"], "verdict", "evidence") == [
        ("fail", {"jsonpath": '$ == "yes"', "found": [False]})
    ]
    [approval] = done["approvals"]
    assert pick([approval], "decided_by", "actor", "comment") == [("postgres", "ops", "Fine")]
    assert db.value("SELECT decided_at = %s FROM harness.approvals", (approval["decided_at"],))
    assert pick(done["artifacts"], "name", "media_type", "bytes") == [("count.csv", "text/csv", 3)]
    assert pick(done["known_limits"], "text") == [("The cellar was not counted",)]

    text = markdown(db, run)
    assert '- `look`, 2 calls: `{"id":1}`, `{"id":2}`\n' in text
    assert '  - Diff: update `public.stock` `{"id":1}`: `{"count":[10,9]}`\n' in text
    assert "  - Decided by `postgres` for `ops` at `20" in text
    assert text.index("**pass** It says yes") < text.index("**fail** It says yes")


def test_a_queued_run_shows_its_given_plan(db):
    define(db, ["yes"])
    plan = [{"step": "Count", "done_criteria": [SAYS_YES]}, {"step": "Sum up"}]
    run = start(db, plan=plan, start_at="2999-01-01T00:00:00Z", success_criteria=["Is polite"])

    queued = report(db, run)
    assert pick(queued["plan"], "title", "status") == [("Count", "pending"), ("Sum up", "pending")]
    assert [entry["text"] for entry in queued["unresolved"]][1:] == [
        "Not checked: It says yes",
        "Not checked: Is polite",
    ]
    assert "- Status: **queued**" in markdown(db, run)


def test_a_run_without_criteria_is_unverified(db):
    define(db, ["I have counted it all."])
    done = report(db, wait(db, start(db)))
    assert (done["status"], done["verification"]) == ("completed", "unverified")
    assert pick(done["unresolved"], "kind") == [("no_criteria",)]


def test_a_failed_run_keeps_its_answer_and_names_what_was_never_checked(db):
    define(db, ["no", "never"])
    run = wait(db, start(db, success_criteria=[SAYS_YES, "Is polite"], budget={"max_repairs": 1}))

    failed = report(db, run)
    assert pick([failed], "reason_code", "verification") == [("checks_failed", "failed")]
    assert pick(failed["unresolved"][1:], "kind", "text") == [
        ("check_failed", "Not met: It says yes"),
        ("not_checked", "Not checked: Is polite"),
    ]
    assert failed["spend"]["repairs"] == {"used": 1, "max": 1}
    assert "## Last answer, not accepted\n\n```text\nnever\n```" in markdown(db, run)


def test_only_the_accepted_plan_counts(db):
    define(db, ["No plan.", json.dumps({"steps": [{"step": "Count"}]}), "yes"])
    done = report(db, wait(db, start(db, plan="auto", success_criteria=[SAYS_YES])))
    assert pick(done["checks"], "scope", "verdict") == [("plan", "pass"), ("run", "pass")]
    assert pick(done["repairs"], "scope", "verdict") == [("plan", "fail")]
    assert done["verification"] == "passed"


def test_the_judges_and_a_persons_checks(db):
    fail, unsure, ok = (json.dumps({"verdict": v, "reason": v}) for v in ("fail", "unsure", "pass"))
    define(db, [call("take", id=1), call("take", id=2), "yes"])
    define(db, [fail, ok, "Unreadable.", unsure], name="judge")
    db.execute(
        "SELECT harness.define_agent('clerk', model => 'clerk', judge => 'judge',"
        " tools => '{take}')"
    )
    run = wait(db, start(db, critique="actions"))
    assert "not_checked" in [entry["kind"] for entry in report(db, run)["unresolved"]]
    db.execute("SELECT harness.approve(id, 'Counted it myself') FROM harness.approvals")

    done = report(db, wait(db, run))
    assert (done["verification"], done["unresolved"]) == ("passed", [])
    assert pick(done["checks"], "scope", "kind", "evidence") == [
        ("action", "critique", "pass"),
        ("run", "human", {"decided_by": "postgres", "comment": "Counted it myself"}),
    ]
    assert pick(done["repairs"], "scope", "verdict") == [
        ("run", "unsure"),
        ("run", "unreadable"),
        ("action", "fail"),
    ]
    assert pick(done["changes"], "args") == [({"id": 2},)]


def test_a_lone_call_with_a_preview_and_a_large_result(db):
    db.execute("""
        CREATE FUNCTION dump() RETURNS text
            RETURN (SELECT string_agg(md5(i::text), '') FROM generate_series(1, 5000) i);
        CREATE FUNCTION describe() RETURNS jsonb STABLE RETURN '{"exports": "everything"}'::jsonb;
        SELECT harness.define_tool('dump', function => 'dump', preview => 'describe')""")
    run = db.value("SELECT harness.call_tool('dump', '{}')")["run_id"]
    assert '  - Preview: `{"exports":"everything"}`' in markdown(db, run)

    db.execute("SELECT harness.approve(id) FROM harness.approvals")
    assert pick(report(db, wait(db, run))["changes"], "result") == [(db.value("SELECT dump()"),)]
    assert len(markdown(db, run)) < 25_000


def test_children_are_included_and_spend_agrees_with_the_ledger(db):
    define(db, [call("take", id=5), "Taken."], name="helper")
    define(db, [call("look", id=5), "yes"])
    db.execute("""SELECT harness.define_agent('clerk', model => 'clerk', tools => '{look}',
        contract => '{"plan": [{"step": "Take", "agent": "helper"}, {"step": "Look"}]}')""")
    run = wait(db, start(db, budget={"max_cost": 5}))

    done = report(db, run)
    [child] = done["children"]
    assert pick([child], "agent", "status", "answer") == [("helper", "completed", "Taken.")]
    assert pick(done["changes"], "run_id", "name") == [(child["run_id"], "take")]
    assert f"- Run {child['run_id']}: Call " in markdown(db, run)
    ledger = db.rows(
        "SELECT substr(budget, 9), used::float8, max::float8"
        " FROM harness.account WHERE run_id = %s",
        (run,),
    )
    assert len(ledger) == 4
    for name, used, limit in ledger:
        assert pick([done["spend"][name]], "used", "max") == [(used, limit)]
    assert done["spend"]["tokens"]["estimated"] and done["spend"]["cost"]["estimated"]


def test_a_providers_own_count_is_not_an_estimate(db, stub):
    stub.define_model(db, "m", [Call("look", {"id": 1}), "Ten."])
    db.execute("SELECT harness.define_agent('clerk', model => 'm', tools => '{look}')")
    spend = report(db, wait(db, start(db)))["spend"]
    assert spend["tokens"]["used"] == db.value("SELECT tokens FROM harness.runs") > 0
    assert not spend["tokens"]["estimated"]
    assert spend["cost"]["unpriced"]


def test_a_long_run_is_consistent_while_live_and_short_to_read(db):
    turns = [[call("look", id=i), call("take", id=i)] for i in range(1, 251)]
    define(db, [*turns, "Done."])
    run = start(db, budget={"max_tool_calls": 500, "max_model_calls": 251, "max_tokens": 10**8})

    while (seen := report(db, run))["status"] in ("queued", "running"):
        assert [step["status"] for step in seen["plan"]] in ([], ["pending"], ["running"])
        assert len(seen["reads"]) - len(seen["changes"]) in (0, 1)
        db.execute("SELECT harness.wait(%s, '50 ms')", (run,))

    assert (seen["status"], len(seen["reads"]), len(seen["changes"])) == ("completed", 250, 250)
    text = markdown(db, run)
    assert len(text.splitlines()) < 120
    assert "- `look`, 250 calls: " in text and "- `take`, 250 calls\n" in text


@pytest.mark.parametrize(
    "markup",
    [
        "x\n# *EVIL*\n\n_EVIL_\n===\r## ~EVIL~\n\n|EVIL|\n|---|\n",
        "[EVIL](https://example.com) ![EVIL](x) <b>EVIL</b> <!--EVIL &EVIL; **EVIL**",
        "https://example.com/EVIL www.EVIL.example.com EVIL@example.com",
        "`\n```\n# *EVIL*\n````\n`` <EVIL> \\` <EVIL> \x1b[2J\u202e`",
    ],
)
def test_text_from_outside_stays_text(db, markup):
    define(
        db,
        [
            [call("fail", why=markup), call(markup), call("ask_human", question=markup)],
            call("write_note", text=markup, known_limit=True),
            call("save_artifact", name=markup, content="x", media_type=markup),
            markup,
        ],
    )
    run = start(
        db,
        markup,
        plan=[{"step": markup}],
        success_criteria=[{"text": markup, "jsonpath": "$ ? (@ == 1)"}],
        budget={"max_repairs": 0},
    )
    wait(db, run)
    db.execute("SELECT harness.answer(id, %s, %s) FROM harness.approvals", (markup, markup))
    text = markdown(db, wait(db, run))

    # What is left outside code, by CommonMark's rules for fences and spans.
    prose = re.sub(r"(?ms)^(`{3,})text\n.*?\n {0,3}\1`* *$", "", text)
    prose = re.sub(r"(?<![`\\])(`+)(?!`).+?(?<!`)\1(?!`)", "", prose)
    assert text.count("EVIL") > 10
    assert not re.search(r"EVIL|[`<>\[\]\\&@]", prose)
    assert all(re.fullmatch(r"#+ [A-Z][a-z, ]+\d*", line) for line in re.findall(".*#.*", prose))
    assert not re.search("[\r\x1b\u202e]", text)
    assert report(db, run)["last_answer"] == markup and "answer" not in report(db, run)


def test_who_may_read_a_report(db):
    define(db, ["yes"])
    alice, bob = db.create_role("alice", "run"), db.create_role("bob", "run")
    run = wait(alice, start(alice))

    assert markdown(db.create_role("auditor", "monitor"), run) == markdown(alice, run)
    for reader, absent in ((bob, run), (alice, run + 1)):
        with pytest.raises(psycopg.errors.UndefinedObject, match=f"run {absent} does not exist"):
            markdown(reader, absent)


@pytest.mark.parametrize(
    ("arguments", "sqlstate"),
    [("1, 'pdf'", "22023"), ("1, NULL", "22004"), ("NULL", "22004")],
)
def test_bad_arguments(db, arguments, sqlstate):
    with pytest.raises(psycopg.Error) as raised:
        db.execute(f"SELECT harness.report({arguments})")
    assert raised.value.sqlstate == sqlstate
