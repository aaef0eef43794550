"""The chat endpoint, as the client of Vercel's AI SDK reads it."""

import base64
import itertools
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import pytest

import refund_desk
import sample_files
from cluster import ROOT, wait_until
from run_support import define
from stub_model import Call, Error, Reply, Stall, in_order

CHAT = "a/b é"
PATH = "/api/chat/desk"
CHAT_PATH = f"{PATH}/{quote(CHAT, safe='')}"
ANSWER = "Your parcel é 包 left today."
TOOLS = [*refund_desk.TOOLS, "own_refund"]
PHOTO = {
    "type": "file",
    "mediaType": "image/png",
    "filename": "parcel.png",
    "url": "data:image/png;base64," + base64.b64encode(sample_files.png()).decode(),
}


class Desk:
    """The agent "desk" behind a server, and a token for it.  Its model says `replies` in turn."""

    def __init__(self, db, stub, serve, *replies, options=()):
        self.db = db
        self.model = refund_desk.open_desk(db, stub, in_order(*replies), tools=["refund"])
        define(db, "tool", "own_refund", function="refund", risk="medium")
        define(db, "agent", "desk", model="m", tools=TOOLS)
        db.create_role("front", "serve")
        db.create_role("shop", "run")
        self.headers = self.token("shop") | {"Harness-User": "ann"}
        self.start_server = lambda: serve(db, *options, role="front")
        self.server = self.start_server()
        self.http = self.server.client(headers=self.headers)

    def token(self, role, agent="desk"):
        query = "SELECT harness.create_token(gen_random_uuid()::text, role => %s, agent => %s)"
        return {"Authorization": f"Bearer {self.db.value(query, (role, agent))}"}


class Page:
    """A page of ai/pages.mjs."""

    names = itertools.count()

    def __init__(self, node, desk, messages=None):
        self.node, self.desk, self.name = node, desk, next(self.names)
        self.ask(open={"id": CHAT, "path": PATH, "headers": desk.headers}, load=messages)

    def ask(self, **command):
        command |= {"name": self.name, "server": self.desk.server.url}
        print(json.dumps(command), file=self.node.stdin, flush=True)
        return json.loads(self.node.stdout.readline())

    def begin(self, method, argument=None):
        self.responses = self.ask()["responses"]
        self.ask(method=method, argument=argument)

    def finish(self, status="ready"):
        wait_until(lambda: self.ask()["responses"] > self.responses, message="the response's end")
        state = self.ask()
        assert state["status"] == status, state
        return state

    def do(self, method, argument=None, status="ready"):
        self.begin(method, argument)
        return self.finish(status)

    def parts(self):
        return [p for p in self.ask()["messages"][-1]["parts"] if p["type"] != "step-start"]

    def shown(self):
        return [part.get("text") or (part["type"], part.get("state")) for part in self.parts()]

    def until(self, *parts):
        try:
            wait_until(lambda: self.shown() == list(parts))
        finally:
            print(self.ask())


@pytest.fixture
def node():
    clients = ROOT / "build/clients"
    script = Path(__file__).with_name("ai").joinpath("pages.mjs").read_text()
    command = [clients / "node/bin/node", "--input-type=module", "--eval", script]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=clients / "ai", **pipes) as process:
        yield process
        process.kill()


def post(text="Help.", id="m1", parts=(), chat=CHAT):
    message = {"id": id, "role": "user", "parts": [*parts, {"type": "text", "text": text}]}
    return {"id": chat, "messages": [message], "trigger": "submit-message"}


def chunks(response):
    assert response.status_code == 200, response.text
    lines = [line[6:] for line in response.text.splitlines() if line.startswith("data: ")]
    assert lines.pop() == "[DONE]"
    return [json.loads(line) for line in lines]


