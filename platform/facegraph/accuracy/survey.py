"""Samples a clustering, and says where it expects mistakes. Beyond a sort of the labels, the cost has a fixed bound.

A cluster's purity is the share of its pairs that are one person. A stray is a face whose person has a greater cluster
than its own. Every pair that was wrongly left apart is counted once, from its face in the lesser cluster.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegraph.accuracy.space import Members, Rows, Space, unit_length
from facegraph.accuracy.weights import Curve, Features, Floats
from facegraph.vectors import Vectors

Near = Callable[[Rows], NDArray[np.integer]]
"""Gives the rows nearest to each of some rows, nearest first, and -1 for none."""

MOST_STRAYING = 2.0
"""A stray also has partners among its person's other strays, so it can miss more pairs than one cluster holds."""

_ALL_CLUSTERS, _SAMPLED_CLUSTERS, _RIVALS = 8000, 3000, 3
_SHARPNESS = 1.5  # the log odds that each deviation of likeness gives a cluster, as a stray's home
_SMALL = 2
_BLOCK = 256


@dataclass(frozen=True)
class Probes:
    """Some sampled faces, each against the survey's clusters."""

    rows: Rows
    weights: Floats  # how many faces each stands for
    greater: NDArray[np.bool_]  # (faces, clusters)
    shares: Floats  # (faces, clusters): if it is a stray, the chance that a face of that cluster is its person
    features: Features


