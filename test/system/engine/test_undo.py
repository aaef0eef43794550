"""Reversible tools, harness.changes, undo() and the modify tool."""

import pytest

from books_service import Reply
from cluster import wait_until
from run_support import (
    actions,
    asked_anew,
    both_ways,
    by_drive,
    by_workers,
    call,
    decide,
    define,
    define_agent,
    define_tool,
    ending,
    events,
    pending,
    refused,
    start,
    wait,
    wait_for_all,
)
from stub_model import Call
from undo_support import approve_and_drive, start_undo, undo

SHOP = """
    CREATE TABLE orders (id int PRIMARY KEY, status text, note text, code text UNIQUE, secret text);
    CREATE TABLE lines (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
                        order_id int REFERENCES orders ON DELETE CASCADE, amount int,
                        tax int GENERATED ALWAYS AS (amount / 5) STORED);
    CREATE TABLE audit (op text);
    CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
        AS $$ BEGIN INSERT INTO public.audit VALUES (TG_OP); RETURN NULL; END $$;
    INSERT INTO orders VALUES (1, 'open', NULL, 'A', 'hush1'), (2, 'open', NULL, 'B', 'hush2');
    INSERT INTO lines (order_id, amount) VALUES (1, 10), (1, 20), (2, 30);
    CREATE TRIGGER audit AFTER INSERT OR UPDATE OR DELETE ON orders
        FOR EACH ROW EXECUTE FUNCTION audit()"""
SHIP = "UPDATE orders SET status = 'shipped' WHERE id = 1"
LOSE = "UPDATE orders SET status = 'lost' WHERE id = 1"
ADD = "INSERT INTO orders (id, status) VALUES (3, 'new')"
ADD_LINE = "INSERT INTO lines (order_id) VALUES (3)"
DROP = "DELETE FROM orders WHERE id = 1"
RECODE = "UPDATE orders SET code = '{}' WHERE id = {};".format
SWAP = RECODE("C", 1) + RECODE("A", 2) + RECODE("B", 1)
COMPLETED = ("completed", None)


@pytest.fixture
def shop(db):
    db.execute(SHOP)
    body = "EXECUTE statement; RETURN 'done';"
    define_tool(db, "change(statement text)", body, traits="SECURITY DEFINER", reversible=True)
    return db


def state(db):
    tables = ("orders", "lines", "audit")
    return [db.column(f"SELECT t::text FROM {name} t ORDER BY 1") for name in tables]


def script(db, *steps, last=("Done.",)):
    calls = [call("change", statement=step) if isinstance(step, str) else step for step in steps]
    define_agent(db, replies=[*calls, *last])


def act(db, *steps):
    script(db, *steps)
    run = by_drive(db)
    assert actions(db, run, "reason") == [(None,)] * len(steps)
    return run


def action_ids(db, run):
    return [action for (action,) in actions(db, run, "id")]


@both_ways
def test_a_failed_saga_restores_its_rows(shop, advance):
    first = state(shop)
    script(shop, SHIP, ADD, DROP, last=())
    run = advance(shop)
    assert run["status"] == "failed"
    assert state(shop) == first
    assert actions(shop, run, "tool, status") == (
        [("change", "compensated")] * 3 + [("harness.undo", "confirmed")] * 3
    )


def test_an_undo_is_a_run_that_is_approved_credited_and_undoable(shop):
    body = "UPDATE lines SET amount = lines.amount - refund.amount WHERE id = 3; RETURN 'ok';"
    define_tool(shop, "refund(amount int)", body, reversible=True)
    define(shop, "budget", "refunds", max=100, measure="args.amount", tools=["refund"])
    used = "SELECT used FROM harness.budget_usage"
    first = state(shop)
    run = act(shop, DROP, call("refund", amount=7))
    second = state(shop)

    undoing = shop.value("SELECT harness.undo(%s, actor => 'Ann')", (run["id"],))
    approval = pending(shop, undoing)
    assert [(entry["table"], entry["op"]) for entry in approval["diff"]] == [
        ("public.audit", "delete"),
        ("public.lines", "insert"),
        ("public.lines", "insert"),
        ("public.lines", "update"),
        ("public.orders", "insert"),
    ]
    assert f"Undo run {run['id']}." in approval["reason"]
    assert (state(shop), shop.value(used)) == (second, 7)
    with refused("55000", "is undoing it"):
        start_undo(shop, run)

    decide(shop, undoing)
    assert ending(wait(shop, undoing)) == COMPLETED
    assert (state(shop), shop.value(used)) == (first, 0)
    assert actions(shop, run, "status") == [("compensated",)] * 2
    assert events(shop, undoing).count("action.compensated") == 2
    assert shop.rows("SELECT undoes, actor FROM harness.undos") == [(run["id"], "Ann")]
    for form in ("markdown", "html", "json"):
        assert "harness.undo" in shop.value("SELECT harness.report(%s, %s)::text", (undoing, form))
    assert undo(shop, run)["answer"] == "There was nothing to undo."

    redo = undo(shop, undoing)
    assert (state(shop), shop.value(used)) == (second, 7)
    assert actions(shop, run, "status") == [("confirmed",)] * 2
    assert ending(undo(shop, run, action_ids(shop, run)[1:])) == COMPLETED
    assert shop.value(used) == 0
    assert "has been undone already" in undo(shop, redo)["reason"]
    with refused("22023", "not a standing write"):
        start_undo(shop, run, action_ids(shop, run))


