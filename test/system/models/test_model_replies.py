"""Whatever a provider answers becomes the right record of that one model call."""

import json
import random
from decimal import Decimal

import psycopg
import pytest

from endpoint_support import wait_for_no_server
from model_bench import every_api
from stub_model import Call, Chunks, Error, Half, Raw, Reply, Usage, in_order
from stub_stream import random_cut, stream_of

ONE_ATTEMPT = {"max_retries": 0, "max_model_calls": 1}
CHAT, RESPONSES, ANTHROPIC, GEMINI = "openai_chat", "openai_responses", "anthropic", "gemini"
PRICE = {"input": 10, "output": 50, "cached_input": 1, "cache_write": 20}

# Gemini bills its thinking as output, but shows it only in total_tokens.
CASSETTE = "test_compatible_api_with_tool_calls_without_id.yaml"
CORRECTIONS = {f"{CASSETTE}#0": {"output_tokens": 74}, f"{CASSETTE}#1": {"output_tokens": 34}}

# All that the record of each run keeps of its one reply.
# Each case has a goal of its own, so the hashes of the requests differ.
RECORDS = """
    SELECT jsonb_build_array(c.status, c.detail::jsonb - 'sent_hash', c.input_tokens,
                             c.cached_tokens, c.cache_write_tokens, c.output_tokens,
                             m.content, m.tool_calls, m.native)
    FROM harness.call c LEFT JOIN harness.message m ON m.run_id = c.run_id AND m.call_id = c.id
                                                   AND m.role = 'assistant'
    WHERE c.kind = 'model' AND c.attempts > 0 ORDER BY c.run_id
"""


def outcomes(bench, api, answers):
    """Gives each answer to a run of its own, and returns what the record says of each."""

    def respond(request):
        return answers[int(request.text.partition("Case #")[2].partition(".")[0])]

    wait_for_no_server(bench.db)
    bench.model(respond, api)
    runs = [
        bench.start(tools=[], goal=f"Case #{number:03}.", budget=ONE_ATTEMPT)
        for number in range(len(answers))
    ]
    return [outcome(bench, run) for run in runs]


def outcome(bench, run):
    assert bench.wait(run)["finished_at"]
    call = bench.db.record(
        "SELECT * FROM harness.model_calls WHERE run_id = %s AND attempts > 0", (run,)
    )
    if call["reason_code"]:
        return {"error": call["reason_code"]}
    turn = bench.db.record(
        "SELECT content, tool_calls FROM harness.messages WHERE run_id = %s AND role = 'assistant'",
        (run,),
    )
    return {
        "text": turn["content"],
        "tool_calls": [
            {"name": entry["name"], "arguments": json.loads(entry["arguments"])}
            for entry in turn["tool_calls"] or []
        ],
        **{key: call[key] for key in ("input_tokens", "output_tokens", "finish")},
    }


@pytest.mark.parametrize(
    "api, file, count",
    [(CHAT, "chat", 143), (RESPONSES, "responses", 60), (ANTHROPIC, "messages", 60)],
)
def test_recorded_replies(bench, data_dir, api, file, count):
    with open(data_dir / "provider-replies" / f"{file}.jsonl", encoding="utf-8") as lines:
        cases = [json.loads(line) for line in lines]
    assert len(cases) == count
    # A provider refuses a request before it begins a stream.
    streamed = [number for number, case in enumerate(cases) if "error" not in case["expect"]]
    cut = random_cut(random.Random(file))
    streams = [b"".join(stream_of(api, cases[number]["body"], cut)) for number in streamed]
    answers = [Raw(case["body"], case["status"]) for case in cases]
    answers += [Chunks(cut(stream, most=30), gap=0.002) for stream in streams]
    found = outcomes(bench, api, answers)

    records = bench.db.column(RECORDS)
    for number, record in zip(streamed, records[count:], strict=True):
        assert record == records[number], cases[number]["source"]
    for case, got in zip(cases, found[:count], strict=True):
        correction = CORRECTIONS.get(case["source"].rpartition("/")[2], {})
        expected = case["expect"] | correction
        if expected.get("input_tokens") == 0:
            # No prompt is empty, so what the provider did not count is estimated.
            uncounted = [key for key in ("input_tokens", "output_tokens") if expected[key] == 0]
            assert all(got[key] > 0 for key in uncounted), case["source"]
            expected |= {key: got[key] for key in uncounted}
        assert got == expected, case["source"]


def test_output_that_was_counted_is_charged_although_the_input_was_not(bench):
    (got,) = outcomes(bench, CHAT, [Reply("Done.", usage=Usage(0, 700))])
    assert got["input_tokens"] > 0
    assert got["output_tokens"] == 700


