"""Input as people type it: the clean form's result, or a message that names the cause."""

import json
import re
import unicodedata

import psycopg
import pytest

from cluster import wait_until
from endpoint_support import define as define_served
from endpoint_support import run_once, set_mapping
from mcp_client import create_server
from mcp_mock import HANDSHAKE, Mock
from receivers import define_hook, define_server, settled
from run_support import call, define, start

NBSP, BOM = "\u00a0", "\ufeff"
PADDINGS = (" {}\r\n", "{}" + NBSP, BOM + "{}")

SHOP = """
CREATE FUNCTION find_order(order_id int) RETURNS text STABLE RETURN 'an order';
CREATE FUNCTION refund(order_id int, amount int DEFAULT 1) RETURNS int RETURN amount;
CREATE FUNCTION take_back(order_id int) RETURNS boolean RETURN true;
CREATE FUNCTION is_fine(run_id bigint) RETURNS boolean RETURN true;
CREATE SERVER llm FOREIGN DATA WRAPPER harness
    OPTIONS (api 'openai_chat', url 'http://127.0.0.1/v1');
CREATE SERVER api FOREIGN DATA WRAPPER harness OPTIONS (api 'http', url 'http://127.0.0.1');
CREATE SERVER chat FOREIGN DATA WRAPPER harness OPTIONS (api 'slack', url 'http://127.0.0.1');
SELECT harness.define_tool('find_order', 'find_order', sources => '{crm_notes}');
SELECT harness.define_tool('refund', 'refund'), harness.define_tool('take_back', 'take_back');
SELECT harness.define_model('script', replies => '["Done."]', price => '{"input":0,"output":0}');
SELECT harness.define_agent('café_crew', 'script');
SELECT harness.define_agent('agent', 'script', tools => '{find_order,refund}');
"""

# Users' own data, with all that would be tidied or refused anywhere else.
DATA = {" userGoal ": " LOW ", "max_tokens": "5", "none": None}
SCHEMA = {"type": "object", "properties": {"maxTokens": {"enum": [" LOW ", "5"]}}}
FIND = {"tool": "find_order", "args": {"order_id": 1}}

CONTRACT = {
    "task_id": "task",
    "thread_id": "thread",
    "tenant_id": "acme",
    "user_id": "ann",
    "user_goal": "Go on.",
    "input": DATA,
    "constraints": ["Be brief."],
    "allowed_tools": ["find_order", "refund"],
    "forbidden_actions": ["take_back", "café_crew"],
    "allowed_data_sources": ["crm_notes"],
    "output_format": "a list",
    "output_schema": SCHEMA,
    "success_criteria": [
        {"text": "One", "function": "is_fine"},
        {"text": "Two", "no_pii": True},
        {"text": "Three", "human": True},
        {"text": "Four", "jsonpath": "$.a > 1"},
        {"text": "Five", **FIND},
    ],
    "plan_criteria": [{"text": "Six", "schema": SCHEMA}],
    "budget": {
        "max_tokens": 1000,
        "max_cost": 0.5,
        "max_tool_calls": 1,
        "max_model_calls": 2,
        "max_runtime_minutes": 3,
        "deadline_at": "2099-01-01T00:00:00Z",
        "max_retries": 4,
        "max_repairs": 5,
        "max_replans": 6,
    },
    "plan": [
        {"id": "read", "step": "Read", "calls": [FIND], "input": DATA, "budget": {"max_cost": 1}},
        {
            "step": "Write",
            "after": ["read"],
            "done_criteria": ["Written"],
            "allowed_tools": ["refund"],
            "blocked_tools": ["find_order"],
        },
        {"step": "Check", "agent": "agent"},
    ],
    "approve_plan": True,
    "critique": "actions",
    "context": [FIND],
    "on_budget": "pause",
    "on_stuck": "ask",
    "on_failure": "keep",
    "priority": 2,
    "start_at": "2098-01-01T00:00:00Z",
    "traceparent": "00-" + "1" * 32 + "-" + "2" * 16 + "-01",
}

