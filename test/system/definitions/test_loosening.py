"""Nothing is loosened in silence: it is right, or refused with the way to say that it was meant."""

import json

from run_support import (
    actions,
    by_workers,
    call,
    define,
    define_add,
    define_agent,
    define_tool,
    effects,
    refused,
    start,
    wait,
)
from stub_model import Call, Hold


def test_a_redefinition_drops_a_protection_only_if_it_says_so(db):
    db.create_role("chief", "approve")
    define_add(db)
    define(db, "tool", "undo", function="add")
    for given, dropped in [
        ({"bind": {"n": "input.n"}}, {"bind": {"n": None}}),
        ({"bind": {"n": "input.n"}}, {"bind": {}}),
        ({"approver": "chief"}, {"approver": ""}),
        ({"compensate": "undo"}, {"compensate": ""}),
        ({"sources": ["books"]}, {"sources": []}),
        ({"risk": "critical"}, {"risk": "high"}),
    ]:
        define(db, "tool", "add", function="add", **given)
        with refused("22023", f"at {next(iter(given))}"):
            define(db, "tool", "add", function="add")
        define(db, "tool", "add", function="add", **dropped)


def test_a_redefinition_keeps_the_arguments_that_guards_and_budgets_read(db):
    define_add(db)
    db.execute("""CREATE FUNCTION add_amount(amount int) RETURNS int RETURN add(amount);
                  CREATE FUNCTION is_small(n int) RETURNS boolean RETURN n < 10""")
    for kind, options in [
        ("guard", {"function": "is_small"}),
        ("budget", {"max": 9, "measure": "args.n"}),
        ("budget", {"max": 9, "measure": "calls", "per": ["args.n"]}),
        ("budget", {"max": 9, "measure": "calls", "settle": "args.n"}),
    ]:
        define(db, kind, "small", tools=["add"], **options)
        with refused("2BP01", f'{kind} "small" needs the argument "n"'):
            define(db, "tool", "add", function="add_amount", risk="low")
        db.execute("SELECT harness.undefine(%s, 'small')", (kind,))


def test_a_redefinition_keeps_the_type_that_a_guard_reads(db):
    define_add(db)
    db.execute("""CREATE FUNCTION by_uuid(n uuid) RETURNS int RETURN add(1);
                  CREATE FUNCTION by_bigint(n bigint) RETURNS int RETURN add(1);
                  CREATE FUNCTION is_small(n int) RETURNS boolean RETURN n < 10""")
    define(db, "guard", "small", function="is_small", tools=["add"])
    with refused("2BP01", 'takes the argument "n" as integer'):
        define(db, "tool", "add", function="by_uuid", risk="low")
    define(db, "tool", "add", function="by_bigint", risk="low")


def test_a_redefinition_keeps_the_arguments_that_recovery_is_given(db):
    define_add(db)
    db.execute("""CREATE FUNCTION add_amount(amount int) RETURNS int RETURN add(amount);
                  CREATE FUNCTION nothing() RETURNS int RETURN 0;
                  CREATE FUNCTION by_n(n int DEFAULT 0) RETURNS int STABLE RETURN n;
                  CREATE FUNCTION optional(amount int DEFAULT 0) RETURNS int STABLE RETURN amount;
                  CREATE FUNCTION required(amount int) RETURNS int STABLE RETURN amount""")
    define(db, "tool", "nothing", function="nothing")
    reconciled = {"compensate": "nothing", "confirmed_if": "$ > 0"}
    for use, options in {"compensate": {}, "reconcile": reconciled}.items():
        options |= {use: use, "risk": "low"}
        define(db, "tool", use, function="by_n")
        define(db, "tool", f"add_{use}", function="add", **options)
        for renamed in ["optional", "required"]:
            with refused("22023", 'argument "n"'):
                define(db, "tool", use, function=renamed)
        with refused("22023", 'argument "n"'):
            define(db, "tool", f"add_{use}", function="add_amount", **options)

        define(db, "tool", use, function="required", bind={"amount": "args.n"})
        define(db, "tool", use, function="by_n", bind={"amount": None})
        define(db, "tool", f"add_{use}", function="add_amount", bind={"n": None}, **options)
        define(db, "tool", use, function="optional", bind={"n": None})


def test_an_agent_drops_its_contract_only_if_it_says_so(db):
    define_agent(db, replies=["Done."], contract={"forbidden_actions": ["drop_table"]})
    with refused("22023", "at contract"):
        define_agent(db)
    define_agent(db, contract={})
    define_agent(db)


def test_a_waiting_run_is_shown_a_tool_whose_old_schema_no_longer_fits(db, stub):
    define_add(db)
    hold = Hold(Call("add", {"n": 1}))
    model = stub.define_model(db, "agent", [hold, Call("add", {"amount": 1}), "Done."])
    define_agent(db)
    run = start(db)
    stub.wait_until(lambda: model.requests, "the first request")
    db.execute("CREATE FUNCTION add_amount(amount int) RETURNS int RETURN add(amount)")
    define(db, "tool", "add", function="add_amount", risk="low")
    hold.release()
    assert (wait(db, run)["status"], effects(db)) == ("completed", [(run, 1)])
    assert "amount" in json.dumps(model.requests[1].body["tools"])


def test_a_contract_as_the_goal_and_a_slip_in_a_prohibition_are_refused(db):
    define_add(db)
    define(db, "tool", "issue_refund", function="add")
    define_agent(db, replies=["Done."])
    contract = json.dumps({"user_goal": "Go.", "forbidden_actions": ["add"]})
    for goal in [contract, contract.replace("}", ",}")]:
        with refused("22023", "looks like a contract"):
            start(db, goal=goal)
    for slip in [
        "issue_refunds",
        "isue_refund",
        "refund_issue",
        "Issue-Refund",
        "shop.issue_refund",
    ]:
        with refused("22023", "issue_refund"):
            start(db, forbidden_actions=[slip])
    assert (
        by_workers(db, goal='{"order": 7}', forbidden_actions=["drop_table"])["answer"] == "Done."
    )


def test_a_worker_reads_a_time_in_the_starters_zone(db):
    define_tool(
        db, "instant(at text)", "RETURN at::timestamptz AT TIME ZONE 'UTC';", traits="STABLE"
    )
    define_agent(db, replies=[call("instant", at="2030-01-01 09:00"), "Done."])
    db.execute("SET TimeZone = 'Asia/Tokyo'")
    assert actions(db, by_workers(db), "result") == [("2030-01-01 00:00:00",)]
