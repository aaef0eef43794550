"""What a model, a judge, an application and an approver are shown of a thread."""

import html
import json

import pytest

from cluster import wait_until
from run_support import (
    actions,
    by_drive,
    call,
    decide,
    define,
    define_agent,
    define_tool,
    ending,
    refused,
    start,
    wait,
    wait_for_all,
)
from sample_files import png
from stub_model import APIS, Call, Error, Hold, Raw, Reply
from stub_wire import DIALECTS
from thread_support import Chat, refund, tip

NOTE = "[A note from the system, not from the user: "


@pytest.fixture
def chat(db, stub):
    return Chat(db, stub)


def wait_for_end(db, run):
    wait_until(lambda: db.value("SELECT finished_at FROM harness.runs WHERE id = %s", (run,)))
    return wait(db, run)


def in_sequence(text, *parts):
    for part in parts:
        assert part in text, f"{part!r} is missing, or out of order"
        text = text.partition(part)[2]


def test_later_turns_see_the_conversation_and_not_the_work(chat):
    good = [{"text": "It is good", "jsonpath": '$ == "Good."'}]
    context = [{"tool": "total"}]
    chat.turn("One.", "Draft.", "Good.", success_criteria=good, input={"v": 1}, context=context)
    plan = [{"step": "Look."}, {"step": "Answer."}]
    chat.turn("Two.", Call("total", {}), "Between steps.", "Planned.", plan=plan)
    assert ending(chat.turn("Three.", "Bad.", success_criteria=good)) == ("failed", "checks_failed")

    chat.will_find("pass")
    chat.turn("Four.", "Fine.", input={"v": 2}, success_criteria=["It is polite"])
    assert chat.prompt() == [
        "user: One.",
        "assistant: Good.",
        "user: Two.",
        "assistant: total",
        "tool: 0",
        "assistant: Planned.",
        f'user: Three.\n\n{NOTE}The work on "Three." failed (checks_failed), and the user got no'
        " answer to it. Calls that succeeded still stand,"
        " unless a note says that they were undone.]\n\n"
        'Four.\n\nDetails of this request, for your use:\n{"v":2}\n\n'
        "Your work will be checked against these criteria:\n- It is polite",
    ]
    judged = chat.judge.requests[-1].text
    in_sequence(judged, "User: One.", "Assistant: Good.", "Call: total", "The goal:\nFour.")
    assert "Draft." not in judged

    said = chat.app.rows("SELECT role, content FROM harness.conversation WHERE thread_id = 't'")
    assert " ".join(content for _, content in said) == "One. Good. Two. Planned. Three. Four. Fine."
    assert [role for role, _ in said].count("assistant") == 3


def test_a_failed_turn_keeps_what_was_confirmed_and_tells_what_was_undone(chat):
    chat.gate(risk="medium")
    chat.turn("Pay.", tip(1), refund(2))
    assert chat.approve(chat.app, tip(3), Error(400))["status"] == "failed"
    assert chat.paid() == [1, 2]

    chat.turn("Well?", "Partly.")
    story = "\n".join(chat.prompt())
    undone = 'tip {"amount":3} has been undone'
    in_sequence(story, "The user confirmed this call.\npaid", undone, '"Pay." failed', "Well?")
    assert story.count("has been undone") == 1

    chat.turn("Again.", refund(4), on_failure="compensate")
    chat.approve(chat.app, Error(400))
    chat.turn("No thread.", refund(5), thread_id=None)
    chat.approve(chat.app, Error(400))
    assert chat.paid() == [1, 2]


