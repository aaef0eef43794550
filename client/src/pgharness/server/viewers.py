"""Many viewers of runs, on one database connection for each role and tenant.

    viewers = Viewers(streams)                  # one for all requests
    connect = partial(logins.connect, login)    # lends a connection as the one who is watching
    async with aclosing(viewers.watch(connect, run_id)) as batches:
        async for events in batches:
            ...

A viewer first reads the run on its own connection, so the database decides whether it may, and
says who it is.  It then joins the viewers of the same role and tenant.  They share one call of
follow(bigint[]) at a time, on a connection that one of them lends.
"""

import asyncio
import itertools
import logging
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field

from pgharness.client import AsyncBorrow, AsyncClient
from pgharness.records import ENDED, Event
from pgharness.server.streams import Streams

# A run cannot be added to a call that is under way, so a call is short.
TURN_SECONDS = 0.25
# The connection is given back this often, so that its lender's right is checked anew.
LOAN_SECONDS = 5.0
# With more roles and tenants than connections, each reads what there is, and then stays away.
PAUSE_FOR_OTHERS_SECONDS = 0.5
HEARTBEAT_SECONDS = 15.0
# A login can end, and a token can be revoked, while its stream is open.
RECHECK_SECONDS = 60.0
PAUSE_AFTER_FAILURE_SECONDS = 1.0
MAX_RUNS = 1000  # of one call of follow()

logger = logging.getLogger("pgharness")


@dataclass(eq=False)
class _Viewer:
    connect: AsyncBorrow
    recheck_at: float
    wake: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass
class _Feed:
    """All that one run has done so far.  Each viewer reads it at its own pace."""

    events: list[Event] = field(default_factory=list)
    viewers: list[_Viewer] = field(default_factory=list)
    has_ended: bool = False

    @property
    def cursor(self) -> str | None:
        return self.events[-1].cursor if self.events else None

    def add(self, event: Event) -> None:
        self.events.append(event)
        if event.run_status:
            self.has_ended = event.run_status in ENDED
        for viewer in self.viewers:
            viewer.wake.set()


def _without_withdrawn_text(events: list[Event]) -> list[Event]:
    resets = [index for index, event in enumerate(events) if event.type == "text.reset"]
    last = max(resets, default=0)
    return [event for event in events[:last] if event.type != "text.delta"] + events[last:]


def _viewers_of(feeds: dict[int, _Feed]) -> list[_Viewer]:
    return [viewer for feed in feeds.values() for viewer in feed.viewers]


def _forget_unwatched(feeds: dict[int, _Feed]) -> None:
    for run, feed in list(feeds.items()):
        if feed.has_ended or not feed.viewers:
            del feeds[run]


class Viewers:
    def __init__(
        self,
        streams: Streams,
        annotate: Callable[[AsyncClient, list[Event]], Awaitable[None]] | None = None,
    ) -> None:
        """`annotate` adds to the data of new events, once for all their viewers."""
        self._streams = streams
        self._annotate = annotate
        # By database, role and tenant, and a number where they watch more than MAX_RUNS.
        self._groups: dict[tuple[object, ...], dict[int, _Feed]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def watch(self, connect: AsyncBorrow, run: int) -> AsyncGenerator[list[Event], None]:
        """Yields batches of the run's events and text, from its start until it has ended.

        The first batch comes at once, unless psycopg's UndefinedObject says that the viewer may
        not see the run.  An empty batch is a heartbeat.
        """
        feed = _Feed()
        async with connect() as connection:
            client = AsyncClient(connection)
            [who] = await client.query(
                "SELECT pg_catalog.current_database(), CURRENT_USER, harness.visible_tenant()"
            )
            for event in await self._read(client, {run: feed}, timeout=0):
                feed.add(event)
        if not feed.has_ended:
            feed = self._share(tuple(who.values()), run, feed)

        viewer = _Viewer(connect, time.monotonic() + RECHECK_SECONDS)
        feed.viewers.append(viewer)
        try:
            seen = 0
            while True:
                viewer.wake.clear()
                batch, seen, has_ended = feed.events[seen:], len(feed.events), feed.has_ended
                yield _without_withdrawn_text(batch)
                if has_ended:
                    return
                with suppress(TimeoutError):
                    async with asyncio.timeout(HEARTBEAT_SECONDS):
                        await viewer.wake.wait()
                if time.monotonic() >= viewer.recheck_at:
                    await AsyncClient(connect).follow([run], feed.cursor, timeout=0)
                    viewer.recheck_at = time.monotonic() + RECHECK_SECONDS
        finally:
            feed.viewers.remove(viewer)

    def _share(self, who: tuple[object, ...], run: int, feed: _Feed) -> _Feed:
        """Returns the feed that the run has among these viewers; if it has none, this one."""
        keys = ((*who, number) for number in itertools.count())
        groups = ((key, self._groups.get(key, {})) for key in keys)
        key, feeds = next(
            (k, feeds) for k, feeds in groups if run in feeds or len(feeds) < MAX_RUNS
        )
        if key not in self._groups:
            self._groups[key] = feeds
            task = asyncio.create_task(self._serve(key))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        return feeds.setdefault(run, feed)

    async def _read(
        self, client: AsyncClient, feeds: dict[int, _Feed], timeout: float
    ) -> list[Event]:
        cursor = ",".join(feed.cursor for feed in feeds.values() if feed.cursor)
        events = await client.follow(list(feeds), cursor, timeout, own_cursors=True)
        if events and self._annotate:
            await self._annotate(client, events)
        return events

    async def _serve(self, key: tuple[object, ...]) -> None:
        feeds = self._groups[key]
        try:
            _forget_unwatched(feeds)
            while feeds:
                try:
                    async with self._streams.right_to_connect():
                        await self._serve_for_one_loan(feeds)
                        others_wait = self._streams.has_queue
                    if others_wait:
                        await asyncio.sleep(PAUSE_FOR_OTHERS_SECONDS)
                except Exception as error:
                    logger.warning("could not follow runs: %s", error)
                    # A run may have been removed, or the lender logged out.  Each viewer tries
                    # by itself, so that only those whom the cause concerns get the error.
                    for viewer in _viewers_of(feeds):
                        viewer.recheck_at = 0
                        viewer.wake.set()
                    await asyncio.sleep(PAUSE_AFTER_FAILURE_SECONDS)
                _forget_unwatched(feeds)
        finally:
            del self._groups[key]

    async def _serve_for_one_loan(self, feeds: dict[int, _Feed]) -> None:
        _forget_unwatched(feeds)
        if not feeds:
            return
        # Borrow from the viewer that was checked last.  One that has stopped reading is no longer
        # checked, and may have lost its login.
        lender = max(_viewers_of(feeds), key=lambda viewer: viewer.recheck_at)
        async with lender.connect() as connection:
            client = AsyncClient(connection)
            due = time.monotonic() + LOAN_SECONDS
            while True:
                timeout = 0 if self._streams.has_queue else TURN_SECONDS
                for event in await self._read(client, feeds, timeout):
                    feeds[event.run_id].add(event)
                _forget_unwatched(feeds)
                if not feeds or self._streams.has_queue or time.monotonic() >= due:
                    return
