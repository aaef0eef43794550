"""An HTTP service on loopback that keeps its own books, so that tests count effects there.

    def test_booking(db, books):
        books.define_server(db, "hotel")
        books.route("POST", "/rooms/{room}", lambda request: {"room": request.params["room"]})
        books.next("POST", "/rooms/{room}", Lose(), Reply(status=503))
        ...
        assert len(books.effects) == 1

A handler returns a Reply, or a body for a 200; handlers run one at a time. A write that its
handler answers with 2xx is an effect. `next` queues what befalls a route's next requests:

    Reply(...)      that is the answer, and the handler does not run
    Drop()          the connection closes, and the handler does not run
    Lose(reply)     the handler runs; then the connection closes, or that is the answer
    Stall()         the handler runs; the answer waits for stall.release()
"""

import contextlib
import json
import re
import threading
import traceback
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote

import pytest

from stub_model import create_public_server

API_KEY = "bk-live-7c41d09e55ab3f26"


@dataclass
class Reply:
    body: object = b""  # bytes, or a value to send as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)


class Drop:
    pass


@dataclass
class Lose:
    reply: Reply | None = None


class Stall:
    def __init__(self):
        self.arrived = threading.Event()
        self.released = threading.Event()

    def release(self):
        self.released.set()


@dataclass
class Request:
    method: str
    target: str  # the path and query, as they were sent
    headers: dict  # names in lower case
    body: bytes
    port: int = 0  # the client's, which tells its connections apart
    params: dict = field(default_factory=dict)  # the route's placeholders, decoded

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def query(self):
        return dict(parse_qsl(self.target.partition("?")[2], keep_blank_values=True))

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def key(self):
        return self.headers.get("idempotency-key", "").strip('"')


@dataclass
class Route:
    handler: object
    honours_keys: bool
    mishaps: list = field(default_factory=list)
    answered: dict = field(default_factory=dict)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError):  # tests end clients at any moment
            super().handle()

    def log_message(self, *arguments):
        pass

    def exchange(self):
        headers = {name.lower(): ", ".join(self.headers.get_all(name)) for name in self.headers}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        reply = self.server.serve(
            Request(self.command, self.path, headers, body, self.client_address[1])
        )
        if reply is None:
            self.close_connection = True
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        defaults = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (defaults | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = exchange


class Books(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_address[1]}"
        self.requests = []  # all that arrived
        self.effects = []  # the writes that were carried out
        self.errors = []
        self._routes = {}
        self._stalls = []
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def define_server(self, db, name, **options):
        """A foreign server for this service, with a key, that every role may use."""
        create_public_server(db, name, {"api": "http", "url": self.url, **options}, API_KEY)

    def route(self, method, path, handler, honours_keys=False):
        """With `honours_keys`, a repeated Idempotency-Key gets the first answer again."""
        self._routes[method, path] = Route(handler, honours_keys)

    def next(self, method, path, *mishaps):
        self._routes[method, path].mishaps.extend(mishaps)
        self._stalls.extend(mishap for mishap in mishaps if isinstance(mishap, Stall))

    def serve(self, request):
        with self._lock:
            self.requests.append(request)
            route = self._find(request)
            if route is None:
                return Reply({"error": "no such route"}, 404)
            mishap = route.mishaps.pop(0) if route.mishaps else None
            if isinstance(mishap, Reply | Drop):
                return mishap if isinstance(mishap, Reply) else None
            reply = self._carry_out(route, request)
        if isinstance(mishap, Stall):
            mishap.arrived.set()
            mishap.released.wait()
        return mishap.reply if isinstance(mishap, Lose) else reply

    def _find(self, request):
        for (method, path), route in self._routes.items():
            match = re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path), request.path)
            if match and method == request.method:
                request.params = {name: unquote(text) for name, text in match.groupdict().items()}
                return route
        return None

    def _carry_out(self, route, request):
        if route.honours_keys and request.key in route.answered:
            return route.answered[request.key]
        try:
            reply = route.handler(request)
        except Exception:
            self.errors.append(traceback.format_exc())
            return Reply({"error": "the handler failed"}, 400)
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        if request.method not in ("GET", "HEAD") and reply.status // 100 == 2:
            self.effects.append(request)
        if request.key:
            route.answered[request.key] = reply
        return reply

    def close(self):
        self.shutdown()
        self.server_close()
        for stall in self._stalls:
            stall.release()


@pytest.fixture
def books():
    service = Books()
    yield service
    service.close()
    assert not service.errors, "\n".join(service.errors[:3])
