"""The Python library.  What is not about one of the clients runs through both."""

import asyncio
import inspect
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import psycopg
import pytest
from psycopg.conninfo import make_conninfo
from psycopg.rows import scalar_row
from psycopg_pool import AsyncConnectionPool, ConnectionPool

import refund_desk
import sample_files
from cluster import ROOT, wait_until
from pgbouncer import pgbouncer
from pgharness import AsyncClient, Client, ExtensionError, WaitTimeout
from run_support import define, refused
from stub_model import Call, Error, Hold, Stall, in_order

ANSWER = "Your parcel é 包 left today."
AMOUNT = Decimal("12345678901234567890.10")


class Awaited:
    """An asynchronous object, used as its blocking twin is."""

    def __init__(self, target, loop):
        self.target, self.loop = target, loop

    def settle(self, value):
        if inspect.isawaitable(value):
            awaitable = asyncio.wait_for(value, None)
            value = asyncio.run_coroutine_threadsafe(awaitable, self.loop).result()
        is_twin = inspect.isasyncgen(value) or type(value).__name__.startswith("Async")
        return Awaited(value, self.loop) if is_twin else value

    def __getattr__(self, name):
        return lambda *args, **kwargs: self.settle(getattr(self.target, name)(*args, **kwargs))

    def __iter__(self):
        while event := self.settle(anext(self.target, None)):
            yield event


class Blocking:
    def __init__(self, stack):
        self.stack = stack

    def client(self, source):
        return self.stack.enter_context(Client(source))

    def connect(self, conninfo, **options):
        return self.stack.enter_context(psycopg.connect(conninfo, **options))

    def pool(self, conninfo):
        return self.stack.enter_context(ConnectionPool(conninfo, min_size=1, open=False))


class Asynchronous:
    def __init__(self, stack):
        self.stack = stack
        loop = asyncio.new_event_loop()
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        for callback in loop.close, thread.join, lambda: loop.call_soon_threadsafe(loop.stop):
            stack.callback(callback)
        self.settle = Awaited(None, loop).settle

    def closed_later(self, value):
        value = self.settle(value)
        self.stack.callback(value.close)
        return value

    def client(self, source):
        return self.closed_later(AsyncClient(getattr(source, "target", source)))

    def connect(self, conninfo, **options):
        return self.closed_later(psycopg.AsyncConnection.connect(conninfo, **options))

    def pool(self, conninfo):
        pool = self.closed_later(AsyncConnectionPool(conninfo, min_size=1, open=False))
        pool.open()
        return pool


@pytest.fixture(params=[Blocking, Asynchronous])
def make(request, db):
    with ExitStack() as stack:
        yield request.param(stack)


def text_of(events):
    text = ""
    for event in events:
        if event.type.startswith("text."):
            text = text + event.data["text"] if event.type == "text.delta" else ""
    return text


def disconnect_clients(db):
    return db.column(
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity"
        " WHERE application_name = 'pgharness'"
    )


def test_a_run_from_its_start_to_its_undoing(db, stub, make):
    replies = [
        Error(401),
        Call("ask_human", {"question": "Which order?"}),
        Call("gated_refund", {"customer_id": 1, "amount": 0.1}),
        Call("change_plan", {"customer_id": 1, "new_plan": "free"}),
        ANSWER,
    ]
    model = refund_desk.open_desk(db, stub, in_order(*replies))
    define(db, "tool", "gated_refund", function="refund", reversible=True)
    db.create_role("app", "run", "approve")
    db.execute("GRANT SELECT ON refunds TO app")
    client = make.client(make_conninfo(db.info.dsn, user="app"))

    photo = client.attach(sample_files.png(), "image/png", "parcel.png")
    given = {"amount": AMOUNT, "id": 2**63 - 1, "text": "%s '\\ é"}
    run = client.start(
        "desk",
        "Help.",
        user_id=UUID(int=7),
        task_id=1042,
        input=given,
        attachments=[photo],
        budget={"deadline_at": datetime.now(UTC) + timedelta(days=1)},
    )
    failed = client.wait(run)
    assert (failed.status, failed.reason_code, failed.ended) == ("failed", "auth", True)
    assert (failed.user_id, failed.task_id) == (str(UUID(int=7)), "1042")
    assert client.query("SELECT input FROM harness.runs") == [{"input": given}]
    assert len(model.requests[0].files) == 1

    client.retry(run)
    assert client.wait(run).needs_person
    [question] = client.approvals(run)
    assert (question.is_question, question.requested_action) == (True, "Which order?")
    client.answer(question.id, "Order 7.")

    # The stream goes on past the old failure, and the loop's body may use the client.
    events = []
    for event in client.stream(run):
        events.append(event)
        if event.type == "approval.pending" and event.data["kind"] == "action":
            [approval] = client.approvals()
            if approval.requested_action == "change_plan":
                client.reject(approval.id, "Not asked for.", actor=7)
            elif approval.args["amount"] == Decimal("0.1"):
                client.approve(approval.id, "Seen.", args={"amount": AMOUNT}, actor="maria")
            else:
                client.approve(approval.id, actor="maria")
    assert text_of(events) == client.get(run).answer == ANSWER
    assert refund_desk.refunds(db) == [AMOUNT]
    assert "Not asked for." in model.requests[-1].results[-1].text
    assert list(client.stream(run, after=events[2].cursor))[-1] == events[-1]
    assert list(client.stream(run, after=events[-1].cursor)) == []

    assert (client.cancel(run), client.pause(run), client.send(run, "Hello?")) == (False,) * 3
    undoing = client.wait(client.undo(run, actor="maria"))
    client.approve(client.approvals(undoing.id)[0].id)
    assert client.wait(undoing.id).status == "completed"
    assert refund_desk.refunds(db) == []
    with refused("22023", 'Perhaps you meant "max_tokens"'):
        client.start("desk", "Help.", budget={"maxTokens": 1})
    with refused("42704", "run 999 does not exist"):
        client.get(999)


