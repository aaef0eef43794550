"""Reads what the AI SDK's client posts.

It posts the whole chat.  The thread in the database is the history, so only one message counts:
the user's last, or the assistant's in which the user has replied to a request.
"""

import base64
import binascii
import re
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import unquote_to_bytes

from starlette.exceptions import HTTPException

from pgharness import exact_json

T = TypeVar("T")

KINDS: dict[type, str] = {str: "a string", list: "an array", dict: "an object", bool: "a boolean"}


@dataclass
class Said:
    """A message of the user's."""

    id: str
    regenerates: bool
    text: str = ""
    files: list[tuple[bytes, str, str | None]] = field(default_factory=list)  # as attach() takes


@dataclass
class Replied:
    """A message of the assistant's, with what the user has put into its parts."""

    run: int
    parts: list[dict[str, Any]]
    confirmations: dict[str, tuple[bool, str | None]] = field(default_factory=dict)  # by approval
    answers: dict[str, tuple[bool, str | None]] = field(default_factory=dict)  # by call


def _member(holder: object, key: str, kind: type[T]) -> T:
    value = holder.get(key) if isinstance(holder, dict) else None
    if not isinstance(value, kind):
        raise HTTPException(400, f'"{key}" must be {KINDS[kind]}.')
    return value


def _optional_text(holder: dict[str, Any], key: str) -> str | None:
    return None if holder.get(key) is None else _member(holder, key, str)


def _file(part: dict[str, Any]) -> tuple[bytes, str, str | None]:
    header, comma, data = _member(part, "url", str).partition(",")
    if not (comma and header.lower().startswith("data:")):
        raise HTTPException(400, 'A file must be in a "data:" URL. The server fetches nothing.')
    content = unquote_to_bytes(data)
    try:
        if header.lower().endswith(";base64"):
            content = base64.b64decode(b"".join(content.split()), validate=True)
    except binascii.Error:
        raise HTTPException(400, "A file's URL has invalid base64.") from None
    return content, _member(part, "mediaType", str), _optional_text(part, "filename")


def _said(message: dict[str, Any], regenerates: bool) -> Said:
    said = Said(_member(message, "id", str), regenerates)
    texts = []
    for part in _member(message, "parts", list):
        match _member(part, "type", str):
            case "text":
                texts.append(_member(part, "text", str))
            case "file":
                said.files.append(_file(part))
            case other:
                raise HTTPException(400, f'A message can have text and files, but no "{other}".')
    said.text = "\n\n".join(texts)
    if not (said.text.strip() or said.files):
        raise HTTPException(400, "The message is empty.")
    return said


def _replied(message: dict[str, Any]) -> Replied:
    found = re.fullmatch(r"run-([0-9]{1,18})", _member(message, "id", str))
    if not found:
        raise HTTPException(400, "The message is neither the user's nor one from this server.")
    replied = Replied(int(found[1]), _member(message, "parts", list))
    for part in replied.parts:
        if not _member(part, "type", str).startswith("tool-"):
            continue
        call, state = _member(part, "toolCallId", str), part.get("state")
        approval = _member(part, "approval", dict) if part.get("approval") is not None else {}
        if state == "approval-responded":
            decision = _member(approval, "approved", bool), _optional_text(approval, "reason")
            replied.confirmations[_member(approval, "id", str)] = decision
        elif state == "output-available":
            output = part.get("output")
            text = (
                output if isinstance(output, str) else exact_json.dumps(output, ensure_ascii=False)
            )
            replied.answers[call] = True, text
        elif state == "output-error":
            replied.answers[call] = False, _optional_text(part, "errorText")
    return replied


def read(content: bytes) -> tuple[str, Said | Replied]:
    """Returns the chat's id, and the message that counts."""
    try:
        body = exact_json.loads(content)
    except (ValueError, RecursionError):
        raise HTTPException(400, "The request's body is not JSON.") from None
    chat = _member(body, "id", str)

    # "message" is what the SDK's guides send, so as not to post the whole chat each time.
    messages = [body["message"]] if "message" in body else _member(body, "messages", list)
    if not messages:
        raise HTTPException(400, "The request has no message.")
    regenerates = body.get("trigger") == "regenerate-message"
    named = [each for each in messages if _member(each, "id", str) == body.get("messageId")]
    message = (messages if regenerates else named or messages)[-1]
    if _member(message, "role", str) == "user":
        return chat, _said(message, regenerates)
    return chat, _replied(message)
