"""Reads a Parquet file, a batch of rows at a time."""

import json
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from facegraph.errors import InvalidInput
from facegraph.ingest.exported import JSON_FIELD
from facegraph.ingest.table import ABSENT, Row, Table


def read_parquet(path: Path) -> Table:
    return Table(_rows(path), "row")


def _rows(path: Path) -> Iterator[Row]:
    number = 0
    with path.open("rb") as file:
        try:
            for batch in pq.ParquetFile(file).iter_batches(batch_size=2048):
                columns = [_values(field, column) for field, column in zip(batch.schema, batch.columns, strict=True)]
                names = tuple(batch.schema.names)
                for values in zip(*columns, strict=True):
                    number += 1
                    yield Row(number, names, values)
        except (pa.ArrowException, OSError, ValueError) as error:
            raise InvalidInput(f"{path} is not a whole Parquet file ({error}). Copy or export it again.") from error


def _values(field: pa.Field, column: pa.Array) -> list[object]:
    if field.metadata == JSON_FIELD:
        return [ABSENT if text is None else json.loads(text) for text in column.to_pylist()]
    if hasattr(field.type, "value_field") and pa.types.is_floating(field.type.value_field.type):
        values = column.to_numpy(zero_copy_only=False)  # embeddings, far faster as arrays than as lists
    else:
        values = column.to_pylist(maps_as_pydicts="strict")
    return [ABSENT if value is None else value for value in values]
