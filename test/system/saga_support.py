"""What the tests of sagas and of replanning share: a booking office, and a model that obeys titles.

A step's title is its script: "book a; book b" makes two calls, one after the other, and then
answers. "crash" fails the run, and "wait" keeps the model silent until the test releases it.
"""

import json
import re
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cluster import wait_until
from runtime import define
from stub_model import PATIENCE, Call, Error, Hold

PRICE, REFUND = 100, 70


class Delay:
    """The office acts, and then keeps its reply back until this is released."""

    def __init__(self):
        self.reached, self.released = threading.Event(), threading.Event()

    def wait_for_request(self):
        assert self.reached.wait(PATIENCE), "the request never came"

    def release(self):
        self.released.set()


class Counter(BaseHTTPRequestHandler):
    def do_POST(self):
        office = self.server
        args = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = f"{self.path[1:]} {args['item']}"
        office.keys[request].append(self.headers["Idempotency-Key"])
        trouble = office.troubles[request].pop(0) if office.troubles[request] else None
        body = {} if trouble == "pretend" or isinstance(trouble, int) else office.act(self.path, args)
        if isinstance(trouble, Delay):
            trouble.reached.set()
            trouble.released.wait(PATIENCE)
        if trouble != "drop":
            self.send_response(trouble if isinstance(trouble, int) else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())


class Office(ThreadingHTTPServer):
    """Books an item as often as it is asked to. `books` has "+item" and "-item", in order."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Counter)
        self.books = []
        self.keys = defaultdict(list)
        self.troubles = defaultdict(list)
        self.delays = []

    def act(self, path, args):
        item = args["item"]
        stands = self.books.count(f"+{item}") > self.books.count(f"-{item}")
        if path == "/find":
            return {"stands": stands}
        if path == "/book" or stands:
            self.books.append(f"+{item}" if path == "/book" else f"-{item}")
        return {"item": item, "amount": PRICE if path == "/book" else REFUND}

    def trouble(self, request, *troubles):
        """The next such requests get a status, "drop" (act, then hang up) or "pretend" (say yes)."""
        self.troubles[request] += troubles

    def delay(self, request):
        self.delays.append(Delay())
        self.trouble(request, self.delays[-1])
        return self.delays[-1]

    def define_tool(self, db, name, path=None, **options):
        properties = {"item": {"type": "string"}, "amount": {"type": "number"}}
        schema = {"type": "object", "required": ["item"], "properties": properties}
        fixed = {"server": "office", "method": "POST", "path": f"/{path or name}", "risk": "low"}
        define(db, "tool", name, **fixed | {"input_schema": schema} | options)


class Clerk:
    """The model. A request for a plan gets the next of `plans`, and is kept in `briefs`."""

    def __init__(self):
        self.plans = []
        self.briefs = []
        self.hold = Hold()
        self.waiting = threading.Event()

    def __call__(self, request):
        title = re.findall(r"Do this step now.*\n\S+\. (.*)", request.messages[0].text)
        if not title:
            self.briefs.append(request.text)
            return json.dumps(self.plans.pop(0))
        script = title[-1].split("; ")
        verb, _, item = (script[request.turn :] or ["done"])[0].partition(" ")
        if verb == "wait":
            self.waiting.set()
        if verb == "replan":
            return Call(verb, {"reason": item})
        if item:
            return Call(verb, {"item": item, "amount": PRICE})
        return {"crash": Error(400), "wait": self.hold, "done": "Done."}[verb]

    def wait_for_silence(self):
        assert self.waiting.wait(PATIENCE), "no step waited"
        self.waiting.clear()


RECOVERY = {
    "compensate": "unbook",
    "reconcile": "find",
    "confirmed_if": "$.stands == true",
    "failed_if": "$.stands == false",
}


@pytest.fixture
def office(db):
    """Its tools: book, which unbook undoes and find checks; risky, the same but of high risk; burn."""
    with Office() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        db.execute(f"""CREATE SERVER office FOREIGN DATA WRAPPER harness
                       OPTIONS (api 'http', url 'http://127.0.0.1:{server.server_port}')""")
        server.define_tool(db, "find")
        server.define_tool(db, "unbook", risk="high")
        server.define_tool(db, "book", **RECOVERY)
        server.define_tool(db, "risky", "book", risk="high", **RECOVERY)
        server.define_tool(db, "burn", "book")
        yield server
        for delay in server.delays:
            delay.release()
        server.shutdown()


@pytest.fixture
def clerk(db, stub, office):
    """The model of "agent", and of "helper", to which it can give steps."""
    model = Clerk()
    stub.define_model(db, "clerk", model)
    tools = ["book", "risky", "burn"]
    define(db, "agent", "helper", model="clerk", tools=tools)
    define(db, "tool", "ask_helper", agent="helper", risk="low", description="Helps")
    define(db, "agent", "agent", model="clerk", tools=[*tools, "ask_helper", "replan"])
    return model


def step(id, script=None, after=None, **more):
    """By default it books the item of its own name, after the step before."""
    written = {"id": id, "step": script or f"book {id}", **more}
    return written if after is None else written | {"after": after.split()}


def steps(db, run):
    return db.rows("SELECT key, status FROM harness.steps WHERE run_id = %s ORDER BY id", (run,))


def action(db, tool, item):
    query = "SELECT * FROM harness.actions WHERE tool = %s AND args ->> 'item' = %s ORDER BY id"
    return db.records(query, (tool, item))[-1]


def pending(db):
    query = "SELECT * FROM harness.approvals WHERE status = 'pending'"
    [approval] = wait_until(lambda: db.records(query), message="an approval")
    return approval


def steer(db, verb, *args):
    return db.value(f"SELECT harness.{verb}({', '.join(['%s'] * len(args))})", args)
