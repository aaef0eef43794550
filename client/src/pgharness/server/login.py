"""People log in as PostgreSQL roles.

The cookie holds the role and its password, encrypted.  Each request connects with them anew, so
the database judges every one: a changed password, NOLOGIN or a revoked level counts at once.
"""

import asyncio
import base64
import hashlib
import json
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, field
from typing import Any
from urllib.parse import urlsplit

import psycopg
from cryptography.fernet import Fernet, InvalidToken
from psycopg import pq
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from starlette.requests import HTTPConnection
from starlette.responses import Response

from pgharness.server.settings import Settings

LOGIN_SECONDS = 12 * 60 * 60
CONNECT_SECONDS = 10
QUEUE_SECONDS = 30


class LoginRefused(Exception):
    """The role and password prove nothing.  The message is for the person who gave them."""


class Busy(Exception):
    """No connection came free in time."""


@dataclass(frozen=True)
class Login:
    role: str
    password: str = field(repr=False)
    id: str = field(default_factory=secrets.token_urlsafe, repr=False, compare=False)


class Logins:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        key = hashlib.sha256(settings.secret.encode()).digest()
        self._cipher = Fernet(base64.urlsafe_b64encode(key))
        self._places = asyncio.Semaphore(settings.max_connections)
        self._logged_out: dict[str, float] = {}  # until when a copy of the cookie would be good

        # A browser keeps one set of cookies for all ports of a host.
        port = urlsplit(settings.url).port or ""
        self._cookie = f"{'__Host-' if settings.is_https else ''}pgharness{port}"

    def of(self, request: HTTPConnection) -> Login | None:
        """Who sent a request, if they are logged in."""
        try:
            sealed = request.cookies.get(self._cookie, "").encode()
            login = Login(**json.loads(self._cipher.decrypt(sealed, LOGIN_SECONDS)))
        except InvalidToken:
            return None
        return None if login.id in self._logged_out else login

    def remember(self, response: Response, login: Login) -> None:
        sealed = self._cipher.encrypt(json.dumps(asdict(login)).encode()).decode()
        # "Lax" lets a link in Slack open the inbox, and no GET changes anything.
        response.set_cookie(
            self._cookie, sealed, secure=self._settings.is_https, httponly=True, samesite="lax"
        )

    def forget(self, response: Response, login: Login) -> None:
        now = time.time()
        self._logged_out = {id: end for id, end in self._logged_out.items() if end > now}
        self._logged_out[login.id] = now + LOGIN_SECONDS
        response.delete_cookie(self._cookie, secure=self._settings.is_https, httponly=True)

    @asynccontextmanager
    async def connect(self, login: Login) -> AsyncIterator[psycopg.AsyncConnection[Any]]:
        """A connection as that person, in autocommit mode.  It takes one of the limited places."""
        if login.id in self._logged_out:
            raise LoginRefused("You have logged out.")
        try:
            await asyncio.wait_for(self._places.acquire(), QUEUE_SECONDS)
        except TimeoutError:
            raise Busy from None
        try:
            async with await self._open(login) as connection:
                yield connection
        finally:
            self._places.release()

    async def _open(self, login: Login) -> psycopg.AsyncConnection[Any]:
        # libpq ends a value at a NUL, and takes an empty one from the server's own environment.
        if not login.role or not login.password or "\0" in login.role + login.password:
            raise LoginRefused("Give a role and its password.")
        conninfo = self._conninfo(login)
        try:
            connection = await psycopg.AsyncConnection.connect(
                conninfo, autocommit=True, prepare_threshold=None
            )
        except psycopg.OperationalError:
            # Such an error has no SQLSTATE, and its words would tell a visitor which roles exist.
            if await asyncio.to_thread(pq.PGconn.ping, conninfo.encode()) != pq.Ping.OK:
                raise
            raise LoginRefused(
                "The database did not accept that role and password. Its log says why."
            ) from None
        if not connection.pgconn.used_password:
            await connection.close()
            raise LoginRefused(
                "The database lets this role in without asking for its password, so the console "
                "cannot tell who you are. It needs a scram-sha-256 line in pg_hba.conf."
            )
        return connection

    def _conninfo(self, login: Login) -> str:
        parameters: dict[str, str | int | None] = {
            "connect_timeout": CONNECT_SECONDS,
            "application_name": "pgharness console",
            **conninfo_to_dict(self._settings.conninfo),
            "user": login.role,
            "password": login.password,
            "client_encoding": "UTF8",
            # The server's own key would answer in place of the password.
            "scram_client_key": None,
            "scram_server_key": None,
            # The server's own options, or PGOPTIONS, would override the role's tenant.
            "options": "",
        }
        return make_conninfo("", **parameters)