def test_the_callers_transaction_and_connection_stay_the_callers(db, stub, make):
    refund_desk.open_desk(db, stub, ["Done."])
    connection = make.connect(db.info.dsn, row_factory=scalar_row)
    connection.set_isolation_level(psycopg.IsolationLevel.SERIALIZABLE)
    client, other = make.client(connection), make.client(make.pool(db.info.dsn))

    def status():
        return getattr(connection, "target", connection).info.transaction_status.name

    for attempt in client.wait, lambda run: list(client.stream(run)):
        connection.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        run = client.start("desk", "Help.")
        assert client.get(run).status == "queued"
        with refused("42704", "only once the transaction that started it has committed"):
            other.wait(run)
        with refused("55000", "which this transaction has not committed"):
            attempt(run)
        connection.rollback()

    client.start("desk", "Help.")
    assert status() == "INTRANS"
    connection.rollback()
    assert db.rows("SELECT * FROM harness.runs") == []

    run = client.start("desk", "Help.")
    connection.commit()
    assert client.wait(run).answer == other.wait(other.start("desk", "Help.")).answer == "Done."
    assert status() == "IDLE"
    client.close()
    assert type(connection.execute("SELECT '0.5'::jsonb").fetchone()) is float


def test_waiting_ends_on_time_and_outlasts_a_connection(db, stub, make):
    stall = Stall(ANSWER, after="parcel")
    refund_desk.open_desk(db, stub, [stall])
    client = make.client(db.info.dsn)
    run = client.start("desk", "Help.")
    with pytest.raises(WaitTimeout, match=f"run {run}, which is") as caught:
        client.wait(run, timeout=0)
    assert not caught.value.run.ended
    with pytest.raises(TimeoutError):
        list(client.stream(run, timeout=timedelta(milliseconds=50)))

    with ThreadPoolExecutor() as threads:
        try:
            events = []
            streaming = threads.submit(lambda: [events.append(e) for e in client.stream(run)])
            waiting = threads.submit(client.wait, run)
            wait_until(lambda: text_of(events))
            assert disconnect_clients(db)
        finally:
            stall.release()
        streaming.result()
        assert waiting.result().answer == text_of(events) == ANSWER
    recorded = db.column("SELECT type FROM harness.events ORDER BY id")
    assert [event.type for event in events if event.type != "text.delta"] == recorded

    # A connection that died while it was idle is not given a write, which could not be repeated.
    assert disconnect_clients(db)
    assert client.start("desk", "Help.") > run


