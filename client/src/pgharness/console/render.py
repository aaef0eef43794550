"""Turning templates into responses."""

from typing import Any

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from pgharness.console import wording

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("pgharness.console"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {function.__name__: function for function in wording.FILTERS}


def render(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    values = {"me": None, "problem": None, "path": request.url.path} | values
    return HTMLResponse(TEMPLATES.get_template(template).render(values), status)


def not_found(request: Request, error: Exception) -> Response:
    return render(
        request, "problem.html", 404, title="There is no such page", text="Check the address."
    )


def fault(request: Request, error: Exception) -> Response:
    text = (
        "The server's log says why. If you had just sent something, check whether it was recorded."
    )
    if "text/html" not in request.headers.get("accept", ""):
        return PlainTextResponse(text, 500)
    return render(request, "problem.html", 500, title="Something went wrong", text=text)
