"""The two clients.  They differ only in how they wait; operations.py has what their methods do."""

import asyncio
import copy
import inspect
import threading
import time
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Callable,
    Coroutine,
    Generator,
    Iterator,
    Mapping,
)
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    asynccontextmanager,
    contextmanager,
    nullcontext,
)
from dataclasses import dataclass
from functools import partial
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeAlias, TypeVar

import psycopg
from psycopg import AsyncConnection, Connection
from psycopg.abc import Buffer
from psycopg.pq import TransactionStatus
from psycopg.rows import dict_row
from psycopg.types.string import TextLoader
from psycopg_pool import AsyncConnectionPool, ConnectionPool

from pgharness import exact_json, operations
from pgharness.own_pool import OwnAsyncPool, OwnPool
from pgharness.records import Event, Id, Row
from pgharness.steps import Pause, Statement, Steps

P = ParamSpec("P")
T = TypeVar("T")

Borrow: TypeAlias = Callable[[], AbstractContextManager[Connection[Any]]]
AsyncBorrow: TypeAlias = Callable[[], AbstractAsyncContextManager[AsyncConnection[Any]]]


class _ExactJsonLoader(TextLoader):
    def load(self, data: Buffer) -> Any:
        return exact_json.loads(super().load(data))


def _read_json_exactly(cursor: psycopg.Cursor[Row] | psycopg.AsyncCursor[Row]) -> None:
    """Concerns this cursor alone, so the caller's connection stays as it is."""
    cursor.adapters.register_loader("json", _ExactJsonLoader)
    cursor.adapters.register_loader("jsonb", _ExactJsonLoader)


def _is_idle(connection: Connection[Any] | AsyncConnection[Any]) -> bool:
    return connection.info.transaction_status == TransactionStatus.IDLE


@contextmanager
def _in_turn(lock: threading.Lock, connection: Connection[Any]) -> Iterator[Connection[Any]]:
    """Lends the caller's connection to one thread at a time.

    Otherwise a thread could mistake another's open transaction for the caller's, and join it
    with the wrong tenant.
    """
    with lock:
        yield connection


@asynccontextmanager
async def _in_async_turn(
    lock: asyncio.Lock, connection: AsyncConnection[Any]
) -> AsyncIterator[AsyncConnection[Any]]:
    async with lock:
        yield connection


class _Operation(Generic[T]):
    """Hands out an operation's steps, and gives it the outcome of each."""

    result: T

    def __init__(self, steps: Steps[T]) -> None:
        self._steps = steps
        self.outcome: Any = None

    def __iter__(self) -> Iterator[Statement | Pause | Event]:
        while True:
            outcome, self.outcome = self.outcome, None
            try:
                failed = isinstance(outcome, psycopg.Error)
                step = self._steps.throw(outcome) if failed else self._steps.send(outcome)
            except StopIteration as end:
                self.result = end.value
                return
            yield step


@dataclass
class _Database:
    """What a client shares with those that with_settings() makes of it."""

    has_extension: bool = False


class _BaseClient:
    _callers_connection: Connection[Any] | AsyncConnection[Any] | None = None

    def __init__(self) -> None:
        self._database = _Database()
        self._settings: dict[str, str] = {}

    def with_settings(self, settings: Mapping[str, Id]) -> Self:
        """Returns a client on the same connections that sets these in each of its transactions."""
        client = copy.copy(self)
        client._settings = self._settings | {name: str(value) for name, value in settings.items()}
        return client

    def _begin(self, steps: Steps[T]) -> _Operation[T]:
        def checked() -> Steps[T]:
            if not self._database.has_extension:
                yield from operations.check_extension()
                self._database.has_extension = True
            return (yield from steps)

        return _Operation(checked())

    def _owns_transaction(
        self, connection: Connection[Any] | AsyncConnection[Any], statement: Statement
    ) -> bool:
        is_callers = connection is self._callers_connection and not connection.autocommit
        return _is_idle(connection) and not (is_callers and statement.awaits_commit)

    def _can_try_again(self) -> bool:
        """Only the caller can repeat their own transaction, or replace their own connection."""
        return self._callers_connection is None or _is_idle(self._callers_connection)

    def _script(self, statement: Statement, owns_transaction: bool) -> Iterator[Statement]:
        if owns_transaction:
            yield Statement("SET TRANSACTION ISOLATION LEVEL " + statement.isolation)
        for setting in self._settings.items():
            yield Statement("SELECT pg_catalog.set_config(%s, %s, true)", setting)
        yield statement


