"""Describes a possible merge in numbers that depend on neither a model's scale nor its dimension."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from facegraph.clustering.auto.clusters import Clusters
from facegraph.clustering.auto.faces import FIFTH, LAST, NEAREST, POPULARITY, RETURNED, TO_MEAN, VIEWS, WHITENED, Faces
from facegraph.clustering.auto.links import CANDIDATES, CLOSEST, IN, OPEN_IN, OPEN_OUT, OUT
from facegraph.clustering.auto.partition import Partition

_PAIR = (
    "distance",
    "closest_pair",
    "centred_cosine",
    "shared_neighbours",
    "links_out",
    "links_in",
    "open_links_out",
    "open_links_in",
    "open_links_in_per_face_of_smaller",
    "rarity",
    "centre_distance",
)
_SIDE = (
    "log_size",
    "inverse_size",
    "inner_distance",
    "distance_to_collection",
    "nearest_face",
    "fifth_face",
    "last_listed_face",
    "popularity",
    "returned_listings",
    "lead_over_rival",
    "lead_over_candidates",
    "link_lead_over_rival",
    "rival_log_size",
    "links_leaving",
    "rarity_over_rival",
    "rarity_over_last_listed",
)
_SIDE_IN_VIEW = ("kept_share", "lead_over_rival", "lead_over_candidates", "inner_cosine", "length", "standard_score")
COLLECTION = (
    "stranger_spread",
    "log_clusters",
    "grouped_share",
    "usual_inner_distance",
    "usual_nearest_face",
    "usual_fifth_face",
    "usual_last_listed_face",
    "lowest_tenth_of_nearest_face",
    "usual_log_size",
    "usual_whitened_kept_share",
    "usual_personal_kept_share",
    "merged_share",
)
_SIDES = "smaller", "larger"
_PLAIN = (*_PAIR, *(f"{side}_{name}" for side in _SIDES for name in _SIDE))
_VIEW = ("cosine", "mean_cosine", *(f"{side}_{name}" for side in _SIDES for name in _SIDE_IN_VIEW))
FEATURES = (*_PLAIN, *(f"{view}_{name}" for view in ("whitened", "personal") for name in _VIEW), *COLLECTION)

_PAIR_COLUMNS, _SIDE_COLUMNS, _SIDE_IN_VIEW_COLUMNS = len(_PAIR), len(_SIDE), len(_SIDE_IN_VIEW)
_PLAIN_COLUMNS, _VIEW_COLUMNS, _COLUMNS = len(_PLAIN), len(_VIEW), len(FEATURES)
_JUDGED, _JUDGED_AT_FIRST = 4, 2  # candidates of each cluster; the first round has by far the most clusters
# Sizes and counts are capped where the training collections end, so that the network never extrapolates.
_LARGEST, _MOST_CLUSTERS = 200, 5000


def collection_features(faces: Faces, clusters: Partition) -> NDArray[np.float32]:
    grouped = clusters.sizes > 1
    # A few faces' worth of the usual value steadies the figure in a small collection.
    inner = ((clusters.inner * clusters.sizes * grouped).sum() + 10 * 0.3) / (clusters.sizes[grouped].sum() + 10)
    share = clusters.sizes[clusters.sizes > 2].sum() / clusters.sizes.sum()
    spread = np.clip(faces.scale.spread, 0.04, 0.3)
    count, merged = np.log(min(len(grouped), _MOST_CLUSTERS)), np.sqrt(1 - len(grouped) / len(faces.rows))
    weights = clusters.sizes / len(faces.rows)
    size = (weights * np.log(np.minimum(clusters.sizes, _LARGEST))).sum()
    kept = (clusters.whitened * (weights / clusters.centred)[:, None]).sum(axis=0)
    return np.array([spread, count, share, inner, *faces.usual, size, *kept, merged], np.float32)


@njit(cache=True, nogil=True, error_model="numpy")
def pair_features(
    some: np.ndarray, clusters: Clusters, collection: np.ndarray, mean_square: float, unit: float, floor: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The merges open to `some` clusters: smaller cluster, larger cluster, FEATURES.

    A cluster only asks to join one that is at least as large, so no stray face can bridge two large ones.
    """
    sizes, traits, strength = clusters.sizes, clusters.traits, clusters.strength
    most_judged = _JUDGED if collection[-1] > 0 else _JUDGED_AT_FIRST
    most = len(some) * most_judged
    smaller, larger = np.empty(most, np.int32), np.empty(most, np.int32)
    features = np.empty((most, _COLUMNS), np.float32)
    pairs, spread = 0, collection[0]
    for a in some:
        judged = 0
        for slot in range(CANDIDATES):
            b = clusters.others[a, slot]
            if b < 0 or judged == most_judged:
                break
            if sizes[b] < sizes[a] or strength[a, slot, CLOSEST] < floor:
                continue
            smaller[pairs], larger[pairs] = a, b
            row = features[pairs]
            pairs += 1
            judged += 1
            distance = clusters.distance[a, slot]
            centred = (1 - traits[a, TO_MEAN] - traits[b, TO_MEAN] + mean_square) / unit - distance
            row[0] = distance
            row[1] = (1 - strength[a, slot, CLOSEST]) / unit
            row[2] = centred / np.sqrt(clusters.centred[a] * clusters.centred[b])
            row[3] = _shared_neighbours(clusters.others, strength, a, b)
            row[4] = np.sqrt(strength[a, slot, OUT] / sizes[a])
            row[5] = np.sqrt(strength[a, slot, IN] / sizes[b])
            row[6] = np.sqrt(strength[a, slot, OPEN_OUT] / sizes[a])
            row[7] = np.sqrt(strength[a, slot, OPEN_IN] / sizes[b])
            row[8] = np.log1p(strength[a, slot, OPEN_IN] / sizes[a])
            row[9] = _rarity(distance, 1.0, spread)
            row[10] = distance - (clusters.inner[a] * (1 - 1 / sizes[a]) + clusters.inner[b] * (1 - 1 / sizes[b])) / 2
            link = strength[a, slot, OPEN_OUT] + strength[a, slot, OPEN_IN]
            _side(row[_PAIR_COLUMNS:], clusters, a, b, distance, link, unit, spread)
            _side(row[_PAIR_COLUMNS + _SIDE_COLUMNS :], clusters, b, a, distance, link, unit, spread)
            for view in range(VIEWS):
                at, likeness = _PLAIN_COLUMNS + view * _VIEW_COLUMNS, clusters.likeness[a, slot, view]
                centres = clusters.whitened[a, view] * clusters.whitened[b, view]
                row[at] = likeness
                row[at + 1] = likeness * np.sqrt(centres / (traits[a, WHITENED + view] * traits[b, WHITENED + view]))
                _side_in_view(row[at + 2 :], clusters, a, b, view, likeness)
                _side_in_view(row[at + 2 + _SIDE_IN_VIEW_COLUMNS :], clusters, b, a, view, likeness)
            for column in range(len(collection)):
                row[_PLAIN_COLUMNS + VIEWS * _VIEW_COLUMNS + column] = collection[column]
    return smaller[:pairs], larger[:pairs], features[:pairs]


