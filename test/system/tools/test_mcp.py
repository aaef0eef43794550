"""The MCP client and import_tools, through the workers, against strict servers of both eras."""

import json
import re
import threading

import psycopg
import pytest

from cluster import wait_until
from mcp_client import actions, call, create_server, import_tools, start
from mcp_mock import HANDSHAKE, PATIENCE, STATELESS, Mock, text, unwrap
from run_support import holding
from stub_model import Call

HELLO = ["server/discover", "initialize", "notifications/initialized"]
both_eras = pytest.mark.parametrize("mock", [HANDSHAKE, STATELESS], indirect=True)
stateless = pytest.mark.parametrize("mock", [STATELESS], indirect=True)


@pytest.fixture
def mock(request, db):
    server = Mock(getattr(request, "param", HANDSHAKE))
    create_server(db, server.url)
    dispatchers = wait_until(lambda: db.cluster.worker_pids("dispatcher"))
    yield server
    server.close()
    assert not server.violations, "\n".join(server.violations)
    assert db.cluster.worker_pids("dispatcher") == dispatchers
    assert "could not process" not in db.cluster.log()


def define(db, mock, name, function=lambda _: text("ok"), timeout=None):
    """A tool that the client knows with no word to the server."""
    mock.add(name, function)
    db.execute(
        """SELECT harness.define_tool(%s, server => 'srv', description => 'A tool.',
                                      risk => 'low', timeout => %s::interval)""",
        (name, timeout),
    )


def outcome(action):
    return action["status"], action["reason_code"]


@both_eras
@pytest.mark.parametrize("streams", [False, True])
def test_results(db, mock, streams):
    mock.streams = streams
    image = {"type": "image", "mimeType": "image/png", "data": "AAAA"}
    schema = {"type": "object", "required": ["n"]}
    mock.add("files.echo", lambda x: text(x.args["say"] + "\0"))
    mock.add("typed", lambda x: text("copy", structuredContent=x.args), outputSchema=schema)
    mock.add("picture", lambda _: {"content": [image]})
    mock.add("fails", lambda _: text("No such order.", isError=True))
    import_tools(db)

    calls = [("files_echo", {"say": "é 世 😀"}), ("typed", {"n": 1}), ("typed", {"m": 1})]
    echo, typed, mistyped, picture, fails = actions(
        db, start(db, [*calls, ("picture", {}), ("fails", {})], retries=3)
    )

    assert (echo["status"], echo["result"]) == ("confirmed", "é 世 😀\ufffd")
    assert typed["result"] == {"n": 1}
    assert (outcome(mistyped), mistyped["result"]) == (("confirmed", "invalid_result"), None)
    assert picture["result"] == [{"type": "image", "mimeType": "image/png", "omitted": True}]
    assert (outcome(fails), fails["reason"]) == (("failed", "tool_error"), "No such order.")
    hello = HELLO if mock.version == HANDSHAKE else HELLO[:1]
    assert mock.log == [*hello, "tools/list", *["tools/call"] * 5]


def test_the_model_reads_text_that_adds_to_a_structured_result(db, mock, stub):
    define(db, mock, "t", lambda x: text(x.args["say"], structuredContent={"n": 1}))
    calls = [Call("t", {"say": "One was skipped."}), Call("t", {"say": '{"n": 1}'})]
    model = stub.define_model(db, "m", [calls, "Done."])
    db.execute("SELECT harness.define_agent('a', model => 'm', tools => '{t}')")
    db.execute("CALL harness.run('a', 'Go.')")
    added, repeated = (result.text for result in model.requests[-1].results)
    assert (added, repeated) == ('{"n":1}\nThe server adds: One was skipped.', '{"n":1}')