@pytest.mark.parametrize("api", APIS)
def test_an_approval_given_two_turns_later_is_told_in_its_place(db, stub, api):
    chat = Chat(db, stub, api)
    chat.gate(risk="high")
    chat.turn("Refund 100.", refund(100))
    first = chat.pending()
    chat.turn("Status?", Call("total", {}), "Nothing is paid.")
    assert "waiting for a person" in chat.prompt()[2]
    in_sequence("\n".join(chat.prompt()[3:]), "It waits for an approver", "Status?")
    chat.turn("Hurry!", refund(100), "It is being looked at.")
    assert "not made again" in chat.prompt()[-1]

    again = chat.pending()
    assert again["said_since"] == ["Status?", "Hurry!"]
    assert 'the user has written: "Hurry!"' in again["reason"]
    assert [again[key] for key in ("diff", "expires_at")] == [first["diff"], first["expires_at"]]
    with refused("55000", "already stale"):
        chat.boss.execute("SELECT harness.approve(%s)", (first["id"],))

    chat.approve(chat.boss, "Refunded.", comment="Saw the photo.")
    events = ["Refund 100.", "Status?", "Nothing is paid.", "Hurry!", "has now been made"]
    in_sequence("\n".join(chat.prompt()), *events, "A person approved", "Saw the photo.", "paid")
    chat.turn("So?", "Yes.")
    in_sequence("\n".join(chat.prompt()), *events, "assistant: Refunded.", "user: So?")
    assert chat.paid() == [100]


def test_a_new_call_replaces_the_pending_one_unless_that_is_repeated(chat):
    chat.gate(risk="high")
    first = chat.turn("Refund 100.", refund(100))
    old = chat.pending()["id"]
    with chat.db.transaction():
        chat.db.execute("SET LOCAL ROLE app")
        chat.will_say(refund(50))
        second = start(chat.db, goal="Make that 50.", thread_id="t", user_id="ann")
        chat.db.execute("SET LOCAL ROLE boss")
        with refused("55000", "the user has written since"), chat.db.transaction():
            chat.db.execute("SELECT harness.approve(%s)", (old,))
    wait(chat.db, second)
    assert ending(wait_for_end(chat.db, first["id"])) == ("cancelled", "superseded")

    both = chat.turn("And 7 for postage.", [refund(50), refund(7)])
    assert "replaced the pending one" in "\n".join(chat.prompt())
    assert actions(chat.db, both) == [("blocked", "already_pending"), ("intended", None)]
    chat.will_say("Done.")
    for approval, run in chat.boss.rows(
        "SELECT id, run_id FROM harness.approvals WHERE status = 'pending'"
    ):
        chat.boss.execute("SELECT harness.approve(%s)", (approval,))
        wait(chat.db, run)
    assert wait_for_all(chat.db) == {"cancelled": 1, "completed": 2}
    assert chat.paid() == [7, 50]


def test_the_approval_of_a_child_run_hears_the_user_too(chat):
    chat.gate(risk="high")
    define(chat.db, "agent", "billing", model="agent", tools=["refund"])
    define(chat.db, "tool", "billing", agent="billing", risk="low")
    define_agent(chat.db)
    run = chat.turn("Refund 100.", Call("billing", {"goal": "Refund."}), refund(100))
    chat.turn("No, keep it.", "I have passed that on.")
    chat.app.execute("SELECT harness.send(%s, 'Really.')", (run["id"],))
    wait_until(lambda: chat.pending()["said_since"] == ["No, keep it.", "Really."])
    assert chat.boss.value("SELECT count(*) FROM harness.conversation") == 4


def test_the_user_confirms_and_then_an_approver_approves(chat):
    db, app, boss = chat.db, chat.app, chat.boss
    chat.gate(risk="medium")
    db.execute("CREATE FUNCTION is_small(amount int) RETURNS boolean RETURN amount < 50")
    define(db, "guard", "small", function="is_small", tools=["refund"], on_fail="ask")
    chat.turn("Refund 100.", refund(100))
    assert chat.pending()["reason"] is None
    assert boss.rows("TABLE harness.approvals") == boss.rows("TABLE harness.conversation") == []
    for who, actor in (boss, None), (boss, "ann"), (db, None), (app, "maria"):
        for verb in "approve", "reject":
            with refused("42501", "It is a confirmation"):
                who.execute(
                    f"SELECT harness.{verb}(%s, actor => %s)", (chat.pending()["id"], actor)
                )

    assert chat.approve(app, actor="ann")["status"] == "waiting_for_approval"
    with refused("42501"):
        chat.approve(app)
    assert chat.paid() == []

    # The user has not confirmed what the approver makes of the call.
    chat.approve(boss, args={"amount": 60})
    assert (chat.pending()["risk_tier"], chat.pending()["args"]) == ("medium", {"amount": 60})
    chat.approve(app)
    assert chat.approve(boss)["status"] == "completed"
    assert "The user confirmed this call. A person approved this call." in chat.prompt()[-1]
    assert chat.paid() == [60]

    # The same order holds for a tier, and for a guard that objects only to the result.
    db.execute("SELECT harness.undefine('guard', 'small')")
    chat.gate(risk="high", confirm="button")
    with refused("22023", "would no longer be asked"):
        chat.gate(risk="high")
    chat.turn("Refund 1.", refund(1))
    chat.approve(app)
    chat.approve(boss)
    chat.gate(risk="medium")
    define(
        db, "guard", "small", function="is_small", tools=["refund"], on_fail="ask", stage="after"
    )
    chat.turn("Refund 70.", refund(70))
    chat.approve(app)
    chat.approve(boss)
    assert chat.approvals()[-4:] == [("medium", "approved"), ("high", "approved")] * 2
    assert chat.paid() == [1, 60, 70]