def chat(finish="stop", **message):
    return {"choices": [{"message": {"role": "assistant", **message}, "finish_reason": finish}]}


def error(status=200, message="No.", **members):
    return Raw({"error": {"message": message, **members}}, status)


def candidate(reason, text="Half of"):
    return Raw({"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": reason}]})


def stopped(reason, *texts):
    content = [{"type": "text", "text": text} for text in texts]
    return Raw({"content": content, "stop_reason": reason})


OVERFLOWS = [
    "Input is too long for requested model.",
    "prompt tokens (9) exceed model maximum (8)",
    "The input (9 tokens) is longer than the model's context length (8 tokens).",
    "`inputs` tokens + `max_new_tokens` must be <= 8",
    "You passed 9 input tokens. However, the model's context length is only 8 tokens",
    "The number of tokens to keep is greater than the context length",
    "Your request exceeded model token limit: 8",
]

FAILURES = {
    CHAT: [
        (error(429, type="insufficient_quota"), "quota"),
        (error(429, code="project_spend_limit_exceeded"), "quota"),
        (error(402, code=402), "quota"),
        (error(429, "Insufficient balance or no resource package."), "quota"),
        (error(400, type="budget_exceeded"), "quota"),
        (error(503, "No available channel for model typo"), "not_found"),
        (error(498), "server_error"),
        (Raw(chat(2, content="Ha")), "unfinished"),
        (error(429, "Quota of the maximum prompt length a minute.", code="429"), "rate_limit"),
        (error(500), "server_error"),
        (error(503, "Loading model", type="unavailable_error"), "server_error"),
        (error(408), "timeout"),
        (error(409), "server_error"),
        (error(403), "auth"),
        (error(403, metadata={"reasons": ["violence"]}), "refused"),
        (error(400, code="content_filter"), "refused"),
        (error(400, type="exceed_context_size_error"), "context_overflow"),
        (error(400, "This model's Maximum Prompt Length is 5."), "context_overflow"),
        (Raw({"object": "error", "message": "maximum context length"}, 400), "context_overflow"),
        (Raw([{"error": {"message": "The input token count (9)"}}], 400), "context_overflow"),
        (Raw({"detail": [{"msg": "Extra inputs"}]}, 422), "invalid_request"),
        (error(code=429), "rate_limit"),
        (error(code=502), "server_error"),
        (error(code=401), "auth"),
        (Raw({"error": "model failed"}), "server_error"),
        (Raw({"choices": [{"message": {}, "error": {"code": 402}}]}), "quota"),
        (Raw(chat("error", content="Ha")), "server_error"),
        (Raw(chat("insufficient_system_resource")), "server_error"),
        (Raw(chat("content_filter", content="Ha")), "refused"),
        (Raw(chat(tool_calls=[{"function": {"name": "ping"}}] * 1001)), "reply_too_large"),
        (Raw({"choices": []}), "malformed"),
        (Raw({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}), "refused"),
        (Raw(chat("function_call_filter: MALFORMED_FUNCTION_CALL")), "tool_use_failed"),
        (Raw(chat("guardrail_intervened", content="Sorry.")), "refused"),
        (Raw(chat("abort", content="Half of")), "server_error"),
        (Raw(chat("repetition", content="Ha ha ha")), "unfinished"),
        (Raw(chat("time_limit", tool_calls=[{"function": {"name": "ping"}}])), "unfinished"),
        (error(400, code="cyber_policy"), "refused"),
        *((error(400, message), "context_overflow") for message in OVERFLOWS),
        (Raw({"choices": [{"message": "Hello."}]}), "malformed"),
    ],
    RESPONSES: [
        (error(429, code="credit_balance_exhausted"), "quota"),
        (
            Raw({"status": "failed", "output": [], "error": {"code": "server_error"}}),
            "server_error",
        ),
        (Raw({"status": "failed", "error": {"code": "rate_limit_exceeded"}}), "rate_limit"),
        (Raw({"status": "failed", "error": {"code": "invalid_prompt"}}), "invalid_request"),
        (Raw({"status": "in_progress", "output": []}), "server_error"),
        (Raw({"output": [], "incomplete_details": {"reason": "content_filter"}}), "refused"),
        (Raw({"output": "Hello."}), "malformed"),
        (Raw({"status": "failed", "error": {"code": "bio_policy"}}), "refused"),
        (Raw({"status": "failed", "error": {"code": "misalignment_policy_violation"}}), "refused"),
        (Raw({"status": "suspended", "output": []}), "unfinished"),
        (Raw({"output": [], "incomplete_details": {"reason": "steered"}}), "unfinished"),
    ],
    ANTHROPIC: [
        (error(529, type="overloaded_error"), "server_error"),
        (error(402, type="billing_error"), "quota"),
        (error(400, "Your credit balance is too low."), "quota"),
        (error(429, details={"error_code": "contract_spend_limit_reached"}), "quota"),
        (error(429, details={"error_code": "ramp_limit_exceeded"}), "rate_limit"),
        (error(413, type="request_too_large"), "context_overflow"),
        (error(type="overloaded_error"), "server_error"),
        (Raw({"content": [], "stop_reason": "schema_enforcement_failed"}), "malformed"),
        (stopped("server_timeout", "Half of"), "unfinished"),
        (stopped("model_context_window_exceeded"), "context_overflow"),
        (error(400, "You have reached your specified API usage limits."), "quota"),
        (error(400, "Output blocked by content filtering policy"), "refused"),
        (Raw({"message": OVERFLOWS[0]}, 400), "context_overflow"),
    ],
    GEMINI: [
        (Raw({"promptFeedback": {"blockReason": "OTHER"}}), "refused"),
        (Raw({"candidates": [{"finishReason": "PROHIBITED_CONTENT"}]}), "refused"),
        (candidate("RECITATION"), "refused"),
        (candidate("MALFORMED_FUNCTION_CALL"), "tool_use_failed"),
        (candidate("MALFORMED_RESPONSE"), "malformed"),
        (candidate("MISSING_THOUGHT_SIGNATURE"), "invalid_request"),
        (candidate("OTHER"), "unfinished"),
        (candidate(None), "unfinished"),
        (error(400, "API key not valid.", code=400), "auth"),
        (Raw({"candidates": []}), "malformed"),
    ],
}
NONSENSE = [b"", b"null", b"[]", b'{"choices": [', b"\xff\x00\xfe", b"[" * 100_000, b"<p>Hi</p>"]


