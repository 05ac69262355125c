"""Reads what people type into forms."""

import json
import math
from datetime import date
from typing import Any

from flask import request

from facegraph.errors import InvalidInput


def typed(field: str) -> str:
    """Browsers send each line break as two characters."""
    return request.values.get(field, "").replace("\r\n", "\n").strip()


def number(field: str, label: str) -> float | None:
    if not (text := typed(field)):
        return None
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InvalidInput(f"{label} must be a number, but this is {text!r:.40}.")
    return value


def whole(field: str, label: str) -> int | None:
    value = number(field, label)
    if value is not None and not (value.is_integer() and 0 <= value < 2**31):
        raise InvalidInput(f"{label} must be a whole number from 0 to {2**31 - 1:,}, but this is {value:g}.")
    return None if value is None else int(value)


def as_json(text: str, label: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{label} must be JSON: {error}.") from error


def calendar_day(field: str, label: str) -> date | None:
    try:
        return date.fromisoformat(text) if (text := typed(field)) else None
    except ValueError as error:
        raise InvalidInput(f"{label} must be a date such as 2024-03-04, but this is {typed(field)!r:.40}.") from error
