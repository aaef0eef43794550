"""A travel agency that keeps its own books. Usage: python3 agency.py [PORT]

POST   /bookings      books {"offer": ...}, once for each Idempotency-Key
DELETE /bookings/ID   cancels a booking; a repeat changes nothing
GET    /bookings      every booking and its state
GET    /keys/KEY      the booking that was made with this key
GET    /books         every change, in order

The operator withdraws train T1 as soon as a trip's return flight is booked.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

bookings: dict[str, dict[str, str]] = {}  # by idempotency key
books: list[str] = []


def change(booking: dict[str, str], state: str) -> None:
    if booking["state"] != state:
        booking["state"] = state
        books.append(f"{state} {booking['offer']}")


def book(key: str, offer: str) -> dict[str, str]:
    if key not in bookings:
        bookings[key] = {"booking": f"B{len(bookings) + 1}", "offer": offer, "state": "new"}
        change(bookings[key], "booked")
        for other in bookings.values():
            if offer.startswith("R") and (other["offer"], other["state"]) == ("T1", "booked"):
                change(other, "withdrawn")
    return bookings[key]


class Agency(BaseHTTPRequestHandler):
    def reply(self, body: object) -> None:
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"error": "not found"} if body is None else body).encode())

    def do_POST(self) -> None:
        order = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.reply(book(self.headers["Idempotency-Key"], order["offer"]))

    def do_DELETE(self) -> None:
        paths = {f"/bookings/{booking['booking']}": booking for booking in bookings.values()}
        if self.path in paths:
            change(paths[self.path], "cancelled")
        self.reply(paths.get(self.path))

    def do_GET(self) -> None:
        if self.path.startswith("/keys/"):
            self.reply(bookings.get(self.path.removeprefix("/keys/"), {"state": "absent"}))
        else:
            self.reply({"/bookings": list(bookings.values()), "/books": books}.get(self.path))


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8601), Agency)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