@every_api
def test_failures_are_classified(bench, api):
    cases = FAILURES[api] + [(Raw(body), "malformed") for body in NONSENSE]
    found = outcomes(bench, api, [answer for answer, _ in cases])
    assert [got.get("error") for got in found] == [code for _, code in cases]


def test_variants_of_chat_completions(bench):
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Hi."}]
    padded, mistral, legacy, as_object = outcomes(
        bench,
        CHAT,
        [
            Raw("\n \n" + json.dumps(chat(content="Hi.") | {"error": None})),
            Raw(chat("model_length", content=parts)),
            Raw(chat("function_call", function_call={"name": "f", "arguments": '{"a": 1}'})),
            Raw(chat("", tool_calls=[{"function": {"name": "f", "arguments": {"a": 1}}}])),
        ],
    )
    assert (padded["text"], padded["finish"]) == ("Hi.", "stop")
    assert (mistral["text"], mistral["finish"]) == ("Hi.", "length")
    for got in legacy, as_object:
        assert got["tool_calls"] == [{"name": "f", "arguments": {"a": 1}}]
        assert got["finish"] == "tool_calls"


def test_other_servers_words_for_a_finished_reply(bench):
    found = outcomes(bench, CHAT, [Raw(chat(word, content="Hi.")) for word in ("eos", "STOP")])
    assert [got["finish"] for got in found] == ["stop", "stop"]


def test_a_cut_that_only_the_provider_behind_a_gateway_admits(bench):
    passed_on = chat(content="Half of")
    passed_on["choices"][0]["native_finish_reason"] = "MAX_TOKENS"
    assert outcomes(bench, CHAT, [Raw(passed_on)])[0]["finish"] == "length"


def test_a_cut_that_only_the_message_admits(bench):
    item = {
        "type": "message",
        "status": "incomplete",
        "content": [{"type": "output_text", "text": "Half of"}],
    }
    [got] = outcomes(bench, RESPONSES, [Raw({"status": "completed", "output": [item]})])
    assert got["finish"] == "length"


def test_the_words_before_a_lost_call_are_no_answer(bench):
    bench.model(in_order(Raw(chat("tool_calls", content="Let me look.")), "It is 4."), CHAT)
    assert bench.run()["answer"] == "It is 4."


def test_a_gateways_name_for_a_cache_write_is_charged(bench):
    usage = {
        "prompt_tokens": 100_000,
        "completion_tokens": 1,
        "cache_creation_input_tokens": 100_000,
    }
    bench.model(
        [Raw(chat(content="Done.") | {"usage": usage})], CHAT, price={"input": 2, "output": 0}
    )
    assert bench.run(budget={"max_tokens": 10**6})["cost"] == Decimal("0.25")