CONFLICTS = [
    (SHIP, LOSE, 'column "status" of row {"id":1} of table public.orders'),
    (SHIP, DROP, "has been deleted"),
    (ADD, "UPDATE orders SET note = 'mine' WHERE id = 3", 'column "note"'),
    (ADD, ADD_LINE, 'rows of table "lines" have come to depend'),
    (ADD, "ALTER TABLE orders ADD extra int DEFAULT 1", 'column "extra"'),
    (DROP, "UPDATE orders SET code = 'A' WHERE id = 2", "orders_code_key"),
    (DROP, "ALTER TABLE orders ADD CHECK (id > 1)", "orders_id_check"),
    (DROP, "ALTER TABLE orders DROP note", "has been dropped"),
    (DROP, "ALTER TABLE orders ADD UNIQUE (status) DEFERRABLE", "orders_status_key"),
    ("DELETE FROM lines WHERE id = 3", "DELETE FROM orders WHERE id = 2", "lines_order_id_fkey"),
    (SHIP, "ALTER TABLE orders ALTER status TYPE varchar", "another type"),
    (SHIP, "ALTER TABLE orders ENABLE ALWAYS TRIGGER audit", "would fire again"),
    (SHIP, "ALTER TABLE audit RENAME TO old; CREATE VIEW audit AS TABLE old", "dropped or renamed"),
    (SHIP, "UPDATE audit SET op = 'seen'", "table public.audit"),
    (SHIP, "CREATE PUBLICATION everything FOR TABLE audit", "does not have a replica identity"),
    ("UPDATE lines SET id = DEFAULT WHERE id = 1", "SELECT", "can only be updated to DEFAULT"),
    (SWAP, "SELECT", "orders_code_key"),
]
REPLACE = DROP + "; INSERT INTO orders VALUES (1, 'shipped', 'another', 'A', 'hush1')"
ADD_SHIPPED = "INSERT INTO orders (id, status) VALUES (1, 'shipped')"
ROTATE = "ALTER TABLE lines RENAME TO old; CREATE TABLE lines (LIKE old INCLUDING ALL)"
REUSE = "ALTER TABLE orders RENAME secret TO old; ALTER TABLE orders ADD secret text"
READD = "ALTER TABLE orders DROP secret; ALTER TABLE orders ADD secret text"
PASS_ON = RECODE("C", 1) + "INSERT INTO orders (id, code) VALUES (3, 'A')"
LABELS = "CREATE TABLE labels (code text REFERENCES orders (code) ON UPDATE CASCADE);"
LABEL = "INSERT INTO labels VALUES ('A');"
IMPOSTORS = [
    (SHIP, REPLACE, "is another row"),
    (SHIP, REPLACE + "; UPDATE orders SET note = 'edited'", "is another row"),
    (
        SHIP,
        DROP + "; DELETE FROM lines; UPDATE orders SET id = 1, status = 'shipped'",
        "is another row",
    ),
    (SHIP, "UPDATE orders SET note = 'edited'; " + REPLACE, "is another row"),
    (SHIP, "DELETE FROM lines; UPDATE orders SET id = id + 2; " + ADD_SHIPPED, "is another row"),
    (REPLACE, "UPDATE orders SET secret = 'mine'", 'column "secret"'),
    (REPLACE, "INSERT INTO lines (order_id) VALUES (1)", 'rows of table "lines" would pass'),
    (DROP, ROTATE, "table public.lines has been dropped or renamed"),
    (DROP, REUSE, 'column "secret" of table public.orders has been dropped or renamed'),
    (DROP, READD, 'column "secret" of table public.orders has been dropped or renamed'),
    (PASS_ON, LABELS + LABEL, 'rows of table "labels" would pass'),
    (RECODE("C", 1) + RECODE("A", 2), LABELS + LABEL, 'rows of table "labels" would pass'),
]


