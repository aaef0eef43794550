"""What an approval shows of a SQL tool, and when it goes stale."""

import threading

import pytest

from c_module import compile_module
from run_support import pending
from single_calls import Desk, Refused

ACCOUNTS = """
    CREATE TABLE accounts (id int PRIMARY KEY, plan text, balance numeric);
    INSERT INTO accounts VALUES (1, 'monthly', 10), (2, 'monthly', 20), (10, 'free', 0);
"""


@pytest.fixture
def desk(db):
    desk = Desk(db)
    db.execute(ACCOUNTS)
    return desk


def updated(table, key, **changes):
    return {"table": f"public.{table}", "op": "update", "key": key, "changes": changes}


def inserted(table, key, **values):
    changes = {name: [None, value] for name, value in (key | values).items()}
    return updated(table, key, **changes) | {"op": "insert"}


def deleted(table, key, **values):
    changes = {name: [value, None] for name, value in (key | values).items()}
    return updated(table, key, **changes) | {"op": "delete"}


def test_rows_in_key_order_and_nothing_written_before_approval(desk):
    diff = desk.propose("""
        DELETE FROM accounts WHERE id = 10;
        INSERT INTO accounts VALUES (3, 'trial', NULL);
        UPDATE accounts SET plan = 'annual' WHERE id = 2""")
    assert diff == [
        updated("accounts", {"id": 2}, plan=["monthly", "annual"]),
        inserted("accounts", {"id": 3}, plan="trial"),
        deleted("accounts", {"id": 10}, plan="free", balance=0),
    ]
    assert desk.db.column("SELECT id FROM accounts ORDER BY id") == [1, 2, 10]
    assert desk.approve() == "approved"
    assert desk.db.column("SELECT id FROM accounts ORDER BY id") == [1, 2, 3]


def test_cascades_and_deferred_triggers(desk):
    desk.db.execute("""
        CREATE TABLE cards (id int PRIMARY KEY, account int REFERENCES accounts ON DELETE CASCADE);
        INSERT INTO cards VALUES (5, 1);
        CREATE TABLE closed (id int PRIMARY KEY);
        CREATE FUNCTION close() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN INSERT INTO closed VALUES (OLD.id); RETURN NULL; END';
        CREATE CONSTRAINT TRIGGER close AFTER DELETE ON accounts INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION close()""")
    assert desk.propose("DELETE FROM accounts WHERE id = 1") == [
        deleted("accounts", {"id": 1}, plan="monthly", balance=10),
        deleted("cards", {"id": 5}, account=1),
        inserted("closed", {"id": 1}),
    ]
    assert desk.approve() == "approved"


def test_only_the_net_effect_shows(desk):
    diff = desk.propose("""
        FOR i IN 1..600 LOOP
            UPDATE accounts SET balance = balance + 1 WHERE id = 1;
            BEGIN
                UPDATE accounts SET plan = 'lost' || i;
                BEGIN INSERT INTO accounts VALUES (99); EXCEPTION WHEN OTHERS THEN END;
                RAISE division_by_zero;
            EXCEPTION WHEN division_by_zero THEN END;
        END LOOP;
        INSERT INTO accounts VALUES (4);
        DELETE FROM accounts WHERE id = 4;
        UPDATE accounts SET plan = plan;
        PERFORM FROM accounts FOR UPDATE;
        BEGIN
            DELETE FROM accounts WHERE id = 2;
            BEGIN INSERT INTO accounts VALUES (2, 'new', 20); EXCEPTION WHEN OTHERS THEN END;
        EXCEPTION WHEN OTHERS THEN END""")
    assert diff == [
        updated("accounts", {"id": 1}, balance=[10, 610]),
        updated("accounts", {"id": 2}, plan=["monthly", "new"]),
    ]
    assert desk.approve() == "approved"


