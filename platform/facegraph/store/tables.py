"""Nodes and relationships as the CSV files that Neo4j's importer reads.

A node's number becomes its internal id. Whatever the importer would not read back exactly, such as a line break or an
empty list, stays out of the files, and `complete` writes it over Bolt afterwards. Values are given as
`store.dump` has them in JSON, which for a time or a point is `tagged`.
"""

import json
import math
import re
import shutil
from array import array
from base64 import b64decode
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike
from pyarrow import compute, csv

from facegraph.store import backup
from facegraph.store.dump import in_batches, to_json
from facegraph.store.graph import Graph
from facegraph.store.queries import Properties
from facegraph.values import Document, chunks

Columns = Mapping[str, Any]
"""By property: a list with None where it is absent, a numpy array that is masked there, or `Same`."""

_BETWEEN_ITEMS = "\x1f"
# With these two limits, no row outgrows the importer's buffer.
_LONGEST_CELL, _MOST_COLUMNS = 12_000, 300
OPTIONS = (
    "--id-type=actual",
    f"--array-delimiter=U+{ord(_BETWEEN_ITEMS):04X}",
    "--read-buffer-size=4m",
    "--bad-tolerance=0",
)

_BATCH_BYTES = 32 * 2**20

_NAME = re.compile(r"\w([\w -]*\w)?")  # a header gives a meaning to most punctuation
_CONTROL = re.compile(r"[\x00-\x1f]")
_ZONED = re.compile(r"[+-]\d\d:\d\d$")


@dataclass(frozen=True)
class Same:
    """A column that has one value throughout."""

    value: object


class Tables:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: list[str] = []  # as the importer's arguments, relative to the folder
        self._rest = folder / "rest.jsonl"
        self._rest.touch()
        self._unwanted: list[int] = []

    def add_nodes(
        self, labels: Sequence[str], numbers: ArrayLike, rows: Sequence[Properties] = (), /, **columns: Any
    ) -> None:
        """Properties come as `rows`, one for each node, or as `columns`, or both."""
        numbers = np.asarray(numbers, np.int64)
        cells, rest = _cells(len(numbers), columns, rows)
        plain = [label for label in labels if _NAME.fullmatch(label)]
        self._write("nodes", ":".join(plain), {":ID": numbers, **cells})
        others = [label for label in labels if label not in plain]
        self._keep(
            ["node", others, int(numbers[at]), rest.get(at, {})] for at in (range(len(numbers)) if others else rest)
        )

    def add_relationships(
        self, kind: str, sources: ArrayLike, targets: ArrayLike, rows: Sequence[Properties] = (), /, **columns: Any
    ) -> None:
        sources, targets = np.asarray(sources, np.int64), np.asarray(targets, np.int64)
        cells, rest = _cells(len(sources), columns, rows)
        late = np.full(len(sources), not _NAME.fullmatch(kind))
        late[list(rest)] = True
        self._write("relationships", kind, {":START_ID": sources, ":END_ID": targets, **cells}, ~late)
        self._keep(
            ["relationship", [kind], int(sources[at]), int(targets[at]), _row(columns, rows, at)]
            for at in np.flatnonzero(late).tolist()
        )

    def add_absent_nodes(self, numbers: Sequence[int]) -> None:
        """Ends that relationships name, but that are not to be. They go again, and take those relationships along."""
        self.add_nodes([], numbers)
        self._unwanted += numbers

    def complete(self, graph: Graph) -> None:
        """Call it on the imported store, before anything else writes to it."""
        with self._rest.open("rb") as lines:
            for batch in in_batches(lines, lambda _: None):
                grouped = defaultdict(list)
                for what, names, *item in batch:
                    grouped[what, *names].append(item)
                with graph.write() as tx:
                    for (what, *names), items in grouped.items():
                        if what == "node":
                            backup.complete_nodes(tx, names, items)
                        else:
                            backup.load_relationships(tx, names[0], items)
        for chunk in chunks(self._unwanted, 100):
            with graph.write() as tx:
                backup.drop_nodes(tx, chunk)

    def remove(self) -> None:
        shutil.rmtree(self.folder)

    def _write(self, what: str, name: str, cells: Columns, kept: ArrayLike | None = None) -> None:
        table = pa.table(dict(cells))
        if len(table := table if kept is None else table.filter(kept)):
            file = f"{len(self.files):08}.csv"
            csv.write_csv(table, self.folder / file)
            self.files.append(f"--{what}={name}{'=' if name else ''}{file}")

    def _keep(self, items: Iterable[list[object]]) -> None:
        with self._rest.open("ab") as file:
            file.writelines(to_json(item) + b"\n" for item in items)


