"""Checks and conversions of single values that several layers share."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

Item = TypeVar("Item")

Json = bool | int | float | str | Sequence["Json"] | Mapping[str, "Json"] | None
"""What JSON can hold. The containers are the read-only kinds, so that a list[str] or a dict[str, int] is one too."""
Document = dict[str, Any]
"""A JSON object as a caller sent it, or on its way to one. Inside the product, values have types of their own."""


def is_unicode(text: str) -> bool:
    """JSON and file names can hold half of a surrogate pair, which nothing can store."""
    return text.isascii() or text.encode(errors="replace").decode() == text


def composed(text: str) -> str:
    """An accent may be part of its letter, or follow it. People see no difference, so comparisons go through this."""
    return unicodedata.normalize("NFC", text)


def name_key(name: str) -> str:
    """Names with the same key are one person's."""
    return composed(unicodedata.normalize("NFD", name).casefold())


def fits_64_bits(number: int) -> bool:
    """Neo4j, Parquet and GraphML have no wider integer."""
    return -(2**63) <= number < 2**63


def in_utc(moment: datetime) -> datetime:
    """A time that names no zone is in UTC already."""
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)


def utc_offset(moment: datetime) -> int | None:
    """The minutes by which its own clock is ahead of UTC, or None if it names no zone."""
    return None if (ahead := moment.utcoffset()) is None else round(ahead.total_seconds() / 60)


def chunks(items: Sequence[Item], size: int = 10_000) -> Iterator[list[Item]]:
    for start in range(0, len(items), size):
        yield list(items[start : start + size])
