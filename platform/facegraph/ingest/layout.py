"""Decides which of a table's columns hold the id, the embedding and the metadata."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from facegraph.errors import InvalidInput
from facegraph.ingest import exported
from facegraph.ingest.cells import is_number
from facegraph.ingest.table import Row, find_column, plain, refuse_repeats

ID_NAMES = ("id", "face_id", "ids", "face_ids")
EMBEDDING_NAMES = (
    "embedding",
    "embeddings",
    "face_embedding",
    "encoding",
    "encodings",
    "face_encoding",
    "vector",
    "descriptor",
    "features",
    "descriptors",
)

_NUMBERED = re.compile(r"(\D*)([0-9]{1,6})(\D*)")
_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__")


@dataclass(frozen=True)
class Layout:
    """Columns by their place."""

    id: int | None
    embedding: int | None  # one column that holds a list,
    dimensions: list[int]  # or else a column for each number
    metadata: dict[int, str]  # with the key that each gets; "" is the unnamed index that pandas and R write
    nested: int | None = None  # an object of further metadata
    is_export: bool = False

    @property
    def width(self) -> int:
        """How many columns the id and the embedding take."""
        return (self.id is not None) + (len(self.dimensions) or 1)

    def describe(self, names: Sequence[str]) -> list[str]:
        if self.embedding is not None:
            notes = [f"Embeddings come from the column {names[self.embedding]!r}."]
        else:
            first, last = names[self.dimensions[0]], names[self.dimensions[-1]]
            notes = [f"Embeddings come from the columns {first!r} to {last!r}."]
        if self.id is not None:
            notes.append(f"Ids come from the column {names[self.id]!r}.")
        if self.is_export:
            notes.append("This is a facegraph export. Its identities, names and scores are not imported.")
        return notes


def is_header(cells: list[str]) -> bool:
    """Whether a line of text names the columns of embeddings."""
    if find_column(cells, EMBEDDING_NAMES) is not None:
        return True
    numeric = [cell for cell in cells if is_number(cell)]
    if numeric:  # pandas names its columns 0, 1, 2, ...
        return len(numeric) > 1 and any(numeric == [str(first + n) for n in range(len(numeric))] for first in (0, 1))
    return sum(map(bool, cells)) > 1 and not any("[" in cell or "{" in cell for cell in cells)


def named_layout(path: Path, row: Row, dimension: int | None, is_text: bool) -> Layout | None:
    """None if no column is named like an embedding or like one of its numbers."""
    names = [name.strip() for name in row.names]
    if is_export := exported.is_export(names):
        names = [exported.undefuse(name) if is_text else name for name in row.names]
    refuse_repeats(path, names, exported.RESULT_COLUMNS if is_export else ID_NAMES + EMBEDDING_NAMES)
    face_id = find_column(names, ["face_id"] if is_export else ID_NAMES)
    nested = find_column(names, ["metadata"])
    embedding = find_column(names, ["embedding"] if is_export else EMBEDDING_NAMES)
    if is_export and embedding is None:
        raise InvalidInput(f"{path} is an export without embeddings, so it cannot be imported. Export it with them.")
    dimensions = [] if embedding is not None else _series(path, names) or _fractions(row, face_id, dimension)
    if embedding is None and not dimensions:
        return None
    taken = {face_id, embedding, nested, *dimensions}
    if is_export:
        taken |= {find_column(names, [column]) for column in exported.RESULT_COLUMNS + exported.LATER_COLUMNS}
    metadata = {place: name for place, name in enumerate(names) if place not in taken}
    if is_export:
        metadata = {place: exported.key_for(name) for place, name in metadata.items()}
    elif unnamed := [place for place, name in metadata.items() if _UNNAMED.fullmatch(name)]:
        metadata |= {place: f"column_{place + 1}" for place in unnamed[1:]} | {unnamed[0]: ""}
    return Layout(face_id, embedding, dimensions, metadata, nested, is_export)


def bare_layout(rows: list[Row]) -> Layout | None:
    """For text without a header. Most rows decide, or one bad value in the first would turn a dimension into ids."""
    layouts = [layout for row in rows if not row.fault and (layout := _bare_layout(row))]
    return max(layouts, key=layouts.count, default=None)


def _bare_layout(row: Row) -> Layout | None:
    """Numbers or one list of them, perhaps after an id."""
    cells = [cell.strip() for cell in row.values]
    while not cells[-1]:
        cells.pop()
    face_id = 0 if len(cells) > 1 and not is_number(cells[0]) else None
    places = list(range(face_id is not None, len(cells)))
    if len(places) == 1 and ("[" in cells[-1] or cells[-1].startswith("{")):
        return Layout(face_id, places[0], [], {})
    if len(places) > 1 and all(is_number(cells[place]) for place in places):
        return Layout(face_id, None, places, {})
    return None


def _series(path: Path, names: list[str]) -> list[int]:
    """The longest run of columns whose names differ only by a number, in the order of those numbers."""
    runs: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    for place, name in enumerate(names):
        if (found := _NUMBERED.fullmatch(name)) and not _UNNAMED.fullmatch(name):
            runs[plain(found[1]), plain(found[3])].append((int(found[2]), place))
    ranked = sorted(runs.values(), key=len, reverse=True)
    if not ranked or len(ranked[0]) < 2:
        return []
    longest, *others = ranked
    if others and len(others[0]) == len(longest):
        raise InvalidInput(
            f"{path} has two runs of numbered columns, from {names[longest[0][1]]!r} and {names[others[0][0][1]]!r}. "
            "Remove or rename the one that is not the embedding."
        )
    longest.sort()
    for expected, (number, place) in enumerate(longest, min(longest[0][0], 1)):
        if number != expected:
            raise InvalidInput(
                f"{path} has the column {names[place]!r} where number {expected} should come. The columns of an "
                "embedding are numbered from 0 or 1, with none missing or repeated."
            )
    return [place for _, place in longest]


def _fractions(row: Row, face_id: int | None, dimension: int | None) -> list[int]:
    """Columns with any names are the embedding only if the user's dimension agrees with their count."""
    places = [
        place
        for place, value in enumerate(row.values)
        if place != face_id and is_number(str(value)) and not str(value).strip(" +-").isdigit()
    ]
    return places if len(places) == dimension else []