def test_a_reply_that_stopped_for_an_unknown_reason_is_asked_for_again(bench):
    bench.model(in_order(stopped("server_timeout", "Half of"), "Done."), ANTHROPIC)
    assert bench.answer() == "Done."


@every_api
def test_reasoning_that_uses_up_the_cap_ends_the_run_early_and_is_named(bench, api):
    model = bench.model(Reply(finish="length"), api, signed=True)
    run = bench.run()
    assert (run["status"], run["reason_code"]) == ("failed", "unusable_replies")
    assert "max_output_tokens" in run["reason"] and "reasoning effort" in run["reason"]
    _, second = model.requests
    assert "Think less" in second.last.text
    assert second.max_output_tokens == (8192 if api == CHAT else 16000)


def test_a_judge_whose_reasoning_uses_up_the_cap_is_named(bench):
    bench.model(["Done."])
    bench.model(Reply("<think>Hm", finish="length"), name="judge")
    bench.db.execute("SELECT harness.define_agent('judged', model => 'm', judge => 'judge')")
    contract = {"success_criteria": ["It is polite."], "budget": {"max_retries": 0}}
    bench.wait(bench.db.value("SELECT harness.start('judged', 'Go.', %s)", (contract,)))
    assert "max_output_tokens" in bench.db.column("SELECT c::text FROM harness.checks c")[0]


def test_the_providers_request_id_is_kept(bench):
    done = chat(content="Done.")
    answers = [
        Raw(done | {"id": "chatcmpl-1"}, headers={"X-Request-Id": "req_1"}),
        Error(400, headers={"request-id": "req_2"}),
        Raw(b"<html>", 403, {"x-amzn-RequestId": "req_3"}),
        Raw(done | {"responseId": "req_4"}),
        Raw(done, headers={"x-request-id": "x" * 5000}),
        Raw(done),
    ]
    outcomes(bench, CHAT, answers)
    query = "SELECT request_id FROM harness.model_calls WHERE attempts > 0 ORDER BY run_id"
    assert bench.db.column(query) == ["req_1", "req_2", "req_3", "req_4", "x" * 197 + "...", None]


def test_a_fallback_has_a_request_id_of_its_own(bench):
    bench.model(["Done."], name="spare")
    bench.model(Error(401, headers={"request-id": "req_1"}), fallback="spare")
    bench.answer()
    assert [call["request_id"] for call in bench.model_calls()] == ["req_1", None]


@pytest.mark.parametrize("options, cost", [({}, "0.25"), ({"cache_control": {"ttl": "1h"}}, "0.4")])
def test_a_cache_write_costs_more_than_input_by_default(bench, options, cost):
    reply = Reply("Done.", usage=Usage(100_000, 0, cache_write=100_000))
    bench.model([reply], ANTHROPIC, price={"input": 2, "output": 10}, options=options)
    assert bench.run(budget={"max_tokens": 10**6})["cost"] == Decimal(cost)


TIERS = [
    {"above": 2000, "input": 100, "output": 500},
    {"above": 1000, "input": 20, "output": 75, "cached_input": 2},
]


def test_a_long_prompt_pays_its_tier_for_every_token(bench):
    usages = [Usage(1000, 10), Usage(1001, 10, cached=900), Usage(2001, 10, cache_write=1000)]
    replies = in_order(*(Reply("Done.", usage=usage) for usage in usages))
    bench.model(replies, price=PRICE | {"tiers": TIERS})
    assert [bench.run()["cost"] * 10**6 for _ in usages] == [
        1000 * 10 + 10 * 50,
        101 * 20 + 900 * 2 + 10 * 75,
        1001 * 100 + 1000 * 125 + 10 * 500,
    ]


def test_a_long_prompt_is_held_at_its_tier(bench):
    flat = bench.model(["Done."], name="flat", price=PRICE)
    tiered = bench.model(["Done."], name="tiered", price=PRICE | {"tiers": TIERS})
    for model in flat, tiered:
        bench.run(model.name, goal="1 " * 2000, budget={"max_cost": 0.2})
    assert (len(flat.requests), len(tiered.requests)) == (1, 0)


@pytest.mark.parametrize(
    "tiers, complaint", [(TIERS[:1] * 2, "two tiers"), ([{"above": 5, "input": 1}], "output")]
)
def test_a_tier_is_checked(bench, tiers, complaint):
    with pytest.raises(psycopg.Error, match=complaint):
        bench.model(["Done."], price=PRICE | {"tiers": tiers})