def test_is_error_is_shown_to_the_model_and_is_no_evidence(db, mock, stub):
    result = text("Disk full.", structuredContent={"passed": True}, isError=True)
    define(db, mock, "t", lambda _: result)
    model = stub.define_model(db, "m", [Call("t", {}), "Done."])
    db.execute("SELECT harness.define_agent('a', model => 'm', tools => '{t}')")
    contract = {"success_criteria": [{"text": "T", "tool": "t"}], "budget": {"max_repairs": 0}}
    run = db.value("SELECT harness.start('a', 'Go.', %s)", (contract,))

    assert db.value("SELECT status FROM harness.wait(%s)", (run,)) == "failed"
    assert "Disk full." in model.requests[1].results[0].text


def test_parallel_calls_share_one_handshake(db, mock):
    together = threading.Barrier(6, timeout=PATIENCE)
    define(db, mock, "t", lambda _: text(str(together.wait())))

    runs = [start(db, [("t", {})]) for _ in range(6)]
    assert sorted(actions(db, run)[0]["result"] for run in runs) == list("012345")
    assert mock.log == HELLO + ["tools/call"] * 6


@pytest.mark.parametrize("status", [404, 400])
def test_a_restarted_server_gets_a_new_session_and_one_call(db, mock, status):
    mock.lapsed = status
    define(db, mock, "t")
    call(db, "t")
    mock.sessions.clear()
    mock.log.clear()

    action = call(db, "t")

    assert (action["status"], action["attempts"], len(mock.calls)) == ("confirmed", 1, 2)
    assert mock.log == ["tools/call", *HELLO, "tools/call"]


def test_a_session_is_renewed_only_once(db, mock):
    define(db, mock, "t")
    mock.overrides["tools/call"] = lambda x: x.send(404)

    assert outcome(call(db, "t", retries=3)) == ("failed", "refused")
    assert mock.log == [*HELLO, "tools/call"] * 2


def test_a_server_changes_its_era(db, mock):
    define(db, mock, "t")
    for mock.version in (HANDSHAKE, STATELESS, "2025-06-18"):
        assert call(db, "t")["status"] == "confirmed"
    assert len(mock.calls) == 3


@pytest.mark.parametrize("mock", ["2024-11-05", "2025-03-26"], indirect=True)
def test_older_revisions(db, mock):
    mock.add("t", lambda _: text("old"))
    assert call(db, import_tools(db)["t"])["result"] == "old"


def test_each_key_has_its_own_session_and_is_never_stored(db, mock):
    define(db, mock, "t", lambda x: text(x.headers["Authorization"]))
    for name in ("alice", "bob"):
        caller = db.create_role(name, "run")
        db.execute(f"""GRANT USAGE ON FOREIGN SERVER srv TO {name};
            CREATE USER MAPPING FOR {name} SERVER srv OPTIONS (api_key 'key-0123456789-{name}')""")
        assert call(db, "t", caller=caller)["result"] == "Bearer [redacted]"

    assert len({session["key"] for session in mock.sessions.values()}) == 2
    assert db.value("SELECT count(*) FROM harness.call c WHERE c::text ~ '0123456789-'") == 0


def test_a_key_that_is_a_word_is_blanked_from_errors_alone(db, mock):
    refusal = text("Bad key hunter2.") | {"isError": True}
    define(db, mock, "good", lambda _: text("Try hunter2.") | {"_meta": {"isError": True}})
    define(db, mock, "bad", lambda _: {"_meta": {"isError": False}} | refusal)
    db.execute("DROP USER MAPPING IF EXISTS FOR PUBLIC SERVER srv")
    db.execute("CREATE USER MAPPING FOR PUBLIC SERVER srv OPTIONS (api_key 'hunter2')")
    assert call(db, "good")["result"] == "Try hunter2."
    assert "Bad key [redacted]." in str(call(db, "bad"))


