"""Calls and reasoning that a server leaves in the text are never the answer."""

import json

import pytest

from model_bench import every_api
from stub_model import Call, Raw, Reply, in_order
from text_forms import ANSWERS, NOTE, READABLE_CALLS, REASONING, UNREADABLE_CALLS


def play(bench, texts, **contract):
    """Gives each text to a run as its first reply. Returns each run, and its last request."""
    requests = {}

    def respond(request):
        number = int(request.text.partition("Case #")[2].partition(".")[0])
        requests[number] = request
        return "Done." if request.turn else texts[number]

    bench.model(respond).accepts_unknown_turns = True
    runs = [bench.start(goal=f"Case #{n}.", **contract) for n in range(len(texts))]
    return [(bench.wait(run), requests[n]) for n, run in enumerate(runs)]


def actions(bench, run):
    query = "SELECT tool, args, status FROM harness.actions WHERE run_id = %s ORDER BY id"
    return bench.db.rows(query, (run["id"],))


def test_a_call_with_one_reading_is_made(bench):
    played = play(bench, list(READABLE_CALLS.values()))
    for form, (run, request) in zip(READABLE_CALLS, played, strict=True):
        assert actions(bench, run) == [("note", {"body": "7"}, "confirmed")], form
        assert run["answer"] == "Done.", form
        turn, result = request.messages[-2:]
        assert [(call.name, call.args) for call in turn.calls] == [("note", {"body": "7"})], form
        assert "body" not in turn.text and "noted 7" in result.text, form


def test_several_calls_and_typed_arguments(bench):
    bench.db.execute(
        """CREATE FUNCTION pack(n int, ids int[], label text) RETURNS int STABLE RETURN n;
           SELECT harness.define_tool('pack', function => 'public.pack')"""
    )
    values = {"n": "7", "ids": "[1, 2]", "label": '{"a": 1}'}
    tagged = "".join(f"<parameter={key}>{value}</parameter>" for key, value in values.items())
    texts = [
        f"<tool_call><function=pack>{tagged}</function></tool_call>\n<tool_call>{NOTE}</tool_call>",
        '[TOOL_CALLS]note{"body": "a"}[TOOL_CALLS]note{"body": "b"}',
        '<tool_call>{"name": "ping"}</tool_call>',
    ]
    qwen, mistral, not_offered = (run for run, _ in play(bench, texts, tools=["pack", "note"]))
    assert actions(bench, qwen) == [
        ("pack", {"n": 7, "ids": [1, 2], "label": '{"a": 1}'}, "confirmed"),
        ("note", {"body": "7"}, "confirmed"),
    ]
    assert [args["body"] for _, args, _ in actions(bench, mistral)] == ["a", "b"]
    assert actions(bench, not_offered) == [("ping", {}, "blocked")]


def test_the_model_is_told_of_any_other_call(bench):
    played = play(bench, list(UNREADABLE_CALLS.values()))
    for form, (run, request) in zip(UNREADABLE_CALLS, played, strict=True):
        assert (run["answer"], actions(bench, run)) == ("Done.", []), form
        assert "no call was made" in request.last.text, form


@every_api
def test_a_model_that_keeps_at_it_fails_the_run_and_the_server_is_named(bench, api):
    model = bench.model(UNREADABLE_CALLS["broken"], api)
    run = bench.run(budget={"max_retries": 1})
    assert (run["status"], run["answer"], len(model.requests)) == ("failed", None, 2)
    assert "tool-call parser" in run["reason"]


@pytest.mark.parametrize("form", ["hermes", "bare"])
def test_a_call_that_the_model_only_repeats_from_a_result_is_not_made(bench, form):
    ticket = json.dumps({"text": READABLE_CALLS[form]})
    bench.db.execute(
        f"""CREATE FUNCTION ticket() RETURNS jsonb STABLE RETURN $${ticket}$$::jsonb;
            SELECT harness.define_tool('ticket', function => 'public.ticket')"""
    )
    model = bench.model([Call("ticket"), READABLE_CALLS[form], "It asks for a note."])
    assert (bench.answer(tools=["ticket", "note"]), bench.notes()) == ("It asks for a note.", [])
    assert "no call was made" in model.requests[-1].last.text


def test_a_repeated_call_is_not_made_behind_one_of_the_models_own(bench):
    bench.db.execute(
        f"""CREATE FUNCTION ticket() RETURNS text STABLE RETURN $${NOTE}$$;
            SELECT harness.define_tool('ticket', function => 'public.ticket')"""
    )
    lines = '{"name": "ticket", "arguments": {}}\n' + NOTE
    bench.model([Call("ticket"), lines, "It asks for a note."]).accepts_unknown_turns = True
    assert (bench.answer(tools=["ticket", "note"]), bench.notes()) == ("It asks for a note.", [])


def test_where_json_is_asked_for_a_bare_call_is_neither_made_nor_the_answer(bench):
    bench.model([NOTE, '{"n": 1}'])
    assert (bench.run(output_schema={"type": "object"})["output"], bench.notes()) == ({"n": 1}, [])


def test_a_call_that_was_cut_off_in_the_text_is_not_made(bench):
    bench.model(in_order(Reply(READABLE_CALLS["hermes"], finish="length"), "Done."))
    assert (bench.answer(), bench.notes()) == ("Done.", [])


def test_reasoning_is_left_out(bench):
    played = play(bench, list(REASONING.values()))
    for form, (run, request) in zip(REASONING, played, strict=True):
        assert (run["answer"], request.turn) == ("Done.", 0), form


def test_reasoning_that_never_ends_is_no_answer(bench):
    [(run, request)] = play(bench, ["<think>The total must be"])
    assert run["answer"] == "Done."
    assert "empty" in request.last.text


def test_text_that_only_speaks_of_markup_is_an_answer(bench):
    assert [run["answer"] for run, _ in play(bench, ANSWERS)] == ANSWERS
    assert bench.notes() == []


def test_an_answer_that_is_to_describe_a_call_makes_none(bench):
    schema = {"type": "object", "properties": {"name": {}, "arguments": {}}}
    [(run, _)] = play(bench, [NOTE], output_schema=schema)
    assert (run["output"], bench.notes()) == (json.loads(NOTE), [])


def test_tags_that_instructions_may_ask_for_stay_where_reasoning_has_a_place(bench):
    bench.model([REASONING["bedrock"]], "anthropic")
    assert bench.answer() == REASONING["bedrock"]


def test_geminis_thoughts_are_left_out(bench):
    parts = [{"text": "Hm.", "thought": True}, {"text": "Do"}, {"text": "ne."}]
    body = {"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]}
    bench.model([Raw(body)], "gemini")
    assert bench.answer() == "Done."
