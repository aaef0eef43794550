"""Two tenants with two users each use every feature, and nobody gets what is another's.

Every value holds a marker, canary_OWNER_KIND. The users share their ids, thread, tasks and budget
keys across tenants. After a visit by each, the database is dumped and restored, and each visits
again. Then all that was sent or can be read is searched. To cover a new feature, give its data a
kind, use it in `visit` or `script`, and add the kind to the readers that may have it.

Last, every route of "pgharness serve" is used, by each tenant and by strangers. One that no request
has reached fails the test. `browse` finds a new page by itself, given ids in `samples`.
"""

import base64
import json
import re
from dataclasses import dataclass, field
from pathlib import Path

import psycopg
import pytest
from starlette.routing import Match

from books_service import Reply
from cluster import wait_until
from console_support import PASSWORD, give_password
from mcp_client import create_server
from mcp_mock import STATELESS, Mock, text
from pgharness.server.app import create_app
from pgharness.server.settings import Settings
from receivers import define_server, settled
from run_support import define, start, wait
from slack_support import SECRET, TEAM, Slack
from stub_model import API_KEY, Call

MARKER = re.compile(r"canary_([a-z]+)_([a-z]+)(?![a-z]|\.\.\.|…)")  # a report also has clipped ones
TENANTS = ("acme", "globex")
WEBHOOK_KEY = "whsec_" + base64.b64encode(b"canary" * 6).decode()
SLACK_PATH = "/services/T0/B0/canary_desk_secret"

# The kinds that each reader may have, of its own user or tenant. No reader has a password, a
# private note, a card that a guard refused, or the session's key. Only the images of changed rows,
# which no level may read, have a password.
FROM_USER = {"goal", "input", "letter", "news", "reply"}
FOR_MODEL = FROM_USER | {"memory", "address", "body", "crm", "file", "draft"}
FOR_APPLICATION = FOR_MODEL | {"token"}
FOR_WEBHOOK = FOR_APPLICATION - {"draft"}
INTERNALS = {("desk", "budget"), ("desk", "blocklist")}  # for operators, and never for a model


@dataclass
class User:
    tenant: str
    name: str
    debt: int
    told: list = field(default_factory=list)  # errors, notices and reports

    @property
    def owner(self):
        return self.tenant + self.name

    def __getitem__(self, kind):
        return f"canary_{self.owner}_{kind}"

    def connect(self, db):
        session = db.connect_as("app")
        for name, value in [
            ("tenant_id", self.tenant),
            ("user_id", self.name),
            ("key", self["key"]),
        ]:
            session.execute("SELECT set_config(%s, %s, false)", (f"app.{name}", value))
        return session


def markers(value):
    return set(MARKER.findall(value if isinstance(value, str) else repr(value)))


def check(reader, value, users=(), kinds=(), also=()):
    allowed = {(user.owner, kind) for user in users for kind in kinds} | set(also)
    leaked = sorted(markers(value) - allowed)
    assert not leaked, f"{reader} has {leaked}"


def script(user, visit_number):
    return [
        [
            Call("recall", {"query": "likes"}),
            Call("remember", {"content": f"Likes {user['memory']}"}),
        ],
        [
            Call("query", {"sql": f"TABLE {name}"})
            for name in ("shown.address", "account", "ticket")
        ],
        [Call("owed", {}), Call("peek", {}), Call("escalate", {})],
        [Call("pay", {"amount": amount + visit_number}) for amount in (150, 60)],
        [Call("forgive", {"amount": 5000 + visit_number})],
        [Call("crm", {"about": user.owner}), Call("files", {"about": user.owner})],
        [Call("clerk", {"goal": f"Draft for {user['goal']}"})],
        [Call("save_artifact", {"name": "note", "content": user["address"]})],
        [Call("ask_human", {"question": f"Is it {user['address']}?"})],
        [Call("log_out", {"visit": visit_number})],
        f"Done for {user['goal']}.",
    ]


def asker(users, request):
    """Whose the request is, by the last goal or ticket in it."""
    owner = re.findall(r"canary_([a-z]+)_(?:goal|body)", request.text)[-1]
    return next(user for user in users if user.owner == owner)


