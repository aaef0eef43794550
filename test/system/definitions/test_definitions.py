"""Definitions as drivers, other connections and pg_dump meet them."""

import psycopg
import pytest
from psycopg.types.json import Json, Jsonb

SCHEMA = {"type": "object", "description": "An order."}


@pytest.mark.parametrize(
    "schema", ['{"type": "object", "description": "An order."}', Json(SCHEMA), Jsonb(SCHEMA)]
)
def test_a_drivers_parameters_need_no_casts(db, schema):
    db.execute("CREATE FUNCTION f() RETURNS jsonb RETURN '{}'::jsonb")
    db.execute(
        "SELECT harness.define_tool(%s, function => %s, output_schema => %s, sources => %s)",
        ["t", "f", schema, ["orders"]],
    )
    assert db.rows("SELECT function, output_schema, sources FROM harness.tools") == [
        ("public.f()", SCHEMA, ["orders"])
    ]


def test_an_open_transaction_sees_a_change_to_what_it_has_cached(db):
    db.execute("SELECT harness.define_model('m', replies => '[]')")
    other = db.cluster.connect(db.info.dbname)
    define = "SELECT harness.define_agent('a', 'm', contract => '{\"budget\": {\"max_cost\": 1}}')"

    other.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState), other.transaction():
        other.execute(define)
    db.execute(
        "SELECT harness.define_model('m', replies => '[]', price => %s)",
        [{"input": 0, "output": 0}],
    )
    other.execute(define)
    other.execute("COMMIT")
    assert db.column("SELECT name FROM harness.agents") == ["a"]


def test_definitions_survive_dump_and_restore(db, cluster):
    db.execute("CREATE FUNCTION f(id int) RETURNS int RETURN id")
    db.execute("SELECT harness.define_tool('t', 'f')")
    db.execute("SELECT harness.define_tool('t', 'f', risk => 'low')")
    dump = cluster.write_file("definitions.sql", cluster.client("pg_dump", db.info.dbname))

    restored = cluster.create_database("restored", extension=False)
    cluster.client("psql", "-v", "ON_ERROR_STOP=1", "-f", str(dump), "restored")
    restored.execute("SELECT harness.define_tool('t', 'f', risk => 'medium')")
    assert restored.rows("SELECT version, risk FROM harness.tools") == [(3, "medium")]
    assert restored.value("SELECT count(*) FROM harness.definition") == 3
