"""Nodes and their relationships as lines of JSON, and back.

A line is a node's number, labels and properties, and the type, end and properties of each relationship that starts at
it. A value that JSON lacks is an object whose one key is empty, which no property's name can be.
"""

import json
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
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
_COPIED_A_BATCH = 2000


def to_json(value: object) -> bytes:
    return _ENCODER.encode(value).encode()


def from_json(text: bytes) -> Any:
    return json.loads(text, object_hook=_untagged)


def node_lines(nodes: Iterable[backup.DumpedNode]) -> Iterator[bytes]:
    numbers: dict[str, int] = defaultdict(count().__next__)
    for node, labels, properties, links in nodes:
        # Points and durations are tuples, which JSON would write as lists without asking.
        for name, value in properties.items():
            if isinstance(value, tuple):
                properties[name] = tagged(value)
            elif isinstance(value, list) and value and isinstance(value[0], tuple):
                properties[name] = list(map(tagged, value))
        ends = [(kind, numbers[other], values) for kind, other, values in links]
        yield to_json([numbers[node], labels, properties, ends]) + b"\n"


def load_lines(
    graph: Graph,
    lines: Callable[[], Iterable[bytes]],
    before_batch: Callable[[int], object],
    collection: str | None = None,
) -> None:
    """Reads `lines()` twice: for the nodes, then for the relationships. `before_batch` is told each batch's bytes.

    With a `collection`, the nodes become that one's.
    """
    created: dict[int, int] = {}
    for batch in in_batches(lines(), before_batch):
        for _, _, properties, _ in batch if collection else ():
            properties["collection"] = collection
        created |= _create_nodes(graph, batch)
    for batch in in_batches(lines(), before_batch):
        links = ((kind, number, other, values) for number, _, _, own in batch for kind, other, values in own)
        # An end that is missing is a node of someone's own, which no backup holds.
        _create_relationships(graph, ((kind, created[a], created[b], v) for kind, a, b, v in links if b in created))


def copy_graph(source: Graph, target: Graph) -> None:
    """Add all that `source` holds to `target`. Nobody may write to `source` meanwhile."""
    # Not declared in cypher/queries, where no query may scan the store.
    nodes = "MATCH (n) RETURN elementId(n), labels(n), properties(n)"
    links = "MATCH (a)-[link]->(b) RETURN type(link), elementId(a), elementId(b), properties(link)"
    created: dict[str, int] = {}
    with source.session() as session:
        found = session.run(nodes)
        while batch := found.fetch(_COPIED_A_BATCH):
            created |= _create_nodes(target, batch)
        found = session.run(links)
        while batch := found.fetch(_COPIED_A_BATCH):
            _create_relationships(target, ((kind, created[a], created[b], values) for kind, a, b, values in batch))


def _create_nodes(graph: Graph, nodes: Iterable[Sequence[Any]]) -> dict[Any, int]:
    """Each is a key, labels and properties. Gives the new nodes' ids by key."""
    by_labels = defaultdict(list)
    created: dict[Any, int] = {}
    for key, labels, properties, *_ in nodes:
        by_labels[tuple(labels)].append((key, properties))
    with graph.write() as tx:
        for labels, items in by_labels.items():
            keys, properties = zip(*items, strict=True)
            created.update(zip(keys, backup.load_nodes(tx, list(labels), list(properties)), strict=True))
    return created


def _create_relationships(graph: Graph, links: Iterable[tuple[str, int, int, Document]]) -> None:
    by_type = defaultdict(list)
    for kind, source, target, properties in links:
        by_type[kind].append((source, target, properties))
    with graph.write() as tx:
        for kind, items in by_type.items():
            backup.load_relationships(tx, kind, items)


def in_batches(
    lines: Iterable[bytes],
    before_batch: Callable[[int], object],
    parse: Callable[[bytes], Any] = from_json,
    most_bytes: int = _BATCH_BYTES,
) -> Iterator[list[Any]]:
    batch, size = [], 0
    for line in lines:
        batch.append(parse(line))
        if (size := size + len(line)) >= most_bytes:
            before_batch(size)
            yield batch
            batch, size = [], 0
    before_batch(size)
    yield batch


def tagged(value: Any) -> dict[str, list[object]]:
    if isinstance(value, datetime):
        value = DateTime.from_native(value)
    kind = type(value).__name__
    if kind in _TIMES:
        return {"": [kind, value.iso_format()]}
    if kind in _POINTS:
        return {"": [kind, list(value)]}
    return {"": ["bytes", b64encode(value).decode()]}


def tagged_place(latitude: float, longitude: float) -> dict[str, list[object]]:
    return tagged(WGS84Point((longitude, latitude)))


def _untagged(found: Document) -> object:
    if "" not in found:
        return found
    kind, value = found[""]
    if kind in _TIMES:
        return _TIMES[kind].from_iso_format(value)
    return _POINTS[kind](value) if kind in _POINTS else b64decode(value)


_ENCODER = json.JSONEncoder(default=tagged, separators=(",", ":"), check_circular=False)
