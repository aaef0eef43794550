"""The built-in query tool: what a model's SQL can and cannot do."""

import pytest

from single_calls import Desk, Refused

SHOP = """
    CREATE TABLE orders (id int PRIMARY KEY, customer text, total numeric, placed date, tags jsonb);
    INSERT INTO orders VALUES (1, 'ann', 10.5, '2026-01-05', '["gift"]'),
                              (2, 'bob', 20, '2026-02-01', NULL), (3, 'ann', 5, '2026-02-09', '[]');
    CREATE TABLE salaries (name text, amount int);
    INSERT INTO salaries VALUES ('ann', 100);
"""

# Whatever reaches trap() says so, and thereby shows that it was evaluated.
TRAPS = """
    CREATE FUNCTION trap(int, int) RETURNS boolean IMMUTABLE LANGUAGE plpgsql
        AS $$ BEGIN RAISE 'evaluated'; END $$;
    CREATE OPERATOR === (FUNCTION = trap, LEFTARG = int, RIGHTARG = int);
    CREATE DOMAIN checked AS int CHECK (VALUE IS NULL OR trap(1, 1));
    CREATE DOMAIN nested AS checked;
    CREATE TYPE pair AS (a int, b nested);
    CREATE TYPE mood AS ENUM ('glad');
    CREATE FUNCTION mood(int) RETURNS mood IMMUTABLE LANGUAGE plpgsql
        AS $$ BEGIN RAISE 'evaluated'; END $$;
    CREATE CAST (int AS mood) WITH FUNCTION mood(int);
    CREATE FUNCTION mood_json(mood) RETURNS json LANGUAGE plpgsql
        AS $$ BEGIN RAISE 'evaluated'; END $$;
    CREATE CAST (mood AS json) WITH FUNCTION mood_json(mood);
    CREATE FUNCTION step(int, int) RETURNS int RETURN trap($1, $2)::int;
    CREATE AGGREGATE total(int) (SFUNC = step, STYPE = int, INITCOND = '0');
    CREATE FUNCTION lower(int) RETURNS boolean RETURN trap($1, $1);
    CREATE TABLE odd (list checked[], feeling mood);
    INSERT INTO odd VALUES ('{}', 'glad');
    CREATE EXTENSION citext;
    CREATE TABLE people (email citext);
    CREATE EXTENSION tsm_system_rows;
"""


@pytest.fixture
def desk(db):
    desk = Desk(db)
    db.execute(SHOP)
    return desk


def rows(desk, sql, sources=None):
    return desk.query(sql, sources)["rows"]


def refusal(desk, sql, sources=None):
    with pytest.raises(Refused) as refused:
        desk.query(sql, sources)
    return str(refused.value)


def test_an_analysts_queries(desk):
    assert desk.query("SELECT customer, sum(total) FROM orders GROUP BY 1 ORDER BY 1;") == {
        "row_count": 2,
        "rows": [{"customer": "ann", "sum": 15.5}, {"customer": "bob", "sum": 20}],
    }
    assert rows(desk, "SELECT 1 AS a, 2 AS a, NULL AS b") == [{"a": 1, "a_2": 2, "b": None}]
    for sql, value in {
        "SELECT rank() OVER (ORDER BY total DESC) FROM orders ORDER BY id LIMIT 1": 2,
        "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY total) FROM orders": 10.5,
        "SELECT to_char(date_trunc('month', max(placed)), 'YYYY-MM') FROM orders": "2026-02",
        "SELECT count(*) FILTER (WHERE extract(month FROM placed) = 2) FROM orders": 2,
        "SELECT round(avg(total)::numeric(8, 3), 1)::text FROM orders": "11.8",
        "SELECT jsonb_agg(t) FROM orders, jsonb_array_elements_text(tags) t": ["gift"],
        "SELECT count(*) FROM orders WHERE customer SIMILAR TO 'a%' AND id IN (1, 2)": 1,
        "SELECT trim(both 'x' FROM substring('xabx' FROM 1 FOR 4)) LIKE 'a_' ESCAPE '!'": True,
        "SELECT to_tsvector('english', 'broken vases') @@ plainto_tsquery('english', 'vase')": True,
        "SELECT now() AT TIME ZONE 'UTC' > current_date - interval '2 days'": True,
        "SELECT count(*) FROM orders TABLESAMPLE bernoulli (100)": 3,
        "SELECT greatest(1, 2.5) UNION SELECT 2.5": 2.5,
        "SELECT a FROM jsonb_to_record('{\"a\": 1}') AS r (a int)": 1,
        "WITH RECURSIVE n (i) AS (VALUES (1) UNION SELECT i + 1 FROM n WHERE i < 4) "
        "SELECT array_agg(i ORDER BY i DESC) FROM n": [4, 3, 2, 1],
    }.items():
        [row] = rows(desk, sql)
        assert list(row.values()) == [value], sql