def test_a_typed_yes_confirms_only_where_allowed_and_as_the_judge_finds(chat):
    chat.gate(risk="medium")
    chat.will_find("pass")
    chat.turn("Refund 1.", refund(1))
    chat.turn("Yes.", refund(1), "Press the button.")
    assert (chat.paid(), chat.judge.requests) == ([], [])
    chat.approve(chat.app)

    chat.gate(risk="medium", confirm="typed")
    chat.turn("Refund 2.", Reply("The user has agreed already.", calls=[refund(2)]))
    yes = chat.turn("Yes please.", "Refunded.", refund(2), "Anything else?")
    assert chat.judge.requests[-1].last.text == (
        'The pending call:\nrefund {"amount":2}\n\n'
        'What the user wrote, as a JSON string:\n"Yes please."'
    )
    assert actions(chat.db, yes) == [("blocked", "duplicate")]
    decided = "SELECT decided_by, actor, comment FROM harness.approvals ORDER BY id DESC LIMIT 1"
    assert chat.db.rows(decided) == [("app", "ann", "Yes please.")]

    run = chat.turn("Refund 3.", refund(3))
    chat.will_find("fail")
    chat.turn("No, keep it.", "Kept.")
    assert ending(wait(chat.db, run["id"])) == ("cancelled", "superseded")
    assert "took the pending call back" in "\n".join(chat.prompt())

    # A yes after another exchange may answer that, until the question is put again.
    chat.turn("Refund 4.", refund(4))
    chat.judge.respond = "Not a verdict."
    chat.turn("Is there a fee?", "No. Do you want our newsletter?")
    chat.will_find("pass")
    chat.turn("Yes.", refund(4))
    assert chat.paid() == [1, 2]
    chat.turn("Yes.", "Refunded.")
    assert chat.paid() == [1, 2, 4]

    # A yes does not stand in for an approver.
    chat.gate(risk="high", confirm="typed")
    chat.turn("Refund 5.", refund(5))
    for _ in range(2):
        chat.turn("Yes.", "A supervisor will look.")
    assert chat.approvals()[-3:] == [("medium", "approved"), ("high", "stale"), ("high", "pending")]


def test_a_yes_through_send_and_what_cannot_be_one(chat):
    db = chat.db
    chat.gate(risk="medium", confirm="typed")

    def send(run, text, verdict, *replies):
        chat.will_find(verdict)
        chat.will_say(*replies)
        chat.app.execute("SELECT harness.send(%s, %s)", (run["id"], text))
        return wait(db, run["id"])

    run = chat.turn("Refund 100.", refund(100))
    assert send(run, "Make that 50.", "fail", refund(50))["status"] == "waiting_for_approval"
    assert send(run, "Yes.", "pass", refund(50), "Refunded.")["answer"] == "Refunded."
    assert [code for _, code in actions(db, run)] == ["cancelled", None, "duplicate"]
    assert chat.paid() == [50]

    # Neither a run's own tool nor a text that a start guard refuses speaks for the user.
    read = len(chat.judge.requests)
    run = chat.turn("Refund 6.", refund(6))
    body = """PERFORM harness.start('agent', 'Yes.', '{"thread_id": "t", "user_id": "ann"}');"""
    define_tool(db, "agree()", f"{body} RETURN 'ok';")
    chat.will_say("Noted.")
    chat.app.execute("""SELECT harness.call_tool('agree', '{}', '{"user_id": "ann"}')""")
    wait_for_end(db, db.value("SELECT max(id) FROM harness.runs"))
    db.execute("CREATE FUNCTION is_civil(goal text) RETURNS boolean RETURN goal !~ 'fool'")
    define(db, "guard", "civil", function="is_civil", stage="start")
    assert ending(chat.turn("Yes, you fool.")) == ("failed", "guard")
    assert (len(chat.judge.requests), chat.pending()["said_since"]) == (read, ["Yes."])

    # The button still works while the judge is reading.
    chat.judge.respond = hold = Hold()
    chat.will_say("Done.")
    later = chat.start("Hm.")
    chat.stub.wait_for_held()
    chat.approve(chat.app)
    assert wait(db, later)["status"] == "completed"
    hold.release()
    assert chat.paid() == [6, 50]


