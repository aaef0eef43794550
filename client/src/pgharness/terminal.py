"""Text from a model, a tool or a row must not steer the terminal that shows it."""

import re

# Control characters but for tab and newline, and those that reorder a line.
_STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Spells such characters out.  It needs no context, so a text may come in any pieces."""
    return _STEERING.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r", ""))