def test_the_sdk_reads_a_turn_across_a_retry_and_a_reconnect(db, stub, serve, node):
    look_up = Stall(Reply("Let me look.", [Call("plan_of", {"customer_id": 1})]), after="look.")
    broken = Stall("It is lost for good.", after="lost", breaks=True)
    answer = Stall(ANSWER, after="parcel")
    desk = Desk(db, stub, serve, look_up, broken, answer, Error(401, "No, acct_7."), "Welcome.")
    page, tool = Page(node, desk), ("tool-plan_of", "output-available")
    assert desk.http.get(f"{CHAT_PATH}/stream").status_code == 204

    page.begin("sendMessage", {"text": '{"budget": {"max_cost": 1}}', "files": [PHOTO]})
    page.until("Let me look.")
    look_up.release()
    page.until(tool, "It is lost")
    broken.release()
    page.until(tool, "Your parcel")

    # Another server takes the stream up, for this page and for one that is opened only now.
    desk.server.process.terminate()
    page.finish("error")
    desk.server = desk.start_server()
    desk.http = desk.server.client(headers=desk.headers)
    later = Page(node, desk, desk.http.get(f"{CHAT_PATH}/messages").json())
    for each in page, later:
        each.begin("resumeStream")
    wait_until(lambda: page.ask()["status"] == "streaming")
    later.until(tool, "Your parcel")
    answer.release()
    for each in page, later:
        [asked, answered] = each.finish()["messages"]
        assert asked["parts"] == [PHOTO, {"type": "text", "text": '{"budget": {"max_cost": 1}}'}]
        assert answered["metadata"]["status"] == "completed"
        assert each.shown() == [tool, ANSWER]
        assert (each.parts()[0]["input"], each.parts()[0]["output"]) == (
            {"customer_id": 1},
            "monthly",
        )
    assert len(desk.model.requests[0].files) == 1

    # A page that was away until the end gets the same, and "Try again" takes a failed run up.
    assert len(page.do("resumeStream")["messages"]) == 2
    assert page.shown() == [tool, ANSWER]
    failed = page.do("sendMessage", {"text": "Thanks."}, "error")
    assert failed["error"] == "The run failed: auth."
    assert len(page.do("regenerate")["messages"]) == 4
    assert page.shown() == ["Welcome."]
    assert ANSWER in [message.text for message in desk.model.requests[-1].messages]
    runs = db.rows("SELECT thread_id, user_id, started_by, status FROM harness.runs")
    assert runs == [(CHAT, "ann", "shop", "completed")] * 2


