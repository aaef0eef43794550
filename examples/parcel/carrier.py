"""A carrier that keeps its own books. Usage: python3 carrier.py [PORT]

POST   /collections    collects {"parcel": ...}
POST   /deliveries     books {"parcel": ..., "address": ..., "service": ...}
DELETE /deliveries/ID  cancels a delivery; a repeat changes nothing
POST   /dispatches     sends {"delivery": ...} on its way
GET    /keys/KEY       the delivery that was booked with this Idempotency-Key
GET    /books          every change, in order

It does not recognise a repeated POST, so any repeat shows in the books. Two parcels meet trouble:
the reply to P3's second booking is lost, and P4's delivery cannot be cancelled.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

deliveries: dict[str, dict[str, str]] = {}
books: list[dict[str, str]] = []


class Carrier(BaseHTTPRequestHandler):
    def reply(self, body: object, status: int = 200) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def enter(self, entry: dict[str, str], state: str) -> None:
        entry["state"] = state
        books.append(dict(entry))

    def do_POST(self) -> None:
        entry = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/collections":
            self.enter(entry, "collected")
        elif self.path == "/deliveries":
            entry |= {"delivery": f"D{len(deliveries) + 1}", "key": self.headers["Idempotency-Key"]}
            deliveries[entry["delivery"]] = entry
            self.enter(entry, "booked")
            if entry["parcel"] == "P3" and sum(e["parcel"] == "P3" for e in books) > 2:
                return
        elif deliveries.get(entry.get("delivery"), {}).get("state") == "booked":
            entry = deliveries[entry["delivery"]]
            self.enter(entry, "dispatched")
        else:
            self.reply({"error": "No such delivery is booked."}, 404)
            return
        self.reply(entry)

    def do_DELETE(self) -> None:
        delivery = deliveries.get(self.path.removeprefix("/deliveries/"))
        if delivery is None:
            self.reply({"error": "There is no such delivery."}, 404)
        elif delivery["parcel"] == "P4" or delivery["state"] == "dispatched":
            self.reply({"error": "The parcel is already on the van."}, 422)
        else:
            if delivery["state"] == "booked":
                self.enter(delivery, "cancelled")
            self.reply(delivery)

    def do_GET(self) -> None:
        keys = {f"/keys/{delivery['key']}": delivery for delivery in deliveries.values()}
        self.reply(books if self.path == "/books" else keys.get(self.path, {"state": "absent"}))


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8602), Carrier)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