@njit(cache=True, nogil=True, error_model="numpy")
def _shared_neighbours(others: np.ndarray, strength: np.ndarray, a: int, b: int) -> float:
    """How far two clusters are linked to the same third ones, from 0 to 1."""
    shared, total_a, total_b = 0.0, 1e-3, 1e-3
    for i in range(CANDIDATES):
        if others[b, i] != a:
            total_b += strength[b, i, OUT] + strength[b, i, IN]
        if others[a, i] < 0 or others[a, i] == b:
            continue
        link = strength[a, i, OUT] + strength[a, i, IN]
        total_a += link
        for j in range(CANDIDATES):
            if others[a, i] == others[b, j]:
                shared += np.sqrt(link * (strength[b, j, OUT] + strength[b, j, IN]))
    return float(shared / np.sqrt(total_a * total_b))


@njit(cache=True, nogil=True, error_model="numpy")
def _side(
    row: np.ndarray,
    clusters: Clusters,
    own: int,
    partner: int,
    distance: float,
    link: float,
    unit: float,
    spread: float,
) -> None:
    """Write _SIDE for one of the two clusters. Its rival is its best candidate other than the partner."""
    # One imagined stranger stands among the candidates, for a cluster that has no other.
    rival, rival_link, rival_size, distances, count = 1.0, 0.0, 1, 1.0, 1
    for slot in range(CANDIDATES):
        other = clusters.others[own, slot]
        if other < 0 or other == partner:
            continue
        if clusters.distance[own, slot] < rival:
            rival, rival_size = clusters.distance[own, slot], clusters.sizes[other]
        rival_link = max(rival_link, clusters.strength[own, slot, OPEN_OUT] + clusters.strength[own, slot, OPEN_IN])
        distances += clusters.distance[own, slot]
        count += 1
    size = min(clusters.sizes[own], _LARGEST)
    row[0] = np.log(np.float32(size))
    row[1] = 1 / size
    row[2] = clusters.inner[own]
    row[3] = (1 - clusters.traits[own, TO_MEAN]) / unit
    row[4] = clusters.traits[own, NEAREST]
    row[5] = clusters.traits[own, FIFTH]
    row[6] = clusters.traits[own, LAST]
    row[7] = clusters.traits[own, POPULARITY]
    row[8] = clusters.traits[own, RETURNED]
    row[9] = rival - distance
    row[10] = distances / count - distance
    row[11] = link / (link + rival_link + 1e-3)
    row[12] = np.log(np.float32(min(rival_size, _LARGEST)))
    row[13] = clusters.leaving[own] / clusters.sizes[own]
    row[14] = _rarity(distance, rival, spread)
    row[15] = _rarity(distance, clusters.traits[own, LAST], spread)


