"""Takes faces one at a time, in input order, and lets one person have several linked looks.

After OGMC, an online Gaussian-mixture method for streams of faces. A face is compared only with the centres of the
clusters that hold its neighbours, so the cost is linear; with full lists that is every centre.

Its three distances are Euclidean between centres, and are estimated unless given. Live assignment uses the same rules,
seeded from the stored identities, and there a face that finds no identity follows its best match if that is a likely
one.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from facegraph.clustering.base import ALMOST_ONE, Clustering, accepted, renumbered, setting, undirected
from facegraph.clustering.likeness import Calibration
from facegraph.clustering.online import mixture
from facegraph.clustering.registry import Hints
from facegraph.errors import InvalidInput
from facegraph.neighbours import FaceGraph, nearest_rows
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels, Vectors

K = 50

_STEP = 20_000
_FEW_ALONE, _MANY_ALONE = 0.15, 0.3  # shares of the faces


def _distance_setting(help: str, *shares: float) -> float | None:
    def around_a_match(hints: Hints) -> list[float]:
        return [min(round(hints.match_distance * share, 3), 2) for share in shares]

    return setting(None, help, low=0, high=2, choices=around_a_match)


@dataclass(frozen=True, kw_only=True)
class Settings:
    calibration: Calibration
    threshold: float | None = None  # caps all three distances, and takes the calibration's place in their defaults
    fuse: float | None = _distance_setting("Distance between centres under which clusters fuse.", 0.8, 0.9, 1, 1.1)
    weak_link: float | None = _distance_setting(
        "The same, for a small cluster to link to a robust one.", 0.9, 1, 1.1, 1.2
    )
    strong_link: float | None = _distance_setting("The same, for two robust clusters to link.", 0.6, 0.7, 0.8, 0.9, 1)
    robust_size: int = setting(4, "Faces that make a cluster robust.", low=2, high=1000, choices=(3, 4, 5, 6))
    max_links: int = setting(10, "Most links of a robust cluster.", low=1, high=100, choices=(5, 10, 25))


def rules(settings: Settings, alone: float = 1.0) -> mixture.Rules:
    """`alone` is the share of faces with no match. Where it is low, a stray face is likely someone's, and may link."""
    floor, calibration = -1.0 if settings.threshold is None else settings.threshold, settings.calibration
    company = float(np.interp(alone, (_FEW_ALONE, _MANY_ALONE), (1, 0))) if settings.threshold is None else 0
    edge = company * calibration.threshold + (1 - company) * calibration.match if settings.threshold is None else floor
    # The more that all faces have in common, the closer averaging brings the centres of strangers.
    common = float(np.clip(calibration.strangers, 0, 1))

    def cosine(given: float | None, share: float) -> float:
        least = 1 - (1 - edge) * share**2 if given is None else 1 - given**2 / 2
        return float(min(max(least, floor), ALMOST_ONE))

    return mixture.Rules(
        fuse=cosine(settings.fuse, (0.98 - 0.1 * common) * (1 - 0.03 * company)),
        weak=cosine(settings.weak_link, (1.04 - 0.1 * common) * (1 + 0.12 * company)),
        strong=cosine(settings.strong_link, (0.87 - 0.24 * common) * (1 - 0.25 * company)),
        robust_size=settings.robust_size,
        max_links=settings.max_links,
    )


def cluster(graph: FaceGraph, settings: Settings, progress: Progress = silent) -> Clustering:
    chosen = rules(settings, float(np.mean(graph.similarities[:, 0] < settings.calibration.threshold)))
    state = mixture.start(graph.vectors, np.full(graph.n, -1), chosen)
    near = undirected(graph, accepted(graph, None))
    starts = near.indptr.astype(np.int64)
    for first in range(0, graph.n, _STEP):
        progress("cluster", first, graph.n)
        mixture.add_faces(state, chosen, first, starts[first : first + _STEP + 1], near.indices)
    return Clustering(renumbered(mixture.identities(state)), accepted(graph, min(chosen.fuse, chosen.weak)))


def assign(seed_vectors: Vectors, seed_labels: ArrayLike, new_vectors: Vectors, calibration: Calibration) -> Labels:
    """A label for each new face: a seed's, or a fresh one above them, which new faces of one person share.

    Vectors are unit rows. The seeds are faces that already have identities, labelled from 0, and there may be none.
    They keep their labels: two of their identities are never joined.
    """
    new, owners = np.asarray(new_vectors, np.float32), np.asarray(seed_labels, np.int64)
    if len(owners) != len(seed_vectors) or (owners < 0).any():
        raise InvalidInput(f"Each of the {len(seed_vectors):,} seeds needs one label, of 0 or more.")
    if not len(new):
        return np.empty(0, np.int64)
    order = np.argsort(owners, kind="stable")
    seeds = len(owners)
    vectors = np.concatenate([np.asarray(seed_vectors, np.float32).reshape(seeds, new.shape[1])[order], new])
    chosen = rules(Settings(calibration=calibration))
    state = mixture.start(vectors, np.concatenate([owners[order], np.full(len(new), -1)]), chosen)
    mixture.gather_looks(state, chosen, seeds)

    # The seeds have lists of their own, or a burst of new faces would crowd them out.
    rows, similarities = nearest_rows(new, None, new, min(K, len(new)))
    similarities[rows == np.arange(len(new))[:, None]] = -1
    rows += seeds
    if seeds:
        seed_rows, seed_similarities = nearest_rows(vectors[:seeds], None, new, min(K, seeds))
        rows, similarities = np.hstack([seed_rows, rows]), np.hstack([seed_similarities, similarities])
    mixture.add_faces(state, chosen, seeds, np.arange(len(new) + 1) * rows.shape[1], rows.astype(np.int32).ravel())
    groups = mixture.identities(state)[seeds:]

    # Centres miss the edge of a wide identity, and two small clusters never link. So a face that has found no identity
    # follows its best match, where a search would call that the same person.
    best = similarities.max(axis=1)
    adrift = np.flatnonzero((state.owner[groups] < 0) & (state.size[groups] < chosen.robust_size))
    adrift = adrift[np.argsort(-best[adrift], kind="stable")]
    adrift = adrift[best[adrift] >= min(calibration.match, ALMOST_ONE)]
    matches = rows[adrift, similarities[adrift].argmax(axis=1)]
    groups = mixture.join(state, np.column_stack([seeds + adrift, matches]))[seeds:]
    labels = state.owner[groups]
    labels[labels < 0] = owners.max(initial=-1) + 1 + renumbered(groups[labels < 0])
    return labels
