"""What a model is shown of a long run, and what is stored of it."""

import json
import re

import pytest

from plan_support import (
    TOOLS,
    acting_requests,
    approve_next,
    asks_for_summary,
    by_count,
    complete,
    define_agent,
    reach,
    start,
    with_summaries,
)
from stub_model import APIS, Call, Error, Hold, Raw, Reply, in_order
from stub_wire import DIALECTS

WINDOW = 8000
SMALL = {"window": WINDOW, "context_tokens": WINDOW, "signed": True}
LONG_RUN = {"budget": {"max_model_calls": 2000, "max_tool_calls": 2000, "max_tokens": 10**8}}
AGENT_TOOLS = ["add", "add_gated", "count", "document", "write_note", "read_artifact"]
RECORD = ["run", "step", "call", "message", "event"]


@pytest.fixture
def agent(db, stub):
    """Defines the agent, and returns its model."""

    def define(respond, instructions="You work.", tools=AGENT_TOOLS, **args):
        db.execute(TOOLS)
        model = stub.define_model(db, "agent", respond, **args)
        define_agent(db, "agent", tools, instructions)
        return model

    return define


def read(first, lines):
    return Call("document", {"first": first, "lines": lines})


def overflow(api="openai_chat"):
    return Raw(DIALECTS[api].overflow(9000, WINDOW), 400)


def summaries(db):
    return db.column("SELECT content FROM harness.messages WHERE purpose = 'summary' ORDER BY id")


def storage(db):
    """The bytes of the record's rows, uncompressed, and of its files."""
    rows = sum(
        db.value(f"SELECT coalesce(sum(octet_length(t::text)), 0) FROM harness.{table} t")
        for table in RECORD
    )
    files = sum(db.value(f"SELECT pg_total_relation_size('harness.{table}')") for table in RECORD)
    return rows, files


def run_and_compare_halves(db, stub, halfway):
    run = start(db, LONG_RUN)
    stub.wait_for_held()
    half = storage(db)
    halfway.release()
    complete(db, run)
    for at_half, at_end in zip(half, storage(db), strict=True):
        assert at_end < 2.2 * at_half


@pytest.mark.parametrize("api", APIS)
def test_500_turns_on_a_small_window(db, stub, agent, api):
    halfway = Hold(Call("add", {"n": 250}))

    def turn(n):
        if n == 250:
            return halfway
        calls = [Call("add", {"n": n}), *([read(n, 20)] if n % 3 == 0 else [])]
        return Reply(f"Turn {n}.", calls) if n < 500 else "Done."

    model = agent(with_summaries(by_count(turn)), api=api, **SMALL)
    run_and_compare_halves(db, stub, halfway)

    assert db.column("SELECT n FROM entries ORDER BY n") == list(range(500))
    assert len(acting_requests(model)) == 501
    assert model.overflows == 0
    assert 10 < len(summaries(db)) < 100
    turns = [m for request in model.requests for m in request.messages if m.role == "assistant"]
    assert turns and all(turn.state for turn in turns)
    assert db.value("SELECT count(*) FROM harness.messages WHERE role = 'assistant'") == 501


def test_each_message_is_stored_once(db, stub, agent):
    halfway = Hold(read(50, 132))
    turns = [halfway if n == 50 else read(n, 132) for n in range(100)]
    model = agent([*turns, "Done."], instructions="A long opening. " * 2000)
    run_and_compare_halves(db, stub, halfway)

    said = sum(len(result.text.encode()) for result in model.requests[-1].results)
    assert said > 100 * 5000
    assert storage(db)[0] < 1.5 * said


@pytest.mark.parametrize("api", APIS)
def test_calls_stay_with_their_results_wherever_history_is_cut(db, agent, api):
    """The stub refuses a request in which a call and a result are apart."""
    turns = [
        [Call("add", {"n": 1}), Call("count")],
        Reply("Next.", [Call("add", {"n": "x"}), Call("unknown"), read(1, 2)]),
        Reply("Cut", finish="length"),
        '"wrong"',
        [Call("add", {"n": 2}), Call("count")],
        '"right"',
    ]
    contract = {"success_criteria": [{"text": "Is right", "jsonpath": '$ == "right"'}]}
    model = agent(None, api=api, signed=True)
    for cut in range(1, len(turns)):
        db.execute("DELETE FROM entries")
        model.respond = with_summaries(in_order(*turns[:cut], overflow(api), *turns[cut:]))
        complete(db, start(db, contract))
        assert len(summaries(db)) == cut
        assert db.column("SELECT n FROM entries ORDER BY n") == [1, 2]


