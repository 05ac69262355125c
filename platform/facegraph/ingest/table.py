"""Rows with named columns, as every table format gives them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from facegraph.errors import InvalidInput

ABSENT = object()
"""An empty cell of a typed table. It differs from None, which is JSON's null."""


class Row(NamedTuple):
    number: int  # from 1
    names: tuple[str, ...]
    values: Sequence[Any]  # as the format's library gave them; a damaged line may have more or fewer than names
    fault: str | None = None


@dataclass(frozen=True)
class Table:
    rows: Iterator[Row]
    unit: str  # what a row's number counts, such as "line"
    notes: list[str] = field(default_factory=list)
    is_text: bool = False  # every value is a string, whatever it stands for
    has_header: bool = True
    separator: str = ""


def plain(name: str) -> str:
    """A column's name without its spelling, so that "Face ID" and "face_id" are the same."""
    return re.sub(r"[\W_]+", "", name.casefold())


def find_column(names: Sequence[str], wanted: Sequence[str]) -> int | None:
    """The place of the first of the wanted columns that is there."""
    found = [plain(name) for name in names]
    return next((found.index(plain(name)) for name in wanted if plain(name) in found), None)


def refuse_repeats(path: Path, names: Sequence[str], special: Sequence[str]) -> None:
    """Other columns may differ in spelling alone, but it must be clear which one a special column is."""
    meaningful = {plain(name) for name in special}
    seen = set()
    for name in filter(None, names):
        key = plain(name) if plain(name) in meaningful else name
        if key in seen:
            raise InvalidInput(f"{path} has the column {name!r} twice. Remove or rename one.")
        seen.add(key)


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    remedy = "Save it again as UTF-8 (in Excel, choose the type “CSV UTF-8”)."
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            if "\0" in file.read(200):
                raise InvalidInput(f"{path} holds NUL characters, so it is UTF-16 or not text. {remedy}")
            file.seek(0)
            yield file
    except UnicodeError as error:
        raise InvalidInput(f"{path} is not UTF-8 text. {remedy}") from error


def shown(value: object) -> str:
    """A value as a message quotes it."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
