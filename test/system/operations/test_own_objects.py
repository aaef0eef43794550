"""What a DBA adds to the record's tables works as on any table, or is refused."""

import pytest

from cluster import wait_until
from run_support import (
    both_ways,
    by_workers,
    call,
    define,
    define_add,
    define_agent,
    effects,
    refused,
    start,
    start_many,
    wait_for_all,
)

TABLES = ["run", "step", "call", "message", "event", "queue", "account"]


@pytest.fixture(autouse=True)
def agent(db):
    define_add(db)
    define(db, "budget", "calls", max=1000, measure="calls")
    define_agent(db, replies=[call("add", n=1), "Done."])


def add_trigger(db, when, table, body):
    db.execute(f"""
        CREATE FUNCTION on_{table}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} END $$;
        CREATE TRIGGER own {when} ON harness.{table} FOR EACH ROW EXECUTE FUNCTION on_{table}()""")


def finding(db):
    return db.record("SELECT status, finding FROM harness.doctor() WHERE check_name = 'tables'")


@pytest.mark.parametrize("starter", ["postgres", "clerk"])
def test_triggers_see_every_write(db, starter):
    db.create_role("clerk", "run")
    db.execute("CREATE TABLE seen (n serial, relation text, operation text, row_now jsonb)")
    note = "INSERT INTO public.seen VALUES (DEFAULT, TG_TABLE_NAME, TG_OP, to_jsonb(NEW));"
    for table in TABLES:
        add_trigger(db, "AFTER INSERT OR UPDATE", table, f"{note} RETURN NULL;")
    runs = start_many(db.connect_as(starter), 20)
    assert wait_for_all(db) == {"completed": 20}
    assert effects(db) == [(run, 1) for run in runs]

    for table in TABLES:
        unseen = f"SELECT to_jsonb(t) FROM harness.{table} t EXCEPT SELECT row_now FROM seen"
        assert db.rows(unseen) == []
    inserts = dict(
        db.rows("SELECT relation, count(*) FROM seen WHERE operation = 'INSERT' GROUP BY 1")
    )
    assert inserts["queue"] == 20
    for table in set(TABLES) - {"queue"}:
        assert inserts[table] == db.value(f"SELECT count(*) FROM harness.{table}")


@both_ways
@pytest.mark.parametrize("contract", [{}, {"task_id": "a"}], ids=["plain", "task"])
def test_added_columns_get_their_defaults_and_generated_values(db, advance, contract):
    for table in TABLES:
        db.execute(f"""ALTER TABLE harness.{table} ADD gone int,
                       ADD site text NOT NULL DEFAULT 'eu',
                       ADD serial_number int GENERATED ALWAYS AS IDENTITY;
                       ALTER TABLE harness.{table} DROP gone""")
    db.execute("ALTER TABLE harness.run ADD shout text GENERATED ALWAYS AS (upper(status)) STORED")
    db.execute("ALTER TABLE harness.run ADD input text; ALTER TABLE harness.call ADD since date")
    assert advance(db, **contract)["status"] == "completed"
    assert db.rows("SELECT site, serial_number, shout FROM harness.run") == [("eu", 1, "COMPLETED")]
    for table in set(TABLES) - {"queue"}:
        assert db.column(f"SELECT DISTINCT site FROM harness.{table}") == ["eu"]


@pytest.mark.parametrize("timing", ["", "DEFERRABLE INITIALLY DEFERRED"])
def test_a_foreign_key_from_the_record_is_checked(db, timing):
    db.execute("CREATE TABLE tenant (id text PRIMARY KEY); INSERT INTO tenant VALUES ('acme')")
    for table in ["run", "call"]:
        db.execute(
            f"ALTER TABLE harness.{table} ADD FOREIGN KEY (tenant_id) REFERENCES tenant {timing}"
        )
    assert by_workers(db, tenant_id="acme")["status"] == "completed"
    with refused("23503", "run_tenant_id_fkey"):
        start(db, tenant_id="nobody")


@pytest.mark.parametrize("timing", ["", "DEFERRABLE INITIALLY DEFERRED"])
def test_a_run_that_a_foreign_key_refers_to_is_kept_and_the_others_are_pruned(db, timing):
    assert finding(db)["status"] == "ok"
    runs = start_many(db, 20)
    wait_for_all(db)
    db.execute(f"CREATE TABLE invoice (run_id bigint REFERENCES harness.run {timing})")
    db.execute("INSERT INTO invoice VALUES (%s), (%s)", (runs[0], runs[13]))
    assert db.value("SELECT harness.prune('0')") == 18
    assert db.column("SELECT DISTINCT run_id FROM harness.actions ORDER BY 1") == [
        runs[0],
        runs[13],
    ]
    assert db.value("SELECT harness.prune('0', 1)") == 0
    assert "public.invoice" in finding(db)["finding"]


