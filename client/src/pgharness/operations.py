"""The library's methods, each written once for both clients.  steps.py says how."""

import math
import time
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, Literal, LiteralString, TypeAlias, Unpack

from psycopg import errors

from pgharness import exact_json
from pgharness.errors import ExtensionError, WaitTimeout
from pgharness.records import Approval, CallContract, Contract, Event, Id, Row, Run, ToolCall
from pgharness.steps import Parameters, Statement, Steps, perform, read, write

OLDEST_EXTENSION = (0, 2, 0)

# A statement that waits holds back vacuum, occupies a pooled connection and counts toward
# statement_timeout.  So a long wait is made of short ones.
LONGEST_STATEMENT_SECONDS = 1.0

Duration: TypeAlias = float | timedelta


def _seconds(duration: Duration) -> float:
    return duration.total_seconds() if isinstance(duration, timedelta) else duration


def _json(value: object) -> str | None:
    return None if value is None else exact_json.dumps(value)


def _text(value: Id | None) -> str | None:
    return None if value is None else str(value)


def _list(ids: Sequence[int] | None) -> list[int] | None:
    return None if ids is None else list(ids)


def _read_run(sql: LiteralString, parameters: Parameters) -> Steps[list[Row]]:
    try:
        return (yield from read(sql, parameters))
    except errors.UndefinedObject as error:
        error.add_note(
            "A run is seen only once the transaction that started it has committed, "
            "and only by its own role and tenant, or a monitor."
        )
        raise


def check_extension() -> Steps[None]:
    """Is not repeated, so that a wrong address or password is reported at once."""
    [row] = yield Statement(
        "SELECT pg_catalog.current_database()::text AS database,"
        " (SELECT extversion FROM pg_catalog.pg_extension WHERE extname = 'harness') AS version"
    )
    if row["version"] is None:
        raise ExtensionError(
            f'database "{row["database"]}" does not have the extension "harness"\n'
            "HINT:  Connect to another database, or have a superuser run CREATE EXTENSION harness."
        )
    if tuple(map(int, row["version"].split("."))) < OLDEST_EXTENSION:
        raise ExtensionError(
            f'database "{row["database"]}" has version {row["version"]} of the extension "harness",'
            f" and pgharness needs {'.'.join(map(str, OLDEST_EXTENSION))} or later\n"
            "HINT:  Have a superuser install it, and run ALTER EXTENSION harness UPDATE."
        )


def start(agent: str, goal: str | None = None, **contract: Unpack[Contract]) -> Steps[int]:
    """Queues a run, and returns its id.  The keywords are its contract."""
    return write(
        "SELECT harness.start(%s::text, %s::text, %s::text)",
        (agent, goal, _json(contract)),
        repeatable=contract.get("task_id") is not None,
    )


def get(run: int) -> Steps[Run]:
    """Returns the run as it stands."""
    # Above READ COMMITTED, or before the commit, wait() would refuse.
    rows = yield from read("SELECT * FROM harness.runs WHERE id = %s::bigint", (run,))
    rows = rows or (yield from _read_run("SELECT * FROM harness.wait(%s::bigint, '0')", (run,)))
    return Run.from_row(rows[0])


def wait(run: int, timeout: Duration | None = None) -> Steps[Run]:
    """Returns the run once it has ended or needs a person; raises WaitTimeout if time is up."""
    deadline = time.monotonic() + (math.inf if timeout is None else _seconds(timeout))
    while True:
        seconds = min(max(deadline - time.monotonic(), 0), LONGEST_STATEMENT_SECONDS)
        # The status does not show that the wait is over, since the run may have yet to read a
        # decision or to call its hooks.  So check whether wait() returned before its timeout.
        [row] = yield from _read_run(
            "SELECT *, pg_catalog.clock_timestamp() < pg_catalog.statement_timestamp() + %(time)s"
            " AS is_early FROM harness.wait(%(run)s::bigint, %(time)s)",
            {"run": run, "time": timedelta(seconds=seconds)},
        )
        found = Run.from_row(row)
        if row["is_early"]:
            return found
        if time.monotonic() >= deadline:
            if found.ended or found.needs_person:
                return found
            raise WaitTimeout(found)


