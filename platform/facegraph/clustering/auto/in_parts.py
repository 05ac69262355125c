"""The rounds as stages of a workshop. A merge is judged from two clusters and their candidates, in any part alike.

Each round is cut by clusters: one stage describes them, and the next judges their merges. A list that near-copies fill
is mended from the nearest cells, and not from all faces. What `auto` learns of the whole collection comes from samples
of at most 8,000 faces, or from counts.
"""

import numpy as np

from facegraph.clustering.auto.clusters import Clusters, describe_clusters
from facegraph.clustering.auto.faces import Faces, faces_of
from facegraph.clustering.auto.features import collection_features
from facegraph.clustering.auto.links import Arriving, reverse_stretch
from facegraph.clustering.auto.partition import Numbers, Partition, alone, merged
from facegraph.clustering.auto.rounds import BARS, Merges, best_merges, new_numbers, usual_judge
from facegraph.neighbours.threads import map_in_threads, thread_count
from facegraph.parts import Made, Workshop, span
from facegraph.values import Document

# The large clusters have the lowest numbers, so each part takes every so many of these short stretches.
_STRIPE = 64


def merge_in_parts(shop: Workshop, name: str, faces: Faces, trust_model: bool, floor: float) -> Numbers:
    """As `merge_in_rounds`, for the faces that `describe_faces` keeps under `name`."""

    def begin(done: int, partition: Partition) -> None:
        shop.keep(f"{name}-round{done}", {**partition._asdict(), "collection": collection_features(faces, partition)})

    n, listings = len(faces.rows), shop[f"{name}-lists"]["listings"]
    starts = shop.once(f"{name}-starts", lambda: {"starts": np.append(0, listings.cumsum(dtype=np.int64))})["starts"]
    shop.gather(f"{name}-listers", _listers, shop.parts(), int(starts[-1]), name=name)
    if not (begun := [done for done in range(len(BARS)) if shop.find(f"{name}-round{done}")]):
        begin(0, alone(faces))
    done = max(begun, default=0)
    while True:
        shop.progress("cluster", done, len(BARS))
        partition, stage = _partition(shop, name, done), f"{name}-round{done}"
        count = len(partition.sizes)
        parts = shop.parts(max(count, n // 2))
        shop.gather(f"{stage}-links", _links, parts, count, name=name, done=done, parts=parts)
        how: Document = {"name": name, "done": done, "parts": parts, "trust_model": trust_model, "floor": floor}
        found = shop.each(f"{stage}-judge", _judge, parts, **how)
        merges = Merges(*(np.concatenate([part[column] for part in found]) for column in Merges._fields))
        best = merges.scores.max(initial=0)
        if (done := next((later for later in range(done, len(BARS)) if best >= BARS[later]), -1) + 1) == 0:
            return partition.labels
        numbers = new_numbers(count, merges, BARS[done - 1])
        if done == len(BARS):
            return numbers[partition.labels]
        begin(done, merged(shop, faces, partition, numbers))
        shop.discard(stage)


def _partition(shop: Workshop, name: str, done: int) -> Partition:
    kept = shop[f"{name}-round{done}"]
    return Partition(*(kept[field] for field in Partition._fields))


def _share(partition: Partition, part: int, parts: int) -> Numbers:
    count = len(partition.sizes)
    some = (np.arange(part * _STRIPE, count, parts * _STRIPE)[:, None] + np.arange(_STRIPE)).ravel()
    return some[some < count].astype(np.int32)


def _listers(shop: Workshop, part: int, name: str) -> Made:
    neighbours, starts = shop[f"{name}-lists"]["neighbours"], shop[f"{name}-starts"]["starts"]
    own, threads = span(len(neighbours), shop.parts(), part), thread_count()
    starts = starts[own.start : own.stop + 1] - starts[own.start]
    listers, places = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.uint8)

    def file(some: slice) -> None:
        arriving = Arriving(starts[some.start : some.stop + 1].copy(), listers, places)
        reverse_stretch(neighbours, own.start + some.start, arriving)

    map_in_threads(file, [span(len(starts) - 1, threads, thread) for thread in range(threads)])
    return {"listers": listers, "places": places}


def _links(shop: Workshop, part: int, name: str, done: int, parts: int) -> Made:
    partition, filed = _partition(shop, name, done), shop[f"{name}-listers"]
    arriving = Arriving(shop[f"{name}-starts"]["starts"], filed["listers"], filed["places"])
    some = _share(partition, part, parts)
    return {"at": some, **describe_clusters(faces_of(shop, name), partition, arriving, some)}


def _judge(shop: Workshop, part: int, name: str, done: int, parts: int, trust_model: bool, floor: float) -> Made:
    partition, stage = _partition(shop, name, done), f"{name}-round{done}"
    given = faces_of(shop, name), partition, Clusters.of(partition, shop[f"{stage}-links"]), shop[stage]["collection"]
    return best_merges(*given, _share(partition, part, parts), usual_judge(trust_model), floor)._asdict()
