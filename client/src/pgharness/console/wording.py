"""How values are written on a page.  Each public function is a filter of the templates."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from markupsafe import Markup

from pgharness import exact_json

# What has no shape of its own, or turns the direction of writing, could disguise a value.
# The joiners stay, since many scripts and emoji need them.
UNSEEN = re.compile(
    "[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f"
    "\u2028-\u202e\u2060-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e01ef]"
)

AMBIGUOUS = re.compile(r'|null|true|false|-?[0-9.]+|[\s"[{].*|.*\s', re.DOTALL)

TONES = {
    "good": {"completed", "approved", "resolved", "ok"},
    "bad": {"failed", "rejected", "unresolved", "error", "critical"},
    "busy": {"running", "repairing", "compensating"},
    "plain": {"queued", "cancelled", "skipped", "expired"},
}

UNITS = [("d", 86400), ("h", 3600), ("min", 60)]


def visible(text: str) -> str:
    return UNSEEN.sub(lambda found: f"\\u{{{ord(found[0]):x}}}", text)


def as_json(value: object) -> str:
    return exact_json.dumps(value, ensure_ascii=False)


def shown(value: object) -> str:
    """A value of JSON.  A string has quotes only if it could be taken for another value."""
    if isinstance(value, str):
        return visible(f'"{value}"' if AMBIGUOUS.fullmatch(value) else value)
    return visible(as_json(value))


def words(name: str) -> str:
    return name.replace("_", " ").capitalize()


def tone(status: str) -> str:
    return next((tone for tone, statuses in TONES.items() if status in statuses), "warn")


def number(value: Decimal | int | None) -> str:
    """To the hundredth, but a small amount keeps three digits."""
    if value is None:
        return "–"
    amount = Decimal(value)
    if amount == amount.to_integral_value():
        return f"{amount:,.0f}"
    if abs(amount) >= 1:
        return f"{amount:,.2f}"
    whole, _, fraction = f"{amount:.{2 - amount.adjusted()}f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"


def compact(value: Decimal) -> str:
    for letter, size in (("G", 10**9), ("M", 10**6), ("k", 10**3)):
        if value >= size:
            return f"{(value / size).normalize():f}{letter}"
    return f"{value.normalize():f}"


def period(interval: str) -> str:
    """PostgreSQL's "1 mon" or "01:00:00", to follow the word "every"."""
    spelled = re.sub(r"\bmon(s?)\b", r"month\1", interval).replace("01:00:00", "1 hour")
    return re.sub(r"^1 (\w+)$", r"\1", spelled)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


def duration(time: timedelta | None) -> str:
    if time is None:
        return "–"
    seconds = abs(time.total_seconds())
    for unit, size in UNITS:
        if seconds >= size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"


def when(moment: datetime) -> Markup:
    moment = moment.astimezone(UTC)
    since = datetime.now(UTC) - moment
    if abs(since) < timedelta(minutes=1):
        text = "just now" if since > timedelta(seconds=-5) else "in a moment"
    elif abs(since) > timedelta(days=30):
        text = f"{moment.day} {moment:%b %Y}"
    else:
        text = f"{duration(since)} ago" if since > timedelta() else f"in {duration(since)}"
    return Markup('<time datetime="{}" title="{}">{}</time>').format(
        moment.isoformat(timespec="seconds"), f"{moment:%Y-%m-%d %H:%M:%S} UTC", text
    )


FILTERS = (visible, as_json, shown, words, tone, number, compact, period, counted, duration, when)
