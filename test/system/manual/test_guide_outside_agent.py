"""docs/guides/outside-agent.md, with the official MCP client in the place of Claude Code."""

import asyncio
import json
import sys
from urllib.parse import urlsplit

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from cluster import ROOT, wait_until
from guide_steps import Step, on_cluster

TOTAL = "SELECT total FROM orders"


def step(number):
    return Step("outside-agent", number)


async def settled(client, result):
    """On a busy machine the gate may answer before the workers have made the call."""
    while result.meta["harness/status"] in ("queued", "running"):
        call_id = result.meta["harness/call_id"]
        result = await client.call_tool("harness_call_status", {"call_id": call_id})
    return result


async def read_total(client):
    result = await settled(client, await client.call_tool("query", {"sql": TOTAL}))
    [row] = json.loads(result.content[0].text)["rows"]
    return row["total"]


async def change_over_stdio(db, arguments):
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "pgharness", *on_cluster(db, arguments)],
        env={"PYTHONPATH": str(ROOT / "client/src")},
    )
    async with Client(server) as client:
        assert await read_total(client) == 120

        change = {"sql": "UPDATE orders SET total = 12 WHERE id = 1042"}
        asked = await settled(client, await client.call_tool("modify", change))
        assert asked.meta["harness/status"] == "waiting_for_approval"
        told = "".join(block.text for block in asked.content)
        assert "120" in told and "/inbox/" in told
        assert db.value(TOTAL) == 120

        db.execute(step(4).code("sql"))
        wait_until(lambda: db.value(TOTAL) == 12, message="the change")
        call = {"call_id": asked.meta["harness/call_id"]}
        outcome = await settled(client, await client.call_tool("harness_call_status", call))
        assert outcome.meta["harness/status"] == "confirmed"


async def read_over_http(url, headers):
    async with (
        httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        return await read_total(client)


def test_a_client_changes_a_row_with_approval_and_then_uses_a_token(cluster, serve):
    db = cluster.create_database("shop", extension=False)
    db.execute(step(1).code("sql"))
    db.execute(step(2).code("sql"))

    arguments = step(3).command("claude mcp add shop -- pgharness")
    cursor = json.loads(step(3).code("json"))["mcpServers"]["shop"]
    assert cursor == {"command": "pgharness", "args": arguments}
    asyncio.run(change_over_stdio(db, arguments))

    results = db.execute(step(5).code("sql"))
    results.nextset()
    [token] = results.fetchone()
    server = serve(db, *on_cluster(db, step(5).command("pgharness serve")))
    url, _, header = step(5).command("claude mcp add --transport http shop")
    name, value = header.replace("$TOKEN", token).split(": ")
    assert asyncio.run(read_over_http(server.url + urlsplit(url).path, {name: value})) == 12
