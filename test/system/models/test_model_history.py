"""Every request is one that its provider accepts, whatever the model did before.

The stub fails a test whose history has lost or changed a call, a result or a signature.
"""

import pytest

from model_bench import Bench, every_api
from stub_model import API_KEY, APIS, Call, Error, Hold, Raw, Reply, in_order

CLOSED = {
    "type": "object",
    "properties": {"n": {"type": "integer"}},
    "required": ["n"],
    "additionalProperties": False,
}
OPEN = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}}}
EXOTIC = {"type": "object", "properties": {"n": {"not": {"const": 2}}}}


def note(body, id=None):
    return Call("note", {"body": body}, id)


@every_api
def test_a_conversation_with_calls(bench, api):
    turns = [Reply("Let me see.", [note("a"), Call("ping"), note("b")]), note("c"), "Done."]
    model = bench.model(turns, api, signed=True)
    assert bench.answer() == "Done."
    assert bench.notes() == ["a", "b", "c"]
    first, _, last = model.requests
    assert "You keep notes." in first.system
    assert first.tools["note"]["schema"]["required"] == ["body"]
    assert any(API_KEY in value for value in first.headers.values())
    assert ["noted a" in result.text for result in last.results] == [True, False, False, False]
    assert last.messages[: len(first.messages)] == first.messages
    assert (last.system, last.tools) == (first.system, first.tools)


@every_api
@pytest.mark.parametrize("id", ["call_0", ""])
def test_reused_and_missing_call_ids(bench, api, id):
    turns = [note("a", id), [note("b", id), note("c", id)], note("d", id), "Done."]
    model = bench.model(turns, api, signed=True)
    assert bench.answer() == "Done."
    assert bench.notes() == ["a", "b", "c", "d"]
    for body, result in zip("abcd", model.requests[-1].results, strict=True):
        assert f"noted {body}" in result.text


def test_signatures_survive_a_restart(make_cluster, stub):
    cluster = make_cluster()
    bench = Bench(cluster.create_database("signed"), stub)
    hold = Hold(note("b"))
    models = [bench.model([note("a"), hold, "Done."], api, api, signed=True) for api in APIS]
    runs = [bench.start(api) for api in APIS]
    stub.wait_for_held(len(APIS))
    cluster.restart("immediate")
    hold.release()
    bench.db = cluster.connect("signed")
    assert [bench.wait(run)["answer"] for run in runs] == ["Done."] * len(APIS)
    for model in models:
        before, after = model.requests[1:3]
        assert after.raw == before.raw
        assert all(m.state for m in model.requests[-1].messages if m.role == "assistant")


@every_api
def test_nul_is_replaced_and_its_spelling_is_not(bench, api):
    calls = [note("a\0b"), note("c\\u0000d"), Call("ping", {"k\0": 1})]
    bench.model([Reply("x\0y", calls), "e\0f \\u0000"], api)
    assert bench.answer() == "e\ufffdf \\u0000"
    assert bench.notes() == ["a\ufffdb", "c\\u0000d"]


@every_api
@pytest.mark.parametrize("arguments", ['{"body": "he', '{"body": "whole"}'])
def test_a_call_that_was_cut_off_is_not_run(bench, api, arguments):
    cut_off = Reply(calls=[Call("note", arguments)], finish="length")
    model = bench.model([cut_off, "Done."], api, signed=True)
    assert bench.answer() == "Done."
    assert bench.notes() == []
    assert "cut off" in model.requests[1].results[0].text


@every_api
@pytest.mark.parametrize("finish", [None, "length"])
def test_a_turn_of_nothing_but_reasoning_is_not_replayed(bench, api, finish):
    model = bench.model(in_order(Reply(finish=finish), note("a"), "Done."), api, signed=True)
    assert bench.answer() == "Done."
    assert [request.turn for request in model.requests] == [0, 0, 1]


