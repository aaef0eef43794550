"""Traces over OTLP/HTTP, as OpenTelemetry's own protocol definitions parse them."""

import json

import pytest

from books_service import Reply
from cluster import wait_until
from mcp_client import create_server
from mcp_mock import HANDSHAKE, Mock
from receivers import attributes, define_hook, define_server, parse_spans, settled
from refund_desk import open_desk, pending
from run_support import by_workers, call, define, define_add, define_agent, define_tool, start, wait
from stub_model import Call, Error, Hold, Usage, in_order
from stub_model import Reply as ModelReply

TRACES = "/v1/traces"
TRACE_ID, CALLER = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
TRACEPARENT = f"00-{TRACE_ID}-{CALLER}-01"
INTERNAL, CLIENT, ERROR = 1, 3, 2


@pytest.fixture(autouse=True)
def collector(db, books):
    books.route("POST", TRACES, lambda _: {})
    define_server(db, "otlp", books.url, api_key="ingest-7c41d09e")
    define_hook(db, "otlp")


def exported(db, books, runs=1):
    """All spans, once so many runs have ended, having checked that they form trees."""
    assert {delivery["status"] for delivery in settled(db, runs)} == {"delivered"}
    spans = [span for r in books.effects if r.path == TRACES for span in parse_spans(r.body)]
    by_id = {span.span_id: span for span in spans}
    assert len(by_id) == len(spans)
    for span in spans:
        assert span.start_time_unix_nano <= span.end_time_unix_nano
        if span.parent_span_id not in ("", CALLER):
            assert by_id[span.parent_span_id].trace_id == span.trace_id
    return spans


def tree(spans, parent=""):
    """The names below that span, in order of time: "name", or ("name", [those below it])."""
    names = []
    for span in sorted(spans, key=lambda span: span.start_time_unix_nano):
        if span.parent_span_id == parent:
            below = tree(spans, span.span_id)
            names.append((span.name, below) if below else span.name)
    return names


def named(spans, name):
    return [span for span in spans if span.name == name]


def test_run_with_a_retry_an_approval_and_a_check(db, stub, books):
    change = Call("change_plan", {"customer_id": 5, "new_plan": "annual"})
    replies = in_order(
        Error(429, headers={"Retry-After": "0"}),
        ModelReply("", [change], Usage(120, 30, cached=100, cache_write=5)),
        "Done.",
    )
    price = {"input": 1000000, "output": 1000000}
    open_desk(db, stub, replies, api="anthropic", model="big-1", price=price)
    criteria = [{"text": "Clean", "no_pii": True}]
    run = start(db, "desk", thread_id="th", tenant_id="acme", success_criteria=criteria)
    db.execute("SELECT harness.approve(%s)", (pending(db)["id"],))
    row = wait(db, run)
    spans = exported(db, books)

    calls = ["chat big-1", "wait action", "execute_tool change_plan", "chat big-1", "check no_pii"]
    assert tree(spans) == [("invoke_agent desk", calls)]
    root, chat, tool, waited, _, check = spans
    assert books.requests[0].headers["authorization"] == "Bearer ingest-7c41d09e"
    assert root.resource["service.name"] == "harness"
    assert root.start_time_unix_nano / 1e9 == pytest.approx(row["created_at"].timestamp(), abs=1e-5)
    assert root.end_time_unix_nano / 1e9 == pytest.approx(row["finished_at"].timestamp(), abs=1e-5)
    assert (root.kind, chat.kind, tool.kind) == (INTERNAL, CLIENT, INTERNAL)
    assert (root["gen_ai.agent.name"], root["harness.tenant.id"]) == ("desk", "acme")
    assert attributes(chat) == {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "anthropic",
        "gen_ai.request.model": "big-1",
        "gen_ai.conversation.id": "th",
        "gen_ai.response.finish_reasons": ["tool_calls"],
        "gen_ai.usage.input_tokens": 120,
        "gen_ai.usage.output_tokens": 30,
        "gen_ai.usage.cache_read.input_tokens": 100,
        "gen_ai.usage.cache_write.input_tokens": 5,
        "gen_ai.usage.cache_creation.input_tokens": 5,
        "server.address": "127.0.0.1",
        "server.port": int(stub.url.split(":")[2].split("/")[0]),
        "harness.run.id": run,
        "harness.call.id": db.value("SELECT min(id) FROM harness.model_calls"),
        "harness.call.kind": "model",
        "harness.call.purpose": "act",
        "harness.call.attempts": 2,
        "harness.model": "m",
        "harness.status": "confirmed",
        "harness.cost": 151.25,
    }
    [setback] = chat.events
    assert attributes(setback) == {"harness.reason_code": "rate_limit"}
    assert tool["gen_ai.tool.name"] == "change_plan"
    assert tool["gen_ai.tool.call.id"] == db.value(
        "SELECT tool_calls -> 0 ->> 'id' FROM harness.messages WHERE tool_calls IS NOT NULL"
    )
    assert (waited["harness.status"], check["harness.check.verdict"]) == ("approved", "pass")
    assert not any(span.status.code for span in spans)


