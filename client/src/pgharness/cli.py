"""The command "pgharness".

A subcommand is a function in SUBCOMMANDS that declares its arguments, and a handler that returns
the exit status.  A handler imports what needs the extra "server" itself, inside server_extra().
"""

import argparse
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

import psycopg

from pgharness import __version__, run_command
from pgharness.server.settings import Settings
from pgharness.terminal import harmless

Subcommands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
Handler: TypeAlias = Callable[[argparse.Namespace], int]

DEFAULT_PORT = 8432

EXIT_ERROR = 2  # as argparse exits on a wrong argument
EXIT_INTERRUPTED = 130


class CommandError(Exception):
    """Ends the command with a message, and no traceback."""


@contextmanager
def server_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise CommandError(
            f'this command needs the extra "server": {error}\n'
            "Install it from a checkout with: pip install './client[server]'"
        ) from error


def add_subcommand(
    subcommands: Subcommands, name: str, summary: str, handler: Handler
) -> argparse.ArgumentParser:
    parser = subcommands.add_parser(name, help=summary, description=summary)
    parser.add_argument(
        "-d",
        "--dbname",
        default="",
        metavar="CONNINFO",
        type=_conninfo,
        help="a database's name, a connection string or a URI; the PG* variables fill in the rest",
    )
    parser.set_defaults(handler=handler)
    return parser


def _conninfo(dbname: str) -> str:
    """Reads -d as psql does, so that the handler always gets a connection string."""
    if not dbname or "=" in dbname or dbname.startswith(("postgresql://", "postgres://")):
        return dbname
    return psycopg.conninfo.make_conninfo(dbname=dbname)


def _declare_run(subcommands: Subcommands) -> None:
    summary = "Start a run, and stream it to the terminal."
    run_command.declare_arguments(add_subcommand(subcommands, "run", summary, run_command.run))


def _declare_serve(subcommands: Subcommands) -> None:
    parser = add_subcommand(subcommands, "serve", "Serve the console over HTTP.", _serve)
    parser.add_argument("--host", default="127.0.0.1", help="where to listen (%(default)s)")
    parser.add_argument(
        "--port", type=int, default=DEFAULT_PORT, help="0 takes a free one (%(default)s)"
    )
    parser.add_argument(
        "--url", help="the address that people open, if it has another name or is behind a proxy"
    )
    parser.add_argument(
        "--max-connections",
        type=int,
        default=Settings.max_connections,
        metavar="N",
        help="the most connections for people, and as many for tokens and Slack (%(default)s)",
    )
    parser.add_argument(
        "--max-streams",
        type=int,
        default=Settings.max_streams,
        metavar="N",
        help="the most open chats and live views (%(default)s)",
    )
    parser.add_argument(
        "--slack-url", help="where replies to Slack's buttons go, if not https://hooks.slack.com"
    )


def _serve(arguments: argparse.Namespace) -> int:
    with server_extra():
        from pgharness.server.serve import serve

    return serve(arguments)


def _declare_mcp(subcommands: Subcommands) -> None:
    parser = add_subcommand(subcommands, "mcp", "Serve an agent's tools by MCP over stdio.", _mcp)
    parser.add_argument("--agent", required=True, metavar="NAME", help="whose tools and rules")
    parser.add_argument(
        "--contract", default="{}", metavar="JSON", help="of every call, such as its user_id"
    )
    parser.add_argument("--caller", metavar="NAME", help="who is calling (the role's name)")
    parser.add_argument(
        "--url",
        default=f"http://127.0.0.1:{DEFAULT_PORT}",
        help="the console's address, for links to its inbox (%(default)s)",
    )


def _mcp(arguments: argparse.Namespace) -> int:
    with server_extra():
        from pgharness.mcp.stdio import serve

    return serve(arguments)


SUBCOMMANDS: list[Callable[[Subcommands], None]] = [_declare_run, _declare_serve, _declare_mcp]


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="pgharness", description="A client for the PostgreSQL extension harness."
    )
    parser.add_argument("--version", action="version", version=f"pgharness {__version__}")
    subcommands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for declare in SUBCOMMANDS:
        declare(subcommands)

    arguments = parser.parse_args(argv)
    handler: Handler = arguments.handler
    try:
        return handler(arguments)
    except (CommandError, psycopg.Error, UnicodeError) as error:
        print(f"pgharness: {harmless(str(error).rstrip())}", file=sys.stderr)
        return EXIT_ERROR
    except OSError as error:
        # A reader such as "head" leaves early by design.
        if not isinstance(error, BrokenPipeError):
            print(f"pgharness: {error}", file=sys.stderr)
        # Python would try the output once more as it exits, and complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_ERROR
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