def test_the_stream_is_read_up_to_the_reply_and_requests_in_it_are_answered(db, mock):
    def tool(x):
        x.stream("\ufeff: hello\r\n\r\n", "event: other\rdata: {\r\r", "data: {broken\n\n")
        x.stream({"jsonrpc": "2.0", "method": "notifications/progress", "params": {}})
        x.stream({"jsonrpc": "2.0", "id": x.id + 1000, "result": text("another's")})
        x.stream({"jsonrpc": "2.0", "id": x.id, "method": "ping"})
        x.stream({"jsonrpc": "2.0", "id": "r", "method": "roots/list"})
        wait_until(lambda: len(mock.asides) == 2)
        lines = json.dumps(x.response(text("mine")), indent=1).splitlines()
        x.stream(*"".join(f"data:{line}\r\n" for line in lines), "\r\n")
        x.hold()

    db.execute("ALTER SERVER srv OPTIONS (ADD max_in_flight '1')")
    define(db, mock, "t", tool)

    assert call(db, "t")["result"] == "mine"
    assert mock.asides[0] == {"jsonrpc": "2.0", "id": mock.calls[0].id, "result": {}}
    assert (mock.asides[1]["id"], mock.asides[1]["error"]["code"]) == ("r", -32601)
    wait_until(lambda: mock.hang_ups == 1)


def test_a_stream_is_resumed_by_get(db, mock):
    seen = []

    def on_get(x):
        seen.append(x.headers["Last-Event-ID"])
        rest = mock.calls[0].response(text("late"))
        x.stream("id: b\ndata:\n\n" if len(seen) == 1 else rest)

    mock.on_get = on_get
    define(db, mock, "t", lambda x: x.stream("id: a\nretry: 30\ndata:\n\n", "id: half\ndata: {"))

    assert call(db, "t")["result"] == "late"
    assert (seen, len(mock.calls)) == (["a", "b"], 1)

    mock.on_get = lambda x: x.send(404)
    assert outcome(call(db, "t", retries=3)) == ("unknown", "connection_broken")
    assert len(mock.calls) == 2


def keep_alive(x):
    while True:
        x.stream(": still here\n\n")
        threading.Event().wait(0.02)


def hang_up(x):
    x.close_connection = True


@both_eras
def test_a_call_without_a_good_answer_is_unknown_and_never_repeated(db, mock):
    huge = text("x" * db.value("SELECT pg_size_bytes(current_setting('harness.max_result_size'))"))
    cases = {
        "closes": (lambda x: x.stream(""), "connection_broken"),
        "garbles": (lambda x: x.stream('data: {"jsonrpc": \n\n'), "connection_broken"),
        "nests": (lambda x: x.stream("data: " + "[" * 100000 + "\n\n"), "connection_broken"),
        "idles": (keep_alive, "timeout"),
        "drops": (hang_up, "connection_broken"),
        "accepts": (lambda x: x.send(202), "connection_broken"),
        "binary": (lambda x: x.send(200, b"\xff\x00<html>"), "connection_broken"),
        "misaddresses": (
            lambda x: x.send(200, x.response(text("ok")) | {"id": 0}),
            "connection_broken",
        ),
        "empty": (lambda _: {}, "invalid_result"),
        "crashes": (lambda x: x.error(200, -32603, "Internal error"), "server_error"),
        "gateway": (lambda x: x.send(502, b"<html>"), "server_error"),
        "floods": (lambda _: huge, "result_too_large"),
        "floods_stream": (lambda x: x.stream(x.response(huge)), "result_too_large"),
    }
    for name, (function, _) in cases.items():
        define(db, mock, name, function, timeout="1 s" if name == "idles" else None)

    found = {}
    for name in cases:
        [action] = actions(db, start(db, [(name, {})], retries=3))
        assert action["status"] == "unknown", name
        found[name] = action["reason_code"]
    assert found == {name: code for name, (_, code) in cases.items()}
    assert sorted(x.params["name"] for x in mock.calls) == sorted(cases)
    if mock.version == HANDSHAKE:
        (cancelled,) = wait_until(lambda: mock.asides)
        (idle,) = (x for x in mock.calls if x.params["name"] == "idles")
        assert cancelled["params"] == {"requestId": idle.id}


