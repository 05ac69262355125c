"""Nodes and their relationships as lines of JSON, and back.

A line is a node's number, labels and properties, and the type, end and properties of each relationship that starts at
it. A value that JSON lacks is an object whose one key is empty, which no property's name can be.
"""

import json
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import count
from typing import Any

from neo4j.spatial import CartesianPoint, WGS84Point
from neo4j.time import Date, DateTime, Duration, Time

from facegraph.store import backup
from facegraph.store.graph import Graph
from facegraph.values import Document

_TIMES: Document = {kind.__name__: kind for kind in (Date, DateTime, Duration, Time)}
_POINTS: Document = {kind.__name__: kind for kind in (CartesianPoint, WGS84Point)}
_BATCH_BYTES = 2 * 2**20


def to_json(value: object) -> bytes:
    return _ENCODER.encode(value).encode()


def from_json(text: bytes) -> Any:
    return json.loads(text, object_hook=_untagged)


def node_lines(nodes: Iterable[backup.DumpedNode]) -> Iterator[bytes]:
    numbers: dict[str, int] = defaultdict(count().__next__)
    for node, labels, properties, links in nodes:
        # Points and durations are tuples, which JSON would write as lists without asking.
        properties |= {name: _tagged(value) for name, value in properties.items() if isinstance(value, tuple)}
        ends = [(kind, numbers[other], values) for kind, other, values in links]
        yield to_json([numbers[node], labels, properties, ends]) + b"\n"


def load_lines(graph: Graph, lines: Callable[[], Iterable[bytes]], before_batch: Callable[[int], object]) -> None:
    """Reads `lines()` twice: for the nodes, then for the relationships. `before_batch` is told each batch's bytes."""
    created: dict[int, int] = {}
    for batch in _batches(lines(), before_batch):
        by_labels = defaultdict(list)
        for number, labels, properties, _ in batch:
            by_labels[tuple(labels)].append((number, properties))
        with graph.write() as tx:
            for labels, nodes in by_labels.items():
                numbers, properties = zip(*nodes, strict=True)
                new = backup.load_nodes(tx, list(labels), list(properties))
                created.update(zip(numbers, new, strict=True))
    for batch in _batches(lines(), before_batch):
        by_type = defaultdict(list)
        for number, _, _, links in batch:
            for kind, other, properties in links:
                if other in created:  # or else someone linked it to a node of their own
                    by_type[kind].append((created[number], created[other], properties))
        with graph.write() as tx:
            for kind, items in by_type.items():
                backup.load_relationships(tx, kind, items)


def _batches(lines: Iterable[bytes], before_batch: Callable[[int], object]) -> Iterator[list[Any]]:
    batch, size = [], 0
    for line in lines:
        batch.append(from_json(line))
        if (size := size + len(line)) >= _BATCH_BYTES:
            before_batch(size)
            yield batch
            batch, size = [], 0
    before_batch(size)
    yield batch


def _tagged(value: Any) -> dict[str, list[object]]:
    if isinstance(value, datetime):
        value = DateTime.from_native(value)
    kind = type(value).__name__
    if kind in _TIMES:
        return {"": [kind, value.iso_format()]}
    if kind in _POINTS:
        return {"": [kind, list(value)]}
    return {"": ["bytes", b64encode(value).decode()]}


def _untagged(found: Document) -> object:
    if "" not in found:
        return found
    kind, value = found[""]
    if kind in _TIMES:
        return _TIMES[kind].from_iso_format(value)
    return _POINTS[kind](value) if kind in _POINTS else b64decode(value)


_ENCODER = json.JSONEncoder(default=_tagged, separators=(",", ":"), check_circular=False)
