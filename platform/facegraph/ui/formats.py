"""How values are written on a page."""

import base64
import json
import re
from collections.abc import Callable
from datetime import UTC, datetime

from markupsafe import Markup, escape

from facegraph.store.nodes import local_time
from facegraph.values import Document

_NONE = "–"


def picture(jpeg: bytes) -> Markup:
    """Crops go inside the page: one request and one audit event, where each crop would otherwise need its own."""
    return Markup("data:image/jpeg;base64," + base64.b64encode(jpeg).decode())


def count(number: int | None, noun: str, plural: str | None = None) -> str:
    return f"{number or 0:,} {noun if number == 1 else plural or noun + 's'}"


def share(value: float | None) -> str:
    """Rounded down, since 100% would claim certainty."""
    if value is None:
        return _NONE
    return "<1%" if 0 < value < 0.01 else f"{int(value * 100 + 1e-6)}%"


def day(moment: datetime | None) -> str:
    return _NONE if moment is None else f"{moment.day} {moment:%b %Y}"


def when(moment: datetime | None) -> str:
    if moment is None:
        return _NONE
    moment = moment.astimezone(UTC)
    return f"{day(moment)}, {moment:%H:%M} UTC"


def taken(media: Document) -> str:
    """By the clock where it was taken, with that clock's zone if the source named one."""
    if not media.get("taken_at"):
        return _NONE
    moment = local_time(media["taken_at"], media.get("utc_offset"))
    zone = (moment.tzname() or "").replace("-", "−")
    return f"{day(moment)}, {moment:%H:%M} {zone}".strip()


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 1), 60)
    return f"{minutes:.0f}:{rest:04.1f}"


def file_name(uri: str) -> str:
    return re.split(r"[/\\]", uri.removeprefix("upload:"))[-1] or uri


def called(identity: Document) -> str:
    return identity.get("name") or f"Unnamed {identity['id'][:7]}"


def person(actor: str | None) -> str:
    """The name in an actor such as `token:3f9a1c0b7d2e (case-tool)`."""
    return re.sub(r"^(?:token|user):\S+ \((.*)\)", r"\1", actor or _NONE)


def shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def message(text: str) -> Markup:
    """An error's text, with its `commands` set as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


FILTERS: dict[str, Callable[..., str]] = {
    function.__name__: function
    for function in (picture, share, day, when, taken, clock, file_name, called, person, shown, message)
} | {"counted": count, "grouped": "{:,}".format}
