"""The first inputs of each target, and the words that its code knows.

Most come from the other tests. test/fuzz/findings/TARGET-* are inputs that once failed.
"""

import base64
import contextlib
import json
import os
import re
from functools import partial
from itertools import pairwise
from pathlib import Path

import sample_files
import text_forms
from cluster import ROOT
from stub_stream import EVENTS, sse, stream_of
from stub_wire import DIALECTS, Call, Reply, Usage

RECORDED = {"openai_chat": "chat", "openai_responses": "responses", "anthropic": "messages"}
RETRY_HEADERS = ("retry-after: 2", "retry-after-ms: 1.5", "x-should-retry: true")
RETRY_AT = "retry-after: Wed, 21 Oct 2099 07:28:00 GMT"
ID = 777  # target_remote.c puts the request's id in its place
CLIENT_SECRET = "s3cret/of+ours"  # target_remote.c has the same one


def public_data(pattern):
    directory = os.environ.get("HARNESS_TEST_DATA")
    return sorted(Path(directory).glob(pattern)) if directory else []


def sql_strings(name):
    text = re.sub(r"^--.*", "", (ROOT / "test" / name).read_text(), flags=re.MULTILINE)
    return [string.replace("''", "'") for string in re.findall(r"'((?:[^']|'')*)'", text)]


def sql_json(name):
    for string in sql_strings(name):
        with contextlib.suppress(ValueError):
            yield json.loads(string)


def lines(*values):
    return "\n".join(json.dumps(value) for value in values)


def response(status, body, *headers):
    text = body if isinstance(body, str) else json.dumps(body)
    return "\n".join([str(status), *headers, "", text])


def json_seeds():
    yield from sql_strings("sql/validate_json.sql")
    yield r'["\ud83d\ude00", "\ud83d", "\u0000", "\\", "é", 1e1000, -0.0, {"a": 1, "a": 2}]'
    yield 'Here:\n```json\n{"a": "```"}\n```'
    yield "[" * 60 + "]" * 60
    yield lines({"id": "7", "tag": ["a", "b&c"], "note": '{"a": 1}', "its_tags": "x"})
    yield lines({"id": "a/../b", "tag": "a,b", "note": "a\r\nb: c", "more": {"a": [1, None]}})
    yield lines({"id": "é?#", "more": [1, 2], "api_key": "sk-0123456789abcdefghij"})
    yield '{"user_goal": "Go.",'


def sse_seeds():
    yield "\ufeff: comment\r\nid: 1\r\nretry: 20\r\nevent: message\r\ndata: a\r\ndata\r\n\r\n"
    yield "event: other\ndata:b\n\nid\0: 2\rdata: c\r\r"


def schema_seeds():
    for pair in pairwise(sql_json("sql/validate_json.sql")):
        yield lines(*pair)
    yield lines({"properties": {"a": {"type": "string", "x-mcp-header": "A"}}}, {"a": "é\n"})
    yield lines({"properties": {"a b": {"type": "integer"}}}, {"a_b": "1"})
    yield lines({"type": "object"}) + '\nIt is {"a": [1]}, as in [1].'
    for file in public_data("json-schema-suite/tests/draft2020-12/*.json"):
        for group in json.loads(file.read_text()):
            yield lines(group["schema"], *(test["data"] for test in group["tests"][:4]))


def contract_seeds():
    for contract in sql_json("sql/contract.sql"):
        yield lines(contract, contract)
    for pair in pairwise(sql_json("sql/contract_merge.sql")):
        yield lines(*pair)
    turns = [
        {"role": "user", "content": [{"text": "Hi."}]},
        {"role": "assistant", "content": "Hi."},
    ]
    yield lines({"output_format": "text"}, {"history": turns, "attachments": 1})


def plan_seeds():
    for contract in sql_json("sql/contract.sql"):
        if isinstance(contract, dict) and "plan" in contract:
            yield lines(contract["plan"])
        if isinstance(contract, dict) and "success_criteria" in contract:
            yield lines([{"step": "Read", "done_criteria": contract["success_criteria"]}])


def reply_seeds(api):
    dialect = DIALECTS[api]
    calls = [Call("find", {"id": 1}, "a"), Call("send it", "{broken", "a")]
    for reply in (
        Reply("<think>Hm.</think> Hello."),
        Reply("Wait.", calls),
        *(Reply("No.", finish=finish) for finish in ("length", "refusal", "pause")),
    ):
        yield response(200, dialect.render(reply, Usage(90, 5, 40, 10), "signature")[0])
    for status in (200, 400, 401, 404, 413, 429, 529):
        yield response(status, dialect.error(status, "It failed."), *RETRY_HEADERS)
    yield response(400, dialect.overflow(9000, 8000))
    yield response(429, dialect.out_of_credit(), RETRY_AT)
    yield response(502, "<html>Bad gateway</html>")
    yield response(4, "")
    yield response(429, dialect.error(429, "Try again in about 1m30.5s, or retry after 2 hours."))
    yield response(429, {"error": {"retryDelay": "7s"}, "retry_after": 1.5})
    yield response(400, dialect.error(400, "This model takes no image input."))
    for file in public_data(f"provider-replies/{RECORDED.get(api, api)}.jsonl"):
        for line in file.read_bytes().splitlines():
            recorded = json.loads(line)
            yield response(recorded["status"], recorded["body"])


