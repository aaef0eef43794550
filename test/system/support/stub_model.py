"""A model server on loopback that speaks all four provider APIs, as strictly as they do.

    def test_refund(db, stub):
        model = stub.define_model(db, "m", [Call("find_order", {"id": 7}), "Refunded."])
        ...
        assert model.requests[-1].results[0].json == {"id": 7}

A model responds with a list, indexed by the number of assistant turns in the request (so
it serves any number of runs, and retries); with `in_order(...)`, one answer a request; or
with any function of a `Request`, which runs in the connection's own thread. An answer is

    "text", Call(...), [Call(...), ...]   short for a Reply
    Reply(...)                            with usage, a finish reason or signed state
    Error(429, "Slow down.")              in the API's own error format
    Raw(b"<html>", 502)                   any status, headers and body
    Half(answer)                          half of the body, then the connection closes
    Hold(answer)                          nothing until hold.release()
    Stall(answer, after="word")           a stream, up to that word until stall.release()
    Chunks([b"data: ...", Hold(), ...])   any stream, with waits in it

A reply is streamed if the request asks for that.  An Error or a Raw never is.

A request that a provider would refuse gets a 400 and fails the test when it ends.
"""

import contextlib
import itertools
import json
import re
import socket
import socketserver
import threading
import time
import traceback
from base64 import b64encode
from collections import defaultdict
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

import pytest

from stub_schemas import check_schemas
from stub_stream import AWS_TYPE, SSE_TYPE, aws_chunk, sse, stream_of
from stub_wire import DIALECTS, NAME, Call, Message, Reply, Usage, Violation, require

__all__ = [
    "APIS",
    "Call",
    "Chunks",
    "Error",
    "Half",
    "Hold",
    "Message",
    "Raw",
    "Reply",
    "Stall",
    "Usage",
    "in_order",
]

APIS = list(DIALECTS)
API_KEY = "sk-stub-5f1c9e27a4d8b360"
MODEL_IN_PATH = re.compile(r"/models?/([^/]+)(:\w+Content|:\w+Predict|/invoke[a-z-]*)$")
BYTES_PER_TOKEN = 4
PATIENCE = 60  # seconds


@dataclass
class Raw:
    body: object = b""  # bytes, text, or a value to send as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Error:
    status: int
    message: str = "The stub was told to fail."
    code: str | None = None
    headers: dict = field(default_factory=dict)


@dataclass
class Half:
    answer: object = "This reply never arrives whole."


class Hold:
    """Keeps every request that it answers waiting, until it is released."""

    def __init__(self, answer="Done."):
        self.answer = answer
        self.released = threading.Event()

    def release(self):
        self.released.set()


class Stall(Hold):
    """Stops a stream after the event that has that text, or breaks it off there once released."""

    def __init__(self, answer, after, breaks=False):
        super().__init__(answer)
        self.after = after
        self.breaks = breaks


@dataclass
class Chunks:
    pieces: list  # bytes; a Hold to wait for; None to break the connection
    type: str = SSE_TYPE
    gap: float = 0  # seconds between pieces, so that they arrive apart


def in_order(*answers):
    """Responds with one answer a request; the last one repeats."""
    served = itertools.count()
    return lambda request: answers[min(next(served), len(answers) - 1)]


