"""What a job reads and stores does not grow with what came before it, in counts and not in time."""

from run_support import (
    actions,
    by_drive,
    call,
    define,
    define_add,
    define_agent,
    effects,
)

ROWS_READ = """SELECT sum(pg_stat_get_xact_tuples_returned(oid))::bigint FROM pg_class
               WHERE relnamespace = 'harness'::regnamespace"""


def rows_read(db, work):
    """The rows and index entries of the extension's tables that the work goes through."""
    with db.transaction():
        before = db.value(ROWS_READ)
        work()
        return db.value(ROWS_READ) - before


def assert_flat(early, late):
    assert 0 < late <= 1.5 * early, (early, late)


def test_a_turn_reads_as_much_in_a_long_thread_as_in_a_short_one(db):
    db.execute("""CREATE FUNCTION chat(request jsonb) RETURNS jsonb
                  RETURN jsonb_build_object('content', repeat('So it is. ', 80))""")
    define(db, "model", "agent", function="chat", context_tokens=2000, max_output_tokens=300)
    define_agent(db)

    def turns(count):
        for _ in range(count):
            assert by_drive(db, thread_id="t")["status"] == "completed"

    turns(12)
    early = rows_read(db, lambda: turns(12))
    turns(50)
    assert_flat(early, rows_read(db, lambda: turns(12)))

    def ahead_of_a_queue():
        first = db.value("""SELECT min(harness.start('agent', 'Go.', '{"thread_id": "t"}'))
                            FROM generate_series(1, 500)""")
        for run in range(first, first + 12):
            assert db.value("SELECT status FROM harness.drive(%s)", (run,)) == "completed"

    assert_flat(early, rows_read(db, ahead_of_a_queue))


def test_defining_reads_only_the_definitions_concerned(db):
    define_add(db)
    db.execute("CREATE FUNCTION always() RETURNS boolean RETURN true")
    define(db, "model", "script", replies="[]")

    def define_some(numbers):
        for n in numbers:
            for text in "First.", "Second.":
                define(db, "tool", f"t{n}", function="add", risk="low", description=text)
                define(db, "guard", f"g{n}", function="always", tools=[f"t{n}"], message=text)
                define(db, "budget", f"b{n}", max=len(text), measure="calls", tools=[f"t{n}"])
                define(db, "agent", f"a{n}", model="script", tools=[f"t{n}"], instructions=text)

    early = rows_read(db, lambda: define_some([0]))
    define_some(range(1, 30))
    assert_flat(early, rows_read(db, lambda: define_some([30])))


def test_a_guard_reads_only_the_calls_that_it_looks_up(db):
    define_add(db)
    db.execute("SET default_transaction_isolation = serializable")

    def add(n):
        return db.value("SELECT harness.call_tool('add', %s) ->> 'status'", ({"n": n},))

    def add_many(first, last):
        calls = """SELECT DISTINCT harness.call_tool('add', jsonb_build_object('n', n)) ->> 'status'
                   FROM generate_series(%s::int, %s) n"""
        assert db.column(calls, (first, last)) == ["confirmed"]

    add_many(1, 450)
    db.execute("""CREATE FUNCTION is_first(n int) RETURNS boolean RETURN NOT EXISTS (
                      SELECT FROM harness.calls_of('add', 'n', n, now() - interval '1 day'))""")
    define(db, "guard", "first", function="is_first", tools=["add"])
    add_many(451, 500)

    assert rows_read(db, lambda: add(501)) < 20
    assert [add(n) for n in (1, 201, 450, 451, 501, 502)] == ["blocked"] * 5 + ["confirmed"]


def test_a_snapshot_from_before_its_guard_finds_the_past_calls(db):
    define_add(db)
    db.execute("SELECT harness.call_tool('add', %s)", ({"n": 1},))
    db.execute("""CREATE FUNCTION is_first(n int) RETURNS boolean
                  RETURN NOT EXISTS (SELECT FROM harness.calls_of('add', 'n', n))""")
    caller = db.connect_as()
    caller.execute("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT FROM effect")
    define(db, "guard", "first", function="is_first", tools=["add"])

    reply = caller.value("SELECT harness.call_tool('add', %s)", ({"n": 1},))
    assert reply["reason_code"] == "guard"


def parallel_plan(steps):
    return [{"step": f"Do part {n}.", "agent": "child", "after": []} for n in range(steps)]


def test_a_brief_does_not_grow_with_its_plan(db):
    define_agent(db, "child", replies=["Done."])
    define_agent(db, replies=["Done."])
    briefs = """SELECT content FROM harness.messages
                WHERE run_id = %s AND purpose = 'brief' AND content NOT LIKE '%%is the last%%'"""
    budget = {"max_model_calls": 200}

    short, long = (
        db.column(briefs, (by_drive(db, plan=parallel_plan(steps), budget=budget)["id"],))
        for steps in (49, 120)
    )
    assert not any("left out" in brief for brief in short)
    assert max(map(len, long)) < 1.1 * max(map(len, short))
    [middle] = [brief for brief in long if brief.endswith("\n61. Do part 60.")]
    assert "[35 earlier steps are left out]\n36. Do part 35." in middle
    assert "85. Do part 84. (pending)\n[36 later steps are left out]" in middle


def test_a_childs_write_is_not_compared_with_each_siblings(db):
    define_add(db)
    db.execute("""
        CREATE SEQUENCE numbers;
        CREATE FUNCTION clerk(request jsonb) RETURNS jsonb RETURN CASE
            WHEN request #>> '{messages,-1,role}' = 'tool' THEN '{"content": "Done."}'
            ELSE jsonb_build_object('tool_calls', jsonb_build_array(jsonb_build_object(
                'id', 'c', 'type', 'function', 'function', jsonb_build_object(
                    'name', 'add', 'arguments', format('{"n": %s}', nextval('numbers')))))) END""")
    define(db, "model", "child", function="clerk")
    define_agent(db, "child")
    define_agent(db, replies=["Done."])
    scans = "SELECT pg_stat_get_xact_numscans('harness.run_parent'::regclass)"

    with db.transaction():
        before = db.value(scans)
        assert by_drive(db, plan=parallel_plan(30))["status"] == "completed"
        assert db.value(scans) - before < 30 * 10
    assert len(effects(db)) == 30


def test_a_family_that_is_not_filed_still_makes_a_write_once(db):
    """A family that an earlier release began has no rows in harness.call_argument."""
    define_add(db)
    define_agent(db, "child", replies=[call("add", n=1), "Done."])
    define_agent(db, replies=["Done."])
    db.execute("""
        CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
        CREATE TRIGGER swallow BEFORE INSERT ON harness.call_argument
            FOR EACH ROW EXECUTE FUNCTION swallow()""")

    run = by_drive(db, plan=parallel_plan(2))
    assert actions(db, run["id"] + 2) == [("blocked", "duplicate")]
    assert len(effects(db)) == 1