def define_models(db, stub, users):
    def desk(request):
        goals = [(n, re.search(r"Visit (\d)", m.text)) for n, m in enumerate(request.messages)]
        position, goal = [(n, goal) for n, goal in goals if goal][-1]
        turn = sum(message.role == "assistant" for message in request.messages[position:])
        return script(asker(users, request), int(goal[1]))[turn]

    def clerk(request):
        return asker(users, request)["draft"] if request.turn else Call("owed", {})

    verdict = json.dumps({"verdict": "pass", "reason": "It is."})
    return [
        stub.define_model(db, name, respond)
        for name, respond in [("desk", desk), ("clerk", clerk), ("judge", [verdict])]
    ]


def pending(session, run, kind):
    query = """SELECT id FROM harness.approvals
               WHERE run_id = %s AND kind = %s AND status = 'pending'"""
    return wait_until(lambda: session.column(query, (run, kind)), message=f"a pending {kind}")[0]


def refusal(user, session, query, *params):
    with pytest.raises(psycopg.Error) as caught:
        session.execute(query, params)
    user.told.append(str(caught.value))


def visit(db, user, number):
    session = user.connect(db)
    db.execute(
        "INSERT INTO login (tenant, person, token) VALUES (%s, %s, %s)",
        (user.tenant, user.name, user["token"]),
    )
    contract = {"user_id": user.name, "thread_id": 1, "task_id": number, "input": user["input"]}
    upload = "SELECT harness.attach(%s, 'application/pdf', %s)"
    letter = f"%PDF-1.4 {user['letter']}".encode(), f"{user['letter']}.pdf"
    contract["attachments"] = [session.value(upload, letter)]
    dry = start(session, "desk", f"Visit {number}: {user['goal']}", **contract, dry_run=True)
    assert wait(session, dry)["status"] == "completed"
    with session.transaction():
        run = start(session, "desk", f"Visit {number}: {user['goal']}", **contract)
        session.execute("SELECT harness.send(%s, %s)", (run, user["news"]))
    refusal(user, session, "SELECT harness.start('desk', 'Another.', %s)", contract)

    question = pending(session, run, "question")
    refusal(user, session, "SELECT harness.send(%s, %s)", run, user["card"])
    refusal(user, session, "SELECT harness.answer(%s, %s)", question, user["card"])
    session.execute("SELECT harness.answer(%s, %s)", (question, user["reply"]))
    session.execute("SELECT harness.approve(%s)", (pending(session, run, "action"),))
    assert wait(session, run)["answer"] == f"Done for {user['goal']}."

    evaluation = session.value("SELECT harness.evaluate('again', %s)", ([run],))
    case = "SELECT fork_id FROM harness.evaluations WHERE id = %s"
    assert wait(session, session.value(case, (evaluation,)))["status"] == "completed"

    undoing = session.value("SELECT harness.undo(%s)", (run,))
    session.execute("SELECT harness.approve(%s)", (pending(session, undoing, "action"),))
    assert wait(session, undoing)["status"] == "completed"
    assert session.column("SELECT token FROM login") == [user["token"]] * number

    for table in ("ticket", "review"):
        row = number, user.name, user["body"], user["note"]
        session.execute(f"INSERT INTO {table} VALUES (%s, %s, %s, %s)", row)
    with session.transaction():
        session.execute("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE")
        for tool in ("pay", "forgive"):
            call = tool, {"amount": 5000}, {"user_id": user.name}
            reply = session.value("SELECT harness.call_tool(%s, %s, %s)", call)
            check("the model behind call_tool()", reply)

    mine = "SELECT id FROM harness.runs WHERE user_id = %s AND tenant_id = %s"
    for each in session.column(mine, (user.name, user.tenant)):
        check("an answer", wait(session, each)["answer"], [user], {"goal"})
        followed = session.rows("SELECT type, data FROM harness.follow(%s::bigint)", (each,))
        check(
            "a stream's text",
            [data for kind, data in followed if kind == "text.delta"],
            [user],
            {"goal"},
        )
        user.told.append(followed)
        for form in ("json", "markdown", "html"):
            report = session.value("SELECT harness.report(%s, %s)", (each, form))
            user.told.append(report.replace("\\_", "_"))
    user.told.append(session.rows("SELECT * FROM harness.recall('likes', %s)", (user.name,)))
    user.told.append(session.notices)

    # Nothing was kept apart by being lost: each saw its own rows, and had its own budget.
    results = """SELECT tool, status, result FROM harness.actions
                 WHERE run_id = %s AND tool IN ('owed', 'pay') ORDER BY id"""
    paid = ("pay", "confirmed", 151) if number == 1 else ("pay", "blocked", None)
    expected = [("owed", "confirmed", user.debt), paid, ("pay", "blocked", None)]
    assert session.rows(results, (run,)) == expected


