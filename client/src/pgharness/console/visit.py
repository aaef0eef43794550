"""What every page behind the login does first, and how it fails."""

import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, LiteralString
from urllib.parse import quote, urlencode, urlsplit

import psycopg
from psycopg import errors
from starlette.datastructures import FormData
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from pgharness import AsyncClient, ExtensionError
from pgharness.console.render import render
from pgharness.records import Row
from pgharness.server.login import Busy, LoginRefused, Logins

LARGEST_FORM = 2 * 1024 * 1024

logger = logging.getLogger("pgharness")

# What a verb raises when it is the request that is at fault, and not the database.
REFUSALS = (
    psycopg.DataError,
    psycopg.ProgrammingError,
    psycopg.NotSupportedError,
    psycopg.IntegrityError,
    errors.ObjectNotInPrerequisiteState,
    errors.ProgramLimitExceeded,
    errors.ReadOnlySqlTransaction,
)

# psycopg reads times only in these styles, whatever the role's own are.
SETTINGS = """SET statement_timeout = '30s'; SET jit = off;
              SET DateStyle = ISO; SET IntervalStyle = postgres"""

IDENTITY = """
    SELECT CURRENT_USER::text AS role, quote_ident(CURRENT_USER) AS quoted_role,
           quote_literal(CURRENT_USER) AS literal_role, current_database()::text AS database,
           has_schema_privilege('harness', 'USAGE') AS has_access,
           NULLIF(current_setting('harness.tenant_setting', true), '') AS tenant_setting"""

ACCESS = """
    SELECT ARRAY(SELECT level FROM unnest('{run,approve,monitor,admin}'::text[]) level
                 WHERE harness.has_access(level)) AS levels,
           harness.visible_tenant() AS tenant,
           ARRAY(SELECT ARRAY[id, turn_id] FROM harness.to_decide() ORDER BY id) AS to_decide"""


@dataclass
class Me:
    role: str
    quoted_role: str
    database: str
    levels: list[str]
    tenant: str | None  # None where tenants are not kept apart; empty if the role has none
    tenant_setting: str | None
    to_decide: dict[int, int]  # the run that has the conversation, by request


class Problem(Exception):
    """Ends a request with a page that explains."""

    def __init__(self, status: int, title: str, text: str, fix: str | None = None) -> None:
        self.status, self.title, self.text, self.fix = status, title, text, fix


def absent(what: str) -> Problem:
    return Problem(404, f"There is no {what}", "It may have been removed, or not be yours to see.")


def explain(error: psycopg.Error) -> str:
    diagnosis = error.diag
    message = diagnosis.message_primary or str(error)
    parts = [
        f"{message[0].upper()}{message[1:]}.",
        diagnosis.message_detail,
        diagnosis.message_hint,
    ]
    return " ".join(filter(None, parts))


def redirect(path: str) -> Response:
    return RedirectResponse(path, 303)


@dataclass
class Visit:
    """A request, with a connection as the person who sent it."""

    request: Request
    form: FormData
    connection: psycopg.AsyncConnection[Any]
    db: AsyncClient
    me: Me

    @property
    def id(self) -> int:
        id: int = self.request.path_params["id"]
        return id

    def field(self, name: str) -> str:
        """A field of the form.  A browser sends every line break as CR LF."""
        return str(self.form.get(name, "")).replace("\r\n", "\n")

    def parameter(self, name: str) -> str | None:
        return self.request.query_params.get(name, "").strip() or None

    def number(self, name: str) -> int:
        """A parameter that holds an id; 0 if it is absent."""
        digits = self.parameter(name) or "0"
        if not re.fullmatch("[0-9]{1,18}", digits):
            raise Problem(400, "That address is not right", f"“{name}” must be a number.")
        return int(digits)

    def link(self, **parameters: object) -> str:
        """This page's address, with some parameters changed, or removed by None."""
        kept = [
            pair for pair in self.request.query_params.multi_items() if pair[0] not in parameters
        ]
        query = urlencode([(k, v) for k, v in [*kept, *parameters.items()] if v not in (None, "")])
        return self.request.url.path + (f"?{query}" if query else "")

    async def rows(self, sql: LiteralString, **parameters: object) -> list[Row]:
        return await self.db.query(sql, parameters)

    async def row(self, sql: LiteralString, **parameters: object) -> Row | None:
        return next(iter(await self.rows(sql, **parameters)), None)

    def require(self, *levels: str) -> None:
        """Only explains an empty page.  It is the database that withholds the rows."""
        if not set(levels) & set(self.me.levels):
            needed = " or ".join(f"“{level}”" for level in levels)
            raise Problem(403, "Your role cannot see this", f"It takes the level {needed}.")

    def render(self, template: str, status: int = 200, **values: Any) -> Response:
        return render(self.request, template, status, me=self.me, link=self.link, **values)