def test_on_conflict_and_merge(desk):
    diff = desk.propose("""
        INSERT INTO accounts VALUES (1, 'a'), (3, 'b')
            ON CONFLICT (id) DO UPDATE SET plan = excluded.plan;
        INSERT INTO accounts VALUES (2, 'c') ON CONFLICT DO NOTHING;
        MERGE INTO accounts USING (VALUES (10)) v (id) ON v.id = accounts.id
            WHEN MATCHED THEN UPDATE SET id = 11""")
    assert diff == [
        updated("accounts", {"id": 1}, plan=["monthly", "a"]),
        inserted("accounts", {"id": 3}, plan="b"),
        updated("accounts", {"id": 10}, id=[10, 11]),
    ]


def test_copy_inserts_many_rows_in_one_record(desk):
    path = desk.db.cluster.write_file("rows.csv", "".join(f"{i}\n" for i in range(100, 500)))
    diff = desk.propose(f"COPY accounts (id) FROM '{path}'", definer=True)
    assert diff == [inserted("accounts", {"id": i}) for i in range(100, 500)]


def test_partitions_appear_as_their_root(desk):
    desk.db.execute("""
        CREATE TABLE orders (id int, region text, total int, PRIMARY KEY (id, region))
            PARTITION BY LIST (region);
        CREATE TABLE orders_eu PARTITION OF orders FOR VALUES IN ('eu');
        CREATE TABLE orders_us (total int, gone int, region text NOT NULL, id int NOT NULL);
        ALTER TABLE orders_us DROP gone;
        ALTER TABLE orders ATTACH PARTITION orders_us FOR VALUES IN ('us');
        INSERT INTO orders VALUES (1, 'eu', 5), (2, 'us', 6)""")
    diff = desk.propose("""
        UPDATE orders SET region = 'us' WHERE id = 1;
        UPDATE orders_us SET total = 7 WHERE id = 2""")
    assert diff == [
        updated("orders", {"id": 1, "region": "eu"}, region=["eu", "us"]),
        updated("orders", {"id": 2, "region": "us"}, total=[6, 7]),
    ]
    assert desk.approve() == "approved"


def test_toasted_dropped_added_and_generated_columns(desk):
    desk.db.execute("""
        CREATE TABLE pages (id int PRIMARY KEY, gone int, body text, scan text,
                            size int GENERATED ALWAYS AS (length(body)) STORED);
        ALTER TABLE pages ALTER body SET STORAGE EXTERNAL, ALTER scan SET STORAGE EXTERNAL;
        INSERT INTO pages VALUES (1, 0, repeat('a', 9000), repeat('s', 9000));
        ALTER TABLE pages DROP gone, ADD state text DEFAULT 'draft'""")
    diff = desk.propose("UPDATE pages SET body = repeat('b', 9001), scan = scan || '', state = 'x'")
    body = ["a" * 9000, "b" * 9001]
    assert diff == [updated("pages", {"id": 1}, body=body, size=[9000, 9001], state=["draft", "x"])]

    [entry] = desk.propose("UPDATE pages SET scan = repeat('é', 100000)")
    assert entry["clipped"]
    assert entry["changes"]["scan"][1].endswith("é...")


def test_without_a_primary_key_the_whole_row_is_the_key(desk):
    desk.db.execute("CREATE TABLE tags (name text, uses int); INSERT INTO tags VALUES ('a', 1)")
    diff = desk.propose("UPDATE tags SET uses = 2")
    assert diff == [updated("tags", {"name": "a", "uses": 1}, uses=[1, 2])]
    assert desk.approve() == "approved"


def test_a_large_change_is_cut_but_wholly_compared(desk):
    desk.db.execute("""
        INSERT INTO accounts SELECT i, 'monthly', 0 FROM generate_series(11, 20007) i;
        CREATE TABLE zones (id int PRIMARY KEY)""")
    diff = desk.propose("UPDATE accounts SET balance = balance + 1; INSERT INTO zones VALUES (1)")
    assert diff[500:] == [
        {"table": "public.accounts", "op": "update", "more": 19500},
        inserted("zones", {"id": 1}),
    ]
    desk.db.execute("UPDATE accounts SET balance = 5 WHERE id = 20000")
    assert desk.approve() == "stale"


