"""The client that the MCP conformance suite runs: it has the extension play one scenario.

The suite gives the server's URL as the last argument; HARNESS_DATABASE says where to connect.
"""

import json
import os
import sys

import psycopg

from mcp_client import actions, create_server, import_tools, start


def schema_of(db, tool):
    query = "SELECT input_schema FROM harness.tools WHERE name = %s"
    return db.execute(query, (tool,)).fetchone()[0]


def choose_calls(db, scenario, tools):
    if scenario == "tools_call":
        return [("add_numbers", {"a": 2, "b": 3})]
    if scenario == "json-schema-2020-12-preservation":
        return [("json_schema_echo", {"schema": schema_of(db, "json_schema_2020_12_tool")})]
    if scenario == "http-custom-headers":
        given = json.loads(os.environ["MCP_CONFORMANCE_CONTEXT"])["toolCalls"]
        return [(call["name"], call["arguments"]) for call in given]
    return [
        (tool, dict.fromkeys(schema_of(db, tool).get("required", []), "x"))
        for tool in tools.values()
    ]


def main():
    with psycopg.connect(os.environ["HARNESS_DATABASE"], autocommit=True) as db:
        create_server(db, sys.argv[-1])
        calls = choose_calls(db, os.environ["MCP_CONFORMANCE_SCENARIO"], import_tools(db))
        for action in actions(db, start(db, calls)) if calls else []:
            assert action["status"] == "confirmed", action


if __name__ == "__main__":
    main()