def count_tokens(*texts):
    size = sum(len(text.encode(errors="replace")) for text in texts)
    return -(-size // BYTES_PER_TOKEN)


def turn_tokens(turn):
    return count_tokens(turn.text, *(call.name + call.arguments for call in turn.calls))


class Request:
    """What a request says, whatever its API."""

    def __init__(self, api, path, headers, raw):
        dialect = DIALECTS[api]
        self.api = api
        self.path = path
        self.headers = headers  # names in lower case
        self.raw = raw
        self.body = json.loads(raw)
        self.streams = dialect.streams(path, self.body)
        self.system = dialect.system(self.body)
        self.tools = dialect.tools(self.body)  # name: {"description", "schema"}
        self.messages = dialect.messages(self.body)
        self.max_output_tokens = dialect.output_cap(self.body)

    @property
    def checks_claim(self):
        """Is the judge asked whether an answer claims a write that was never made?"""
        return '"not_done"' in self.system

    @property
    def turn(self):
        """How many turns the assistant has had."""
        return sum(message.role == "assistant" for message in self.messages)

    @property
    def results(self):
        return [message for message in self.messages if message.role == "tool"]

    @property
    def files(self):
        return [file for message in self.messages for file in message.files]

    @property
    def last(self):
        return self.messages[-1]

    @property
    def text(self):
        """The system prompt and every message, to search in."""
        return "\n".join([self.system, *(message.text for message in self.messages)])

    @property
    def tokens(self):
        fixed = count_tokens(self.system, json.dumps(self.tools) if self.tools else "")
        return fixed + sum(3 + turn_tokens(message) for message in self.messages)


def check_shape(request):
    require(request.max_output_tokens > 0, "the output cap is not positive")
    require(request.messages, "there are no messages")
    for name in request.tools:
        require(NAME.match(name), f"bad tool name {name!r}")
    check_schemas(request)

    awaited = []
    for message in request.messages:
        if message.role == "tool":
            expected = awaited.pop(0) if awaited else None
            require(message.call_id == expected, f"result {message.call_id}, expected {expected}")
            continue
        require(not awaited, f"calls without a result: {awaited}")
        require(
            message.text or message.calls or message.files, f"a turn of the {message.role} is empty"
        )
        awaited = [call.id for call in message.calls]
        require(usable(awaited), f"call ids are empty or repeated: {awaited}")
        require(all(NAME.match(call.name) for call in message.calls), "a call has a bad name")
    require(not awaited, f"calls without a result: {awaited}")


def usable(ids):
    return all(ids) and len(set(ids)) == len(ids)


def storable(text):
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text)


def content_of(turn):
    """A turn's text and calls, less what a client has to mend before it can replay them."""
    calls = []
    for call in turn.calls:
        try:
            args = json.loads(re.sub(r"\A```(json)?|```\Z", "", call.arguments))
        except (ValueError, RecursionError):
            args = None
        text = json.dumps(args if isinstance(args, dict) else {}, ensure_ascii=False)
        text = re.sub(r"\\u0000|(\\.)", lambda match: match[1] or "\0", text)
        name = re.sub(r"[^A-Za-z0-9_-]+", "_", call.name)[:64] or "_"
        calls.append((name, json.dumps(json.loads(storable(text)), sort_keys=True)))
    return storable(turn.text).strip(), tuple(calls)


@dataclass
class Issued:
    model: str
    ids: list
    serial: int | None  # set if the stub chose the ids, which then identify the turn
    state: list
    prefix: str | None
    results: dict = field(default_factory=dict)


