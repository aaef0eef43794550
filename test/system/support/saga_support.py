"""What the tests of sagas and of replanning share: a booking office, and a model that obeys titles.

A step's title is its script: "book a; book b" makes two calls, one after the other, and then
answers. "crash" fails the run, and "wait" keeps the model silent until the test releases it.
"""

import json
import re
import threading

import pytest

from books_service import Reply, Stall
from cluster import wait_until
from run_support import define
from stub_model import PATIENCE, Call, Error, Hold

PRICE, REFUND = 100, 70
METHODS = {"book": "POST", "unbook": "POST", "find": "GET"}
PRETEND = Reply({})


class Delay(Stall):
    def wait_for_request(self):
        assert self.arrived.wait(PATIENCE), "the request never came"


class Office:
    """Books an item as often as it is asked to. `books` has "+item" and "-item", in order."""

    def __init__(self, service):
        self.service = service
        self.books = []
        for verb, method in METHODS.items():
            for item in [*"abcd", "{item}"]:  # a route of its own can be given trouble
                service.route(method, f"/{verb}/{item}", self.act)

    def act(self, request):
        _, verb, item = request.path.split("/")
        stands = self.books.count(f"+{item}") > self.books.count(f"-{item}")
        if verb == "find":
            return {"stands": stands, "amount": PRICE}
        if verb == "book" or stands:
            self.books.append(f"+{item}" if verb == "book" else f"-{item}")
        return {"item": item, "amount": PRICE if verb == "book" else REFUND}

    def keys(self, request):
        path = "/" + request.replace(" ", "/")
        return [seen.key for seen in self.service.requests if seen.path == path]

    def trouble(self, request, mishap):
        """The next such request, as in "book a", meets a mishap or gets a status."""
        verb, item = request.split()
        reply = Reply({}, mishap) if isinstance(mishap, int) else mishap
        self.service.next(METHODS[verb], f"/{verb}/{item}", reply)
        return mishap

    def delay(self, request):
        return self.trouble(request, Delay())

    def define_tool(self, db, name, verb=None, **options):
        verb = verb or name
        properties = {"item": {"type": "string"}, "amount": {"type": "number"}}
        schema = {"type": "object", "required": ["item"], "properties": properties}
        route = {"server": "office", "method": METHODS[verb], "path": f"/{verb}/{{item}}"}
        define(db, "tool", name, **route, input_schema=schema, **{"risk": "low"} | options)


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
def office(db, books):
    """unbook undoes book, and find checks it; risky is book at high risk; burn is for good."""
    office = Office(books)
    books.define_server(db, "office")
    office.define_tool(db, "find")
    office.define_tool(db, "unbook", risk="high")
    office.define_tool(db, "book", **RECOVERY)
    office.define_tool(db, "risky", "book", risk="high", **RECOVERY)
    office.define_tool(db, "burn", "book")
    return office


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
