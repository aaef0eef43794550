"""What the library takes and returns.  The extension's manual explains each field."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, Self, TypeAlias, TypedDict
from uuid import UUID

Id: TypeAlias = str | int | UUID
Row: TypeAlias = dict[str, Any]

ENDED = frozenset({"completed", "failed", "cancelled"})
NEEDS_PERSON = frozenset({"waiting_for_approval", "waiting_for_input", "unresolved", "paused"})


class CallContract(TypedDict, total=False):
    """The keys of a contract that apply to call_tool()."""

    task_id: Id | None
    tenant_id: Id | None
    user_id: Id | None
    user_goal: str | None
    input: Any
    allowed_tools: Sequence[str] | None
    forbidden_actions: Sequence[str] | None
    allowed_data_sources: Sequence[str] | None
    budget: Mapping[str, Any] | None
    on_budget: Literal["fail", "pause", "wait"] | None
    priority: int | None
    traceparent: str | None
    dry_run: bool | None


class Contract(CallContract, total=False):
    """The keys of a run's contract.  The database checks them, and takes None as absent."""

    thread_id: Id | None
    history: Sequence[Mapping[str, Any]] | None
    attachments: Sequence[int] | None
    constraints: Sequence[str] | None
    output_format: str | None
    output_schema: Mapping[str, Any] | None
    success_criteria: Sequence[str | Mapping[str, Any]] | None
    plan: Literal["auto"] | Sequence[Mapping[str, Any]] | None
    plan_criteria: Sequence[str | Mapping[str, Any]] | None
    approve_plan: bool | None
    critique: Literal["none", "answer", "actions"] | None
    context: Sequence[Mapping[str, Any]] | None
    on_stuck: Literal["fail", "ask"] | None
    on_failure: Literal["compensate", "keep", "keep_confirmed"] | None
    continues: int | None
    start_at: datetime | str | None


@dataclass(frozen=True)
class Record:
    @classmethod
    def from_row(cls, row: Row) -> Self:
        """Passes over the columns that a later extension adds."""
        return cls(**{field.name: row[field.name] for field in fields(cls) if field.name in row})


@dataclass(frozen=True)
class Run(Record):
    """A row of harness.runs, as it was when it was read."""

    id: int
    agent: str | None
    goal: str | None
    status: str
    reason_code: str | None
    reason: str | None
    answer: str | None
    output: Any
    last_answer: str | None
    verified: bool
    unmade: list[dict[str, Any]] | None
    tenant_id: str | None
    user_id: str | None
    task_id: str | None
    thread_id: str | None
    dry_run: bool
    tokens: int
    cost: Decimal | None
    tool_calls: int
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def ended(self) -> bool:
        return self.status in ENDED

    @property
    def needs_person(self) -> bool:
        """Whether it waits for a decision, an answer, resolve() or resume()."""
        return self.status in NEEDS_PERSON


@dataclass(frozen=True)
class Approval(Record):
    """A row of harness.approvals: something that a run asks of a person."""

    id: int
    run_id: int
    action_id: int | None
    kind: str
    status: str
    risk_tier: str | None
    approver: str | None
    requested_action: str | None
    args: Any
    reason: str | None
    diff: Any
    said_since: list[str]
    created_at: datetime
    expires_at: datetime | None

    @property
    def is_question(self) -> bool:
        """Whether it takes answer() instead of approve()."""
        return self.kind in ("question", "stuck")


@dataclass(frozen=True)
class Event(Record):
    """A row of harness.follow(): an event of a run, "text.delta" or "text.reset"."""

    run_id: int
    cursor: str
    type: str
    data: dict[str, Any]

    @property
    def run_status(self) -> str | None:
        """The run's new status, if this event changed it."""
        return self.data.get("status") if self.type.startswith("run.") else None


@dataclass(frozen=True)
class ToolCall(Record):
    """What harness.call_tool() returned.  The tool ran only if the status is "confirmed"."""

    run_id: int
    status: str
    result: Any
    reason_code: str | None
    reason: str | None
    approval_id: int | None

    # Only of a call under an agent's rules.  "text" is all that a model should be told.
    text: str | None = None
    is_error: bool = False
    diff: Any = None
    attachments: Sequence[int] = ()
    repeated: bool = False

    @property
    def is_under_way(self) -> bool:
        """Whether the workers are at it, as opposed to waiting for a person or a budget."""
        is_next = self.status == "queued" and self.reason_code is None
        return is_next or self.status in ("running", "compensating")

    @property
    def ended(self) -> bool:
        return not (self.is_under_way or self.status == "queued" or self.status in NEEDS_PERSON)
