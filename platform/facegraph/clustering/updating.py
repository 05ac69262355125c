"""Says whether a run may go on from the last run's clusters, and lines those up with today's faces."""

import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.base import Earlier
from facegraph.clustering.calibration import Calibration, drift
from facegraph.neighbours import FaceGraph
from facegraph.parts import blocks
from facegraph.vectors import Labels

FEWEST_FACES = 20_000
"""Up to this, a collection that fits one part is clustered in full in about a second."""

_MOST_CHANGE = 0.25
_MOST_DRIFT = 0.03


def line_up(
    n: int, places: NDArray[np.int32], labels: Labels, bereft: NDArray[np.bool_], neighbours: NDArray[np.int32]
) -> Earlier:
    """For n faces, from the last run's arrays. `places` has each of its faces' place among the n, or -1 if it is gone.

    An erasure has left -1 for the erased in `labels` and `neighbours`, and marked their cluster-mates `bereft`.
    """
    stays, earlier = places >= 0, Earlier(np.full(n, -1), np.zeros(n, bool), np.zeros(n, bool))
    earlier.labels[places[stays]] = labels[stays]
    if not stays.all():
        gone = np.append(~stays, True)
        relisted = np.concatenate([gone[neighbours[block]].any(axis=1) for block in blocks(*neighbours.shape)])
        earlier.bereft[places[stays]] = (bereft | np.isin(labels, labels[~stays]))[stays]
        earlier.relisted[places[stays]] = relisted[stays]
    return earlier


def why_in_full(graph: FaceGraph, calibration: Calibration, settled: int, changes: int) -> str | None:
    """`settled` is the number of faces at the last full run, and `changes` those that have come or gone since."""
    if changes > _MOST_CHANGE * settled:
        return f"{changes:,} faces have come or gone since the last full run, which had {settled:,}"
    if changes and (share := drift(graph, calibration)) > _MOST_DRIFT:
        return f"the distance between strangers has changed by {share:.0%} since the last full run"
    return None
