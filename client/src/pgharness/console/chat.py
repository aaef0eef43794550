"""Chatting with an agent.

A chat is a thread whose user is the role that is logged in.  Each message is a turn.
"""

import secrets

from starlette.datastructures import UploadFile
from starlette.responses import Response

from pgharness.console.files import describe_files
from pgharness.console.inbox import read_items
from pgharness.console.runs import agent_names
from pgharness.console.visit import REFUSALS, Visit, absent, explain, page, redirect
from pgharness.records import Row

LARGEST_MESSAGE = 64 * 1024 * 1024  # with its files
LAST_TURNS = 100

THREADS = """
    SELECT max(id) AS id, (array_agg(agent ORDER BY id))[1] AS agent,
           (array_agg(left(goal, 200) ORDER BY id))[1] AS goal,
           max(created_at) AS created_at, thread_id
    FROM harness.find_runs(user_id => CURRENT_USER::text, max_rows => 500)
    WHERE started_by = CURRENT_USER AND thread_id IS NOT NULL
      AND (harness.visible_tenant() IS NULL OR tenant_id = harness.visible_tenant())
    GROUP BY thread_id ORDER BY 1 DESC LIMIT 30"""

TURNS = """
    SELECT r.id, r.agent, r.thread_id, r.status, r.reason, r.finished_at
    FROM harness.runs one JOIN harness.runs r ON r.thread_id = one.thread_id
    WHERE one.id = %(id)s::bigint AND r.started_by = CURRENT_USER AND r.user_id = CURRENT_USER
      AND (one.started_by, one.user_id, one.tenant_id)
          IS NOT DISTINCT FROM (r.started_by, r.user_id, r.tenant_id)
    ORDER BY r.id DESC LIMIT %(count)s"""

MESSAGES = "SELECT * FROM harness.conversation WHERE run_id = ANY (%(ids)s::bigint[])"


async def _turns(visit: Visit) -> list[Row]:
    if "id" not in visit.request.path_params:
        return []
    turns = await visit.rows(TURNS, id=visit.id, count=LAST_TURNS)
    if not turns:
        raise absent("such chat")
    return turns[::-1]


async def show_chat(visit: Visit, status: int = 200, problem: str | None = None) -> Response:
    visit.require("run")
    turns = await _turns(visit)
    ids = [turn["id"] for turn in turns]
    messages = await visit.rows(MESSAGES, ids=ids)
    turn_of = {id: turn for id, turn in visit.me.to_decide.items() if turn in ids}
    requests = await read_items(visit, list(turn_of))
    for turn in turns:
        turn["messages"] = [message for message in messages if message["run_id"] == turn["id"]]
        turn["requests"] = [item for item in requests if turn_of[item["id"]] == turn["id"]]
    return visit.render(
        "chat.html",
        status,
        problem=problem,
        turns=turns,
        is_new=visit.parameter("new") or problem,
        files=await describe_files(visit, messages),
        threads=await visit.rows(THREADS),
        agents=[] if turns else await agent_names(visit),
        form=visit.form,
        largest=LARGEST_MESSAGE,
        nonce=secrets.token_urlsafe(12),
    )


async def send(visit: Visit) -> Response:
    """The form's nonce is the run's task_id, so a message that is sent twice starts one run."""
    turns = await _turns(visit)
    nonce = f"console-{visit.field('nonce')}"
    message = visit.field("message").strip()
    files = [f for f in visit.form.getlist("files") if isinstance(f, UploadFile) and f.filename]
    if not (message or files):
        return await show_chat(visit, 400, "Write a message, or attach a file.")
    try:
        async with visit.connection.transaction():
            attachments = [
                await visit.db.attach(await file.read(), file.content_type or "", file.filename)
                for file in files
            ]
            run = await visit.db.start(
                turns[-1]["agent"] if turns else visit.field("agent").strip(),
                message,
                thread_id=turns[-1]["thread_id"] if turns else nonce,
                task_id=nonce,
                user_id=visit.me.role,
                attachments=attachments or None,
            )
    except REFUSALS as error:
        # No page can fill a file field in, so the message would go again without its files.
        reminder = " Attach the files again." if files else ""
        return await show_chat(visit, 400, explain(error) + reminder)
    return redirect(f"/chat/{run}")


ROUTES = [
    page("/chat", show_chat),
    page("/chat", send, "POST", LARGEST_MESSAGE),
    page("/chat/{id:int}", show_chat),
    page("/chat/{id:int}", send, "POST", LARGEST_MESSAGE),
]
