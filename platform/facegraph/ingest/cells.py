"""What a table's single values stand for. A function here raises ValueError with the reason why one is unfit."""

import base64
import math
import re
from collections.abc import Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from typing import TypeGuard
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from facegraph.ingest.table import shown
from facegraph.limits import MAX_NESTING
from facegraph.values import Json

_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?|[-+]?(nan|inf|infinity)", re.IGNORECASE)
# Leading zeros and long runs of digits belong to codes, such as 007 or a card's number.
_WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,17})")
_FRACTION = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+([eE][-+]?[0-9]{1,2})?|[eE][-+][0-9]{1,2})")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = re.compile(r"(-?)([1-9][0-9]{0,2}([.,\s])[0-9]{3}(?:\3[0-9]{3})*)((?!\3)[.,][0-9]+)")  # 1,234.5 or 1 234,5
_MISSING = frozenset(["nan", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n"])
_WRAPPED_NUMBER = re.compile(r"(?:np\.float\d+|array|tensor)\(([-+.\w]++)(?:, \w+=[^()]*+)?\)|'([^']*+)'")
# One pair of brackets round the numbers, perhaps within more, or within a call such as tensor([...], device='cpu').
_WRAPPED_LIST = re.compile(
    r"(?:[\[<]?[A-Za-z][^\[]{0,80}?)?[\[{(][\s\[(]*+([^\[\]{}()]*+)[\]})][\s\])]*+(?:,\s+\w+=[^\[]*)?"
)
NO_EMBEDDING = "it has no embedding"


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text.strip()))


def numbers(values: Sequence[object] | NDArray[np.generic]) -> NDArray[np.float32]:
    try:
        with np.errstate(over="ignore"):  # reported later, as an infinite value
            vector = np.array(values, np.float32)
    except (ValueError, TypeError, OverflowError):
        vector = _spelled_numbers(values)
    if vector.ndim == 2 and len(vector) == 1:  # a batch of one, as many models give
        vector = vector[0]
    if vector.ndim != 1:
        raise ValueError("its embedding is not a flat list of numbers")
    return vector


def _spelled_numbers(values: Sequence[object] | NDArray[np.generic]) -> NDArray[np.float32]:
    if all(value == "" for value in values):
        raise ValueError(NO_EMBEDDING)
    for value in values:
        if not (is_number(value) if isinstance(value, str) else isinstance(value, float | int) and abs(value) < 1e38):
            blank = isinstance(value, str) and not value.strip()
            raise ValueError("its embedding has an empty value" if blank else f"{shown(value)} is not a number")
    text = "|".join(map(str, values)).replace("−", "-")
    if "," in text and "." in text:
        raise ValueError("its numbers mix decimal commas and points")
    with np.errstate(over="ignore"):
        return np.array(text.replace(",", ".").split("|"), np.float32)


def is_keyed_vector(value: object) -> TypeGuard[dict[str, float]]:
    """What JavaScript's JSON.stringify makes of a Float32Array: {"0": 0.1, "1": 0.2}."""
    return isinstance(value, dict) and all(isinstance(value.get(str(n)), float | int) for n in range(len(value) or 1))


def embedding(value: object) -> NDArray[np.float32]:
    """A list of numbers, or the text that a program prints for one."""
    if isinstance(value, str):
        value = _printed_numbers(value.strip().replace("\r", " ").replace("\n", " "))
    elif is_keyed_vector(value):
        value = [value[str(place)] for place in range(len(value))]
    if not isinstance(value, list | np.ndarray | None):
        raise ValueError(f"its embedding is {shown(value)}, not a list of numbers")
    if value is None or not len(value):
        raise ValueError(NO_EMBEDDING)
    return numbers(value)


def _printed_numbers(text: str) -> list[str]:
    if "..." in text or "…" in text:
        raise ValueError("its embedding was cut short with “...” when it was printed (save `embedding.tolist()`)")
    if "(" in text or "'" in text:
        text = _WRAPPED_NUMBER.sub(r"\1\2", text)
    if wrapped := _WRAPPED_LIST.fullmatch(text):
        text = wrapped[1].strip()
    elif sum(map(text.count, "[{(")) > sum(map(text.count, "]})")):
        raise ValueError("its embedding is cut short (a spreadsheet's cell holds only 32,767 characters)")
    # Where the numbers are parted by more than a bare comma, a bare comma can be a decimal one.
    separator = next((mark for mark in (";", "|", ", ", ",") if mark in text), None)
    return [] if text.lower() in _MISSING else text.split(separator)


def identifier(value: object) -> str:
    """An id or a label as text. A table with gaps often holds its whole numbers as floats."""
    value = json_value(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if value is None or (isinstance(value, str | int) and not isinstance(value, bool)):
        return "" if value is None else str(value)
    raise ValueError(f"{shown(value)} is neither text nor a whole number, so it cannot be an id or a label")


def text_id(text: str) -> str:
    """An id as a text file holds it."""
    text = text.strip()
    if guarded := re.fullmatch(r'="(.*)"', text):  # how programs stop Excel from turning 007 into 7
        return guarded[1]
    if re.fullmatch(r"\d[.,]\d+E\+\d\d", text):
        raise ValueError(f"a spreadsheet has rounded the id to {text} (format that column as text)")
    return text


def json_value(value: object, depth: int = 0) -> Json:
    """JSON has no NaN, dates or bytes, so they become null and text."""
    if depth > MAX_NESTING:
        raise ValueError(f"its metadata is nested more than {MAX_NESTING} deep")
    match value:
        case np.generic() | np.ndarray():
            return json_value(value.tolist(), depth)
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case dict():
            return {str(key): json_value(item, depth + 1) for key, item in value.items()}
        case list() | tuple():
            return [json_value(item, depth + 1) for item in value]
        case date() | time():
            return value.isoformat()
        case Decimal():
            return int(value) if value == value.to_integral_value() else float(value)
        case timedelta():
            return value.total_seconds()
        case bytes():
            return base64.b64encode(value).decode()
        case UUID():
            return str(value)
    raise ValueError(f"its metadata holds a value of the type {type(value).__name__}")


def typed_column(texts: list[str], decimal_commas: bool) -> Sequence[Json]:
    """Numbers or booleans if every value of the column is one, or missing. Otherwise the text stays as it is."""
    known = [text for text in texts if text.lower() not in _MISSING]
    if 0 < len(known) < len(texts) and not isinstance((typed := typed_column(known, decimal_commas))[0], str):
        values = iter(typed)
        return [None if text.lower() in _MISSING else next(values) for text in texts]
    if all(text.lower() in ("true", "false") for text in texts):
        return [text.lower() == "true" for text in texts]
    if all(_WHOLE.fullmatch(text) for text in texts):
        return [int(text) for text in texts]
    return _fractions(texts, decimal_commas) or texts


def _fractions(texts: list[str], decimal_commas: bool) -> list[float] | None:
    marked = [text for text in texts if "." in text or "," in text]
    if decimal_commas and marked and all(_THOUSANDS.fullmatch(text) for text in marked):
        return None  # 1.234 and 1,234 may each mean over a thousand
    texts = [
        found[1] + re.sub(r"\D", "", found[2]) + found[4] if (found := _GROUPED.fullmatch(text)) else text
        for text in texts
    ]
    if decimal_commas and not any("." in text for text in texts):
        texts = [text.replace(",", ".") for text in texts]
    if all(_WHOLE.fullmatch(text) or _FRACTION.fullmatch(text) for text in texts):
        return [float(text) for text in texts]
    return None