def follow(
    runs: Sequence[int],
    after: str | None = None,
    timeout: Duration = LONGEST_STATEMENT_SECONDS,
    own_cursors: bool = False,
) -> Steps[list[Event]]:
    """Returns what these runs did after a cursor, as soon as there is anything."""
    rows = yield from _read_run(
        "SELECT * FROM harness.follow(%s::bigint[], %s::text, %s, %s)",
        (list(runs), after, timedelta(seconds=_seconds(timeout)), own_cursors),
    )
    return [Event.from_row(row) for row in rows]


def stream(run: int, after: str | None = None, timeout: Duration | None = None) -> Steps[None]:
    """Yields the run's events and text until it has ended, from its start or after a cursor."""
    deadline = time.monotonic() + (math.inf if timeout is None else _seconds(timeout))
    has_ended = False
    while True:
        seconds = min(max(deadline - time.monotonic(), 0), LONGEST_STATEMENT_SECONDS)
        events = yield from follow([run], after, 0 if has_ended else seconds)
        for event in events:
            after = event.cursor
            yield event
        if has_ended:
            return
        # "run.failed" need not be the last event, since a run can be retried.  The run may also
        # end between the two statements, so its events are read once more after that.
        is_late = time.monotonic() >= deadline
        if is_late or not events or any(event.run_status for event in events):
            found = yield from get(run)
            has_ended = found.ended
            if is_late and not has_ended:
                raise WaitTimeout(found)


def approvals(run: int | None = None) -> Steps[list[Approval]]:
    """Returns the pending approvals and questions: all, or those of a run and its child runs."""
    if run is None:
        rows = yield from read(
            "SELECT * FROM harness.approvals WHERE status = 'pending' ORDER BY id"
        )
    else:
        rows = yield from read(
            "WITH RECURSIVE family (id) AS (SELECT %s::bigint"
            " UNION ALL SELECT r.id FROM harness.runs r JOIN family f ON r.parent_id = f.id)"
            " SELECT * FROM harness.approvals"
            " WHERE run_id = ANY (ARRAY(TABLE family)) AND status = 'pending' ORDER BY id",
            (run,),
        )
    return [Approval.from_row(row) for row in rows]


def approve(
    approval: int,
    comment: str | None = None,
    *,
    args: Mapping[str, Any] | None = None,
    actor: Id | None = None,
) -> Steps[None]:
    """Approves, with `args` laid over the call's arguments."""
    yield from write(
        "SELECT harness.approve(%s::bigint, %s::text, %s::text, %s::text)",
        (approval, comment, _json(args), _text(actor)),
    )


def reject(approval: int, reason: str | None = None, *, actor: Id | None = None) -> Steps[None]:
    """Refuses an approval, or declines a question.  The model is told the reason."""
    yield from write(
        "SELECT harness.reject(%s::bigint, %s::text, %s::text)", (approval, reason, _text(actor))
    )


def answer(approval: int, text: str, *, actor: Id | None = None) -> Steps[None]:
    """Answers a question that a run asked."""
    yield from write(
        "SELECT harness.answer(%s::bigint, %s::text, %s::text)", (approval, text, _text(actor))
    )


def resolve(
    action: int,
    outcome: Literal["confirmed", "failed", "compensated", "stands"],
    result: object = None,
    *,
    actor: Id | None = None,
) -> Steps[None]:
    """Settles an unknown outcome or a failed compensation."""
    yield from write(
        "SELECT harness.resolve(%s::bigint, %s::text, %s::text, %s::text)",
        (action, outcome, _json(result), _text(actor)),
    )


def send(run: int, message: str, attachments: Sequence[int] | None = None) -> Steps[bool]:
    """Tells a live run that something changed.  False if it has ended."""
    return write(
        "SELECT harness.send(%s::bigint, %s::text, %s::bigint[])",
        (run, message, _list(attachments)),
    )