def test_concurrent_writers_do_not_show(desk):
    desk.db.execute("INSERT INTO accounts VALUES (50, 'busy', 0); CREATE SEQUENCE ticks")
    other = desk.db.connect_as()
    done = threading.Event()

    def write():
        while not done.is_set():
            other.execute("UPDATE accounts SET balance = nextval('ticks') WHERE id = 50")

    writer = threading.Thread(target=write)
    writer.start()
    try:
        diff = desk.propose("""
            DECLARE seen bigint := last_value FROM ticks;
            BEGIN
                WHILE last_value < seen + 5 FROM ticks LOOP PERFORM pg_sleep(0.001); END LOOP;
                INSERT INTO accounts VALUES (3);
            END""")
        assert diff == [inserted("accounts", {"id": 3})]
        assert desk.approve() == "approved"
    finally:
        done.set()
        writer.join()


@pytest.mark.parametrize("level", ["minimal", "logical"])
def test_wal_levels(make_cluster, level):
    desk = Desk(make_cluster({"wal_level": level, "max_wal_senders": 0}).create_database())
    desk.db.execute(ACCOUNTS + "ALTER TABLE accounts REPLICA IDENTITY FULL")
    diff = desk.propose("UPDATE accounts SET balance = 0 WHERE id = 1")
    assert diff == [updated("accounts", {"id": 1}, balance=[10, 0])]
    assert desk.approve() == "approved"


def test_unreadable_tables_and_columns_are_hidden(desk):
    desk.db.execute("""
        CREATE TABLE audit (note text);
        REVOKE ALL ON accounts, audit FROM clerk;
        GRANT SELECT (plan) ON accounts TO clerk""")
    diff = desk.propose(
        """UPDATE accounts SET plan = 'annual', balance = balance + 1 WHERE id = 1;
           INSERT INTO audit SELECT balance FROM accounts WHERE id = 2""",
        definer=True,
    )
    assert diff == [
        updated("accounts", {}, plan=["monthly", "annual"]) | {"hidden": True},
        {"table": "public.audit", "op": "insert", "hidden": True, "rows": 1},
    ]
    desk.db.execute("UPDATE accounts SET balance = 21 WHERE id = 2")
    assert desk.approve() == "stale"


@pytest.mark.parametrize("columns", ["", "(id, plan, balance)"])
def test_row_policies_judge_both_versions(desk, columns):
    desk.db.execute(f"""
        INSERT INTO accounts VALUES (11, 'free', 0), (12, 'free', 0);
        REVOKE ALL ON accounts FROM clerk;
        GRANT SELECT {columns} ON accounts TO clerk;
        ALTER TABLE accounts ENABLE ROW LEVEL SECURITY;
        CREATE POLICY paying ON accounts
            USING (plan = 'monthly' OR current_setting('app.all', true) = 'on')""")
    diff = desk.propose(
        """PERFORM set_config('app.all', 'on', true);
           UPDATE accounts SET balance = 11 WHERE id = 1;
           UPDATE accounts SET plan = 'secret' WHERE id = 2;
           UPDATE accounts SET plan = 'monthly' WHERE id = 10;
           UPDATE accounts SET balance = 5 WHERE id = 11;
           DELETE FROM accounts WHERE id = 12""",
        definer=True,
    )
    assert diff == [
        updated("accounts", {"id": 1}, balance=[10, 11]),
        updated("accounts", {"id": 2}) | {"hidden": True},
        updated("accounts", {"id": 10}) | {"hidden": True},
        {"table": "public.accounts", "op": "delete", "hidden": True, "rows": 1},
        {"table": "public.accounts", "op": "update", "hidden": True, "rows": 1},
    ]
    assert desk.approve() == "approved"


