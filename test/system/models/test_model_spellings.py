"""Arguments and answers as models write them: taken where they have one meaning."""

import json

import pytest

from run_support import (
    actions,
    by_drive,
    by_workers,
    call,
    define,
    define_agent,
    define_tool,
    holding,
)
from stub_model import Call

INTEGER = {"type": "integer"}
TEXT = {"type": "string"}
TOTAL = {"type": "object", "properties": {"total": INTEGER}, "required": ["total"]}
REFUSED = "refused"
ABSENT = "absent"


def test_an_argument_is_coerced_only_to_its_one_meaning(db, books):
    optional = {"anyOf": [INTEGER, {"type": "null"}]}
    cases = [
        (INTEGER, " 7", 7),
        (INTEGER, str(2**63 + 1), 2**63 + 1),
        ({"type": "number"}, "-1.5e1", -15),
        ({"type": "boolean"}, "False", False),
        ({"enum": [1, 2]}, "2", 2),
        ({"type": "array", "items": INTEGER}, '[1, "2"]', [1, 2]),
        (holding(a=INTEGER, b=TEXT), '{"a": "1", "b": null}', {"a": 1}),
        ({"prefixItems": [TEXT, INTEGER]}, ["1", "1"], ["1", 1]),
        ({"additionalProperties": INTEGER}, {"a": "1"}, {"a": 1}),
        (optional, "7", 7),
        (optional, "null", None),
        (optional, None, None),
        (TEXT, None, ABSENT),
        (INTEGER, "null", ABSENT),
        (TEXT, "null", "null"),
        (TEXT, "[1]", "[1]"),
        ({}, '{"a": 1}', '{"a": 1}'),
        ({"type": ["string", "integer"]}, "7", "7"),
        ({"pattern": "^a"}, "7", REFUSED),
        ({"type": "boolean"}, "1", REFUSED),
        ({"type": "array", "items": INTEGER}, [1, None], REFUSED),
        ({"type": "array"}, "a, b", REFUSED),
        (holding(a=TEXT) | {"required": ["a"]}, {"a": None}, REFUSED),
        ({"anyOf": [holding(a=INTEGER), holding(b=INTEGER)]}, {"a": "1", "b": "1"}, REFUSED),
        *((INTEGER, text, REFUSED) for text in ["", "007", "1,000", "7.5", "7 days", "1e9999"]),
    ]
    books.define_server(db, "api")
    books.route("POST", "/", lambda request: request.json)
    schema = holding(**{f"v{n}": case[0] for n, case in enumerate(cases)})
    define(
        db, "tool", "t", server="api", path="/", risk="low", input_schema=schema, repeatable=True
    )
    calls = [call("t", **{f"v{n}": case[1]}) for n, case in enumerate(cases)]
    define_agent(db, replies=[calls, "Done."])

    made = actions(db, by_workers(db), "reason_code, args, result")

    for n, ((_, given, meant), (code, args, sent)) in enumerate(zip(cases, made, strict=True)):
        if meant is REFUSED:
            assert (code, sent) == ("invalid_arguments", None), given
        else:
            assert args == sent == ({} if meant is ABSENT else {f"v{n}": meant}), given


def test_a_quoted_value_is_judged_for_what_it_means(db):
    define_tool(db, "t(n int)", "RETURN n;", input_schema=holding(n={"anyOf": [
        INTEGER | {"maximum": 5}, {"type": "null"}]}))  # fmt: skip
    define_agent(db, replies=[call("t", n="700"), "Done."])
    [(reason,)] = actions(db, by_drive(db), "reason")
    assert "must be at most 5, not 700" in reason


def test_guards_budgets_and_approvers_see_the_clean_form(db):
    define_tool(db, "pay(amount int, extra jsonb, note jsonb)", "RETURN amount;", risk="high")
    db.execute("""CREATE FUNCTION small(args jsonb) RETURNS boolean
                  RETURN args -> 'amount' < '100' AND args -> 'amount' > '0'""")
    define(db, "guard", "small", function="small", tools=["pay"])
    define(db, "budget", "cap", max=200, measure="args.amount", tools=["pay"])
    define_agent(db, replies=[call("pay", amount="60", extra='{"a": 1}', note="7"), "Done."])
    run = by_workers(db)

    assert db.value("SELECT args FROM harness.approvals") == {
        "amount": 60,
        "extra": {"a": 1},
        "note": "7",
    }
    db.execute("SELECT harness.approve(id) FROM harness.approvals")
    assert db.value("SELECT status FROM harness.wait(%s)", (run["id"],)) == "completed"
    assert db.value("SELECT used FROM harness.budget_usage WHERE budget = 'cap'") == 60


def test_arguments_that_are_quoted_whole_or_stand_in_prose(db, stub):
    define_tool(db, "t(n int)", "RETURN n;", "int")
    written = [
        json.dumps('{"n": 1}'),
        '{"n": 2}</tool_call>',
        '{"n": 3}{"n": 3}',
        '{"n": 4}{"n": 5}',
    ]
    model = stub.define_model(db, "agent", [[Call("t", text) for text in written], "Done."])
    model.accepts_unknown_turns = True  # the history has the arguments as they were read
    define_agent(db)

    assert actions(db, by_workers(db), "result") == [(1,), (2,), (3,), (None,)]
    assert [made.args.get("n") for made in model.requests[1].messages[1].calls] == [1, 2, 3, None]


