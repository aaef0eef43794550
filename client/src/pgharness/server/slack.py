"""Slack's callback for the buttons of an approval.

This checks that a click comes from Slack, and tells the person what came of it.  Whether it counts,
and as which role, is for harness.press_slack_button() to say.
"""

import asyncio
import html
import http.client
import json
import logging
import re
import urllib.request
from dataclasses import dataclass, field
from typing import Any, TypeAlias
from urllib.parse import parse_qs

import psycopg
from slack_sdk.signature import SignatureVerifier
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from pgharness.server.identity import Identities, UnavailableError
from pgharness.server.settings import Settings

Json: TypeAlias = dict[str, Any]

# The block that has the buttons, as src/hook/slack.c names it.
BUTTONS_BLOCK = "harness_decide"

MAX_BODY_BYTES = 1_000_000
MAX_SECTION_CHARACTERS = 3000
REPLY_SECONDS = 30
CHECK_SECONDS = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Click:
    id: str
    team_id: str
    user_id: str
    button: str = field(repr=False)
    response_url: str = field(repr=False)  # whoever has it can post to the channel
    blocks: list[Json] = field(repr=False)  # the message, less its buttons


def route(settings: Settings, identities: Identities) -> Route:
    async def callback(request: Request) -> Response:
        click = _read_click(await _signed_body(request, settings), request, settings)

        # Slack waits for three seconds, and a decision may wait for its run's lock for longer.
        return Response(background=BackgroundTask(_handle, identities, click) if click else None)

    return Route("/slack", callback, methods=["POST"], max_body_size=MAX_BODY_BYTES)


async def check_login(settings: Settings, identities: Identities) -> None:
    """Only warns, since the database may be starting too."""
    if settings.slack_secret is None:
        return
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            await identities.check()
    except (UnavailableError, TimeoutError):
        log.warning(
            "PGHARNESS_SLACK_SIGNING_SECRET is set, but Slack's buttons will not work "
            'until the server can log in as a role with the level "serve".'
        )


async def _signed_body(request: Request, settings: Settings) -> bytes:
    if settings.slack_secret is None:
        # Slack shows the person who clicked only the status.
        log.warning("A request to /slack was refused: PGHARNESS_SLACK_SIGNING_SECRET is not set.")
        raise HTTPException(503, "The server was started without PGHARNESS_SLACK_SIGNING_SECRET.")
    body = await request.body()
    try:
        is_valid = SignatureVerifier(settings.slack_secret).is_valid_request(
            body, dict(request.headers)
        )
    except (ValueError, TypeError, OverflowError):  # as on a timestamp that is no time
        is_valid = False
    if not is_valid:
        log.warning(
            "A request to /slack was refused. If it was Slack's, "
            "check PGHARNESS_SLACK_SIGNING_SECRET and this machine's clock."
        )
        raise HTTPException(401, "Slack's signature is missing, wrong or over five minutes old.")
    return body


def _read_click(body: bytes, request: Request, settings: Settings) -> Click | None:
    """None for whatever else the Slack app is called about."""
    try:
        payload = json.loads(parse_qs(body.decode()).get("payload", ["{}"])[0])
        pressed = [a for a in payload.get("actions", []) if a.get("block_id") == BUTTONS_BLOCK]
        if payload.get("type") != "block_actions" or not pressed:
            return None
        blocks = (payload.get("message") or {}).get("blocks", [])
        click = Click(
            id=request.headers["x-slack-signature"],
            # In a shared channel, "team" can be the app's workspace rather than the person's.
            team_id=_word(payload["user"].get("team_id") or payload["team"]["id"]),
            user_id=_word(payload["user"]["id"]),
            button=_word(pressed[0]["value"]),
            response_url=payload["response_url"],
            blocks=[block for block in blocks if block.get("block_id") != BUTTONS_BLOCK],
        )
        leads_to_slack = click.response_url.startswith(f"{settings.slack_url}/")
    except (ValueError, LookupError, TypeError, AttributeError):
        raise HTTPException(400, "The payload is not that of a click on a button.") from None
    if not leads_to_slack:
        log.warning("A click was refused, since its response_url is not under --slack-url.")
        raise HTTPException(400, f"The response_url is not under {settings.slack_url}.")
    return click


def _word(text: str) -> str:
    """Has nothing that is markup to Slack, or that PostgreSQL cannot take."""
    if not re.fullmatch(r"[\w:]+", text, re.ASCII):
        raise ValueError
    return text


async def _handle(identities: Identities, click: Click) -> None:
    try:
        outcome = await _press(identities, click)
    except (psycopg.Error, UnavailableError) as error:
        log.error("The click of Slack user %s failed: %s", click.user_id, error)

        # The connection may have been lost after the commit.
        message = _tell("Your click could not be confirmed. Press the button again in a moment.")
    else:
        if "refusal" in outcome:
            message = _tell(_explain(outcome))
        else:
            message = _show_decision(click, outcome)
    await asyncio.to_thread(_post, click.response_url, message)


async def _press(identities: Identities, click: Click) -> Json:
    async with identities.own_connection() as connection:
        await connection.execute("SET lock_timeout = '1 min'")
        cursor = await connection.execute(
            "SELECT harness.press_slack_button(%s, %s, %s, %s)",
            (click.team_id, click.user_id, click.button, click.id),
        )
        outcome: Json = (await cursor.fetchall())[0][0]
        return outcome


def _explain(outcome: Json) -> str:
    lines = [f"Nothing was changed: {outcome['refusal']}."]
    return "\n".join(lines + [outcome[key] for key in ("detail", "hint") if key in outcome])


def _message(text: str, blocks: list[Json], **options: object) -> Json:
    """The text is only for notifications."""
    literal = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    return {"text": html.escape(text, quote=False), "blocks": blocks, **literal, **options}


def _tell(text: str) -> Json:
    """Only the person who clicked sees it."""
    text = text[:MAX_SECTION_CHARACTERS]
    block = {"type": "section", "text": {"type": "plain_text", "text": text, "emoji": False}}
    return _message(text, [block], response_type="ephemeral", replace_original=False)


def _show_decision(click: Click, outcome: Json) -> Json:
    title = f"Approval {outcome['approval_id']} was {outcome['status']}"
    header = {"type": "header", "text": {"type": "plain_text", "text": title, "emoji": False}}
    by = f"{outcome['status'].capitalize()} by <@{click.user_id}>"
    footer = {"type": "section", "text": {"type": "mrkdwn", "text": by, "verbatim": True}}
    kept = [block for block in click.blocks if block.get("type") != "header"]
    return _message(title, [header, *kept, footer], replace_original=True)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """The client of Slack's SDK would follow one to any address."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def _post(response_url: str, message: Json) -> None:
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(response_url, json.dumps(message).encode(), headers)
    try:
        urllib.request.build_opener(_NoRedirects).open(request, timeout=REPLY_SECONDS).close()
    except OSError as error:
        log.error("Slack did not take the reply to a click: %s", error)
    except (ValueError, http.client.HTTPException) as error:  # these can quote the URL
        log.error("Slack did not take the reply to a click: %s", type(error).__name__)
