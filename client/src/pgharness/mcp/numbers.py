"""Carries numbers through the SDK unchanged.

The SDK reads a number with a fraction as a float, which would round an amount of 18 digits on its
way to a tool.  So such a number travels inside the SDK as a marked string.  Both functions take
and return the text of JSON.
"""

import re
import secrets
from decimal import Decimal, InvalidOperation

_MARK = secrets.token_hex(16)
_NUMBER = r"-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?"

# A string that never ends is taken whole, so that no part of the text is searched twice.
_TOKEN = re.compile(rf'"(?:[^"\\]++|\\.)*+"?|({_NUMBER})', re.DOTALL)
_MARKED = re.compile(rf'"{_MARK}({_NUMBER})"')


def _survives(number: str) -> bool:
    if number.lstrip("-").isdigit():
        return True
    try:
        return Decimal(number) == Decimal(repr(float(number)))
    except InvalidOperation:
        return False


def protect(text: str) -> str:
    return _TOKEN.sub(
        lambda token: token[0] if not token[1] or _survives(token[1]) else f'"{_MARK}{token[1]}"',
        text,
    )


def restore(text: str) -> str:
    return _MARKED.sub(r"\1", text)