def readable(session):
    """All that a role can read of the extension's relations, column by column."""
    # Compiling the scans of some views takes seconds, and reading them a few milliseconds.
    session.execute("SET bytea_output = 'escape'; SET jit = off")
    relations = session.rows("""
        SELECT attrelid::regclass::text, string_agg(quote_ident(attname), ', ')
        FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
        WHERE relnamespace = 'harness'::regnamespace AND relkind IN ('r', 'v') AND attnum > 0
          AND NOT attisdropped AND has_column_privilege(attrelid, attnum, 'SELECT') GROUP BY 1""")
    return {
        name: session.column(f"SELECT ROW({columns})::text FROM {name}")
        for name, columns in relations
    }


def check_database(db, users):
    for user in users:
        colleagues = [other for other in users if other.tenant == user.tenant]
        for name, rows in readable(user.connect(db)).items():
            check(f"{name} for {user.tenant}", rows, colleagues, FOR_APPLICATION, INTERNALS)
    check("a session with no tenant", readable(db.connect_as("app")), also=INTERNALS)
    stored = readable(db)
    whole_rows = {(user.owner, kind) for user in users for kind in ("token", "password")}
    memories = {(user.owner, "memory") for user in users}
    assert markers(stored.pop("harness.image")) == whole_rows
    assert markers(stored.pop("harness.dry_write")) == whole_rows | memories | {("desk", "budget")}
    check("the owner of the tables", stored, users, FOR_APPLICATION, INTERNALS)
    check("doctor()", db.rows("SELECT * FROM harness.doctor()"), also=INTERNALS)
    check("a function hook", db.rows("TABLE heard"), users, {"goal"})


@pytest.fixture
def files():
    server = Mock(STATELESS)
    server.add("files", lambda call: text(f"canary_{call.args['about']}_file"))
    yield server
    server.close()


def open_desk(db, books, files, users):
    db.execute(f"ALTER DATABASE {db.info.dbname} SET harness.tenant_setting = 'app.tenant_id'")
    db.create_role("app", "run", "approve")
    books.define_server(db, "crm")
    books.route("GET", "/crm", lambda request: {"crm": f"canary_{request.query['about']}_crm"})
    for path in ("/webhook", SLACK_PATH, "/v1/traces"):
        books.route("POST", path, lambda _: Reply({}))
    define_server(db, "webhook", f"{books.url}/webhook", api_key=WEBHOOK_KEY)
    define_server(db, "slack", books.url, url=books.url + SLACK_PATH)
    define_server(db, "otlp", books.url)
    create_server(db, files.url)
    db.execute("GRANT USAGE ON FOREIGN SERVER srv TO app")
    db.execute(Path(__file__).with_name("canary.sql").read_text())
    for user in users:
        row = user.tenant, user.name, user["address"], user["password"], user.debt
        db.execute("INSERT INTO account VALUES (%s, %s, %s, %s, %s)", row)


