"""What is too large is refused before it is worked on, and no write is lost to a limit."""

import json

import pytest

from run_support import (
    actions,
    both_ways,
    by_drive,
    by_workers,
    call,
    define,
    define_add,
    define_agent,
    define_tool,
    effects,
    ending,
    refused,
    start,
)
from sample_files import png

TOO_LARGE = "54000"
LONG = "repeat('x', 16 * 1024 * 1024 + 1)"
MADE = ("confirmed", None)
REFUSED = ("blocked", "results_too_large")


def limit(db, **settings):
    for name, value in settings.items():
        db.execute(f"SET harness.{name} = '{value}'")
    db.cluster.configure({f"harness.{name}": value for name, value in settings.items()})


def test_an_argument_has_a_size(db):
    define_add(db)
    define_agent(db, replies=["Done."])
    run = start(db, start_at="2999-01-01")
    document = f"""format('{{"input": "%s"}}', {LONG})"""
    ids = "ARRAY(SELECT generate_series(1, 10001))"

    for statement, message in [
        (f"start('agent', {LONG})", '"goal" cannot be larger than 16384 kB'),
        (f"start('agent', 'Go.', {document})", '"contract" cannot be larger'),
        (f"call_tool('add', {document})", '"args" cannot be larger'),
        (f"send({run}, {LONG})", '"message" cannot be larger'),
        (f"recall({LONG})", '"query" cannot be larger'),
        (f"define_agent('a', 'agent', instructions => {LONG})", '"instructions" cannot be larger'),
        ("approve(1, actor => repeat('x', 8193))", '"actor" cannot be longer than 8192 bytes'),
        ("evaluate(repeat('x', 8193), '{1}')", '"name" cannot be longer'),
        ("start('agent', 'Go.', '[' || repeat('0,', 1000000) || '0]')", "1000000 values"),
        (f"evaluate('e', {ids})", '"runs" cannot have more than 10000 elements'),
        (f"send({run}, 'Look.', {ids})", '"attachments" cannot have more'),
        (f"define_agent('a', 'agent', tools => {ids}::text[])", '"tools" cannot have more'),
        (
            "evaluate('e', ARRAY(SELECT generate_series(1, 101)), repetitions => 1000)",
            "100000 forks",
        ),
        ("find_runs(max_rows => 10001)", "more than 10000 runs"),
    ]:
        with refused(TOO_LARGE, message):
            db.execute(f"SELECT harness.{statement}")

    db.execute("SET harness.max_input_size = '1kB'")
    start(db, goal="x" * 1024, input=",[{" * 300)
    db.execute("SELECT harness.send(%s, repeat('x', 1000))", (run,))
    with refused(TOO_LARGE, "all that is sent to one run cannot be larger than 1 kB"):
        db.execute("SELECT harness.send(%s, repeat('x', 25))", (run,))


def test_a_list_has_a_length(db):
    define_agent(db, replies=["Done."])
    turn = {"role": "user", "content": "Hello."}

    for key, item, most in [
        ("forbidden_actions", "harm", 10000),
        ("history", turn, 10000),
        ("allowed_data_sources", "crm", 1000),
        ("constraints", "Be brief.", 1000),
        ("success_criteria", "It is brief.", 1000),
        ("context", {"tool": "query", "args": {"sql": "SELECT 1"}}, 1000),
    ]:
        with refused(TOO_LARGE, f"at {key}: expected at most {most} items, found {most + 1}"):
            start(db, **{key: [item] * (most + 1)})
    start(db, forbidden_actions=[f"harm_{n}" for n in range(10000)])


def test_recall_returns_so_many_and_no_more(db):
    remember = "SELECT count(harness.remember('Fact ' || n)) FROM generate_series(1, %s) n"
    recall = "SELECT count(*) FROM harness.recall('fact', max_rows => 1000000)"
    db.execute(remember, (1000,))
    assert db.value(recall) == 1000
    db.execute(remember, (1001,))
    with refused(TOO_LARGE, "more than 1000 memories"):
        db.execute(recall)


def test_only_the_columns_that_a_trigger_names_count(db):
    define_agent(db, replies=["Done."])
    db.execute("""
        SET harness.max_input_size = '1kB';
        CREATE TABLE ticket (id int, gone int, body text, scan text);
        ALTER TABLE ticket DROP gone;
        CREATE TRIGGER start AFTER INSERT ON ticket FOR EACH ROW EXECUTE FUNCTION
            harness.start_from_trigger('agent', 'Go.', '{}',
                                       '{"task_id": "id", "input": ["body"]}');
        INSERT INTO ticket VALUES (7, 'Broken.', repeat('x', 100000))""")
    assert db.rows("SELECT task_id, input FROM harness.runs") == [("7", {"body": "Broken."})]
    with refused(TOO_LARGE, "a trigger's input cannot be larger than 1 kB"):
        db.execute("INSERT INTO ticket VALUES (8, repeat('x', 100000))")