class Survey:
    """`labels` has -1 for a face to leave out, and must place at least two. `emphasis` has some sampled more often."""

    def __init__(
        self,
        vectors: Vectors,
        labels: NDArray[np.integer],
        near: Near,
        probes: int,
        rng: np.random.Generator,
        emphasis: Floats | None = None,
    ) -> None:
        self.vectors, self.members = vectors, (members := Members.of(labels, rng))
        self.space = space = Space.of(vectors, members.rows, rng)
        # Most strays are in small clusters.
        wanted = np.repeat(members.sizes**-0.5, members.sizes)
        chosen, self._weights = sample(wanted if emphasis is None else wanted * emphasis[members.rows], probes, rng)
        self._rows = members.rows[chosen]
        self.clusters, self.stands_for = self._compared(near, rng)
        self.sizes = sizes = members.sizes[self.clusters]

        self._plain, placed = (members.centres(vectors, self.clusters, one) for one in (None, space))
        counts = members.counted(self.clusters)
        self._directions, self.several = unit_length(placed), np.flatnonzero(sizes > 1)
        self.pairs = (self.stands_for * sizes * (sizes - 1) / 2)[self.several]
        inner, likeness = (_mean_between(one[self.several], counts[self.several]) for one in (self._plain, placed))
        inner, faces = (1 - inner) / space.unit, (self.stands_for * sizes)[self.several]
        capped = (self.stands_for * np.minimum(sizes, 20))[self.several]
        self.traits = {
            "faces": float(len(members.rows)),
            "spread": space.spread,
            "inner": float(np.quantile(inner, 0.5, weights=capped, method="inverted_cdf")) if len(inner) else 0.4,
            "likeness": float(np.average(likeness, weights=faces)) if len(inner) else 0.5,
            "small": float(members.sizes[members.sizes <= _SMALL].sum() / len(members.rows)),
            "largest": float(members.sizes.max() / len(members.rows)),
        }
        self.purity_features: Features = {
            "inner": inner,
            "likeness": likeness,
            "rival": _nearest_other(self._directions[self.several]),
            "usual_likeness": self.traits["likeness"],
            "spread": space.spread,
        }

    def purity(self, curve: Curve) -> Floats:
        """Of each of the clusters with `several` faces."""
        return curve(self.purity_features)

    def probes(self, purity: Floats) -> Iterator[Probes]:
        pure = np.ones(len(self.clusters))
        pure[self.several] = purity
        kin = 1 + (self.sizes - 1) * pure  # how many of a cluster's faces show one member's person
        rank = np.argsort(np.argsort(kin, kind="stable")).astype(np.int32)
        sizes, small = self.members.sizes, kin <= _SMALL + 0.5
        lone, few = np.count_nonzero(sizes == 1), sizes[(sizes > 1) & (sizes < 5)].sum()
        prior, weights = (self.stands_for * kin).astype(np.float32), (self.stands_for / len(sizes)).astype(np.float32)
        whole = {
            "small": self.traits["small"],
            "log_clusters": float(np.log(len(sizes))),
            "precision": float(np.average(purity, weights=self.pairs)) if len(purity) else 1.0,
        }
        homes = np.searchsorted(self.clusters, self.members.labels[self._rows])
        asking = np.flatnonzero(rank[homes] < len(rank) - 1)
        for some in np.split(asking, range(_BLOCK, len(asking), _BLOCK)) if len(asking) else ():
            faces, home, each = np.asarray(self.vectors[self._rows[some]]), homes[some], np.arange(len(some))
            greater = rank > rank[home, None]
            odds = (self.space.place(faces) + self._directions[home]) @ self._directions.T
            odds[each, home] = 0
            odds -= (odds @ weights)[:, None]
            deviation = np.sqrt(np.square(odds) @ weights)
            odds *= (2 * _SHARPNESS / (deviation + deviation.mean() + 1e-6))[:, None]
            np.exp(odds.clip(-20, 20, out=odds), out=odds)
            odds[each, home] = 0
            among_small = (odds @ (prior * small)) / (odds @ prior)
            odds *= greater
            odds /= (odds @ prior)[:, None]
            nearest = (faces @ self._plain.T).max(axis=1, where=greater, initial=-1)
            features = whole | {
                "log_kin": np.log(kin[home]),
                "purity": pure[home],
                "distance": (1 - nearest) / self.space.unit - self.traits["inner"],
                "clearest": (odds * kin.astype(np.float32)).max(axis=1),
                "among_small": among_small,
                # People seen once come with people seen two to four times. Poor pictures do not.
                "lone_excess": small[home] * np.log((lone + 3) / (few + 3)),
            }
            odds *= (kin * kin / self.sizes).astype(np.float32)
            yield Probes(self._rows[some], self._weights[some], greater, odds, features)

    def missed(self, probes: Probes) -> Floats:
        """The pairs that each of these would stand for, if it had the most straying."""
        return MOST_STRAYING * probes.weights * (probes.shares @ (self.stands_for * self.sizes).astype(np.float32))

    def _compared(self, near: Near, rng: np.random.Generator) -> tuple[Rows, Floats]:
        """Some clusters, rising, and how many each stands for. They include the probes' own, and those next to them."""
        labels, sizes = self.members.labels, self.members.sizes
        if len(sizes) <= _ALL_CLUSTERS:
            return np.arange(len(sizes)), np.ones(len(sizes))
        own, found = labels[self._rows], near(self._rows)
        listed = np.where(found >= 0, labels[found], -1)
        outside = (listed != own[:, None]) & (listed >= 0)
        stands_for = np.zeros(len(sizes))
        pairs = sizes * (sizes - 1.0)
        chosen, weights = sample(sizes / sizes.sum() + pairs / max(pairs.sum(), 1), _SAMPLED_CLUSTERS, rng)
        stands_for[chosen] = weights
        stands_for[own] = stands_for[listed[outside & (outside.cumsum(axis=1) <= _RIVALS)]] = 1
        return np.flatnonzero(stands_for), stands_for[stands_for > 0]


def sample(wanted: Floats, count: int, rng: np.random.Generator) -> tuple[Rows, Floats]:
    """About `count` places in a random order, each as likely as it is wanted, and how many each stands for."""
    if len(wanted) <= count:
        return rng.permutation(len(wanted)), np.ones(len(wanted))
    chances = np.minimum(wanted * (count / wanted.sum()), 1)
    ends = chances.cumsum()
    chosen = rng.permutation(np.unique(np.searchsorted(ends, np.arange(rng.random(), ends[-1]))))
    return chosen, 1 / chances[chosen]


def _mean_between(centres: Vectors, counts: Rows) -> Floats:
    """The mean cosine between two of the unit vectors that each centre is the mean of."""
    return np.asarray((np.einsum("ij,ij->i", centres, centres) * counts - 1) / (counts - 1))


def _nearest_other(directions: Vectors) -> Floats:
    nearest = np.zeros(len(directions), np.float32)
    for start in range(0, len(directions), _BLOCK):
        cosines = directions[start : start + _BLOCK] @ directions.T
        np.fill_diagonal(cosines[:, start:], 0)
        nearest[start : start + _BLOCK] = cosines.max(axis=1)
    return nearest