def test_the_roots_policy_covers_partitions_and_a_failing_policy_hides(desk):
    desk.db.execute("""
        CREATE TABLE notes (org int PRIMARY KEY) PARTITION BY LIST (org);
        CREATE TABLE notes_1 PARTITION OF notes FOR VALUES IN (1);
        CREATE TABLE notes_2 PARTITION OF notes FOR VALUES IN (2);
        ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON notes USING (org = 1);
        ALTER TABLE accounts ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON accounts USING (plan = current_setting('app.unset'))""")
    assert desk.propose(
        "INSERT INTO notes VALUES (1), (2); DELETE FROM accounts", definer=True
    ) == [
        {"table": "public.accounts", "op": "delete", "hidden": True, "rows": 3},
        inserted("notes", {"org": 1}),
        {"table": "public.notes", "op": "insert", "hidden": True, "rows": 1},
    ]


BILLING = """
    CREATE TABLE prices (amount numeric, days int, account int);
    INSERT INTO prices VALUES (50, 30, 1);
    CREATE TABLE invoices (id serial PRIMARY KEY, token uuid DEFAULT gen_random_uuid(),
        amount numeric, made timestamptz DEFAULT now(), day date DEFAULT current_date,
        due timestamptz, xid bigint DEFAULT txid_current(), pid int DEFAULT pg_backend_pid());
    ALTER SEQUENCE invoices_id_seq RESTART 9000;
    CREATE TABLE links (target int);
    CREATE TABLE outbox (payload jsonb, subject text);
    CREATE TABLE interest (amount numeric);
"""
BILL = """
    DECLARE price prices := p FROM prices p; invoice invoices;
    BEGIN
        INSERT INTO invoices (amount, due) VALUES (7, now() + price.days * interval '1 day')
            RETURNING * INTO invoice;
        INSERT INTO links VALUES (invoice.id), (price.account);
        INSERT INTO outbox VALUES (
            jsonb_build_object('id', invoice.id, 'at', clock_timestamp(), 'sum', {payload}),
            format('Invoice %s of %s for %s', invoice.id, now(), {subject}));
        INSERT INTO interest VALUES ({interest} * extract(epoch FROM now() - '2020-01-01') / 1e6);
    END"""


def bill(desk, **priced):
    desk.db.execute(BILLING)
    return desk.propose(BILL.format(**{"payload": 1, "subject": 1, "interest": 1} | priced))


def test_sequences_random_values_and_the_clock_may_differ(desk):
    diff = bill(desk, payload="price.amount", subject="price.amount", interest="price.amount")
    assert {entry["table"]: entry["may_differ"] for entry in diff if "may_differ" in entry} == {
        "public.interest": ["amount"],
        "public.invoices": ["id", "token", "made", "day", "due", "xid", "pid"],
        "public.links": ["target"],
        "public.outbox": ["payload", "subject"],
    }
    desk.db.execute("SELECT setval('invoices_id_seq', 123456)")
    assert desk.approve() == "approved"
    assert desk.db.column("SELECT id > 123456 FROM invoices") == [True]


@pytest.mark.parametrize(
    ("priced", "change"),
    [
        ("payload", "amount = 51"),
        ("subject", "amount = 51"),
        ("interest", "amount = 51"),
        ("interest", "amount = 49"),
        ("payload", "days = 31"),
        ("payload", "account = 2"),
    ],
)
def test_a_difference_beside_a_varying_value_is_stale(desk, priced, change):
    bill(desk, **{priced: "price.amount"})
    desk.db.execute(f"UPDATE prices SET {change}")
    assert desk.approve() == "stale"
    assert desk.db.value("SELECT count(*) FROM invoices") == 0


@pytest.mark.parametrize(
    ("meanwhile", "outcome"),
    [
        ("UPDATE accounts SET balance = 11 WHERE id = 1", "stale"),
        ("INSERT INTO accounts VALUES (3, 'monthly', 1)", "stale"),
        ("DELETE FROM accounts WHERE id = 2", "stale"),
        ("UPDATE accounts SET balance = 1 WHERE id = 10", "approved"),
        ("UPDATE accounts SET plan = plan WHERE id = 1", "approved"),
        ("VACUUM FULL accounts", "approved"),
    ],
)
def test_only_a_different_diff_is_stale(desk, meanwhile, outcome):
    desk.propose("UPDATE accounts SET balance = 0 WHERE plan = 'monthly'")
    desk.db.execute(meanwhile)
    assert desk.approve() == outcome


