"""What belongs to one user of a role, and the guards on what a user sends."""

from run_support import (
    actions,
    by_drive,
    by_workers,
    call,
    define,
    define_add,
    define_agent,
    define_tool,
    refused,
    start,
)
from sample_files import png


def test_a_task_id_stands_for_one_request_of_one_user(db):
    define_agent(db, replies=["Done."], contract={"constraints": ["Be brief."]})
    asked = {"task_id": 1, "user_id": "ann", "input": {"a": 1, "b": 2}, "budget": {"max_tokens": 9}}
    db.cluster.configure({"harness.paused": "on"})
    first = start(db, **asked)
    db.execute("""SELECT harness.resume(%s, '{"max_tokens": 99}')""", (first,))
    define_agent(db, contract={"constraints": ["Be kind."]})

    deadline = {"budget": {"max_tokens": 9, "deadline_at": "2999-01-01"}}
    for same in [{}, {"input": {"b": 2.0, "a": 1}}, {"priority": 3, "traceparent": "x"}, deadline]:
        assert start(db, **asked | same) == first
    for key, value in {
        "input": {"a": 2},
        "thread_id": "t",
        "budget": {"max_tokens": 8},
        "allowed_tools": [],
        "start_at": "2999-01-01",
    }.items():
        with refused("23505", f'differs in "{key}"'):
            start(db, **asked | {key: value})
    with refused("23505", 'differs in "user_goal"'):
        start(db, goal="Stop.", **asked)
    others = {start(db, **asked | {"user_id": user}) for user in ("bob", None)}
    assert len(others - {first}) == 2

    db.execute("SET harness.captured_settings = 'app.user_id'; SET app.user_id = 'ann'")
    assert start(db, task_id=2) == start(db, task_id=2)
    db.execute("SET app.user_id = 'bob'")
    with refused("23505", 'differs in "app.user_id"'):
        start(db, task_id=2)


def test_a_thread_is_one_users(db):
    db.execute("""CREATE FUNCTION echo(request jsonb) RETURNS jsonb
                  RETURN jsonb_build_object('content', request ->> 'messages')""")
    define(db, "model", "agent", function="echo")
    define_agent(db)
    for user in ("ann", "bob", None):
        by_drive(db, goal=f"I am {user}.", thread_id=1, user_id=user)
    for user in ("ann", "bob", None):
        seen = by_drive(db, thread_id=1, user_id=user)["answer"]
        assert [name for name in ("ann", "bob", None) if f"I am {name}." in seen] == [user]


def test_every_text_passes_the_start_guards(db):
    db.execute("""
        CREATE FUNCTION no_card(goal text) RETURNS boolean
            RETURN goal !~ '4111' AND current_user = 'app' AND (harness.current_run()).id > 0;
        CREATE FUNCTION polite(goal text) RETURNS boolean RETURN goal !~ '!';
        CREATE FUNCTION is_new(run_id bigint) RETURNS boolean
            RETURN current_setting('lock_timeout') = '0'""")
    define(db, "guard", "no_card", function="no_card", stage="start", message="No cards.")
    define(db, "guard", "polite", function="polite", stage="start", on_fail="ask")
    define(db, "guard", "is_new", function="is_new", stage="start")
    define_agent(db, replies=[call("ask_human", question="Which?"), "Done."], tools=["ask_human"])
    app = db.create_role("app", "run")
    run = by_drive(app)["id"]
    question = app.value("SELECT id FROM harness.approvals")

    for sender in (app, db):
        for verb, target in [("send", run), ("answer", question), ("reject", question)]:
            for text, why in [("Card 4111.", "No cards."), ("Now!", "polite")]:
                with refused("23514", why):
                    sender.execute(f"SELECT harness.{verb}(%s, %s)", (target, text))
    assert "4111" not in db.value("SELECT harness.report(%s)", (run,))

    # A guard that does not read the goal has had its say.
    app.execute("SET lock_timeout = '1min'")
    app.execute("SELECT harness.answer(%s, 'The blue one.')", (question,))
    assert app.value("SELECT status FROM harness.wait(%s)", (run,)) == "completed"

    # A run that continues another is told that one's goal.
    for earlier in (by_drive(app, goal="Card 4111.")["id"], cancelled_early(app, "Card 4111.")):
        with refused("23514", "No cards."):
            start(app, continues=earlier)
    start(app, continues=cancelled_early(app, "Go."))


def cancelled_early(session, goal):
    with session.transaction():
        run = start(session, goal=goal)
        session.execute("SELECT harness.cancel(%s)", (run,))
    return session.value("SELECT id FROM harness.wait(%s)", (run,))


def test_what_a_person_said_survives_their_next_message(db):
    replies = [call("ask_human", question="Which?"), "Done."]
    define_agent(db, replies=replies, tools=["ask_human"])
    for verb, status in [("answer", "confirmed"), ("reject", "rejected")]:
        run = by_drive(db)["id"]
        question = db.value("SELECT id FROM harness.approvals WHERE run_id = %s", (run,))
        with db.transaction():
            db.execute(f"SELECT harness.{verb}(%s, 'Blue.')", (question,))
            db.execute("SELECT harness.send(%s, 'Hurry.')", (run,))
        assert db.value("SELECT status FROM harness.wait(%s)", (run,)) == "completed"
        told = "status, concat(result, reason) LIKE '%%Blue.%%'"
        assert actions(db, run, told) == [(status, True)]


def test_no_reason_quotes_a_row_or_a_refused_answer(db):
    db.execute("""CREATE TABLE login AS SELECT 'top"secret' AS password""")
    reason = "SELECT harness.call_tool(%s, %s) ->> 'reason'"
    for n, target in enumerate(["int", "date", "uuid", "int[]", "jsonb"]):
        body = f"RETURN (SELECT coalesce(given, password)::{target} FROM login);"
        define_tool(db, f"cast_{n}(given text DEFAULT NULL)", body, traits="STABLE")
        told = db.value(reason, (f"cast_{n}", {}))
        assert told and "top" not in told and "secret" not in told
    assert db.value(reason, ("cast_0", {"given": "ten"})).endswith('integer: "ten"')

    define_agent(db, replies=['"draft"'], tools=[])
    run = by_drive(db, output_schema={"enum": ["final"]}, budget={"max_repairs": 0})
    assert run["reason"].endswith("\n- The answer is JSON that matches the schema")


def test_an_approver_sees_the_files_behind_a_decision_and_no_others(db):
    app, chief = db.create_role("app", "run"), db.create_role("chief", "approve")
    define_add(db, risk="high")
    define_agent(db, replies=[call("add", n=1), "Done."])
    shown, _ = (
        app.value("SELECT harness.attach(%s, 'image/png', %s)", (png(), name)) for name in "ab"
    )
    run = by_workers(app, thread_id="t", attachments=[shown])
    assert run["status"] == "waiting_for_approval"
    assert chief.rows("SELECT id, content FROM harness.attachments") == [(shown, png())]
