"""The real pg_cron starts the run of docs/guides/nightly-run.md."""

import pytest

from c_module import pg_config
from cluster import ROOT, wait_until
from manual_pages import blocks, fenced

PAGE = (ROOT / "docs/guides/nightly-run.md").read_text()


@pytest.mark.skipif(
    not pg_config("--sharedir").startswith("/usr/share/postgresql/"),
    reason="only Debian's server has a package of pg_cron",
)
def test_pg_cron_starts_one_run_a_day(make_cluster):
    setup, read_report = (block.sql for block in blocks(PAGE))
    lines = (line.split(" = ") for line in fenced(PAGE, "ini")[0].splitlines())
    settings = {name: value.strip("'") for name, value in lines}
    # Without this, pg_cron would connect to localhost, which is not this cluster.
    assert settings["cron.use_background_workers"] == "on"

    cluster = make_cluster()
    db = cluster.create_database("shop", extension=False)
    # The date must not change during the test, so take a zone where it is about noon.
    offset = db.value("SELECT extract(hour FROM now() AT TIME ZONE 'UTC')::int - 12")
    cluster.restart(settings=settings | {"timezone": f"Etc/GMT{offset:+d}"})
    db = cluster.connect("shop")
    db.execute(setup)
    cluster.client("sh", "-c", fenced(PAGE, "sh")[0].replace("'0 3 * * *'", "'* * * * *'"))

    ended = "SELECT status, return_message FROM cron.job_run_details WHERE end_time IS NOT NULL"
    status, message = wait_until(lambda: db.rows(ended), timeout=150, message="pg_cron")[0]
    assert status == "succeeded", message
    db.execute("SELECT harness.wait(id) FROM harness.runs")
    db.execute(db.value("SELECT command FROM cron.job"))

    today = db.value("SELECT current_date::text")
    assert db.rows(read_report) == [(today, "completed", "We sold 120.")]
    assert db.rows("SELECT status, result FROM harness.actions") == [("confirmed", 120)]
