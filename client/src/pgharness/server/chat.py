"""The chat endpoint, for the client of Vercel's AI SDK.

A chat is a thread, and each message of the user's starts a run.  The assistant's message is made
from that run's record, so any server can resume it, or send it again.
"""

import base64
import hashlib
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import psycopg
from psycopg import errors
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from pgharness import exact_json
from pgharness.client import AsyncBorrow, AsyncClient
from pgharness.errors import ExtensionError
from pgharness.records import ENDED, Event, Row
from pgharness.server import chat_message, chat_request
from pgharness.server.chat_message import Chunk, Message
from pgharness.server.chat_request import Replied, Said
from pgharness.server.identity import Identities, bearer_token
from pgharness.server.login import Busy, LoginRefused, Logins
from pgharness.server.streams import Streams
from pgharness.server.viewers import Viewers

# The extension's default limit on a file is 20 MB, and base64 adds a third.
MAX_BODY_SIZE = 64 * 1024 * 1024

STREAM_HEADERS = {"x-vercel-ai-ui-message-stream": "v1", "x-accel-buffering": "no"}

# By SQLSTATE, or its class.
STATUSES = {"42501": 403, "42704": 404, "0A": 400, "22": 400, "54": 413, "23": 409, "55": 409}

# A monitor sees everybody's runs, so row policies alone would not make these the chat's.
TURNS = """
SELECT id, task_id, goal, status, reason_code, answer, contract -> 'attachments' AS attachments
FROM harness.runs
WHERE thread_id = %(chat)s AND started_by = CURRENT_USER::text AND agent = %(agent)s
  AND user_id IS NOT DISTINCT FROM %(user)s AND parent_id IS NULL AND fork_of IS NULL
  AND (harness.visible_tenant() IS NULL OR tenant_id = harness.visible_tenant())
ORDER BY id
"""

logger = logging.getLogger("pgharness")


@dataclass(frozen=True)
class Caller:
    """Who sent a request, and to which agent."""

    connect: AsyncBorrow
    agent: str
    user: str | None

    @asynccontextmanager
    async def client(self) -> AsyncIterator[AsyncClient]:
        async with self.connect() as connection:
            yield AsyncClient(connection)

    async def turns(self, client: AsyncClient, chat: str) -> list[Row]:
        return await client.query(TURNS, {"chat": chat, "agent": self.agent, "user": self.user})


async def _caller(identities: Identities, request: Request) -> Caller:
    """Refuses a stranger before the body, which may be large, is read."""
    agent = request.path_params["agent"]
    user = request.headers.get("harness-user")
    logins: Logins = request.app.state.logins
    if "authorization" not in request.headers and (login := logins.of(request)):
        if user is not None:
            raise HTTPException(400, '"Harness-User" goes only with a token.')

        def connect_as_login() -> AbstractAsyncContextManager[psycopg.AsyncConnection[Any]]:
            if logins.of(request) is None:
                raise LoginRefused("The login has ended.")
            return logins.connect(login)

        return Caller(connect_as_login, agent, None)

    token = bearer_token(request)
    if user == "":
        raise HTTPException(400, '"Harness-User" is empty.')
    if (await identities.identify(token)).agent != agent:
        raise HTTPException(403, "The token is for another agent.")

    @asynccontextmanager
    async def connect_with_token() -> AsyncIterator[psycopg.AsyncConnection[Any]]:
        async with identities.connect(token) as (connection, _):
            yield connection

    # Starlette reads a header as Latin-1, and a user's id is UTF-8.
    return Caller(connect_with_token, agent, user and user.encode("latin-1").decode())


def _task_prefix(chat: str) -> str:
    """A message's id is unique only within its chat, and both need not fit in a task_id."""
    return f"chat:{hashlib.sha256(chat.encode()).hexdigest()[:16]}:"


