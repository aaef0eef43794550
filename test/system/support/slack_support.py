"""Slack on loopback: it takes a hook's messages, and has people press their buttons."""

import hashlib
import hmac
import itertools
import json
import time
from urllib.parse import urlencode

from books_service import Reply
from cluster import wait_until

SECRET = "5b1f0c7e9a2d4c68b3e7f1a09d8c2e46"
TEAM = "T012AB3CD"


def signed(body, secret=SECRET, age=0):
    timestamp = str(int(time.time()) - age)
    signature = hmac.new(secret.encode(), f"v0:{timestamp}:{body}".encode(), hashlib.sha256)
    headers = {
        "Content-Type": "application/x-www-form-urlencoded",
        "X-Slack-Request-Timestamp": timestamp,
        "X-Slack-Signature": f"v0={signature.hexdigest()}",
    }
    return {"content": body, "headers": headers}


class Slack:
    def __init__(self, books, serve):
        self.books = books
        self.serve = serve
        self.numbers = itertools.count()
        for path in ("/services/hook", "/actions/{number}"):
            books.route("POST", path, lambda _: Reply(b"ok"))

    def point_at(self, db, role="server"):
        env = {"PGHARNESS_SLACK_SIGNING_SECRET": f"{SECRET}\n"}
        self.server = self.serve(db, "--slack-url", self.books.url, role=role, env=env)
        self.client = self.server.client()

    def received(self, path):
        return [request.json for request in self.books.requests if request.path == path]

    def message(self, approval):
        """The latest about that approval."""

        def find():
            messages = self.received("/services/hook")
            return [m for m in messages if m["text"].split()[1] == str(approval)]

        return wait_until(find, message="a message")[-1]

    def click(self, message, label, user, team=TEAM, **changes):
        """The body of a block_actions request, and the path of its response_url."""
        path = f"/actions/{next(self.numbers)}"
        [block] = [block for block in message["blocks"] if block["type"] == "actions"]
        [button] = [button for button in block["elements"] if button["text"]["text"] == label]
        payload = {
            "type": "block_actions",
            "team": {"id": TEAM, "domain": "example"},
            "user": {"id": user, "username": "somebody", "team_id": team},
            "container": {"type": "message", "message_ts": "1548261231.000200"},
            "message": {"type": "message", "text": message["text"], "blocks": message["blocks"]},
            "response_url": self.books.url + path,
            "actions": [button | {"block_id": block["block_id"], "action_ts": str(time.time())}],
        }
        return urlencode({"payload": json.dumps(payload | changes)}), path

    def send(self, request, path):
        before = len(self.received(path))
        response = self.client.post("/slack", **request)
        assert (response.status_code, response.content) == (200, b"")
        return wait_until(lambda: self.received(path)[before:], message="a reply")[0]

    def press(self, *arguments, **options):
        body, path = self.click(*arguments, **options)
        return self.send(signed(body), path)