async def _identify(db: AsyncClient) -> Me:
    [who] = await db.query(IDENTITY)
    literal_role = who.pop("literal_role")
    if not who.pop("has_access"):
        raise Problem(
            403,
            "Your role has no access yet",
            f"You are logged in as “{who['role']}”. An admin can give that role a level: "
            "run, approve, monitor or admin.",
            f"SELECT harness.grant_access({literal_role}, 'approve');",
        )
    [access] = await db.query(ACCESS)
    access["to_decide"] = dict(access["to_decide"])
    return Me(**who, **access)


def _problem_of(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case Busy():
            return Problem(503, "The console is busy", "All its connections are in use. Try again.")
        case ExtensionError():
            cause, _, hint = str(error).partition("\nHINT:  ")
            return Problem(503, "The extension is not ready", f"The {cause}. {hint}")
        case errors.QueryCanceled():
            return Problem(503, "That took too long", "The database gave up. Ask for less.")
        case errors.InsufficientPrivilege():
            return Problem(403, "Your role cannot do this", explain(error))
        case errors.UndefinedObject():
            return Problem(404, "There is no such thing", explain(error))
        case psycopg.Error() if isinstance(error, REFUSALS):
            return Problem(400, "The database refused this", explain(error))
        case psycopg.Error() if error.sqlstate and not error.sqlstate.startswith(("08", "57")):
            return Problem(500, "The database reported an error", explain(error))
    logger.warning("could not reach the database: %s", error)
    return Problem(
        503,
        "The database is not answering",
        "It may be restarting. If you had just sent something, check whether it was recorded.",
    )


def _to_login(request: Request) -> Response:
    """The login leads back to the page that was open.  Each form is posted to its own page."""
    try:
        page = urlsplit(request.headers.get("hx-current-url", str(request.url)))
    except ValueError:
        page = urlsplit("/")
    login = "/login?next=" + quote(page.path + (f"?{page.query}" if page.query else ""), safe="/")
    if "hx-request" in request.headers:
        return Response(status_code=401, headers={"HX-Redirect": login})
    return redirect(login + "&unsent=1" * (request.method == "POST"))


def page(
    path: str,
    handler: Callable[[Visit], Awaitable[Response]],
    method: str = "GET",
    largest_body: int = LARGEST_FORM,
    middleware: Sequence[Middleware] = (),
) -> Route:
    async def endpoint(request: Request) -> Response:
        logins: Logins = request.app.state.logins
        login = logins.of(request)
        if login is None:
            return _to_login(request)
        me = None
        try:
            # The form comes first, so that a slow upload holds no connection.
            async with (
                request.form(max_part_size=largest_body) as form,
                logins.connect(login) as connection,
            ):
                await connection.execute(SETTINGS)
                db = AsyncClient(connection)
                me = await _identify(db)
                return await handler(Visit(request, form, connection, db, me))
        except LoginRefused:
            return _to_login(request)
        except (Problem, Busy, psycopg.Error) as error:
            problem = _problem_of(error)
            may_reload = method == "GET" and (me is None or problem.status == 503)
            return render(
                request,
                "problem.html",
                me=me,
                role=login.role,
                may_reload=may_reload,
                **vars(problem),
            )

    return Route(
        path, endpoint, methods=[method], middleware=middleware, max_body_size=largest_body
    )