DEFINITIONS = [
    (
        "model",
        {
            "server": "llm",
            "model": "some-model",
            "context_tokens": 9000,
            "max_output_tokens": 100,
            "price": {"input": 1, "output": 2, "cached_input": 3, "cache_write": 4},
            "options": {"topK": " 5 ", "stop": None},
            "fallback": "script",
        },
    ),
    (
        "tool",
        {
            "function": "public.refund",
            "description": "Pays back.",
            "output_schema": SCHEMA,
            "bind": {"order_id": "input.id"},
            "sources": ["ledger"],
            "timeout": "5 seconds",
            "price": 2,
            "risk": "medium",
            "approver": "postgres",
            "preview": "is_fine",
            "compensate": "take_back",
        },
    ),
    (
        "tool",
        {
            "server": "api",
            "path": "/orders/{order_id}",
            "method": "PUT",
            "encoding": "form",
            "bind": {"order_id": "tenant_id"},
            "idempotent": True,
            "reconcile": "find_order",
            "confirmed_if": "$.a > 1",
        },
    ),
    ("tool", {"agent": "café_crew", "approval_timeout": "1 day"}),
    (
        "agent",
        {
            "model": "script",
            "instructions": "Be kind.",
            "tools": ["find_order"],
            "contract": {"plan": "auto"},
            "judge": "script",
            "run_as": "postgres",
        },
    ),
    (
        "guard",
        {
            "function": "is_fine",
            "tools": ["refund"],
            "agent": "café_crew",
            "stage": "after",
            "on_fail": "ask",
            "message": "Not fine.",
        },
    ),
    ("budget", {"max": 5, "measure": "tokens", "per": ["tenant_id"], "period": "1 day"}),
    ("budget", {"max": 5, "measure": "args.amount", "tools": ["refund"], "settle": "result"}),
    ("hook", {"events": ["run.completed", "step.*"], "agent": "agent", "function": "is_fine"}),
    ("hook", {"events": ["run.failed"], "channel": "run_events"}),
    ("hook", {"server": "chat", "link": "https://127.0.0.1/{run_id}"}),
]

OPAQUE = {"input", "args", "schema", "output_schema", "options"}
FREE_TEXT = {
    *("user_goal", "constraints", "text", "step", "done_criteria", "description", "message"),
    *("instructions", "jsonpath", "confirmed_if"),
}
# These name something of the user's or of another system's, where letter case may count.
OWN_NAMES = {
    *("task_id", "thread_id", "tenant_id", "user_id", "output_format"),
    *("model", "path", "sources", "channel", "link", "bind"),
}


def respellings(word):
    camel = re.sub(r"_(.)", lambda letter: letter[1].upper(), word)
    forms = {word.upper(), word.capitalize(), camel, word.replace("_", "-")}
    forms |= {unicodedata.normalize("NFD", word), *(padding.format(word) for padding in PADDINGS)}
    return sorted(forms - {word})


def variants(value, key=None, keys_too=True):
    """(the value with one thing typed otherwise, the nearest key, what was typed)."""
    if isinstance(value, dict):
        for name, member in value.items():
            for typed in respellings(name) if keys_too else []:
                yield {typed if k == name else k: v for k, v in value.items()}, name, typed
            if name not in OPAQUE or key == "price":
                for other, *what in variants(member, "bind" if key == "bind" else name):
                    yield value | {name: other}, *what
    elif isinstance(value, list):
        for i, item in enumerate(value):
            for other, *what in variants(item, key):
                yield [*value[:i], other, *value[i + 1 :]], *what
    else:
        for typed in respellings(value) if isinstance(value, str) else [json.dumps(value)]:
            yield typed, key, typed


def absences(value):
    """(the value with one member null, the same without that member)."""
    if isinstance(value, dict):
        for name, member in value.items():
            yield value | {name: None}, {k: v for k, v in value.items() if k != name}
            if name not in OPAQUE | {"bind"}:
                for pair in absences(member):
                    yield tuple(value | {name: other} for other in pair)
    elif isinstance(value, list):
        for i, item in enumerate(value):
            for pair in absences(item):
                yield tuple([*value[:i], other, *value[i + 1 :]] for other in pair)


def attempt(db, store, value):
    """(what was stored, None), or (None, the refusal).  Nothing is kept."""
    try:
        with db.transaction(force_rollback=True):
            return store(value), None
    except psycopg.Error as error:
        assert not error.sqlstate.startswith("XX"), error
        return None, str(error)


