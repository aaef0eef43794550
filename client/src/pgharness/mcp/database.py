"""What the gate asks of the database, which decides and records all."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, LiteralString, TypeAlias

import psycopg

from pgharness import exact_json
from pgharness.mcp import numbers
from pgharness.operations import LONGEST_STATEMENT_SECONDS
from pgharness.records import ToolCall

# Clients commonly give up on a request after a minute.
PATIENCE_SECONDS = 25

Connection: TypeAlias = psycopg.AsyncConnection[Any]

_WHO = "contract => %(contract)s::text, agent => %(agent)s::text, caller => %(caller)s::text"
_STATUS = f"SELECT harness.call_status(%(run)s::bigint, {_WHO})::text"
_CALL = (
    "SELECT harness.call_tool(%(tool)s::text, %(args)s::text,"
    f" repeat_of => %(repeat_of)s::bigint, {_WHO})::text"
)


@dataclass(frozen=True)
class Outsider:
    """An outside agent.  `connect` gives a connection in autocommit mode, as its role."""

    connect: Callable[[], AbstractAsyncContextManager[Connection]]
    agent: str
    caller: str | None = None
    contract: dict[str, Any] = field(default_factory=dict)

    async def list_tools(self) -> dict[str, Any]:
        async with self.connect() as connection:
            listed = await self._value(
                connection, "SELECT harness.list_tools(%(agent)s::text, %(contract)s::text)::text"
            )
        return dict(json.loads(numbers.protect(listed)))

    async def call(
        self, tool: str, args: dict[str, Any], repeat_of: int | None, traceparent: str | None
    ) -> ToolCall:
        """Returns once the call is recorded and committed."""
        async with self.connect() as connection:
            reply = await self._value(
                connection,
                _CALL,
                tool=tool,
                args=numbers.restore(json.dumps(args)),
                repeat_of=repeat_of,
                contract=exact_json.dumps(self.contract | {"traceparent": traceparent}),
            )
        return ToolCall.from_row(exact_json.loads(reply))

    async def status(self, run: int) -> ToolCall:
        async with self.connect() as connection:
            return await self._status(connection, run)

    async def settle(self, call: ToolCall) -> ToolCall:
        """Waits a while for a call that is under way, without keeping a connection from others."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while call.is_under_way and time.monotonic() < deadline:
            async with self.connect() as connection:
                await self._value(
                    connection,
                    "SELECT id FROM harness.wait(%(run)s::bigint, %(seconds)s * interval '1 s')",
                    run=call.run_id,
                    seconds=LONGEST_STATEMENT_SECONDS,
                )
                call = await self._status(connection, call.run_id)
        return call

    async def files(self, ids: Sequence[int]) -> list[tuple[int, str, bytes]]:
        """The id, media type and content of each."""
        async with self.connect() as connection:
            cursor = await connection.execute(
                "SELECT id, media_type, content FROM harness.attachments"
                " WHERE id = ANY (%(ids)s::bigint[])"
                " ORDER BY array_position(%(ids)s::bigint[], id)",
                {"ids": list(ids)},
                binary=True,
            )
            return await cursor.fetchall()

    async def _status(self, connection: Connection, run: int) -> ToolCall:
        return ToolCall.from_row(exact_json.loads(await self._value(connection, _STATUS, run=run)))

    async def _value(self, connection: Connection, sql: LiteralString, **parameters: Any) -> Any:
        who = {
            "agent": self.agent,
            "caller": self.caller,
            "contract": exact_json.dumps(self.contract),
        }
        # The role's default may be a level at which equal calls conflict, and wait() refuses.
        await connection.set_isolation_level(psycopg.IsolationLevel.READ_COMMITTED)
        async with connection.transaction():
            cursor = await connection.execute(sql, who | parameters)
            [(value,)] = await cursor.fetchall()
        return value
