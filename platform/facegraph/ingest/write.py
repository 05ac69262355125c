"""Writes faces as CSV, Parquet or JSON Lines, in a form that read_faces takes back, or as a workbook."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from facegraph.errors import InvalidInput
from facegraph.ingest import exported
from facegraph.ingest.atomic import check_destination, replacing
from facegraph.ingest.formats import JSON_LINES, PARQUET
from facegraph.ingest.provenance import RECORD_KEY
from facegraph.ingest.sheet import write_sheet
from facegraph.ingest.spool import ColumnTypes, spooled

Rows = Iterator[dict[str, object]]

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_BATCH_ROWS = 8192


def check_output(path: Path | str) -> None:
    """Refuse a path that write_faces would, before any work is done."""
    path = Path(path)
    if path.suffix.lower() not in (*_SEPARATORS, ".xlsx", *PARQUET, *JSON_LINES):
        raise InvalidInput(f"The suffix of {path} does not name a format. Use .csv, .tsv, .xlsx, .parquet or .jsonl.")
    check_destination(path)


def write_faces(
    path: Path | str, columns: Sequence[str], rows: Iterable[Mapping[str, object]], record: object = None
) -> None:
    """Stream `rows` into the format that the suffix names. The file appears whole or not at all.

    The column "metadata" holds a dict of JSON values, which CSV and Parquet spread over a column for each key. The
    column "embedding" holds a vector. Other columns hold text, numbers, booleans or None. Parquet alone has
    room for the `record` of how the rows were made.
    """
    path = Path(path)
    check_output(path)
    suffix = path.suffix.lower()
    plain_rows = ({column: _plain(column, row.get(column)) for column in columns} for row in rows)
    with replacing(path) as draft:
        if suffix in JSON_LINES:
            _write_json_lines(draft, plain_rows)
            return
        if suffix in _SEPARATORS and "metadata" not in columns:  # the header is known without seeing the rows
            write_csv(draft, list(columns), [], _SEPARATORS[suffix], plain_rows)
            return
        types = ColumnTypes()
        with spooled((types.note(_spread(row, columns)) for row in plain_rows), draft.parent) as spread_rows:
            keys = [name for name in types.seen if name not in columns]
            names = [name for column in columns for name in (keys if column == "metadata" else [column])]
            if suffix in PARQUET:
                _write_parquet(draft, names, keys, types, spread_rows, record)
            elif suffix == ".xlsx":
                write_sheet(draft, names, spread_rows)
            else:
                write_csv(draft, names, keys, _SEPARATORS[suffix], spread_rows)


def _plain(column: str, value: object) -> object:
    if type(value) in (str, int, float):
        return value
    if column == "embedding" and value is not None:
        return np.asarray(value, np.float32)
    if isinstance(value, np.floating):
        return float(str(value))  # 0.9, not the 0.8999999761581421 that widening a float32 gives
    return value.item() if isinstance(value, np.generic) else value


def _spread(row: dict[str, object], columns: Sequence[str]) -> dict[str, object]:
    metadata = row.pop("metadata", None)
    return row | exported.spread(metadata, columns)


def _write_json_lines(path: Path, rows: Rows) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for row in rows:
            if isinstance(vector := row.get("embedding"), np.ndarray):
                row["embedding"] = vector.tolist()
            file.write(json.dumps(row, ensure_ascii=False) + "\n")


def write_csv(path: Path, names: list[str], keys: list[str], separator: str, rows: Rows) -> None:
    def cell(value: object) -> object:
        if isinstance(value, np.ndarray):
            # Nine digits bring a float32 back exactly.
            return "[" + ("%.9g," * len(value))[:-1] % tuple(value.tolist()) + "]"
        return exported.defuse(value) if isinstance(value, str) else value

    spell = {name: exported.to_cell if name in keys else cell for name in names}
    with path.open("w", encoding="utf-8", newline="") as file:
        usual = csv.writer(file, delimiter=separator, lineterminator="\n")
        # Python before 3.13 would leave a carriage return unquoted, where it ends the row.
        careful = csv.writer(file, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_ALL)
        lines = ([spell[name](row[name]) if name in row else None for name in names] for row in rows)
        for cells in chain([[cell(name) for name in names]], lines):
            (careful if "\r" in "".join([text for text in cells if type(text) is str]) else usual).writerow(cells)


def _write_parquet(
    path: Path, names: list[str], keys: list[str], types: ColumnTypes, rows: Rows, record: object
) -> None:
    import pyarrow as pa  # slow to import
    import pyarrow.parquet as pq

    def field(name: str) -> pa.Field:
        if name == "embedding":
            return pa.field(name, pa.list_(pa.float32()))
        kind = types.only(name, lenient=name not in keys)
        if kind is None:
            return pa.field(name, pa.string(), metadata=exported.JSON_FIELD)
        return pa.field(name, {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}[kind])

    schema = pa.schema(map(field, names), {RECORD_KEY: json.dumps(record)} if record else None)
    as_json = [column.name for column in schema if column.metadata]
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        while batch := list(islice(rows, _BATCH_ROWS)):
            for row in batch:
                row.update({name: json.dumps(row[name], ensure_ascii=False) for name in as_json if name in row})
            writer.write_table(pa.Table.from_pylist(batch, schema))
