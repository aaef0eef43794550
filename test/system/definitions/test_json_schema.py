"""validate_json against the required cases of the JSON Schema Test Suite."""

import json
from collections import Counter

import psycopg
import pytest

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
        reasons = ["Unicode property classes", "outside this schema", "unknown dialect"]
        return next((reason for reason in reasons if reason in str(error)), str(error))
    return "passed" if valid == (not violations) else f"wrong: {texts} gave {violations}"


def test_self_contained_cases(db, suite):
    cases = required_cases(db, suite, self_contained=True)
    assert Counter(outcome(db, texts, valid) for texts, valid in cases) == {
        "passed": 1237,
        r"\u0000 cannot be converted to text.": 4,
        "Unicode property classes": 5,
    }


def test_cases_that_need_another_document_are_refused(db, suite):
    cases = required_cases(db, suite, self_contained=False)
    assert Counter(outcome(db, texts, valid) for texts, valid in cases) == {
        "outside this schema": 48,
        "unknown dialect": 5,
    }


def test_a_slow_pattern_can_be_cancelled(db):
    db.execute("SET statement_timeout = '100ms'")
    with pytest.raises(psycopg.errors.QueryCanceled):
        db.rows(VALIDATE, [json.dumps({"pattern": "(?=a*b)c"}), json.dumps("a" * 1_000_000)])
