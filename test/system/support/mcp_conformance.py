"""The client that the MCP conformance suite runs: it has the extension play one scenario.

The suite gives the server's URL as the last argument; HARNESS_DATABASE says where to connect.
"""

import json
import os
import sys
from urllib.parse import urljoin
from urllib.request import urlopen

import psycopg
from psycopg import sql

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


def read_json(url):
    with urlopen(url) as reply:
        return json.load(reply)


def add_client_credentials(db, url):
    """Looks up the token's URL as the server's owner would, since the harness discovers none."""
    context = json.loads(os.environ["MCP_CONFORMANCE_CONTEXT"])
    resource = read_json(urljoin(url, "/.well-known/oauth-protected-resource/mcp"))
    [issuer] = resource["authorization_servers"]
    metadata = read_json(urljoin(issuer, "/.well-known/oauth-authorization-server"))
    statements = """
        ALTER SERVER srv OPTIONS (ADD auth 'oauth', ADD token_url {}, ADD token_audience {});
        CREATE USER MAPPING FOR PUBLIC SERVER srv OPTIONS (client_id {}, api_key {})"""
    key = context.get("client_secret") or context["private_key_pem"]
    values = metadata["token_endpoint"], metadata["issuer"], context["client_id"], key
    db.execute(sql.SQL(statements).format(*values))


def main():
    with psycopg.connect(os.environ["HARNESS_DATABASE"], autocommit=True) as db:
        create_server(db, sys.argv[-1])
        scenario = os.environ["MCP_CONFORMANCE_SCENARIO"]
        if scenario.startswith("auth/"):
            add_client_credentials(db, sys.argv[-1])
        calls = choose_calls(db, scenario, import_tools(db))
        for action in actions(db, start(db, calls)) if calls else []:
            assert action["status"] == "confirmed", action


if __name__ == "__main__":
    main()
