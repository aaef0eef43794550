"""The application that "pgharness serve" runs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp

from pgharness import console
from pgharness.mcp import http as mcp
from pgharness.server import chat, slack
from pgharness.server.identity import Identities
from pgharness.server.login import Logins
from pgharness.server.security import Security
from pgharness.server.settings import Settings
from pgharness.server.streams import Streams


def create_app(settings: Settings) -> ASGIApp:
    identities = Identities(settings.conninfo, settings.max_connections)
    # Whichever kind of connection the streams take, half are left for other requests.
    streams = Streams(settings.max_streams, settings.max_connections // 2)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with identities:
            await slack.check_login(settings, identities)
            yield

    app = Starlette(
        routes=[
            *chat.routes(identities, streams),
            slack.route(settings, identities),
            *console.routes(streams),
            mcp.route(settings, identities),
        ],
        lifespan=lifespan,
        exception_handlers={
            404: console.not_found,
            500: console.fault,
            # Somebody who gives up an upload is no fault to be logged.
            ClientDisconnect: lambda *_: Response(status_code=400),
        },
    )
    app.state.logins = Logins(settings)

    # Starlette would build the new address from the request, which a proxy has changed.
    app.router.redirect_slashes = False

    # Outermost, so that even the response to a fault has its headers.
    return Security(app, settings)
