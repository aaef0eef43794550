"""Evaluations, beside their originals and beside each other."""

from starlette.responses import Response

from pgharness.console.visit import Problem, Visit, absent, page

PAGE_SIZE = 10
CASES_A_PAGE = 25
MOST_COMPARED = 3

# The view works out the outcome of each fork that it passes, so the ids come from its table.
NEWEST = """
    WITH RECURSIVE newest (id) AS (
        SELECT COALESCE(%(before)s::bigint, 9223372036854775807)
        UNION ALL
        SELECT (SELECT evaluation_id FROM harness.run WHERE evaluation_id < n.id
                ORDER BY evaluation_id DESC LIMIT 1)
        FROM newest n WHERE n.id IS NOT NULL)
    SELECT id FROM newest WHERE id IS NOT NULL OFFSET 1 LIMIT %(count)s"""

# The means are over the forks that have ended, and over the originals of those same forks.
SUMMARIES = """
    SELECT id, min(name) AS name, string_agg(DISTINCT agent, ', ') AS agent,
           min(created_at) AS created_at, count(DISTINCT original_id) AS cases, count(*) AS forks,
           count(finished_at) AS ended, count(*) FILTER (WHERE writes_agree) AS agree,
           avg(100 * (status = 'completed')::int) FILTER (WHERE is_over) AS completed,
           avg(100 * (original_status = 'completed')::int)
               FILTER (WHERE is_over) AS original_completed,
           avg(checks_failed) FILTER (WHERE is_over) AS checks_failed,
           avg(original_checks_failed) FILTER (WHERE is_over) AS original_checks_failed,
           round(avg(tokens) FILTER (WHERE is_over)) AS tokens,
           round(avg(original_tokens) FILTER (WHERE is_over)) AS original_tokens,
           avg(cost) FILTER (WHERE is_over) AS cost,
           avg(original_cost) FILTER (WHERE is_over) AS original_cost,
           avg(duration) FILTER (WHERE is_over) AS duration,
           avg(original_duration) FILTER (WHERE is_over) AS original_duration
    FROM harness.evaluations, LATERAL (SELECT finished_at IS NOT NULL) f (is_over)
    WHERE id = ANY (%(ids)s::bigint[]) GROUP BY id ORDER BY id"""

# Of a case's repetitions, the one that is shown is the first that differs.
CASES = """
    WITH forks AS MATERIALIZED (
        SELECT *, writes_agree IS FALSE OR finished_at IS NOT NULL AND status <> original_status
                  OR checks_failed > original_checks_failed AS differs
        FROM harness.evaluations
        WHERE id = ANY (%(ids)s::bigint[]) AND original_id > COALESCE(%(after)s::bigint, 0)),
    cases AS (
        SELECT original_id FROM forks WHERE differs OR NOT %(differing)s
        GROUP BY 1 ORDER BY 1 LIMIT %(count)s)
    SELECT DISTINCT ON (original_id, f.id) f.*,
           count(*) OVER tries AS tries, count(*) FILTER (WHERE differs) OVER tries AS differing,
           (SELECT left(goal, 300) FROM harness.runs WHERE id = original_id) AS goal,
           (SELECT left(last_answer, 1000) FROM harness.runs
            WHERE id = original_id) AS original_answer,
           (SELECT left(last_answer, 1000) FROM harness.runs WHERE id = fork_id) AS answer
    FROM forks f JOIN cases USING (original_id)
    WINDOW tries AS (PARTITION BY original_id, f.id)
    ORDER BY original_id, f.id, differs DESC, repetition"""


async def list_evaluations(visit: Visit) -> Response:
    visit.require("run", "monitor")
    newest = await visit.rows(NEWEST, before=visit.parameter("before"), count=PAGE_SIZE + 1)
    ids = [row["id"] for row in newest[:PAGE_SIZE]]
    return visit.render(
        "evaluations.html",
        evaluations=(await visit.rows(SUMMARIES, ids=ids))[::-1],
        older=ids[-1] if len(newest) > PAGE_SIZE else None,
    )


async def compare(visit: Visit) -> Response:
    visit.require("run", "monitor")
    ids = sorted(set(visit.request.query_params.getlist("id")))
    if not 1 <= len(ids) <= MOST_COMPARED:
        raise Problem(400, "Choose what to compare", f"Tick up to {MOST_COMPARED} evaluations.")
    evaluations = await visit.rows(SUMMARIES, ids=ids)
    if len(evaluations) < len(ids):
        raise absent("such evaluation")

    differing = bool(visit.parameter("differing"))
    forks = await visit.rows(
        CASES, ids=ids, after=visit.parameter("after"), differing=differing, count=CASES_A_PAGE + 1
    )
    originals = list(dict.fromkeys(fork["original_id"] for fork in forks))
    return visit.render(
        "comparison.html",
        evaluations=evaluations,
        cases=[
            {fork["id"]: fork for fork in forks if fork["original_id"] == original}
            for original in originals[:CASES_A_PAGE]
        ],
        differing=differing,
        more=originals[CASES_A_PAGE - 1] if len(originals) > CASES_A_PAGE else None,
    )


ROUTES = [page("/evaluations", list_evaluations), page("/evaluations/compare", compare)]