def assert_conflict(db, run, named):
    edited = state(db)
    failure = undo(db, run)
    assert ending(failure) == ("failed", "conflict"), named
    assert named in failure["reason"]
    assert state(db) == edited
    assert set(actions(db, run, "status")) == {("confirmed",)}


def test_a_conflict_is_named_and_nothing_changes(shop):
    for write, later, named in CONFLICTS:
        with shop.transaction(force_rollback=True):
            run = act(shop, write, "INSERT INTO lines (amount) VALUES (0)")
            shop.execute(later)
            assert_conflict(shop, run, named)


def test_nothing_is_taken_for_what_had_its_key_or_name(shop):
    for write, later, named in IMPOSTORS:
        with shop.transaction(force_rollback=True):
            run = act(shop, write)
            shop.execute(later)
            assert_conflict(shop, run, named)

    # A row that followed its parent to another value follows it back.
    shop.execute(LABELS + LABEL)
    assert ending(undo(shop, act(shop, PASS_ON))) == COMPLETED
    assert shop.rows("SELECT id, code FROM labels JOIN orders USING (code)") == [(1, "A")]


@pytest.mark.parametrize("cleanup", ["SELECT", "VACUUM", "VACUUM FULL"])
def test_an_edit_of_another_column_is_kept_without_old_versions(shop, cleanup):
    shop.execute("""CREATE TABLE seats (id int PRIMARY KEY, who text,
                                        serial int GENERATED ALWAYS AS IDENTITY);
                    INSERT INTO seats VALUES (1)""")
    shipped, seated = act(shop, SHIP), act(shop, "UPDATE seats SET who = 'Ann'")
    for note in ("first", "second"):
        shop.execute("UPDATE orders SET note = %s", (note,))
    shop.execute("DELETE FROM seats; INSERT INTO seats VALUES (1, 'Ann')")
    shop.execute(cleanup if cleanup == "SELECT" else f"{cleanup} orders, seats")
    assert ending(undo(shop, shipped)) == COMPLETED
    assert shop.rows("SELECT status, note FROM orders WHERE id = 1") == [("open", "second")]
    assert_conflict(shop, seated, "is another row")


def test_tables_and_columns_are_known_through_a_restore(shop):
    shop.execute("""ALTER TABLE orders DROP note; DROP TRIGGER audit ON orders;
                    CREATE TABLE gone AS SELECT 1 AS n; CREATE TABLE left_out AS TABLE gone""")
    writes = [SHIP, "DELETE FROM lines", "DELETE FROM orders WHERE id = 2", "DELETE FROM gone"]
    shipped, rotated, reused, dropped = (act(shop, write) for write in writes)
    left_out = act(shop, "DELETE FROM left_out")
    shop.execute(f"{ROTATE}; {READD}; DROP TABLE gone; CREATE TABLE gone (n int)")
    path = str(shop.cluster.directory / "undo.sql")
    shop.cluster.client("pg_dump", "-T", "left_out", "-f", path, shop.info.dbname)
    copy = shop.cluster.create_database("copy", extension=False)
    shop.cluster.client("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", path, "copy")

    copy.execute("CREATE TABLE left_out (n int)")
    for run in (rotated, reused, dropped, left_out):
        assert_conflict(copy, run, "has been dropped or renamed")
    assert copy.rows("""SELECT op FROM harness.changes_of('old', '{"id": 1}')""") == [("delete",)]
    with copy.transaction(force_rollback=True):
        copy.execute("ALTER TABLE orders RENAME TO o; CREATE TABLE orders AS TABLE o")
        assert_conflict(copy, shipped, "has been dropped or renamed")
    assert ending(undo(copy, shipped)) == COMPLETED
    assert copy.column("SELECT status FROM orders") == ["open"]


def test_history_follows_a_rename(shop):
    shop.execute("CREATE TABLE seats (a int, b int, who text, PRIMARY KEY (a, b))")
    act(shop, "INSERT INTO seats VALUES (1, 2, 'Ann'), (2, 1, 'Bob')")
    shop.execute("""ALTER TABLE seats RENAME TO places; ALTER TABLE places RENAME a TO z;
                    CREATE TABLE seats (a int, b int)""")
    act(shop, "UPDATE places SET who = 'Cy' WHERE z = 1")
    history = "SELECT new_values ->> 'who' FROM harness.changes_of(%s, %s)"
    assert shop.column(history, ("places", {"z": 1, "b": 2})) == ["Ann", "Cy"]
    assert shop.column(history, ("seats", {"a": 1, "b": 2})) == []


