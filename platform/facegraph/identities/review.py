"""Picks the pairs of faces whose answer would improve a partition most.

A question shows an identity by its most typical face. The faces at which two identities touch are often the misplaced
ones, so a true "same" about those would merge two people.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from facegraph.neighbours import FaceGraph
from facegraph.vectors import Arrays, Labels, Vectors

KINDS = ("merge", "member", "travel")
MAX_ITEMS = 5000

_RIVALS = 3  # how many of a face's nearest faces in other identities propose a merge
_SHORTLIST = 10 * MAX_ITEMS
_LEAST_SHORTLIST = 500
_BLOCK = 16_384
_COLLAGE = 0.01  # what is left of the chance of one person, for two identities in one photo

Floats = NDArray[np.floating]


class Calibrated(Protocol):
    def probability(self, similarity: ArrayLike) -> NDArray[np.float64]: ...


def review_candidates(
    graph: FaceGraph,
    labels: Labels,
    calibration: Calibrated,
    confidence: NDArray[np.float32],
    photo: Labels | None = None,
    among: Labels | None = None,
) -> Arrays:
    """Questions, most useful first. `first` and `second` are positions in the graph, and `kind` indexes KINDS.

    `photo` is equal for faces that were seen together, and -1 where that is unknown. `among` limits it to what the
    lists of some whole identities' faces raise, and `confidence` is then theirs alone.
    """
    among = np.arange(graph.n) if among is None else among
    most = max(_SHORTLIST * len(among) // max(graph.n, 1), _LEAST_SHORTLIST)
    sizes = np.bincount(labels[labels >= 0]).astype(np.float64)
    faces_a_pair = graph.n / max((sizes * (sizes - 1) / 2).sum(), graph.n, 1)

    def worth(a: Floats | float, b: Floats) -> Floats:
        """What joining or parting groups of these sizes does to BCubed F and to pairwise F, counted in faces."""
        return a * b * (1 / (a + b) + faces_a_pair)

    def merge_priority(small: Labels, large: Labels, similarity: Floats) -> Floats:
        chance = _chance(small, large, calibration.probability(similarity))
        if photo is not None:
            chance[_seen_together(labels, photo, small, large)] *= _COLLAGE
        return chance * worth(sizes[small], sizes[large])

    small, large, closest = _touching(graph, labels, sizes, among)
    shortlist = _top(merge_priority(small, large, closest), most)
    small, large, closest = small[shortlist], large[shortlist], closest[shortlist]

    members, doubt = _doubts(labels[among], sizes, confidence)
    members = among[members]
    member_priority = doubt * worth(1.0, sizes[labels[members]] - 1)
    shortlist = _top(member_priority, min(most, MAX_ITEMS))
    members, member_priority = members[shortlist], member_priority[shortlist]

    asked_about, places = np.unique(np.concatenate([small, large, labels[members]]), return_inverse=True)
    sums, typical = _centres(graph.vectors, labels, asked_about)
    a, b, homes = np.split(places, [len(small), 2 * len(small)])
    products, lengths = _products(sums, a, sums, b), np.linalg.norm(sums, axis=1)
    # The closest pair and the centres' cosine flatter large identities, and the mean over all pairs slights them.
    centres, mean = products / np.maximum(lengths[a] * lengths[b], 1e-9), products / (sizes[small] * sizes[large])
    priority = np.concatenate([merge_priority(small, large, (closest + centres + mean) / 3), member_priority])

    first, second = np.concatenate([typical[a], members]), np.concatenate([typical[b], typical[homes]])
    order = _top(np.where(first == second, 0, priority), MAX_ITEMS)
    return {
        "first": first[order],
        "second": second[order],
        "kind": (order >= len(small)).astype(np.int8),
        "similarity": np.clip(_products(graph.vectors, first[order], graph.vectors, second[order]), -1, 1),
        "priority": priority[order],
    }


def best_questions(found: Sequence[Arrays], labels: NDArray[np.integer]) -> Arrays:
    """The most useful of several sets of questions, asking about each pair of identities once."""
    asked = {name: np.concatenate([one[name] for one in found]) for name in found[0]}
    order = _top(asked["priority"].astype(float), len(asked["priority"]))
    first, second = (asked[end][order].astype(np.int64) for end in ("first", "second"))
    low, high = np.sort([labels[first], labels[second]], axis=0).astype(np.int64)
    subjects = np.where(asked["kind"][order], -1 - first, low << 32 | high)
    order = order[np.sort(np.unique(subjects, return_index=True)[1])[:MAX_ITEMS]]
    return {name: column[order] for name, column in asked.items()}


def _touching(graph: FaceGraph, labels: Labels, sizes: Floats, among: Labels) -> tuple[Labels, Labels, Floats]:
    """Each pair of identities that an edge joins, the smaller first, with its strongest edge's similarity."""
    keys, similarities = [np.empty(0, np.int64)], [np.empty(0, np.float32)]
    for start in range(0, len(among), _BLOCK):
        block = among[start : start + _BLOCK]
        ours, theirs = labels[block, None], labels[graph.neighbours[block]]
        crossing = (theirs != ours) & (theirs >= 0) & (ours >= 0)
        face, rank = np.nonzero(crossing & (crossing.cumsum(axis=1, dtype=np.int16) <= _RIVALS))
        ends = ours[face, 0], theirs[face, rank]
        keys.append(np.minimum(*ends) * len(sizes) + np.maximum(*ends))
        similarities.append(graph.similarities[block[face], rank])
    pairs, which = np.unique(np.concatenate(keys), return_inverse=True)
    closest = np.full(len(pairs), -1, np.float32)
    np.maximum.at(closest, which, np.concatenate(similarities))
    low, high = np.divmod(pairs, max(len(sizes), 1))
    in_order = sizes[low] <= sizes[high]
    return np.where(in_order, low, high), np.where(in_order, high, low), closest


