"""The gate's handlers, for either transport.  They keep nothing from one request to the next."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

import psycopg
from mcp import MCPError, types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server
from psycopg import errors
from starlette.exceptions import HTTPException

from pgharness import __version__
from pgharness.mcp import wording
from pgharness.mcp.database import Outsider
from pgharness.records import ToolCall

Context: TypeAlias = ServerRequestContext[Any, Any]

log = logging.getLogger(__name__)


class MistakeError(Exception):
    """One that the model can mend.  The message is for it."""


@contextmanager
def _faults_to_log() -> Iterator[None]:
    """A fault's message is for the operator, and may name roles, tables or hosts."""
    try:
        yield
    except (psycopg.Error, HTTPException, ValueError) as error:
        log.error("The MCP gate could not answer: %s", error)
        raise MCPError(
            types.INTERNAL_ERROR,
            "The gate could not answer, and its log says why. "
            "It is safe to send the same request again.",
        ) from None


def _call_id(value: object, name: str) -> int:
    """Models write a number with and without quotes."""
    if digits := re.fullmatch(r"\s*([0-9]{1,18})(\.0)?\s*", str(value)):
        return int(digits[1])
    raise MistakeError(f'"{name}" must be the call_id that an earlier reply gave.')


class Gate:
    def __init__(self, identify: Callable[[Context], Outsider], console_url: str) -> None:
        self._identify = identify
        self._console_url = console_url
        self.server: Server[Any] = Server(
            "pgharness",
            version=__version__,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        self.server.middleware.append(self._instruct)

    async def _instruct(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        """The SDK has one text for all clients, and the constraints are each agent's own."""
        result = await call_next(ctx)
        if ctx.method in ("initialize", "server/discover") and isinstance(result, dict):
            with _faults_to_log():
                listed = await self._identify(ctx).list_tools()
            return result | {"instructions": wording.instructions(listed)}
        return result

    async def _list_tools(
        self, ctx: Context, params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        with _faults_to_log():
            return types.ListToolsResult(
                tools=wording.tools(await self._identify(ctx).list_tools())
            )

    async def _call_tool(
        self, ctx: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        outsider = self._identify(ctx)
        args = dict(params.arguments or {})
        with _faults_to_log():
            try:
                if params.name == wording.STATUS_TOOL:
                    call = await _status(outsider, args)
                else:
                    call = await _call(outsider, params.name, args, ctx.meta or {})
            except MistakeError as mistake:
                return wording.error(str(mistake))
            settled = await outsider.settle(call)
            files = await outsider.files(settled.attachments) if settled.attachments else []
        return wording.result(settled, call.repeated, files, self._console_url)


async def _status(outsider: Outsider, args: dict[str, Any]) -> ToolCall:
    run = _call_id(args.get("call_id"), "call_id")
    try:
        return await outsider.status(run)
    except errors.UndefinedObject:
        raise MistakeError(f"you have made no call with the call_id {run}.") from None


async def _call(
    outsider: Outsider, tool: str, args: dict[str, Any], meta: Mapping[str, Any]
) -> ToolCall:
    # A model that must fill in every argument leaves one out as null, or as an empty text.
    named = args.pop(wording.REPEAT_OF, None)
    repeat_of = None if named in (None, "") else _call_id(named, wording.REPEAT_OF)
    traceparent = meta.get("traceparent")
    try:
        return await outsider.call(
            tool, args, repeat_of, traceparent if isinstance(traceparent, str) else None
        )
    except errors.UndefinedFunction as error:
        raise MCPError(
            types.INVALID_PARAMS, f'There is no tool "{tool}". {error.diag.message_hint or ""}'
        ) from None
    except errors.InvalidTextRepresentation as error:
        raise MistakeError(
            f"the arguments are not valid JSON. {error.diag.message_detail or ''}"
        ) from None