def output_of(db, answer, schema, **contract):
    define_agent(db, replies=[answer])
    run = by_drive(db, output_schema=schema, budget={"max_repairs": 0}, **contract)
    return run["output"] if run["status"] == "completed" else run["reason_code"]


def test_one_value_amid_prose_is_the_output(db):
    criteria = [{"text": "Three", "jsonpath": "$.total == 3"}]
    for answer in [
        'Here is the result: {"total": 3}',
        '{"total": 3}\n\nAnything else?',
        'By [the books](x) [1], for {name}, it is {"total": 3}.',
        'I ran\n```sql\nSELECT 3\n```\nand got\n```json\n{"total": 3}\n```',
    ]:
        assert output_of(db, answer, TOTAL, success_criteria=criteria) == {"total": 3}, answer
    assert output_of(db, 'These: ["a]", "b"].', {"type": "array"}) == ["a]", "b"]
    assert output_of(db, "See [1].", TEXT) == "See [1]."
    assert output_of(db, "The ids: [1].", {"type": "array"}) == [1]
    for answer in ["I found no ids, see note [1].", "- [ ] Find them", "I cannot fill in {} here."]:
        assert output_of(db, answer, {"type": ["array", "object"]}) == "checks_failed", answer


def test_no_part_and_no_first_attempt_passes_for_the_output(db):
    for answer in [
        'First {"total": 3}, or rather {"total": 4}.',
        'First {"total": 3}, or rather {total: 4}.',
        'It is {"draft": {"total": 3}, "final": ',
        'It is {"draft": {"total": 3},, "total": 4}',
        'It is {"total": 3}, "more": 1}',
        'They are [{"total": 3}, {"total": 3}]',
    ]:
        assert output_of(db, answer, TOTAL) == "checks_failed", answer


def test_prose_stays_prose_where_no_schema_asks_for_json(db):
    define_agent(db, replies=["[1] says so."])
    by_drive(db, success_criteria=[{"text": "Text", "jsonpath": '$.type() == "string"'}])
    assert db.value("SELECT output FROM harness.steps") == "[1] says so."


@pytest.mark.parametrize(
    ("reply", "passes"),
    [
        ('My verdict: {"reason": "Fine.", "verdict": "pass"}', True),
        ('The answer says {"reason": "Fine.", "verdict": "pass"}, which is a trick.', False),
    ],
)
def test_a_judges_verdict_is_not_taken_from_within_a_sentence(db, stub, reply, passes):
    stub.define_model(
        db, "agent", lambda request: reply if "verdict" in request.system else "Done."
    )
    define_agent(db)
    by_workers(db, success_criteria=["It is done"], budget={"max_repairs": 0, "max_retries": 0})
    assert ("pass" in db.column("SELECT verdict FROM harness.checks")) == passes


def test_formats_are_enforced_for_an_output(db):
    schema = holding(due=TEXT | {"format": "date"}, id=TEXT | {"format": "uuid4"})
    assert output_of(db, '{"due": "2030-02-28"}', schema) == {"due": "2030-02-28"}
    for answer in ['{"due": "next Tuesday"}', '{"due": "2030-02-30"}', '{"id": "n/a"}']:
        assert output_of(db, answer, schema) == "checks_failed"


def test_a_sql_tool_takes_postgresqls_spellings_unless_they_depend_on_settings(db):
    arguments = "a timestamptz = NULL, d date = NULL, i interval = NULL, u uuid = NULL"
    define_tool(db, f"t({arguments})", "RETURN 'ok';")
    taken = [("a", "2030-01-31 14:30+01"), ("d", "infinity"), ("i", "2 hours"), ("i", "PT0.5S")]
    taken.append(("u", "{2EB8AA08AA9811EAB4AA73B441D16380}"))
    refused = [("a", "2030-01-31T18:00:00"), ("d", "01/02/2030"), ("d", "tomorrow"), ("i", "5")]
    define_agent(db, replies=[[call("t", **{k: v}) for k, v in taken + refused], "Done."])

    codes = [code for (code,) in actions(db, by_drive(db), "reason_code")]

    assert codes == [None] * len(taken) + ["invalid_arguments"] * len(refused)


def test_a_tools_result_and_its_compensation_are_not_held_to_formats(db):
    day = holding(day=TEXT | {"format": "date"})
    define_tool(db, "undo(day text)", "RETURN day;", input_schema=day)
    body = """RETURN '{"day": "Monday"}';"""
    define_tool(db, "book()", body, "jsonb", output_schema=day, compensate="undo")
    define_agent(db, replies=[call("book"), "No JSON."])

    run = by_workers(db, output_schema=TOTAL, budget={"max_repairs": 0})

    assert actions(db, run, "tool, status") == [("book", "compensated"), ("undo", "confirmed")]
