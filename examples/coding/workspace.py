"""An MCP server on standard input and output that edits the current directory and runs its tests.

It confines nothing: whoever writes a test runs code. `serve` puts it in a sandbox.
"""

import inspect
import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]

TEST_SECONDS = 20
OUTPUT_CHARACTERS = 20_000


def list_files() -> Json:
    """Lists the project's files."""
    return {"files": sorted(str(path) for path in Path().rglob("*") if path.is_file())}


def read_file(path: str) -> Json:
    """Returns the text of a file."""
    return {"text": Path(path).read_text()}


def write_file(path: str, text: str) -> Json:
    """Creates or replaces a file."""
    return {"characters": Path(path).write_text(text)}


def run_tests() -> Json:
    """Runs the project's tests, and returns their exit code and output."""
    tests = subprocess.run(
        [sys.executable, "-B", "-m", "unittest"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        timeout=TEST_SECONDS,
    )
    return {"exit_code": tests.returncode, "output": tests.stdout[-OUTPUT_CHARACTERS:]}


TOOLS: list[Callable[..., Json]] = [list_files, read_file, write_file, run_tests]


def describe(tool: Callable[..., Json]) -> Json:
    names = list(inspect.signature(tool).parameters)
    schema = {
        "type": "object",
        "properties": {name: {"type": "string"} for name in names},
        "required": names,
        "additionalProperties": False,
    }
    return {"name": tool.__name__, "description": tool.__doc__, "inputSchema": schema}


def call(params: Json) -> Json:
    try:
        tool = {tool.__name__: tool for tool in TOOLS}[params["name"]]
        result = tool(**params.get("arguments", {}))
    except (OSError, KeyError, TypeError, ValueError, subprocess.TimeoutExpired) as error:
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}
    return {"content": [{"type": "text", "text": json.dumps(result)}], "structuredContent": result}


def respond(request: Json) -> Json:
    match request["method"]:
        case "initialize":
            return {
                "result": {
                    "protocolVersion": "2025-11-25",
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": "workspace", "version": "1"},
                }
            }
        case "tools/list":
            return {"result": {"tools": [describe(tool) for tool in TOOLS]}}
        case "tools/call":
            return {"result": call(request["params"])}
        case _:
            return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    message = json.loads(line)
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **respond(message)}), flush=True)