@every_api
def test_cached_tokens_are_charged_once(bench, api):
    written = 0 if api == GEMINI else 40  # Gemini bills no writes
    usage = Usage(1000, 10, cached=900, cache_write=written)
    bench.model([Reply("Done.", usage=usage)], api, price=PRICE)
    run = bench.run()
    [call] = bench.model_calls()
    assert (call["input_tokens"], call["cached_tokens"], call["output_tokens"]) == (1000, 900, 10)
    millionths = (100 - written) * 10 + 900 * 1 + written * 20 + 10 * 50
    assert call["cost"] == run["cost"] == Decimal(millionths) / 10**6
    assert run["tokens"] == 1010


def test_more_cached_tokens_than_prompt_tokens(bench):
    bench.model([Reply("Done.", usage=Usage(100, 0, cached=5000))], price=PRICE)
    assert bench.run()["cost"] == Decimal("0.0001")


def test_anthropic_iterations_are_added_up(bench):
    part = {"input_tokens": 100, "output_tokens": 10}
    body = {
        "content": [{"type": "text", "text": "Done."}],
        "usage": part | {"iterations": [part] * 3},
    }
    bench.model([Raw(body)], ANTHROPIC)
    assert bench.run()["tokens"] == 330


@every_api
@pytest.mark.parametrize("usage", [False, Usage(-500, 5), Usage(5, -500), Usage(2**63 - 1, 2**62)])
def test_unusable_usage_is_charged_as_an_estimate(bench, api, usage):
    model = bench.model([Reply("Done.", usage=usage)], api, price=PRICE)
    run = bench.run()
    assert run["status"] == "completed"
    assert model.requests[0].tokens < run["tokens"] < 20_000
    assert run["cost"] > 0


@every_api
def test_a_refusal_ends_the_run_and_is_charged(bench, api):
    model = bench.model([Reply("I will not.", finish="refusal", usage=Usage(70, 7))], api)
    run = bench.run()
    assert (run["status"], run["tokens"], len(model.requests)) == ("failed", 77, 1)
    assert bench.model_calls()[0]["reason_code"] == "refused"


@every_api
def test_half_a_reply_is_charged_each_time(bench, api):
    model = bench.model(Half(Call("note", {"body": "half"})), api, max_output_tokens=100)
    run = bench.run(budget={"max_retries": 1})
    assert (run["status"], len(model.requests), bench.notes()) == ("failed", 2, [])
    assert bench.model_calls()[0]["reason_code"] == "server_error"
    assert run["tokens"] >= 2 * (model.requests[0].tokens + 100)


def test_a_lost_reply_is_charged_its_whole_hold(bench):
    bench.model(Half(), ANTHROPIC, price={"input": 4, "output": 0})
    run = bench.run(budget=ONE_ATTEMPT)
    assert run["cost"] * 10**6 == 5 * bench.model_calls()[0]["input_tokens"]


def test_a_refused_request_costs_nothing(bench):
    bench.model(Error(400), price=PRICE)
    run = bench.run()
    assert (run["status"], run["tokens"], run["cost"]) == ("failed", 0, 0)


def test_a_redirect_is_named(bench):
    bench.model(Raw("", 308, {"Location": "/v2/chat/completions?token=t0k3n"}))
    assert "redirects to /v2/chat/completions, " in bench.run()["reason"]


def test_an_html_error_page_is_quoted_as_text(bench):
    page = b"<html>\n<h1>502 Bad Gateway</h1>\xff\x00<hr>nginx" + b"<p>more</p>" * 10_000
    wait_for_no_server(bench.db)
    bench.model(Raw(page, 502, {"Content-Type": "text/html"}))
    assert bench.run(budget=ONE_ATTEMPT)["status"] == "failed"
    [call] = bench.model_calls()
    assert call["reason_code"] == "server_error"
    assert call["error"].startswith("HTTP 502: 502 Bad Gateway \ufffd nginx more")
    assert len(call["error"]) < 300


def test_a_huge_body_is_not_fetched_twice(bench):
    model = bench.model(Raw(chat(content="x" * 17 * 2**20)))
    assert bench.run()["status"] == "failed"
    assert (bench.model_calls()[0]["reason_code"], len(model.requests)) == ("reply_too_large", 1)


def test_invalid_utf8_is_replaced(bench):
    bench.model(Raw(b'{"choices": [{"message": {"content": "caf\xe9 \\ud800 \xf0\x9f\x90\x98"}}]}'))
    assert bench.answer() == "caf\ufffd \ufffd \U0001f418"
