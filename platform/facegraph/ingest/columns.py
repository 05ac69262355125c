"""Reads the small files that come beside embeddings: a value on each line, or a table with a few columns."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from facegraph.errors import InvalidInput
from facegraph.ingest import formats
from facegraph.ingest.arrays import array_values, load_array
from facegraph.ingest.cells import text_id
from facegraph.ingest.exported import id_from_cell
from facegraph.ingest.table import ABSENT, find_column, open_text, plain, refuse_repeats, shown

_TITLE_LINES = 5


@dataclass(frozen=True)
class Columns:
    path: Path
    values: dict[str, list[object]]  # by name; without a header the names are "1", "2", ...
    is_text: bool
    has_header: bool

    def find(self, wanted: Sequence[str]) -> str | None:
        place = find_column(list(self.values), wanted)
        return None if place is None else list(self.values)[place]

    def text(self, name: str) -> list[str]:
        """A column of ids or labels."""
        ours = [plain(column) for column in self.values][:2] == ["faceid", "identityid"]
        try:
            return [id_from_cell(value, is_text=self.is_text, is_export=ours) for value in self.values[name]]
        except ValueError as error:
            raise InvalidInput(f"{self.path}, column {name!r}: {error}. Correct the file.") from error


def read_columns(path: Path, known: Sequence[str]) -> Columns | None:
    """A table whose header, if any, has one of the known names. None for a file with one value on each line."""
    formats.check_source(path)
    if path.suffix.lower() == ".npy":
        return None
    table = formats.read_table(path, lambda cells: len(cells) > 1 and find_column(cells, known) is not None)
    rows = list(table.rows)
    faulty = next((row for row in rows if row.fault), None)
    if not table.has_header and (faulty or not rows or len(rows[0].names) < 2):
        return None
    if faulty:
        raise InvalidInput(f"{path}, {table.unit} {faulty.number}: {faulty.fault}. Correct it.")
    if not rows:
        raise InvalidInput(f"{path} has no rows. Give one row for each face.")
    refuse_repeats(path, rows[0].names, known)
    values: dict[str, list[object]] = defaultdict(lambda: [None] * len(rows))
    for index, row in enumerate(rows):
        for name, value in zip(row.names, row.values, strict=True):
            values[name][index] = None if value is ABSENT else value
    return Columns(path, dict(values), table.is_text, table.has_header)


def read_list(path: Path, headers: Sequence[str]) -> list[str]:
    """Each line's value, blank ones included, from below the header if there is one."""
    if path.suffix.lower() == ".npy":
        return array_values(path, load_array(path))
    with open_text(path) as file:
        # A spreadsheet quotes some values, and may end each line with the separators of empty columns.
        lines = [line.strip().rstrip(",;").strip() for line in file]
    lines = [line[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*"', line) else line for line in lines]
    header = find_column(lines[:_TITLE_LINES], headers)
    try:
        return [text_id(line) for line in lines[0 if header is None else header + 1 :]]
    except ValueError as error:
        raise InvalidInput(f"{path}: {error}. Correct the file.") from error


def wrong_count(path: Path, values: list[str], faces: int, what: str) -> InvalidInput:
    filled = [value for value in values if value]
    blank = f", {len(values) - len(filled):,} of them blank," if len(filled) < len(values) else ""
    title = f" If {shown(filled[0])} is a title or a header, remove it." if len(values) > faces and filled else ""
    return InvalidInput(
        f"{path} has {len(values):,} {what}s{blank} for {faces:,} faces. Give one {what} for each.{title}"
    )