def pause(run: int) -> Steps[bool]:
    """Keeps a run from making further calls.  False if it has ended."""
    return write("SELECT harness.pause(%s::bigint)", (run,))


def resume(run: int, budget: Mapping[str, Any] | None = None) -> Steps[bool]:
    """Lets a paused run go on, with new limits if given.  False if it has ended."""
    return write("SELECT harness.resume(%s::bigint, %s::text)", (run, _json(budget)))


def cancel(run: int, *, compensate: bool | None = None) -> Steps[bool]:
    """Ends a run and its child runs.  False if it had ended."""
    return write("SELECT harness.cancel(%s::bigint, %s::boolean)", (run, compensate))


def retry(run: int, budget: Mapping[str, Any] | None = None) -> Steps[None]:
    """Takes a failed run up where it stopped, with new limits if given."""
    yield from write("SELECT harness.retry(%s::bigint, %s::text)", (run, _json(budget)))


def undo(run: int, actions: Sequence[int] | None = None, *, actor: Id | None = None) -> Steps[int]:
    """Starts a run that takes back an ended run's actions, or some of them, and returns its id."""
    return write(
        "SELECT harness.undo(%s::bigint, %s::bigint[], %s::text)",
        (run, _list(actions), _text(actor)),
    )


def attach(
    content: bytes, media_type: str, name: str | None = None, *, tenant_id: Id | None = None
) -> Steps[int]:
    """Stores an image or a PDF, and returns the id that `attachments` takes."""
    return write(
        "SELECT harness.attach(%b, %s::text, %s::text, %s::text)",
        (content, media_type, name, _text(tenant_id)),
        repeatable=True,
    )


def call_tool(
    tool: str,
    args: Mapping[str, Any] | None = None,
    *,
    agent: str | None = None,
    caller: str | None = None,
    repeat_of: int | None = None,
    **contract: Unpack[CallContract],
) -> Steps[ToolCall]:
    """Calls a tool through the gate, in a serializable transaction that is repeated as needed.

    With an agent, or for a remote tool, it only queues the call.  call_status() waits for that.
    """
    statement = Statement(
        "SELECT harness.call_tool(%s::text, %s::text, %s::text, %s::text, %s::text, %s::bigint)"
        " AS reply",
        (tool, _json(args), _json(contract), agent, caller, repeat_of),
        isolation="SERIALIZABLE" if agent is None else "READ COMMITTED",
    )
    repeatable = agent is not None or contract.get("task_id") is not None
    [row] = yield from perform(statement, repeatable=repeatable)
    return ToolCall.from_row(row["reply"])


def call_status(
    run: int,
    timeout: Duration = 0,
    *,
    agent: str | None = None,
    caller: str | None = None,
    **contract: Unpack[CallContract],
) -> Steps[ToolCall]:
    """Returns a call as it stands, once it is no longer under way or the time is up.

    Give the agent, the caller and the contract with which the call was made.
    """
    deadline = time.monotonic() + _seconds(timeout)
    while True:
        [row] = yield from read(
            "SELECT harness.call_status(%s::bigint, %s::text, %s::text, %s::text) AS reply",
            (run, _json(contract), agent, caller),
        )
        call = ToolCall.from_row(row["reply"])
        seconds = min(deadline - time.monotonic(), LONGEST_STATEMENT_SECONDS)
        if seconds <= 0 or not call.is_under_way:
            return call
        yield from read(
            "SELECT id FROM harness.wait(%s::bigint, %s)", (run, timedelta(seconds=seconds))
        )


def list_tools(agent: str, **contract: Unpack[CallContract]) -> Steps[Row]:
    """Returns the "tools" and the "constraints" that a loop of your own has under an agent."""
    [row] = yield from read(
        "SELECT harness.list_tools(%s::text, %s::text) AS listed", (agent, _json(contract))
    )
    return dict(row["listed"])


def query(sql: LiteralString, parameters: Parameters | None = None) -> Steps[list[Row]]:
    """Reads the record with SQL of your own, and returns dicts.  It may be sent twice."""
    return read(sql, parameters)