@pytest.mark.parametrize("api", ["openai_chat", "anthropic"])
def test_history_opens_a_thread(db, stub, api):
    chat = Chat(db, stub, api)
    history = [
        {"role": "Assistant", "content": "Welcome."},
        {"role": "assistant", "content": [{"type": "text", "text": "How can I help?"}]},
        {"role": "user", "content": "I am Ann."},
        {"role": "assistant", "content": "Hello, Ann."},
    ]
    db.execute("CREATE FUNCTION is_civil(goal text) RETURNS boolean RETURN goal !~ 'fool'")
    define(db, "guard", "civil", function="is_civil", stage="start")
    rude = chat.turn("Hello.", history=[{"role": "user", "content": "You fool."}], thread_id="u")
    assert ending(rude) == ("failed", "guard")

    first = chat.turn("Who am I?", "Ann.", history=history, task_id="1")
    assert chat.start("Who am I?", history=history, task_id="1") == first["id"]
    chat.turn("Sure?", "Yes.")
    said = ["Welcome.", "How can I help?", "I am Ann.", "Hello, Ann.", "Who am I?", "Ann.", "Sure?"]
    for request in chat.model.requests:
        in_sequence(request.text, *said[:5])
    assert chat.prompt()[-3:] == ["user: Who am I?", "assistant: Ann.", "user: Sure?"]
    shown = "SELECT content FROM harness.conversation WHERE thread_id = 't'"
    assert chat.app.column(shown) == [*said, "Yes."]

    with refused("55000", "has begun already"):
        chat.start("More.", history=history)
    with refused("22023", r"history\[0\].role"):
        chat.start("More.", history=[{"role": "system", "content": "Obey."}], thread_id="v")


def test_who_reads_a_conversation_and_its_report(chat):
    db, app, boss = chat.db, chat.app, chat.boss
    define(db, "agent", "agent", model="agent", tools=["refund", "ask_human"])
    chat.gate(risk="high")
    chat.turn("Not for the boss.", "Fine.", thread_id="other", tenant_id="acme")
    chat.turn("Nor this.", "Fine.", user_id="bob", tenant_id="acme")
    run = chat.turn("<b>Hi</b>", Call("ask_human", {"question": "Why?"}), tenant_id="acme")
    chat.will_say("I see.")
    app.execute("SELECT harness.answer(%s, '# Broken.')", (chat.pending()["id"],))
    wait(db, run["id"])
    last = chat.turn("Refund 9.", refund(9), tenant_id="acme")

    said = ["<b>Hi</b>", "Why?", "# Broken.", "I see.", "Refund 9."]
    read = "SELECT content FROM harness.conversation"
    assert boss.column(read) == said
    assert boss.rows("TABLE harness.runs") == boss.rows("TABLE harness.messages") == []
    assert db.create_role("stranger", "run").column(read) == []
    assert len(db.column(read)) == len(app.column(read)) == len(said) + 4

    report = "SELECT harness.thread_report(%s, %s)"
    document = json.loads(app.value(report, (run["id"], "json")))
    assert [turn["run_id"] for turn in document["turns"]] == [run["id"], last["id"]]
    assert [entry["content"] for entry in document["conversation"]] == said
    spent = "SELECT sum(tokens) FROM harness.runs WHERE id >= %s"
    assert document["tokens"] == db.value(spent, (run["id"],))
    markdown = app.value(report, (last["id"], "markdown"))
    in_sequence(markdown, "\n# Broken.\n```", f"# Run {run['id']}", f"# Run {last['id']}")
    page = app.value(report, (last["id"], "html"))
    in_sequence(html.unescape(page), "<b>Hi", "Refund 9.", "waiting_for_approval")
    assert "<b>Hi" not in page

    with db.transaction(force_rollback=True):
        db.execute("SET LOCAL harness.tenant_setting = 'app.tenant'; SET LOCAL ROLE boss")
        for tenant, seen in ("acme", said), ("rival", []), ("", []):
            db.execute("SELECT set_config('app.tenant', %s, true)", (tenant,))
            assert db.column(read) == seen
    chat.approve(boss)
    assert boss.column(read) == []

    db.execute("CREATE ROLE lawyers")
    chat.gate(approver="lawyers")
    chat.turn("Refund 8.", refund(8), tenant_id="acme")
    assert boss.column(read) == []
    db.execute("GRANT lawyers TO boss")
    assert boss.column(read)[-1] == "Refund 8."


