"""Logging in and out."""

import logging
import re
import time
from collections import Counter
from functools import partial

import psycopg
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from pgharness.console.render import render
from pgharness.console.visit import Visit, page, redirect
from pgharness.server.login import Busy, Login, LoginRefused, Logins

# A path on this server.  A browser takes "//host" and "/\host" for another one.
OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")

GUESSES_A_MINUTE = 10

logger = logging.getLogger("pgharness")


class Guesses:
    """Counts each address's tries at a role's password, for a minute from the first."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._cleared_at = 0.0

    def count(self, who: tuple[str, str], change: int) -> int:
        if time.monotonic() - self._cleared_at > 60:
            self._counts.clear()
            self._cleared_at = time.monotonic()
        self._counts[who] += change
        return self._counts[who]


def _destination(path: object) -> str:
    return path if isinstance(path, str) and OWN_PATH.fullmatch(path) else "/"


async def show_login(request: Request) -> Response:
    query = request.query_params
    unsent = "Your login had ended, so nothing was done. Log in, and send it again."
    problem = unsent if "unsent" in query else None
    return render(request, "login.html", next=_destination(query.get("next")), problem=problem)


async def log_in(guesses: Guesses, request: Request) -> Response:
    logins: Logins = request.app.state.logins
    form = await request.form(max_files=0)
    login = Login(str(form.get("role", "")).strip(), str(form.get("password", "")))
    destination = _destination(form.get("next"))
    again = partial(render, request, "login.html", next=destination, role=login.role)

    # A try counts before it is made, since many can be under way at once.
    who = (request.client.host if request.client else "", login.role[:63])
    if guesses.count(who, +1) > GUESSES_A_MINUTE:
        return again(429, problem="That was too many tries. Wait a minute.")
    try:
        async with logins.connect(login):
            guesses.count(who, -1)
    except LoginRefused as refusal:
        return again(403, problem=str(refusal))
    except (psycopg.Error, Busy) as error:
        logger.warning("could not reach the database: %r", error)
        return again(503, problem="The database is not answering. Try again in a moment.")
    response = redirect(destination)
    logins.remember(response, login)
    return response


async def log_out(request: Request) -> Response:
    logins: Logins = request.app.state.logins
    response = redirect("/login")
    if login := logins.of(request):
        logins.forget(response, login)
    return response


async def home(visit: Visit) -> Response:
    return redirect("/runs" if visit.me.levels == ["monitor"] else "/inbox")


def routes() -> list[Route]:
    return [
        page("/", home),
        Route("/login", show_login),
        Route("/login", partial(log_in, Guesses()), methods=["POST"], max_body_size=64 * 1024),
        Route("/logout", log_out, methods=["POST"]),
    ]