async def _start(caller: Caller, chat: str, said: Said) -> int:
    """The message's id makes the task_id, so a request that is sent again finds its run."""
    async with caller.connect() as connection, connection.transaction():
        client = AsyncClient(connection)
        run = await client.start(
            caller.agent,
            user_goal=said.text,
            attachments=[await client.attach(*file) for file in said.files] or None,
            thread_id=chat,
            user_id=caller.user,
            task_id=_task_prefix(chat) + said.id,
        )
        if said.regenerates and (await client.get(run)).status == "failed":
            await client.retry(run)
        return run


async def _take_message(caller: Caller, chat: str, said: Said) -> Message:
    # Two requests at once each store a new file under an id of their own.  The one that comes
    # second is rolled back, and then finds the first one's file.
    for _ in range(2):
        with suppress(errors.UniqueViolation):
            return Message(await _start(caller, chat, said))
    raise HTTPException(409, "A message that was sent cannot be changed. Send a new one.")


async def _take_replies(caller: Caller, chat: str, replied: Replied) -> Message:
    """Decides only what this chat has put to its user, whatever else the role may decide."""
    decided = []
    async with caller.client() as client:
        if replied.run not in [turn["id"] for turn in await caller.turns(client, chat)]:
            raise HTTPException(404, "This chat has no such message.")
        for call in await chat_message.read_calls(client, replied.run, []):
            is_question = call["ask_kind"] == "question"
            replies = replied.answers if is_question else replied.confirmations
            reply = replies.get(str(call["id" if is_question else "ask_id"]))
            if reply is None or call["ask_status"] != "pending":
                continue
            agrees, words = reply
            # If it has just been decided or gone stale, the stream shows what became of it.
            with suppress(errors.ObjectNotInPrerequisiteState):
                if not agrees:
                    await client.reject(call["ask_id"], words, actor=caller.user)
                elif is_question:
                    await client.answer(call["ask_id"], words or "", actor=caller.user)
                else:
                    await client.approve(call["ask_id"], words, actor=caller.user)
            decided.append(call["ask_id"])
    return Message(replied.run, replied.parts, decided)


def _line(chunk: Chunk) -> str:
    return f"data: {exact_json.dumps(chunk)}\n\n"


def _refusal(error: Exception) -> HTTPException | None:
    """What to tell the page of an error that is no fault of this program."""
    match error:
        case HTTPException():
            return error
        case LoginRefused():
            return HTTPException(401, str(error))
        case UnicodeError() | psycopg.DataError(sqlstate=None):
            return HTTPException(400, "The request has text that is not UTF-8, or a NUL.")
        case ExtensionError():
            return HTTPException(503, str(error))
        case psycopg.Error(sqlstate=str(code)) if code in STATUSES or code[:2] in STATUSES:
            return HTTPException(
                STATUSES.get(code) or STATUSES[code[:2]], error.diag.message_primary
            )
        case psycopg.OperationalError() | Busy():
            logger.warning("the chat could not use the database: %r", error)
            return HTTPException(503, "The database is not answering. Try again in a moment.")
    return None


async def _lines(
    caller: Caller, message: Message, batches: AsyncGenerator[list[Event], None]
) -> AsyncGenerator[str, None]:
    async with aclosing(batches):
        async for events in batches:
            message.take_events(events)
            # A child run's new request causes no event in its parent, so poll for it.
            if not events and message.waits_for_child:
                async with caller.client() as client:
                    message.take_calls(await chat_message.read_calls(client, message.run, []))
            yield "".join(map(_line, message.chunks())) or ": waiting\n\n"
            if message.is_over:
                return


async def _stream(viewers: Viewers, caller: Caller, message: Message) -> Response:
    lines = _lines(caller, message, viewers.watch(caller.connect, message.run))
    first = await anext(lines)  # while an error can still have a status

    async def body() -> AsyncIterator[str]:
        async with aclosing(lines):
            yield first
            try:
                async for line in lines:
                    yield line
            except Exception as error:
                if (refusal := _refusal(error)) is None:
                    raise
                yield _line({"type": "error", "errorText": refusal.detail})
            yield "data: [DONE]\n\n"

    return StreamingResponse(body(), headers=STREAM_HEADERS, media_type="text/event-stream")