@every_api
def test_bad_calls_go_back_to_the_model(bench, api):
    calls = [
        Call("ping", ""),
        Call("note", '```json\n{"body": "fenced"}\n```'),
        Call("note", "{'body': broken"),
        Call("note", "[1]"),
        Call("note", ""),
        Call("no.such tool!"),
        Call(""),
    ]
    model = bench.model([calls, "Done."], api)
    assert bench.answer() == "Done."
    assert bench.notes() == ["fenced"]
    statuses = bench.db.column("SELECT status FROM harness.actions ORDER BY id")
    assert [status == "confirmed" for status in statuses] == [True] * 2 + [False] * 5
    results = model.requests[1].results
    assert "JSON" in results[2].text
    assert "no.such tool!" in results[5].text
    assert api != "anthropic" or [r.is_error for r in results] == [False] * 2 + [True] * 5


def test_a_paused_turn_is_sent_back_to_be_continued(bench):
    model = bench.model([Reply("Searching.", finish="pause"), "Done."], "anthropic", signed=True)
    assert bench.answer() == "Done."
    assert (model.requests[1].last.role, model.requests[1].last.text) == ("assistant", "Searching.")


def test_chat_replays_provider_state_and_nothing_else(bench):
    function = {"name": "ping", "arguments": "{}"}
    call = {"id": "c1", "type": "function", "function": function, "x_seal": {"z": 1, "a": 2}}
    kept = {"role": "assistant", "content": "", "reasoning_details": [{"data": "b"}, {"data": "a"}]}
    sent = kept | {"refusal": None, "annotations": [], "tool_calls": [call | {"index": 0}]}
    model = bench.model([Raw({"choices": [{"message": sent}]}), "Done."])
    assert bench.answer() == "Done."
    assert model.requests[1].body["messages"][-2] == kept | {"tool_calls": [call]}
    assert b'{"z":1,"a":2}' in model.requests[1].raw


def thinking_turn(**members):
    call = {"id": "c1", "type": "function", "function": {"name": "ping", "arguments": "{}"}}
    return Raw({"choices": [{"message": {"role": "assistant", "tool_calls": [call], **members}}]})


def test_the_reasoning_of_vllm_and_ollama_is_sent_back(bench):
    details = [{"text": "So."}]
    turns = [
        thinking_turn(reasoning="Hm."),
        thinking_turn(reasoning="So.", reasoning_details=details),
    ]
    model = bench.model([*turns, "Done."])
    assert bench.answer() == "Done."
    sent = [m.state for m in model.requests[-1].messages if m.role == "assistant"]
    assert sent == [["Hm."], [details]]


def reasoning_sent(model):
    return [[bool(m.state) for m in r.messages if m.role == "assistant"] for r in model.requests]


@every_api
def test_reasoning_that_is_refused_is_left_out_and_later_reasoning_is_not(bench, api):
    refusal = Error(400, "It could not be verified.", "invalid_encrypted_content")
    spare = bench.model(["No."], name="spare")
    respond = in_order(note("a"), refusal, note("b"), "Done.")
    model = bench.model(respond, api, signed=True, fallback="spare")
    model.accepts_unknown_turns = True
    assert bench.answer(budget={"max_retries": 0, "max_model_calls": 3}) == "Done."
    assert (bench.notes(), spare.requests) == (["a", "b"], [])
    assert reasoning_sent(model) == [[], [True], [False], [False, True]]
    refused = bench.model_calls()[1]
    assert refused["reason_code"] == "replay_refused" and refusal.message in refused["error"]


def test_a_server_that_takes_no_reasoning_is_soon_sent_none(bench):
    def respond(request):
        if any(message.state for message in request.messages):
            return Error(400, "property 'reasoning' is unsupported")
        return note(str(request.turn)) if request.turn < 5 else "Done."

    model = bench.model(respond, signed=True)
    model.accepts_unknown_turns = True
    assert bench.answer() == "Done."
    assert sum(map(any, reasoning_sent(model))) == 2