def _row(columns: Columns, rows: Sequence[Properties], at: int) -> Document:
    def value(column: Any) -> object:
        if isinstance(column, np.ndarray):
            return column[at : at + 1].tolist()[0]
        return column.value if isinstance(column, Same) else column[at]

    return {**{name: value(column) for name, column in columns.items()}, **(rows[at] if rows else {})}


def _cells(count: int, columns: Columns, rows: Sequence[Properties]) -> tuple[dict[str, pa.Array], dict[int, Document]]:
    """The columns by their header, and by position the values that they cannot hold."""
    counts = Counter(chain.from_iterable(rows))
    common = [name for name, _ in counts.most_common() if _NAME.fullmatch(name)][: _MOST_COLUMNS - len(columns)]
    rest: dict[int, Document] = defaultdict(dict)
    if others := counts.keys() - common:
        for at, row in enumerate(rows):
            for name in others.intersection(row):
                rest[at][name] = row[name]
    cells = {}
    for name, values in {**columns, **{name: [row.get(name) for row in rows] for name in common}}.items():
        kind, column = _column([values.value] if isinstance(values, Same) else values)
        if isinstance(values, Same):
            values, column = [values.value] * count, pa.repeat(column[0], count)
        if kind:
            cells[f"{name}:{kind}"] = column
        if column.null_count:
            given = values if isinstance(values, list) else values.tolist()
            for at in np.flatnonzero(column.is_null()).tolist():
                if given[at] is not None:
                    rest[at][name] = given[at]
    return cells, rest


def _column(values: Any) -> tuple[str | None, pa.Array]:
    """A column has one type, which is that of most of its values. Any other value is null in it."""
    if not isinstance(values, list) or set(map(type, values)) - {type(None)} in ({bool}, {int}, {float}):
        column = pa.array(values)
        if pa.types.is_floating(column.type):
            return "double", compute.if_else(compute.is_finite(column), column.cast(pa.float64()), None)
        return "boolean" if pa.types.is_boolean(column.type) else "long", column
    cells = [_cell(value) for value in values]
    kinds = Counter(kind for kind, text in cells if kind and len(text) <= _LONGEST_CELL)
    most = max(kinds, key=kinds.__getitem__, default=None)
    texts = [text if kind and kind == most and len(text) <= _LONGEST_CELL else None for kind, text in cells]
    return most, pa.array(texts, pa.string())


def _cell(value: object) -> tuple[str | None, str]:
    """The importer's name for its type, and its text. No type, if the importer would not read it back as it is."""
    match value:
        case str() if not _CONTROL.search(value):
            return "string", value
        case bool():
            return "boolean", str(value).lower()
        case int():
            return "long", str(value)
        case float() if math.isfinite(value):
            return "double", repr(value)
        case {"": ["DateTime", str(text)]} if _ZONED.search(text):
            return "datetime", text
        case {"": ["WGS84Point", [float(x), float(y)]]}:
            return "point", f"{{longitude:{x!r},latitude:{y!r}}}"
        case {"": ["bytes", str(text)]} if text:
            return "byte[]", _BETWEEN_ITEMS.join(map(str, array("b", b64decode(text))))
        case [_, *_]:
            kinds, texts = zip(*map(_cell, value), strict=True)
            if set(kinds) in ({"string"}, {"long"}, {"double"}) and all(
                text and text == text.strip() for text in texts
            ):
                return f"{kinds[0]}[]", _BETWEEN_ITEMS.join(texts)
    return None, ""


def add_lines(tables: Tables, dumps: Iterable[Iterable[bytes]], before_batch: Callable[[int], object]) -> None:
    """Add what `store.dump.node_lines` wrote. Each dump counts its nodes from 0."""
    first = 0
    for lines in dumps:
        defined, end = [np.empty(0, np.int64)], first
        for batch in in_batches(lines, before_batch, json.loads, _BATCH_BYTES):
            nodes, links = defaultdict(list), defaultdict(list)
            for number, labels, properties, own in batch:
                nodes[tuple(labels)].append((number, properties))
                for kind, other, values in own:
                    links[kind].append((number, other, values))
            for labels, items in nodes.items():
                numbers, rows = zip(*items, strict=True)
                defined.append(np.add(numbers, first))
                tables.add_nodes(labels, defined[-1], rows)
                end = max(end, first + max(numbers) + 1)
            for kind, ends in links.items():
                sources, targets, rows = zip(*ends, strict=True)
                tables.add_relationships(kind, np.add(sources, first), np.add(targets, first), rows)
                end = max(end, first + max(targets) + 1)
        # Someone linked a node to one of their own, which no backup holds.
        tables.add_absent_nodes(np.setdiff1d(np.arange(first, end), np.concatenate(defined), True).tolist())
        first = end
