"""What waits for this person, and their decisions.

An approval never changes: when its call does, it goes stale and another is asked.  A form names
the approval that its page showed, and so decides exactly what the person saw.
"""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from starlette.responses import Response

from pgharness import exact_json
from pgharness.console import diffs
from pgharness.console.files import describe_files
from pgharness.console.visit import REFUSALS, Problem, Visit, absent, explain, page, redirect
from pgharness.console.wording import as_json
from pgharness.records import Row

PAGE_SIZE = 50
LAST_MESSAGES = 30

# An approval that was just given goes stale when its call is made, if at all.
WATCHED_AFTER_APPROVAL = timedelta(minutes=2)

# The same request, asked again, has the same run, kind and action.  A confirmation by the user is
# not a version of the approval that follows it.
APPROVALS = """
    SELECT a.*, a.requested_action AS title, versions.*
    FROM harness.approvals a, LATERAL (
        SELECT max(id) FILTER (WHERE id < a.id AND status = 'stale'
                               AND (kind <> 'plan' OR args = a.args)) AS stale_id,
               min(id) FILTER (WHERE id > a.id AND a.status = 'stale') AS renewed_id
        FROM harness.approvals
        WHERE run_id = a.run_id AND kind = a.kind AND action_id IS NOT DISTINCT FROM a.action_id
          AND (risk_tier = 'medium') = (a.risk_tier = 'medium')) versions
    WHERE a.id = ANY (%(ids)s::bigint[])"""

RESOLUTIONS = """
    SELECT r.*, COALESCE(a.tool, 'An external call') AS title, r.request AS reason, a.args,
           a.idempotency_key, NULL AS stale_id, NULL AS renewed_id, NULL AS diff
    FROM harness.resolutions r
         LEFT JOIN LATERAL (SELECT * FROM harness.actions WHERE id = r.action_id LIMIT 1) a ON true
    WHERE r.id = ANY (%(ids)s::bigint[])"""

# An approver sees no run, so the thread is found through the conversation itself.
THREAD = """
    SELECT run_id, thread_id, tenant_id, user_id FROM harness.conversation
    WHERE run_id = %(run)s::bigint LIMIT 1"""

CONVERSATION = """
    SELECT * FROM (
        SELECT * FROM harness.conversation c
        WHERE (run_id = %(run_id)s OR thread_id = %(thread_id)s)
          AND (tenant_id, user_id) IS NOT DISTINCT FROM (%(tenant_id)s::text, %(user_id)s::text)
          AND (SELECT started_by FROM harness.runs WHERE id = c.run_id) IS NOT DISTINCT FROM
              (SELECT started_by FROM harness.runs WHERE id = %(run_id)s)
        ORDER BY created_at DESC, ordinal DESC LIMIT %(count)s) last
    ORDER BY created_at, ordinal"""


async def read_items(visit: Visit, ids: list[int]) -> list[Row]:
    items = await visit.rows(APPROVALS, ids=ids) + await visit.rows(RESOLUTIONS, ids=ids)
    for item in items:
        item["rows"] = item["diff"] if diffs.is_row_diff(item["diff"]) else None
        item["row_count"] = diffs.count_rows(item["rows"] or [])
    return sorted(items, key=lambda item: item["id"])


async def _read_item(visit: Visit, id: int) -> Row:
    for item in await read_items(visit, [id]):
        return item
    raise absent(f"request {id}")


async def _conversation(visit: Visit, item: Row) -> list[Row]:
    thread = await visit.row(THREAD, run=visit.me.to_decide.get(item["id"], item["run_id"]))
    return await visit.rows(CONVERSATION, **thread, count=LAST_MESSAGES) if thread else []


async def _what_changed(visit: Visit, item: Row) -> list[diffs.Difference] | None:
    if item["renewed_id"]:
        return diffs.differences(item, await _read_item(visit, item["renewed_id"]))
    if item["stale_id"]:
        return diffs.differences(await _read_item(visit, item["stale_id"]), item)
    return None


async def _waiting(visit: Visit) -> dict[str, Any]:
    """A page of the list, the oldest first."""
    after = visit.number("after")
    ids = [id for id in visit.me.to_decide if id > after]
    items = await read_items(visit, ids[:PAGE_SIZE])
    return {"items": items, "after": after, "has_more": len(ids) > PAGE_SIZE}