def define_read(db):
    define_tool(db, "read(n int)", "RETURN repeat('x', 40000);", traits="STABLE")


@both_ways
def test_the_results_of_a_turn_and_of_a_run_have_a_size(db, advance):
    limit(db, max_turn_result_size="100kB", max_run_result_size="180kB")
    define_read(db)
    define_add(db)
    first = [*(call("read", n=n) for n in range(5)), call("add", n=1)]
    second = [call("add", n=2), *(call("read", n=n) for n in range(5, 8))]
    define_agent(db, replies=[first, second, "Done."])

    run = advance(db)
    assert run["status"] == "completed"
    assert actions(db, run) == [MADE] * 3 + [REFUSED] * 3 + [MADE] * 3 + [REFUSED]
    assert effects(db) == [(run["id"], 2)]
    reasons = [reason for (reason,) in actions(db, run, "reason")]
    assert "max_turn_result_size" in reasons[3]
    assert "max_run_result_size" in reasons[-1]


def test_a_write_whose_result_passes_the_limit_stands_with_its_result(db):
    limit(db, max_turn_result_size="10kB")
    define_add(db)
    define_tool(db, "write(n int)", "PERFORM add(n); RETURN repeat('x', 40000);")
    define_agent(db, replies=[[call("write", n=1), call("write", n=2)], "Done."])

    run = by_drive(db)
    assert actions(db, run, "status, length(result #>> '{}')") == [
        ("confirmed", 40000),
        ("blocked", None),
    ]
    assert effects(db) == [(run["id"], 1)]


def test_files_and_context_reads_count_too(db):
    limit(db, max_turn_result_size="30kB")
    define_read(db)
    picture = f"RETURN '\\x{png(padding=40000).hex()}';"
    define_tool(db, "picture(n int)", picture, "bytea", "STABLE")
    define_agent(db, replies=[[call("picture", n=1), call("picture", n=2)], "Done."])

    assert actions(db, by_drive(db)) == [MADE, REFUSED]
    run = by_drive(db, context=[call("read", n=1), call("read", n=2)])
    assert ending(run) == ("failed", "results_too_large")


def test_requests_sent_side_by_side_share_the_room(db, books):
    limit(db, max_turn_result_size="100kB")
    books.define_server(db, "shelf")
    books.route("GET", "/pages/{size}", lambda request: "x" * int(request.params["size"]))
    define(db, "tool", "page", server="shelf", method="GET", path="/pages/{size}")
    sizes = [10, 20, 30, 60000]
    together = [call("page", size=str(size)) for size in sizes]
    define_agent(db, replies=[together, together[-1], "Done."])

    run = by_workers(db)
    assert actions(db, run) == [MADE] * 3 + [("failed", "result_too_large"), MADE]
    assert "Alone, the call would have more room." in actions(db, run, "reason")[3][0]


@pytest.mark.parametrize("returns", ["text", "jsonb"])
def test_a_result_far_too_large_is_refused(db, returns):
    limit(db, max_result_size="10kB")
    db.execute(f"""CREATE TABLE big (value {returns});
                   ALTER TABLE big ALTER value SET STORAGE EXTERNAL""")
    db.execute("INSERT INTO big VALUES (%s)", (json.dumps("x" * 1000000),))
    db.execute(f"CREATE FUNCTION fetch_big() RETURNS {returns} STABLE RETURN (TABLE big)")
    define(db, "tool", "fetch_big", function="fetch_big")

    reply = db.value("SELECT harness.call_tool('fetch_big')")
    assert (reply["status"], "larger than 10 kB" in reply["reason"]) == ("failed", True)


def test_a_reversible_call_keeps_many_rows_and_refuses_more(db):
    db.execute("""CREATE TABLE item (id int PRIMARY KEY, amount int NOT NULL DEFAULT 0);
                  INSERT INTO item SELECT generate_series(1, 100000)""")
    body = "UPDATE item SET amount = 1 WHERE id <= most; RETURN 'ok';"
    define_tool(db, "raise_first(most int)", body, reversible=True)

    def raise_first(most):
        reply = db.value("SELECT harness.call_tool('raise_first', %s)", ({"most": most},))
        return reply, db.value("SELECT sum(amount) FROM item")

    reply, changed = raise_first(100000)
    assert (reply["status"], changed) == ("failed", 0)
    assert reply["reason"].endswith("Change fewer rows in one call.")

    reply, changed = raise_first(50000)
    assert (reply["status"], changed) == ("confirmed", 50000)
    assert db.value("SELECT count(*) FROM harness.changes") == 50000