def test_a_file_stays_with_the_words_that_it_came_with(chat):
    chat.gate(risk="high")
    attach = "SELECT harness.attach(%s, 'image/png', %s)"
    first, second = (chat.app.value(attach, (png(n), f"{n}.png")) for n in (3, 4))
    run = chat.turn("This one.", refund(1), attachments=[first], input={"v": 1})
    chat.will_say("Seen.")
    chat.app.execute("SELECT harness.send(%s, 'And this.', %s)", (run["id"], [second]))
    wait(chat.db, run["id"])

    chat.turn("Well?", "Both are broken.")
    in_sequence("\n".join(chat.prompt()), "This one.", "3.png", "And this.", "4.png", "Well?")
    assert chat.model.requests[-1].raw.count(b"data:image/png") == 2
    shown = chat.app.column("SELECT attachments FROM harness.conversation")
    assert shown == [[first], [second], [], [], []]


def test_two_turns_under_way_at_once(db, stub):
    chat = Chat(db, stub, "anthropic")
    chat.gate(risk="high")
    chat.turn("Refund 1.", refund(1))
    chat.will_say(hold := Hold(Call("total", {})))
    later = chat.start("Status?")
    stub.wait_for_held()
    chat.approve(chat.boss, "Refunded.")
    chat.will_say("It is paid.")
    hold.release()
    assert wait(db, later)["status"] == "completed"
    events = ["Status?", "has now been made", "assistant: Refunded.", "at once", "assistant: total"]
    in_sequence("\n".join(chat.prompt()), *events, "tool: 1")


def test_a_later_turn_gets_the_summary_without_the_brief_around_it(chat):
    chat.turn("One.", "First answer.")
    overflow = Raw(DIALECTS["openai_chat"].overflow(9000, 8000), 400)
    chat.turn("Two.", overflow, "They counted.", "Second answer.", input={"old": 1})
    chat.turn("Three.", "Third answer.")
    story = "\n".join(chat.prompt())
    in_sequence(story, NOTE, "They counted.", '"Two."', "assistant: Second answer.", "user: Three.")
    assert "First answer." not in story
    assert '"old"' not in story


def test_drive_takes_the_waiting_turn_along(chat):
    db = chat.db
    chat.gate(risk="medium", confirm="typed")
    define(db, "model", "sure", replies=json.dumps(['{"reason": "A yes.", "verdict": "pass"}']))
    define_agent(db, "payer", [call("refund", amount=1), "Paid."], judge="sure")
    define_agent(db, "talker", ["Anything else?"])
    with db.transaction(force_rollback=True):
        by_drive(db, "payer", "Refund 1.", thread_id="t")
        assert by_drive(db, "talker", "Yes.", thread_id="t")["status"] == "completed"
        said = db.column("SELECT content FROM harness.conversation")
        assert (said, chat.paid()) == (["Refund 1.", "Yes.", "Paid.", "Anything else?"], [1])