def stream_seeds():
    def halves(text):
        return [text[: len(text) // 2], text[len(text) // 2 :]]

    for api, dialect in DIALECTS.items():
        replies = Reply("<think>Hm.</think> Hé."), Reply("Wait.", [Call("find", {"id": 1}, "a")])
        bodies = [dialect.render(reply, Usage(90, 5, 40, 10), "signature")[0] for reply in replies]
        for file in public_data(f"provider-replies/{RECORDED.get(api, api)}.jsonl"):
            cases = map(json.loads, file.read_bytes().splitlines())
            bodies += [case["body"] for case in cases if "error" not in case["expect"]]
        for body in bodies:
            yield f"{api}\n" + b"".join(stream_of(api, body, halves)).decode()
        yield f"{api}\n: wait\n\n" + sse(dialect.error(529, "Busy.")).decode()

    body = DIALECTS["anthropic"].render(Reply("Hé."), Usage(9, 5), "signature")[0]
    events = [json.dumps(event).encode() for event in EVENTS["anthropic"](body, halves)]
    payloads = [json.dumps({"bytes": base64.b64encode(event).decode()}) for event in events]
    yield "bedrock\n" + "".join(f"\x0b:event-type\x07\x00\x05chunk\n{p}\n" for p in payloads)
    headers = "\x01a\x03bc\x0f:exception-type\x07\x00\x13throttlingException"
    yield f"bedrock\n{headers}\n" + json.dumps({"message": "No."})


def reply_text_seeds():
    for forms in text_forms.READABLE_CALLS, text_forms.UNREADABLE_CALLS, text_forms.REASONING:
        yield from forms.values()
    yield from text_forms.ANSWERS


def http_tool_seeds():
    for status in (1, 4, 5, 200, 204, 302, 400, 409, 429, 503):
        yield response(status, {"error": "No."}, "content-type: application/json", RETRY_AT)
        yield response(status, "é", "content-type: text/plain; charset=utf-8", *RETRY_HEADERS)
    yield response(200, {"partialSuccess": {"rejectedSpans": "2", "errorMessage": "Too old."}})
    yield response(200, {"access_token": "token", "expires_in": "3600"})
    yield response(401, {"error": "invalid_client", "error_description": f"Not {CLIENT_SECRET}."})
    yield response(302, "", f"location: https://issuer.invalid/{CLIENT_SECRET}?a")
    head = response(200, "", 'content-disposition: inline; filename="a"').encode()
    for name in "png", "jpeg", "gif", "webp", "pdf":
        yield head + getattr(sample_files, name)()
    yield head + sample_files.pdf(2, compressed=True)


def mcp_seeds():
    def message(**members):
        return json.dumps({"jsonrpc": "2.0", "id": ID, **members})

    def stream(*events):
        body = "".join(f"id: {n}\ndata: {event}\n\n" for n, event in enumerate(events))
        return response(200, f"retry: 5\n{body}", "content-type: text/event-stream")

    text = {"type": "text", "text": "Done."}
    done = message(result={"content": [text, {"data": "AA"}, {"resource": {"blob": "AA"}}]})
    stateless = [response(200, message(result={"supportedVersions": ["2026-07-28"]}))]
    handshake = [
        response(400, message(error={"code": -32022, "data": {"supported": ["2025-11-25"]}})),
        response(200, message(result={"protocolVersion": "2025-11-25"}), "mcp-session-id: s"),
        response(202, ""),
    ]
    more = {"resultType": "input_required", "requestState": "s", "inputRequests": {}}
    for opening in (stateless, handshake):
        for rest in (
            [response(200, message(result={"structuredContent": {"a": 1}}))],
            [response(200, message(result={"isError": True, "content": [text]}))],
            [response(200, message(error={"code": -32602, "message": "No."}))],
            [response(200, message(result=more)), response(200, done)],
            [stream(message(method="ping"), "{"), stream(done)],
            [response(404, ""), *opening, stream(done)],
        ):
            yield "\n---\n".join(opening + rest)


def text_seeds():
    yield "sk-0123456789abcdef\nNeither sk-01234 nor \\u0073k%2D0123456789abcdef. "
    yield 'a/b+c="d"\\e%2F0123456789\n\\\\u00 %2'
    yield "0123456789%252F/abcdef\n"
    yield "0123\\u005c%25/\\u0075abcdef\n"
    yield "0123456789&amp;/+abc&#4\n3; &#x2F; %26%2343%3B &quot"
    yield "ollama\n ollamas "
    yield "INV-31 for -120 on 2030-01-02 03:04:05.678+01:30, or 2030-01-02T03:04:05Z"
    yield "0b8f6c1e-7a52-4c3d-9e10-5f2a7b9c4d61/0b8f6c1e7a524c3d9e105f2a7b9c4d61"
    yield f"00-{'1a' * 16}-{'2b' * 8}-01"
    yield f"01-{'1a' * 16}-{'2b' * 8}-ff-more"
    yield f"approve:12:{'0' * 64}"


def private_key():
    """A P-256 key in PEM, whose number is 0x0101...01."""
    der = bytes.fromhex(f"30310201010420{'01' * 32}a00a06082a8648ce3d030107")
    label = "EC PRIVATE KEY"
    return f"-----BEGIN {label}-----\n{base64.encodebytes(der).decode()}-----END {label}-----\n"


def endpoint_seeds():
    text = (ROOT / "test/sql/endpoints.sql").read_text()
    for clause in re.findall(r"OPTIONS \((.*?)\);", text, re.DOTALL):
        options = dict(re.findall(r"(\w+) '([^']*)'", clause))
        yield lines(options, {"api_key": "key"}) if "api" in options else lines({}, options)

    oauth = {"api": "mcp", "url": "https://a.invalid", "auth": "oauth"}
    oauth |= {"token_url": "https://b.invalid", "token_parameters": {"audience": "a b"}}
    vertex = {"api": "gemini", "url": "https://aiplatform.googleapis.com/v1", "auth": "google"}
    bedrock = {"api": "anthropic", "url": "https://bedrock-runtime.us-east-1.amazonaws.com?b&a=1"}
    for server, key in (
        (oauth, {"client_id": "id", "client_secret": "secret"}),
        (oauth | {"token_auth": "client_secret_post"}, {"client_id": "id", "client_secret": "s"}),
        (oauth, {"client_id": "id", "private_key": private_key(), "private_key_id": "1"}),
        (vertex, {"client_email": "a@b.invalid", "private_key": private_key()}),
        (bedrock | {"auth": "aws"}, "id:secret:token"),
        (bedrock | {"auth": "aws"}, {"AccessKeyId": "id", "SecretAccessKey": "secret"}),
        ({"api": "otlp", "url": "https://hooks.invalid/in", "headers": {"X-Token": "a"}}, "key"),
        ({"api": "slack", "url": "https://hooks.invalid"}, None),
    ):
        yield lines(server, {"api_key": key}) + "\nmodels/a@1:0"


def query_seeds():
    yield from (ROOT / "test/fuzz/queries.txt").read_text().splitlines()


# A target's seeds, and the files of src/ that it tests.
TARGETS = {
    "json": (json_seeds, "json/parse.c remote/http_request.c endpoint/exposure.c"),
    "sse": (sse_seeds, "endpoint/sse.c"),
    "pii": (partial(sql_strings, "pgtap/mask_pii.sql"), "util/pii.c"),
    "schema": (schema_seeds, "jsonschema/*.c"),
    "contract": (contract_seeds, "definition/[cp]*.c"),
    "plan": (plan_seeds, "definition/[cp]*.c"),
    **{api: (partial(reply_seeds, api), "model/*.c") for api in DIALECTS},
    "reply_text": (reply_text_seeds, "model/text_calls.c"),
    "http_tool": (
        http_tool_seeds,
        "remote/http_reply.c media/*.c hook/payload.c dispatcher/token_reply.c",
    ),
    "stream": (stream_seeds, "model/fold*.c model/stream.c"),
    "mcp": (mcp_seeds, "mcp/* remote/mcp.c"),
    "text": (
        text_seeds,
        "dispatcher/redact.c util/unescape.c rowdiff/token.c trace/context.c hook/button.c",
    ),
    "endpoint": (endpoint_seeds, "endpoint/*.c"),
    "query": (query_seeds, "query/*.c"),
}


def seeds(target):
    made = {
        seed if isinstance(seed, bytes) else seed.encode(errors="surrogatepass")
        for seed in TARGETS[target][0]()
        if seed
    }
    found = {file.read_bytes() for file in (ROOT / "test/fuzz/findings").glob(f"{target}-*")}
    return sorted(made | found)


def words(target):
    files = [file for files in TARGETS[target][1].split() for file in (ROOT / "src").glob(files)]
    source = "".join(file.read_text() for file in sorted(files))
    return sorted(set(re.findall(r'"([\w$][\w$/ -]{0,39})"', source)))