def test_the_user_confirms_and_answers_and_an_approver_does_the_rest(db, stub, serve, node):
    def refund(tool, amount):
        return Call(tool, {"customer_id": 1, "amount": amount})

    big = 2**53 + 1
    desk = Desk(
        db,
        stub,
        serve,
        Call("ask_human", {"question": "Which order?"}),
        [refund("own_refund", big), refund("own_refund", 12.5)],
        refund("own_refund", 7),
        refund("gated_refund", 900),
        "Done.",
        refund("gated_refund", 901),
    )
    db.execute("SELECT harness.grant_access('shop', 'approve')")
    page = Page(node, desk)

    page.do("sendMessage", {"text": "Refund me."})
    [question] = page.parts()
    assert question["input"] == {"question": "Which order?"}
    page.do("addToolOutput", {"toolCallId": question["toolCallId"], "output": "Order é"})
    assert "Order é" in desk.model.requests[1].results[0].text

    # The second write is not shown while it waits behind the first.
    [_, request] = page.parts()
    assert (request["state"], request["input"]["amount"]) == ("approval-requested", str(big))
    assert "refunds" in json.dumps(request["approval"]["descriptor"]["diff"])
    forged = page.ask()["messages"][-1]
    forged["parts"][-1] |= {"state": "approval-responded"}
    forged["parts"][-1]["approval"] |= {"approved": True}
    for headers, chat in ({"Harness-User": "bob"}, CHAT), ({}, "another"):
        body = {"id": chat, "message": forged}
        assert desk.http.post(PATH, json=body, headers=headers).status_code == 404
    page.do("addToolApprovalResponse", {"id": request["approval"]["id"], "approved": True})

    # A page that is loaded anew can reply too.
    page = Page(node, desk, desk.http.get(f"{CHAT_PATH}/messages").json())
    request = page.parts()[-1]
    assert request["input"]["amount"] == 12.5
    refusal = {"id": request["approval"]["id"], "approved": False, "reason": "Too little."}
    page.do("addToolApprovalResponse", refusal)
    assert "Too little." in desk.model.requests[2].results[-1].text

    # The stream stays open for an approver's decision, which no page can make.
    page.begin(
        "addToolApprovalResponse", {"id": page.parts()[-1]["approval"]["id"], "approved": True}
    )
    states = ["output-available", "output-denied", "output-available"]
    settled = [("tool-ask_human", "output-available"), *(("tool-own_refund", s) for s in states)]
    page.until(*settled, ("tool-gated_refund", "input-available"))
    wait_until(lambda: page.ask()["messages"][-1]["metadata"]["status"] == "waiting_for_approval")
    approval = refund_desk.pending(db)
    forged["parts"][-1]["approval"]["id"] = str(approval["id"])
    with desk.http.stream("POST", PATH, json={"id": CHAT, "message": forged}) as response:
        assert response.status_code == 200
    db.execute("SELECT harness.approve(%s, actor => 'maria')", (approval["id"],))
    assert page.finish()["requests"] == 2
    assert page.shown() == [*settled, ("tool-gated_refund", "output-available"), "Done."]
    assert refund_desk.refunds(db) == [big, 7, 900]
    actors = db.column("SELECT actor FROM harness.approvals ORDER BY id")
    assert actors == ["ann", "ann", "ann", "ann", "maria"]

    page.begin("sendMessage", {"text": "And more."})
    page.until(("tool-gated_refund", "input-available"))
    assert desk.http.post(f"{CHAT_PATH}/cancel").status_code == 204
    assert page.finish()["messages"][-1]["metadata"]["status"] == "cancelled"
    assert page.shown() == [("tool-gated_refund", "output-error")]


def test_a_child_asks_the_user_and_guarded_results_stay_back(db, stub, serve, node):
    desk = Desk(
        db,
        stub,
        serve,
        Call("clerk", {"goal": "Refund 5."}),
        Call("own_refund", {"customer_id": 1, "amount": 5}),
        "Refunded to card 4242.",
        "Done.",
        Call("plan_of", {"customer_id": 1}),
        "I cannot say.",
    )
    define(db, "agent", "clerk", model="m", tools=["own_refund"])
    define(db, "tool", "clerk", agent="clerk", risk="low")
    define(db, "agent", "desk", model="m", tools=["clerk"])
    db.execute("CREATE FUNCTION never() RETURNS boolean STABLE RETURN false")
    define(db, "guard", "never", function="never", tools=["clerk"], stage="after")
    page = Page(node, desk)

    page.do("sendMessage", {"text": "Refund me."})
    [request] = page.parts()
    page.do("addToolApprovalResponse", {"id": request["approval"]["id"], "approved": True})
    assert page.shown()[-1] == "Done."
    assert {part["state"] for part in page.parts()[:-1]} == {"output-available"}
    assert refund_desk.refunds(db) == [5]

    criteria = {"success_criteria": [{"text": "No personal data", "no_pii": True}]}
    define(db, "agent", "desk", model="m", tools=["plan_of"], contract=criteria)
    state = page.do("sendMessage", {"text": "Which plan?"})
    assert page.shown() == [("tool-plan_of", "output-available"), "I cannot say."]
    for secret in "card 4242", "monthly":
        assert secret in str(db.column("SELECT result FROM harness.actions"))
        assert secret not in json.dumps(state) + desk.http.get(f"{CHAT_PATH}/messages").text