@pytest.mark.parametrize("content", [False, True])
def test_content_only_on_request(db, books, content):
    define_hook(db, "otlp", content=content)
    define_tool(db, "echo(said text)", "RETURN said || ' hush-result';")
    define_tool(db, "fail()", "RAISE 'hush-error';")
    calls = [call("echo", said='hush-"é"\n'), call("fail")]
    define_agent(db, replies=[calls, "hush-answer"], instructions="hush-instructions")
    criteria = [{"text": "hush-criterion", "no_pii": True}]
    plan = [{"id": "only", "step": "hush-title"}]
    by_workers(db, goal="hush-goal", success_criteria=criteria, plan=plan, input="hush-input")
    spans = exported(db, books)
    [echo], [failed] = named(spans, "execute_tool echo"), named(spans, "execute_tool fail")

    assert (failed.status.code, failed["error.type"]) == (ERROR, failed["harness.reason_code"])
    if not content:
        assert b"hush" not in books.requests[0].body
        return
    assert "hush-error" in failed.status.message
    assert json.loads(echo["gen_ai.tool.call.arguments"]) == calls[0]["args"]
    assert echo["gen_ai.tool.call.result"] == 'hush-"é"\n hush-result'
    assert "hush-instructions" in spans[0]["gen_ai.system_instructions"]
    assert json.loads(spans[0]["gen_ai.input.messages"]) == [
        {"role": "user", "parts": [{"type": "text", "content": "hush-goal"}]}
    ]
    first, second = named(spans, "chat agent")
    [asked] = json.loads(first["gen_ai.output.messages"])
    ids = [echo["gen_ai.tool.call.id"], failed["gen_ai.tool.call.id"]]
    assert asked["parts"][0] == {
        "type": "tool_call",
        "id": ids[0],
        "name": "echo",
        "arguments": calls[0]["args"],
    }
    results = json.loads(second["gen_ai.input.messages"])
    assert [(result["role"], result["parts"][0]["id"]) for result in results] == [
        ("tool", ids[0]),
        ("tool", ids[1]),
    ]
    assert "hush-answer" in second["gen_ai.output.messages"]


@pytest.mark.parametrize("traceparent", [None, TRACEPARENT])
def test_steps_and_other_runs_nest(db, books, traceparent):
    define_agent(db, "helper", ["Helped."])
    define(db, "tool", "ask", agent="helper", risk="low")
    define_tool(db, "spawn()", "RETURN harness.start('helper', 'Aside.');")
    define_agent(db, replies=[[call("ask", goal="Help.")], [call("spawn")], "Done."])
    plan = [{"id": "a", "step": "Part a", "agent": "helper"}, {"id": "b", "step": "Part b"}]
    by_workers(db, plan=plan, traceparent=traceparent)
    spans = exported(db, books, runs=4)

    helper = ("invoke_agent helper", ["chat helper"])
    chat = "chat agent"
    own = [chat, ("execute_tool ask", [helper]), chat, "execute_tool spawn", chat]
    steps = [("step a", [("delegate helper", [helper])]), ("step b", own), helper]
    assert tree(spans, CALLER if traceparent else "") == [("invoke_agent agent", steps)]
    [trace_id] = {span.trace_id for span in spans}
    assert (trace_id == TRACE_ID) == bool(traceparent)


