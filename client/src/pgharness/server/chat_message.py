"""A run as the assistant's message, in the UI message stream of Vercel's AI SDK.

A message is a list of parts, in steps.  The stream can add or update a part, and "reset-step"
removes all those of the last step.  So text, which can be withdrawn, has a step to itself.
"""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, TypeAlias

from pgharness.client import AsyncClient
from pgharness.records import ENDED, Event, Row

Chunk: TypeAlias = dict[str, Any]

TEXT_ID = "answer"
OPEN = ("intended", "attempted", "unknown")
WAITING = ("waiting_for_approval", "waiting_for_input")

# The calls that the model made, among those named; and those that the user is asked about, also
# in child runs.  The user's are the confirmations and questions, and the rest are an approver's.
#
# The page is not sent a result that a guard keeps from the model.  Nor is it sent any if the
# answer has criteria, since a result may hold the very thing that they keep from the user.
CALLS = """
WITH RECURSIVE family (id) AS (
    SELECT %(run)s::bigint
    UNION ALL SELECT r.id FROM harness.runs r JOIN family f ON r.parent_id = f.id),
asked AS (
    SELECT DISTINCT ON (action_id) * FROM harness.approvals
    WHERE run_id = ANY (ARRAY(TABLE family))
      AND (kind = 'question' OR (kind = 'action' AND risk_tier = 'medium'))
    ORDER BY action_id, id DESC)
SELECT a.id, a.tool, a.args, a.status, a.reason_code,
       CASE WHEN a.run_id = r.id AND c.detail -> 'withheld' IS NULL
             AND COALESCE(r.contract -> 'success_criteria', '[]') = '[]'
            THEN a.result END AS result,
       q.id AS ask_id, q.kind AS ask_kind, q.status AS ask_status, q.reason AS ask_reason, q.diff
FROM harness.actions a
JOIN harness.call c USING (id)
JOIN harness.runs r ON r.id = %(run)s::bigint
LEFT JOIN asked q ON q.action_id = a.id
WHERE a.run_id = ANY (ARRAY(TABLE family))
  AND (q.id IS NOT NULL
       OR (a.run_id = r.id AND a.purpose = 'act'
           AND (%(ids)s::bigint[] IS NULL OR a.id = ANY (%(ids)s::bigint[]))))
ORDER BY a.id
"""


async def read_calls(client: AsyncClient, run: int, ids: list[int] | None = None) -> list[Row]:
    return await client.query(CALLS, {"run": run, "ids": ids})


async def annotate(client: AsyncClient, events: list[Event]) -> None:
    """Gives each run's last event the present state of the calls that its events concern."""
    by_run: dict[int, list[Event]] = {}
    for event in events:
        if event.run_status or event.type.startswith(("action.", "approval.")):
            by_run.setdefault(event.run_id, []).append(event)
    for run, own in by_run.items():
        ids = [event.data["action_id"] for event in own if "action_id" in event.data]
        # No event says that a guard has let a result pass, so the end looks at them all.
        has_ended = any(event.run_status in ENDED for event in own)
        own[-1].data["calls"] = await read_calls(client, run, None if has_ended else ids)


def _for_javascript(value: Any) -> Any:
    """A number that JSON.parse() would change goes as a string."""
    match value:
        case dict():
            return {key: _for_javascript(member) for key, member in value.items()}
        case list():
            return [_for_javascript(element) for element in value]
        case int() | Decimal() if not isinstance(value, bool):
            survives = -(2**53) < value < 2**53 and Decimal(repr(float(value))) == value
            return value if survives else str(value)
        case _:
            return value


def _is_asked(call: Row) -> bool:
    return bool(call["ask_status"] == "pending")