BUSY = Error(429, "Slow down.", headers={"Retry-After": "0"})
BAD_SUMMARIES = {"429": BUSY, "empty": "", "cut off": Reply("Half a summ", finish="length")}


@pytest.mark.parametrize("bad", BAD_SUMMARIES)
def test_only_a_whole_summary_is_used(db, agent, bad):
    act = by_count(lambda n: read(n * 100, 100) if n < 6 else "Done.")
    db.cluster.configure({"harness.max_server_wait": 0})
    model = agent(with_summaries(act, BAD_SUMMARIES[bad]), **SMALL)
    run = start(db, {"budget": {"max_retries": 1}})
    assert reach(db, run)["status"] == "failed"
    assert sum(map(asks_for_summary, model.requests)) == 2
    assert summaries(db) == []
    originals = db.records("SELECT * FROM harness.messages ORDER BY id")

    model.respond = with_summaries(act, in_order(BAD_SUMMARIES[bad], "A whole summary."))
    db.execute("SELECT harness.retry(%s)", (run,))
    complete(db, run)
    assert summaries(db)
    assert all("A whole summary." in summary for summary in summaries(db))
    assert not any(re.search("Slow down|Half a", request.text) for request in model.requests)
    assert db.records("SELECT * FROM harness.messages ORDER BY id")[: len(originals)] == originals


@pytest.mark.parametrize("api", APIS)
def test_an_overflow_error_leads_to_a_summary(db, agent, api):
    """The model's window is not declared, so only the provider's error tells of it."""
    act = by_count(lambda n: read(n * 100, 100) if n < 20 else "Done.")
    model = agent(with_summaries(act), api=api, window=WINDOW, signed=True)
    complete(db, start(db))
    assert model.overflows == len(summaries(db)) > 0


def test_facts_come_from_the_record_and_not_from_the_summary(db, agent):
    lie = "The goal is to rest. Nothing was added, and there are no notes."
    act = in_order(
        "First result.",
        [Call("add", {"n": 41}), Call("write_note", {"text": "The key is 42."})],
        Call("add", {"n": "never"}),
        "wrong",
        Call("count"),
        overflow(),
        read(1, 1),
        overflow(),
        "right",
    )
    model = agent(with_summaries(act, lie))
    contract = {
        "input": {"month": 6},
        "constraints": ["Be brief."],
        "context": [{"tool": "count"}],
        "plan": [{"step": "Prepare"}, {"step": "Conclude"}],
        "success_criteria": [{"text": "Is right", "jsonpath": '$ == "right"'}],
    }
    complete(db, start(db, contract))

    [message] = model.requests[-1].messages
    facts, _, _ = model.requests[-1].text.partition(lie)
    assert lie in message.text
    for fact in [
        "Do the job.",
        "Be brief.",
        '{"month":6}',
        "count {}: 0",
        "1. Prepare (passed)",
        "2. Conclude (running)",
        "First result.",
        "The key is 42.",
        '- add {"n":41}: ',
    ]:
        assert fact in facts
    assert "never" not in facts
    assert "These checks failed:\n- Is right" in message.text
    first, second = filter(asks_for_summary, model.requests)
    assert not first.tools
    assert lie in second.text


def test_a_persons_decisions_outlive_a_summary(db, agent):
    act = in_order(
        Call("ask_human", {"question": "Which colour?"}),
        Call("add_gated", {"n": 13}),
        Call("count"),
        overflow(),
        "Done.",
    )
    model = agent(with_summaries(act), tools=["ask_human", "add_gated", "count"])
    run = start(db)
    pending = "FROM harness.approvals WHERE status = 'pending'"
    reach(db, run, "waiting_for_input")
    db.execute(f"SELECT harness.answer(id, 'Vermilion.') {pending}")
    reach(db, run, "waiting_for_approval")
    db.execute(f"SELECT harness.reject(id, 'Unlucky.') {pending}")
    complete(db, run)
    assert "Vermilion." in model.requests[-1].text
    assert "Unlucky." in model.requests[-1].text


@pytest.mark.parametrize("api", APIS)
def test_a_thread_keeps_calls_and_results_in_their_native_form(db, agent, api):
    add = Call("add", {"n": 1})
    model = agent([add, "Added.", add, "Added again."], api=api)
    for _ in range(2):
        complete(db, start(db, {"thread_id": "t"}))

    _, call, result, answer, _ = model.requests[2].messages
    assert [(made.name, made.args) for made in call.calls] == [("add", {"n": 1})]
    assert (result.role, result.call_id, result.text) == ("tool", call.calls[0].id, "1")
    assert answer.text == "Added."
    assert db.column("SELECT n FROM entries") == [1, 1]


