"""Plays the scenarios of the crash matrix on a server that keeps stopping, and audits the result.

No effect is protected by a unique key, and the receiver books whatever it is asked to, so the
engine alone stands between a crash and a duplicate.
"""

import itertools
import json
import os
import re
from collections import Counter

import psycopg

from books_service import Reply
from cluster import wait_until
from crash_scenarios import GOOD, SAGA_STEPS, WAITS
from run_support import define, define_agent, define_tool, reconnect
from stub_model import Call, Error

SIDES = ["before", "after"]
PRICE, CEILING = 100, 300
SECRET = "whsec_" + "A" * 32

# Less than the minute after which the engine looks at a forgotten run anyway.
PATIENCE = 45

AT_REST = """SELECT NOT EXISTS (SELECT FROM harness.inbox) AND NOT EXISTS (
                 SELECT FROM harness.queue
                 WHERE stage <> 'waiting' OR wake_at < now() + '1 minute')"""

UNFINISHED = """SELECT id FROM harness.runs WHERE finished_at IS NULL
                UNION SELECT run_id FROM harness.queue
                UNION SELECT run_id FROM harness.call WHERE finished_at IS NULL"""

# Each of these calls changes one row.
MISKEPT = """SELECT id FROM harness.actions a
             WHERE tool IN ('pay_reversibly', 'harness.undo') AND (wrote::int, wrote::int) <> (
                 (SELECT count(*) FROM harness.image WHERE action_id = a.id),
                 (SELECT count(*) FROM harness.changes WHERE action_id = a.id))"""

SQL_WRITES = {
    "repay": {},
    "repay_guarded": {},
    "pay": {"compensate": "repay"},
    "pay_risky": {"compensate": "repay", "risk": "high"},
    "pay_guarded": {"compensate": "repay_guarded"},
    "pay_stubborn": {"compensate": "refuse"},
    "pay_for_good": {},
    "pay_reversibly": {"reversible": True},
    "pay_rationed": {},
    "pay_dry": {"risk": "high"},
    "pay_forked": {},
    "pay_outside": {"risk": "medium"},
    "pay_hastily": {"risk": "high", "approval_timeout": "50ms"},
    "pay_quoted": {"risk": "high", "preview": "quoted"},
}


def saga_model():
    """Does what a step's title says, and does it again if told that it had no effect."""
    requests = itertools.count()

    def respond(request):
        titles = re.findall(r"Do this step now.*\n\S+\. (.*)", request.messages[0].text)
        if next(requests) == 0:
            return Error(500)
        if not titles:
            return json.dumps({"steps": [{"id": name, "step": name} for name in SAGA_STEPS]})
        if titles[-1] == "fail":
            return Error(400)
        if request.turn == 0 or "had no effect" in request.last.text:
            return Call(titles[-1], {"item": titles[-1], "amount": PRICE})
        return GOOD

    return respond


def outage_model(stage):
    def respond(request):
        if request.turn == 0:
            return Call("pay", {"item": "pay", "amount": 1})
        if "fresh" in request.headers["authorization"]:
            return GOOD
        if "after.server_wait.refused" not in stage.marked():
            return Error(529)
        return Error(429, headers={"Retry-After": "86400"})

    return respond