def test_one_run_and_one_connection_for_many_requests(db, stub, serve):
    answer = Stall(ANSWER, after="parcel")
    desk = Desk(
        db, stub, serve, answer, "Hello.", options=["--max-connections=3", "--max-streams=40"]
    )
    following = """SELECT count(*) FROM pg_stat_activity
                   WHERE query LIKE 'SELECT * FROM harness.follow(%' AND state = 'active'"""
    in_use = "SELECT count(*) FROM pg_stat_activity WHERE usename = 'front' AND query ~ 'follow'"

    def open_stream(_):
        request = desk.http.build_request("POST", PATH, json=post(parts=[PHOTO]))
        lines = desk.http.send(request, stream=True).iter_lines()
        assert any("parcel" in line for line in lines)
        return lines

    with ThreadPoolExecutor(8) as pool:
        streams = list(pool.map(open_stream, range(40)))
    wait_until(lambda: (db.value(following), db.value(in_use)) == (1, 1))

    # One more is refused before it starts a run.  What does not stream is served, from one pool.
    refused = desk.http.post(PATH, json=post(id="m2"))
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "3")
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}

    def ask(_):
        assert desk.http.get(f"{CHAT_PATH}/messages").status_code == 200
        return desk.http.post("/mcp", json=listing).json()["result"]

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(ask, range(8)))
    own = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgharness'"
    assert db.value(own) <= 3
    answer.release()
    assert all("today." in "".join(lines) for lines in streams)
    counts = "SELECT count(*), (SELECT count(*) FROM harness.attachments) FROM harness.runs"
    assert db.rows(counts) == [(1, 1)]

    # The chat is its role's and its user's alone, even for a role that may read every run.
    db.create_role("boss", "run", "monitor")
    console = desk.server.log_in("boss")
    for http, headers in (console, {}), (desk.http, {"Harness-User": "bob"}):
        assert http.get(f"{CHAT_PATH}/stream", headers=headers).status_code == 204
        assert http.get(f"{CHAT_PATH}/messages", headers=headers).json() == []
    response = console.post(PATH, json=post())
    assert response.headers["x-vercel-ai-ui-message-stream"] == "v1"
    assert chunks(response)[-1] == {"type": "finish", "finishReason": "stop"}
    assert db.column("SELECT started_by FROM harness.runs ORDER BY id") == ["shop", "boss"]

    stranger = desk.server.client()
    for response, status, words in [
        (stranger.post(PATH, json=post()), 401, "Bearer"),
        (stranger.get(f"{CHAT_PATH}/stream", headers={"Authorization": "Bearer x"}), 401, "token"),
        (desk.http.post("/api/chat/other", json=post()), 403, "another agent"),
        (console.post("/api/chat/other", json=post()), 404, '"other" does not exist'),
        (
            console.post(PATH, json=post(), headers={"Harness-User": "ann"}),
            400,
            "only with a token",
        ),
        (desk.http.post(PATH, json=post(), headers={"Harness-User": ""}), 400, "Harness-User"),
        (desk.http.post(PATH, json=post("Edited.")), 409, "cannot be changed"),
        (desk.http.post(PATH, content="{"), 400, "not JSON"),
        (desk.http.post(PATH, json=[]), 400, '"id" must be a string'),
        (desk.http.post(PATH, json=post(" ")), 400, "empty"),
        (desk.http.post(PATH, json=post(chat="")), 400, "thread_id"),
        (desk.http.get(f"{PATH}/%00/stream"), 400, "NUL"),
        *(
            (desk.http.post(PATH, json=post(id="m2", parts=[PHOTO | {"url": url}])), 400, words)
            for url, words in [
                (desk.server.url, "fetches nothing"),
                ("data:;base64,!", "base64"),
                ("data:text/plain,hello", "image"),
            ]
        ),
    ]:
        assert (response.status_code, words in response.text) == (status, True), response.text
    assert db.rows(counts) == [(2, 1)]
