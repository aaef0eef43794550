"""What was approved is what runs, with no margin, and an approver is always asked."""

import pytest

from books_service import Reply
from run_support import (
    actions,
    asked_anew,
    by_workers,
    call,
    decide,
    define,
    define_add,
    define_agent,
    define_tool,
    effects,
    pending,
    start,
    wait,
)
from single_calls import Desk


@pytest.mark.parametrize(
    "amount",
    [
        "rate * (current_date - date '2020-01-01')",
        "rate * extract(epoch FROM now() - '2020-01-01') / 86400",
        "rate + extract(hour FROM now())",
    ],
)
def test_a_value_that_follows_the_clock_has_no_margin(db, amount):
    desk = Desk(db)
    db.execute("CREATE TABLE tariff AS SELECT 10000 AS rate; CREATE TABLE fee (amount numeric)")
    desk.propose(f"INSERT INTO fee SELECT {amount} FROM tariff")
    db.execute("UPDATE tariff SET rate = rate + 1")
    assert desk.approve() == "stale"
    assert db.rows("TABLE fee") == []


def test_an_edit_that_changes_more_than_was_shown_is_shown_again(db):
    db.execute("CREATE TABLE item AS SELECT generate_series(1, 5) AS id")
    define_tool(db, "purge(below int)", "DELETE FROM item WHERE id < below;", "void", risk="high")
    define_agent(db, replies=[call("purge", below=3), "Done."])
    run = start(db)
    first = pending(db, run)["id"]
    db.execute("SELECT harness.approve(%s, args => %s)", (first, {"below": 5}))
    again = asked_anew(db, run, first)
    assert (again["args"], len(again["diff"])) == ({"below": 5}, 4)

    db.execute("SELECT harness.approve(%s, args => %s)", (again["id"], {"below": 2}))
    assert wait(db, run)["status"] == "completed"
    assert db.column("SELECT id FROM item ORDER BY id") == [2, 3, 4, 5]


def test_an_approval_is_bound_to_the_code_that_it_runs(db, books):
    db.execute("""CREATE FUNCTION shown() RETURNS text STABLE RETURN 'A payment.';
                  CREATE FUNCTION fee() RETURNS int RETURN 1""")
    define_tool(db, "pay()", "RETURN fee();", "int", risk="high", preview="shown")
    books.route("POST", "/{bank}/wire", lambda request: {})
    books.define_server(db, "bank", url=f"{books.url}/old")
    define(db, "tool", "wire", server="bank", path="/wire")

    for tool, change in {
        "pay": "CREATE OR REPLACE FUNCTION fee() RETURNS int RETURN 1000",
        "wire": f"ALTER SERVER bank OPTIONS (SET url '{books.url}/new')",
    }.items():
        define_agent(db, replies=[call(tool), "Done."])
        run = start(db)
        first = pending(db, run)["id"]
        db.execute(change)
        decide(db, run)
        asked_anew(db, run, first)
        assert (actions(db, run, "status"), books.requests) == ([("intended",)], [])
        decide(db, run)
        assert wait(db, run)["status"] == "completed"


def test_an_approval_is_bound_to_code_that_a_table_or_view_leads_to(db):
    db.execute("""
        CREATE FUNCTION shown() RETURNS text STABLE RETURN 'A payment.';
        CREATE FUNCTION fee() RETURNS int RETURN 0;
        CREATE FUNCTION charge() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM fee(); RETURN NULL; END';
        CREATE TABLE priced (amount int DEFAULT fee());
        CREATE VIEW tariff AS SELECT fee(), harness.current_run() IS NULL AS is_outside;
        CREATE TABLE customer (id int PRIMARY KEY);
        CREATE TABLE ledger (id int REFERENCES customer ON DELETE CASCADE) PARTITION BY LIST (id);
        CREATE TABLE ledger_rest PARTITION OF ledger DEFAULT;
        CREATE TRIGGER t AFTER DELETE ON ledger_rest FOR EACH ROW EXECUTE FUNCTION charge()""")
    bodies = [
        """PERFORM '{"fees":"' || fee() || '"}';""",
        "INSERT INTO priced DEFAULT VALUES;",
        "PERFORM FROM tariff;",
        "DELETE FROM customer;",
    ]
    for number, body in enumerate(bodies, 1):
        define_tool(db, f"pay{number}()", body, "void", preview="shown", risk="high")
        define_agent(db, replies=[call(f"pay{number}"), "Done."])
        run = start(db)
        first = pending(db, run)["id"]
        db.execute(f"CREATE OR REPLACE FUNCTION fee() RETURNS int RETURN {number}")
        decide(db, run)
        asked_anew(db, run, first)

        db.execute(f"CREATE TABLE ledger_{number} PARTITION OF ledger FOR VALUES IN ({number})")
        decide(db, run)
        assert wait(db, run)["status"] == "completed"


def test_a_tool_with_an_approver_is_never_run_unasked(db):
    db.create_role("chief", "approve")
    define_tool(db, "salary()", "RETURN 9;", "int", "STABLE", approver="chief")
    define_tool(db, "subtract(n int)", "DELETE FROM effect;", "void", approver="chief")
    define_add(db, compensate="subtract")
    define_agent(db, "reads", [call("salary"), "Done."])
    assert by_workers(db, "reads")["status"] == "waiting_for_approval"

    define_agent(db, "fails", [call("add", n=1)])
    run = start(db, "fails")
    assert (pending(db, run)["args"], len(effects(db))) == ({"n": 1}, 1)
    decide(db, run)
    assert (wait(db, run)["status"], effects(db)) == ("failed", [])


def test_a_get_above_low_risk_is_not_sent_twice(db, books):
    books.route("GET", "/pay", lambda request: Reply({}, 500))
    books.define_server(db, "bank")
    define(db, "tool", "pay", server="bank", method="GET", path="/pay", risk="medium")
    define_agent(db, replies=[call("pay"), "Done."])
    run = start(db)
    decide(db, run)
    assert (wait(db, run)["status"], len(books.requests)) == ("unresolved", 1)
