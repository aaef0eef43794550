"""A turn that skips the summarised part of its thread behaves as if it had read all of it."""

import pytest

from run_support import actions, decide, define, define_agent, wait
from stub_model import Call, Error, Raw
from stub_wire import DIALECTS
from thread_support import Chat, refund, tip

OVERFLOW = Raw(DIALECTS["openai_chat"].overflow(9000, 8000), 400)


@pytest.fixture
def chat(db, stub):
    """Afterwards, the last request must equal the one that is made from the whole thread."""
    chat = Chat(db, stub)
    yield chat
    db.execute("DELETE FROM harness.horizon; DELETE FROM harness.revised_turn")
    rebuilt = db.value("SELECT harness.request(max(id)) FROM harness.model_calls")
    assert rebuilt == chat.model.requests[-1].body


def summarise(chat):
    """Leaves all the turns so far that have ended behind the horizon."""
    chat.turn("Filler.", "Filled.")
    summarising = chat.turn("Sum up.", OVERFLOW, "They talked.", "Summed up.")
    chat.turn("Go on.", "Going on.")
    return summarising["id"]


def horizon(db):
    return db.rows("SELECT first_run, kept FROM harness.horizon")[0]


def undo(db, run):
    undoing = db.value("SELECT harness.undo(%s)", (run["id"],))
    decide(db, undoing)
    assert wait(db, undoing)["status"] == "completed"


@pytest.mark.parametrize("by_child", [False, True])
def test_an_undo_of_a_turn_from_before_the_summary_is_told(chat, by_child):
    db = chat.db
    define(db, "agent", "billing", model="agent", tools=["tip"])
    define(db, "tool", "billing", agent="billing", risk="low")
    define_agent(db)

    def pay(amount):
        if by_child:
            return chat.turn("Tip.", Call("billing", {"goal": "Tip."}), tip(amount), "Paid.", "Ok.")
        return chat.turn("Tip.", tip(amount), "Tipped.")

    # The first turn with a tool's result is still read, for the sake of "after".
    kept, bygone = pay(2), pay(1)
    assert (summarise(chat), [kept["id"]]) == horizon(db)
    undo(db, bygone)

    for _ in range(2):
        chat.turn("Well?", "Undone.")
        assert "\n".join(chat.prompt()).count('tip {"amount":1} has been undone') == 1
        db.execute("DELETE FROM harness.horizon; DELETE FROM harness.revised_turn")  # as a restore
        summarise(chat)


def test_a_turn_that_waits_across_a_summary_keeps_its_own_past(chat):
    chat.gate(risk="high")
    chat.turn("I am Ann.", "Hello, Ann.")
    earlier = summarise(chat)
    waiting = chat.turn("Refund 2.", refund(2))
    summarise(chat)
    assert horizon(chat.db)[0] == waiting["id"] > earlier

    assert chat.approve(chat.boss)["status"] == "completed"
    chat.turn("Well?", "Refunded.")
    assert "paid" in "\n".join(chat.prompt())


def test_an_old_turn_that_is_retried_is_waited_for(chat):
    failed = chat.turn("Tip 1.", Error(400))
    assert failed["status"] == "failed"
    assert summarise(chat) == horizon(chat.db)[0]

    chat.will_say(tip(1), "Tipped at last.")
    with chat.app.transaction():
        chat.app.execute("SELECT harness.retry(%s)", (failed["id"],))
        later = chat.start("Well?")
    assert wait(chat.db, later)["status"] == "completed"
    assert chat.prompt()[-2:] == ["assistant: Tipped at last.", "user: Well?"]


def test_a_start_that_commits_after_a_summary_is_not_forgotten(chat):
    slow = chat.app.connect_as("app")
    with slow.transaction():
        late = slow.value(
            "SELECT harness.start('agent', 'Late.', %s)", ({"thread_id": "t", "user_id": "ann"},)
        )
        assert summarise(chat) == horizon(chat.db)[0] > late
        chat.will_say("Better late.")
    assert wait(chat.db, late)["status"] == "completed"

    chat.turn("Well?", "Yes.")
    assert chat.prompt()[-3:] == ["user: Late.", "assistant: Better late.", "user: Well?"]


def test_a_result_seen_before_the_summary_still_opens_a_tool(chat):
    chat.gate(risk="low", after=["total"])
    chat.turn("How much?", Call("total", {}), "Nothing.")
    summarise(chat)
    summarise(chat)
    assert actions(chat.db, chat.turn("Refund 2.", refund(2), "Done.")) == [("confirmed", None)]