def _blocking(operation: Callable[P, Steps[T]]) -> Callable[Concatenate["Client", P], T]:
    def method(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        running = client._begin(operation(*args, **kwargs))
        for step in running:
            running.outcome = client._perform(step)
        return running.result

    return _named_after(operation, method)


def _awaitable(
    operation: Callable[P, Steps[T]],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    async def method(client: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        running = client._begin(operation(*args, **kwargs))
        for step in running:
            running.outcome = await client._perform(step)
        return running.result

    return _named_after(operation, method)


def _named_after(operation: Callable[..., object], method: T) -> T:
    """Lets help() show the operation's name, text and arguments, after that of the client."""
    signature = inspect.signature(operation)
    client = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    vars(method)["__signature__"] = inspect.Signature([client, *signature.parameters.values()])
    for attribute in ("__name__", "__qualname__", "__doc__"):
        setattr(method, attribute, getattr(operation, attribute))
    return method


class Client(_BaseClient):
    """Runs agents in a database that has the extension.  Threads may share one.

    `source` is a connection string, which the PG* variables complete; or your connection, whose
    transaction the client then joins; or your pool, or a function like its connection().
    """

    def __init__(self, source: str | Connection[Any] | ConnectionPool[Any] | Borrow = "") -> None:
        super().__init__()
        self._own_pool: OwnPool | None = None
        self._borrow: Borrow
        if isinstance(source, str):
            self._own_pool = OwnPool(source)
            self._borrow = self._own_pool.connection
        elif isinstance(source, Connection):
            self._callers_connection = source
            self._borrow = partial(_in_turn, threading.Lock(), source)
        elif isinstance(source, ConnectionPool):
            self._borrow = source.connection
        elif callable(source):
            self._borrow = source
        else:
            raise TypeError(f"expected a string, or psycopg's Connection or pool: {source!r}")

    def close(self) -> None:
        """Closes the connections that the client made itself."""
        if self._own_pool:
            self._own_pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _perform(self, step: Statement | Pause | Event) -> list[Row] | psycopg.Error | None:
        if isinstance(step, Pause):
            time.sleep(step.seconds)
        elif isinstance(step, Statement):
            try:
                return self._execute(step)
            except psycopg.Error as error:
                if not self._can_try_again():
                    raise
                return error
        return None

    def _execute(self, statement: Statement) -> list[Row]:
        with self._borrow() as connection:
            owns = self._owns_transaction(connection, statement)
            with (
                connection.transaction() if owns else nullcontext(),
                psycopg.Cursor(connection, row_factory=dict_row) as cursor,
            ):
                _read_json_exactly(cursor)
                for each in self._script(statement, owns):
                    cursor.execute(each.sql, each.parameters, prepare=False)
                return cursor.fetchall()

    def stream(
        self, run: int, after: str | None = None, timeout: operations.Duration | None = None
    ) -> Generator[Event, None, None]:
        """Yields the run's events and text until it has ended, from its start or after a cursor."""
        running = self._begin(operations.stream(run, after, timeout))
        for step in running:
            if isinstance(step, Event):
                yield step
            running.outcome = self._perform(step)

    start = _blocking(operations.start)
    get = _blocking(operations.get)
    wait = _blocking(operations.wait)
    follow = _blocking(operations.follow)
    approvals = _blocking(operations.approvals)
    approve = _blocking(operations.approve)
    reject = _blocking(operations.reject)
    answer = _blocking(operations.answer)
    resolve = _blocking(operations.resolve)
    send = _blocking(operations.send)
    pause = _blocking(operations.pause)
    resume = _blocking(operations.resume)
    cancel = _blocking(operations.cancel)
    retry = _blocking(operations.retry)
    undo = _blocking(operations.undo)
    attach = _blocking(operations.attach)
    call_tool = _blocking(operations.call_tool)
    call_status = _blocking(operations.call_status)
    list_tools = _blocking(operations.list_tools)
    query = _blocking(operations.query)


class AsyncClient(_BaseClient):
    """The same as Client, for asyncio and psycopg's asynchronous connections and pools."""

    def __init__(
        self, source: str | AsyncConnection[Any] | AsyncConnectionPool[Any] | AsyncBorrow = ""
    ) -> None:
        super().__init__()
        self._own_pool: OwnAsyncPool | None = None
        self._borrow: AsyncBorrow
        if isinstance(source, str):
            self._own_pool = OwnAsyncPool(source)
            self._borrow = self._own_pool.connection
        elif isinstance(source, AsyncConnection):
            self._callers_connection = source
            self._borrow = partial(_in_async_turn, asyncio.Lock(), source)
        elif isinstance(source, AsyncConnectionPool):
            self._borrow = source.connection
        elif callable(source):
            self._borrow = source
        else:
            raise TypeError(f"expected a string, or psycopg's AsyncConnection or pool: {source!r}")

    async def close(self) -> None:
        """Closes the connections that the client made itself."""
        if self._own_pool:
            await self._own_pool.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _perform(self, step: Statement | Pause | Event) -> list[Row] | psycopg.Error | None:
        if isinstance(step, Pause):
            await asyncio.sleep(step.seconds)
        elif isinstance(step, Statement):
            try:
                return await self._execute(step)
            except psycopg.Error as error:
                if not self._can_try_again():
                    raise
                return error
        return None

    async def _execute(self, statement: Statement) -> list[Row]:
        async with self._borrow() as connection:
            owns = self._owns_transaction(connection, statement)
            async with (
                connection.transaction() if owns else nullcontext(),
                psycopg.AsyncCursor(connection, row_factory=dict_row) as cursor,
            ):
                _read_json_exactly(cursor)
                for each in self._script(statement, owns):
                    await cursor.execute(each.sql, each.parameters, prepare=False)
                return await cursor.fetchall()

    async def stream(
        self, run: int, after: str | None = None, timeout: operations.Duration | None = None
    ) -> AsyncGenerator[Event, None]:
        """Yields the run's events and text until it has ended, from its start or after a cursor."""
        running = self._begin(operations.stream(run, after, timeout))
        for step in running:
            if isinstance(step, Event):
                yield step
            running.outcome = await self._perform(step)

    start = _awaitable(operations.start)
    get = _awaitable(operations.get)
    wait = _awaitable(operations.wait)
    follow = _awaitable(operations.follow)
    approvals = _awaitable(operations.approvals)
    approve = _awaitable(operations.approve)
    reject = _awaitable(operations.reject)
    answer = _awaitable(operations.answer)
    resolve = _awaitable(operations.resolve)
    send = _awaitable(operations.send)
    pause = _awaitable(operations.pause)
    resume = _awaitable(operations.resume)
    cancel = _awaitable(operations.cancel)
    retry = _awaitable(operations.retry)
    undo = _awaitable(operations.undo)
    attach = _awaitable(operations.attach)
    call_tool = _awaitable(operations.call_tool)
    call_status = _awaitable(operations.call_status)
    list_tools = _awaitable(operations.list_tools)
    query = _awaitable(operations.query)
