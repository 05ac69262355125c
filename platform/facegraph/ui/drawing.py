"""Works out where things go in the pages' drawings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from facegraph.values import Document

_WIDTH = 1100
_HEIGHT = 520
_GAP = 78  # between the centres of two nodes, which leaves room for a label
_NUDGES = 80
_BARS = 72


@dataclass(frozen=True)
class Places:
    at: dict[str, tuple[int, int]]
    width: int
    height: int


@dataclass(frozen=True)
class Days:
    first: datetime
    last: datetime
    bars: list[int]  # the faces in each of some equal spans of days


def lay_out(nodes: Sequence[str], edges: Sequence[tuple[str, str]]) -> Places:
    """The same graph always gives the same drawing."""
    import igraph  # slow to import, and few pages draw

    if len(nodes) < 2:
        return Places(dict.fromkeys(nodes, (_WIDTH // 2, _GAP)), _WIDTH, 2 * _GAP)
    number = {node: place for place, node in enumerate(nodes)}
    graph = igraph.Graph(len(nodes), [(number[a], number[b]) for a, b in edges]).simplify()
    points = np.array(graph.layout_kamada_kawai().coords)
    points -= points.mean(axis=0)
    points = points @ np.linalg.svd(points, full_matrices=False)[2].T  # the long way lies across the page
    room = np.array([_WIDTH - 2 * _GAP, _HEIGHT - 2 * _GAP]) * min(len(nodes) / 16, max(len(nodes) / 40, 1)) ** 0.5
    points *= room / np.maximum(np.ptp(points, axis=0), 1)
    points += np.random.default_rng(0).normal(size=points.shape)  # nodes at one spot need a direction to part in
    for _ in range(_NUDGES):
        apart = points[:, None] - points
        distance = np.maximum(np.linalg.norm(apart, axis=2, keepdims=True), 1e-9)
        points += (apart / distance * np.maximum(_GAP - distance, 0)).sum(axis=1) / 2
    extent = np.ptp(points, axis=0)
    size = np.maximum(extent + 2 * _GAP, [_WIDTH, 0])
    points += (size - extent) / 2 - points.min(axis=0)
    return Places(
        {node: (x, y) for node, (x, y) in zip(nodes, points.astype(int).tolist(), strict=True)}, *size.astype(int)
    )


def days(seen: Sequence[Document]) -> Days | None:
    """None unless there are several days to compare."""
    if len(seen) < 2:
        return None
    first, last = seen[0]["day"], seen[-1]["day"]
    width = (last - first).days // _BARS + 1
    faces: Counter[int] = Counter()
    for entry in seen:
        faces[(entry["day"] - first).days // width] += entry["faces"]
    return Days(first, last, [faces[bar] for bar in range(max(faces) + 1)])