@pytest.mark.parametrize(
    ("column_type", "written", "other"),
    [
        ("bigint", "7", 8),
        ("text", 7, "07"),
        ("char(4)", "ab", "a"),
        ("numeric(4, 2)", "1.5", 1),
        ("uuid", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "0" * 32),
        ("timestamptz", "2026-03-01T12:00:00.000+02:00", "2026-03-01T12:00:00Z"),
        ("daterange", "[2026-03-01,2026-03-02]", "empty"),
        ("interval", "P1DT2H", "1 day"),
        ("bytea", "ab", "a"),
    ],
)
def test_history_takes_any_spelling_of_a_key(shop, column_type, written, other):
    shop.execute(f'CREATE TABLE t ("Id" {column_type}, n int, PRIMARY KEY ("Id") INCLUDE (n))')
    act(shop, f"INSERT INTO t VALUES ('{written}')")
    shop.execute("""SET TimeZone = 'Asia/Tokyo'; SET DateStyle = 'ISO, DMY';
                    SET IntervalStyle = iso_8601; SET bytea_output = escape""")
    history = "SELECT op FROM harness.changes_of('t', %s)"
    assert shop.column(history, ({"Id": written},)) == ["insert"]
    assert shop.column(history, ({"Id": other},)) == []


def test_a_dropped_table_has_no_history(shop):
    shop.execute("CREATE TABLE gone (id int PRIMARY KEY)")
    gone = shop.value("SELECT 'gone'::regclass::oid")
    shop.execute("DROP TABLE gone")
    assert shop.column("SELECT op FROM harness.changes_of(%s::oid, %s)", (gone, {"id": 1})) == []


def test_history_refuses_what_is_no_key_of_the_table(shop):
    shop.execute("""CREATE TABLE seats (a int NOT NULL, b int NOT NULL, who text);
                    CREATE UNIQUE INDEX place ON seats (a, b);
                    ALTER TABLE seats REPLICA IDENTITY USING INDEX place""")
    act(shop, "INSERT INTO seats VALUES (1, 2, 'Ann')")
    history = "SELECT op FROM harness.changes_of('seats', %s::jsonb)"
    for key in ["1", '["a", "b"]', '{"a": 1}', '{"A": 1, "b": 2}', '{"a": 1, "b": 2, "who": ""}']:
        with refused("22023", r"(?s)of table public.seats.*The key is \(a integer, b integer\)"):
            shop.execute(history, (key,))
    with refused("22P02", 'type integer: "one"'):
        shop.execute(history, ('{"a": "one", "b": 2}',))

    shop.execute("ALTER TABLE seats ADD PRIMARY KEY (who)")
    assert shop.column(history, ('{"a": 1, "b": 2}',)) == ["insert"]


@pytest.mark.parametrize(
    "rule",
    [
        "ALTER TABLE queue ADD UNIQUE (place)",
        "CREATE UNIQUE INDEX ON queue ((place + 0)) WHERE place <> 0",
        "ALTER TABLE queue ADD EXCLUDE USING gist (int4range(place, place + 1) WITH &&)",
    ],
)
def test_shifted_values_take_a_few_writes_each(shop, rule):
    shop.execute(f"""CREATE TABLE queue (id text PRIMARY KEY, place int); {rule};
                     INSERT INTO queue SELECT md5(n::text), n FROM generate_series(1, 100) n""")
    run = act(shop, "UPDATE queue SET place = -place; UPDATE queue SET place = 1 - place")
    with shop.transaction():
        assert ending(undo(shop, run)) == COMPLETED
        # An undo is executed five times at most, and failed writes count too.
        tries = shop.value("SELECT pg_stat_get_xact_tuples_updated('queue'::regclass)")
    assert tries < 100 * 5 * 3
    assert shop.value("SELECT bool_and(id = md5(place::text)) FROM queue")


def test_checks_find_unqualified_names(shop):
    app = shop.create_role("app", "run")
    shop.execute("""
        CREATE SCHEMA open; CREATE SCHEMA lib; GRANT USAGE ON SCHEMA lib TO app;
        GRANT ALL ON SCHEMA open TO app; SET search_path = open, public, lib;
        CREATE FUNCTION lib.tidy(text) RETURNS text IMMUTABLE RETURN $1;
        CREATE FUNCTION lib.tidied(text) RETURNS text IMMUTABLE LANGUAGE plpgsql
            AS 'BEGIN RETURN $1; END';
        ALTER TABLE orders ADD CHECK (tidied(status) <> '');
        CREATE INDEX ON orders (tidied(status)); GRANT ALL ON orders TO app""")

    # PostgreSQL 17 builds an index without the search path, so the name comes in only now.
    shop.execute("""CREATE OR REPLACE FUNCTION lib.tidied(text) RETURNS text IMMUTABLE
                    LANGUAGE plpgsql AS 'BEGIN RETURN tidy($1); END'""")
    shop.execute(f"CREATE FUNCTION public.ship() RETURNS void LANGUAGE sql AS $${SHIP}$$")
    define(shop, "tool", "ship", function="ship", risk="low", reversible=True)
    shop.execute("RESET search_path")
    define_agent(shop, replies=[call("ship"), "Done."], tools=["ship"])
    run = by_workers(app)

    # The check runs with its table's owner's rights, which the run's role must not get hold of.
    app.execute("CREATE FUNCTION open.tidy(text) RETURNS text IMMUTABLE RETURN ''")
    for status in ("open", "shipped"):
        run = undo(shop, run)
        assert run["reason"] is None
        assert shop.value("SELECT status FROM orders WHERE id = 1") == status