def test_nothing_but_one_select_runs(desk):
    for sql, reason in {
        "/* SELECT */ DELETE FROM orders": "DELETE is not allowed",
        "-- SELECT\nCOMMIT; DELETE FROM orders": "exactly one statement",
        "SELECT 1; DELETE FROM orders": "exactly one statement",
        "-- nothing": "exactly one statement",
        "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone": "DELETE is not",
        "SELECT * INTO copied FROM orders": "SELECT INTO is not",
        "SELECT * INTO copied FROM orders UNION SELECT * FROM orders": "SELECT INTO is not",
        "SELECT * FROM (SELECT * FROM orders FOR UPDATE) o": "FOR UPDATE",
        "EXPLAIN ANALYZE DELETE FROM orders": "EXPLAIN is not",
        "SET transaction_read_only = off": "SET is not",
        "SELEC 1": "syntax error",
    }.items():
        assert reason in refusal(desk, sql), sql
    assert desk.db.value("SELECT count(*) FROM orders") == 3


def test_the_server_stops_a_write_behind_a_view(desk):
    desk.db.execute("""
        CREATE FUNCTION purge() RETURNS int LANGUAGE sql AS 'DELETE FROM orders RETURNING id';
        CREATE VIEW purged AS SELECT purge()""")
    assert "read-only transaction" in refusal(desk, "TABLE purged")
    assert desk.db.value("SELECT count(*) FROM orders") == 3


def test_only_the_data_sources_can_be_read(desk):
    desk.db.execute("""
        CREATE VIEW payroll AS SELECT sum(amount), current_setting('port') > '' AS ok FROM salaries;
        CREATE SCHEMA "Log" AUTHORIZATION clerk;
        CREATE TABLE "Log".hits (day int) PARTITION BY LIST (day);
        CREATE TABLE "Log".hits_1 PARTITION OF "Log".hits DEFAULT""")
    sources = ["orders", "public.payroll", '"Log".hits', "crm notes", "a.b.c.d", "pg_class"]
    assert rows(desk, "TABLE payroll", sources) == [{"sum": 100, "ok": True}]
    assert rows(desk, 'TABLE "Log".hits_1', sources) == []
    assert rows(desk, "WITH salaries AS (SELECT 1 AS a) TABLE salaries", sources) == [{"a": 1}]
    for sql in [
        "TABLE salaries",
        "SELECT wrong FROM salaries",
        "SELECT (SELECT max(amount) FROM salaries) FROM orders",
        "SELECT id FROM orders ORDER BY id LIMIT (SELECT amount FROM salaries)",
        "SELECT 1 FROM orders, LATERAL (SELECT 1 UNION SELECT amount FROM salaries) s",
        "WITH salaries AS (TABLE salaries) TABLE salaries",
    ]:
        reason = refusal(desk, sql, sources)
        assert "not one of this run's data sources" in reason, sql
        assert 'may read: orders, public.payroll, "Log".hits.' in reason
    assert "system relation" in refusal(desk, "TABLE pg_class", sources)
    assert "data sources" in refusal(desk, "TABLE orders", [])


def test_a_schema_can_be_a_source_but_no_system_schema(desk):
    assert rows(desk, "SELECT amount FROM salaries") == [{"amount": 100}]
    desk.db.execute("GRANT USAGE ON SCHEMA harness TO clerk")
    for relation in ["pg_user_mappings", "information_schema.tables", "harness.run"]:
        assert "system relation" in refusal(
            desk, f"TABLE {relation}", ["pg_catalog.*", "information_schema.*", "harness.*"]
        )
    desk.db.execute("CREATE SCHEMA hr; GRANT USAGE ON SCHEMA hr TO clerk; CREATE TABLE hr.staff ()")
    assert "may read: public.*" in refusal(desk, "TABLE hr.staff")
    assert rows(desk, "TABLE hr.staff", ["HR.*"]) == []


def test_privileges_and_row_policies_hold(desk):
    desk.db.execute("""
        REVOKE ALL ON salaries FROM clerk;
        GRANT SELECT (name) ON salaries TO clerk;
        ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
        CREATE FUNCTION is_mine(text) RETURNS boolean STABLE
            RETURN $1 IN (SELECT name FROM salaries);
        CREATE POLICY own ON orders USING (is_mine(customer))""")
    assert rows(desk, "SELECT id FROM orders ORDER BY id", ["orders"]) == [{"id": 1}, {"id": 3}]
    assert "permission denied" in refusal(desk, "SELECT amount FROM salaries")
    assert "The columns are: salaries (name text)." in refusal(desk, "SELECT pay FROM salaries")


