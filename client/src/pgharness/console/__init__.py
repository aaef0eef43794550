"""The console's pages.  Each is made of queries as the role that is logged in."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from pgharness.console import entrance
from pgharness.console.render import not_found
from pgharness.server.settings import Settings

__all__ = ["not_found", "routes"]


@asynccontextmanager
async def routes(settings: Settings) -> AsyncIterator[Sequence[BaseRoute]]:
    yield [
        *entrance.ROUTES,
        Mount("/static", StaticFiles(packages=[(__name__, "static")])),
    ]
