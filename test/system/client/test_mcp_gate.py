"""The MCP gate, through the official client: over stdio and HTTP, in both eras of the protocol."""

import asyncio
import base64
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from cluster import ROOT
from mcp_client import create_server
from mcp_mock import HANDSHAKE, Mock
from mcp_mock import text as mcp_text
from run_support import define, define_tool, wait, wait_for_all
from sample_files import png

STATUS, REPEAT_OF = "harness_call_status", "harness_repeat_of"
BIG, EXACT = 9007199254740993, "12345678901234567.89"
CONSTRAINT = "Never refund a gift."


@pytest.fixture
def shop(db):
    """The agent "desk".  The role "outsider" may also approve, which must not help it."""
    db.execute("""
        CREATE TABLE orders (id bigint PRIMARY KEY, state text);
        INSERT INTO orders VALUES (1, 'open'), (2, 'open');
        CREATE TABLE refunds (customer int, amount numeric);
        CREATE ROLE outsider LOGIN;
        GRANT ALL ON orders, refunds TO outsider;
        SELECT harness.grant_access('outsider', level) FROM unnest('{run,approve}'::text[]) level;
        CREATE FUNCTION is_not_13(amount numeric) RETURNS boolean RETURN amount <> 13""")
    refund = "INSERT INTO refunds VALUES (customer, amount); RETURN amount;"
    bound = {"bind": {"customer": "input.customer"}, "description": "Refunds."}
    define_tool(db, "refunded()", "RETURN count(*) FROM refunds;", "int", "STABLE")
    define_tool(
        db, "refund(customer int, amount numeric)", refund, "numeric", after=["refunded"], **bound
    )
    define_tool(db, "echo(id bigint, n numeric)", "RETURN ARRAY[id, n];", "numeric[]", "STABLE")
    define_tool(db, "photo()", f"RETURN '\\x{png().hex()}';", "bytea", "STABLE")
    define_tool(db, "forbidden()", "RETURN 'Made.';")
    define_tool(db, "not_the_desks()", "RETURN 'Made.';")
    define(db, "model", "unused", replies="[]")
    define(
        db,
        "agent",
        "desk",
        model="unused",
        tools=["refund", "refunded", "echo", "photo", "forbidden", "query", "modify", "write_note"]
        + ["remember", "recall"],
        contract={
            "input": {"customer": 7},
            "constraints": [CONSTRAINT],
            "forbidden_actions": ["forbidden"],
            "allowed_data_sources": ["public.orders"],
        },
    )
    rule = {"tools": ["refund"], "agent": "desk"}
    define(db, "guard", "lucky", function="is_not_13", message="Not 13.", **rule)
    define(db, "budget", "cap", max=100, measure="args.amount", **rule)
    return db


def command(db, *arguments):
    dsn = f"host={db.cluster.directory} port={db.cluster.port} dbname={db.info.dbname}"
    return [sys.executable, "-m", "pgharness", "mcp", "-d", f"{dsn} user=outsider", *arguments]


ENVIRONMENT = {"PYTHONPATH": str(ROOT / "client/src")}


class Stdio:
    url = "https://console.example"

    def __init__(self, db):
        self.db = db
        self.maria = db.create_role("maria", "approve")

    def approve(self, link):
        self.maria.execute("SELECT harness.approve(%s)", (int(link.rpartition("/")[2]),))

    def client(self, caller, mode):
        """Each has a process of its own, so a second one is a restarted server."""
        program, *args = command(self.db, "--agent", "desk", "--caller", caller, "--url", self.url)
        return Client(StdioServerParameters(command=program, args=args, env=ENVIRONMENT), mode=mode)


class Http:
    def __init__(self, db, serve, tenants=(None, None)):
        db.create_role("maria", "approve")
        db.create_role("server", "serve")
        self.server = serve(db, role="server")
        self.url = self.server.url
        create = "SELECT harness.create_token(%s, 'outsider', 'desk', %s)"
        self.tokens = {
            name: db.value(create, (name, tenant))
            for name, tenant in zip(["cursor", "other"], tenants, strict=True)
        }

    def approve(self, link):
        browser = self.server.log_in("maria")
        assert "for the outside agent" in browser.get(link).text
        assert browser.post(link, data={"decision": "approve"}).status_code == 303

    def headers(self, caller):
        return {"Authorization": f"Bearer {self.tokens[caller]}"}

    @asynccontextmanager
    async def client(self, caller, mode):
        options = {"timeout": 300, "trust_env": False, "limits": httpx2.Limits()}
        async with (
            httpx2.AsyncClient(headers=self.headers(caller), **options) as http,
            Client(
                streamable_http_client(f"{self.url}/mcp", http_client=http), mode=mode
            ) as client,
        ):
            yield client


def text(result):
    return "\n".join(block.text for block in result.content if block.type == "text")


def call_id(result):
    return result.meta["harness/call_id"]


async def ended(client, result):
    """On a busy machine the gate may answer before the workers have made the call."""
    while (result.meta or {}).get("harness/status") in ("queued", "running"):
        result = await client.call_tool(STATUS, {"call_id": call_id(result)})
    return result


