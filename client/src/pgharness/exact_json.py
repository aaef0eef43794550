"""JSON whose numbers stay as they were written.

An amount that passes through a float can change, so a number with a fraction is a Decimal.
"""

import datetime
import json
import sys
from collections.abc import Mapping
from decimal import Decimal
from typing import Any
from uuid import UUID


def _integer(digits: str) -> int | Decimal:
    # A model can write 1e5000, which jsonb spells out and int() refuses.
    return int(digits) if len(digits) < sys.int_info.str_digits_check_threshold else Decimal(digits)


def loads(text: str | bytes) -> Any:
    return json.loads(text, parse_float=Decimal, parse_int=_integer)


def dumps(value: object) -> str:
    """Writes what json.dumps() does, and a Decimal, a UUID, a date or a time."""
    match value:
        case Decimal():
            if not value.is_finite():
                raise ValueError(f"JSON has no number {value}")
            return str(value)
        case Mapping():
            members = (f"{dumps(str(key))}: {dumps(member)}" for key, member in value.items())
            return "{" + ", ".join(members) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(dumps, value)) + "]"
        case datetime.date() | datetime.time():
            return dumps(value.isoformat())
        case UUID():
            return dumps(str(value))
        case _:
            return json.dumps(value, allow_nan=False, ensure_ascii=False)
