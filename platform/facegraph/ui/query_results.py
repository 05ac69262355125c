"""Turns a query's rows into a table with links, and into a graph."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice, pairwise
from typing import TypeGuard

from flask import g, url_for

from facegraph.services import browse
from facegraph.services.cookbook import media_paths
from facegraph.ui import drawing
from facegraph.ui.formats import called, day, file_name, shown
from facegraph.values import Document

_ROWS = 500
_NODES = 120
_EDGES = 600
_IDS = 3000
_PARTS = 50
_LINKED = ("Identity", "Face", "Media")

Edge = tuple[str, str, str]  # source, target and type


@dataclass
class Node:
    kind: str
    label: str
    id: str | None = None  # set if it has a page in this collection
    picture: bytes | None = None

    @property
    def url(self) -> str | None:
        return url_for(f".{self.kind.lower()}", id=self.id) if self.id else None


@dataclass(frozen=True)
class Result:
    rows: list[list[Document]]
    nodes: dict[str, Node]
    edges: list[Edge]
    places: drawing.Places
    cut: bool  # whether the graph leaves something out


def present(rows: list[list[object]], centre: object) -> Result:
    """Draws the nodes and relationships that were returned.

    Without any, it draws the ids in the rows. Those of one row are joined, and so is the identity `centre`.
    """
    rows = rows[:_ROWS]
    listed = (
        item for row in [[centre], *rows] for cell in row for item in (cell if isinstance(cell, list) else [cell])
    )
    kinds = browse.kinds_of(g.deps, g.collection.name, islice((one for one in listed if isinstance(one, str)), _IDS))
    paths = media_paths(g.deps, g.collection.name, [id_ for id_, kind in kinds.items() if kind == "Media"])
    by_id = {id_: Node(kind, file_name(paths[id_]) if id_ in paths else id_, id_) for id_, kind in kinds.items()}

    elements = list(_elements(rows))
    nodes = {one["element_id"]: _node(one) for one in elements if "labels" in one}
    edges = [(one["start"], one["end"], one["type"]) for one in elements if "start" in one]
    for end in (end for edge in edges for end in edge[:2]):
        nodes.setdefault(end, Node("Other", ""))
    cells = [[_cell(value, nodes, by_id) for value in row] for row in rows]
    if not nodes:
        for row in rows:
            ids = list(dict.fromkeys(cell for cell in [centre, *row] if isinstance(cell, str) and cell in by_id))
            nodes |= {id_: by_id[id_] for id_ in ids}
            edges += [(first, second, "") for first, second in pairwise(ids)]

    drawn = dict(islice(nodes.items(), _NODES))
    between = [edge for edge in dict.fromkeys(edges) if edge[0] in drawn and edge[1] in drawn]
    _illustrate(list(drawn.values()))
    places = drawing.lay_out(list(drawn), [edge[:2] for edge in between[:_EDGES]])
    return Result(cells, drawn, between[:_EDGES], places, len(nodes) > _NODES or len(between) > _EDGES)


def _is_element(value: object) -> TypeGuard[Document]:
    """A query can build a map of any shape, so the types are checked too."""
    match value:
        case {"element_id": str(), "labels": [*labels], "properties": dict(), **rest} if not rest:
            return all(isinstance(label, str) for label in labels)
        case {"element_id": str(), "type": str(), "start": str(), "end": str(), "properties": dict(), **rest}:
            return not rest
    return False


def _elements(value: object) -> Iterator[Document]:
    if _is_element(value):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _elements(item)


def _node(element: Document) -> Node:
    properties, labels = element["properties"], element["labels"]
    kind = next((label for label in (*_LINKED, *labels) if label in labels), "Other")
    id_, uris = properties.get("id"), properties.get("uris")
    label = file_name(shown(uris[0])) if uris and isinstance(uris, list) else properties.get("name") or id_ or ""
    ours = kind in _LINKED and properties.get("collection") == g.collection.name and isinstance(id_, str)
    return Node(kind, shown(label), id_ if ours else None)


def _cell(value: object, nodes: dict[str, Node], by_id: dict[str, Node]) -> Document:
    """Either `parts`, which are nodes, relationships and ids, or a `value`."""

    def part(item: object) -> Document | None:
        if _is_element(item):
            node = nodes.get(item["element_id"]) if "labels" in item else None
            return {"node": node, "type": item.get("type"), "properties": _readable(item)}
        return {"node": by_id[item]} if isinstance(item, str) and item in by_id else None

    match value:
        case {"nodes": [*stops], "relationships": [*steps], **rest} if not rest and len(stops) == len(steps) + 1:
            items = [item for pair in zip([None, *steps], stops, strict=True) for item in pair][1:]
        case _:
            items = value if isinstance(value, list) else [value]
    parts = [part(item) for item in items[:_PARTS]]
    return {"parts": parts} if parts and all(parts) and len(items) <= _PARTS else {"value": _readable(value)}


def _readable(value: object) -> object:
    """With a node as its public properties, and a time as people write it."""
    if _is_element(value):
        return {key: _readable(item) for key, item in value["properties"].items() if not key.startswith("_")}
    if isinstance(value, dict):
        return {key: _readable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_readable(item) for item in value]
    if isinstance(time := getattr(value, "native", None), datetime):
        zone = (time.strftime("UTC%z") if time.utcoffset() else "UTC") if time.tzinfo else ""
        return f"{day(time)}, {time:%H:%M:%S} {zone}".strip()
    return value


def _illustrate(nodes: list[Node]) -> None:
    def ids(kind: str) -> list[str]:
        return [node.id for node in nodes if node.kind == kind and node.id]

    faces = browse.face_cards(g.deps, g.collection.name, ids("Face"), actor=g.actor)
    identities = browse.identity_cards(g.deps, g.collection.name, ids("Identity"), faces=1, actor=g.actor)
    for node in nodes:
        if node.kind == "Face" and node.id in faces:
            node.picture = faces[node.id]["picture"]
        elif node.kind == "Identity" and node.id in identities:
            node.label = called(identities[node.id])
            node.picture = next((face["picture"] for face in identities[node.id]["faces"]), None)