def test_call_tool_repeats_conflicts_through_pgbouncer_for_a_tenant(db, stub, make):
    refund_desk.open_desk(db, stub, [])
    db.execute(
        """CREATE SEQUENCE attempts; GRANT ALL ON attempts TO PUBLIC;
           CREATE TABLE unlucky (n int); GRANT ALL ON unlucky TO PUBLIC;
           CREATE FUNCTION conflict() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
               IF nextval('attempts') < 3 THEN RAISE serialization_failure; END IF;
               RETURN NULL;
           END $$;
           CREATE CONSTRAINT TRIGGER conflict AFTER INSERT ON unlucky INITIALLY DEFERRED
               FOR EACH ROW EXECUTE FUNCTION conflict();
           CREATE FUNCTION try_luck() RETURNS void LANGUAGE sql
               AS 'INSERT INTO unlucky VALUES (1)'"""
    )
    define(db, "tool", "try_luck", function="try_luck", risk="low")
    define(db, "guard", "policy", function="within_policy", tools=["refund"])
    db.create_role("app", "run")
    db.execute(f"ALTER DATABASE {db.info.dbname} SET harness.tenant_setting = 'app.tenant'")

    with pgbouncer(db.cluster, "app") as port:
        anybody = make.client(make_conninfo(db.info.dsn, user="app", port=port))
        acme = anybody.with_settings({"app.tenant": "acme"})
        assert acme.call_tool("try_luck").status == "confirmed"
        assert db.rows("SELECT last_value, (SELECT count(*) FROM unlucky) FROM attempts") == [
            (3, 1)
        ]

        def refund(number):
            return acme.call_tool(
                "refund", {"customer_id": 1 + number % 4, "amount": AMOUNT + number}
            )

        with ThreadPoolExecutor(12) as threads:
            calls = list(threads.map(refund, range(24)))
        made = [call.result["refunded"] for call in calls if call.status == "confirmed"]
        assert sorted(made) == sorted(refund_desk.refunds(db)) and len(made) == 3
        assert {call.reason_code for call in calls if call.status != "confirmed"} == {"guard"}

        gated = acme.call_tool("gated_refund", {"customer_id": 5, "amount": 1}, task_id="t")
        assert [approval.id for approval in acme.approvals()] == [gated.approval_id]
        assert anybody.approvals() == anybody.with_settings({"app.tenant": 7}).approvals() == []
        anybody.close()

    # The caller's transaction cannot be repeated for them.
    db.execute("ALTER SEQUENCE attempts RESTART")
    connection = make.connect(make_conninfo(db.info.dsn, user="app"))
    connection.execute("SET CONSTRAINTS ALL IMMEDIATE")
    with refused("40001"):
        make.client(connection).with_settings({"app.tenant": "acme"}).call_tool("try_luck")
    assert db.value("SELECT last_value FROM attempts") == 1


def test_what_is_missing_is_named(db, make):
    with pytest.raises(psycopg.OperationalError, match='"nowhere" does not exist'):
        make.client(make_conninfo(db.info.dsn, dbname="nowhere")).wait(1)

    db.execute("DROP EXTENSION harness")
    client = make.client(db.info.dsn)
    with pytest.raises(ExtensionError, match="CREATE EXTENSION harness"):
        client.start("desk", "Help.")
    db.execute("CREATE EXTENSION harness VERSION '0.1.0'")
    with pytest.raises(
        ExtensionError, match=r"(?s)version 0\.1\.0.*ALTER EXTENSION harness UPDATE"
    ):
        list(client.stream(1))
    db.execute("ALTER EXTENSION harness UPDATE")
    assert client.approvals() == []


def test_cancelling_a_task_leaves_the_run_and_the_connection(db, stub):
    hold = Hold("Done.")
    refund_desk.open_desk(db, stub, [hold])
    waits = (
        "SELECT count(*) FROM pg_stat_activity WHERE query ~ 'harness[.]wait' AND state = 'active'"
    )

    async def play():
        async with await psycopg.AsyncConnection.connect(db.info.dsn, autocommit=True) as own:
            client = AsyncClient(own)
            run = await client.start("desk", "Help.")
            task = asyncio.create_task(client.wait(run))
            await asyncio.to_thread(wait_until, lambda: db.value(waits))
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            assert own.info.transaction_status.name == "IDLE"
            hold.release()
            assert (await client.wait(run)).answer == "Done."

            # Tasks that share the connection do not share a transaction.
            query = "SELECT current_setting('app.n')::int AS n"
            tasks = (client.with_settings({"app.n": n}).query(query) for n in range(5))
            assert await asyncio.gather(*tasks) == [[{"n": n}] for n in range(5)]

    asyncio.run(play())


FORKS = """
import os, sys
from pgharness import Client

client = Client(sys.argv[1])
def backends():
    return {client.query("SELECT pg_backend_pid() AS pid")[0]["pid"] for _ in range(10)}

parents = backends()
if os.fork() == 0:
    with client:
        sys.exit(len(backends() & parents))
assert os.wait()[1] == 0, "the child used its parent's connections"
assert backends() >= parents, "the child closed its parent's connections"
"""


def test_a_client_outlasts_a_fork_and_an_event_loop(db):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "client/src")}
    subprocess.run([sys.executable, "-c", FORKS, db.info.dsn], env=environment, check=True)

    client = AsyncClient(db.info.dsn)
    assert asyncio.run(client.approvals()) == []
    assert disconnect_clients(db)

    async def again():
        async with client:
            return await client.approvals()

    assert asyncio.run(again()) == []


def test_the_manuals_examples_run(db, stub, monkeypatch, capsys):
    refund = Call("gated_refund", {"customer_id": 1, "amount": 5})
    refund_desk.open_desk(db, stub, [refund, "Refunded."])
    define(db, "agent", "support", model="m", tools=["gated_refund"])
    db.execute("CREATE TABLE tickets (body text)")
    for name in "host", "port", "user":
        monkeypatch.setenv(f"PG{name.upper()}", str(getattr(db.info, name)))
    monkeypatch.setenv("PGDATABASE", db.info.dbname)

    page = (ROOT / "docs/reference/python.md").read_text()
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert capsys.readouterr().out.splitlines() == [
        "Refunded.completed",
        "waiting_for_approval",
        "confirmed {'refunded': Decimal('19.90')}",
    ]
