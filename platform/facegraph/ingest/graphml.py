"""Writes a graph as GraphML, which Gephi, yEd and Cytoscape open."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TextIO
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from facegraph.ingest import exported
from facegraph.ingest.atomic import replacing
from facegraph.ingest.spool import ColumnTypes, spooled

_TYPES: dict[type | None, str] = {bool: "boolean", int: "long", float: "double", str: "string", None: "string"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ENDS = {"node": ("id",), "edge": ("source", "target")}


def write_graphml(
    path: Path | str,
    nodes: Iterable[Mapping[str, object]],
    edges: Iterable[Mapping[str, object]],
    *,
    directed: bool = True,
) -> None:
    """Stream a graph into a file that appears whole or not at all.

    A node has "id" and perhaps a dict "metadata", and an edge has "source" and "target". All else is an attribute.
    """
    types = {"node": ColumnTypes(), "edge": ColumnTypes()}

    def elements() -> Iterator[tuple[str, list[str], dict[str, object]]]:
        for tag, items in (("node", nodes), ("edge", edges)):
            for item in items:
                yield tag, [str(item[end]) for end in _ENDS[tag]], types[tag].note(_attributes(item, _ENDS[tag]))

    with (
        replacing(Path(path)) as draft,
        spooled(elements(), draft.parent) as spool,
        draft.open("w", encoding="utf-8") as file,
    ):
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        keys = {tag: _declare(file, tag, found) for tag, found in types.items()}
        file.write(f'<graph edgedefault="{"directed" if directed else "undirected"}">\n')
        for tag, ends, attributes in spool:
            opening = " ".join(f"{name}={quoteattr(_legal(end))}" for name, end in zip(_ENDS[tag], ends, strict=True))
            data = "".join(f'<data key="{keys[tag][name]}">{_text(value)}</data>' for name, value in attributes.items())
            file.write(f"<{tag} {opening}>{data}</{tag}>\n")
        file.write("</graph>\n</graphml>\n")


def _attributes(item: Mapping[str, object], ends: tuple[str, ...]) -> dict[str, object]:
    # Gephi takes `label` and the others for its own, whatever their type.
    taken = [*item, "label", "size", "x", "y", "z", "r", "g", "b", "color"]
    return {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in {**item, **exported.spread(item.get("metadata"), taken)}.items()
        if value is not None and name not in (*ends, "metadata")
    }


def _declare(file: TextIO, tag: str, types: ColumnTypes) -> dict[str, str]:
    keys = {name: f"{tag[0]}{number}" for number, name in enumerate(types.seen)}
    for name, key in keys.items():
        kind = _TYPES[types.only(name, lenient=True)]
        file.write(f'<key id="{key}" for="{tag}" attr.name={quoteattr(_legal(name))} attr.type="{kind}"/>\n')
    return keys


def _text(value: object) -> str:
    return escape(_legal(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)), {"\r": "&#13;"})


def _legal(text: str) -> str:
    """XML cannot hold control characters at all, so they are spelled out."""
    return _NOT_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