async def _post(viewers: Viewers, request: Request, caller: Caller) -> Response:
    chat, posted = chat_request.read(await request.body())
    if isinstance(posted, Said):
        return await _stream(viewers, caller, await _take_message(caller, chat, posted))
    return await _stream(viewers, caller, await _take_replies(caller, chat, posted))


async def _resume(viewers: Viewers, request: Request, caller: Caller) -> Response:
    """Replays the last turn even if it has ended, as it may have while the page was away."""
    async with caller.client() as client:
        turns = await caller.turns(client, request.path_params["chat"])
    if not turns:
        return Response(status_code=204)
    return await _stream(viewers, caller, Message(turns[-1]["id"]))


async def _cancel(request: Request, caller: Caller) -> Response:
    async with caller.client() as client:
        turns = await caller.turns(client, request.path_params["chat"])
        if turns and turns[-1]["status"] not in ENDED:
            await client.cancel(turns[-1]["id"])
    return Response(status_code=204)


async def _file_parts(client: AsyncClient, ids: list[int]) -> list[Chunk]:
    files = await client.query(
        "SELECT name, media_type, content FROM pg_catalog.unnest(%s::bigint[]) WITH ORDINALITY"
        " AS given (id, n) JOIN harness.attachments USING (id) ORDER BY n",
        (ids,),
    )
    return [
        {
            "type": "file",
            "mediaType": file["media_type"],
            "url": f"data:{file['media_type']};base64,{base64.b64encode(file['content']).decode()}",
            **({"filename": file["name"]} if file["name"] else {}),
        }
        for file in files
    ]


async def _turn_messages(client: AsyncClient, chat: str, turn: Row) -> list[Chunk]:
    run, task, prefix = turn["id"], turn["task_id"] or "", _task_prefix(chat)
    files = await _file_parts(client, turn["attachments"]) if turn["attachments"] else []
    calls = await chat_message.read_calls(client, run)
    return [
        {
            "id": task.removeprefix(prefix) if task.startswith(prefix) else f"goal-{run}",
            "role": "user",
            "parts": [*files, {"type": "text", "text": turn["goal"]}],
        },
        {
            "id": chat_message.message_id(run),
            "role": "assistant",
            "metadata": chat_message.metadata(run, turn["status"], turn["reason_code"]),
            "parts": chat_message.parts(calls, turn["answer"]),
        },
    ]


async def _messages(request: Request, caller: Caller) -> Response:
    chat = request.path_params["chat"]
    messages = []
    async with caller.client() as client:
        for turn in await caller.turns(client, chat):
            messages += await _turn_messages(client, chat, turn)
    return Response(exact_json.dumps(messages), media_type="application/json")


def _route(
    identities: Identities,
    method: str,
    path: str,
    answer: Callable[[Request, Caller], Awaitable[Response]],
    middleware: Sequence[Middleware] = (),
) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            return await answer(request, await _caller(identities, request))
        except Exception as error:
            refusal = _refusal(error)
            if refusal is None:
                raise
            # The SDK shows the body as the error's message.
            return PlainTextResponse(refusal.detail, refusal.status_code, refusal.headers)

    return Route(
        f"/api/chat/{path}",
        endpoint,
        methods=[method],
        middleware=middleware,
        max_body_size=MAX_BODY_SIZE,
    )


def routes(identities: Identities, streams: Streams) -> list[Route]:
    viewers = Viewers(streams, chat_message.annotate)
    route = partial(_route, identities)
    return [
        route("POST", "{agent}", partial(_post, viewers), streams.middleware),
        route("GET", "{agent}/{chat:path}/stream", partial(_resume, viewers), streams.middleware),
        route("GET", "{agent}/{chat:path}/messages", _messages),
        route("POST", "{agent}/{chat:path}/cancel", _cancel),
    ]
