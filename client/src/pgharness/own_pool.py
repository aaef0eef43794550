"""The connections of a client that was given a connection string.

psycopg's pool connects in the background, and tells its caller only that no connection came in
time.  So a first connection is made directly, which raises what libpq says.
"""

import asyncio
import logging
import os
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    asynccontextmanager,
    contextmanager,
)
from typing import Any

from psycopg import AsyncConnection, Connection, OperationalError
from psycopg.errors import Diagnostic
from psycopg_pool import AsyncConnectionPool, ConnectionPool

OPTIONS: dict[str, Any] = {
    "autocommit": True,
    # PgBouncer may give each transaction another server, which has not seen a prepared statement.
    "prepare_threshold": None,
    "client_encoding": "UTF8",
    "fallback_application_name": "pgharness",
}
POOL: dict[str, Any] = {"kwargs": OPTIONS, "min_size": 1, "max_size": 10, "open": False}

logger = logging.getLogger("pgharness")


def _log_warning(notice: Diagnostic) -> None:
    """psycopg drops the server's warnings, such as that there are no workers."""
    if notice.severity_nonlocalized == "WARNING":
        logger.warning("%s", "\n".join(filter(None, (notice.message_primary, notice.message_hint))))


class _Pool:
    def __init__(self, conninfo: str) -> None:
        self._conninfo = conninfo
        self._has_connected = False
        self._first = threading.Lock()
        self._pool = ConnectionPool(conninfo, configure=self._configure, check=self._check, **POOL)

    @staticmethod
    def _configure(connection: Connection[Any]) -> None:
        connection.add_notice_handler(_log_warning)

    def _check(self, connection: Connection[Any]) -> None:
        """As check_async_connection() does."""
        try:
            self._pool.check_connection(connection)
        except OperationalError:
            self._pool.check()
            raise

    @contextmanager
    def connection(self) -> Iterator[Connection[Any]]:
        with self._first:
            if not self._has_connected:
                Connection.connect(self._conninfo, **OPTIONS).close()
                self._pool.open()
                self._has_connected = True
        with self._pool.connection() as connection:
            yield connection

    def close(self) -> None:
        self._pool.close()


async def check_async_connection(
    pool: AsyncConnectionPool[Any], connection: AsyncConnection[Any]
) -> None:
    """If this connection is dead, checks all the others at once.

    A restart ends them all, and the pool would pause longer after each dead one that it finds.
    """
    try:
        await pool.check_connection(connection)
    except OperationalError:
        await pool.check()
        raise


class _AsyncPool:
    def __init__(self, conninfo: str) -> None:
        self._conninfo = conninfo
        self._has_connected = False
        self._first = asyncio.Lock()
        self._pool = AsyncConnectionPool(
            conninfo, configure=self._configure, check=self._check, **POOL
        )

    @staticmethod
    async def _configure(connection: AsyncConnection[Any]) -> None:
        connection.add_notice_handler(_log_warning)

    async def _check(self, connection: AsyncConnection[Any]) -> None:
        await check_async_connection(self._pool, connection)

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[AsyncConnection[Any]]:
        async with self._first:
            if not self._has_connected:
                await (await AsyncConnection.connect(self._conninfo, **OPTIONS)).close()
                await self._pool.open()
                self._has_connected = True
        async with self._pool.connection() as connection:
            yield connection

    async def close(self) -> None:
        await self._pool.close()


class OwnPool:
    """A pool for each process.

    After a fork, two processes would write to the same sockets, and each could read the other's
    rows.  The child leaves its parent's pool as it is, since closing that would end the sessions.
    """

    def __init__(self, conninfo: str) -> None:
        self._conninfo = conninfo
        self._pools: dict[int, _Pool] = {}

    def _pool(self) -> _Pool:
        process = os.getpid()
        return self._pools.get(process) or self._pools.setdefault(process, _Pool(self._conninfo))

    def connection(self) -> AbstractContextManager[Connection[Any]]:
        return self._pool().connection()

    def close(self) -> None:
        self._pool().close()


class OwnAsyncPool:
    """A pool for each event loop, since the tasks that connect for a pool end with their loop."""

    def __init__(self, conninfo: str) -> None:
        self._conninfo = conninfo
        self._pools: dict[asyncio.AbstractEventLoop, _AsyncPool] = {}

    def _pool(self) -> _AsyncPool:
        loop = asyncio.get_running_loop()
        if loop not in self._pools:
            for other in list(self._pools):
                if other.is_closed():
                    self._pools.pop(other, None)
            self._pools[loop] = _AsyncPool(self._conninfo)
        return self._pools[loop]

    def connection(self) -> AbstractAsyncContextManager[AsyncConnection[Any]]:
        return self._pool().connection()

    async def close(self) -> None:
        await self._pool().close()
