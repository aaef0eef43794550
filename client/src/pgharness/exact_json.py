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

MOST_ZEROS = 100  # that are written out in place of an exponent


def _refuse(constant: str) -> None:
    raise ValueError(f"JSON has no number {constant}")


def _integer(digits: str) -> int | Decimal:
    """Python refuses to read an int of more than some thousand digits, which PostgreSQL stores."""
    try:
        return int(digits)
    except ValueError:
        return Decimal(digits)


def loads(text: str | bytes) -> Any:
    return json.loads(text, parse_float=Decimal, parse_int=_integer, parse_constant=_refuse)


def dumps(value: object, ensure_ascii: bool = True) -> str:
    """Writes what json.dumps() does, and a Decimal, a UUID, a date or a time."""
    write = partial(dumps, ensure_ascii=ensure_ascii)
    match value:
        case Decimal():
            if not value.is_finite():
                raise ValueError(f"JSON has no number {value}")
            # str() would write 0.00000000 as 0E-8.
            return f"{value:f}" if abs(value.adjusted()) <= MOST_ZEROS else str(value)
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