@pytest.mark.parametrize(
    "condition",
    [
        "is_open(run)",
        "run IS NOT NULL",
        "is_late(finished_at)",
        "status IN ('a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'completed')",
    ],
)
def test_a_partial_index_has_the_right_rows(db, cluster, condition):
    db.execute(f"""
        CREATE EXTENSION amcheck;
        CREATE FUNCTION is_open(r harness.run) RETURNS boolean IMMUTABLE LANGUAGE plpgsql
            AS 'BEGIN RETURN r.finished_at IS NULL; END';
        CREATE FUNCTION is_late(t timestamptz) RETURNS boolean IMMUTABLE LANGUAGE sql
            SET work_mem = '1MB' AS 'SELECT t IS NOT NULL';
        CREATE INDEX own ON harness.run (id) WHERE {condition};
        CREATE INDEX ON harness.call (id) WHERE call IS NOT NULL""")
    start_many(db, 60)
    assert wait_for_all(db) == {"completed": 60}
    db.execute("SELECT bt_index_check('harness.own', heapallindexed => true)")
    assert "WARNING" not in cluster.log()


def test_a_writer_notices_an_index_that_comes_or_goes(db):
    def run_here():
        assert (
            db.value("SELECT status FROM harness.drive(harness.start('agent', 'Go.'))")
            == "completed"
        )

    db.execute("CREATE EXTENSION amcheck")
    run_here()
    with db.connect_as() as other:
        other.execute("CREATE INDEX CONCURRENTLY own ON harness.call (status) WHERE kind = 'sql'")
        run_here()
        other.execute("SELECT bt_index_check('harness.own', heapallindexed => true)")
        other.execute("DROP INDEX harness.own; REINDEX TABLE harness.call")
    run_here()
    db.execute("SELECT bt_index_check('harness.call_pkey', heapallindexed => true)")


@pytest.mark.parametrize("operation", ["INSERT", "UPDATE"])
def test_a_trigger_that_swallows_a_row_is_an_error(db, operation):
    add_trigger(db, f"BEFORE {operation}", "call", "RETURN NULL;")
    with refused("09000", 'kept a row of "harness.call" from being written'):
        db.execute("SELECT harness.drive(harness.start('agent', 'Go.'))")
    assert effects(db) == []


def test_a_partitioned_table_is_refused(db):
    db.execute("""
        ALTER TABLE harness.event RENAME TO old_event;
        CREATE TABLE harness.event (LIKE harness.old_event) PARTITION BY RANGE (created_at);
        CREATE TABLE any_event PARTITION OF harness.event DEFAULT""")
    run = start(db)
    reason = wait_until(lambda: db.value("SELECT reason FROM harness.runs WHERE id = %s", (run,)))
    assert reason == 'cannot keep runs in relation "harness.event"'
    assert finding(db)["status"] == "error"


def test_a_run_that_a_trigger_keeps_stays_whole(db):
    kept, _ = start_many(db, 2)
    wait_for_all(db)
    add_trigger(db, "BEFORE DELETE", "run", f"RETURN CASE WHEN OLD.id <> {kept} THEN OLD END;")
    assert db.value("SELECT harness.prune('0')") == 1
    assert db.column("SELECT run_id FROM harness.actions") == [kept]


@both_ways
def test_redundant_updates_may_be_suppressed(db, advance):
    for table in TABLES:
        db.execute(f"""CREATE TRIGGER own BEFORE UPDATE ON harness.{table}
                       FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()""")
    assert [advance(db)["status"] for _ in range(3)] == ["completed"] * 3
    assert db.value("SELECT used FROM harness.budget_usage") == 3


@pytest.mark.parametrize(
    ("table", "body"),
    [
        ("account", "RETURN NULL;"),
        ("account", "RAISE 'no';"),
        ("call", "IF NEW.wrote THEN RAISE 'no'; END IF; RETURN NEW;"),
    ],
)
def test_a_failure_to_record_fails_the_run_and_is_not_blamed_on_the_tool(db, table, body):
    add_trigger(db, "BEFORE INSERT OR UPDATE", table, body)
    run = by_workers(db)
    assert (run["status"], run["reason_code"], effects(db)) == ("failed", "internal_error", [])


def test_a_task_id_hides_no_other_error(db):
    db.execute("CREATE UNIQUE INDEX own ON harness.run (user_id)")
    start(db, user_id="ann")
    with refused("23505", "own"):
        start(db, user_id="ann", task_id="a")
    add_trigger(db, "BEFORE INSERT", "run", "RETURN NULL;")
    with refused("09000"):
        start(db, task_id="b")


def test_a_rule_is_refused(db):
    db.execute("CREATE RULE own AS ON INSERT TO harness.run DO ALSO NOTIFY runs")
    with refused("0A000", '"harness.run", which has rules'):
        start(db)
    assert finding(db)["status"] == "error"
