"""Two tenants with two users each use every feature, and nobody gets what is another's.

Every value holds a marker, canary_OWNER_KIND. The users share their ids, thread, tasks and budget
keys across tenants. After a visit by each, the database is dumped and restored, and each visits
again. Then all that was sent or can be read is searched. To cover a new feature, give its data a
kind, use it in `visit` or `script`, and add the kind to the readers that may have it.
"""

import base64
import json
import re
from dataclasses import dataclass, field
from pathlib import Path

import psycopg
import pytest

from books_service import Reply
from cluster import wait_until
from mcp_client import create_server
from mcp_mock import STATELESS, Mock, text
from receivers import define_server, settled
from run_support import start, wait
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
    session.execute("SET bytea_output = 'escape'")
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


def serve(db, users, number):
    """Has each user visit, and returns what the channel was told."""
    listener = db.connect_as()
    listener.execute("LISTEN canary")
    for user in users:
        visit(db, user, number)
    assert {delivery["status"] for delivery in settled(db)} == {"delivered"}
    check_database(db, users)
    return [notice.payload for notice in listener.notifies(timeout=0)]


def test_no_reader_has_a_marker_that_is_not_its_own(db, stub, books, files):
    pairs = [(tenant, name) for tenant in TENANTS for name in ("ann", "bob")]
    users = [User(*pair, debt=900 + n) for n, pair in enumerate(pairs)]
    models = define_models(db, stub, users)
    open_desk(db, books, files, users)
    notified = serve(db, users, 1)
    copy = restored(db)
    check_database(copy, users)
    notified += serve(copy, users, 2)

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

    copy.execute("SELECT harness.set_budget('canary_desk_budget', 'ann', 300, 'acme')")
    copy.execute("SELECT harness.erase_tenant('acme')")
    assert "acme" not in repr(readable(copy))
