"""Reads the diff of an approval, and compares an approval with the one that went stale."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from pgharness.console.wording import as_json, shown
from pgharness.records import Row

MEMBERS = {"table", "op", "key", "changes", "may_differ", "hidden", "rows", "more", "clipped"}


def is_row_diff(diff: Any) -> bool:
    """A tool's own preview can be any JSON."""
    return isinstance(diff, list) and all(
        isinstance(entry, dict)
        and entry.keys() <= MEMBERS
        and isinstance(entry.get("table"), str)
        and entry.get("op") in ("insert", "update", "delete")
        and isinstance(entry.get("key", {}), dict)
        and isinstance(entry.get("may_differ", []), list)
        and isinstance(entry.get("rows", 0), int)
        and isinstance(entry.get("more", 0), int)
        and isinstance(entry.get("changes", {}), dict)
        and all(isinstance(c, list) and len(c) == 2 for c in entry.get("changes", {}).values())
        for entry in diff
    )


def count_rows(diff: list[Row]) -> int:
    return sum(entry.get("rows") or entry.get("more") or 1 for entry in diff)


@dataclass
class Difference:
    what: str
    before: str | None
    now: str | None


def _facts_of_rows(diff: list[Row]) -> dict[str, str]:
    facts = {}
    seen: Counter[str] = Counter()
    for entry in diff:
        varying = entry.get("may_differ", [])
        key = [f"{k} {shown(v)}" for k, v in entry.get("key", {}).items() if k not in varying]
        row = f"{entry['table']} ({', '.join(key) or ('new row' if 'key' in entry else 'rows')})"
        seen[row] += 1
        row += f" {seen[row]}" * (seen[row] > 1)
        if not entry.get("changes"):
            facts[row] = f"{entry['op']} of {count_rows([entry])}, not shown"
        for column, (old, new) in entry.get("changes", {}).items():
            if column not in varying:
                facts[f"{row}: {column}"] = {
                    "insert": shown(new),
                    "delete": f"{shown(old)}, deleted",
                }.get(entry["op"], f"{shown(old)} → {shown(new)}")
    return facts


def _facts(approval: Row) -> dict[str, str]:
    """All that the person is shown of what would happen, by name."""
    facts = {"Risk": approval["risk_tier"], "Approver": approval["approver"]}
    if isinstance(approval["args"], dict):
        facts |= {f"Argument {name}": as_json(value) for name, value in approval["args"].items()}
    if is_row_diff(approval["diff"]):
        facts |= _facts_of_rows(approval["diff"])
    elif approval["diff"] is not None:
        facts["Preview"] = shown(approval["diff"])
    return facts


def differences(stale: Row, renewed: Row) -> list[Difference]:
    before, now = _facts(stale), _facts(renewed)
    found = [
        Difference(what, before.get(what), now.get(what))
        for what in before | now
        if before.get(what) != now.get(what)
    ]
    said = renewed["said_since"][len(stale["said_since"]) :]
    found += [Difference("The user wrote", None, text) for text in said]
    if not found and stale["reason"] != renewed["reason"]:
        found.append(Difference("Reason", stale["reason"], renewed["reason"]))
    return found
