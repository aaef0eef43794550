"""What doctor() finds."""

from starlette.responses import Response

from pgharness.console.visit import Visit, page


async def show_health(visit: Visit) -> Response:
    visit.require("monitor")
    checks = await visit.rows("SELECT * FROM harness.doctor()")
    return visit.render(
        "health.html",
        findings=[c for status in ("error", "warning") for c in checks if c["status"] == status],
        others=[check for check in checks if check["status"] in ("ok", "skipped")],
    )


ROUTES = [page("/health", show_health)]
