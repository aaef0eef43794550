"""An MCP server on loopback, of either era, that keeps its own books and forgives nothing.

A tool is a function of an `Exchange`. It returns a result, or answers by itself and returns None.
"""

import base64
import contextlib
import copy
import json
import threading
import traceback
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STATELESS = "2026-07-28"
HANDSHAKE = "2025-11-25"
META = "io.modelcontextprotocol/"
PATIENCE = 60  # seconds


def text(value, **more):
    return {"content": [{"type": "text", "text": value}], **more}


def unwrap(value):
    if value is not None and value.startswith("=?base64?"):
        return base64.b64decode(value[len("=?base64?") : -len("?=")]).decode()
    return value


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def send(self, status, body=b"", headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **(headers or {})}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def error(self, status, code, message, anonymous=False):
        error = {"code": code, "message": message}
        self.send(status, {"jsonrpc": "2.0", "id": None if anonymous else self.id, "error": error})

    def response(self, result):
        return {"jsonrpc": "2.0", "id": self.id, "result": result}

    def stream(self, *parts, headers=None):
        """Write text as it is, and anything else as an event."""
        if not self.close_connection:
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream; charset=utf-8")
            for name, value in {"Connection": "close", **(headers or {})}.items():
                self.send_header(name, value)
            self.end_headers()
        for part in parts:
            event = part if isinstance(part, str) else f"data: {json.dumps(part)}\n\n"
            self.wfile.write(event.encode())

    def hold(self):
        """Say nothing more until the client hangs up."""
        self.close_connection = True
        self.rfile.read(1)
        self.server.hang_ups += 1

    def answer(self, result, headers=None):
        if self.server.streams:
            self.stream("data:\n\n", self.response(result), headers=headers)
        else:
            self.send(200, self.response(result), headers)

    def handle(self):
        try:
            with contextlib.suppress(ConnectionError):
                super().handle()
        except Exception:
            self.server.violations.append(traceback.format_exc())

    def do_GET(self):
        assert self.headers["Accept"] == "text/event-stream"
        assert self.headers["Mcp-Session-Id"] in self.server.sessions
        self.server.log.append("GET")
        self.server.on_get(self)

    def do_POST(self):
        self.message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.id = self.message.get("id")
        self.params = self.message.get("params", {})
        method = self.message.get("method")
        assert self.path == "/mcp"
        assert self.message["jsonrpc"] == "2.0"
        assert self.headers.get_all("Content-Type") == ["application/json"]
        assert self.headers.get_all("Accept") == ["application/json, text/event-stream"]

        self.server.log.append(method or "answer")
        if method in self.server.overrides:
            self.server.overrides[method](self)
        elif self.server.version == STATELESS:
            self.serve_stateless(method)
        else:
            self.serve_handshake(method)

    def serve_stateless(self, method):
        meta = self.params.get("_meta", {})
        if META + "protocolVersion" not in meta:
            return self.error(400, -32022, "Unsupported protocol version")
        assert meta[META + "protocolVersion"] == self.headers["MCP-Protocol-Version"] == STATELESS
        assert meta[META + "clientCapabilities"] == self.server.client_capabilities
        assert self.headers["Mcp-Method"] == method
        assert unwrap(self.headers["Mcp-Name"]) == self.params.get("name")
        assert "Mcp-Session-Id" not in self.headers
        if method == "server/discover":
            return self.answer({"supportedVersions": [STATELESS], "capabilities": {"tools": {}}})
        return self.serve(method)

    def serve_handshake(self, method):
        server, session = self.server, self.headers["Mcp-Session-Id"]
        if method == "initialize":
            assert session is None and self.params["clientInfo"]["name"] == "harness"
            session = uuid.uuid4().hex
            server.sessions[session] = {"key": self.headers["Authorization"], "ready": False}
            result = {"protocolVersion": server.version, "capabilities": {"tools": {}}}
            return self.answer(result, {"Mcp-Session-Id": session})
        if session not in server.sessions:
            return self.error(server.lapsed if session else 400, -32000, "No session", True)

        assert self.headers["MCP-Protocol-Version"] == server.version
        assert self.headers["Authorization"] == server.sessions[session]["key"]
        assert "Mcp-Method" not in self.headers and "Mcp-Name" not in self.headers
        if method == "notifications/initialized":
            server.sessions[session]["ready"] = True
            return self.send(202)
        assert server.sessions[session]["ready"]
        if method in (None, "notifications/cancelled"):
            server.asides.append(self.message)
            return self.send(202)
        return self.serve(method)

    def serve(self, method):
        assert self.id not in self.server.ids
        self.server.ids.add(self.id)
        if method == "tools/list":
            return self.answer(self.server.page(self.params.get("cursor")))
        assert method == "tools/call"
        self.args = self.params["arguments"]
        self.server.calls.append(copy.copy(self))  # the connection's next request reuses self
        result = self.server.functions[self.params["name"]](self)
        return None if result is None else self.answer(result)


class Mock(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, version, streams=False):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.version, self.streams = version, streams
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        self.tools, self.functions, self.overrides, self.sessions = [], {}, {}, {}
        self.client_capabilities = {}
        self.log, self.calls, self.asides, self.violations = [], [], [], []
        self.ids = set()
        self.hang_ups = 0
        self.lapsed = 404
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def add(self, name, function=lambda _: text("ok"), **entry):
        self.tools.append({"name": name, "inputSchema": {"type": "object"}, **entry})
        self.functions[name] = function

    def page(self, cursor):
        return {"tools": self.tools}

    def close(self):
        self.shutdown()
        self.server_close()