async def make(client, tool, args=None):
    return await ended(client, await client.call_tool(tool, args))


async def use_the_tools(db, client):
    assert CONSTRAINT in client.instructions
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    hints = {
        name: (tool.annotations.read_only_hint, tool.annotations.destructive_hint)
        for name, tool in tools.items()
    }
    reads = dict.fromkeys(["refunded", "echo", "photo", "query"], (True, False))
    assert hints == reads | {
        "refund": (False, False),
        "modify": (False, True),
        STATUS: (True, None),
    }
    assert tools["refund"].description == "Refunds. Call refunded first, and read the result."
    assert list(tools["refund"].input_schema["properties"]) == ["amount", REPEAT_OF]
    assert tools["echo"].input_schema["properties"]["id"]["maximum"] == 2**63 - 1

    assert text(await make(client, "refunded")) == "0"
    made = await make(client, "refund", {"amount": 10, "customer": 99, REPEAT_OF: None})
    assert (text(made), made.is_error) == ("10", False)
    assert db.rows("SELECT * FROM refunds") == [(7, 10)]
    assert text(await make(client, "refunded")) == "1"

    assert json.loads(text(await make(client, "echo", {"id": BIG, "n": 1}))) == [BIG, 1]
    assert '"open"' in text(await make(client, "query", {"sql": "SELECT state FROM orders"}))
    [_, image] = (await make(client, "photo")).content
    assert (image.mime_type, base64.b64decode(image.data)) == ("image/png", png())

    for tool, args, told in [
        ("refund", {"amount": 13}, 'Refused by guard "lucky": Not 13.'),
        ("refund", {"amount": 91}, "A budget has no room for this call."),
        ("refund", {"amount": "much"}, "The arguments are not valid."),
        ("refund", {"amount": 1, REPEAT_OF: "yes"}, "must be the call_id"),
        ("forbidden", {}, 'The contract forbids "forbidden".'),
        ("query", {"sql": "SELECT * FROM refunds"}, "refunds"),
        (STATUS, {"call_id": 999}, "no call with the call_id 999"),
    ]:
        refusal = await make(client, tool, args)
        assert refusal.is_error
        assert told in text(refusal)
    for tool in ["not_the_desks", "write_note", "recall", "nonesuch"]:
        with pytest.raises(MCPError, match="There is no tool") as caught:
            await client.call_tool(tool)
        assert caught.value.code == -32602
    return made


async def work_behind(gate, db, mode, other_mode):
    close = {"sql": "UPDATE orders SET state = 'closed' WHERE id = 1"}

    async with gate.client("cursor", mode) as client:
        made = await use_the_tools(db, client)
        held = await make(client, "modify", close)

    [(approval, diff)] = db.rows("SELECT id, diff FROM harness.approvals")
    assert (held.is_error, held.meta["harness/status"]) == (False, "waiting_for_approval")
    assert f"{gate.url}/inbox/{approval}" in text(held)
    assert json.loads(held.content[1].text.partition(": ")[2]) == diff
    assert diff[0]["changes"] == {"state": ["open", "closed"]}

    async with gate.client("other", mode) as other:
        for call in [made, held]:
            refusal = await other.call_tool(STATUS, {"call_id": call_id(call)})
            assert refusal.is_error
            assert "no call" in text(refusal)

    async with gate.client("cursor", other_mode) as client:
        again = await client.call_tool("refund", {"amount": 10.0})
        assert (call_id(again), again.content[0].text) == (call_id(made), "10")
        assert f'"{REPEAT_OF}": {call_id(made)}' in text(again)
        assert call_id(await client.call_tool("modify", close)) == call_id(held)

        gate.approve(held.meta["harness/approval_url"])
        assert wait(db, call_id(held))["status"] == "completed"
        assert db.column("SELECT state FROM orders ORDER BY id") == ["closed", "open"]
        outcome = await client.call_tool(STATUS, {"call_id": str(call_id(held))})
        assert (outcome.is_error, outcome.meta["harness/status"]) == (False, "confirmed")

        second = await make(client, "refund", {"amount": 10, REPEAT_OF: call_id(made)})
        gate.approve(second.meta["harness/approval_url"])
        resent = await client.call_tool("refund", {"amount": 10, REPEAT_OF: call_id(made)})
        assert call_id(resent) == call_id(second)
        assert (await ended(client, resent)).meta["harness/status"] == "confirmed"
    assert db.rows("SELECT * FROM refunds") == [(7, 10), (7, 10)]


def raw(number, method, params):
    return f'{{"jsonrpc": "2.0", "id": {number}, "method": "{method}", "params": {params}}}'


# The SDK's client would round these itself.
RAW_CALL = raw(2, "tools/call", f'{{"name": "echo", "arguments": {{"id": {BIG}, "n": {EXACT}}}}}')
RAW_LIST = raw(3, "tools/list", "{}")


def limit_echo(db):
    schema = f'{{"type": "object", "properties": {{"id": {{}}, "n": {{"maximum": {EXACT}}}}}}}'
    define(db, "tool", "echo", function="echo", input_schema=schema)