def test_the_writes_of_a_continued_run_are_named(shop):
    earlier = act(shop, SHIP)
    plan = '{"steps": [{"id": "add", "step": "Add an order"}]}'
    define_agent(shop, replies=[plan, call("change", statement=ADD), "Done."])
    later = by_drive(shop, continues=earlier["id"])
    undone = undo(shop, later)
    assert ending(undone) == COMPLETED
    [entry] = undone["output"]["not_undone"]
    assert [entry["action"]] == action_ids(shop, earlier)
    assert f"undo run {earlier['id']}" in entry["reason"]
    assert ending(undo(shop, earlier)) == COMPLETED
    assert undo(shop, later)["answer"] == "There was nothing to undo."


def test_what_does_not_conflict_is_kept(shop):
    # Each row takes a code that the other has just given up.
    shifts = [RECODE("C", 2) + RECODE("B", 1), RECODE("D", 1) + RECODE("B", 2)]
    run = act(shop, SHIP, *shifts, "DELETE FROM lines WHERE id = 1")
    shop.execute("""UPDATE orders SET note = 'mine' WHERE id = 1; ALTER TABLE orders DROP secret;
                    ALTER TABLE lines ADD extra int DEFAULT 4""")
    assert ending(undo(shop, run)) == COMPLETED
    assert state(shop) == [
        ["(1,open,mine,A)", "(2,open,,B)"],
        ["(1,1,10,2,4)", "(2,1,20,4,4)", "(3,2,30,6,4)"],
        ["(UPDATE)"],
    ]


def test_a_row_is_known_by_its_key_and_its_policies(shop):
    shop.execute("""CREATE TABLE prices (id int PRIMARY KEY DEFERRABLE, tenant text, note text,
                                         price numeric(6, 3));
                    INSERT INTO prices VALUES (1, 'acme', NULL, 1.234);
                    ALTER TABLE prices ENABLE ROW LEVEL SECURITY;
                    CREATE POLICY own ON prices USING (tenant = current_user)""")
    run = act(shop, "UPDATE prices SET price = NULL")
    assert shop.rows("""SELECT op FROM harness.changes_of('prices', '{"id": 1}')""") == [
        ("update",)
    ]
    for later, named in [
        ("DELETE FROM prices; INSERT INTO prices VALUES (1, 'globex')", 'column "tenant"'),
        ("ALTER TABLE prices ALTER price TYPE numeric(6, 1)", "can no longer hold"),
        ("ALTER TABLE prices RENAME tenant TO t; UPDATE prices SET t = 'globex'", 'column "t"'),
        (
            """CREATE FUNCTION is_own(prices) RETURNS boolean RETURN $1.tenant = current_user;
               ALTER POLICY own ON prices USING ((SELECT is_own(prices)));
               UPDATE prices SET tenant = 'globex'""",
            'column "tenant"',
        ),
    ]:
        with shop.transaction(force_rollback=True):
            shop.execute(later)
            assert named in undo(shop, run)["reason"]
            assert shop.column("SELECT price FROM prices") == [None]

    shop.execute("UPDATE prices SET note = 'mine'")
    assert ending(undo(shop, run)) == COMPLETED
    assert shop.column("SELECT p::text FROM prices p") == ["(1,acme,mine,1.234)"]


def test_an_edit_that_is_in_flight_is_not_lost(shop):
    other = shop.connect_as()
    for write, later in [(SHIP, LOSE), (ADD, ADD_LINE)]:
        undoing = start_undo(shop, act(shop, write))["id"]
        with other.transaction():
            other.execute(later)
            decide(shop, undoing)
            wait_until(lambda: shop.rows("SELECT 1 FROM pg_locks WHERE NOT granted"))
        assert ending(wait(shop, undoing)) == ("failed", "conflict")
    assert shop.column("SELECT status FROM orders ORDER BY id") == ["lost", "open", "new"]