def tool_part(call: Row) -> Chunk:
    """The call as a part of a message."""
    part = {
        "type": f"tool-{call['tool']}",
        "toolCallId": str(call["id"]),
        "input": _for_javascript(call["args"]),
        # Otherwise the page would take the call for its own to make, as a question indeed is.
        "providerExecuted": not (call["ask_kind"] == "question" and call["status"] in OPEN),
        "state": "input-available",
    }
    if call["ask_kind"] == "action" and call["ask_status"] in ("pending", "approved", "rejected"):
        approval = {
            "id": str(call["ask_id"]),
            "descriptor": {"diff": _for_javascript(call["diff"])},
        }
        if call["ask_reason"]:
            approval["requestReason"] = call["ask_reason"]
        if _is_asked(call):
            return part | {"state": "approval-requested", "approval": approval}
        approval["approved"] = call["ask_status"] == "approved"
        state = "approval-responded" if approval["approved"] else "output-denied"
        part |= {"state": state, "approval": approval}

    if call["status"] in OPEN or part["state"] == "output-denied":
        return part
    if call["status"] == "confirmed":
        return part | {"state": "output-available", "output": _for_javascript(call["result"])}
    # The reason may name a budget or quote a guard's error, which is not for the user.
    cause = call["reason_code"] if call["reason_code"] != call["status"] else None
    error = call["status"] + (f": {cause}" if cause else "")
    return part | {"state": "output-error", "errorText": error}


def _changes(old: Chunk | None, new: Chunk) -> Iterator[Chunk]:
    """The chunks that turn one state of a tool's part into another."""
    call = {"toolCallId": new["toolCallId"]}
    executed = {"providerExecuted": new["providerExecuted"]}
    if old is None:
        name = new["type"].removeprefix("tool-")
        start = {"type": "tool-input-available", "toolName": name, "input": new["input"]}
        yield start | call | executed

    approval, earlier = new.get("approval"), (old or {}).get("approval") or {}
    if approval:
        approval_id = {"approvalId": approval["id"]}
        is_new = approval["id"] != earlier.get("id")
        if is_new:
            yield {
                "type": "tool-approval-request",
                "approvalDescriptor": approval["descriptor"],
                **({"reason": approval["requestReason"]} if "requestReason" in approval else {}),
            } | (call | approval_id)
        if "approved" in approval and (is_new or approval["approved"] != earlier.get("approved")):
            yield {"type": "tool-approval-response", "approved": approval["approved"]} | approval_id

    outcome = {key: new[key] for key in ("output", "errorText") if key in new}
    is_same = old and all(old.get(key) == new[key] for key in ("state", *executed, *outcome))
    if new["state"].startswith("output-") and not is_same:
        yield {"type": f"tool-{new['state']}"} | call | executed | outcome


def _holds_up_reply(call: Row) -> bool:
    """The SDK sends the user's reply only if the last step has nothing else that is open."""
    return call["status"] in OPEN and not _is_asked(call)


def parts(calls: list[Row], answer: str | None) -> list[Chunk]:
    """The parts of a message that is not streamed."""
    if any(map(_is_asked, calls)):
        calls = [call for call in calls if not _holds_up_reply(call)]
    step = {"type": "step-start"}
    text = [step, {"type": "text", "text": answer, "state": "done"}] if answer else []
    return ([step, *map(tool_part, calls)] if calls else []) + text


def message_id(run: int) -> str:
    return f"run-{run}"


def metadata(run: int, status: str, reason_code: str | None) -> Chunk:
    return {"runId": str(run), "status": status, "reasonCode": reason_code}


