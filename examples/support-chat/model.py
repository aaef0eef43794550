"""A stand-in for a model: a Chat Completions server that follows a few rules, and streams.

usage: model.py PORT
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Message = dict[str, Any]


def text_of(message: Message) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else " ".join(p.get("text", "") for p in content)


def call(tool: str, **args: object) -> Message:
    function = {"name": tool, "arguments": json.dumps(args)}
    return {"tool_calls": [{"index": 0, "id": tool, "type": "function", "function": function}]}


def judge(question: str) -> Message:
    words = question.splitlines()[-1].lower()
    verdict = "pass" if words.startswith('"yes') else "fail" if "make that" in words else "unsure"
    return {"content": json.dumps({"reason": f"The user wrote {words}.", "verdict": verdict})}


def act(messages: list[Message]) -> Message:
    last = text_of(messages[-1])
    if messages[-1]["role"] == "tool":
        found = re.search(r"Likes \w+", last)
        return {"content": f"My notes say: {found[0]}." if found else "I will remember that."}
    if made := re.search(r"has now been made.*(Refunded \d+)", last):
        return {"content": f"{made[1]}. I am sorry about the teapot."}
    if "It waits for an approver" in last:
        return {"content": "A supervisor is looking at your refund."}
    if amount := re.search(r"(?:Refund|make that) (\d+)", last):
        if "data:image/png" not in json.dumps(messages):
            return {"content": "Please send me a photo."}
        return call("refund", order_id=1042, amount=int(amount[1]))
    if liked := re.search(r"I like (\w+)", last):
        return call("remember", content=f"Likes {liked[1]}")
    return call("recall", query=last)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        last = text_of(messages[-1])
        reply = judge(last) if last.startswith("The pending call:") else act(messages)
        words = re.findall(r"\S+\s*", reply.get("content", ""))

        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for delta in [{"content": word} for word in words] or [reply]:
            self.send_choice({"delta": delta})
        self.send_choice({"delta": {}, "finish_reason": "stop" if words else "tool_calls"})
        self.wfile.write(b"data: [DONE]\n\n")

    def send_choice(self, choice: Message) -> None:
        self.wfile.write(f"data: {json.dumps({'choices': [{'index': 0} | choice]})}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