class Model:
    """One model of the stub. `respond` and `window` may be changed at any time."""

    def __init__(self, stub, name, api, respond, window, signed):
        self.stub = stub
        self.name = name
        self.api = api
        self.dialect = DIALECTS[api]
        self.respond = respond
        self.window = window
        self.signed = signed
        self.requests = []
        self.claims = '{"verdict": "unsure"}'  # the answer to each check of a claim
        self.claim_checks = []  # those requests, which are not among the others
        self.overflows = 0
        self.accepts_unknown_turns = False  # for history that the stub did not write

    def wait_for_requests(self, count):
        self.stub.wait_until(lambda: len(self.requests) >= count, f"{count} requests")

    def check_history(self, request):
        latest = -1
        issued = None
        for message in request.messages:
            if message.role == "assistant":
                issued = self.check_turn(message)
                if issued and issued.serial is not None:
                    require(issued.serial > latest, "assistant turns are repeated or reordered")
                    latest = issued.serial
            elif message.role == "tool" and issued and issued.serial is not None:
                first = issued.results.setdefault(message.call_id, message.text)
                require(message.text == first, f"the result of {message.call_id} was altered")

    def check_signatures(self, request):
        """A Gemini model that signs wants each turn's first call signed, whoever wrote it."""
        for content in request.body["contents"] if self.api == "gemini" and self.signed else []:
            calls = [part for part in content["parts"] if "functionCall" in part]
            require(not calls or "thoughtSignature" in calls[0], "a call lacks a thought_signature")

    def check_turn(self, turn):
        """Returns the turn as this model issued it, or None if it is another's."""
        ids = [call.id for call in turn.calls]
        alike = self.stub.issued.get(content_of(turn), [])
        own = [i for i in alike if i.model == self.name and (i.ids == ids or not usable(i.ids))]
        for issued in own:
            stale = self.dialect.binds_state_to_prefix and issued.prefix != turn.prefix
            if turn.state == ([] if stale else issued.state):
                return issued
        if self.accepts_unknown_turns:
            return None
        if turn.state and any(issued.state == turn.state for issued in own):
            raise Violation("a thinking block is bound to a different conversation")
        if any(issued.model != self.name for issued in alike) and not turn.state:
            return None
        require(not own, f"a signature was dropped or altered: {turn!r:.300}")
        raise Violation(f"an assistant turn was altered: {turn!r:.300}")

    def answer(self, request):
        if self.window and request.tokens > self.window:
            self.overflows += 1
            return Raw(self.dialect.overflow(request.tokens, self.window), 400)
        if isinstance(self.respond, list):
            require(request.turn < len(self.respond), f"no answer for turn {request.turn}")
            return self.resolve(self.respond[request.turn], request)
        return self.resolve(self.respond, request)

    def resolve(self, answer, request):
        """Reduces any answer to a Raw or Chunks, or to a Half of a Raw."""
        if callable(answer):
            return self.resolve(answer(request), request)
        if isinstance(answer, Stall):
            pieces = self.resolve(answer.answer, request).pieces
            last = next(i for i, piece in enumerate(pieces) if answer.after.encode() in piece) + 1
            return Chunks([*pieces[:last], answer, *([None] if answer.breaks else pieces[last:])])
        if isinstance(answer, Hold):
            self.stub.hold(answer)
            return self.resolve(answer.answer, request)
        if isinstance(answer, Half):
            whole = self.resolve(answer.answer, request)
            if not isinstance(whole, Chunks):
                return Half(whole)
            sent = b"".join(whole.pieces)
            return Chunks([sent[: len(sent) // 2], None], whole.type)
        if isinstance(answer, Chunks):
            self.accepts_unknown_turns = True
            return answer
        if isinstance(answer, Error):
            body = self.dialect.error(answer.status, answer.message, answer.code)
            return Raw(body, answer.status, answer.headers)
        if isinstance(answer, Raw):
            self.accepts_unknown_turns |= answer.status == 200
            return answer
        if isinstance(answer, str):
            answer = Reply(answer)
        elif not isinstance(answer, Reply):
            answer = Reply(calls=[answer] if isinstance(answer, Call) else answer)
        return self.issue(answer, request)

    def issue(self, reply, request):
        serial = next(self.stub.serials)
        identified = any(call.id is None for call in reply.calls)
        calls = [
            replace(call, id=f"call_{serial}_{position}") if call.id is None else call
            for position, call in enumerate(reply.calls)
        ]
        reply = replace(reply, calls=calls)
        usage = reply.usage
        if usage is True:
            usage = Usage(request.tokens, min(1 + turn_tokens(reply), request.max_output_tokens))
        signature = (
            b64encode(b"\xfb\xef\xff%d" % serial).decode() if reply.signed or self.signed else None
        )
        body, state = self.dialect.render(reply, usage, signature)
        ids = [call.id for call in calls]
        prefix = self.dialect.prefix(request.body)
        issued = Issued(self.name, ids, serial if identified else None, state, prefix)
        self.stub.issued[content_of(reply)].append(issued)
        if not request.streams:
            return Raw(body)
        if self.api == "openai_chat" and "stream_options" not in request.body:
            body.pop("usage", None)
        frame, kind = (aws_chunk, AWS_TYPE) if "/invoke" in request.path else (sse, SSE_TYPE)
        return Chunks(stream_of(self.api, body, frame=frame), kind)


class Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.append(self.connection)
        with contextlib.suppress(OSError):  # tests end clients at any moment
            while self.exchange():
                pass

    def exchange(self):
        start = self.rfile.readline().split()
        headers = {}
        while line := self.rfile.readline().strip():
            name, _, value = line.decode("latin-1").partition(":")
            headers[name.lower()] = value.strip()
        if headers.get("expect") == "100-continue":
            self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        length = int(headers.get("content-length", 0))
        body = self.rfile.read(length)
        if not body or len(body) < length:
            return False
        answer = self.server.serve(start[1].decode(), headers, body)
        if isinstance(answer, Chunks):
            return self.send_chunks(answer)
        whole = not isinstance(answer, Half)
        self.send(answer if whole else answer.answer, whole)
        return whole

    def send_chunks(self, chunks):
        """Returns whether the connection stays open."""
        head = f"Content-Type: {chunks.type}\r\nTransfer-Encoding: chunked\r\n"
        unsent = [f"HTTP/1.1 200 Stub\r\n{head}\r\n".encode()]
        for piece in chunks.pieces:
            if chunks.gap or not isinstance(piece, bytes):
                self.wfile.write(b"".join(unsent))
                unsent.clear()
                time.sleep(chunks.gap)
            if piece is None:
                return False
            if isinstance(piece, Hold):
                self.server.hold(piece)
            elif piece:
                unsent.append(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"".join([*unsent, b"0\r\n\r\n"]))
        return True

    def send(self, raw, whole):
        body = raw.body
        if not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(body), **raw.headers}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        sent = body if whole else body[: len(body) // 2]
        self.wfile.write(f"HTTP/1.1 {raw.status} Stub\r\n{head}\r\n".encode() + sent)


def literal(value):
    text = json.dumps(value) if isinstance(value, dict | list) else str(value)
    return "'" + text.replace("'", "''") + "'"


def listed(options):
    """The text between the parentheses of an OPTIONS clause."""
    return ", ".join(f"{key} {literal(value)}" for key, value in options.items())


def create_public_server(db, name, options, api_key):
    """A foreign server, with a key, that every role may use."""
    db.execute(
        f"""CREATE SERVER "{name}" FOREIGN DATA WRAPPER harness OPTIONS ({listed(options)});
            CREATE USER MAPPING FOR PUBLIC SERVER "{name}" OPTIONS (api_key '{api_key}');
            GRANT USAGE ON FOREIGN SERVER "{name}" TO PUBLIC"""
    )


class Stub(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 2048

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Connection)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/v1"
        self.models = {}
        self.requests = []  # of all models, in order of arrival
        self.violations = []
        self.connections = []
        self.held = []  # a Hold for each request that is waiting now
        self.issued = defaultdict(list)
        self.serials = itertools.count()
        self.changed = threading.Condition()
        self.closing = False
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def add_model(self, name, respond, api="openai_chat", window=None, signed=False):
        self.models[name] = Model(self, name, api, respond, window, signed)
        return self.models[name]

    def define_model(
        self, db, name, respond, api="openai_chat", window=None, signed=False, server=None, **args
    ):
        """Adds a model here and defines it in the database, on a server of the same name.

        `window` is in tokens, `signed` signs every reply, `server` holds more options for
        the foreign server, and the other arguments go to harness.define_model().
        """
        options = {"api": api, "url": self.url, **(server or {})}
        args = {"server": name, "model": name, **args}
        named = ", ".join(f"{key} => {literal(value)}" for key, value in args.items())
        model = self.add_model(args["model"], respond, api, window, signed)
        create_public_server(db, name, options, API_KEY)
        db.execute(f"SELECT harness.define_model({literal(name)}, {named})")
        return model

    def serve(self, path, headers, body):
        dialect = DIALECTS["openai_chat"]
        try:
            address, parsed = path.partition("?")[0], json.loads(body)
            named = MODEL_IN_PATH.search(address)
            model = self.models[unquote(named[1]) if named else parsed["model"]]
            dialect = model.dialect
            dialect.check_address(address, headers, parsed)
            request = Request(model.api, path, headers, body)
            if request.checks_claim:
                check_shape(request)
                model.claim_checks.append(request)
                return model.resolve(model.claims, request)
            with self.changed:
                self.requests.append(request)
                model.requests.append(request)
                self.changed.notify_all()
            check_shape(request)
            model.check_history(request)
            model.check_signatures(request)
            return model.answer(request)
        except Violation as violation:
            complaint = str(violation)
        except Exception:  # a malformed request, or an assertion in the test's callback
            complaint = traceback.format_exc()
        if not self.closing:
            self.violations.append(complaint)
        return Raw(dialect.error(400, complaint), 400)

    def hold(self, hold):
        with self.changed:
            self.held.append(hold)
            self.changed.notify_all()
        if not self.closing:
            hold.released.wait()
        with self.changed:
            self.held.remove(hold)

    def wait_until(self, condition, what):
        with self.changed:
            met = self.changed.wait_for(condition, PATIENCE)
        assert met, f"the stub waited in vain for {what}; violations: {self.violations}"

    def wait_for_held(self, count=1):
        self.wait_until(lambda: len(self.held) >= count, f"{count} held requests")

    def close(self):
        self.closing = True
        self.shutdown()
        self.server_close()
        for connection in self.connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        for hold in list(self.held):
            hold.release()


@pytest.fixture
def stub():
    server = Stub()
    yield server
    server.close()
    assert not server.violations, "\n".join(server.violations[:5])
