"""What is particular to Gemini's API, and to the clouds that serve another's."""

import psycopg
import pytest

from stub_model import Call, Raw


def test_forms_of_url_and_of_a_models_name(bench):
    origin = bench.stub.url.removesuffix("/v1")
    model = bench.model(["Done."], "gemini")
    bench.db.execute("SELECT harness.define_model('m', server => 'm', model => 'models/m')")
    for given, path in [
        ("", "/v1/models/m:streamGenerateContent?alt=sse"),
        ("/v1/", "/v1/models/m:streamGenerateContent?alt=sse"),
        ("/v1beta/models", "/v1beta/models/m:streamGenerateContent?alt=sse"),
        (
            "/a/v1beta/models/other:generateContent?b=1",
            "/a/v1beta/models/m:streamGenerateContent?b=1&alt=sse",
        ),
    ]:
        bench.db.execute(f"ALTER SERVER m OPTIONS (SET url '{origin}{given}')")
        assert bench.answer() == "Done."
        assert model.requests[-1].path == path


def test_a_models_name_stays_one_segment_of_the_path(bench):
    model = bench.model(["Done."], "gemini", model="a/b?c#d e")
    assert bench.answer() == "Done."
    assert model.requests[0].path == "/v1/models/a%2Fb%3Fc%23d%20e:streamGenerateContent?alt=sse"


@pytest.mark.parametrize("platform", ["vertex", "bedrock"])
def test_on_a_cloud_the_last_block_is_marked_for_the_cache(bench, platform):
    turns = [Call("ping"), Call("note", {"body": "a"}), "Done."]
    model = bench.model(turns, "anthropic", signed=True, server={"platform": platform})
    assert bench.answer() == "Done."
    for request in model.requests:
        assert "cache_control" in request.body["messages"][-1]["content"][-1]
        assert len(model.dialect.cache_marks(request.body)) == 3
    assert all(m.state for m in model.requests[-1].messages if m.role == "assistant")


def test_gemini_takes_options_as_its_clients_do(bench):
    options = {
        "temperature": 0,
        "thinking_config": {"thinkingLevel": "low"},
        "generation_config": {"top_p": 0.5},
        "tool_config": {"functionCallingConfig": {"mode": "AUTO"}},
    }
    model = bench.model(["Done."], "gemini", options=options, max_output_tokens=300)
    bench.answer()
    bench.answer(tools=[])
    with_tools, without = (request.body for request in model.requests)
    assert with_tools["generationConfig"] == {
        "temperature": 0,
        "thinkingConfig": {"thinkingLevel": "low"},
        "topP": 0.5,
        "maxOutputTokens": 300,
    }
    assert with_tools["toolConfig"] == options["tool_config"]
    assert "toolConfig" not in without


@pytest.mark.parametrize(
    "options",
    [
        {"generationConfig": {"maxOutputTokens": 9}},
        {"generation_config": {"candidate_count": 2}},
        {"system_instruction": {}},
        {"contents": []},
    ],
)
def test_no_option_of_gemini_replaces_what_the_harness_decides(bench, options):
    with pytest.raises(psycopg.Error, match="the harness decides"):
        bench.model(["Done."], "gemini", options=options)


def test_tools_whose_names_gemini_would_refuse(bench):
    names = ["3ds", "_3ds", "-x", "_x"]
    for name in names:
        bench.db.execute("SELECT harness.define_tool(%s, function => 'public.ping')", (name,))
    bench.model([lambda request: [Call(name) for name in request.tools], "Done."], "gemini")
    assert bench.answer(tools=names) == "Done."
    made = bench.db.column("SELECT tool FROM harness.actions WHERE status = 'confirmed'")
    assert sorted(made) == sorted(names)


def test_geminis_parts_go_back_as_they_came(bench):
    parts = [
        {"text": "Hm.", "thought": True},
        {"functionCall": {"name": "ping", "args": {}}, "thoughtSignature": "YQ=="},
        {"functionCall": {"name": "note", "args": {"body": "a"}}},
        {"text": "", "thoughtSignature": "Yg=="},
    ]
    candidate = {"content": {"parts": [*parts, {"text": ""}]}, "finishReason": "STOP"}
    model = bench.model([Raw({"candidates": [candidate]}), "Done."], "gemini")
    assert bench.answer() == "Done."
    turn, results = model.requests[1].body["contents"][-2:]
    assert turn == {"role": "model", "parts": parts}
    assert [part["functionResponse"]["name"] for part in results["parts"]] == ["ping", "note"]
