"""Many viewers of runs on one connection, which the console and the chat endpoint rest on."""

import asyncio
from contextlib import aclosing, asynccontextmanager

import psycopg
import pytest

import refund_desk
from pgharness.server.streams import Streams
from pgharness.server.viewers import Viewers
from stub_model import Stall

ANSWER = "Your parcel left today."


class Person:
    """Connects as the console does: anew for each use."""

    def __init__(self, db, role, tenant):
        self.conninfo = psycopg.conninfo.make_conninfo(
            db.info.dsn, user=role, application_name="viewer", options=f"-c app.tenant={tenant}"
        )
        self.places = asyncio.Semaphore(4)
        self.is_logged_out = False

    @asynccontextmanager
    async def connect(self):
        if self.is_logged_out:
            raise PermissionError
        async with self.places, await psycopg.AsyncConnection.connect(self.conninfo) as connection:
            yield connection

    def start(self):
        with psycopg.connect(self.conninfo) as connection:
            return connection.execute("SELECT harness.start('desk', 'Help.')").fetchone()[0]


class Page:
    def __init__(self, viewers, person, run):
        self.text, self.events = "", []
        self.task = asyncio.create_task(self.watch(viewers.watch(person.connect, run)))

    async def watch(self, batches):
        async with aclosing(batches):
            async for events in batches:
                self.events += events
                for event in events:
                    if event.type.startswith("text."):
                        self.text = self.text + event.data["text"] if event.data else ""


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


def test_viewers_share_a_connection_only_within_a_role_and_tenant(db, stub):
    stall = Stall(ANSWER, after="parcel")
    refund_desk.open_desk(db, stub, [stall])
    for role in "ann", "bob":
        db.create_role(role, "run")
    db.execute(f"ALTER DATABASE {db.info.dbname} SET harness.tenant_setting = 'app.tenant'")
    backends = "SELECT usename, query FROM pg_stat_activity WHERE application_name = 'viewer'"

    def following():
        rows = db.rows(backends)
        return all("harness.follow" in query for _, query in rows) and sorted(dict(rows)), len(rows)

    async def play():
        viewers = Viewers(Streams(max_streams=100, max_connections=3))
        ann, bob, abroad = Person(db, "ann", "a"), Person(db, "bob", "a"), Person(db, "ann", "b")
        runs = [(person, person.start()) for person in (ann, ann, ann, bob, abroad)]
        leaver = Person(db, "ann", "a")
        lender = Page(viewers, leaver, runs[0][1])
        await until(lambda: lender.text)
        pages = [(run, Page(viewers, person, run)) for person, run in runs for _ in range(10)]
        await until(lambda: all(page.text.startswith("Your parcel") for _, page in pages))
        await until(lambda: following() == (["ann", "bob"], 3))

        for stranger in bob, abroad:
            with pytest.raises(psycopg.errors.UndefinedObject, match="does not exist"):
                await Page(viewers, stranger, runs[0][1]).task

        # The others outlast their lender's login, and the loss of the connections.
        leaver.is_logged_out = True
        db.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = %s",
            ("viewer",),
        )
        with pytest.raises(PermissionError):
            await lender.task
        stall.release()
        await asyncio.gather(*(page.task for _, page in pages))

        for run, page in pages:
            recorded = db.column(
                "SELECT type FROM harness.events WHERE run_id = %s ORDER BY id", (run,)
            )
            assert page.text == ANSWER
            assert [e.type for e in page.events if not e.type.startswith("text.")] == recorded
            assert {(e.run_id, e.cursor.split("-")[0], "," in e.cursor) for e in page.events} == {
                (run, str(run), False)
            }
        await until(lambda: not db.rows(backends))

    asyncio.run(play())


def test_more_tenants_than_connections_take_turns(db, stub, monkeypatch):
    monkeypatch.setattr("pgharness.server.viewers.LOAN_SECONDS", 3600)
    stall = Stall(ANSWER, after="parcel")
    refund_desk.open_desk(db, stub, [stall])
    db.create_role("ann", "run")
    db.execute(f"ALTER DATABASE {db.info.dbname} SET harness.tenant_setting = 'app.tenant'")
    lent, most_lent = set(), []

    class Counted(Person):
        @asynccontextmanager
        async def connect(self):
            async with super().connect() as connection:
                lent.add(self)
                most_lent.append(len(lent))
                try:
                    yield connection
                finally:
                    lent.remove(self)

    async def play():
        viewers, pages = Viewers(Streams(max_streams=100, max_connections=1)), []
        for tenant in "abcd":
            person = Counted(db, "ann", tenant)
            pages.append(Page(viewers, person, person.start()))
            await until(lambda: pages[-1].events)
        most_lent.clear()

        # The last one hears of its run although those of the others go on.
        db.execute("SELECT harness.cancel(max(id)) FROM harness.runs")
        await until(pages.pop().task.done)
        stall.release()
        await asyncio.gather(*(page.task for page in pages))
        assert [page.text for page in pages] == [ANSWER] * 3
        assert max(most_lent) == 1

    asyncio.run(play())