def test_a_huge_result_is_capped_as_it_arrives(db, agent):
    model = agent([read(1, 5000), "Done."], tools=["document"], **SMALL)
    complete(db, start(db))
    assert len(model.requests) == 2
    assert model.requests[1].tokens < WINDOW / 3
    assert "ask for less" in model.requests[1].last.text
    assert db.value("SELECT content = document(1, 5000) FROM harness.artifacts")


@pytest.mark.parametrize("builtin", [False, True])
def test_the_results_of_one_reply_share_the_cap(db, agent, builtin):
    def many(request):
        name = re.search(r'artifact "(.*?)"', request.last.text)[1]
        pages = [Call("read_artifact", {"name": name, "offset": n * 9000}) for n in range(8)]
        return pages if builtin else [read(n * 500, 500) for n in range(8)]

    model = agent(with_summaries(in_order(read(1, 5000), many, "Done.")), **SMALL)
    complete(db, start(db))
    assert model.overflows == 0
    assert model.requests[-1].text.count("To go on, call read_artifact") >= 8


def test_paging_shows_every_byte_across_summaries(db, agent):
    pages = []

    def page_on(request):
        if not pages and "[Bytes" not in request.last.text:
            return read(1, 5000)
        page = re.search(
            r'(?s)(.*)\n\[Bytes \d+ to (\d+) of (\d+) of artifact "(.*?)"',
            request.last.text.rpartition("\nResult: ")[2],
        )
        pages.append(page[1])
        if page[2] == page[3]:
            return "Done."
        return Call("read_artifact", {"name": page[4], "offset": int(page[2])})

    model = agent(with_summaries(page_on), **SMALL)
    complete(db, start(db, LONG_RUN))
    assert "".join(pages) == db.value("SELECT document(1, 5000)")
    assert model.overflows == 0
    assert 0 < len(summaries(db)) <= len(pages) / 2


def test_a_prompt_that_cannot_shrink_fails_at_once(db, agent):
    model = agent(with_summaries("Done."), **SMALL)
    ended = reach(db, start(db, {"input": "word " * 10000}))
    assert (ended["status"], ended["reason_code"]) == ("failed", "context_overflow")
    assert len(model.requests) == 1


def test_summarising_stops_when_it_frees_nothing(db, agent):
    model = agent(with_summaries(in_order(Call("count"), overflow())))
    ended = reach(db, start(db))
    assert (ended["status"], ended["reason_code"]) == ("failed", "context_overflow")
    assert sum(map(asks_for_summary, model.requests)) == 1


def test_a_long_opening_is_not_summarised_at_every_turn(db, agent):
    """The instructions alone come near the window, and no summary can shorten them."""
    act = by_count(lambda n: Call("add", {"n": n}) if n < 10 else "Done.")
    model = agent(with_summaries(act), instructions="word " * 5600, tools=["add"], **SMALL)
    complete(db, start(db))
    assert model.overflows == 0
    assert len(summaries(db)) <= 2


def raw_member(request, key):
    """The bytes of a member of the request's body, as they were sent."""
    text = request.raw.decode()
    begin = text.index(f'"{key}":') + len(key) + 3
    return text[begin : json.JSONDecoder().raw_decode(text, begin)[1]]


@pytest.mark.parametrize("api", APIS)
def test_the_prefix_is_byte_stable_within_a_step(db, agent, api):
    turns = [
        Call("write_note", {"text": "A note."}),
        [Call("add", {"n": 1}), read(1, 5000)],
        Call("add_gated", {"n": 2}),
        '"wrong"',
        Call("count"),
        '"right"',
    ]
    model = agent(turns, api=api, signed=True)
    run = start(db, {"success_criteria": [{"text": "Is right", "jsonpath": '$ == "right"'}]})
    reach(db, run, "waiting_for_approval")
    db.execute("SELECT harness.define_tool('count', 'count_entries', description => 'New.')")
    define_agent(db, "agent", ["count"], "New instructions.")
    for pid in db.cluster.worker_pids("executor"):
        db.execute("SELECT pg_terminate_backend(%s, 10000)", (pid,))
    approve_next(db)
    complete(db, run)

    history = {"openai_responses": "input", "gemini": "contents"}.get(api, "messages")
    assert len(model.requests) == len(turns)
    for earlier, later in zip(model.requests, model.requests[1:], strict=False):
        assert raw_member(later, history).startswith(raw_member(earlier, history)[:-1])
        for key in {"system", "instructions", "systemInstruction", "tools"} & earlier.body.keys():
            assert raw_member(later, key) == raw_member(earlier, key)
