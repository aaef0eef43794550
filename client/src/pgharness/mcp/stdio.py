"""The command "pgharness mcp": the gate over standard input and output, as the login's role."""

import argparse
import asyncio
import io
import sys
from dataclasses import replace
from typing import Any

import anyio
import psycopg
from mcp.server.stdio import stdio_server
from psycopg_pool import AsyncConnectionPool

from pgharness import exact_json
from pgharness.cli import CommandError
from pgharness.mcp import numbers, wording
from pgharness.mcp.database import PATIENCE_SECONDS, Connection, Outsider
from pgharness.mcp.server import Gate
from pgharness.own_pool import check_async_connection
from pgharness.server.security import origin_of

MAX_CONNECTIONS = 4

# Without preparing, the gate works through a pooler too.
CONNECTION_OPTIONS: dict[str, Any] = {
    "autocommit": True,
    "prepare_threshold": None,
    "fallback_application_name": "pgharness",
}


class _ExactLines(io.TextIOWrapper):
    """The SDK reads and writes one whole message at a time."""

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return numbers.protect(super().readline(size))

    def write(self, text: str, /) -> int:
        return super().write(numbers.restore(text))


def _contract(text: str) -> dict[str, Any]:
    try:
        contract = exact_json.loads(text)
    except ValueError as error:
        raise CommandError(f"--contract is not valid JSON: {error}") from None
    if not isinstance(contract, dict):
        raise CommandError("--contract must be a JSON object")
    for key in ("task_id", "traceparent"):
        if key in contract:
            raise CommandError(f'--contract cannot have "{key}", which belongs to one call')
    return contract


async def _check(outsider: Outsider, conninfo: str) -> None:
    """Reports a wrong login or agent at once, and with the whole message."""
    connection = await psycopg.AsyncConnection.connect(conninfo, **CONNECTION_OPTIONS)
    listed = await replace(outsider, connect=lambda: connection).list_tools()
    try:
        wording.tools(listed)
    except ValueError as error:
        raise CommandError(error) from None


async def _serve(arguments: argparse.Namespace, console_url: str) -> None:
    pool: AsyncConnectionPool[Connection] = AsyncConnectionPool(
        arguments.dbname,
        kwargs=CONNECTION_OPTIONS,
        min_size=0,
        max_size=MAX_CONNECTIONS,
        timeout=PATIENCE_SECONDS,
        open=False,
        check=lambda connection: check_async_connection(pool, connection),
    )
    outsider = Outsider(
        pool.connection, arguments.agent, arguments.caller, _contract(arguments.contract)
    )
    await _check(outsider, arguments.dbname)

    server = Gate(lambda _: outsider, console_url).server
    stdin = anyio.wrap_file(_ExactLines(sys.stdin.buffer, "utf-8", "replace"))
    stdout = anyio.wrap_file(_ExactLines(sys.stdout.buffer, "utf-8", newline="\n"))
    async with pool, stdio_server(stdin, stdout) as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


def serve(arguments: argparse.Namespace) -> int:
    try:
        console_url = origin_of(arguments.url)
    except ValueError as error:
        raise CommandError(f"invalid --url: {error}") from None
    asyncio.run(_serve(arguments, console_url))
    return 0
