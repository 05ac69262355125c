"""Checks and conversions of single values that several layers share."""

from datetime import UTC, datetime


def is_unicode(text: str) -> bool:
    """JSON and file names can hold half of a surrogate pair, which nothing can store."""
    return text.isascii() or text.encode(errors="replace").decode() == text


def fits_64_bits(number: int) -> bool:
    """Neo4j, Parquet and GraphML have no wider integer."""
    return -(2**63) <= number < 2**63


def in_utc(moment: datetime) -> datetime:
    """A time that names no zone is in UTC already."""
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
