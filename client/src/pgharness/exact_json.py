"""JSON whose numbers stay as they were written.

An amount that passes through a float can change, so a number with a fraction is a Decimal.
"""

import datetime
import json
from collections.abc import Mapping
from decimal import Decimal
from functools import partial
from typing import Any
from uuid import UUID


def _refuse(constant: str) -> None:
    raise ValueError(f"JSON has no number {constant}")


def loads(text: str | bytes) -> Any:
    return json.loads(text, parse_float=Decimal, parse_constant=_refuse)


def dumps(value: object, ensure_ascii: bool = True) -> str:
    """Writes what json.dumps() does, and a Decimal, a UUID, a date or a time."""
    write = partial(dumps, ensure_ascii=ensure_ascii)
    match value:
        case Decimal():
            if not value.is_finite():
                raise ValueError(f"JSON has no number {value}")
            return str(value)
        case Mapping():
            members = (f"{write(str(key))}: {write(member)}" for key, member in value.items())
            return "{" + ", ".join(members) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(write, value)) + "]"
        case datetime.date() | datetime.time():
            return write(value.isoformat())
        case UUID():
            return write(str(value))
        case _:
            return json.dumps(value, allow_nan=False, ensure_ascii=ensure_ascii)
