"""From neighbour lists to identities: sets copies aside, measures the faces and merges them."""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.auto.copies import Distinct, distinct_faces
from facegraph.clustering.auto.faces import describe_faces
from facegraph.clustering.auto.limits import typical_of_model, within_limits
from facegraph.clustering.auto.network import Network, shipped
from facegraph.clustering.auto.partition import Numbers
from facegraph.clustering.auto.rounds import BARS, merge_in_rounds
from facegraph.clustering.auto.scale import FEWEST_FACES, Scale
from facegraph.clustering.base import ALMOST_ONE
from facegraph.clustering.likeness import Grouping
from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent

K = 50


@dataclass(frozen=True)
class Found(Grouping):
    distinct: Distinct


def fingerprint(graph: FaceGraph) -> int:
    """Tells apart two graphs, and one graph cut to two lengths that would cluster differently."""
    return zlib.crc32(graph.nearest(K).similarities[:, -1:].tobytes() + graph.neighbours[:, :1].tobytes())


def find_identities(
    graph: FaceGraph,
    known: Scale | None,
    floor: float | None = None,
    progress: Progress = silent,
    network: Network | None = None,
) -> Found:
    """Needs about 2 KB a face beyond the graph. `network` stands in for the shipped one, when training."""
    graph, judge = graph.nearest(K), network or shipped("merge")
    floor = -1.0 if floor is None else min(float(floor), ALMOST_ONE)
    distinct = distinct_faces(graph, known, floor)
    labels = np.arange(len(distinct.rows), dtype=np.int32)
    least = BARS[-1] if known and len(labels) < FEWEST_FACES else 0

    def score(merges: NDArray[np.float32], *_: Numbers) -> NDArray[np.float32]:
        scores = np.maximum(judge(merges), least * typical_of_model(merges)) if least else judge(merges)
        return scores * within_limits(merges)

    if len(labels) > 1:
        labels = merge_in_rounds(describe_faces(graph, distinct), score, floor, progress)
    return Found(labels[distinct.groups], fingerprint(graph), distinct)
