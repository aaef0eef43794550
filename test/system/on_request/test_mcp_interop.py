"""The client against other people's code. `make test-mcp` installs that, and runs this file.

Of the conformance suite, the client scenarios and those of client credentials are run. The rest of
OAuth, elicitation and the sep-2640 extension are not.
"""

import contextlib
import json
import os
import socket
import subprocess
import sys

import pytest

from cluster import ROOT, wait_until
from mcp_client import actions, call, create_server, import_tools, start

SUPPORT = ROOT / "test/system/support"
INSTALLED = ROOT / "build" / "mcp"
PACKAGES = INSTALLED / "node_modules" / "@modelcontextprotocol"

# Both Node programs would listen on every interface. listen() with a host binds later, and some
# scenarios read the port at once.
LOOPBACK_ONLY = """data:text/javascript,import {Server} from 'node:net';
    Server.prototype.listen = function (port, ...rest) {
        for (const x of rest) if (typeof x == 'function') this.once('listening', x);
        this._listen2('127.0.0.1', Number(port), 4);
        return this;
    };"""
NODE = [os.environ["HARNESS_NODE"], "--import", LOOPBACK_ONLY]

SCENARIOS = {
    "2025-06-18": ["initialize", "tools_call"],
    "2025-11-25": ["initialize", "tools_call", "sse-retry", "json-schema-2020-12-preservation"],
    "2026-07-28": [
        "tools_call",
        "request-metadata",
        "sep-2322-client-request-state",
        "http-standard-headers",
        "http-custom-headers",
        "http-invalid-tool-headers",
        "json-schema-ref-no-deref",
        "json-schema-2020-12-preservation",
    ],
    # An extension, which belongs to no revision.
    None: ["auth/client-credentials-basic", "auth/client-credentials-jwt"],
}


@pytest.mark.parametrize(
    ("revision", "scenario"), [(r, name) for r, names in SCENARIOS.items() for name in names]
)
def test_conformance(db, tmp_path, revision, scenario):
    suite = subprocess.run(
        [
            *(*NODE, PACKAGES / "conformance/dist/index.js", "client"),
            *("--command", f"{sys.executable} {SUPPORT / 'mcp_conformance.py'}"),
            *("--scenario", scenario, "-o", tmp_path),
            *(["--spec-version", revision] if revision else []),
        ],
        env={"PATH": os.environ["PATH"], "HARNESS_DATABASE": db.info.dsn},
    )

    (report,) = tmp_path.rglob("checks.json")
    statuses = {check["status"] for check in json.loads(report.read_text())}
    assert suite.returncode == 0
    assert "SUCCESS" in statuses and not statuses & {"FAILURE", "WARNING"}


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def serving(command, port, **variables):
    """The reference server has a tool that returns its environment, so none is passed on."""

    def is_up():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, env={"PORT": str(port), **variables}) as process:
        try:
            wait_until(is_up)
            yield
        finally:
            process.kill()


def test_reference_server(db, port):
    command = [*NODE, PACKAGES / "server-everything/dist/index.js", "streamableHttp"]
    create_server(db, f"http://127.0.0.1:{port}/mcp")
    calls = [
        ("echo", {"message": "héllo"}),
        ("get-sum", {"a": 2, "b": 3}),
        ("get-structured-content", {"location": "Chicago"}),
        ("get-tiny-image", {}),
        ("trigger-long-running-operation", {"duration": 0.2, "steps": 2}),
    ]
    with serving(command, port):
        import_tools(db)
        echo, total, weather, image, slow = actions(db, start(db, calls))

    assert all("only as a task" in notice for notice in db.notices)
    assert echo["result"] == "Echo: héllo"
    assert "is 5" in total["result"]
    assert "temperature" in weather["result"]
    assert "image" in [block["type"] for block in image["result"]]
    assert "completed" in slow["result"]

    with serving(command, port):
        assert call(db, "echo", {"message": "again"})["result"] == "Echo: again"


def test_stdio_through_the_bridge(db, port):
    server = [*NODE, PACKAGES / "server-everything/dist/index.js", "stdio"]
    bridge = [sys.executable, ROOT / "examples/coding/bridge.py", str(port), *server]
    create_server(db, f"http://127.0.0.1:{port}/mcp")
    db.execute("CREATE USER MAPPING FOR PUBLIC SERVER srv OPTIONS (api_key 'sesame')")
    with serving(bridge, port, BRIDGE_KEY="sesame"):
        import_tools(db)
        assert call(db, "echo", {"message": "piped"})["result"] == "Echo: piped"


@pytest.mark.parametrize("replies", ["json", "sse"])
def test_python_sdk(db, port, replies):
    create_server(db, f"http://127.0.0.1:{port}/mcp")
    command = [INSTALLED / "venv/bin/python", SUPPORT / "mcp_sdk_server.py", str(port), replies]
    with serving(command, port):
        assert import_tools(db) == {"divide": "divide"}
        good, bad = actions(db, start(db, [("divide", {"a": 3, "b": n}) for n in (2, 0)]))

    assert (good["status"], good["result"]) == ("confirmed", {"result": 1.5})
    assert bad["status"] == "failed" and "Nothing divides by zero." in bad["reason"]
