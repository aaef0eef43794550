"""The connections of a client that was given a connection string.

psycopg's pool connects in the background, and tells its caller only that no connection came in
time.  So a first connection is made directly, which raises what libpq says.
"""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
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


class OwnPool:
    def __init__(self, conninfo: str) -> None:
        self._conninfo = conninfo
        self._has_connected = False
        self._first = threading.Lock()
        self._pool = ConnectionPool(conninfo, configure=self._configure, check=self._check, **POOL)

    @staticmethod
    def _configure(connection: Connection[Any]) -> None:
        connection.add_notice_handler(_log_warning)

    def _check(self, connection: Connection[Any]) -> None:
        """A restart ends all connections, and the pool would pause longer after each dead one."""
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


class OwnAsyncPool:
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
        try:
            await self._pool.check_connection(connection)
        except OperationalError:
            await self._pool.check()
            raise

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
