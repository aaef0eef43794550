"""What becomes of the calls in a model's replies, and of the run's own limits."""

import random
from datetime import timedelta

import pytest

from cluster import wait_until
from run_support import (
    actions,
    both_ways,
    by_workers,
    call,
    define_add,
    define_agent,
    define_tool,
    effects,
    ending,
    start,
    start_many,
    wait,
    wait_for_all,
)
from stub_model import Call, Error, Hold, Reply, Usage


def test_each_call_of_a_reply_has_its_own_outcome_in_order(db, stub):
    define_add(db)
    define_tool(db, "total()", "RETURN (SELECT sum(n) FROM effect);", "int", "STABLE")
    define_tool(db, "broken()", "PERFORM add(50); RAISE 'Out of stock.' USING HINT = 'Wait.';")
    define_tool(db, "sneaky()", "RETURN add(60);", traits="STABLE")
    define_tool(db, "odd()", "RETURN add(70);", "int", output_schema={"maximum": 9})
    define_tool(db, "banned()", "RETURN add(80);")
    calls = [
        (Call("add", {"n": 1}), "confirmed", None, "1"),
        (Call("total"), "confirmed", None, "1"),
        (Call("broken"), "failed", "tool_error", "Out of stock.\nHint: Wait."),
        (Call("sneaky"), "failed", "tool_error", "read-only"),
        (Call("odd"), "failed", "tool_error", "output schema"),
        (Call("banned"), "blocked", "scope", "forbids"),
        (Call("missing"), "failed", "unknown_tool", "The tools are"),
        (Call("add", {"n": "x"}), "failed", "invalid_arguments", "integer"),
        (Call("add", {}), "failed", "invalid_arguments", "n"),
        (Call("add", {"n": 1, "m": 2}), "failed", "invalid_arguments", "m"),
        (Call("add", "[1]"), "failed", "invalid_arguments", "JSON object"),
        (Call("add", {"n": 2}), "confirmed", None, "2"),
        (Call("total"), "confirmed", None, "3"),
    ]
    model = stub.define_model(db, "agent", [[made for made, *_ in calls], "Done."])
    define_agent(db)
    run = by_workers(db, forbidden_actions=["banned"])

    assert actions(db, run) == [(status, code) for _, status, code, _ in calls]
    for (*_, told), result in zip(calls, model.requests[1].results, strict=True):
        assert told in result.text
    assert effects(db) == [(run["id"], 1), (run["id"], 2)]


def test_only_tools_in_scope_are_offered_or_run(db, stub):
    for name, sources in [("a", ["crm"]), ("b", ["crm", "pay"]), ("c", None)]:
        define_tool(db, f"{name}()", "RETURN 'ran';", sources=sources)
    model = stub.define_model(db, "agent", [[Call(name) for name in "abc"], "Done."])
    define_agent(db)
    for contract, in_scope in [
        ({}, "abc"),
        ({"allowed_tools": ["b"]}, "b"),
        ({"allowed_tools": []}, ""),
        ({"allowed_tools": ["a", "b"], "forbidden_actions": ["a", "other"]}, "b"),
        ({"allowed_data_sources": ["crm"]}, "ac"),
    ]:
        run = by_workers(db, **contract)
        assert list(model.requests[-2].tools) == list(in_scope)
        assert actions(db, run) == [
            ("confirmed", None) if name in in_scope else ("blocked", "scope") for name in "abc"
        ]


def test_a_huge_result_is_shown_in_part_or_refused(db, stub):
    define_add(db)
    define_tool(db, "large(mb int)", "PERFORM add(mb); RETURN repeat('word ', mb * 210000);")
    define_tool(db, "deep()", "RETURN repeat('[', 900) || repeat(']', 900);", "jsonb")
    calls = [Call("large", {"mb": 1}), Call("large", {"mb": 17}), Call("deep")]
    model = stub.define_model(db, "agent", [calls, "Done."])
    define_agent(db)
    run = by_workers(db)

    assert run["status"] == "completed"
    assert actions(db, run, "status") == [("confirmed",), ("failed",), ("failed",)]
    assert effects(db) == [(run["id"], 1)]
    assert len(model.requests[1].raw) < 200_000
    assert db.value("SELECT length(content) FROM harness.artifacts") == 1_050_000


def test_large_values_survive_a_change_of_executor(db, cluster, stub):
    cluster.configure({"harness.executor_idle_timeout": "10ms"})
    large = random.Random(1).randbytes(20_000).hex()
    define_tool(db, "echo(word text)", "RETURN word;")
    answer = Hold(large)
    stub.define_model(db, "agent", [Call("echo", {"word": large}), answer, "Again."])
    define_agent(db, instructions=large)
    run = start(db, goal=large, input=large, thread_id="t")
    stub.wait_for_held()
    wait_until(lambda: not cluster.worker_pids("executor"))
    answer.release()
    assert wait(db, run)["answer"] == large
    assert db.rows("CALL harness.run('agent', 'Go.', '{\"thread_id\": \"t\"}')")[0][2] == "Again."