def test_traceparent_goes_out_with_the_calls_own_span(db, stub, books):
    mcp = Mock(HANDSHAKE)
    mcp.add("remote")
    create_server(db, mcp.url)
    define(db, "tool", "remote", server="srv", description="A tool.", risk="low")
    books.define_server(db, "api")
    books.route("POST", "/pay", lambda _: {})
    define(db, "tool", "pay", server="api", path="/pay", risk="low")
    model = stub.define_model(db, "agent", [Call("pay", {}), Call("remote", {}), "Done."])
    define_agent(db)
    for traceparent in (TRACEPARENT, TRACEPARENT[:-2] + "fe", None):
        assert by_workers(db, traceparent=traceparent)["status"] == "completed"
    spans = exported(db, books, runs=3)
    mcp.close()

    sent = {
        "chat agent": [request.headers.get("traceparent") for request in model.requests[::3]],
        "execute_tool pay": [
            r.headers.get("traceparent") for r in books.effects if r.path == "/pay"
        ],
        "execute_tool remote": [made.params["_meta"].get("traceparent") for made in mcp.calls],
    }
    for name, (sampled, unsampled, untraced) in sent.items():
        own = next(span for span in named(spans, name) if span.trace_id == TRACE_ID)
        assert sampled == f"00-{TRACE_ID}-{own.span_id}-01"
        assert unsampled.startswith(f"00-{TRACE_ID}-") and unsampled.endswith("-02")
        assert untraced is None
    assert len(named(spans, "invoke_agent agent")) == 2
    assert mcp.log.count("initialize") == 1 and not mcp.violations


def test_which_traceparents_are_joined(db, books):
    valid = [f"00-{TRACE_ID}-{CALLER}-09", f" {TRACEPARENT} ", f"cc-{TRACE_ID}-{CALLER}-01-more"]
    invalid = [
        "",
        "00",
        "00-",
        TRACEPARENT.upper(),
        TRACEPARENT[:-1],
        TRACEPARENT + "0",
        TRACEPARENT + "-",
        TRACEPARENT + "-more",
        TRACEPARENT + "\r\nX-Other: 1",
        f"ff-{TRACE_ID}-{CALLER}-01",
        f"cc-{TRACE_ID}-{CALLER}-01.more",
        f"00-{'0' * 32}-{CALLER}-01",
        f"00-{TRACE_ID}-{'0' * 16}-00",
        f"00-{CALLER}-01",
    ]
    define_agent(db, replies=["Done."])
    given = {start(db, traceparent=text): text for text in valid + invalid}
    roots = named(exported(db, books, len(given)), "invoke_agent agent")

    joined = [given[span["harness.run.id"]] for span in roots if span.trace_id == TRACE_ID]
    assert sorted(joined) == sorted(valid)
    assert len({span.trace_id for span in roots if not span.parent_span_id}) == len(invalid)


def test_each_try_of_a_retried_run_has_its_own_spans(db, stub, books):
    define_add(db)
    stub.define_model(db, "agent", in_order("A.", Error(400), Call("add", {"n": 1}), "Done."))
    define_agent(db)
    books.next("POST", TRACES, Reply(status=503, headers={"Retry-After": "1"}))
    run = by_workers(db, plan=[{"id": "a", "step": "A"}, {"id": "b", "step": "B"}])["id"]
    wait_until(lambda: books.requests)
    db.execute("SELECT harness.retry(%s)", (run,))
    assert wait(db, run)["status"] == "completed"
    spans = exported(db, books, runs=2)

    chat = "chat agent"
    assert tree(spans) == [
        ("invoke_agent agent", [("step a", [chat]), ("step b", [chat])]),
        ("invoke_agent agent", [("step b", [chat, "execute_tool add", chat])]),
    ]
    assert len({span.trace_id for span in spans}) == 1
    failed = sorted(span.name for span in spans if span.status.code == ERROR)
    assert failed == [chat, "invoke_agent agent", "step b"]
    assert books.requests[0].body in [request.body for request in books.effects]


def test_long_run_fits_in_one_request(db, books):
    define_hook(db, "otlp", content=True)
    define_tool(db, "read(n int)", "RETURN repeat('é', 3000);", traits="STABLE")
    replies = [[call("read", n=100 * turn + n) for n in range(100)] for turn in range(21)]
    define_agent(db, replies=[*replies, "Done."])
    by_workers(db, budget={"max_tool_calls": 3000, "max_tokens": 10**9})
    root, *calls = exported(db, books)

    assert db.value("SELECT status FROM harness.runs") == "completed"
    assert (len(calls), root["harness.run.omitted_calls"]) == (2000, 122)
    assert "Done." in calls[-1]["gen_ai.output.messages"]
    assert calls[1]["gen_ai.tool.call.result"].endswith("é...")
    assert len(json.loads(calls[-1]["gen_ai.input.messages"])) == 100
    assert len(books.requests[0].body) < 4 * 1024 * 1024


