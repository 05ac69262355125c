"""Turns a table's rows into faces."""

import json
from collections import Counter
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facegraph.errors import InvalidInput
from facegraph.ingest import cells, exported
from facegraph.ingest.draft import Draft
from facegraph.ingest.faces import Metadata
from facegraph.ingest.layout import Layout, bare_layout, named_layout
from facegraph.ingest.table import ABSENT, Row, Table, shown
from facegraph.vectors import as_matrix

_NO_EMBEDDING = np.empty(0, np.float32)
_SAMPLE_ROWS = 25
_LAYOUTS_KEPT = 1000  # JSON records may each have keys of their own
_HOW_TO_LAY_OUT = (
    "A table needs a header, with a column `embedding` that holds a list of numbers or with numbered columns such as "
    "e0, e1, e2. If its columns have other names, say with --dimension how many of them are the embedding."
)
_WIDEST_PRINTED_LINE = 63  # in numbers; no face model gives so few


def draft_from_table(path: Path, table: Table, dimension: int | None) -> Draft:
    first_rows = list(islice(table.rows, _SAMPLE_ROWS))
    reader = _RowReader(path, table, dimension, None if table.has_header else bare_layout(first_rows))
    numbers, ids, vectors, metadata, faults = [], [], [], [], {}
    for index, row in enumerate(chain(first_rows, table.rows)):
        try:
            face_id, vector, values = reader.read(row)
        except InvalidInput:
            raise  # about the whole file
        except ValueError as error:
            face_id, vector, values, faults[index] = None, _NO_EMBEDDING, {}, str(error)
        numbers.append(row.number)
        ids.append(face_id)
        vectors.append(vector)
        metadata.append(values)

    def place(index: int) -> str:
        return f"{table.unit} {numbers[index]}"

    if not numbers:
        raise InvalidInput(f"{path} holds no faces. Give a file with one row for each face.")
    if len(faults) == len(numbers):
        remedy = "Correct the file." if reader.notes else _HOW_TO_LAY_OUT
        raise InvalidInput(f"No row of {path} can be read. In {place(0)}, {faults[0]}. {remedy}")
    notes = table.notes + reader.notes + ["Numbers have decimal commas."] * reader.decimal_commas
    if table.is_text and not reader.is_export:
        notes += _give_types(metadata, reader.decimal_commas or table.separator == ";")
    matrix = _stacked(vectors, faults, dimension)
    if dimension is None and (torn := _signs_of_misreading(matrix, faults, table.has_header)):
        raise InvalidInput(
            f"{path}, {place(torn[0])}: {faults[torn[0]]}. With {len(torn):,} of {len(matrix):,} rows unreadable, the "
            f"rest may be misread too. Correct the file or, if a face does have {matrix.shape[1]:,} values, leave bad "
            f"rows out with --dimension {matrix.shape[1]} --skip-invalid."
        )
    if table.is_text and _ends_with_totals(matrix):
        faults[len(matrix) - 1] = "it holds the totals of the rows above, not a face"
    _name_index(metadata, reader.is_export)
    has_ids = any(face_id is not None for face_id in ids)
    return Draft(
        embeddings=matrix,
        place=place,
        ids=[face_id or "" for face_id in ids] if has_ids else None,
        metadata=metadata if any(metadata) else None,
        faults=faults,
        notes=notes,
        named_dimensions=reader.named_dimensions,
    )


class _RowReader:
    def __init__(self, path: Path, table: Table, dimension: int | None, bare: Layout | None) -> None:
        self._path, self._table, self._dimension, self._bare = path, table, dimension, bare
        self._layouts: dict[tuple[str, ...], Layout] = {}
        self.notes: list[str] = []
        self.is_export = self.decimal_commas = self.named_dimensions = False

    def read(self, row: Row) -> tuple[str | None, NDArray[np.float32], Metadata]:
        if row.fault:
            raise ValueError(row.fault)
        layout = self._layouts.get(row.names) or self._new_layout(row)
        if layout is self._bare and any(cell.strip() for cell in row.values[layout.width :]):
            raise ValueError("it has more values than the other rows")
        values = [None if value is ABSENT else value for value in row.values] if not self._table.is_text else row.values
        if layout.embedding is not None:
            vector = cells.embedding(values[layout.embedding])
        else:
            vector = cells.numbers([values[place] for place in layout.dimensions])
            if self._table.is_text and not self.decimal_commas:
                self.decimal_commas = "," in row.values[layout.dimensions[0]]
        face_id = None
        if layout.id is not None:
            face_id = exported.id_from_cell(values[layout.id], is_text=self._table.is_text, is_export=layout.is_export)
        return face_id, vector, self._metadata(row, layout)

    def _new_layout(self, row: Row) -> Layout:
        table = self._table
        layout = named_layout(self._path, row, self._dimension, table.is_text) if table.has_header else self._bare
        if layout is None:
            found = row.names if table.has_header else row.values
            raise ValueError(f"{cells.NO_EMBEDDING} among {shown(list(found))}")
        if len(self._layouts) < _LAYOUTS_KEPT:
            self._layouts[row.names] = layout
        if not self.notes:
            self.notes, self.is_export = layout.describe(row.names), layout.is_export
            self.named_dimensions = (
                layout.embedding is not None or not row.names[layout.dimensions[0]].strip().isdigit()
            )
        return layout

    def _metadata(self, row: Row, layout: Layout) -> Metadata:
        found: Metadata = {}
        for place, key in layout.metadata.items():
            value = row.values[place]
            if self._table.is_text and value.strip():
                resaved = self._table.separator == ";"  # by a spreadsheet that has decimal commas
                found[key] = exported.from_cell(value, resaved) if layout.is_export else _Text(value.strip())
            elif not self._table.is_text and value is not ABSENT:
                found[key] = cells.json_value(value)
        if layout.nested is not None:
            nested = _nested(row.values[layout.nested])
            if not layout.is_export and (both := [key for key in nested if key in found]):
                raise ValueError(f"{both[0]!r} is both a column and a key of its metadata")
            found |= nested
        return found


