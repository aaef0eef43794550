"""Connections for requests that bring a token, or Slack's signature, instead of a login.

The server has one login of its own, with the level "serve" and no other right.  Given a token,
harness.use_token() makes the token's role the session's user, so no SET ROLE or RESET ROLE leads
from there to another token's role.  A route does this for each request:

    async with identities.connect(bearer_token(request)) as (connection, identity):
        ...

Both exceptions here are Starlette's HTTPException, so a route need not catch them.
"""

import asyncio
import hashlib
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import psycopg
from psycopg.rows import tuple_row
from psycopg_pool import AsyncConnectionPool, PoolTimeout
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from pgharness.own_pool import check_async_connection

Connection: TypeAlias = psycopg.AsyncConnection[Any]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Identity:
    """What a token stands for.  The route must keep the request to `agent`."""

    name: str
    role: str
    agent: str
    tenant_id: str | None = None

    @property
    def actor(self) -> str:
        """For the verbs that record who decided."""
        return f"token:{self.name}"


class UnauthorizedError(HTTPException):
    """The request has no token that holds."""

    def __init__(self, detail: str) -> None:
        super().__init__(401, detail, {"WWW-Authenticate": 'Bearer realm="pgharness"'})


class UnavailableError(HTTPException):
    """The server's own login failed.  Whoever asks is not yet known, so only the log says why."""

    def __init__(self, cause: object) -> None:
        log.error("The server cannot use its own login: %s", cause)
        super().__init__(503, "The server cannot use its database. Its log says why.")


def bearer_token(request: HTTPConnection) -> str:
    scheme, _, token = request.headers.get("authorization", "").strip().partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise UnauthorizedError('Send a token in the header "Authorization: Bearer TOKEN".')
    return token.strip()


class Identities:
    """The pool of the server's own login, for "async with".  It connects when first needed."""

    def __init__(self, conninfo: str, max_connections: int = 20) -> None:
        self._conninfo = conninfo
        self._is_checked = False
        self._checking = asyncio.Lock()
        self._pool: AsyncConnectionPool[Connection] = AsyncConnectionPool(
            conninfo,
            # DISCARD ALL would drop what psycopg prepares.
            kwargs={
                "autocommit": True,
                "prepare_threshold": None,
                "fallback_application_name": "pgharness",
            },
            min_size=0,
            max_size=max_connections,
            timeout=60,
            open=False,
            check=lambda connection: check_async_connection(self._pool, connection),
            reset=_reset,
        )

    async def __aenter__(self) -> Self:
        await self._pool.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._pool.close()

    @asynccontextmanager
    async def connect(self, token: str) -> AsyncIterator[tuple[Connection, Identity]]:
        """A connection in autocommit mode, as the token's role and tenant.

        The token is checked now.  A route that goes on for long should come back now and then,
        so that revoking the token ends it.
        """
        while True:
            async with self.own_connection() as connection:
                try:
                    identity = await _use_token(connection, token)
                except psycopg.errors.ObjectInUse:
                    # An earlier request loaded a module whose state cannot be cleared.
                    await connection.close()
                    continue
                yield connection, identity
                return

    async def identify(self, token: str) -> Identity:
        """Checks a token, and keeps no connection."""
        async with self.connect(token) as (_, identity):
            return identity

    async def check(self) -> None:
        """Raises UnavailableError unless the login is fit to serve, as use_token() judges first."""
        with suppress(UnauthorizedError):
            await self.identify("")

    @asynccontextmanager
    async def own_connection(self) -> AsyncIterator[Connection]:
        """A connection as the server's own login."""
        try:
            # The check connects outside the pool, so only one request at a time may make it.
            async with self._checking:
                if not self._is_checked:
                    await self._check_login()
            connection = await self._pool.getconn()
        except (PoolTimeout, psycopg.OperationalError) as error:
            raise UnavailableError(error) from error
        try:
            yield connection
        finally:
            await self._pool.putconn(connection)

    async def _check_login(self) -> None:
        """The pool would answer a wrong password only with a timeout, a minute later."""
        async with await psycopg.AsyncConnection.connect(self._conninfo) as connection:
            cursor = await connection.execute("SELECT pg_catalog.pg_backend_pid()")
            if await cursor.fetchone() != (connection.info.backend_pid,):
                raise UnavailableError(
                    "it leads to a pooler, which could hand one token's session to another. "
                    "Connect to PostgreSQL itself."
                )
        self._is_checked = True


async def _use_token(connection: Connection, token: str) -> Identity:
    # PostgreSQL can log a statement's parameters, so it is never sent the token itself.
    digest = hashlib.sha256(token.encode(errors="replace")).hexdigest()
    try:
        cursor = await connection.execute("SELECT harness.use_token(%s)", (digest,))
    except psycopg.errors.InvalidAuthorizationSpecification as error:
        raise UnauthorizedError(error.diag.message_primary or "") from None
    except psycopg.errors.ObjectInUse:
        raise
    except psycopg.Error as error:
        await connection.close()
        raise UnavailableError(
            f"{error}\nThe login needs harness.grant_access(ROLE, 'serve'), and no other level."
        ) from error
    [(found,)] = await cursor.fetchall()
    return Identity(found["name"], found["role"], found["agent"], found.get("tenant_id"))


async def _reset(connection: Connection) -> None:
    """The pool has rolled back by now, and drops the connection if this fails."""
    connection.row_factory = tuple_row
    await connection.set_autocommit(True)
    await connection.set_isolation_level(None)
    await connection.set_read_only(None)
    await connection.set_deferrable(None)
    await connection.execute("DISCARD ALL")
