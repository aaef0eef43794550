"""What an operation asks of a client, and when it asks again.

An operation is a generator that does no I/O.  It yields a step; the client performs that, with or
without await, and sends back the rows or throws the error.  So both clients share all the logic.
"""

import random
import time
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, LiteralString, TypeAlias, TypeVar

import psycopg
from psycopg import errors
from psycopg_pool import PoolClosed

from pgharness.records import Event, Row

RECONNECT_SECONDS = 60
CONFLICT_SECONDS = 60
FIRST_PAUSE_SECONDS = 0.01
LONGEST_PAUSE_SECONDS = 1.0

T = TypeVar("T")
Parameters: TypeAlias = Sequence[Any] | Mapping[str, Any]


@dataclass(frozen=True)
class Statement:
    sql: LiteralString
    parameters: Parameters | None = None
    isolation: LiteralString = "READ COMMITTED"
    # On a connection without autocommit, it opens a transaction that is the caller's to commit.
    awaits_commit: bool = False


@dataclass(frozen=True)
class Pause:
    seconds: float


# An Event is for the caller, and only stream() yields one.
Steps: TypeAlias = Generator[Statement | Pause | Event, list[Row], T]


def is_lost_connection(error: psycopg.Error) -> bool:
    """Whether the server went away or is not back yet, as opposed to refusing the statement."""
    if not isinstance(error, psycopg.OperationalError) or isinstance(error, PoolClosed):
        return False
    return error.sqlstate is None or error.sqlstate.startswith(("08", "57P"))


def perform(statement: Statement, *, repeatable: bool) -> Steps[list[Row]]:
    """Repeats a statement that lost a conflict, and a repeatable one that lost its connection.

    A commit may have been made although its connection was lost.  So a statement is repeatable
    only if making it twice does no more than making it once.
    """
    began = time.monotonic()
    longest_pause = FIRST_PAUSE_SECONDS
    while True:
        try:
            return (yield statement)
        except (errors.SerializationFailure, errors.DeadlockDetected):
            if time.monotonic() - began > CONFLICT_SECONDS:
                raise
        except psycopg.Error as error:
            may_repeat = repeatable and is_lost_connection(error)
            if not may_repeat or time.monotonic() - began > RECONNECT_SECONDS:
                raise
        # Callers that met in a conflict would meet again after equal pauses.
        yield Pause(random.uniform(0, longest_pause))
        longest_pause = min(2 * longest_pause, LONGEST_PAUSE_SECONDS)


def read(sql: LiteralString, parameters: Parameters | None = None) -> Steps[list[Row]]:
    return perform(Statement(sql, parameters), repeatable=True)


def write(sql: LiteralString, parameters: Parameters, *, repeatable: bool = False) -> Steps[Any]:
    """Returns the statement's one value."""
    statement = Statement(sql, parameters, awaits_commit=True)
    [row] = yield from perform(statement, repeatable=repeatable)
    [value] = row.values()
    return value