async def _show(
    visit: Visit, opened: Row | None, status: int = 200, problem: str | None = None
) -> Response:
    waiting = await _waiting(visit)
    item = opened or next(iter(waiting["items"]), None)
    if item is None:
        return visit.render("inbox.html", item=None, is_open=False)
    conversation = await _conversation(visit, item)
    is_pending = item["status"] == "pending"
    is_sent = is_pending and visit.parameter("sent")  # a busy run takes a moment to record it
    return visit.render(
        "inbox.html",
        status,
        **waiting,
        problem=problem,
        form=visit.form,
        item=item,
        current=item["id"],
        next_id=next((id for id in visit.me.to_decide if id != item["id"]), None),
        is_open=opened is not None,
        is_sent=is_sent,
        is_watched=opened and _is_watched(item),
        may_decide=is_pending and not is_sent and item["id"] in visit.me.to_decide,
        run=await visit.row("SELECT agent FROM harness.runs WHERE id = %(id)s", id=item["run_id"]),
        changed=await _what_changed(visit, item),
        conversation=conversation,
        files=await describe_files(visit, conversation),
    )


def _is_watched(item: Row) -> bool:
    if item["status"] not in ("pending", "approved", "stale") or item["renewed_id"]:
        return False
    return not item["decided_at"] or datetime.now(UTC) - item["decided_at"] < WATCHED_AFTER_APPROVAL


async def show_inbox(visit: Visit) -> Response:
    return await _show(visit, None)


async def show_item(visit: Visit) -> Response:
    return await _show(visit, await _read_item(visit, visit.id))


async def show_waiting(visit: Visit) -> Response:
    return visit.render("waiting.html", **await _waiting(visit), current=visit.number("current"))


async def show_count(visit: Visit) -> Response:
    if visit.parameter("reload") and visit.me.to_decide:
        return Response(status_code=204, headers={"HX-Redirect": "/inbox"})
    return visit.render("count.html")


async def check_item(visit: Visit) -> Response:
    """Has the browser load an item's page again once that is out of date."""
    item = await _read_item(visit, visit.id)
    if f"{item['status']}-{item['renewed_id']}" != visit.parameter("seen"):
        return Response(status_code=204, headers={"HX-Redirect": f"/inbox/{visit.id}"})
    return Response(status_code=204 if _is_watched(item) else 286)  # 286 ends htmx's polling


def _json_field(text: str, what: str) -> Any:
    try:
        value = exact_json.loads(text)
        as_json(value).encode()  # refuses half a surrogate pair
    except (ValueError, ArithmeticError, RecursionError):
        examples = '1200.50, true, [1, 2] or "a text in quotes"'
        raise Problem(400, "", f"{what} must be JSON, such as {examples}.") from None
    return value


def _edits(visit: Visit, item: Row) -> dict[str, Any] | None:
    """Only the fields that were changed, so that all else stays exactly as it was shown."""
    edits = {}
    for position, (name, value) in enumerate(item["args"].items() if item["args"] else []):
        if f"argument{position}" not in visit.form:
            continue
        text = visit.field(f"argument{position}")
        if isinstance(value, str):
            if text != re.sub("\r\n?", "\n", value):
                edits[name] = text
        elif text != as_json(value):
            edits[name] = _json_field(text, f"“{name}”")
    return edits or None


async def _decide(visit: Visit, item: Row) -> None:
    decision = visit.field("decision")
    text = visit.field("text").strip() or None
    if decision in item.get("outcomes", []):
        result = _json_field(text, "The result") if text else None
        await visit.db.resolve(item["action_id"], decision, result)  # type: ignore[arg-type]
    elif decision == "approve":
        edits = _edits(visit, item) if item["kind"] == "action" else None
        await visit.db.approve(item["id"], text, args=edits)
    elif decision == "reject":
        await visit.db.reject(item["id"], text)
    elif decision == "answer" and text:
        await visit.db.answer(item["id"], text)
    else:
        raise Problem(400, "", "Write an answer." if decision == "answer" else "Choose what to do.")


async def decide(visit: Visit) -> Response:
    item = await _read_item(visit, visit.id)
    try:
        # resolve() names the action, of which a later request may be pending by now.
        if "outcomes" in item and item["status"] != "pending":
            raise Problem(400, "", f"Request {item['id']} is already {item['status']}.")
        await _decide(visit, item)
    except (Problem, *REFUSALS) as error:
        problem = error.text if isinstance(error, Problem) else explain(error)
        return await _show(visit, await _read_item(visit, visit.id), 409, problem=problem)
    return redirect(visit.link(sent=1))


ROUTES = [
    page("/inbox", show_inbox),
    page("/inbox/waiting", show_waiting),
    page("/inbox/count", show_count),
    page("/inbox/{id:int}", show_item),
    page("/inbox/{id:int}", decide, "POST"),
    page("/inbox/{id:int}/state", check_item),
]
