"""The rounds after a small change: they start from the last run's clusters, and judge only those within its reach.

A change reaches the three nearest faces of a changed face, and those that list it as high. A reached cluster of under
30 faces starts again from single faces. So does one that is nearest to new faces as many as a tenth of its size, and
one of up to 1,000 that lost a face. Larger ones start whole. Each round judges the reached clusters, and those next to
any that is taking shape.
"""

import numpy as np

from facegraph.clustering.auto.clusters import Clusters, describe_clusters
from facegraph.clustering.auto.copies import Distinct
from facegraph.clustering.auto.faces import Faces
from facegraph.clustering.auto.features import collection_features
from facegraph.clustering.auto.links import Arriving
from facegraph.clustering.auto.partition import Numbers, Partition, alone, arriving_at_clusters, merged
from facegraph.clustering.auto.rounds import BARS, Judge, Merges, best_merges, new_numbers
from facegraph.clustering.base import Earlier, Mask, renumbered
from facegraph.parts import Array, Workshop, blocks

# A change reaches the clusters of the faces this far down a changed face's list, and of those that list it as high.
_PLACES = 3
# A reached cluster of at least this size starts whole, unless the change is this large a share of it.
_ESTABLISHED = 30
_SHAKING_SHARE = 0.1
# An erased face may have been all that held two people together.
_MOST_REBUILT = 1000


def merge_again(
    shop: Workshop, faces: Faces, distinct: Distinct, earlier: Earlier, judge: Judge, floor: float
) -> Numbers:
    """A label for each distinct face."""
    start, reached, unsettled = _start(faces, distinct, earlier)
    partition = merged(shop, faces, alone(faces), start)
    arriving, merges = arriving_at_clusters(shop, faces, partition), None
    for done, bar in enumerate(BARS):
        shop.progress("cluster", done, len(BARS))
        if merges is None:
            merges = _merges_in_reach(shop, faces, partition, arriving, reached, unsettled, judge, floor)
        if (merges.scores >= bar).any():
            numbers = new_numbers(len(partition.sizes), merges, bar)
            # Whatever joins a cluster at least doubles its own, and so moves the border on.
            grown = np.bincount(numbers, partition.sizes)[numbers] >= 2 * partition.sizes
            unsettled |= grown[partition.labels]
            partition, merges = merged(shop, faces, partition, numbers), None
    return partition.labels


def _start(faces: Faces, distinct: Distinct, earlier: Earlier) -> tuple[Numbers, Mask, Mask]:
    """Each face's first cluster, the faces that the change reaches, and those that start alone."""
    # A new copy of an old face may now stand for both.
    old = np.full(len(distinct.rows), -1)
    np.maximum.at(old, distinct.groups, earlier.labels)
    new, bereft = old < 0, earlier.bereft[distinct.rows]
    changed = np.append(new | earlier.relisted[distinct.rows], False)  # the last is for a list's padding
    near = np.ascontiguousarray(faces.neighbours[:, :_PLACES])
    reached = changed | np.append(bereft | changed[near].any(axis=1), False)
    reached[near[changed[:-1]]] = True
    reached = reached[:-1]

    old[new] = old.max(initial=-1) + 1 + np.arange(new.sum())
    sizes, nearest = np.bincount(old), near[new, 0]
    shaken = np.bincount(old[nearest[nearest >= 0]], minlength=len(sizes)) > _SHAKING_SHARE * sizes
    rebuilt = (np.bincount(old, reached) > 0) & ((sizes < _ESTABLISHED) | shaken)
    rebuilt |= (np.bincount(old, bereft) > 0) & (sizes <= _MOST_REBUILT)
    unsettled = rebuilt[old]
    start = renumbered(np.where(unsettled, len(sizes) + np.arange(len(old)), old))
    return start.astype(np.int32), reached | unsettled, unsettled


def _merges_in_reach(
    shop: Workshop,
    faces: Faces,
    partition: Partition,
    arriving: Arriving,
    reached: Mask,
    unsettled: Mask,
    judge: Judge,
    floor: float,
) -> Merges:
    """Those of the reached clusters, and of any that might join one which is taking shape."""
    sizes, count = partition.sizes, len(partition.sizes)
    tables: dict[str, Array] = {}
    described = np.zeros(count, bool)

    def describe(wanted: Mask) -> None:
        missing = np.flatnonzero(wanted & ~described).astype(np.int32)
        described[missing] = True
        for start in range(0, max(len(missing), 1), shop.part_faces):
            some = missing[start : start + shop.part_faces]
            for key, rows in describe_clusters(faces, partition, arriving, some).items():
                if key not in tables:
                    tables[key] = shop.array((count, *rows.shape[1:]), rows.dtype)
                tables[key][some] = rows

    def candidates(of: Mask, *, larger: bool) -> Mask:
        found, some = np.zeros(count + 1, bool), np.flatnonzero(of)
        for block in blocks(len(some), 10):
            others, own = tables["others"][some[block]], sizes[some[block], None]
            found[others[sizes[others] >= own if larger else sizes[others] <= own]] = True
        return found[:-1]

    asking = np.bincount(partition.labels[reached | unsettled], minlength=count) > 0
    describe(asking)
    taking_shape = np.bincount(partition.labels[unsettled], minlength=count) > _SHAKING_SHARE * sizes
    asking |= candidates(taking_shape & (sizes > 1), larger=False)
    describe(asking)
    describe(candidates(asking, larger=True))
    given = Clusters.of(partition, tables), collection_features(faces, partition)
    return best_merges(faces, partition, *given, np.flatnonzero(asking).astype(np.int32), judge, floor)