def strings_in(value):
    if isinstance(value, dict | list):
        members = value.values() if isinstance(value, dict) else value
        return [string for member in members for string in strings_in(member)]
    return [value]


def faults(db, store, clean, keys_too=True):
    expected, refusal = attempt(db, store, clean)
    assert refusal is None
    for value, key, typed in variants(clean, keys_too=keys_too):
        stored, refusal = attempt(db, store, value)
        bare = typed.strip(" \r\n" + NBSP + BOM)
        if refusal:
            is_fine = any(cause in refusal for cause in (key, bare, "another spelling"))
        elif key in FREE_TEXT:
            is_fine = typed in strings_in(stored)
        else:
            is_own = key in OWN_NAMES and bare in strings_in(stored)
            is_fine = stored == expected or is_own or (key, bare) == ("bind", "INPUT.ID")
        if not is_fine:
            yield key, typed, refusal
    for with_null, without in absences(clean):
        if attempt(db, store, with_null) != attempt(db, store, without):
            yield "null", with_null


def refusal_of(db, query, params=None):
    return attempt(db, lambda _: db.execute(query, params), None)[1] or "accepted"


@pytest.fixture
def shop(db):
    db.execute(SHOP)
    return db


def test_contract(shop):
    def store(contract):
        run = shop.value("SELECT harness.start('agent', NULL, %s)", (json.dumps(contract),))
        return shop.value("SELECT contract FROM harness.runs WHERE id = %s", (run,))

    assert list(faults(shop, store, CONTRACT)) == []
    stored, _ = attempt(shop, store, CONTRACT)
    assert stored["input"] == stored["plan"][0]["input"] == DATA
    assert stored["output_schema"] == SCHEMA


def test_definitions(shop):
    for kind, clean in DEFINITIONS:

        def store(arguments, kind=kind):
            define(shop, kind, f" new{NBSP}", **arguments)
            return shop.value("SELECT spec FROM harness.definition WHERE name = 'new'")

        assert list(faults(shop, store, clean, keys_too=False)) == [], kind
        stored, _ = attempt(shop, store, clean)
        assert all(stored[key] == clean[key] for key in OPAQUE & clean.keys())


def test_near_misses_are_refused(shop):
    shop.execute("""
        CREATE FUNCTION undo("orderId" int DEFAULT 0) RETURNS boolean RETURN true;
        SELECT harness.define_tool('undo', 'undo');
        SELECT harness.define_agent('reader', 'script',
                                    contract => '{"allowed_data_sources": ["orders"]}')""")
    for query, cause in [
        ("""start('reader', 'Go.', '{"allowed_data_sources": ["Orders"]}')""", 'meant "orders"'),
        ("""start('agent', 'Go.', '{"allowed_data_sources": ["a, b"]}')""", "not one name"),
        ("""start('agent', 'Go.', '{"allowed_data_sources": ["crm.notes"]}')""", "accepted"),
        ("""start('agent', 'Go.', '{"continues": "987"}')""", "run 987 does not exist"),
        ("start('cafe\u0301_crew', 'Go.')", "another Unicode form"),
        ("""define_model('m', 'LLM', 'x')""", 'meant "llm"'),
        ("""define_model('m', 'llm', 'x', options => '{"maxTokens": 5}')""", "max_output_tokens"),
        ("""define_model('m', 'llm', 'x', options => '{"structuredOutput": 0}')""", "spelling"),
        ("""define_tool('t', 'findOrder')""", "read in lower case"),
        ("""define_tool('t', 'refund', sources => '{"a, b"}')""", "not one name"),
        ("""define_tool('t', 'refund', compensate => 'undo')""", 'is spelt "order_id"'),
        ("""define_tool('t', 'refund', bind => '{"amount": "agent", "amount": 1}')""", "twice"),
        (
            """define_tool('t', 'refund', input_schema =>
                   '{"type": "object", "properties": {"order_id": {}, "Amount": {}}}')""",
            'meant "amount"',
        ),
        ("""define_tool('t', server => 'api', headers => '{"X-Id": "{ id }"}')""", "stray brace"),
        ("""define_hook('h', server => 'chat', link => 'http://127.0.0.1/{{run_id}}')""", "brace"),
        ("""remember('Likes tea.', user_id => 'ann ')""", "white space"),
        ("""erase_tenant('acme ')""", "white space"),
    ]:
        assert cause in refusal_of(shop, f"SELECT harness.{query}"), query