class Message:
    """Keeps a page's copy of one run's message up to date."""

    def __init__(self, run: int, parts: Iterable[Chunk] = (), decided: Iterable[int] = ()) -> None:
        """`parts` is what the page has already; `decided`, what its user has just decided."""
        self.run = run
        self.is_over = False
        self._status = metadata(run, "queued", None)
        self._sent_status: Chunk | None = None
        self._calls: dict[int, Row] = {}
        self._decided = set(decided)
        self._text = ""

        self._sent_text = ""
        self._sent_parts: dict[str, Chunk] = {}
        self._last_step: list[str] | None = None  # its tools' parts; None before the first
        for part in parts:
            if part["type"] == "step-start":
                self._last_step = []
            elif part["type"].startswith("tool-"):
                self._sent_parts[part["toolCallId"]] = part
                self._last_step = [*(self._last_step or ()), part["toolCallId"]]

    @property
    def waits_for_child(self) -> bool:
        return bool(self._status["reasonCode"] == "child")

    def take_calls(self, calls: list[Row]) -> None:
        self._calls |= {call["id"]: call for call in calls}

    def take_events(self, events: list[Event]) -> None:
        for event in events:
            if event.type == "text.delta":
                self._text += event.data["text"]
            elif event.type == "text.reset":
                self._text = ""
            elif event.run_status:
                self._status = metadata(self.run, event.run_status, event.data.get("reason_code"))
            elif event.type == "run.started":
                self._status = metadata(self.run, "running", None)
            self.take_calls(event.data.get("calls", []))

    def chunks(self) -> Iterator[Chunk]:
        """What the page has yet to be told."""
        if self._sent_status is None:
            yield {"type": "start", "messageId": message_id(self.run)}
        if self._status != self._sent_status:
            self._sent_status = self._status
            yield {"type": "message-metadata", "messageMetadata": self._status}

        status = self._status["status"]
        asks_user = status in WAITING and any(map(self._is_undecided, self._calls.values()))
        yield from self._tool_chunks(asks_user)
        yield from self._text_chunks()
        self.is_over = asks_user or status in ENDED
        if self.is_over:
            yield from self._ending(status)

    def _is_undecided(self, call: Row) -> bool:
        # A decision shows in the record only once the run has read it.
        return _is_asked(call) and call["ask_id"] not in self._decided

    def _tool_chunks(self, asks_user: bool) -> Iterator[Chunk]:
        if asks_user and self._last_step:
            yield from self._empty_last_step()
        for _, call in sorted(self._calls.items()):
            call_id = str(call["id"])
            old = self._sent_parts.get(call_id)
            if asks_user and _holds_up_reply(call):
                continue
            # A request comes with the end of the stream, since only then can the page reply.
            if _is_asked(call) and not (asks_user and self._is_undecided(call)):
                if old or asks_user:
                    continue
                call = call | {"ask_kind": None}

            if old is None:
                yield from self._withdraw_text()
                if self._last_step is None:
                    yield {"type": "start-step"}
                self._last_step = [*(self._last_step or ()), call_id]
            self._sent_parts[call_id] = tool_part(call)
            yield from _changes(old, self._sent_parts[call_id])

    def _empty_last_step(self) -> Iterator[Chunk]:
        """Those of its parts that are to stay are then sent as new."""
        yield {"type": "reset-step"}
        for call_id in self._last_step or ():
            self._sent_parts.pop(call_id, None)
        self._last_step = []

    def _withdraw_text(self) -> Iterator[Chunk]:
        if self._sent_text:
            self._sent_text = ""
            yield {"type": "reset-step"}

    def _text_chunks(self) -> Iterator[Chunk]:
        if not self._text.startswith(self._sent_text):
            yield from self._withdraw_text()
        if self._text == self._sent_text:
            return
        if not self._sent_text:
            if self._last_step != []:
                self._last_step = []
                yield {"type": "start-step"}
            yield {"type": "text-start", "id": TEXT_ID}
        yield {"type": "text-delta", "id": TEXT_ID, "delta": self._text[len(self._sent_text) :]}
        self._sent_text = self._text

    def _ending(self, status: str) -> Iterator[Chunk]:
        if status != "completed":
            yield from self._withdraw_text()
        elif self._sent_text:
            yield {"type": "text-end", "id": TEXT_ID}

        if status == "failed":
            # The reason may quote the provider or name a budget, which is not for the user.
            yield {"type": "error", "errorText": f"The run failed: {self._status['reasonCode']}."}
        elif status == "cancelled":
            yield {"type": "abort", "reason": self._status["reasonCode"] or status}
        else:
            yield {"type": "finish", "finishReason": "stop" if status in ENDED else "tool-calls"}
