"""The route /mcp of "pgharness serve": the gate over streamable HTTP, as a token's role."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pgharness.mcp import numbers
from pgharness.mcp.database import Connection, Outsider
from pgharness.server.identity import Identities, bearer_token
from pgharness.server.settings import Settings

MAX_BODY_BYTES = 4 * 1024 * 1024

_OUTSIDER = "pgharness.outsider"


async def _exchange_exactly(app: ASGIApp, request: Request, send: Send) -> None:
    """Each of the two bodies is one JSON message, which is rewritten whole."""
    text = (await request.body()).decode(errors="surrogateescape")
    unread = [numbers.protect(text).encode(errors="surrogateescape")]
    start: Message = {}
    body = bytearray()

    async def receive() -> Message:
        return {"type": "http.request", "body": unread.pop()} if unread else await request.receive()

    async def send_whole(message: Message) -> None:
        if message["type"] == "http.response.start":
            start.update({"headers": []}, **message)
            return
        body.extend(message.get("body", b""))
        if not message.get("more_body"):
            whole = numbers.restore(body.decode()).encode()
            MutableHeaders(scope=start)["Content-Length"] = str(len(whole))
            await send(start)
            await send({"type": "http.response.body", "body": whole})

    await app(request.scope, receive, send_whole)


def _load_sdk(console_url: str) -> ASGIApp:
    """Importing the SDK takes twice as long as all else, and many servers never need it."""
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    from pgharness.mcp.server import Context, Gate

    def outsider_of(ctx: Context) -> Outsider:
        assert ctx.request is not None
        outsider: Outsider = ctx.request.scope[_OUTSIDER]
        return outsider

    gate = Gate(outsider_of, console_url)

    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        # The server checks Host and Origin for all its routes, so the SDK need not.
        manager = StreamableHTTPSessionManager(gate.server, json_response=True, stateless=True)
        async with manager.run():
            await manager.handle_request(scope, receive, send)

    return handle


class _Endpoint:
    def __init__(self, console_url: str, identities: Identities) -> None:
        self._console_url = console_url
        self._identities = identities
        self._sdk: ASGIApp | None = None
        self._loading = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        token = bearer_token(request)
        identity = await self._identities.identify(token)

        @asynccontextmanager
        async def connect() -> AsyncIterator[Connection]:
            async with self._identities.connect(token) as (connection, _):
                yield connection

        scope[_OUTSIDER] = Outsider(connect, identity.agent, identity.actor)
        async with self._loading:
            sdk = self._sdk = self._sdk or await asyncio.to_thread(_load_sdk, self._console_url)
        await _exchange_exactly(sdk, request, send)


def route(settings: Settings, identities: Identities) -> Route:
    endpoint = _Endpoint(settings.url, identities)
    return Route("/mcp", endpoint, methods=["POST"], max_body_size=MAX_BODY_BYTES)