def test_what_may_be_meant_gets_a_warning(shop):
    define(shop, "agent", "CAFE\u0301 crew", model="script")
    define(shop, "hook", "h", events=["*"], channel="Tickets")
    schema = {"type": "object", "properties": {"Type": {}, "a": {"max_length": 1, "x-b": 1}}}
    define(shop, "tool", "t", server="api", input_schema=schema, bind={"Type": "agent"})
    assert shop.notices == [
        'agent "CAFE\u0301 crew" is new, and does not replace "café_crew"',
        'channel "Tickets" is heard only by LISTEN "Tickets"',
        'ignoring unknown schema keyword in tool "t" at input_schema.properties.a.max_length',
    ]


def test_arguments_of_verbs(shop):
    shop.execute("SELECT harness.define_budget('daily', 5, 'calls')")
    run = start(shop)
    shop.execute("SELECT harness.wait(%s)", (run,))
    for query, clean, any_case in [
        ("(harness.drive(harness.start(%s, 'Go.'))).agent", "café_crew", False),
        ("""harness.call_tool(%s, '{"order_id": 1}') -> 'result'""", "find_order", False),
        ("harness.set_budget(%s, '', 1)", "daily", False),
        ("harness.undefine(%s, 'daily')", "budget", True),
        ("harness.has_access(%s)", "monitor", True),
        (f"left(harness.report({run}, %s), 9)", "html", True),
    ]:

        def store(word, query=query):
            return shop.value(f"SELECT {query}", (word,))

        expected, refusal = attempt(shop, store, clean)
        assert refusal is None
        for typed in [padding.format(clean) for padding in PADDINGS]:
            assert attempt(shop, store, typed.upper() if any_case else typed) == (expected, None)


def test_level_of_access(db):
    alice = db.create_role("alice", "run")
    for verb, has_it in [("grant", True), ("revoke", False)]:
        db.execute(f"SELECT harness.{verb}_access('alice', %s)", (f"{NBSP}Monitor\n",))
        assert alice.value("SELECT harness.has_access('monitor')") is has_it


def test_edit_under_an_open_schema(shop):
    schema = {"type": "object", "properties": {"order_id": {}, "amount": {}}}
    define(shop, "tool", "refund", function="refund", input_schema=schema)
    approval = shop.value(
        """SELECT harness.call_tool('refund', '{"order_id": 1, "amount": 90}') -> 'approval_id'"""
    )
    edit = "SELECT harness.approve(%s, args => %s)"
    assert 'meant "amount"' in refusal_of(shop, edit, (approval, {"Amount": 9}))


def test_arguments_of_a_trigger(shop):
    shop.execute('CREATE TABLE "Tâche" ("Id" int, "größe" text)')

    def store(arguments):
        shop.execute(
            f"""CREATE TRIGGER t AFTER INSERT ON "Tâche" FOR EACH ROW
                    EXECUTE FUNCTION harness.start_from_trigger({arguments});
                INSERT INTO "Tâche" VALUES (7, ' XL ')"""
        )
        return shop.rows("SELECT agent, goal, task_id, user_id, input FROM harness.runs")

    goal, columns = """'{"user_goal": "Go."}'""", '"task_id": "Id", "input": ["größe"]'
    for arguments in [
        f"'agent', 'Go.', NULL, '{{{columns}}}'",
        f"""' agent ', 'Go.', ' NULL ', '{{{columns}, "user_id": null}}'""",
        f"Agent, 'NULL', {goal}, '{{{columns}}}'",
    ]:
        expected = [("agent", "Go.", "7", None, {"größe": " XL "})]
        assert attempt(shop, store, arguments) == (expected, None)
    for typed, meant in [
        ('"Input": ["Id"]', "input"),
        ('"taskId": "Id", "input": []', "task_id"),
        ('"task_id": "id"', "Id"),
    ]:
        assert f'meant "{meant}"' in attempt(shop, store, f"agent, 'Go.', '', '{{{typed}}}'")[1]