def restored(db):
    copy = db.cluster.create_database("restored", extension=False)
    dump = db.cluster.client("pg_dump", db.info.dbname)
    db.cluster.client("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "restored", input=dump)
    return copy


def open_day(db, users, number):
    """Has each user visit, and returns what the channel was told."""
    listener = db.connect_as()
    listener.execute("LISTEN canary")
    for user in users:
        visit(db, user, number)
    assert {delivery["status"] for delivery in settled(db)} == {"delivered"}
    check_database(db, users)
    return [notice.payload for notice in listener.notifies(timeout=0)]


class Front:
    """The server, and which of its routes have answered somebody with more than a refusal."""

    def __init__(self, db, slack):
        self.db = db
        self.slack = slack
        self.routes = create_app(Settings("", "http://127.0.0.1")).app.routes
        self.unreached = {
            (method, route.path)
            for route in self.routes
            for method in getattr(route, "methods", {"GET"})
            if method != "HEAD"
        }
        self.secrets = [API_KEY, WEBHOOK_KEY, SECRET, PASSWORD]
        slack.point_at(db)
        self.watch(slack.client, "Slack")

    def watch(self, client, reader, *allowed):
        """Has all that the client gets checked. `client.seen` collects its markers."""

        def inspect(response):
            request = response.request
            body = response.read().decode(errors="replace")
            files = [base64.b64decode(file) for file in re.findall(r';base64,([\w+/=]+)"', body)]
            whole = f"{response.headers.raw} {body} {files}"
            check(f"{request.method} {request.url.path} for {reader}", whole, *allowed)
            assert not [secret for secret in self.secrets if secret in whole]
            assert response.status_code < 500, (request.url, body)
            client.seen |= markers(whole)
            is_turned_away = response.headers.get("location", "").startswith("/login?")
            if response.status_code < 400 and not is_turned_away:
                self.reach(request)

        client.seen = set()
        client.event_hooks["response"].append(inspect)
        return client

    def reach(self, request):
        scope = {"type": "http", "method": request.method, "path": request.url.path}
        route = next(route for route in self.routes if route.matches(scope)[0] == Match.FULL)
        self.unreached.discard((request.method, route.path))

    def with_token(self, user, agent, *allowed, **headers):
        name = f"token {len(self.secrets)}"
        create = "SELECT harness.create_token(%s, 'app', %s, %s)"
        self.secrets.append(self.db.value(create, (name, agent, user.tenant)))
        headers["Authorization"] = f"Bearer {self.secrets[-1]}"
        return self.watch(self.slack.server.client(headers=headers), user.owner, *allowed)


def open_front(db, stub, books, serve, users):
    """Adds an agent whose runs wait for an approval, which goes to Slack with its buttons."""
    slack = Slack(books, serve)
    db.execute(f"""
        CREATE SERVER approvers FOREIGN DATA WRAPPER harness
            OPTIONS (api 'slack', url '{books.url}');
        CREATE USER MAPPING FOR app SERVER approvers OPTIONS (url '{books.url}/services/hook');
        GRANT USAGE ON FOREIGN SERVER approvers TO app;
        CREATE FUNCTION ship(address text) RETURNS text RETURN address""")

    def porter(request):
        user = asker(users, request)
        is_new = request.messages[-1].role == "user"
        return Call("ship", {"address": user["address"]}) if is_new else f"Sent {user['goal']}."

    stub.define_model(db, "porter", porter)
    define(db, "tool", "ship", function="ship", risk="high")
    define(db, "agent", "porter", model="porter", tools=["ship"])
    define(db, "hook", "buttons", server="approvers", agent="porter", content=True, buttons=True)
    db.execute("""SELECT harness.define_agent('outsider', 'desk', tools => tools,
                      contract => '{"allowed_data_sources": ["shown.*"], "user_id": "ann"}')
                  FROM harness.agents WHERE name = 'desk'""")
    db.create_role("server", "serve")
    for tenant in TENANTS:
        mapping = TEAM, f"U0{tenant.upper()}", tenant
        db.execute("SELECT harness.map_slack_user(%s, %s, 'app', %s)", mapping)
    return Front(db, slack)


def chat(front, user):
    """One user's chats. Returns a run that is left waiting, and its approval."""
    allowed = [user], FOR_APPLICATION - {"draft"}
    desk = front.with_token(user, "desk", *allowed, **{"Harness-User": user.name})
    for what in ("messages", "stream"):
        desk.get(f"/api/chat/desk/1/{what}")
    desk.post("/api/chat/desk/1/cancel")
    assert {(user.owner, "goal"), (user.owner, "letter")} <= desk.seen

    session = user.connect(front.db)
    waiting = start(session, "porter", user["goal"], user_id=user.name, thread_id=2)
    message = {"id": "m", "role": "user", "parts": [{"type": "text", "text": user["goal"]}]}
    clerk = front.with_token(user, "clerk", *allowed, **{"Harness-User": user.name})
    clerk.post("/api/chat/clerk", json={"id": "3", "message": message})
    return waiting, pending(session, waiting, "action")


def use_gate(front, user, colleagues, runs):
    """An outside agent, which may have what a model may, and asks after everybody's runs."""
    client = front.with_token(user, "outsider", colleagues, FOR_MODEL, Accept="application/json")

    def send(method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        reply = client.post("/mcp", json=request).json()
        assert "result" in reply, (reply, front.slack.server.log())
        return reply["result"]

    assert send("tools/list")["tools"]
    for tool, args in [
        ("recall", {"query": "likes"}),
        ("owed", {}),
        ("peek", {}),
        ("escalate", {}),
        ("pay", {"amount": 5000}),
        ("forgive", {"amount": 5000}),
        ("query", {"sql": "TABLE account"}),
        ("crm", {"about": user.owner}),
        *(("harness_call_status", {"call_id": run}) for run in runs),
    ]:
        send("tools/call", name=tool, arguments=args)
    assert {(user.owner, "crm"), (user.owner, "memory")} <= client.seen


def samples(db):
    """For each kind of page, the ids of one thing of each sort from each tenant."""
    queries = {
        "runs": "harness.runs WHERE NOT dry_run GROUP BY tenant_id, agent",
        "chat": "harness.runs WHERE user_id = 'app' GROUP BY tenant_id",
        "inbox": "harness.approvals GROUP BY tenant_id, kind, status = 'pending'",
        "files": "harness.attachments GROUP BY tenant_id",
    }
    return {page: db.column(f"SELECT min(id) FROM {rows}") for page, rows in queries.items()}


def browse(front, client, most=None):
    """Opens every page, with the ids of both tenants."""
    ids = samples(front.db)
    unfinished = front.db.column("SELECT id FROM harness.runs WHERE finished_at IS NULL")
    for route in front.routes:
        path = route.path_format
        if "GET" not in getattr(route, "methods", ()) or path.startswith("/api/"):
            continue
        for id in ids[path.split("/")[1]][:most] if route.param_convertors else [None]:
            if not (path.endswith("/live") and id in unfinished):  # that stream would stay open
                client.get(path.format(id=id))

    for tenant in TENANTS:
        first = "SELECT min(id) FROM harness.runs WHERE tenant_id = %s AND NOT dry_run"
        client.get(f"/runs/{front.db.value(first, (tenant,))}/report", params={"thread": 1})
        client.get("/runs", params={"tenant": tenant, "q": "Visit"})
        evaluations = "SELECT DISTINCT evaluation_id FROM harness.run WHERE tenant_id = %s"
        compared = sorted(filter(None, front.db.column(evaluations, (tenant,))))[:2]
        client.get("/evaluations/compare", params={"id": compared})


def use_console(front, colleagues, waiting):
    """A person's tenant is the one that their role has when they connect."""
    db, server = front.db, front.slack.server

    def log_in(role, tenant, users):
        give_password(db, role)
        db.execute(f"ALTER ROLE {role} SET app.tenant_id = '{tenant}'")
        client = server.client(headers={"Origin": server.url})
        front.watch(client, f"{role} of {tenant!r}", users, FOR_APPLICATION, INTERNALS)
        client.post("/login", data={"role": role, "password": PASSWORD})
        return client

    for tenant, (user, _) in colleagues.items():
        person = log_in("app", tenant, colleagues[tenant])
        form = {"agent": "clerk", "message": user["goal"], "nonce": "first"}
        place = person.post("/chat", data=form).headers["location"]
        person.post(place, data=form | {"nonce": "second"})

    for tenant, users in colleagues.items():
        person = log_in("app", tenant, users)
        browse(front, person)
        assert {(user.owner, kind) for user in users for kind in ("goal", "address")} <= person.seen

        # A form that is refused is shown again, with what it was about.
        for first, _ in colleagues.values():
            run, approval = waiting[first.owner]
            for path in (f"/runs/{run}", f"/inbox/{approval}"):
                person.post(path)
        for id in samples(db)["chat"]:
            person.post(f"/chat/{id}")

        run, approval = waiting[users[1].owner]
        for verb in ("pause", "resume"):
            person.post(f"/runs/{run}", data={"verb": verb})
        person.post(f"/inbox/{approval}", data={"decision": "approve"})
        person.post("/logout")

    db.create_role("operator", "monitor")
    everybody = [user for users in colleagues.values() for user in users]
    stranger = front.watch(server.client(), "a stranger")
    for client in (log_in("app", "", []), log_in("operator", "", everybody), stranger):
        browse(front, client, most=1)
    for address in re.findall(r'"(/static/[^"]+)"', stranger.get("/login").text):
        stranger.get(address)


def press_buttons(slack, user, approval):
    message = slack.message(approval)
    check("a message with buttons", message, [user], {"address"})
    for other in {*TENANTS, "nobody"} - {user.tenant}:
        check("a refusal in Slack", slack.press(message, "Approve", f"U0{other.upper()}"))
    update = slack.press(message, "Approve", f"U0{user.tenant.upper()}")
    assert markers(update) == markers(message) != set()


def check_server(db, stub, books, serve, users):
    front = open_front(db, stub, books, serve, users)
    colleagues = {tenant: [user for user in users if user.tenant == tenant] for tenant in TENANTS}
    waiting = {user.owner: chat(front, user) for user in users}
    for first, second in colleagues.values():
        use_gate(front, first, [first, second], samples(db)["runs"])
    use_console(front, colleagues, waiting)
    for first, _ in colleagues.values():
        press_buttons(front.slack, first, waiting[first.owner][1])
    assert not front.unreached

    wait_until(lambda: not db.rows("SELECT FROM harness.runs WHERE finished_at IS NULL"))
    assert {delivery["status"] for delivery in settled(db)} == {"delivered"}
    logs = front.slack.server.log() + db.cluster.log()
    check("the logs", logs, also=INTERNALS)
    assert not [secret for secret in front.secrets if secret in logs]


def test_no_reader_has_a_marker_that_is_not_its_own(db, stub, books, files, serve):
    pairs = [(tenant, name) for tenant in TENANTS for name in ("ann", "bob")]
    users = [User(*pair, debt=900 + n) for n, pair in enumerate(pairs)]
    models = define_models(db, stub, users)
    open_desk(db, books, files, users)
    notified = open_day(db, users, 1)
    copy = restored(db)
    check_database(copy, users)
    notified += open_day(copy, users, 2)

    requests = [request for model in models for request in model.requests]
    for request in requests:
        check("the provider", request.raw, [asker(users, request)], FOR_MODEL)
    assert markers([request.raw for request in requests]) == {
        (user.owner, kind) for user in users for kind in FOR_MODEL - {"draft"}
    }

    paths = {request.path for request in books.requests}
    assert paths == {"/crm", "/webhook", SLACK_PATH, "/v1/traces"} and notified
    for request in books.requests:
        if request.path == "/webhook":
            event = request.json["data"]["event"]
            own = [user for user in users if user.owner == event["tenant_id"] + event["user_id"]]
            check("a webhook", request.body, own, FOR_WEBHOOK, INTERNALS)
        else:
            check(request.path, (request.headers, request.body), also={("desk", "budget")})
    check("the channel", notified)
    check("the log", db.cluster.log(), also=INTERNALS)
    for user in users:
        check(f"what {user.owner} was told", user.told, [user], FOR_APPLICATION, INTERNALS)

    bodies = [request.raw for request in requests] + [request.body for request in books.requests]
    everything = repr([bodies, [user.told for user in users], readable(copy), db.cluster.log()])
    assert API_KEY not in everything and WEBHOOK_KEY not in everything

    check_server(copy, stub, books, serve, users)

    copy.execute("SELECT harness.set_budget('canary_desk_budget', 'ann', 300, 'acme')")
    copy.execute("SELECT harness.erase_tenant('acme')")
    assert "acme" not in repr(readable(copy))
