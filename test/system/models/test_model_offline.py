"""Models that are a script or a function, driven by the workers."""

import json

import pytest


def define_script(bench, *replies):
    bench.db.execute(
        "SELECT harness.define_model('m', replies => %s::jsonb)", (json.dumps(replies),)
    )


def define_function(bench, body):
    bench.db.execute(
        f"""CREATE FUNCTION model(request jsonb) RETURNS jsonb LANGUAGE plpgsql
                AS $$ BEGIN {body}; END $$;
            SELECT harness.define_model('m', function => 'public.model')"""
    )


def note(body):
    return {"tool": "note", "args": {"body": body}}


def test_each_run_gets_the_whole_script(bench):
    define_script(bench, note("a"), [note("b"), {"tool": "ping"}], "Done.")
    runs = [bench.run(), bench.run()]
    assert [(run["answer"], run["tool_calls"]) for run in runs] == [("Done.", 3)] * 2
    assert bench.notes() == ["a", "a", "b", "b"]
    assert runs[0]["tokens"] == runs[1]["tokens"] > 0


def test_a_script_that_runs_out_says_so(bench):
    define_script(bench, note("a"))
    run = bench.run()
    assert run["status"] == "failed"
    assert "the run needs reply 2, and the script has 1" in run["reason"]
    assert bench.model_calls()[-1]["attempts"] == 1


def test_a_function_speaks_chat_completions(bench):
    call = {"function": {"name": "note", "arguments": '{"body": "a"}'}}
    usage = {"prompt_tokens": 30, "completion_tokens": 3}
    completion = {"choices": [{"message": {"tool_calls": [call]}}], "usage": usage}
    define_function(
        bench,
        f"""IF request #>> '{{messages,-1,role}}' = 'user' THEN
                RETURN '{json.dumps(completion)}';
            END IF;
            RETURN jsonb_build_object('content', request::text)""",
    )
    request = json.loads(bench.answer())
    *_, turn, result = request["messages"]
    assert result["tool_call_id"] == turn["tool_calls"][0]["id"] != ""
    assert "noted a" in result["content"]
    assert {tool["function"]["name"] for tool in request["tools"]} >= {"note", "ping"}
    assert bench.model_calls()[0]["input_tokens"] == 30


@pytest.mark.parametrize(
    "body, reason",
    [
        ("RETURN NULL", "not a model's"),
        ("RETURN '[1]'", "not a model's"),
        ("""RETURN '{"error": {"code": 401, "message": "Who?"}}'""", "Who?"),
        ("RAISE 'Out of ideas.'", "Out of ideas."),
    ],
)
def test_a_function_that_fails_ends_its_run(bench, body, reason):
    define_function(bench, body)
    run = bench.run()
    assert run["status"] == "failed"
    assert reason in run["reason"]


@pytest.mark.parametrize(
    "text, tokens",
    [
        ("Refund the order", 5),
        ("1042 99.50", 10),
        ('{"id":[7]}', 9),
        ("Заказ 注文", 17),
        ("xkcdqrst", 6),
        ("aGVsbG8", 7),
    ],
)
def test_the_estimate_of_a_text(bench, text, tokens):
    define_script(bench, text)
    bench.answer()
    assert bench.model_calls()[0]["output_tokens"] == tokens
