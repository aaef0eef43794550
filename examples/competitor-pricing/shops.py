"""The price pages of two competitors. Usage: python3 shops.py [PORT]

GET /SHOP/pricing   the page, with its date in Last-Modified
GET /books          the shops whose pages were served, in order

Acme's page is an hour old. Globex's is a copy from two months ago, and its text does not say so.
"""

import json
import sys
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

PAGES: dict[str, tuple[str, timedelta]] = {
    "/acme/pricing": ("<h1>Acme Pro</h1><p>$49 a month</p>", timedelta(hours=1)),
    "/globex/pricing": ("<h1>Globex Team</h1><p>$29 a month</p>", timedelta(days=61)),
}
books: list[str] = []


class Shops(BaseHTTPRequestHandler):
    def reply(self, body: str, headers: dict[str, str]) -> None:
        self.send_response(200)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self) -> None:
        if self.path in PAGES:
            page, age = PAGES[self.path]
            modified = format_datetime(datetime.now(UTC) - age, usegmt=True)
            books.append(self.path.split("/")[1])
            self.reply(page, {"Content-Type": "text/html", "Last-Modified": modified})
        elif self.path == "/books":
            self.reply(json.dumps(books), {"Content-Type": "application/json"})
        else:
            self.send_error(404)


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8603), Shops)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
