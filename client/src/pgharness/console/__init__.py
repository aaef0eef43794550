"""The console's pages.  Each is made of queries as the role that is logged in."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from pgharness.console import chat, entrance, evaluations, files, health, inbox, live, runs, spend
from pgharness.console.render import not_found
from pgharness.server.settings import Settings

__all__ = ["not_found", "routes"]


@asynccontextmanager
async def routes(settings: Settings) -> AsyncIterator[Sequence[BaseRoute]]:
    yield [
        *entrance.routes(),
        *inbox.ROUTES,
        *runs.ROUTES,
        *live.routes(),
        *chat.ROUTES,
        *files.ROUTES,
        *spend.ROUTES,
        *evaluations.ROUTES,
        *health.ROUTES,
        Mount("/static", StaticFiles(packages=[(__name__, "static")])),
    ]