class Stage:
    def __init__(self, cluster, stub, books):
        self.cluster = cluster
        self.db = cluster.create_database("stage")
        self.booked = {}  # by idempotency key
        self.bookings = []  # (run, tool, item, amount), like the table "entry"
        self.endings = {}  # of the runs whose start was committed
        self._moves = itertools.count()
        self._define_sql_tools()
        self._define_http_tools(books)
        self._define_hook_targets(books)
        self._define_agents(stub)
        self._arm()

    def _define_sql_tools(self):
        self.db.execute("""
            CREATE TABLE entry (run bigint, tool text, item text, amount int);
            CREATE ROLE outsider;
            GRANT ALL ON entry TO outsider;
            SELECT harness.grant_access('outsider', 'run');
            CREATE TABLE move (number int, result bigint);
            CREATE TABLE quote AS SELECT 1 AS price;
            CREATE FUNCTION quoted() RETURNS int STABLE RETURN (SELECT price FROM quote);
            CREATE FUNCTION never() RETURNS boolean RETURN false;
            CREATE FUNCTION transitions(OUT what text, OUT source text, OUT target text)
                RETURNS SETOF record LANGUAGE c AS 'harness', 'harness_transitions'""")
        define_tool(self.db, "refuse(item text, amount int)", "RAISE 'no';")
        define_tool(self.db, "look(n int)", "RETURN n;", "int", "STABLE")
        body = "RETURN count(*) FROM entry WHERE tool = 'pay_dry';"
        define_tool(self.db, "count_dry()", body, "int", "STABLE")
        for name, options in SQL_WRITES.items():
            body = f"""INSERT INTO entry SELECT id, '{name}', item, amount
                           FROM harness.current_run();
                       RETURN jsonb_build_object('amount', amount);"""
            define_tool(self.db, f"{name}(item text, amount int)", body, "jsonb", **options)

    def _define_http_tools(self, books):
        def book(request, tool="book"):
            self.booked[request.key] = request.json
            self.bookings.append((request.json["run"], tool, *self._particulars(request.json)))
            return {"booking": request.key}

        def book_outside(request):
            """No model is there to ask again, so the engine resends it under its key."""
            return book(request, "book_outside")

        def book_silently(request):
            if request.json["item"] != "void":
                book(request, "book_silently")
            return Reply({}, 500)

        def unbook(request):
            booking = self.booked.pop(request.json["idempotency_key"], request.json)
            self.bookings.append((booking["run"], "unbook", *self._particulars(booking)))
            return {"amount": booking["amount"]}

        def find(request):
            return {"stands": request.query["idempotency_key"] in self.booked}

        def tool(handler, method, arguments, risk="low", **options):
            name = handler.__name__
            books.route(
                method, f"/{name}", handler, honours_keys=name in ("unbook", "book_outside")
            )
            schema = {"type": "object", "properties": {argument: {} for argument in arguments}}
            route = {"server": "office", "method": method, "path": f"/{name}"}
            define(self.db, "tool", name, **route, input_schema=schema, risk=risk, **options)

        books.define_server(self.db, "office")
        booking, bind = ["run", "item", "amount"], {"run": "run_id"}
        tool(find, "GET", ["idempotency_key"])
        tool(unbook, "POST", [*booking, "idempotency_key"])
        tool(book_silently, "POST", booking, bind=bind)
        tool(book_outside, "POST", booking, bind=bind, risk="high", idempotent=True)
        checks = {"confirmed_if": "$.stands == true", "failed_if": "$.stands == false"}
        tool(book, "POST", booking, bind=bind, compensate="unbook", reconcile="find", **checks)

    def _define_hook_targets(self, books):
        self.db.execute("""
            CREATE TABLE note (event bigint);
            CREATE FUNCTION take_note(event jsonb) RETURNS void LANGUAGE sql
                AS $$ INSERT INTO note VALUES ((event ->> 'id')::bigint) $$;
            CREATE FUNCTION hopeless() RETURNS void LANGUAGE plpgsql
                AS $$ BEGIN RAISE statement_too_complex; END $$""")
        for name, status in {"flaky": 200, "gone": 410}.items():
            books.route("POST", f"/{name}", lambda request, status=status: Reply({}, status))
            books.define_server(self.db, name, api="webhook", url=f"{books.url}/{name}")
            self.db.execute(
                f"ALTER USER MAPPING FOR PUBLIC SERVER {name} OPTIONS (SET api_key '{SECRET}')"
            )
        books.next("POST", "/flaky", Reply({}, 503))

    @staticmethod
    def _particulars(booking):
        return booking["item"], booking["amount"]

    def _define_agents(self, stub):
        db = self.db
        charged = [
            *(name for name in SQL_WRITES if name.startswith("pay")),
            "book",
            "book_silently",
            "book_outside",
        ]
        self.tools = [*charged, "refuse", "look", "count_dry", "ask_human"]
        for status, calls in WAITS.items():
            define_agent(
                db, status, [calls, GOOD], tools=self.tools, contract={"on_budget": "wait"}
            )
            define(db, "tool", status, agent=status, risk="low", description="Waits")
        self.tools += WAITS
        stub.define_model(db, "saga", saga_model())
        stub.define_model(db, "outage", outage_model(self))
        per_run = {"per": ["run_id"]}
        define(db, "budget", "spend", max=CEILING, measure="args.amount", tools=charged, **per_run)
        ration = {"tools": ["pay_rationed", "look"], "period": "1 year"}
        define(db, "budget", "ration", max=1, measure="calls", **ration, **per_run)
        define(db, "budget", "tokens", max=10**9, measure="tokens")
        define(db, "guard", "doubt", function="never", tools=["repay_guarded"], on_fail="ask")

    def _arm(self):
        """See src/util/fault.h."""
        self.marks = self.cluster.directory / "data/harness_stops"
        self.marks.mkdir()
        os.chown(self.marks, self.cluster.directory.stat().st_uid, -1)
        self.cluster.expect_crash()

    def marked(self):
        return {path.name for path in self.marks.iterdir()}

    def matrix(self):
        """The cells: each transition of the engine's tables, on each side of its commit."""
        transitions = self.db.column(
            "SELECT concat_ws('.', what, source, target) FROM transitions()"
        )
        return {f"{side}.{transition}" for transition in transitions for side in SIDES}

    def stops(self):
        return self.cluster.log().count("terminated by signal 9")

    def _at_rest(self, action):
        """Commits action() exactly once, when no run has anything to do; returns its result."""
        number = next(self._moves)

        def attempt():
            try:
                with self.db.transaction():
                    done = self.db.rows("SELECT result FROM move WHERE number = %s", (number,))
                    if not done and self.db.value(AT_REST):
                        done = [(action(),)]
                        self.db.execute("INSERT INTO move VALUES (%s, %s)", (number, *done[0]))
                return done
            except psycopg.OperationalError:
                if not self.db.broken:
                    raise
                self.db = reconnect(self.db, "stage")
                return None

        # Each stop of the server is progress, so the timeout begins again after it.
        while True:
            stops = self.stops()
            done = wait_until(
                lambda stops=stops: attempt() or self.stops() > stops, PATIENCE, "rest"
            )
            if done is not True:
                return done[0][0]

    def _start(self, scenario):
        agent = scenario.name if scenario.replies else scenario.model
        define_agent(self.db, agent, scenario.replies, tools=self.tools)
        for name, target in scenario.hooks.items():
            define(self.db, "hook", name, events=["run.completed"], agent=agent, **target)
        if scenario.outside:
            return self.call_tool(scenario)
        contract = ({"on_budget": "wait"} if scenario.replies else {}) | scenario.contract
        return self.db.value("SELECT harness.start(%s, 'Go.', %s)", (agent, contract))

    def call_tool(self, scenario):
        self.db.execute("SET LOCAL ROLE outsider")
        call = (scenario.outside["tool"], scenario.outside["args"], scenario.name)
        reply = self.db.value("SELECT harness.call_tool(%s, %s, agent => %s)", call)
        self.db.execute("SET LOCAL ROLE NONE")
        return reply["run_id"]

    def _move(self, root, verbs):
        runs = self.db.column("SELECT id FROM harness.runs WHERE root_id = %s ORDER BY id", (root,))
        for verb in verbs:
            verb(self, runs)

    def play(self, scenario):
        try:
            root = self._at_rest(lambda: self._start(scenario))
            self.endings[root] = scenario
            for verbs in [*scenario.moves, []]:
                self._at_rest(lambda verbs=verbs: self._move(root, verbs))
        except Exception as error:
            error.add_note(f'in the scenario "{scenario.name}"')
            raise
        return root

    def effects(self):
        return self.db.rows("SELECT * FROM entry") + self.bookings

    def audit(self):
        """What went wrong, by kind."""
        db = self.db
        statuses = dict(db.rows("SELECT id, status FROM harness.runs"))
        roots = dict(db.rows("SELECT id, root_id FROM harness.runs"))
        made = Counter((roots.get(run), tool, item) for run, tool, item, _ in self.effects())
        recorded = set(
            db.rows("""SELECT root_id, tool, args ->> 'item'
                       FROM harness.actions a JOIN harness.runs r ON r.id = run_id
                       WHERE wrote AND args ? 'item' AND NOT a.dry_run
                         AND (a.status = 'confirmed' OR a.status = 'compensated'
                              AND compensate <> 'harness.undo')""")
        )
        gross, net = Counter(), Counter()
        for run, tool, _, amount in self.effects():
            undoes = tool.startswith(("repay", "unbook"))
            gross[roots.get(run)] += 0 if undoes else amount
            net[roots.get(run)] += -amount if undoes else amount
        ledger = "SELECT key::bigint, used FROM harness.budget_usage WHERE budget = 'spend'"
        charged = Counter(dict(db.rows(ledger)))
        return {
            "lost runs": [s.name for run, s in self.endings.items() if run not in statuses],
            "duplicate effects": [effect for effect, count in made.items() if count > 1]
            + db.column("SELECT event FROM note GROUP BY 1 HAVING count(*) > 1"),
            "overspend": [run for run in gross if gross[run] > CEILING]
            + db.rows("SELECT * FROM harness.budget_usage WHERE used > max"),
            "holds left open": db.rows(
                "SELECT budget, key, held FROM harness.account WHERE held <> 0"
            )
            + db.column("SELECT id FROM harness.call WHERE hold IS NOT NULL"),
            "stuck runs": db.column(UNFINISHED),
            "kept rows at odds with the record": db.column(MISKEPT),
            "wrong endings": [
                s.name for run, s in self.endings.items() if statuses.get(run) != s.ending
            ],
            "effects at odds with the record": list(recorded ^ set(made)),
            "charges at odds with the effects": [run for run in roots if charged[run] != net[run]],
        }
