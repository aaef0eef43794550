"""examples/coding: an agent repairs code through an MCP server that bubblewrap confines."""

import os
import shutil
import socket
import subprocess

import pytest

from cluster import ROOT
from mcp_client import call

EXAMPLE = ROOT / "examples" / "coding"
KEY = "bridge-key-0123456789"


@pytest.fixture
def project(db, tmp_path):
    """A copy of the project, served, with the example's definitions loaded."""
    probe = subprocess.run(
        ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"], capture_output=True, text=True
    )
    if probe.returncode != 0:
        pytest.skip(f"this system does not let bubblewrap run: {probe.stderr.strip()}")

    copy = shutil.copytree(EXAMPLE / "project", tmp_path / "project")
    with subprocess.Popen(
        [EXAMPLE / "serve", copy, "0"],
        env=os.environ | {"BRIDGE_KEY": KEY},
        stdout=subprocess.PIPE,
        text=True,
    ) as bridge:
        try:
            url = bridge.stdout.readline().strip()
            play(db, "model.sql")
            play(db, "setup.sql", "-v", f"url={url}")
            yield copy
        finally:
            bridge.kill()


def play(db, name, *options):
    psql = ["psql", "-X", "-v", "ON_ERROR_STOP=1", *options, db.info.dbname]
    db.cluster.client("env", f"BRIDGE_KEY={KEY}", *psql, input=(EXAMPLE / name).read_text())


def test_a_failure_is_repaired_and_the_test_output_is_the_evidence(db, project):
    play(db, "run.sql")

    run = db.record("SELECT status, answer FROM harness.runs")
    failed, passed = db.records("SELECT verdict, evidence::text FROM harness.checks ORDER BY id")
    assert run["status"] == "completed" and run["answer"].endswith("OK\n")
    assert (
        failed["verdict"] == "fail" and "[333, 333, 333] != [334, 333, 333]" in failed["evidence"]
    )
    assert passed["verdict"] == "pass" and "Ran 2 tests" in passed["evidence"]
    assert "cents % people" in (project / "prices.py").read_text()


def test_the_sandbox_confines_the_tools_and_the_code_that_they_run(db, project):
    outside = project.parent / "outside.txt"
    outside.write_text("private")

    def write(path, text=""):
        return call(db, "write_file", {"path": str(path), "text": text})

    assert "No such file" in call(db, "read_file", {"path": str(outside)})["reason"]
    assert "No such file" in write(outside)["reason"]
    assert "Read-only" in write("../outside.txt")["reason"]
    assert "Read-only" in write("test_prices.py")["reason"]
    assert outside.read_text() == "private"

    with socket.create_server(("127.0.0.1", 0)) as ours:
        code = (
            f"import os, socket; print(os.environ); socket.create_connection({ours.getsockname()})"
        )
        write("prices.py", code)
        output = call(db, "run_tests")["result"]["output"]
    assert "ConnectionRefusedError" in output
    assert "environ(" in output and "BRIDGE_KEY" not in output


def test_the_bridge_wants_its_key(db, project):
    db.execute("ALTER USER MAPPING FOR CURRENT_USER SERVER workspace OPTIONS (SET api_key 'wrong')")

    action = call(db, "list_files")

    assert action["reason_code"] == "not_sent" and "401" in action["reason"]
