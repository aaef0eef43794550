"""A run's text as it is written, as server-sent events.

The server draws everything else, so the browser hears only that the run has changed.
"""

import json
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, suppress
from functools import partial

import psycopg
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from pgharness import Event
from pgharness.console.visit import Visit, absent, page
from pgharness.server.login import Busy, LoginRefused, Logins
from pgharness.server.streams import Streams
from pgharness.server.viewers import Viewers


def _message(type: str, text: str = "") -> str:
    return f"event: {type}\ndata: {json.dumps(text)}\n\n"


def _messages(events: list[Event]) -> Iterator[str]:
    for event in events:
        if event.type == "text.delta":
            yield _message("text", event.data["text"])
        elif event.type == "text.reset":
            yield _message("reset")
    if any(not event.type.startswith("text.") for event in events):
        yield _message("change")


async def _stream(viewers: Viewers, request: Request, run: int) -> AsyncIterator[str]:
    logins: Logins = request.app.state.logins
    login = logins.of(request)
    if login is None:
        return

    # A browser connects again by itself, and then gets the text from its start or the reason.
    yield _message("reset")
    with suppress(psycopg.Error, LoginRefused, Busy):
        async with aclosing(viewers.watch(partial(logins.connect, login), run)) as batches:
            async for events in batches:
                if logins.of(request) is None:
                    return
                yield "".join(_messages(events)) or ":\n\n"
        yield _message("end")


async def watch(viewers: Viewers, visit: Visit) -> Response:
    if (
        await visit.row("SELECT id FROM harness.runs WHERE id = %(id)s::bigint", id=visit.id)
        is None
    ):
        raise absent(f"run {visit.id}")
    return StreamingResponse(
        _stream(viewers, visit.request, visit.id),
        media_type="text/event-stream",
        headers={"X-Accel-Buffering": "no"},  # or nginx would hold the text back
    )


def route(streams: Streams) -> Route:
    handler = partial(watch, Viewers(streams))
    return page("/runs/{id:int}/live", handler, middleware=streams.middleware)
