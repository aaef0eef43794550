"""The support chat example, played as its README says."""

import os
import re
import subprocess
import sys

import pytest

from cluster import ROOT


@pytest.mark.parametrize("example", ["support-chat/model.py"], indirect=True)
def test_the_chat_prints_what_the_readme_shows(db, cluster, example):
    example.play("model", "setup")
    where = {"PGHOST": cluster.directory, "PGPORT": str(cluster.port), "PGDATABASE": db.info.dbname}
    where["PYTHONPATH"] = str(ROOT / "client/src")
    printed = subprocess.check_output(
        [sys.executable, example.folder / "chat.py"], env=os.environ | where, text=True
    )

    [shown] = re.findall(r"```text\n(.*?)```", (example.folder / "README.md").read_text(), re.S)
    assert printed == shown
    assert db.rows(
        "SELECT args -> 'amount', risk_tier, status, actor FROM harness.approvals ORDER BY id"
    ) == [
        (100, "medium", "cancelled", None),
        (80, "medium", "approved", "ann"),
        (80, "high", "stale", None),
        (80, "high", "approved", "maria"),
    ]
    refunded = db.rows("SELECT tenant_id, refunded FROM chat.orders ORDER BY 1")
    assert refunded == [("acme", 80), ("globex", 0)]
