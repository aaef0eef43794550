"""The gate against the conformance suite's server scenarios.  `make test-mcp` runs this file.

The scenarios that are left out need what the gate does not serve: resources, prompts, completion,
logging, progress, audio, sessions, resumable streams, sampling, elicitation, tasks and skills.
"""

import json
import os
import subprocess

from cluster import ROOT
from run_support import define_agent, define_tool
from sample_files import pdf, png

SUITE = ROOT / "build/mcp/node_modules/@modelcontextprotocol/conformance/dist/index.js"

# The suite has no option for a token.  It sends with undici, which is also fetch(), and with http.
SEND_TOKEN = """data:text/javascript,import {subscribe} from 'node:diagnostics_channel';
    const key = `Bearer ${process.env.TOKEN}`;
    subscribe('undici:request:create', (m) => m.request.addHeader('authorization', key));
    subscribe('http.client.request.created', (m) => m.request.setHeader('authorization', key));"""

CALLS = ["simple-text", "image", "embedded-resource", "mixed-content", "error"]
TOOLS = ["tools-list", *(f"tools-call-{call}" for call in CALLS)]
SINCE_2025_11 = ["json-schema-2020-12", "dns-rebinding-protection"]
SCENARIOS = {
    "2025-06-18": ["server-initialize", "ping", *TOOLS],
    "2025-11-25": ["server-initialize", "ping", *TOOLS, *SINCE_2025_11],
    "2026-07-28": [
        *TOOLS,
        *SINCE_2025_11,
        "server-stateless",
        "server-sse-multiple-streams",
        "caching",
        "http-header-validation",
        "http-custom-header-server-validation",
    ],
}

# Checks within those scenarios that need what the gate does not serve.
INAPPLICABLE = {
    "sep-2549-prompts-list-caching-hints",
    "sep-2549-resources-list-caching-hints",
    "sep-2549-resources-templates-list-caching-hints",
    # A tool that needs a capability of the client, asks it something, or sends it a log.
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
}

TEXT = {"type": "string"}
RICH_SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": {"address": {"$anchor": "addressDef", "type": "object", "properties": {"city": TEXT}}},
    "properties": {"address": {"$ref": "#/$defs/address"}, "phone": TEXT, "email": TEXT},
    "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
    "if": {"required": ["address"]},
    "then": {"required": ["phone"]},
    "else": {"required": ["email"]},
    "additionalProperties": False,
}


def define_tools(db):
    """Those that the scenarios ask for."""
    image, document = (f"'\\x{content.hex()}'::bytea" for content in [png(), pdf()])
    for name, body, returns in [
        ("test_simple_text", "RETURN 'Some text.';", "text"),
        ("test_image_content", f"RETURN {image};", "bytea"),
        ("test_embedded_resource", f"RETURN {document};", "bytea"),
        ("test_multiple_content_types", f"RETURN ARRAY[{image}, {document}];", "bytea[]"),
        ("test_error_handling", "RAISE 'It always fails.';", "text"),
    ]:
        define_tool(db, f"{name}()", body, returns, "STABLE", description="For a scenario.")
    in_header = {"type": "object", "properties": {"region": TEXT | {"x-mcp-header": "Region"}}}
    for signature, schema in [
        (
            "json_schema_2020_12_tool(address jsonb = NULL, phone text = '', email text = '')",
            RICH_SCHEMA,
        ),
        ("with_header(region text = '')", in_header),
    ]:
        options = {"input_schema": schema, "description": "For a scenario."}
        define_tool(db, signature, "RETURN 'Done.';", traits="STABLE", **options)


def test_server_scenarios(db, serve, tmp_path, record_property):
    define_tools(db)
    define_agent(db, replies=[])
    db.create_role("outsider", "run")
    db.create_role("server", "serve")
    token = db.value("SELECT harness.create_token('suite', 'outsider', 'agent')")
    url = f"{serve(db, role='server').url}/mcp"

    passed, objections = 0, {}
    for revision, scenarios in SCENARIOS.items():
        for scenario in scenarios:
            results = tmp_path / revision / scenario
            subprocess.run(
                [
                    *(os.environ["HARNESS_NODE"], "--import", SEND_TOKEN, SUITE, "server"),
                    *("--url", url, "--scenario", scenario, "--spec-version", revision),
                    *("-o", results),
                ],
                env={"PATH": os.environ["PATH"], "TOKEN": token},
            )
            (report,) = results.rglob("checks.json")
            checks = json.loads(report.read_text())
            successes = [check for check in checks if check["status"] == "SUCCESS"]
            assert successes, (revision, scenario, checks)
            passed += len(successes)
            for check in checks:
                if check["status"] in ("FAILURE", "WARNING"):
                    objections[check["id"]] = (revision, scenario, check.get("errorMessage"))

    count = sum(map(len, SCENARIOS.values()))
    record_property("summary", f"{count} scenarios, {passed} checks passed")
    assert set(objections) == INAPPLICABLE, json.dumps(objections, indent=1)