def test_conflicts_are_retried_without_asking_the_model_again(db, stub):
    db.execute("CREATE TABLE counter AS SELECT 0 AS n")
    body = """PERFORM pg_sleep(0.01) FROM counter; UPDATE counter SET n = n + 1;
              RETURN (SELECT n FROM counter);"""
    define_tool(db, "bump()", body, "int")
    model = stub.define_model(db, "agent", [Call("bump"), "Done."])
    define_agent(db, contract={"budget": {"max_retries": 0}})
    start_many(db, 60)
    assert wait_for_all(db) == {"completed": 60}
    assert db.column("SELECT result FROM harness.actions ORDER BY 1") == list(range(1, 61))
    assert len(model.requests) == 120


@pytest.mark.parametrize("error", ["serialization_failure", "deadlock_detected"])
def test_a_tool_that_always_reports_a_conflict_fails_in_the_end(db, error):
    define_tool(db, "contrary()", f"RAISE {error};", timeout=timedelta(milliseconds=300))
    define_agent(db, replies=[call("contrary"), "Done."])
    assert actions(db, by_workers(db), "status") == [("failed",)]


@pytest.mark.parametrize("cycle", [1, 2, 3])
def test_repetition_is_pointed_out_and_then_stopped(db, stub, cycle):
    define_tool(db, "look(n int)", "RETURN 'nothing';", traits="STABLE")
    model = stub.define_model(db, "agent", lambda r: Call("look", {"n": r.turn % cycle}))
    define_agent(db)
    run = by_workers(db)
    assert ending(run) == ("failed", "no_progress")
    assert '"look"' in run["reason"]
    warned = ["You have repeated" in request.last.text for request in model.requests]
    assert warned == [False] * (cycle + 2) + [True] * 2


@both_ways
def test_a_call_whose_result_changes_is_no_repetition(db, advance):
    db.execute("CREATE SEQUENCE progress")
    define_tool(db, "poll()", "RETURN nextval('progress');", repeatable=True)
    define_agent(db, replies=[*[call("poll")] * 8, "Done."])
    assert ending(advance(db)) == ("completed", None)
    assert db.rows("SELECT * FROM harness.messages WHERE content ~ 'You have repeated'") == []


@both_ways
def test_an_answer_is_held_to_the_output_schema(db, advance):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    define_agent(db, replies=["Seven.", '{"n": "7"}', '```json\n{"n": 7}\n```'])
    assert advance(db, output_schema=schema)["output"] == {"n": 7}
    run = advance(db, output_schema=schema, budget={"max_repairs": 1})
    assert (*ending(run), run["output"]) == ("failed", "checks_failed", None)


def test_each_limit_of_a_run_stops_it_until_a_retry_raises_it(db, stub):
    def respond(request):
        made = sum(result.text.isdigit() for result in request.results)
        calls = [Call("add", {"n": made})] if made < 10 else []
        usage = Usage(request.tokens, min(500, request.max_output_tokens))
        return Reply("" if calls else "Done.", calls, usage)

    define_add(db)
    stub.define_model(db, "agent", respond, price={"input": 1000, "output": 1000})
    define_agent(db)
    for key, limit, spent in [
        ("max_tokens", 3000, "tokens"),
        ("max_cost", 3, "cost"),
        ("max_tool_calls", 3, "tool_calls"),
        ("max_model_calls", 3, "tool_calls"),
    ]:
        run = by_workers(db, budget={key: limit})
        assert ending(run) == ("failed", "budget_exhausted")
        assert key in run["reason"]
        assert limit / 2 < run[spent] <= limit

        db.execute("SELECT harness.retry(%s, %s)", (run["id"], {key: limit * 100}))
        assert ending(wait(db, run["id"])) == ("completed", None)
        assert [n for run_id, n in effects(db) if run_id == run["id"]] == list(range(10)), key
    assert wait_for_all(db) == {"completed": 4}


def test_max_retries_bounds_the_attempts_of_a_model_call(db, stub):
    model = stub.define_model(db, "agent", [Error(500)])
    define_agent(db)
    assert ending(by_workers(db, budget={"max_retries": 1})) == ("failed", "server_error")
    assert len(model.requests) == 2


def test_a_model_sees_a_schemas_keys_in_the_order_given(db, stub):
    """jsonb would put the shorter key first."""
    schema = '{"type": "object", "properties": {"reasoning": {}, "answer": {}}}'
    define_tool(db, "conclude(reasoning text, answer text)", "RETURN '';", input_schema=schema)
    model = stub.define_model(db, "agent", ["Done."])
    define_agent(db)
    by_workers(db)
    [request] = model.requests
    assert list(request.tools["conclude"]["schema"]["properties"]) == ["reasoning", "answer"]


def test_repeated_keys_at_every_depth_hang_nothing(db, stub):
    define_tool(db, "take(value jsonb)", "RETURN value #>> array_fill('k'::text, '{60}');")
    value = '{"k": 0, "k": ' * 60 + '"last"' + "}" * 60
    stub.define_model(db, "agent", [Call("take", f'{{"value": {value}}}'), "Done."])
    define_agent(db)
    assert actions(db, by_workers(db), "status, result") == [("confirmed", "last")]