def test_rows_that_are_written_in_the_order_of_their_new_ids(desk):
    desk.db.execute("CREATE TABLE shares (token uuid, amount numeric)")
    body = """INSERT INTO shares SELECT gen_random_uuid(), balance + n
              FROM accounts, generate_series(1, 4) n ORDER BY 1"""
    assert {tuple(entry["may_differ"]) for entry in desk.propose(body)} == {("token",)}
    desk.db.execute("UPDATE accounts SET balance = 11 WHERE id = 1")
    assert desk.approve() == "stale"
    pending(desk.db, desk.run)
    assert desk.approve() == "approved"


def test_the_clock_in_whole_seconds_may_differ(desk):
    desk.db.execute("CREATE TABLE stamps (zoned timestamptz(0), local timestamp(0), epoch bigint)")
    desk.clerk.execute("SET TimeZone = 'Asia/Tokyo'")
    [entry] = desk.propose(
        "INSERT INTO stamps SELECT t, t, extract(epoch FROM t) FROM clock_timestamp() t"
    )
    assert entry["may_differ"] == ["zoned", "local", "epoch"]
    desk.db.execute(
        "SELECT pg_sleep_until(%s::timestamptz + '0.6 s')", entry["changes"]["zoned"][1:]
    )
    assert desk.approve() == "approved"


@pytest.mark.parametrize(
    ("new", "other"),
    [
        ("nextval('q')", "1"),
        ("nextval('q')", "nextval('r') - 1"),
        ("nextval('q')", "currval('notes_id_seq')"),
        ("gen_random_uuid()", "token"),
    ],
)
def test_only_a_new_id_stands_for_a_new_id(desk, new, other):
    desk.db.execute("""
        CREATE SEQUENCE q; CREATE SEQUENCE r START 500;
        CREATE TABLE k AS SELECT 5 AS v, gen_random_uuid() AS token;
        CREATE TABLE notes (id int GENERATED ALWAYS AS IDENTITY (START 9000 INCREMENT -3 CACHE 4
                                                                 MAXVALUE 9000));
        CREATE TABLE links (target text)""")
    body = f"""INSERT INTO notes SELECT FROM generate_series(1, 3);
               INSERT INTO links SELECT CASE WHEN v = 5 THEN {new} ELSE {other} END FROM k"""
    desk.propose(body)
    assert desk.approve() == "approved"
    desk.propose(body)
    desk.db.execute("UPDATE k SET v = 6")
    assert desk.approve() == "stale"
    assert desk.db.value("SELECT count(*) FROM links") == 1


@pytest.mark.parametrize(
    ("key", "reference"),
    [
        ("serial", "int REFERENCES payees"),
        ("int GENERATED ALWAYS AS IDENTITY (START 500)", "text"),
        ("uuid DEFAULT gen_random_uuid()", "uuid REFERENCES payees"),
    ],
)
def test_a_new_id_stands_for_its_own_row(desk, key, reference):
    desk.db.execute(f"""
        CREATE TABLE payees (id {key} PRIMARY KEY, name text);
        CREATE TABLE payments (id serial PRIMARY KEY, payee {reference}, amount int);
        CREATE TABLE owed (name text, amount int);
        INSERT INTO owed VALUES ('Ann', 5), ('Bob', 900)""")
    body = """WITH new AS (INSERT INTO payees (name) SELECT name FROM owed RETURNING *)
              INSERT INTO payments (payee, amount)
                  SELECT id, amount FROM new JOIN owed USING (name)"""

    # The sequences fall out of step, and the rows are read in another order.
    desk.propose(body)
    desk.db.execute(
        "SELECT nextval('payments_id_seq'); UPDATE owed SET amount = 5 WHERE amount = 5"
    )
    assert desk.approve() == "approved"
    desk.propose(body)
    desk.db.execute("UPDATE owed SET amount = 905 - amount")
    assert desk.approve() == "stale"
    assert desk.db.value("SELECT count(*) FROM payments") == 2


