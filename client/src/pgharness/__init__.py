"""A Python client for the PostgreSQL extension harness."""

from pgharness.client import AsyncClient, Client
from pgharness.errors import ExtensionError, WaitTimeout
from pgharness.records import Approval, CallContract, Contract, Event, Run, ToolCall

__version__ = "0.2.0"

__all__ = [
    "Approval",
    "AsyncClient",
    "CallContract",
    "Client",
    "Contract",
    "Event",
    "ExtensionError",
    "Run",
    "ToolCall",
    "WaitTimeout",
]