def test_declared_compensations_and_what_cannot_be_undone(shop):
    shop.execute("CREATE TABLE ledger (amount int)")
    entry = "INSERT INTO ledger VALUES ({}amount); RETURN jsonb_build_object('amount', amount);"
    define_tool(shop, "repay(amount int)", entry.format("-"), "jsonb", reversible=True)
    define_tool(
        shop, "pay(amount int)", entry.format(""), "jsonb", compensate="repay", reversible=True
    )
    define_tool(shop, "burn(amount int)", entry.format(""), "jsonb")
    define(shop, "budget", "spend", max=100, measure="args.amount", tools=["pay"])
    totals = """SELECT array_agg(amount ORDER BY amount), (SELECT used FROM harness.budget_usage),
                       (SELECT status FROM orders WHERE id = 1) FROM ledger"""
    run = act(shop, SHIP, call("pay", amount=5), call("burn", amount=9))
    burned = action_ids(shop, run)[2]

    # The conflict is in the action that would be undone last.
    with shop.transaction(force_rollback=True):
        shop.execute(LOSE)
        assert ending(undo(shop, run)) == ("failed", "conflict")
        assert shop.rows(totals) == [([5, 9], 5, "lost")]

    waiting = start_undo(shop, run)
    approval = pending(shop, waiting["id"])
    tables = [entry["table"] for entry in approval["diff"]]
    assert tables == ["public.audit", "public.ledger", "public.orders"]
    assert f"Not undone: action {burned} (burn)" in approval["reason"]
    done = approve_and_drive(shop, waiting)
    assert ending(done) == COMPLETED
    assert [entry["action"] for entry in done["output"]["not_undone"]] == [burned]
    assert shop.rows(totals) == [([-5, 5, 9], 0, "open")]
    assert ending(undo(shop, run)) == ("failed", "irreversible")

    assert ending(undo(shop, done)) == COMPLETED
    assert shop.rows(totals) == [([5, 9], 5, "shipped")]


def test_an_outside_write_is_undone_once_and_its_thread_is_told(shop, books, stub):
    books.define_server(shop, "hotel")
    books.route("POST", "/rooms", lambda request: {"room": "7"})
    books.route("DELETE", "/rooms/{room}", lambda request: {})
    remote = {"server": "hotel", "risk": "low", "description": "Rooms."}
    define(shop, "tool", "release", method="DELETE", path="/rooms/{room}", **remote)
    define(shop, "tool", "book", method="POST", path="/rooms", compensate="release", **remote)
    replies = [Call("change", {"statement": SHIP}), Call("book", {}), "Done.", "It is not."]
    model = stub.define_model(shop, "agent", replies)
    define_agent(shop, tools=["change", "book"])
    first = state(shop)
    run = by_workers(shop, thread_id="chat")

    undoing = shop.value("SELECT harness.undo(%s)", (run["id"],))
    assert '{"room":"7"}, which the diff does not show' in pending(shop, undoing)["reason"]
    assert len(books.effects) == 1
    decide(shop, undoing)
    assert wait(shop, undoing)["reason"] is None
    assert undo(shop, run)["answer"] == "There was nothing to undo."
    assert [request.path for request in books.requests] == ["/rooms", "/rooms/7"]
    assert state(shop) == first

    by_workers(shop, goal="Is it booked?", thread_id="chat")
    assert model.requests[-1].text.count("has been undone") == 2

    # A compensation that is sure to fail is known beforehand.
    define_agent(shop, replies=[call("book"), "Done."], tools=["book"])
    books.next("POST", "/rooms", Reply({"room": None}))
    assert "cannot take its arguments" in undo(shop, by_workers(shop))["reason"]


def test_an_undo_passes_the_gate_and_covers_children(shop):
    first = state(shop)
    chief = shop.create_role("chief", "approve")
    anyone = shop.create_role("anyone", "approve", "run")
    define(shop, "tool", "change", function="change", approver="chief", reversible=True)
    define_agent(shop, "clerk", [call("change", statement=SHIP), "Done."])
    define(shop, "tool", "clerk", agent="clerk", risk="low")
    define_agent(shop, replies=[call("clerk", goal="Ship."), "Done."], tools=["clerk"])
    run = start(shop)
    child = wait_until(lambda: shop.column("SELECT run_id FROM harness.approvals"))[0]
    with refused("55000", "has not ended"):
        start_undo(shop, run)
    decide(chief, child)
    wait_for_all(shop)
    with refused("55000", "parent answers"):
        start_undo(shop, child)
    with refused("42704"):
        start_undo(anyone, run)

    shop.execute("CREATE FUNCTION never() RETURNS boolean RETURN false")
    define(shop, "guard", "frozen", function="never", tools=["harness.undo"], agent="agent")
    blocked = shop.value("SELECT harness.undo(%s)", (run,))
    assert ending(wait(shop, blocked)) == ("failed", "guard")
    shop.execute("SELECT harness.undefine('guard', 'frozen')")

    for verb, status in [("reject", "failed"), ("approve", "completed")]:
        assert state(shop) != first
        undoing = shop.value("SELECT harness.undo(%s)", (run,))
        with refused("42501"):
            decide(anyone, undoing)
        decide(chief, undoing, verb)
        assert wait(shop, undoing)["status"] == status
    assert state(shop) == first
    assert shop.rows("SELECT DISTINCT tool, approver FROM harness.changes ORDER BY 1") == [
        ("change", "chief"),
        ("harness.undo", "chief"),
    ]


