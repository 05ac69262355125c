"""From neighbour lists to identities: sets copies aside, measures the faces and merges them."""

import zlib
from dataclasses import dataclass

import numpy as np

from facegraph.clustering.auto.copies import Distinct, distinct_faces
from facegraph.clustering.auto.faces import describe_faces
from facegraph.clustering.auto.in_parts import merge_in_parts
from facegraph.clustering.auto.network import Network
from facegraph.clustering.auto.rounds import merge_in_rounds, usual_judge
from facegraph.clustering.auto.scale import FEWEST_FACES, Scale
from facegraph.clustering.auto.updating import merge_again
from facegraph.clustering.base import ALMOST_ONE, Earlier
from facegraph.clustering.likeness import Grouping
from facegraph.neighbours import FaceGraph
from facegraph.neighbours.threads import on_one_thread
from facegraph.parts import LocalWorkshop, Made, Workshop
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
    """All at once, in about 2 KB a face beyond the graph. `network` stands in for the shipped one, when training."""
    shop = LocalWorkshop(graph.vectors, max(graph.n, 1), progress)
    return find_in_parts(shop, "auto", graph, known, floor, network=network)


def find_in_parts(
    shop: Workshop,
    name: str,
    graph: FaceGraph,
    known: Scale | None,
    floor: float | None = None,
    *,
    earlier: Earlier | None = None,
    network: Network | None = None,
) -> Found:
    """The same, in bundles whose names start with `name`. It goes on from what an `earlier` run found, if given."""
    graph, least = graph.nearest(K), -1.0 if floor is None else min(float(floor), ALMOST_ONE)

    def set_aside() -> Made:
        with on_one_thread():
            return distinct_faces(graph, known, least).arrays()

    def find() -> Made:
        shop.progress("cluster", 0, 1)
        distinct = Distinct.from_arrays(shop.once(f"{name}-distinct", set_aside))
        labels = np.arange(len(distinct.rows), dtype=np.int32)
        if len(labels) > 1:
            faces, trust_model = describe_faces(shop, name, graph, distinct), bool(known) and len(labels) < FEWEST_FACES
            if earlier:
                labels = merge_again(shop, faces, distinct, earlier, usual_judge(trust_model), least)
            elif shop.parts() > 1:
                labels = merge_in_parts(shop, name, faces, trust_model, least)
            else:
                labels = merge_in_rounds(shop, faces, usual_judge(trust_model, network), least)
        return {"labels": labels[distinct.groups], "fingerprint": np.array([fingerprint(graph)]), **distinct.arrays()}

    found = shop.once(name, find)
    shop.discard(f"{name}-")
    return Found(found["labels"], found["fingerprint"].item(), Distinct.from_arrays(found))
