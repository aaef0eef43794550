"""Budgets against their ceilings, and spend by day."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from starlette.responses import Response

from pgharness.console.visit import Visit, page
from pgharness.records import Row

PERIODS = ["7", "30", "90"]
MOST_SERIES = 5
FULLEST_ACCOUNTS = 8

# daily_spend reads every call.  A run's row has its totals, and an index finds those of a period.
SPEND = """
    SELECT (created_at AT TIME ZONE 'UTC')::date AS day, COALESCE(agent, 'no agent') AS agent,
           count(*) AS runs, sum(tokens) AS tokens, COALESCE(sum(cost), 0) AS cost
    FROM harness.runs WHERE created_at >= %(since)s GROUP BY 1, 2"""

# A period is a window of the calendar, so this one's began less than a period ago.
BUDGETS = """
    SELECT name, max, measure, per, period::text, tools, agent,
           ((now() AT TIME ZONE time_zone) - period) AT TIME ZONE time_zone AS began_after
    FROM harness.budgets ORDER BY name"""

ACCOUNTS = """
    SELECT key, tenant_id, used, held, max, count(*) OVER () AS accounts
    FROM harness.budget_usage
    WHERE budget COLLATE "C" = %(name)s
      AND CASE WHEN %(began_after)s::timestamptz IS NULL THEN period_start IS NULL
               ELSE period_start > %(began_after)s END
    ORDER BY (used + held) / NULLIF(max, 0) DESC, key LIMIT %(count)s"""


@dataclass
class Chart:
    """Stacked bars: a column for each day, and in it an amount for each series."""

    series: list[str]
    columns: dict[date, list[Decimal]]

    @property
    def top(self) -> Decimal:
        """The round number that the axis ends at, with four steps up to it."""
        highest = max(sum(column, Decimal()) for column in self.columns.values()) or Decimal(4)
        unit = Decimal(1).scaleb(highest.adjusted())
        return next(unit * step for step in (1, 2, 4, 6, 8, 10) if unit * step >= highest)


def _chart(rows: list[Row], measure: str, days: list[date]) -> Chart:
    totals: defaultdict[str, Decimal] = defaultdict(Decimal)
    for row in rows:
        totals[row["agent"]] += row[measure]
    agents = sorted(filter(totals.get, totals), key=lambda agent: (-totals[agent], agent))
    series = agents if len(agents) <= MOST_SERIES else [*agents[: MOST_SERIES - 1], "all others"]
    columns = {day: [Decimal()] * len(series) for day in days}
    for row in rows:
        if row[measure] and row["day"] in columns:
            columns[row["day"]][min(agents.index(row["agent"]), MOST_SERIES - 1)] += row[measure]
    return Chart(series, columns)


async def show_spend(visit: Visit) -> Response:
    visit.require("run", "monitor")
    period = visit.parameter("days") if visit.parameter("days") in PERIODS else None
    midnight = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    days = [midnight - timedelta(days=n) for n in reversed(range(int(period or PERIODS[1])))]
    rows = await visit.rows(SPEND, since=days[0])
    totals = {name: sum(row[name] for row in rows) for name in ("cost", "tokens", "runs")}
    measure = visit.parameter("measure") or ""
    if measure not in totals:
        measure = "cost" if totals["cost"] else "tokens"

    budgets = await visit.rows(BUDGETS)
    for budget in budgets:
        budget["accounts"] = await visit.rows(ACCOUNTS, **budget, count=FULLEST_ACCOUNTS)
    return visit.render(
        "spend.html",
        periods=PERIODS,
        totals=totals,
        measure=measure,
        chart=_chart(rows, measure, [day.date() for day in days]),
        budgets=budgets,
    )


ROUTES = [page("/budgets", show_spend)]