def _seen_together(labels: Labels, photo: Labels, first: Labels, second: Labels) -> NDArray[np.bool_]:
    faces = np.flatnonzero((labels >= 0) & (photo >= 0))
    photos, numbers = np.unique(photo[faces], return_inverse=True)
    seen_in = csr_array((np.ones(len(faces)), (labels[faces], numbers)), shape=(labels.max() + 1, len(photos)))
    shared, count = (seen_in @ seen_in.T).tocoo(), seen_in.shape[0]
    return np.isin(first * count + second, shared.row.astype(np.int64) * count + shared.col)


def _chance(small: Labels, large: Labels, probability: Floats) -> Floats:
    """A small identity that is like many others, as a profile or a blur is, belongs to one of them at most."""
    odds = np.clip(probability, 1e-100, 1) / np.clip(1 - probability, 1e-12, 1)
    totals = np.bincount(np.concatenate([small, large]), np.concatenate([odds, odds]))
    return probability * odds / totals[small]


def _doubts(labels: Labels, sizes: Floats, confidence: Floats) -> tuple[Labels, Floats]:
    """The faces that have company, and how many strangers each may lead to.

    An identity's worst face is the likeliest sign of strangers in it, so that face carries the doubt of all.
    """
    faces = np.flatnonzero(np.append(sizes, 0)[labels] > 1)
    faces = faces[np.lexsort((confidence[faces], labels[faces]))]
    doubt = 1 - confidence[faces].astype(np.float64)
    homes, worst = np.unique(labels[faces], return_index=True)
    doubt[worst] *= 1 + np.bincount(labels[faces], doubt)[homes] - doubt[worst]
    return faces, doubt


def _centres(vectors: Vectors, labels: Labels, identities: Labels) -> tuple[Vectors, Labels]:
    """For each of the sorted identities, the sum of its vectors and the face nearest to that."""
    faces = np.flatnonzero(np.isin(labels, identities))
    homes = np.searchsorted(identities, labels[faces])
    members = csr_array((np.ones(len(faces), np.float32), (homes, faces)), shape=(len(identities), len(labels)))
    sums = members @ np.asarray(vectors)
    order = np.lexsort((-_products(vectors, faces, sums, homes), homes))
    return sums, faces[order[np.searchsorted(homes[order], np.arange(len(identities)))]]


def _products(left: Vectors, left_rows: Labels, right: Vectors, right_rows: Labels) -> Vectors:
    products = np.empty(len(left_rows), np.float32)
    for start in range(0, len(products), _BLOCK):
        block = slice(start, start + _BLOCK)
        products[block] = np.einsum("ij,ij->i", left[left_rows[block]], right[right_rows[block]])
    return products


def _top(priority: Floats, count: int) -> Labels:
    order = np.argsort(-priority, kind="stable")[:count]
    return order[priority[order] > 0]