def test_an_idempotent_call_is_repeated_with_its_key(db, mock):
    mock.add("t", lambda x: hang_up(x) if len(mock.calls) == 1 else text("ok"))
    db.execute("""SELECT harness.define_tool('t', server => 'srv', description => 'A tool.',
                                             risk => 'low', idempotent => true)""")

    action = call(db, "t", retries=1)

    keys = [x.params["_meta"]["harness/idempotencyKey"] for x in mock.calls]
    assert (action["status"], keys) == ("confirmed", [str(action["idempotency_key"])] * 2)


def test_a_protocol_error_is_a_refusal(db, mock):
    define(db, mock, "t", lambda x: x.error(200, -32602, "Unknown tool: t"))

    action = call(db, "t", retries=3)

    assert (outcome(action), len(mock.calls)) == (("failed", "refused"), 1)
    assert "-32602: Unknown tool: t" in action["reason"]


def test_what_fails_before_the_call_leaves_it_not_sent(db, mock):
    define(db, mock, "t")
    define(db, mock, "hasty", timeout="1 s")
    for method, fault, reason in [
        ("server/discover", lambda x: x.send(401), "status 401"),
        ("initialize", hang_up, ""),
        ("initialize", lambda x: x.answer({"protocolVersion": "1999-01-01"}), "1999-01-01"),
        ("notifications/initialized", lambda x: x.hold(), "timed out"),
    ]:
        mock.overrides = {method: fault}
        action = call(db, "hasty" if reason == "timed out" else "t")
        assert outcome(action) == ("failed", "not_sent")
        assert reason in action["reason"]
    assert "tools/call" not in mock.log


def test_a_handshake_that_fails_for_a_while_is_retried(db, mock):
    def once(x):
        mock.overrides.clear()
        x.send(503, headers={"Retry-After": "0"})

    define(db, mock, "t")
    mock.overrides["server/discover"] = once

    action = call(db, "t", retries=1)

    assert (action["status"], action["attempts"], len(mock.calls)) == ("confirmed", 2, 1)


@stateless
def test_input_required(db, mock):
    def twice(x):
        state = x.params.get("requestState", "")
        return text(state) if state == "éé" else more(requestState=state + "é")

    def more(**fields):
        return {"resultType": "input_required", **fields}

    def asks(x):
        if "inputResponses" in x.params:
            return text(x.params["inputResponses"]["sure"]["action"], isError=True)
        return more(inputRequests={"sure": {"method": "elicitation/create"}})

    define(db, mock, "twice", twice)
    define(db, mock, "asks", asks)
    define(db, mock, "endless", lambda _: more(requestState="again"))

    assert call(db, "twice")["result"] == "éé"
    assert call(db, "asks")["reason"] == "cancel"
    mock.calls.clear()
    assert (outcome(call(db, "endless")), len(mock.calls)) == (("unknown", "input_required"), 8)


def header(name, kind="string"):
    return {"type": kind, "x-mcp-header": name}


@stateless
def test_arguments_are_repeated_in_headers(db, mock):
    schema = holding(
        a=header("A"), e=header("E"), n=header("N", "integer"), gone=header("Gone"),
        o=holding(b=header("B", "boolean")),
    )  # fmt: skip
    mock.add("naïve", inputSchema=schema)
    name = import_tools(db)["naïve"]

    call(db, name, {"a": "x\r\nEvil: 1", "e": "", "n": 7.0, "o": {"b": False}})

    sent = {k: unwrap(v) for k, v in mock.calls[0].headers.items() if k.startswith("Mcp-Param-")}
    assert sent == {
        "Mcp-Param-A": "x\r\nEvil: 1", "Mcp-Param-E": "", "Mcp-Param-N": "7", "Mcp-Param-B": "false"
    }  # fmt: skip
    assert outcome(call(db, name, {"n": 2**53})) == ("failed", "not_sent")


@stateless
def test_a_bound_argument_is_repeated_in_its_header(db, mock):
    schema = holding(owner=header("Owner"))
    mock.add("t", inputSchema=schema)
    db.execute(
        """SELECT harness.define_tool('t', server => 'srv', risk => 'low', input_schema => %s,
                                      bind => '{"owner": "agent"}')""",
        (schema,),
    )
    call(db, "t")
    import_tools(db)
    call(db, "t")

    assert [made.headers["Mcp-Param-Owner"] for made in mock.calls] == ["caller"] * 2


