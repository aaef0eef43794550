"""validate_json against the required cases of the JSON Schema Test Suite."""

import json
from collections import Counter

import psycopg
import pytest

from run_support import by_drive, define_agent

VALIDATE = "SELECT path, message FROM harness.validate_json(%s::jsonb, %s::jsonb)"


@pytest.fixture
def suite(data_dir):
    return data_dir / "json-schema-suite"


def required_cases(db, suite, *, self_contained):
    """PostgreSQL's json type splits the files, so that numbers stay as they were written."""
    index = json.loads((suite / "index.json").read_text())
    external = {(group["file"], group["group"]) for group in index["groups_with_external_needs"]}
    for file in sorted((suite / "tests/draft2020-12").glob("*.json")):
        # Not even json can be taken apart with a NUL in it, so that is put back afterwards.
        rows = db.rows(
            """
            SELECT (n - 1)::int, (g -> 'schema')::text, (t -> 'data')::text,
                   (t ->> 'valid')::boolean
            FROM json_array_elements(%s::json) WITH ORDINALITY AS groups (g, n),
                 json_array_elements(g -> 'tests') AS t
            """,
            [file.read_text().replace(r"\u0000", "<NUL>")],
        )
        for group, schema, data, valid in rows:
            if ((file.name, group) not in external) == self_contained:
                texts = [text.replace("<NUL>", r"\u0000") for text in (schema, data)]
                yield texts, valid


def outcome(db, texts, valid):
    try:
        violations = db.rows(VALIDATE, texts)
    except psycopg.errors.UntranslatableCharacter as error:
        return error.diag.message_detail
    except psycopg.errors.InvalidParameterValue as error:
        reasons = ["outside this schema", "unknown dialect"]
        return next((reason for reason in reasons if reason in str(error)), str(error))
    return "passed" if valid == (not violations) else f"wrong: {texts} gave {violations}"


def test_self_contained_cases(db, suite):
    cases = required_cases(db, suite, self_contained=True)
    assert Counter(outcome(db, texts, valid) for texts, valid in cases) == {
        "passed": 1242,
        r"\u0000 cannot be converted to text.": 4,
    }


def test_cases_that_need_another_document_are_refused(db, suite):
    cases = required_cases(db, suite, self_contained=False)
    assert Counter(outcome(db, texts, valid) for texts, valid in cases) == {
        "outside this schema": 48,
        "unknown dialect": 5,
    }


def refused_in_an_output(db, name, values):
    define_agent(db, replies=[json.dumps(values)])
    run = by_drive(db, output_schema={"items": {"format": name}}, budget={"max_repairs": 0})
    evidence = db.value("SELECT evidence FROM harness.checks WHERE run_id = %s", (run["id"],))
    return [values[int(violation["path"].strip("$[]"))] for violation in evidence]


def test_each_format(db):
    for name, hit, miss in [
        ("date", "2032-02-29", "2030-02-29"),
        ("time", "15:59:60-08:00", "14:30:00"),
        ("date-time", "2030-01-31t14:30:00.5z", "2030-01-31T14:30:00"),
        ("duration", "PT1H0.5S", "PT"),
        ("uuid", "2EB8AA08-aa98-11ea-b4aa-73b441d16380", "n/a"),
        ("email", "a+b@example.com", "a@b@c"),
        ("hostname", "a-b.example.com.", "a_b"),
        ("ipv4", "10.0.0.1", "10.1"),
        ("ipv6", "::1", "1"),
        ("uri", "https://[::1]:80/a?b#c", "/a"),
        ("uri-reference", "../a?b", "a b"),
    ]:
        assert refused_in_an_output(db, name, [hit, miss, 7]) == [miss]
    assert refused_in_an_output(db, "mine", [""]) == []


def test_the_suites_formats(db, suite):
    files = sorted((suite / "tests/draft2020-12/optional/format").glob("*.json"))
    differing = set()
    for file in files:
        cases = [case for group in json.loads(file.read_text()) for case in group["tests"]]
        refused = refused_in_an_output(db, file.stem, [case["data"] for case in cases])
        differing |= {case["data"] for case in cases if (case["data"] in refused) == case["valid"]}
    assert len(files) == 9
    assert differing == {"PT0.5S", "P1Y2D", "PT1H2S", "-P1D", "P-1D"}  # PostgreSQL or ISO has these


def test_a_slow_pattern_can_be_cancelled(db):
    db.execute("SET statement_timeout = '100ms'")
    with pytest.raises(psycopg.errors.QueryCanceled):
        db.rows(VALIDATE, [json.dumps({"pattern": "(?=a*b)c"}), json.dumps("a" * 1_000_000)])
