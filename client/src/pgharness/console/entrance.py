"""Logging in and out."""

import re

import psycopg
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from pgharness.console.render import render
from pgharness.server.login import Busy, Login, LoginRefused, Logins

# A path on this server.  A browser takes "//host" and "/\host" for another one.
OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


def _destination(path: object) -> str:
    return path if isinstance(path, str) and OWN_PATH.fullmatch(path) else "/inbox"


async def show_login(request: Request) -> Response:
    destination = _destination(request.query_params.get("next"))
    return render(request, "login.html", next=destination, role="", problem=None)


async def log_in(request: Request) -> Response:
    logins: Logins = request.app.state.logins
    form = await request.form(max_files=0)
    login = Login(str(form.get("role", "")).strip(), str(form.get("password", "")))
    destination = _destination(form.get("next"))
    try:
        async with logins.connect(login):
            response = RedirectResponse(destination, 303)
            logins.remember(response, login)
            return response
    except LoginRefused as refusal:
        status, problem = 403, str(refusal)
    except (psycopg.OperationalError, Busy):
        status, problem = 503, "The database is not answering. Try again in a moment."
    return render(request, "login.html", status, next=destination, role=login.role, problem=problem)


async def log_out(request: Request) -> Response:
    logins: Logins = request.app.state.logins
    response = RedirectResponse("/login", 303)
    if login := logins.of(request):
        logins.forget(response, login)
    return response


ROUTES = [
    Route("/login", show_login),
    Route("/login", log_in, methods=["POST"], max_body_size=64 * 1024),
    Route("/logout", log_out, methods=["POST"]),
]