def test_ids_that_meet_or_sort_by_chance_are_no_change(desk):
    desk.db.execute("""
        CREATE TABLE orders (id serial); CREATE TABLE lines (id serial, n int);
        CREATE TABLE audit (entity int, kind text); CREATE TABLE sets (ids uuid[]);
        CREATE TABLE tags (id uuid DEFAULT gen_random_uuid(), n int)""")
    desk.propose("""
        WITH o AS (INSERT INTO orders DEFAULT VALUES RETURNING id),
             l AS (INSERT INTO lines (n) VALUES (1), (2), (3) RETURNING id)
        INSERT INTO audit SELECT id, 'order' FROM o UNION ALL SELECT id, 'line' FROM l""")
    assert desk.approve() == "approved"

    body = """WITH new AS (INSERT INTO tags (n) SELECT generate_series(1, 9) RETURNING *)
              INSERT INTO sets SELECT array_agg(id ORDER BY {}) FROM new, accounts a (account)
              WHERE account = 1"""
    desk.propose(body.format("id"))
    assert desk.approve() == "approved"
    desk.propose(body.format("n * balance"))
    desk.db.execute("UPDATE accounts SET balance = -balance")
    assert desk.approve() == "stale"


def test_a_time_keeps_its_distance_from_the_clock(desk):
    desk.db.execute("""
        CREATE TABLE terms (id int, seconds int);
        CREATE TABLE holds (id int, ends timestamptz, rounded timestamptz(3),
                            made timestamptz DEFAULT clock_timestamp(),
                            made_ms timestamptz(3) DEFAULT clock_timestamp())""")
    body = """INSERT INTO holds SELECT id, t, t FROM (
                  SELECT id, clock_timestamp() + seconds * interval '1 s' FROM terms) s (id, t)"""
    for change, outcome in {
        "seconds": "approved",
        "seconds + 10": "stale",
        "45 - seconds": "stale",
    }.items():
        desk.db.execute("TRUNCATE terms; INSERT INTO terms VALUES (1, 5), (2, 40), (3, 5)")
        assert desk.propose(body)[0]["may_differ"] == ["ends", "rounded", "made", "made_ms"]
        desk.db.execute(f"UPDATE terms SET seconds = {change}")
        assert desk.approve() == outcome

    # The pause hides when the clock was read, and so which row is how far ahead of it.
    with pytest.raises(Refused, match=r'(?s)column "ends".*preview'):
        desk.propose("""
            INSERT INTO holds (ends)
                SELECT clock_timestamp() + n * interval '20 ms' FROM generate_series(500, 600) n;
            PERFORM pg_sleep(0.05)""")


def test_a_tool_that_would_do_otherwise_tomorrow(desk):
    desk.db.execute("""
        CREATE TABLE offers (id int PRIMARY KEY, ends timestamptz, closed timestamptz);
        INSERT INTO offers VALUES (1, now() - interval '1 hour'), (2, now() + interval '1 hour')""")
    [entry] = desk.propose("UPDATE offers SET closed = now() WHERE ends < now()")
    assert (entry["key"], entry["may_differ"]) == ({"id": 1}, ["closed"])
    assert desk.approve() == "approved"

    desk.propose("""
        UPDATE offers SET closed = now() WHERE id = 2 AND ends > now();
        IF NOT FOUND THEN RAISE 'too late'; END IF""")
    assert desk.approve() == "approved"


def test_output_settings_do_not_matter(desk):
    desk.db.execute("""
        CREATE TABLE visits (id int PRIMARY KEY, at timestamptz, span tstzrange, stay interval,
                             photo bytea, weight float8);
        INSERT INTO visits VALUES
            (1, '2026-03-04 05:06+00', '[2026-03-04 05:06+00,)', '1 day', 'a', 1::float8 / 3)""")
    desk.clerk.execute("""
        SET timezone = 'Asia/Tokyo'; SET datestyle = German; SET intervalstyle = iso_8601;
        SET bytea_output = escape; SET extra_float_digits = -3""")
    [entry] = desk.propose("DELETE FROM visits", drive=True)
    assert entry["changes"]["at"] == ["2026-03-04T05:06:00+00:00", None]
    assert desk.approve() == "approved"