@pytest.mark.parametrize("signed, requests", [(True, 3), (False, 2)])
def test_a_request_that_is_refused_for_another_cause_still_fails(bench, signed, requests):
    model = bench.model([note("a"), Error(400, "Bad option.")], signed=signed)
    model.accepts_unknown_turns = True
    run = bench.run()
    assert (run["reason_code"], len(model.requests)) == ("invalid_request", requests)


def test_anthropics_cache_is_shared_between_an_agents_runs(bench):
    model = bench.model(["Done."], "anthropic", options={"cache_control": {"ttl": "1h"}})
    bench.answer(goal="One.")
    bench.answer(goal="Two.")
    bench.answer(tools=[])
    one, two, single_turn = (request.body for request in model.requests)
    mark = {"type": "ephemeral", "ttl": "1h"}
    assert (one["tools"], one["system"]) == (two["tools"], two["system"])
    assert one["tools"][-1]["cache_control"] == one["system"][-1]["cache_control"] == mark
    assert model.dialect.cache_marks(single_turn) == [single_turn["system"][0]["cache_control"]]


def test_responses_leaves_out_reasoning_that_it_cannot_replay(bench):
    call = {"type": "function_call", "call_id": "c1", "name": "ping", "arguments": "{}"}
    bare = {"type": "reasoning", "id": "rs_1", "summary": []}
    output = [bare, call | {"id": "fc_1"}, bare | {"encrypted_content": "last"}]
    model = bench.model([Raw({"output": output}), "Done."], "openai_responses")
    assert bench.answer() == "Done."
    assert model.requests[1].body["input"][-2] == call
    assert b"rs_1" not in model.requests[1].raw


@pytest.mark.parametrize("api, other", list(zip(APIS, APIS[1:] + APIS[:1], strict=True)))
def test_a_fallback_takes_over_a_conversation(bench, api, other):
    spare = bench.model(in_order(note("c"), "Done."), other, "spare", signed=True)
    turns = [note("a", "functions.note:0"), Call("note", "{", "functions.note:0"), Error(401)]
    if api == "anthropic":
        turns[:2] = [note("a"), Call("note", "{")]
    bench.model(lambda request: turns[min(request.turn, 2)], api, signed=True, fallback="spare")
    assert bench.answer() == "Done."
    assert bench.notes() == ["a", "c"]
    assert len({result.call_id for result in spare.requests[-1].results}) == 3


def take_over(bench, **arguments):
    """The messages that a model gets after another one's call."""
    spare = bench.model(in_order("Done."), name="spare", **arguments)
    spare.accepts_unknown_turns = True
    bench.model([note("a"), Error(401)], fallback="spare")
    assert bench.answer() == "Done."
    return spare.requests[0].body["messages"]


def test_gemini_is_told_that_a_call_has_no_signature(bench):
    [call] = take_over(bench, model="gemini-3-pro")[-2]["tool_calls"]
    assert (
        call["extra_content"]["google"]["thought_signature"] == "skip_thought_signature_validator"
    )


def test_deepseek_gets_empty_reasoning(bench):
    messages = take_over(bench, server={"url": f"{bench.stub.url}/deepseek"})
    assert messages[-2]["reasoning_content"] == ""


def test_mistral_gets_no_user_message_straight_after_a_result(bench):
    model = bench.model(Call("ping"), model="mistral-large")
    model.accepts_unknown_turns = True
    bench.run()  # the repetition earns it a notice
    roles = " ".join(message.role for message in model.requests[-1].messages)
    assert "tool assistant user" in roles
    assert "tool user" not in roles


@every_api
def test_signed_turns_stay_valid_across_summaries(bench, api):
    bodies = (f"{number} " + "word " * 150 for number in range(30))

    def respond(request):
        if not request.tools:
            return "Notes were taken."
        body = next(bodies, None)
        return note(body) if body else "Done."

    model = bench.model(respond, api, window=8000, signed=True, context_tokens=8000)
    assert bench.answer(budget={"max_tokens": 10**6, "max_model_calls": 100}) == "Done."
    assert (len(bench.notes()), model.overflows) == (30, 0)
    assert sum(not request.tools for request in model.requests) >= 2


