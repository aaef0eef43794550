"""The ticket triage example, and what docs/reference/clients.md says of drivers and poolers."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from datetime import timedelta
from decimal import Decimal

import psycopg
import pytest
from psycopg.types.json import Json, Jsonb

from cluster import ROOT
from pgbouncer import pgbouncer

EXAMPLE = ROOT / "examples/ticket-triage"
CLIENTS = ROOT / "build/clients"
FIRST_TICKET = 2**53 + 1
ASK = """CALL harness.run('analyst', 'How many?',
             jsonb_build_object('tenant_id', set_config('app.tenant_id', %s, true)))"""


@pytest.fixture
def desk(db):
    script = (EXAMPLE / "model.sql").read_text() + (EXAMPLE / "setup.sql").read_text()
    db.cluster.client("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-d", db.info.dbname, input=script)
    return db


def client_command(driver, directory):
    if driver == "psycopg":
        return [sys.executable, EXAMPLE / "client.py"]
    # Node.js looks for packages beside the importing file, so the client runs from a copy.
    (directory / "node_modules").symlink_to(CLIENTS / "node_modules")
    return [CLIENTS / "node/bin/node", shutil.copy(EXAMPLE / "client.mjs", directory)]


def without_small_ids(text):
    return re.sub(r"(run|approval) \d+", r"\1 N", text)


@pytest.mark.parametrize("route", ["direct", "pgbouncer"])
@pytest.mark.parametrize("driver", ["psycopg", "node-postgres"])
def test_a_client_prints_what_the_readme_shows(desk, cluster, tmp_path, driver, route):
    with ExitStack() as stack:
        pooled = route == "pgbouncer"
        port = stack.enter_context(pgbouncer(cluster, "desk_app")) if pooled else cluster.port
        where = {"PGHOST": cluster.directory, "PGPORT": str(port), "PGDATABASE": desk.info.dbname}
        printed = subprocess.check_output(
            [*client_command(driver, tmp_path), "acme", "globex"], env=os.environ | where, text=True
        )

    [shown] = re.findall(r"```text\n(.*?)```", (EXAMPLE / "README.md").read_text(), re.DOTALL)
    assert without_small_ids(printed) == without_small_ids(shown)
    assert desk.rows(
        """SELECT tenant_id, status, decided_by, actor, edited_args
           FROM harness.approvals ORDER BY actor"""
    ) == [
        ("acme", "approved", "desk_app", "maria", {"amount": 20, "ticket_id": FIRST_TICKET}),
        ("acme", "rejected", "desk_app", "omar", None),
    ]
    assert desk.value("SELECT comment FROM harness.approvals WHERE actor = 'omar'") == (
        "The second charge was for another order."
    )
    assert desk.rows("SELECT * FROM desk.credits") == [(FIRST_TICKET, "acme", 20)]
    assert desk.value("SELECT input FROM harness.runs ORDER BY id LIMIT 1") == {
        "id": FIRST_TICKET,
        "body": "I was charged twice.",
        "tags": ["card", "urgent"],
        "details": {"order": 1042},
    }


def test_a_call_leaves_no_tenant_behind_and_errors_then_say_so(desk):
    app = desk.connect_as("desk_app")
    [(run, status, _)] = app.execute(ASK, ["acme"], prepare=True)
    assert status == "completed"
    assert app.rows("SELECT FROM harness.runs") == []

    for tenant, detail in [("", 'No tenant is set in "app.tenant_id".'), ("globex", None)]:
        app.execute("SELECT set_config('app.tenant_id', %s, false)", [tenant])
        for verb in "wait", "cancel", "approve":
            with pytest.raises(psycopg.errors.UndefinedObject) as raised:
                app.execute(f"SELECT harness.{verb}(%s)", [run])
            assert raised.value.diag.message_detail == detail


def test_prepared_statements_follow_the_tenant_and_take_each_form_of_json(desk):
    app = desk.connect_as("desk_app")
    app.prepare_threshold = 0
    app.execute("SET plan_cache_mode = force_generic_plan")
    contracts = [Json({"user_id": 7}), Jsonb({"user_id": 7}), '{"user_id": 7}']
    for tenant, contract in zip("abc", contracts, strict=True):
        app.execute("SELECT set_config('app.tenant_id', %s, false)", [tenant])
        run = app.value("SELECT harness.start(%s, %s, %s)", ["analyst", "How many?", contract])
        app.execute("SELECT harness.wait(%s, %s)", [run, timedelta(minutes=1)], binary=True)
        assert app.rows("SELECT tenant_id, user_id, status FROM harness.runs") == [
            (tenant, "7", "completed")
        ]
        assert app.column("SELECT DISTINCT run_id FROM harness.events_after(%s)", [0]) == [run]


def test_a_definition_takes_pythons_types(desk):
    desk.execute(
        "SELECT harness.define_budget(%s, max => %s, measure => %s, per => %s, period => %s)",
        ["daily", Decimal("200.5"), "calls", ["tenant_id"], timedelta(days=1)],
    )
    assert desk.rows("SELECT max, per, period FROM harness.budgets") == [
        (Decimal("200.5"), ["tenant_id"], timedelta(days=1))
    ]
