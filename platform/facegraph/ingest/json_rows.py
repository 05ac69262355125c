"""Reads JSON and JSON Lines, in the shapes that scripts, pandas and DeepFace give them."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from facegraph.errors import InvalidInput
from facegraph.ingest.cells import is_keyed_vector
from facegraph.ingest.layout import EMBEDDING_NAMES
from facegraph.ingest.table import Row, Table, find_column, open_text, plain, shown
from facegraph.values import Json

_WRAPPERS = ("faces", "results", "items", "data", "records", "labeleddescriptors")


def read_json(path: Path) -> Table:
    with open_text(path) as file:
        text = file.read()
    try:
        document = _parse(text)
    except ValueError as error:
        if isinstance(error, json.JSONDecodeError) and error.msg == "Extra data":
            return read_json_lines(path)
        raise InvalidInput(f"{path} is not valid JSON: {error}. Correct it, or write it again.") from error
    try:
        rows = [row for number, record in enumerate(_records(document), 1) for row in _rows(number, record)]
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} does not hold one record for each face: {error}. Write it again.") from error
    return Table(iter(rows), "record")


def read_json_lines(path: Path) -> Table:
    def rows() -> Iterator[Row]:
        with open_text(path) as file:
            for number, line in enumerate(file, 1):
                try:
                    if line.strip():
                        value = _parse(line)
                        yield from (row for record in _listed(value) for row in _rows(number, record))
                except (ValueError, RecursionError) as error:
                    yield Row(number, (), (), f"it is not one whole JSON value ({getattr(error, 'msg', error)})")

    return Table(rows(), "line")


def _parse(text: str) -> Json:
    try:
        value: Json = json.loads(text, object_pairs_hook=_object)
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error
    return value


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError(f"the key {shown(Counter(key for key, _ in pairs).most_common(1)[0][0])} appears twice")
    return found


def _records(document: Json) -> Iterator[Json]:
    if not isinstance(document, dict):
        yield from _listed(document)
    elif (place := find_column(list(document), EMBEDDING_NAMES)) is not None:
        embeddings = list(document.values())[place]
        if isinstance(embeddings, dict) and not is_keyed_vector(embeddings):
            # pandas' default: {column: {index: value}}
            columns = {name: column for name, column in document.items() if isinstance(column, dict)}
            for index in embeddings:
                yield {"": index} | {name: column[index] for name, column in columns.items() if index in column}
        elif _is_vector(embeddings) or not isinstance(embeddings, list):
            yield document
        else:
            yield from _from_columns(document, len(embeddings))
    elif "columns" in document and "data" in document:  # pandas' orient="split"
        yield from _from_split(document["columns"], document["data"])
    elif wrapped := [value for key, value in document.items() if plain(key) in _WRAPPERS and not _is_vector(value)]:
        yield from _records(wrapped[0])
    else:
        yield from _from_mapping(document)


def _from_columns(document: dict[str, Json], count: int) -> Iterator[dict[str, Json]]:
    """{"ids": [...], "embeddings": [[...], ...]}. A single value beside them holds for every face."""
    for name, column in document.items():
        if isinstance(column, list) and len(column) != count:
            raise ValueError(f"{name!r} has {len(column):,} values for {count:,} embeddings")
    for row in range(count):
        yield {name: column[row] if isinstance(column, list) else column for name, column in document.items()}


def _from_split(names: Json, rows: Json) -> Iterator[dict[str, Json]]:
    if not (isinstance(names, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows)):
        raise ValueError("'columns' and 'data' are not lists")
    yield from (dict(zip(map(str, names), row, strict=True)) for row in rows)


def _from_mapping(document: dict[str, Json]) -> Iterator[Json]:
    """{id: embedding}, {id: record}, or {photo: [record, ...]} from a loop over DeepFace.represent."""
    for key, value in document.items():
        if isinstance(value, dict):
            yield {"id": key} | value
        elif isinstance(value, list) and all(isinstance(record, dict) for record in value):
            yield from ({"source": key} | record for record in value)
        else:
            yield {"id": key, "embedding": value}


def _listed(value: Json) -> Iterator[Json]:
    """DeepFace gives a list of faces for one photo, and a list of such lists for several."""
    if isinstance(value, list) and not _is_vector(value):
        for item in value:
            yield from _listed(item)
    else:
        yield value


def _is_vector(value: Json) -> bool:
    return isinstance(value, list) and bool(value) and not any(isinstance(item, list | dict) for item in value)


def _rows(number: int, record: object) -> list[Row]:
    """A record may hold all the faces of one person, as face-api.js's LabeledFaceDescriptors does."""
    fields = record if isinstance(record, dict) else {"embedding": record}
    names, values = tuple(fields), list(fields.values())
    place = _place_of_several(names)
    if place is not None and isinstance(faces := values[place], list) and faces and not _is_vector(faces):
        return [Row(number, names, [*values[:place], one, *values[place + 1 :]]) for one in faces]
    return [Row(number, names, values)]


@lru_cache
def _place_of_several(names: tuple[str, ...]) -> int | None:
    place = find_column(names, EMBEDDING_NAMES)
    return place if place is not None and plain(names[place]).endswith("s") else None
