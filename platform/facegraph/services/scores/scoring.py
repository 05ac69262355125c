"""Scores faces and identities, and picks out the scores that are worth writing."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.calibration import Calibration
from facegraph.clustering.confidence import confidence
from facegraph.identities.decisions import Decision
from facegraph.metrics.quality import identity_quality
from facegraph.neighbours import FaceGraph
from facegraph.vectors import Labels

TOLERANCE = 0.01
DECIMALS = 6


def face_confidence(
    graph: FaceGraph, labels: Labels, calibration: Calibration, rows: NDArray[np.int64], decisions: Iterable[Decision]
) -> NDArray[np.float64]:
    """A face that a person confirmed or moved is certain."""
    vouched = [row for d in decisions if d.kind in ("confirm", "move") for row in d.sides[0]]
    found = confidence(graph, labels, calibration).astype(np.float64).round(DECIMALS)
    return np.where(np.isin(rows, vouched), 1.0, found)


def identity_scores(
    graph: FaceGraph, labels: Labels, calibration: Calibration, ids: Sequence[str]
) -> dict[str, dict[str, Any]]:
    """The measures of the first labels, by their `ids`."""
    if not len(ids):
        return {}
    measures = identity_quality(graph, labels, calibration.strangers)
    # Adding zero turns -0.0 into 0.0, which Neo4j's indexes would sort apart.
    columns = [
        (values.astype(np.float64).round(DECIMALS) + 0.0 if values.dtype.kind == "f" else values).tolist()
        for values in measures.values()
    ]
    return {id_: dict(zip(measures, values, strict=True)) for id_, *values in zip(ids, *columns, strict=False)}


def worth_writing(stored: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """The measures that moved by more than the tolerance, which is relative for sums."""
    return {
        name: value
        for name, value in new.items()
        if name not in stored
        or abs(value - stored[name]) > TOLERANCE * (max(1, abs(value)) if isinstance(value, float) else 1)
    }