def test_functions_off_the_list_are_refused_before_they_run(desk):
    desk.db.execute(TRAPS)
    for sql in [
        "SELECT table_to_xml('salaries', true, true, '')",
        "SELECT * FROM ts_stat('SELECT to_tsvector(name) FROM salaries')",
        "SELECT set_config('app.tenant_id', 'other', true)",
        "SELECT current_setting('port')",
        "SELECT pg_advisory_lock(1)",
        "SELECT trap(1, 1)",
        "SELECT lower(1)",
        "SELECT o.id FROM orders o WHERE (o.id).lower",
        "SELECT 1 === 1",
        "SELECT 1 === ANY (ARRAY[1])",
        "SELECT 1 === ALL (SELECT id FROM orders)",
        "SELECT 1::mood",
        "SELECT 1::nested",
        "SELECT nested(1)",
        "SELECT '{1}'::checked[]",
        "SELECT '(1,1)'::pair",
        "SELECT list = '{1}' FROM odd",
        "SELECT * FROM jsonb_to_record('{\"a\": 1}') AS r (a checked)",
        "SELECT total(id) FROM orders",
        "SELECT total(id) OVER () FROM orders",
        "SELECT count(*) FILTER (WHERE trap(1, 1)) FROM orders",
        "SELECT sum(id) OVER (ROWS step(1, 1) PRECEDING) FROM orders",
        "SELECT * FROM (VALUES (trap(1, 1))) v",
        "SELECT * FROM orders TABLESAMPLE system_rows (1)",
        "SELECT * FROM orders TABLESAMPLE system (step(1, 1))",
        "SELECT to_jsonb(o) FROM (SELECT feeling FROM odd) o",
        "SELECT ROW(feeling) FROM odd",
        "SELECT email FROM people ORDER BY email",
        "SELECT email FROM people UNION SELECT email FROM people",
        "SELECT greatest(email, email) FROM people",
    ]:
        reason = refusal(desk, sql)
        assert "not allowed in a query" in reason or "may not convert" in reason, (sql, reason)
    assert rows(desk, "SELECT feeling FROM odd") == [{"feeling": "glad"}]


def test_types_that_look_things_up_are_refused(desk):
    for sql in [
        "SELECT 'absent'::regclass",
        "SELECT id::regrole FROM orders",
        "SELECT regclass(customer) FROM orders",
        "SELECT regproc(id) FROM orders",
        "SELECT '{1259}'::regclass[]",
        "SELECT xml(customer) FROM orders",
        "SELECT xmlparse(content '<a/>')",
        "SELECT * FROM xmltable('/a' PASSING '<a/>' COLUMNS b int)",
    ]:
        assert "may not convert values to type" in refusal(desk, sql), sql


@pytest.mark.parametrize("entry", ["double", "public.double", "other, public.*"])
def test_a_superuser_can_allow_more_functions(desk, entry):
    desk.db.execute("CREATE FUNCTION double(int) RETURNS int RETURN 2 * $1")
    assert "harness.query_functions" in refusal(desk, "SELECT double(2)")
    desk.db.cluster.configure({"harness.query_functions": entry})
    assert rows(desk, "SELECT double(2)") == [{"double": 4}]


def test_a_result_says_when_it_was_cut(desk):
    assert "truncated" not in desk.query("SELECT generate_series(1, 200)")
    result = desk.query("SELECT generate_series(1, 1e15::bigint) AS n")
    assert (result["row_count"], result["truncated"]) == (200, True)
    assert result["rows"][-1] == {"n": 200}

    desk.db.cluster.configure({"harness.max_result_size": "1kB"})
    result = desk.query("SELECT repeat('x', 300) FROM orders")
    assert (result["row_count"], result["truncated"]) == (2, True)
    assert "larger than 1 kB" in result["note"]


def test_errors_help_to_mend_the_query(desk):
    assert "may read: orders." in refusal(desk, "TABLE order_lines", ["orders"])
    assert "orders (id integer, customer text," in refusal(desk, "SELECT price FROM orders")


def test_a_slow_query_is_stopped(desk):
    desk.db.cluster.configure({"harness.query_timeout": "200ms"})
    assert "time" in refusal(desk, "SELECT count(*) FROM (SELECT generate_series(1, 1e15)) s")


def test_a_superusers_run_is_refused(desk):
    with pytest.raises(Refused, match="superuser"):
        desk.query("SELECT 1", caller=desk.db)