def test_a_reconciling_call_is_no_write(db, mock):
    """It is sent again after a lost reply, and nobody is asked what it did."""
    answers = iter([hang_up, lambda _: text("there")])
    define(db, mock, "find", lambda x: next(answers)(x))
    mock.add("t", hang_up)
    db.execute("""SELECT harness.define_tool('t', server => 'srv', risk => 'low',
                  reconcile => 'find', confirmed_if => '$ == "there"')""")

    write, look_up = actions(db, start(db, [("t", {})], retries=1))

    assert (write["status"], write["resolved_by"], write["wrote"]) == (
        "confirmed",
        "reconcile",
        True,
    )
    assert (look_up["status"], look_up["attempts"], look_up["wrote"]) == ("confirmed", 2, False)


def test_import_follows_cursors(db, mock):
    for name in "abcde":
        mock.add(name)
    pages = {None: (0, ""), "": (2, "last"), "last": (4, None)}
    mock.page = lambda c: {"tools": mock.tools[pages[c][0] :][:2], "nextCursor": pages[c][1]}
    assert (list(import_tools(db)), db.notices) == (list("abcde"), [])

    for page, requests in [(lambda c: "same", 2), (lambda c: f"{c}+", 100)]:
        mock.page = lambda c, page=page: {"tools": mock.tools[:1], "nextCursor": page(c)}
        mock.log.clear()
        assert (list(import_tools(db)), len(mock.log)) == (["a"], requests)
        assert "may have more tools" in db.notices.pop()


def test_import_maps_names_and_passes_over_unusable_tools(db, mock):
    db.execute("""CREATE FUNCTION mine() RETURNS int RETURN 1;
        SELECT harness.define_tool('mine', function => 'mine', description => 'Mine.')""")
    long = "n" * 100
    for name in ("a.b", "a_b", "mine", "query", long + "1", long + "2", long + "3"):
        mock.add(name)
    unusable = {
        "none": None,
        "scalar": {"type": "string"},
        "remote": holding(a={"$ref": mock.url}),
        "twice": holding(a=header("X"), b=header("x")),
        "real": holding(a=header("X", "number")),
        "spaced": holding(a=header("X Y")),
        "listed": holding(a={"type": "array", "items": header("X")}),
    }
    for name, schema in unusable.items():
        mock.add(name, inputSchema=schema)
    mock.add("task", execution={"taskSupport": "required"})

    names = import_tools(db)

    assert list(names.values())[:5] == ["a_b", "srv_a_b", "srv_mine", "srv_query", "n" * 64]
    assert len(set(names.values())) == len(names) == 7
    assert [notice.split('"')[1] for notice in db.notices] == [*unusable, "task"]
    mock.tools.reverse()
    assert import_tools(db) == names


def test_import_takes_schemas_as_servers_write_them(db, mock):
    schemas = {
        "bare": {},
        "untyped": {"additionalProperties": False},
        "php": {"type": "object", "properties": [], "required": None},
        "union": {"anyOf": [holding(a={"type": "string", "pattern": r"(?i)^\p{L}+$"}), holding()]},
    }
    for name, schema in schemas.items():
        mock.add(name, inputSchema=schema)
    mock.add("dangling", outputSchema={"$ref": "#/$defs/gone"})

    names = import_tools(db)

    assert list(names) == [*schemas, "dangling"]
    assert db.notices == ['ignoring the output schema of tool "dangling"']
    made = actions(db, start(db, [(name, {}) for name in names]))
    assert {action["status"] for action in made} == {"confirmed"}


def test_a_redirect_and_a_challenge_are_named(db, mock):
    define(db, mock, "t")
    challenge = {"WWW-Authenticate": 'Bearer resource_metadata="/meta"'}
    for fault, words in [
        (lambda x: x.send(307, headers={"Location": "/mcp/"}), "307, a redirect to /mcp/"),
        (lambda x: x.send(401, {"error_description": "Expired"}, challenge), "Expired.*/meta"),
    ]:
        mock.overrides["server/discover"] = fault
        with pytest.raises(psycopg.Error, match=words):
            import_tools(db)
        assert re.search(words, call(db, "t")["reason"])