def test_tenant_setting(shop):
    shop.execute("SET harness.tenant_setting = ' App.Tenant '; SET app.tenant = 'Zürich'")
    run = start(shop)
    assert shop.value("SELECT tenant_id FROM harness.runs WHERE id = %s", (run,)) == "Zürich"
    shop.execute("SET app.tenant = 'Zürich '")
    assert "white space" in refusal_of(shop, "SELECT harness.start('agent', 'Go.')")
    assert "one setting" in refusal_of(shop, "SET harness.tenant_setting = 'app.a, app.b'")


def test_mixed_case_and_non_ascii_names(db):
    db.create_role("plain", "run")
    db.execute("""
        ALTER ROLE plain RENAME TO "Büro Süd";
        CREATE SCHEMA "Läden" AUTHORIZATION "Büro Süd";
        CREATE FUNCTION "Läden"."Zähle Äpfel"("Größe" int, "tenantId" text) RETURNS text STABLE
            RETURN concat_ws(' ', "Größe", "tenantId", current_user);
        CREATE FUNCTION "Läden"."Prüfe"("Größe" int) RETURNS boolean RETURN "Größe" > 1;
        SELECT harness.define_tool('countApples', '"Läden"."Zähle Äpfel"',
                                   bind => '{"tenantId": "tenant_id"}');
        SELECT harness.define_guard('Wächter', '"Läden"."Prüfe"', '{countApples}');
        SELECT harness.define_budget('予算', 9, 'args.Größe', '{tenant_id}',
                                     tools => '{countApples}');
        SELECT harness.define_hook('Glöckchen', '{Run.Completed}', channel => 'Läuft',
                                   content => true);
        LISTEN "Läuft"
    """)
    calls = [call("countApples", Größe=size) for size in (1, 5, 6)]
    define(db, "model", "模型", replies=json.dumps([*calls, "Done."]))
    define(db, "agent", "Équipe", model="模型", tools=["countApples"], run_as="Büro Süd")
    heard = []
    db.add_notify_handler(heard.append)
    start(db, "Équipe", tenant_id="Ελλάς")
    settled(db)
    assert db.rows("SELECT status, result FROM harness.actions ORDER BY id") == [
        ("blocked", None),
        ("confirmed", "5 Ελλάς Büro Süd"),
        ("blocked", None),
    ]
    wait_until(lambda: db.execute("SELECT") and heard, message="the notification")
    assert [json.loads(notify.payload)["agent"] for notify in heard] == ["Équipe"]


def test_options_of_a_server(db, stub):
    model = define_served(db, stub, ["Done."])

    def sent():
        assert run_once(db)["status"] == "completed"
        return model.requests[-1].path, model.requests[-1].headers

    set_mapping(db, "api_key 'sk-clean'")
    expected = sent()
    db.execute(
        f"""ALTER SERVER m OPTIONS (SET api ' OpenAI_Chat',
                SET url '{stub.url}/Chat/Completions/\n',
                auth_header 'authorization ', max_tokens_field 'MAX_TOKENS', timeout ' 1 Min ')"""
    )
    set_mapping(db, f"api_key ' sk-clean{NBSP}'")
    assert sent() == expected
    path = db.cluster.write_file("key", f"{BOM}sk-clean\r\n")
    set_mapping(db, f"api_key_file '{path}\n'")
    assert sent() == expected
    other = f"ALTER SERVER m OPTIONS (SET url '{stub.url}/responses')"
    assert 'belongs to api "openai_responses"' in refusal_of(db, other)


def test_url_of_a_collector(shop, books):
    books.route("POST", "/v1/traces", lambda _: {})
    define_server(shop, "otlp", books.url)
    define_hook(shop, "otlp")
    for count, path in enumerate(["/", "/v1", "/v1/traces/"], 1):
        shop.execute(f"ALTER SERVER otlp OPTIONS (SET url '{books.url}{path}')")
        start(shop)
        assert settled(shop, count)[-1]["status"] == "delivered", path


def test_import_tools(db):
    mock = Mock(HANDSHAKE)
    try:
        mock.add("getWeather")
        create_server(db, mock.url, "Météo")
        query = "SELECT name, risk FROM harness.import_tools(' Météo ', %s, ' Low ')"
        assert db.rows(query, ([" getWeather "],)) == [("getWeather", "low")]
        assert 'meant "getWeather"' in refusal_of(db, query, (["get_weather"],))
    finally:
        mock.close()
