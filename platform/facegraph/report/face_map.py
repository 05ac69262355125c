"""Lays a sample of the faces out in two dimensions."""

import numpy as np
from numpy.typing import NDArray

from facegraph.report.findings import Findings
from facegraph.vectors import Labels, Vectors

WIDTH, HEIGHT = 1000, 560
COLOURS = ("#2563c9", "#e07b1a", "#1d9a6c", "#d13b4b", "#8456c8", "#8c5a3c", "#d861b0", "#12a3b8", "#8f9a12", "#1c2430")

_MOST_FACES = 1200
_MOST_OF_ONE = 30
_MOST_IDENTITIES = 15  # that are sure of a place; the rest are drawn by lot
_MARGIN = 16


def face_map(findings: Findings) -> dict[str, object]:
    labels, sizes = findings.labels, findings.sizes
    largest = np.argsort(-sizes, kind="stable")
    rows = _sample(labels, largest[:_MOST_IDENTITIES])
    points = _layout(np.asarray(findings.graph.vectors[rows]))
    points = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    points = _MARGIN + points * (np.array([WIDTH, HEIGHT]) - 2 * _MARGIN)
    colours = dict(zip(largest[sizes[largest] > 1].tolist(), COLOURS, strict=False))
    dots = [
        {
            "x": x,
            "y": y,
            "colour": colours.get(label),
            "alone": label < 0 or sizes[label] == 1,
            "face": findings.face_ids[row],
            "identity": findings.names[label] if label >= 0 else None,
        }
        for row, label, (x, y) in zip(rows.tolist(), labels[rows].tolist(), points.tolist(), strict=True)
    ]
    key = [{"name": findings.names[label], "size": sizes[label], "colour": colour} for label, colour in colours.items()]
    dots.sort(key=lambda dot: dot["colour"] is not None)
    return {"dots": dots, "key": key, "width": WIDTH, "height": HEIGHT}


def _sample(labels: Labels, first: Labels) -> NDArray[np.int64]:
    """Identities rather than faces are drawn, or nearly every face would be seen without its own."""
    if len(labels) <= _MOST_FACES:
        return np.arange(len(labels))
    rng = np.random.default_rng(0)
    turn = rng.random(labels.max() + 2)  # the last is for faces in no identity
    turn[first] -= 1
    rows = np.lexsort((rng.random(len(labels)), turn[labels]))
    turns = turn[labels[rows]]
    return np.extract(np.arange(len(rows)) - np.searchsorted(turns, turns) < _MOST_OF_ONE, rows)[:_MOST_FACES]


def _layout(vectors: Vectors) -> NDArray[np.float64]:
    from sklearn.manifold import TSNE

    # A random start, since copies of one face have no principal components to start from.
    tsne = TSNE(perplexity=min(30, (len(vectors) - 1) / 3), init="random", max_iter=500, random_state=0)
    return np.asarray(tsne.fit_transform(vectors), float)
