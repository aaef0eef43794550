"""The console's pages.  Each is made of queries as the role that is logged in."""

from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from pgharness.console import chat, entrance, evaluations, files, health, inbox, live, runs, spend
from pgharness.console.render import fault, not_found
from pgharness.server.streams import Streams

__all__ = ["fault", "not_found", "routes"]


def routes(streams: Streams) -> list[BaseRoute]:
    return [
        *entrance.routes(),
        *inbox.ROUTES,
        *runs.ROUTES,
        live.route(streams),
        *chat.ROUTES,
        *files.ROUTES,
        *spend.ROUTES,
        *evaluations.ROUTES,
        *health.ROUTES,
        Mount("/static", StaticFiles(packages=[(__name__, "static")])),
    ]
