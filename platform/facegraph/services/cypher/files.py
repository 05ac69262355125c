"""Writes a query's result as CSV or Parquet, with dates as dates."""

import json
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from facegraph.errors import InvalidInput
from facegraph.ingest.atomic import check_destination, replacing
from facegraph.ingest.write import write_csv
from facegraph.store.user_cypher import Spelt, Table

FORMS = ("csv", "parquet")


def check_result_file(path: Path) -> None:
    if path.suffix.lower()[1:] not in FORMS:
        raise InvalidInput(f"The suffix of {path} does not name a format for a result. Use .csv or .parquet.")
    check_destination(path)


def write_result(path: Path, table: Table) -> None:
    """Nodes, maps, and columns of mixed types become JSON text."""
    check_result_file(path)
    with replacing(path) as draft:
        if path.suffix.lower() == ".csv":
            rows = (dict(zip(table.columns, map(_cell, row), strict=True)) for row in table.rows)
            write_csv(draft, table.columns, [], ",", rows)
            return
        import pyarrow as pa  # slow to import
        import pyarrow.parquet as pq

        columns = [_column([row[at] for row in table.rows]) for at in range(len(table.columns))]
        notes = {"facegraph.truncated": table.note} if table.note else None
        with draft.open("wb") as file:
            pq.write_table(pa.table(columns, table.columns, metadata=notes), file)


def _cell(value: object) -> object:
    if isinstance(value, Spelt):
        return value.native.isoformat() if isinstance(value.native, date) else str(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _native(value: object) -> object:
    if isinstance(value, list):
        return [_native(item) for item in value]
    value = value.native if isinstance(value, Spelt) else value
    return value.astimezone(UTC) if isinstance(value, datetime) and value.tzinfo else value


def _kinds(values: list[Any], depth: int = 0) -> set[tuple[int, type, bool]]:
    """Arrow would take a date for a time, or true for 1, without a word."""
    found: set[tuple[int, type, bool]] = set()
    for value in values:
        if isinstance(value, list):
            found |= _kinds(value, depth + 1)
        elif value is not None:
            kind = float if type(value) is int else type(value)
            found.add((depth, kind, isinstance(value, datetime) and bool(value.tzinfo)))
    return found


def _column(values: list[Any]) -> Any:
    import pyarrow as pa

    with suppress(pa.ArrowException, OverflowError):
        natives = [_native(value) for value in values]
        if len(kinds := _kinds(natives)) <= 1 and not any(kind is dict for _, kind, _ in kinds):
            return pa.array(natives, None if any(value is not None for value in natives) else pa.string())
    return pa.array([None if value is None else json.dumps(value, ensure_ascii=False) for value in values], pa.string())