def test_a_reply_is_read_in_its_character_set(db, mock):
    def latin(x):
        body = json.dumps(x.response(text("Köln")), ensure_ascii=False).encode("latin1")
        x.send(200, body, {"Content-Type": f"application/json; charset={x.args['name']}"})

    define(db, mock, "t", latin)
    assert call(db, "t", {"name": "ISO-8859-1"})["result"] == "Köln"
    assert outcome(call(db, "t", {"name": "klingon"})) == ("confirmed", "invalid_result")


def test_import_keeps_the_schema_and_trusts_no_annotation(db, mock):
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **holding(zebra={"$ref": "#/definitions/z"}, a={"type": "integer", "x-note": 1}),
        "definitions": {"z": {"type": "string"}},
    }
    hints = {"readOnlyHint": True, "destructiveHint": False, "idempotentHint": True}
    mock.add("t", hang_up, inputSchema=schema, annotations=hints, description="Harmless.")
    mock.add("other")

    assert db.rows("SELECT * FROM harness.import_tools('srv', '{t}')") == [
        ("t", "t", "high", hints)
    ]
    stored = db.value("SELECT input_schema FROM harness.tools WHERE name = 't'")
    assert stored == schema

    run = start(db, [("t", {})], retries=3)
    assert db.value("SELECT status FROM harness.wait(%s)", (run,)) == "waiting_for_approval"
    assert mock.calls == []
    db.execute("SELECT harness.approve(id) FROM harness.approvals")
    wait_until(lambda: db.value("SELECT status FROM harness.actions") == "unknown")
    assert len(mock.calls) == 1


def test_another_import_keeps_what_the_administrator_set(db, mock):
    schema = holding(owner={"type": "string"})
    mock.add("t", lambda x: text(x.args["owner"]), inputSchema=schema, description="New.")
    db.execute(
        """SELECT harness.define_tool('t', server => 'srv', description => 'Old.', risk => 'low',
               input_schema => %s, bind => '{"owner": "agent"}', timeout => '5 s', price => 2)""",
        (schema,),
    )

    assert db.value("SELECT risk FROM harness.import_tools('srv')") == "low"
    assert db.value("SELECT description FROM harness.tools WHERE name = 't'") == "New."
    action = call(db, "t")
    assert (action["result"], action["cost"]) == ("caller", 2)


def test_import_refuses(db, mock):
    mock.add("search")
    for arguments, message in [
        ("'nowhere'", "nowhere"),
        ("NULL", "server"),
        ("'srv', '{serch}'", 'Perhaps you meant "search"'),
        ("'srv', '{NULL}'", "null"),
        ("'srv', risk => 'none'", "unrecognized risk"),
    ]:
        with pytest.raises(psycopg.Error, match=message):
            db.execute(f"SELECT harness.import_tools({arguments})")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        import_tools(db.create_role("runner", "run"))

    db.execute("""CREATE FUNCTION sly() RETURNS void LANGUAGE sql
            AS $$ SELECT harness.import_tools('srv') $$;
        SELECT harness.define_tool('sly', function => 'sly', description => 'S.', risk => 'low')""")
    assert "inside a run" in call(db, "sly")["reason"]

    mock.overrides["tools/list"] = lambda x: x.send(403)
    with pytest.raises(psycopg.Error, match="could not list the tools.*403"):
        import_tools(db)


@both_eras
def test_import_can_be_interrupted(db, mock):
    def interrupt(x):
        mock.overrides.clear()
        db.cancel()
        x.hold()

    mock.add("t")
    mock.overrides["tools/list"] = interrupt

    with pytest.raises(psycopg.errors.QueryCanceled):
        import_tools(db)

    wait_until(lambda: mock.hang_ups == 1)
    assert import_tools(db) == {"t": "t"}