@pytest.mark.parametrize("declared", [[], [call("stamp")]], ids=["rows", "mixed"])
def test_actions_are_undone_against_the_order_of_writing(shop, declared):
    first = state(shop)
    define_tool(shop, "unstamp()", "DELETE FROM audit WHERE op = 'stamp'; RETURN 'ok';")
    body = "INSERT INTO audit VALUES ('stamp'); RETURN 'ok';"
    define_tool(shop, "stamp()", body, compensate="unstamp")
    body = "EXECUTE statement; RETURN 'done';"
    define_tool(shop, "asked(statement text)", body, risk="high", reversible=True)
    define_agent(shop, "slow", [call("asked", statement=SHIP), "Done."], tools=["asked"])
    define_agent(
        shop,
        "quick",
        [call("change", statement=LOSE), *declared, "Done."],
        tools=["change", "stamp"],
    )
    define_agent(shop, replies=["Done."], tools=["asked", "change", "stamp"])
    plan = [{"step": name, "agent": name, "after": []} for name in ("slow", "quick")]
    with shop.transaction():
        run = by_drive(shop, plan=plan)
        # The quick write makes the first approval stale.
        while shop.rows(
            "SELECT harness.approve(id) FROM harness.approvals WHERE status = 'pending'"
        ):
            shop.execute("SELECT harness.drive(%s)", (run["id"],))
    history = """SELECT action_id FROM harness.changes_of('orders', '{"id": 1}')"""
    earlier, later = shop.column(history)
    assert earlier > later
    assert ending(undo(shop, run)) == COMPLETED
    assert state(shop) == first


def test_changes_show_what_the_run_could_read_and_go_with_it(shop):
    app, stranger = shop.create_role("app", "run"), shop.create_role("stranger", "run")
    shop.execute("""GRANT SELECT (id, status) ON orders TO app;
                    ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
                    CREATE POLICY own ON orders USING (id = 1)""")
    first = state(shop)
    script(shop, "UPDATE orders SET status = 'paid' || id, secret = md5('')", "DELETE FROM orders")
    run = by_workers(app, tenant_id="acme")

    history = """SELECT op, old_values, new_values, hidden
                 FROM harness.changes_of('orders', '{"id": 1}')"""
    assert app.rows(history) == [
        ("update", {"status": "open"}, {"status": "paid1"}, True),
        ("delete", {"id": 1, "status": "paid1"}, None, True),
    ]
    assert stranger.rows(history) == stranger.rows("TABLE harness.changes") == []
    with app.transaction():
        entries_read = "SELECT pg_stat_get_xact_tuples_returned('harness.change_row'::regclass)"
        app.execute("SET LOCAL enable_seqscan = off")
        before = app.value(entries_read)
        app.execute(history)
        assert app.value(entries_read) - before == 2

    undoing = app.value("SELECT harness.undo(%s)", (run["id"],))
    decide(shop, undoing)
    assert ending(wait(app, undoing)) == COMPLETED
    assert state(shop) == first
    for name in ("changes", "change", "image", "actions", "approvals", "runs", "undos"):
        readable = repr(app.rows(f"TABLE harness.{name}"))
        assert "hush" not in readable
        assert "paid2" not in readable

    by_workers(app, tenant_id="globex")
    kept = "SELECT run_id FROM harness.change UNION SELECT run_id FROM harness.image"
    assert len(shop.column(kept)) == 3
    wait_for_all(shop)
    shop.execute("SELECT harness.erase_tenant('acme')")
    [last] = shop.column(kept)
    waiting = shop.value("SELECT harness.undo(%s)", (last,))
    pending(shop, waiting)
    shop.execute("SELECT harness.prune('0 seconds')")
    assert shop.column(kept) == [last]
    shop.execute("SELECT harness.cancel(%s)", (waiting,))
    wait_for_all(shop)
    shop.execute("SELECT harness.prune('0 seconds')")
    assert shop.column(kept) == []


