"""The application that "pgharness serve" runs."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager

from starlette.applications import Starlette
from starlette.routing import BaseRoute
from starlette.types import ASGIApp

from pgharness import console
from pgharness.mcp import http as mcp
from pgharness.server import chat, slack
from pgharness.server.login import Logins
from pgharness.server.security import Security
from pgharness.server.settings import Settings

# A part yields its routes, and holds what they need for as long as the server runs.
Part = Callable[[Settings], AbstractAsyncContextManager[Sequence[BaseRoute]]]

PARTS: list[Part] = [
    chat.routes,
    slack.routes,
    console.routes,
    mcp.routes,
]


def create_app(settings: Settings) -> ASGIApp:
    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for part in PARTS:
                app.routes.extend(await stack.enter_async_context(part(settings)))
            yield

    app = Starlette(lifespan=lifespan, exception_handlers={404: console.not_found})
    app.state.settings = settings
    app.state.logins = Logins(settings)

    # Starlette would build the new address from the request, which a proxy has changed.
    app.router.redirect_slashes = False

    # Outermost, so that even the response to a fault has its headers.
    return Security(app, settings)
