"""Serves a stdio MCP server over Streamable HTTP on loopback, one message at a time.

usage: bridge.py PORT COMMAND...

Clients must send the key in BRIDGE_KEY. It prints its URL once it listens; port 0 picks a free one.
"""

import hmac
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

authorization = "Bearer " + os.environ.pop("BRIDGE_KEY")
server = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
turn = threading.Lock()


def relay(message: dict[str, Any]) -> bytes:
    """The server's response; nothing for a notification."""
    assert server.stdin and server.stdout
    with turn:
        server.stdin.write(json.dumps(message).encode() + b"\n")
        server.stdin.flush()
        if "id" not in message:
            return b""
        for line in server.stdout:
            if "method" not in json.loads(line):
                return line
    raise ConnectionError("the server has exited")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        given = self.headers.get("Authorization", "")
        if not hmac.compare_digest(given.encode(), authorization.encode()):
            self.send_error(401)
            return
        body = relay(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200 if body else 202)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """The runs' records say more than an access log would."""


with ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler) as listener:
    print(f"http://127.0.0.1:{listener.server_port}/mcp", flush=True)
    listener.serve_forever()
