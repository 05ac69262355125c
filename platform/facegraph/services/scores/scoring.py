"""Scores faces and identities, and picks out the scores that are worth writing."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facegraph import store
from facegraph.clustering.calibration import Calibration
from facegraph.clustering.confidence import Surroundings, confidence
from facegraph.metrics import MEASURES
from facegraph.metrics.quality import Measures, identity_quality
from facegraph.neighbours import FaceGraph
from facegraph.store import Collection, Tx
from facegraph.store.nodes import Measured
from facegraph.vectors import Labels

TOLERANCE = 0.01
DECIMALS = 6


def face_confidence(
    graph: FaceGraph,
    labels: Labels,
    calibration: Calibration,
    rows: NDArray[np.int64],
    vouched: ArrayLike,
    around: Surroundings | None = None,
) -> NDArray[np.float64]:
    """A face that a person has vouched for is certain."""
    found = confidence(graph, labels, calibration, around).astype(np.float64).round(DECIMALS)
    return np.where(np.isin(rows, vouched), 1.0, found)


def identity_scores(
    graph: FaceGraph, labels: Labels, calibration: Calibration, ids: Sequence[str]
) -> dict[str, Measured]:
    """The measures of the first labels, by their `ids`."""
    if not len(ids):
        return {}
    return dict(zip(ids, as_stored(identity_quality(graph, labels, calibration.strangers)), strict=False))


def as_stored(measures: Measures) -> list[Measured]:
    """From a column for each measure to a record for each identity."""
    # Adding zero turns -0.0 into 0.0, which Neo4j's indexes would sort apart.
    columns = [
        (values.astype(np.float64).round(DECIMALS) + 0.0 if values.dtype.kind == "f" else values).tolist()
        for values in measures.values()
    ]
    return [dict(zip(measures, values, strict=True)) for values in zip(*columns, strict=True)]


def stored_measures(
    tx: Tx, collection: Collection, ids: Sequence[str], names: Sequence[str] = MEASURES
) -> dict[str, Measured]:
    """Of those of the identities that are active."""
    found = store.membership.active_measures(tx, collection.name, ids, names) if ids else []
    return {id_: {n: v for n, v in zip(names, values, strict=True) if v is not None} for id_, values in found}


def worth_writing(stored: Measured, new: Measured) -> Measured:
    """The measures that moved by more than the tolerance, which is relative for sums."""
    return {
        name: value
        for name, value in new.items()
        if name not in stored
        or abs(value - stored[name]) > TOLERANCE * (max(1, abs(value)) if isinstance(value, float) else 1)
    }
