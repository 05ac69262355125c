"""Turns what the driver gives into JSON values."""

import base64
import math
from collections.abc import Callable
from datetime import date
from typing import Any

from neo4j.graph import Node, Path, Relationship
from neo4j.spatial import Point, WGS84Point
from neo4j.time import Date, DateTime, Duration, Time


class Spelt(str):
    """The text of a value that JSON has no type for. A file or a page takes the `native` one."""

    native: date | float


def _spelt(text: str, native: Callable[[], date | float]) -> str:
    found = Spelt(text)
    try:
        found.native = native()
    except (ValueError, OverflowError):  # Neo4j's calendar is longer than Python's
        return text
    return found


def as_json(value: Any) -> Any:
    match value:
        case float() if not math.isfinite(value):
            return _spelt("NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity", lambda: value)
        case None | str() | int() | float():
            return value
        case Node():
            return {"element_id": value.element_id, "labels": sorted(value.labels), "properties": as_json(dict(value))}
        case Relationship():
            start, end = (node.element_id for node in value.nodes if node is not None)
            ends = {"start": start, "end": end}
            return {"element_id": value.element_id, "type": value.type, **ends, "properties": as_json(dict(value))}
        case Path():
            return {"nodes": as_json(value.nodes), "relationships": as_json(value.relationships)}
        case Date() | DateTime():
            return _spelt(value.iso_format(), value.to_native)
        case Time() | Duration():
            return value.iso_format()
        case Point():
            axes = ("longitude", "latitude", "height") if isinstance(value, WGS84Point) else ("x", "y", "z")
            return {"srid": value.srid, **dict(zip(axes, map(as_json, value), strict=False))}
        case bytes() | bytearray():
            return base64.b64encode(value).decode()
        case dict():
            return {key: as_json(item) for key, item in value.items()}
        case list() | tuple():
            return [as_json(item) for item in value]
    return str(value)