OTHER_PEOPLES_CODE = """
#include "access/tableam.h"
#include "nodes/extensible.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "utils/lsyscache.h"

PG_FUNCTION_INFO_V1(send_mail);
Datum send_mail(PG_FUNCTION_ARGS) { elog(FATAL, "the mail was sent"); }

PG_FUNCTION_INFO_V1(other_heap);
Datum other_heap(PG_FUNCTION_ARGS) {
    static TableAmRoutine routine;
    routine = *GetHeapamTableAmRoutine();
    PG_RETURN_POINTER(&routine);
}

static void begin(CustomScanState *node, EState *state, int flags) {}
static TupleTableSlot *next(CustomScanState *node) { elog(FATAL, "the scan was sent"); }
static void end(CustomScanState *node) {}
static const CustomExecMethods executing = {"far away", begin, next, end};
static Node *create(CustomScan *scan) {
    CustomScanState *state = makeNode(CustomScanState);
    state->methods = &executing;
    return (Node *) state;
}
static const CustomScanMethods scanning = {"far away", create};
static Plan *plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *columns, List *quals,
                  List *plans) {
    CustomScan *scan = makeNode(CustomScan);
    scan->scan.scanrelid = rel->relid;
    scan->scan.plan.targetlist = columns;
    scan->methods = &scanning;
    return (Plan *) scan;
}
static const CustomPathMethods planning = {"far away", plan};
static void offer(PlannerInfo *root, RelOptInfo *rel, Index index, RangeTblEntry *entry) {
    CustomPath *path = makeNode(CustomPath);
    if (entry->rtekind != RTE_RELATION || strcmp(get_rel_name(entry->relid), "sharded") != 0)
        return;
    path->path.pathtype = T_CustomScan;
    path->path.parent = rel;
    path->path.pathtarget = rel->reltarget;
    path->methods = &planning;
    rel->pathlist = list_make1(path);
}
void _PG_init(void) { set_rel_pathlist_hook = offer; }
"""


def test_what_a_diff_cannot_show_needs_a_preview(desk):
    library = compile_module(desk.db.cluster, "others", OTHER_PEOPLES_CODE)
    desk.db.execute(f"""
        CREATE UNLOGGED TABLE cache (a int);
        CREATE TABLE mixed (a int) PARTITION BY LIST (a);
        CREATE UNLOGGED TABLE mixed_1 PARTITION OF mixed DEFAULT;
        CREATE FUNCTION send_mail() RETURNS void LANGUAGE c AS '{library}';
        CREATE FUNCTION other_heap(internal) RETURNS table_am_handler LANGUAGE c AS '{library}';
        CREATE ACCESS METHOD other TYPE TABLE HANDLER other_heap;
        CREATE TABLE columnar (a int) USING other;
        CREATE TABLE sharded (a int)""")
    deeds = {
        "INSERT INTO cache VALUES (1)": "without WAL to table public.cache",
        "INSERT INTO mixed VALUES (1)": "without WAL to table public.mixed_1",
        "TRUNCATE accounts": "truncates table public.accounts",
        "BEGIN TRUNCATE accounts; EXCEPTION WHEN OTHERS THEN END": "truncates",
        "DELETE FROM accounts; DROP TABLE accounts": "drops public.accounts",
        "ALTER TABLE accounts DROP plan": "runs ALTER TABLE",
        "PERFORM lo_from_bytea(0, 'x')": "large objects",
        "PERFORM send_mail()": "calls send_mail",
        "INSERT INTO columnar VALUES (1)": "another access method",
        f"LOAD '{library}'; DELETE FROM sharded": 'custom scan "far away"',
        "UPDATE accounts SET balance = random()": 'column "balance"',
        "UPDATE accounts SET balance = (random() * 1e9)::int": 'column "balance"',
    }
    for body, deed in deeds.items():
        with pytest.raises(Refused, match=f"(?s){deed}.*preview"):
            desk.propose(body, definer=True)
    assert desk.db.value("SELECT sum(balance) FROM accounts") == 30


