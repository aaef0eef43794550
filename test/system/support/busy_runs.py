"""Runs that keep calling a model, a SQL tool and an HTTP write, until they are told to finish."""

import threading
from collections import Counter

from cluster import wait_until
from run_support import define, define_add, define_agent, effects, start_many, wait_for_all
from stub_model import Call, Hold

RUNS = 12


class Load:
    """`name` tells the loads of one test apart. The receiver does what it is asked, each time."""

    def __init__(self, db, stub, books, name="load", **server):
        self.db, self.stub, self.books, self.name = db, stub, books, name
        self.finishing = threading.Event()
        self.hold = None
        self.posts = []
        books.define_server(db, f"{name} office")
        books.route("POST", f"/{name}", self._post)
        books.route("GET", f"/{name}", self._find)

        db.execute("DROP TABLE IF EXISTS effect; DROP FUNCTION IF EXISTS add")
        define_add(db)
        self._define_http_tool("find", "GET", "idempotency_key")
        checks = {"confirmed_if": "$.found == true", "failed_if": "$.found == false"}
        self._define_http_tool("post", "POST", "n", reconcile="find", **checks)
        self.model = stub.define_model(db, name, self._respond, server=server)
        define(db, "budget", "calls", max=10**6, measure="calls")
        define(db, "budget", "tokens", max=10**9, measure="tokens")
        limits = {"max_model_calls": 10**4, "max_tool_calls": 10**4, "max_tokens": 10**8}
        define_agent(db, model=name, tools=["add", "post"], contract={"budget": limits})

    def _define_http_tool(self, tool, method, argument, **options):
        route = {"server": f"{self.name} office", "method": method, "path": f"/{self.name}"}
        schema = {"type": "object", "properties": {argument: {}}}
        define(self.db, "tool", tool, **route, input_schema=schema, risk="low", **options)

    def _post(self, request):
        self.posts.append(request.key)
        return request.json

    def _find(self, request):
        return {"found": request.query["idempotency_key"] in self.posts}

    def _respond(self, request):
        # A model that slows down keeps the conversations short, however long a test takes.
        if self.finishing.wait(request.turn / 100):
            return f"Done by {self.name}."
        calls = [Call("add", {"n": request.turn}), Call("post", {"n": request.turn})]
        if self.hold and not self.hold.released.is_set():
            self.stub.hold(self.hold)
        return calls

    def start(self, db=None):
        runs = start_many(db or self.db, RUNS)
        self.wait_for_progress()
        return runs

    def wait_for_progress(self):
        target = len(self.posts) + RUNS
        wait_until(lambda: len(self.posts) >= target, message=f"progress of {self.name}")

    def stall(self, requests=RUNS):
        """Returns once the model is keeping that many requests open."""
        self.hold = Hold()
        self.stub.wait_until(lambda: self.stub.held.count(self.hold) >= requests, "a stall")

    def go_on(self):
        self.hold.release()

    def finish(self):
        """Returns how the runs ended, having checked that each effect is on record, once."""
        self.finishing.set()
        endings = wait_for_all(self.db)
        confirmed = "FROM harness.actions WHERE tool = %s AND status = 'confirmed'"
        adds = self.db.rows(f"SELECT run_id, (args ->> 'n')::int {confirmed}", ("add",))
        posts = self.db.column(f"SELECT idempotency_key {confirmed}", ("post",))
        assert effects(self.db) == sorted(set(adds))
        assert Counter(self.posts) == Counter(posts)
        assert self.db.column(
            "SELECT DISTINCT answer FROM harness.runs WHERE status = 'completed'"
        ) == [f"Done by {self.name}."]
        return endings
