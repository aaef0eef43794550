"""Turning templates into responses."""

from typing import Any

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("pgharness.console"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    page = TEMPLATES.get_template(template).render({"me": None, "request": request} | values)
    return HTMLResponse(page, status)


def not_found(request: Request, error: Exception) -> Response:
    return Response("There is no such page.", 404, media_type="text/plain")