@njit(cache=True, nogil=True, error_model="numpy")
def _side_in_view(row: np.ndarray, clusters: Clusters, own: int, partner: int, view: int, likeness: float) -> None:
    """Write _SIDE_IN_VIEW, with the same imagined stranger."""
    rival, likenesses, squares, count = 0.0, 0.0, 0.0, 1
    for slot in range(CANDIDATES):
        other = clusters.others[own, slot]
        if other < 0 or other == partner:
            continue
        rival = max(rival, clusters.likeness[own, slot, view])
        likenesses += clusters.likeness[own, slot, view]
        squares += clusters.likeness[own, slot, view] ** 2
        count += 1
    members, centre, length = clusters.sizes[own], clusters.whitened[own, view], clusters.traits[own, WHITENED + view]
    row[0] = centre / clusters.centred[own]
    row[1] = likeness - rival
    row[2] = likeness - likenesses / count
    row[3] = (members * centre / length - 1) / (members - 1) if members > 1 else 0.5
    row[4] = length
    row[5] = _squashed(row[2] / np.sqrt(squares / count - (likenesses / count) ** 2 + 1e-3))


@njit(cache=True, nogil=True, error_model="numpy")
def _rarity(distance: float, usual: float, spread: float) -> float:
    """How many of the strangers' standard deviations a distance lies under another, on a log scale, squashed."""
    return _squashed(np.log(np.float32((max(usual, 0) + 0.02) / (max(distance, 0) + 0.02))) / spread / 3)


@njit(cache=True, nogil=True)
def _squashed(value: float) -> float:
    """arcsinh, by way of the quicker single-precision logarithm."""
    return float(np.log(np.float32(value + np.sqrt(value * value + 1))))