def test_only_reversible_and_approved_calls_are_kept(shop):
    many = "INSERT INTO lines (amount) SELECT generate_series(1, 600); RETURN 'ok';"
    define_tool(shop, "plain()", many)
    define_tool(shop, "asked()", many, risk="high")
    script(shop, call("plain"), call("asked"))
    approve_and_drive(shop, by_drive(shop))
    assert shop.rows("SELECT tool, count(*) FROM harness.changes GROUP BY 1") == [("asked", 600)]
    assert shop.rows("TABLE harness.image") == []


def test_what_cannot_be_kept_is_refused(shop):
    shop.execute("CREATE UNLOGGED TABLE scratch (n int)")
    first = state(shop)
    unseen = ["INSERT INTO scratch VALUES (1)", "TRUNCATE lines", "ALTER TABLE lines ADD x int"]
    script(shop, *(f"{SHIP}; {statement}" for statement in unseen))
    reasons = actions(shop, by_drive(shop), "reason")
    assert ["cannot be reversible" in reason for (reason,) in reasons] == [True] * 3
    assert (state(shop), shop.rows("TABLE harness.changes")) == (first, [])

    with refused("22023", "only reads"):
        define_tool(shop, "look()", "RETURN 1;", traits="STABLE", reversible=True)
    with refused("22023", "only the changes of a SQL function"):
        define(shop, "tool", "other", agent="agent", reversible=True)
    with refused("22023", "no longer be kept"):
        define(shop, "tool", "change", function="change", risk="low")
    with refused("22023", "no agent can call"):
        define(shop, "agent", "agent", model="agent", tools=["harness.undo"])
    with refused("22023", "not a read-only SQL tool"):
        by_drive(shop, context=[{"tool": "harness.undo", "args": {}}])


def test_modify(shop):
    app = shop.create_role("app", "run")
    shop.execute("""GRANT ALL ON orders, lines, audit TO app; CREATE VIEW shown AS TABLE orders;
                    CREATE SCHEMA other; CREATE TABLE other.t (n int);
                    GRANT USAGE ON SCHEMA other TO app; GRANT ALL ON other.t, shown TO app""")
    shop.cluster.configure({"harness.modify_max_rows": 3})
    first = state(shop)

    def modify(statement, session=app):
        define_agent(shop, replies=[call("modify", sql=statement), "Done."], tools=["modify"])
        return start(session, allowed_data_sources=["orders", "lines", "shown", "other.*"])

    for statement, complaint in {
        "SELECT 1": "SELECT is not allowed",
        f"{SHIP}; {ADD}": "exactly one statement",
        "TRUNCATE lines": "is not allowed",
        "DELETE FROM audit": "data sources",
        "DELETE FROM other.t": "data sources",
        "DELETE FROM shown": "not a table",
        "UPDATE orders SET note = (SELECT op FROM audit)": "data sources",
        f"WITH d AS (DELETE FROM lines) {SHIP}": "DELETE is not allowed",
        "UPDATE orders SET note = change('SELECT 1')": "not allowed in a query",
        f"{SHIP} RETURNING current_setting('port')": "not allowed in a query",
        "INSERT INTO lines (amount) SELECT generate_series(1, 4)": "4 rows, and at most 3",
        DROP: "4 rows, and at most 3",
    }.items():
        run = wait(shop, modify(statement))
        assert complaint in actions(shop, run, "reason")[0][0], statement
    assert "superuser" in actions(shop, wait(shop, modify(SHIP, shop)), "reason")[0][0]
    assert (state(shop), shop.rows("TABLE harness.approvals")) == (first, [])

    run = modify(f"{SHIP} RETURNING id")
    approval = pending(shop, run)
    assert (approval["risk_tier"], state(shop)) == ("high", first)
    assert approval["diff"][1]["changes"] == {"status": ["open", "shipped"]}
    decide(shop, run)
    assert actions(shop, wait(shop, run), "result") == [({"row_count": 1, "rows": [{"id": 1}]},)]
    assert shop.value("SELECT status FROM orders WHERE id = 1") == "shipped"
    assert ending(undo(shop, run)) == COMPLETED
    assert state(shop) == first

    # Another row has come to match since the diff was shown.
    run = modify("DELETE FROM lines WHERE amount > 25")
    shown = pending(shop, run)["id"]
    shop.execute("UPDATE lines SET amount = 99 WHERE id = 1")
    decide(shop, run)
    assert len(asked_anew(shop, run, shown)["diff"]) == 2
    assert shop.value("SELECT status FROM harness.approvals WHERE id = %s", (shown,)) == "stale"
