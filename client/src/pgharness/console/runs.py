"""Finding runs, reading one, and steering it."""

import base64
import hashlib
import re
from decimal import Decimal

from starlette.responses import HTMLResponse, Response

from pgharness.console.visit import REFUSALS, Problem, Visit, absent, explain, page, redirect
from pgharness.records import Row

PAGE_SIZE = 50

STATUSES = [
    "queued",
    "running",
    "repairing",
    "waiting_for_approval",
    "waiting_for_input",
    "paused",
    "compensating",
    "unresolved",
    "completed",
    "failed",
    "cancelled",
]

LIMITS = ["max_tokens", "max_cost", "max_model_calls", "max_tool_calls", "max_runtime_minutes"]

COLUMNS = """id, agent, left(goal, 300) AS goal, status, tenant_id, user_id, dry_run, tokens, cost,
             created_at, finished_at - started_at AS took"""

FIND = f"""
    SELECT {COLUMNS} FROM harness.find_runs(
        %(q)s::text, %(status)s::text, %(agent)s::text, %(tenant)s::text,
        before => %(before)s::bigint, max_rows => %(count)s)"""

BY_ID = f"SELECT {COLUMNS} FROM harness.runs WHERE id = %(id)s"

# A role that starts runs sees no definitions, only the agents that it has used.
AGENTS = """
    SELECT name FROM harness.agents
    UNION SELECT agent FROM harness.find_runs(max_rows => 200) WHERE agent IS NOT NULL
    ORDER BY 1"""

RUN = """
    WITH RECURSIVE family (id) AS (
        SELECT %(id)s::bigint
        UNION ALL SELECT c.id FROM family f JOIN harness.runs c ON c.parent_id = f.id)
    SELECT id, agent, status, reason_code, thread_id, parent_id, fork_of, dry_run, finished_at,
           started_by = CURRENT_USER OR harness.has_access('admin') AS may_steer,
           (SELECT undoes FROM harness.undos WHERE run_id = r.id) AS undoes,
           (SELECT max(run_id) FROM harness.undos WHERE undoes = r.id) AS undone_by,
           EXISTS (SELECT FROM harness.actions WHERE run_id = ANY (ARRAY(TABLE family))
                   AND wrote AND status = 'confirmed' AND purpose = 'act') AS has_writes,
           ARRAY(SELECT id FROM harness.approvals WHERE run_id = r.id
                 UNION SELECT id FROM harness.resolutions WHERE run_id = r.id) AS requests
    FROM harness.runs r WHERE id = %(id)s::bigint"""

# In a frame the report is a part of the run's page, which has its title already.
FRAMED_STYLE = "main{max-width:none;padding:0 0 8px}h1{display:none}"


async def agent_names(visit: Visit) -> list[str]:
    return [row["name"] for row in await visit.rows(AGENTS)]


async def list_runs(visit: Visit) -> Response:
    visit.require("run", "monitor")
    filters = {name: visit.parameter(name) for name in ("q", "status", "agent", "tenant")}
    before = visit.parameter("before")
    runs = await visit.rows(FIND, **filters, before=before, count=PAGE_SIZE + 1)
    older = runs[PAGE_SIZE - 1]["id"] if len(runs) > PAGE_SIZE else None
    runs = runs[:PAGE_SIZE]

    # A number may be a run's id, as well as a word of a goal.
    number = re.fullmatch(r"(?:run\s*)?#?([0-9]{1,18})", filters["q"] or "", re.IGNORECASE)
    if number and not (before or filters["status"] or filters["agent"] or filters["tenant"]):
        id = int(number[1])
        runs = await visit.rows(BY_ID, id=id) + [run for run in runs if run["id"] != id]

    return visit.render(
        "runs.html",
        runs=runs,
        filters=filters,
        before=before,
        older=older,
        statuses=STATUSES,
        agents=await agent_names(visit),
    )


async def _read_run(visit: Visit) -> Row:
    visit.require("run", "monitor")
    run = await visit.row(RUN, id=visit.id)
    if run is None:
        raise absent(f"run {visit.id}")
    return run


async def show_run(visit: Visit, status: int = 200, problem: str | None = None) -> Response:
    run = await _read_run(visit)
    waiting = visit.me.to_decide.items()
    run["request_id"] = next(
        (id for id, turn in waiting if turn == run["id"] or id in run["requests"]), None
    )
    return visit.render("run.html", status, run=run, limits=LIMITS, problem=problem)


async def show_report(visit: Visit) -> Response:
    """The extension's own page.  It may use its style sheet, and nothing else."""
    if visit.parameter("thread"):
        [row] = await visit.rows(
            "SELECT harness.thread_report(%(id)s::bigint, 'html') AS page", id=visit.id
        )
    else:
        [row] = await visit.rows(
            "SELECT harness.report(%(id)s::bigint, 'html') AS page", id=visit.id
        )
    head, end, body = row["page"].partition("</style>")
    head += FRAMED_STYLE if visit.parameter("framed") else ""
    digest = hashlib.sha256(head.partition("<style>")[2].encode()).digest()
    policy = (
        f"default-src 'none'; style-src 'sha256-{base64.b64encode(digest).decode()}'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'self'; sandbox allow-same-origin"
    )
    return HTMLResponse(head + end + body, headers={"Content-Security-Policy": policy})


def _new_limit(visit: Visit) -> dict[str, Decimal] | None:
    amount = visit.field("amount").strip()
    if not amount:
        return None
    if not re.fullmatch(r"[0-9]*\.?[0-9]+([eE][-+]?[0-9]{1,2})?", amount):
        raise Problem(400, "That is no limit", "Go back, and give a number such as 500000 or 2.50.")
    return {visit.field("limit"): Decimal(amount)}


async def steer(visit: Visit) -> Response:
    shown, was_live = visit.id, True
    try:
        match visit.field("verb"):
            case "pause":
                was_live = await visit.db.pause(visit.id)
            case "resume":
                was_live = await visit.db.resume(visit.id)
            case "cancel":
                was_live = await visit.db.cancel(visit.id, compensate=True)
            case "cancel_and_keep":
                was_live = await visit.db.cancel(visit.id, compensate=False)
            case "retry":
                await visit.db.retry(visit.id)
            case "go_on" if (await _read_run(visit))["status"] == "failed":
                await visit.db.retry(visit.id, _new_limit(visit))
            case "go_on":
                was_live = await visit.db.resume(visit.id, _new_limit(visit))
            case "undo":
                shown = await visit.db.undo(visit.id)
            case _:
                return await show_run(visit, 400, "Choose what to do.")
    except REFUSALS as error:
        return await show_run(visit, 409, explain(error))
    if not was_live:
        return await show_run(visit, 409, "The run had already ended.")
    return redirect(f"/runs/{shown}")


ROUTES = [
    page("/runs", list_runs),
    page("/runs/{id:int}", show_run),
    page("/runs/{id:int}", steer, "POST"),
    page("/runs/{id:int}/report", show_report),
]