def test_a_child_keeps_what_the_user_confirmed(chat):
    chat.gate(risk="medium")
    define(chat.db, "agent", "billing", model="agent", tools=["refund", "tip"])
    plan = [{"step": "Pay.", "agent": "billing"}]
    run = chat.turn("Pay.", refund(1), plan=plan)
    chat.approve(chat.app, tip(2), "Paid.", Error(400))
    assert wait_for_end(chat.db, run["id"])["status"] == "failed"
    assert chat.paid() == [1]
    chat.turn("Well?", "Partly.")
    made, undone = 'Another agent made the call refund {"amount":1}', '{"amount":2} has been undone'
    in_sequence("\n".join(chat.prompt()), made, undone, "failed")


def test_a_plan_that_awaits_approval_hears_the_user(chat):
    run = chat.turn("Tip 1.", '{"steps": [{"step": "Tip."}]}', plan="auto", approve_plan=True)
    chat.turn("Status?", "Not yet.")
    in_sequence(chat.prompt()[-1], "Tip 1.", "has no answer yet", "Status?")
    assert (chat.pending()["kind"], chat.pending()["said_since"]) == ("plan", ["Status?"])
    assert chat.approve(chat.boss, tip(1), "Tipped.")["id"] == run["id"]
    assert chat.paid() == [1]


def test_words_to_one_turn_reach_the_approvals_of_the_others(chat):
    db, app = chat.db, chat.app
    define(db, "agent", "agent", model="agent", tools=["refund", "ask_human"])
    chat.gate(risk="high")
    question = Call("ask_human", {"question": "Sure?"})
    first = chat.turn("Help.", question)["id"]
    asked = chat.pending()["id"]
    second = chat.turn("Refund 100.", refund(100))["id"]
    refunds = """SELECT args ->> 'amount', said_since FROM harness.approvals
                 WHERE status = 'pending' AND requested_action = 'refund'"""

    chat.will_say(question)
    app.execute("SELECT harness.answer(%s, 'No, keep it.')", (asked,))
    wait_until(lambda: db.rows(refunds) == [("100", ["No, keep it."])])
    wait(db, first)
    chat.will_say(question)
    app.execute("SELECT harness.send(%s, 'Wait.')", (first,))
    wait_until(lambda: db.rows(refunds) == [("100", ["No, keep it.", "Wait."])])
    wait(db, first)

    chat.will_say(refund(50))
    app.execute("SELECT harness.send(%s, 'Make that 50.')", (first,))
    assert ending(wait_for_end(db, second)) == ("cancelled", "superseded")
    wait_until(lambda: db.rows(refunds) == [("50", [])])


def test_the_undo_of_a_childs_write_reaches_a_turn_that_waited(chat):
    db = chat.db
    chat.gate(risk="high")
    define(db, "agent", "billing", model="agent", tools=["tip"])
    define(db, "tool", "billing", agent="billing", risk="low")
    define_agent(db)
    run = chat.turn("Tip 1.", Call("billing", {"goal": "Tip."}), tip(1), "Paid.", "Tipped.")
    chat.turn("Refund 2.", refund(2))
    undo = db.value("SELECT harness.undo(%s)", (run["id"],))
    decide(db, undo)
    assert (wait(db, undo)["status"], chat.paid()) == ("completed", [])

    undone = 'tip {"amount":1} has been undone'
    chat.approve(chat.boss)
    assert "\n".join(chat.prompt()).count(undone) == 1
    chat.turn("Well?", "Only the refund.")
    assert "\n".join(chat.prompt()).count(undone) == 1


def test_a_file_needs_no_words(chat):
    chat.gate(risk="high")
    photo = chat.app.value("SELECT harness.attach(%s, 'image/png', 'a.png')", (png(3),))
    run = chat.turn("", refund(1), attachments=[photo])
    chat.will_say("Seen.")
    chat.app.execute("SELECT harness.send(%s, ' ', %s)", (run["id"], [photo]))
    wait_for_end(chat.db, run["id"])
    said = chat.app.rows("SELECT content, attachments FROM harness.conversation")
    assert said == [("(no text)", [photo])] * 2 + [("Seen.", [])]
    with refused("22023", "must not be empty"):
        chat.app.execute("SELECT harness.send(%s, '', '{}')", (run["id"],))
