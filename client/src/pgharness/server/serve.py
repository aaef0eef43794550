"""The command "pgharness serve"."""

import argparse
import asyncio
import ipaddress
import logging
import os
import socket
import sys
from dataclasses import replace

import uvicorn

from pgharness.cli import CommandError
from pgharness.server.app import create_app
from pgharness.server.security import origin_of
from pgharness.server.settings import Settings

SHORTEST_SECRET = 32

# A live view would otherwise keep the server from ever stopping.
SHUTDOWN_SECONDS = 3


def serve(arguments: argparse.Namespace) -> int:
    with _listen(arguments.host, arguments.port) as listener:
        address, port = listener.getsockname()[:2]
        settings = _settings(arguments, address, port)
        if not (settings.is_https or ipaddress.ip_address(address).is_loopback):
            print(
                "pgharness: warning: passwords will cross the network in clear. "
                "Put a TLS proxy in front, and give its address as --url.",
                file=sys.stderr,
            )
        config = uvicorn.Config(
            create_app(settings),
            log_level="warning",
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        logging.getLogger("uvicorn.error").addFilter(_is_worth_logging)
        print(f"Serving {settings.url} on {address} port {port}", flush=True)
        uvicorn.Server(config).run([listener])
    return 0


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Stopping cuts the open streams, and uvicorn would log a traceback for each."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise CommandError(f"could not listen on {host} port {port}: {error}") from None


def _settings(arguments: argparse.Namespace, address: str, port: int) -> Settings:
    if ipaddress.ip_address(address).is_unspecified:
        address = "localhost"
    own_url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
    try:
        url = origin_of(arguments.url or own_url)
    except ValueError as error:
        raise CommandError(f"invalid --url: {error}") from None
    if arguments.max_connections < 2:
        raise CommandError("--max-connections must be at least 2")
    if arguments.max_streams < 1:
        raise CommandError("--max-streams must be at least 1")

    settings = Settings(arguments.dbname, url, arguments.max_connections, arguments.max_streams)
    if secret := os.environ.get("PGHARNESS_SECRET"):
        if len(secret) < SHORTEST_SECRET:
            raise CommandError(f"PGHARNESS_SECRET must have at least {SHORTEST_SECRET} characters")
        settings = replace(settings, secret=secret)

    try:
        slack_url = origin_of(arguments.slack_url or settings.slack_url)
    except ValueError as error:
        raise CommandError(f"invalid --slack-url: {error}") from None
    slack_secret = os.environ.get("PGHARNESS_SLACK_SIGNING_SECRET", "").strip() or None
    if arguments.slack_url and slack_secret is None:
        raise CommandError("--slack-url needs PGHARNESS_SLACK_SIGNING_SECRET")
    return replace(settings, slack_url=slack_url, slack_secret=slack_secret)
