"""What the open streams of one server may take together: chats, and the console's live views."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send


class Streams:
    def __init__(self, max_streams: int, max_connections: int) -> None:
        self._free_streams = max_streams
        self._connections = asyncio.Semaphore(max_connections)
        self._queueing = 0

    @property
    def middleware(self) -> list[Middleware]:
        """For a route that streams.  A request that is one too many is refused before it acts."""
        return [Middleware(self._counted)]

    def _counted(self, app: ASGIApp) -> ASGIApp:
        async def counted(scope: Scope, receive: Receive, send: Send) -> None:
            if self._free_streams == 0:
                text = "The server has too many open streams. Try again in a moment."
                await PlainTextResponse(text, 503, {"Retry-After": "3"})(scope, receive, send)
                return
            self._free_streams -= 1
            try:
                await app(scope, receive, send)
            finally:
                self._free_streams += 1

        return counted

    @property
    def has_queue(self) -> bool:
        return self._queueing > 0

    @asynccontextmanager
    async def right_to_connect(self) -> AsyncIterator[None]:
        """For a connection that is kept to wait for events."""
        self._queueing += 1
        try:
            await self._connections.acquire()
        finally:
            self._queueing -= 1
        try:
            yield
        finally:
            self._connections.release()
