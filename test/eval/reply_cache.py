"""A Chat Completions server on loopback that asks the real one once for each request.

So a measurement that is stopped goes on where it was, and after a change to a prompt only
the requests that differ take any time.
"""

import hashlib
import http.client
import json
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ProviderError(Exception):
    """The provider's trouble, which is neither kept nor scored."""


def read_completion(body):
    """Some servers send an error, or a proxy's page, with the status 200."""
    try:
        reply = json.loads(body)
        if reply["choices"][0]["message"] and reply["usage"]["total_tokens"] is not None:
            return reply
    except (ValueError, LookupError, TypeError):
        pass
    raise ProviderError(f"the reply is no completion with its usage: {body[:500]!r}")


class ReplyCache:
    def __init__(self, url, key, directory):
        self.upstream, self.key, self.directory = url, key, directory
        self.failure = None
        directory.mkdir(parents=True, exist_ok=True)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def complete(self, request):
        digest = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
        path = self.directory / f"{digest}.json"
        if not path.exists():
            partial = path.with_suffix(".part")
            partial.write_text(json.dumps({"request": request, "reply": self._ask(request)}))
            partial.rename(path)
        return json.loads(path.read_text())["reply"]

    def _ask(self, request):
        headers = {"Content-Type": "application/json"}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        post = urllib.request.Request(
            f"{self.upstream}/chat/completions", json.dumps(request).encode(), headers
        )
        try:
            with urllib.request.urlopen(post) as response:
                return read_completion(response.read())
        except urllib.error.HTTPError as error:
            raise ProviderError(f"{error}: {error.read().decode(errors='replace')}") from None
        except (OSError, http.client.HTTPException) as error:
            raise ProviderError(repr(error)) from None

    def _handler(cache):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                try:
                    status, reply = 200, cache.complete(request)
                except ProviderError as error:
                    # A 400 ends the run at once.
                    cache.failure = error
                    status, reply = 400, {"error": {"message": str(error)}}
                body = json.dumps(reply).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        return Handler