class _Text(str):
    """A cell whose type is not known until its whole column has been read."""


def _nested(value: object) -> Metadata:
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value.strip() or "null")
    if value is None or value is ABSENT:
        return {}
    fields = value if isinstance(value, dict) else {"metadata": value}
    return {str(key): cells.json_value(item, depth=1) for key, item in fields.items()}


def _give_types(metadata: list[Metadata], decimal_commas: bool) -> list[str]:
    """Gives a note for each column that stays text although some of it looks like numbers."""
    notes = []
    for key in sorted({key for values in metadata for key, value in values.items() if isinstance(value, _Text)}):
        rows = [values for values in metadata if isinstance(values.get(key), _Text)]
        typed = cells.typed_column([str(values[key]) for values in rows], decimal_commas)
        for values, value in zip(rows, typed, strict=True):
            values[key] = value
        texts = [value for value in typed if isinstance(value, str)]
        if texts and sum(map(cells.is_number, texts)) > len(texts) / 2:
            odd = next((text for text in texts if cells.typed_column([text], decimal_commas) == [text]), texts[0])
            notes.append(f"The column {key!r} is kept as text, since {shown(odd)} is not plainly a number.")
    return notes


def _signs_of_misreading(matrix: NDArray[np.float32], faults: dict[int, str], has_header: bool) -> list[int]:
    """The unreadable rows, if they are half of those that hold anything, or the rest may be pieces of wrapped lines."""
    unreadable = sorted(row for row, fault in faults.items() if not fault.startswith(cells.NO_EMBEDDING))
    may_be_pieces = not has_header and matrix.shape[1] <= _WIDEST_PRINTED_LINE
    return unreadable if may_be_pieces or len(unreadable) >= len(matrix) - len(faults) else []


def _ends_with_totals(matrix: NDArray[np.float32]) -> bool:
    """Among a few rows, or rows of whole numbers, a sum may be chance."""
    last = matrix[-1]
    if len(matrix) < 5 or (last == last.round()).all():
        return False
    with np.errstate(invalid="ignore"):
        return bool(np.abs(matrix[:-1].sum(axis=0, dtype=np.float64) - last).max() < 1e-3 * np.abs(last).max())


def _name_index(metadata: list[Metadata], is_export: bool) -> None:
    """An unnamed index that only counts the rows says nothing. Any other is kept."""
    if is_export:
        return
    indexes = [(row, values.pop(""), values) for row, values in enumerate(metadata) if "" in values]
    if not any(all(str(index) == str(first + row) for row, index, _ in indexes) for first in (0, 1)):
        for _, index, values in indexes:
            values["unnamed_index" if "index" in values else "index"] = index


def _stacked(vectors: list[NDArray[np.float32]], faults: dict[int, str], dimension: int | None) -> NDArray[np.float32]:
    """Rows of another length than most join the faults."""
    lengths = Counter(len(vector) for index, vector in enumerate(vectors) if index not in faults)
    length = dimension if dimension and dimension in lengths else lengths.most_common(1)[0][0]
    as_matrix(np.empty((0, length)))  # refuses an absurd length before memory is taken for it
    matrix = np.zeros((len(vectors), length), np.float32)
    for index, vector in enumerate(vectors):
        if len(vector) == length:
            matrix[index] = vector
        else:
            faults.setdefault(index, f"its embedding has {len(vector):,} values where the others have {length:,}")
    return matrix