@pytest.mark.parametrize("ending", ["RETURN 'Slept.'", "RAISE 'Overslept.'"])
def test_span_covers_the_tools_own_time(db, books, ending):
    define_tool(db, "slow()", f"PERFORM pg_sleep(0.05); {ending};")
    define_agent(db, replies=[[call("slow")], "Done."])
    by_workers(db)
    [span] = named(exported(db, books), "execute_tool slow")
    assert span.end_time_unix_nano - span.start_time_unix_nano >= 50e6


def test_withheld_result_is_not_sent(db, books):
    define_hook(db, "otlp", content=True)
    books.define_server(db, "api")
    books.route("GET", "/page", lambda _: {"text": "hush"})
    define(db, "tool", "fetch", server="api", path="/page", method="GET")
    db.execute("CREATE FUNCTION never(result jsonb) RETURNS boolean STABLE RETURN false")
    define(db, "guard", "never", function="never", stage="after")
    define_agent(db, replies=[[call("fetch")], "Done."])
    by_workers(db)

    calls = ["chat agent", "execute_tool fetch", "admit", "chat agent"]
    assert tree(exported(db, books)) == [("invoke_agent agent", calls)]
    assert b"hush" not in books.effects[0].body


def test_runs_of_one_id_in_two_databases_differ(db, books):
    other = db.cluster.create_database("other")
    define_server(other, "otlp", books.url)
    define_hook(other, "otlp")
    for database in (db, other):
        define_agent(database, replies=["Done."])
        by_workers(database)
        settled(database)
    first, second = named(exported(db, books), "invoke_agent agent")

    assert first["harness.run.id"] == second["harness.run.id"]
    assert first.trace_id != second.trace_id
    assert second.resource["db.namespace"] == "other"


def test_lone_call(db, books):
    define_add(db)
    db.execute("SELECT harness.call_tool('add', %s, %s)", ({"n": 1}, {"traceparent": TRACEPARENT}))
    assert tree(exported(db, books), CALLER) == [("call_tool", ["execute_tool add"])]


def test_which_replies_are_final(db, books):
    define_agent(db, replies=["Done."])
    rejected = {"partialSuccess": {"rejectedSpans": "1", "errorMessage": "Too old."}}
    cases = [
        *(([Reply(status=status)], ("delivered", 2)) for status in (429, 502, 503, 504)),
        ([Reply(status=500)], ("failed", 1)),
        ([Reply({"partialSuccess": {"errorMessage": "A warning."}})], ("delivered", 1)),
        ([Reply(b"\xff")], ("delivered", 1)),
        ([Reply(rejected)], ("failed", 1)),
    ]
    for count, (replies, expected) in enumerate(cases, 1):
        books.next("POST", TRACES, *replies)
        by_workers(db)
        delivery = settled(db, count)[-1]
        assert (delivery["status"], delivery["attempts"]) == expected
    assert delivery["error"] == "The receiver rejected 1 of the spans: Too old."


@pytest.mark.parametrize(
    "api, host, provider",
    [
        ("gemini", None, "gcp.gemini"),
        ("anthropic", "us-east5-aiplatform.googleapis.com", "gcp.vertex_ai"),
        ("anthropic", "bedrock-runtime.us-east-1.amazonaws.com", "aws.bedrock"),
        ("openai_chat", "shop.openai.azure.us", "azure.ai.openai"),
    ],
)
def test_the_provider_is_named_by_its_host(db, stub, books, api, host, provider):
    """The address changes when the only request has been made, and no other can be."""
    hold = Hold()
    stub.define_model(db, "m", hold, api)
    db.execute("SELECT harness.define_agent('a', model => 'm')")
    start(db.create_role("alice", "run"), "a")
    stub.wait_for_held()
    db.execute("REVOKE USAGE ON FOREIGN SERVER m FROM PUBLIC")
    if host:
        db.execute(f"ALTER SERVER m OPTIONS (SET url 'https://{host}')")
    hold.release()
    [chat] = named(exported(db, books), "chat m")
    assert chat["gen_ai.provider.name"] == provider