@pytest.mark.parametrize("api", [api for api in APIS if api != "gemini"])
def test_options_are_laid_over_the_request(bench, api):
    options = {"top_p": 0.5, "tool_choice": "auto", "metadata": {"team": "a"}}
    model = bench.model(["Done."], api, options=options, max_output_tokens=300)
    bench.answer()
    bench.answer(tools=[])
    with_tools, without = model.requests
    assert {key: with_tools.body[key] for key in options} == options
    assert ("tool_choice" in without.body) == ("tools" in without.body)
    assert with_tools.max_output_tokens == 300


def test_defaults_that_options_can_change(bench):
    options = {"cache_control": {"ttl": "1h"}}
    models = [
        bench.model(["Done."], "anthropic", "a"),
        bench.model(["Done."], "anthropic", "b", options=options),
        bench.model(["Done."], "anthropic", "c", options={"cache_control": None}),
        bench.model(["Done."], "openai_responses", "d", options={"reasoning": {"effort": "low"}}),
    ]
    for model in models:
        bench.answer(model.name)
    a, b, _, d = (model.requests[0].body for model in models)
    assert a["cache_control"] == {"type": "ephemeral"}
    assert b["cache_control"] == {"type": "ephemeral", "ttl": "1h"}
    assert b"cache_control" not in models[2].requests[0].raw
    assert (d["store"], d["include"]) == (False, ["reasoning.encrypted_content"])


@pytest.mark.parametrize("cap, budget", [(8000, 4000), (3000, 1500), (1000, None)])
def test_a_thinking_budget_stays_below_the_cap(bench, cap, budget):
    options = {"thinking": {"type": "enabled", "budget_tokens": 4000}}
    model = bench.model(["Done."], "anthropic", options=options, max_output_tokens=cap)
    bench.answer()
    assert model.requests[0].body.get("thinking", {}).get("budget_tokens") == budget


def output_format(request):
    body = request.body
    if schema := body.get("generationConfig", {}).get("responseJsonSchema"):
        return {"schema": schema}
    holder = body.get("text") or body.get("output_config") or {}
    return body.get("response_format", {}).get("json_schema") or holder.get("format")


@every_api
def test_an_output_schema_is_sent_only_where_it_is_safe(bench, api):
    plain = bench.model(['{"n": 1}'], api, "plain")
    model = bench.model(['```json\n{"n": 1}\n```'], api, options={"structured_output": True})
    bench.answer("plain", tools=[], output_schema=CLOSED)
    bench.answer(output_schema=CLOSED)
    for schema in CLOSED, OPEN, EXOTIC:
        assert bench.run(tools=[], output_schema=schema)["output"] == {"n": 1}

    with_tools, closed, loose, exotic = map(output_format, model.requests)
    assert output_format(plain.requests[0]) is with_tools is exotic is None
    assert closed["schema"] == CLOSED
    if api == "anthropic":
        assert loose is None
    elif api == "gemini":
        assert loose["schema"] == OPEN
    else:
        assert (closed["strict"], loose["strict"]) == (True, False)
    assert "structured_output" not in model.requests[0].body


def test_reasoning_in_the_text_is_no_part_of_the_answer(bench):
    def message(phase, text):
        part = {"type": "output_text", "text": text}
        return {"type": "message", "role": "assistant", "phase": phase, "content": [part]}

    output = [message("commentary", "Counting."), message("final_answer", '{"n": 1}')]
    bench.model([Raw({"output": output})], "openai_responses", "commentary")
    bench.model(['<think>Is it {"n": 2}?</think>\n{"n": 1}'], name="inline")
    for name in "commentary", "inline":
        assert bench.run(name, output_schema=CLOSED)["output"] == {"n": 1}