def test_a_temporary_table_is_the_tools_scratch_paper(desk):
    diff = desk.propose("""
        CREATE TEMP TABLE doomed ON COMMIT DROP AS SELECT 10 AS id;
        DELETE FROM accounts WHERE id IN (TABLE doomed)""")
    assert diff == [deleted("accounts", {"id": 10}, plan="free", balance=0)]
    assert desk.approve() == "approved"


def test_a_write_to_a_foreign_table_needs_a_preview(desk):
    info = desk.db.info
    desk.db.execute(f"""
        CREATE EXTENSION postgres_fdw;
        CREATE SERVER self FOREIGN DATA WRAPPER postgres_fdw
            OPTIONS (host '{info.host}', port '{info.port}', dbname '{info.dbname}');
        CREATE USER MAPPING FOR postgres SERVER self OPTIONS (user 'postgres');
        CREATE FOREIGN TABLE remote (id int) SERVER self OPTIONS (table_name 'accounts')""")
    with pytest.raises(Refused, match=r"(?s)foreign table public.remote.*preview"):
        desk.propose("DELETE FROM remote", definer=True)
    assert desk.db.value("SELECT count(*) FROM accounts") == 3


@pytest.mark.parametrize(
    "body",
    [
        "PERFORM dblink_exec({self}, 'DELETE FROM accounts')",
        "BEGIN PERFORM dblink_exec({self}, 'DELETE FROM accounts'); EXCEPTION WHEN OTHERS THEN END",
        "COPY accounts TO PROGRAM 'true'",
        "COPY accounts TO '{directory}/accounts.txt'",
        "PERFORM setval('numbers', 50)",
    ],
)
def test_outside_effects_are_refused_before_they_happen(desk, body):
    info = desk.db.info
    desk.db.execute("CREATE EXTENSION dblink; CREATE SEQUENCE numbers")
    connection = f"'host={info.host} port={info.port} dbname={info.dbname} user=postgres'"
    with pytest.raises(Refused, match=r"(?s)cannot rehearse.*preview"):
        desk.propose(body.format(self=connection, directory=info.host), definer=True)
    assert desk.db.rows("SELECT count(*), nextval('numbers') > 3 FROM accounts") == [(3, False)]
    assert not (desk.db.cluster.directory / "accounts.txt").exists()


def test_the_tools_error_is_the_rehearsals(desk):
    with pytest.raises(Refused, match="duplicate key"):
        desk.propose("INSERT INTO accounts VALUES (1)")


def test_a_run_that_the_tool_starts_is_one_entry(desk):
    start = "PERFORM harness.start('helper', 'Tell the customer.')"
    desk.db.execute("""
        SELECT harness.define_model('brief', replies => '["Told."]');
        SELECT harness.define_agent('helper', model => 'brief')""")
    assert desk.propose(start) == [
        inserted("", {}, agent="helper", goal="Tell the customer.") | {"table": "harness.runs"}
    ]
    assert desk.approve() == "approved"
    assert desk.db.value("SELECT count(*) FROM harness.runs WHERE agent = 'helper'") == 1

    assert desk.propose(start, definer=True) == [
        {"table": "harness.runs", "op": "insert", "hidden": True, "rows": 1}
    ]


def test_guards_do_not_judge_by_the_shifted_clock(desk):
    desk.db.execute("""
        CREATE FUNCTION is_today() RETURNS boolean
            RETURN now() < clock_timestamp() + interval '1 hour';
        SELECT harness.define_guard('today', function => 'is_today', stage => 'after')""")
    desk.propose("DELETE FROM accounts")
    assert desk.approve() == "approved"