def check_exact(called, listed):
    assert f"[{BIG},{EXACT}]" in called.replace(" ", "")
    assert f'"maximum":{EXACT}' in listed


def test_over_stdio(shop):
    asyncio.run(work_behind(Stdio(shop), shop, "auto", "legacy"))

    limit_echo(shop)
    greeting = {"protocolVersion": "2025-11-25", "capabilities": {}}
    greeting["clientInfo"] = {"name": "by hand", "version": "1"}
    options = {"env": os.environ | ENVIRONMENT, "text": True, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        command(shop, "--agent", "desk"), stdin=subprocess.PIPE, **options
    ) as gate:

        def ask(line):
            print(line, file=gate.stdin, flush=True)
            return gate.stdout.readline()

        ask(raw(1, "initialize", json.dumps(greeting)))
        check_exact(ask(RAW_CALL), ask(RAW_LIST))
    assert gate.returncode == 0

    wrong = subprocess.run(command(shop, "--agent", "dsek"), stderr=subprocess.PIPE, **options)
    assert (wrong.returncode, wrong.stdout) == (2, "")
    assert 'agent "dsek" does not exist' in wrong.stderr


def test_over_http(shop, serve):
    gate = Http(shop, serve)
    asyncio.run(work_behind(gate, shop, "legacy", "auto"))
    assert set(shop.rows("SELECT role, caller FROM harness.runs")) == {("outsider", "token:cursor")}

    limit_echo(shop)
    accepts = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    http = gate.server.client(headers=accepts)

    def post(body, **headers):
        return http.post("/mcp", content=body, headers=gate.headers("cursor") | headers)

    check_exact(post(RAW_CALL).text, post(RAW_LIST).text)
    assert '"recall"' not in post(RAW_LIST).text
    options = {"model": "unused", "tools": ["echo", "recall"]}
    for memory in {"contract": {"user_id": "ann"}}, {"contract": {}, "shared_memory": True}:
        define(shop, "agent", "desk", **options, **memory)
        assert '"recall"' in post(RAW_LIST).text
    assert "not valid JSON" in post(RAW_CALL.replace(EXACT, "NaN")).text
    assert post(RAW_CALL, Origin="https://elsewhere.example").status_code == 403
    assert post(RAW_CALL, Authorization="Bearer wrong").status_code == 401
    assert http.post("/mcp", content=RAW_CALL).status_code == 401

    shop.execute("SELECT harness.revoke_access('outsider', 'run')")
    assert "outsider" not in post(RAW_CALL).text
    shop.execute("SELECT harness.revoke_token('cursor')")
    assert post(RAW_CALL).status_code == 401


def test_tenants_and_a_tool_of_another_mcp_server(shop, serve, request):
    remote = Mock(HANDSHAKE)
    request.addfinalizer(remote.close)
    remote.add("notify", lambda call: mcp_text(f"Told {call.args['tenant']}."))
    create_server(shop, remote.url)
    schema = {"type": "object", "properties": {"tenant": {"type": "string"}}}
    options = {"input_schema": schema, "bind": {"tenant": "tenant_id"}, "risk": "low"}
    define(shop, "tool", "notify", server="srv", description="Notifies.", **options)
    define(shop, "agent", "desk", model="unused", tools=["notify"], contract={})
    shop.execute(f"""GRANT USAGE ON FOREIGN SERVER srv TO outsider;
                     ALTER DATABASE {shop.info.dbname} SET harness.tenant_setting = 'app.tenant'""")
    gate = Http(shop, serve, ["acme", "globex"])

    async def notify(caller):
        async with gate.client(caller, "auto") as client:
            assert (await client.list_tools()).tools[0].annotations.open_world_hint
            return (await make(client, "notify")).content[0].text

    told = [asyncio.run(notify(caller)) for caller in ["cursor", "other", "cursor"]]
    assert told == ["Told acme.", "Told globex.", "Told acme."]
    assert (remote.log.count("tools/call"), remote.violations) == (2, [])


@pytest.mark.timeout(600)
def test_200_concurrent_calls_stay_under_a_budget(shop, serve):
    """Each is a little over 1, so 99 fit.  The first 20 are also sent a second time, at once."""
    gate = Http(shop, serve)
    amounts = [round(1 + n / 100_000, 5) for n in range(1, 201)]

    async def refund(client, amount):
        return await make(client, "refund", {"amount": amount})

    async def refund_all():
        async with gate.client("cursor", "auto") as client:
            await make(client, "refunded")
            sent = [amount for amount in amounts[:20] for _ in range(2)] + amounts[20:]
            return await asyncio.gather(*(refund(client, amount) for amount in sent))

    results = asyncio.run(refund_all())
    wait_for_all(shop)
    made = {call_id(result) for result in results if not result.is_error}
    assert all("no room" in text(result) for result in results if result.is_error)
    [(count, different, total)] = shop.rows(
        "SELECT count(*), count(DISTINCT amount), sum(amount) FROM refunds"
    )
    assert (count, different, len(made)) == (99, 99, 99)
    assert total == shop.value("SELECT used FROM harness.budget_usage WHERE budget = 'cap'") <= 100
