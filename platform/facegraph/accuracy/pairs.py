"""Draws the pairs of a spot check.

Pairs that share an identity are drawn evenly. Of the others nearly all are plainly strangers, so they are put in bands
by their chance of being one person, and drawn evenly within a band, the likelier bands more. Any pair can be drawn.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from facegraph.accuracy.intervals import BANDS, TOGETHER, Frame
from facegraph.accuracy.space import Rows
from facegraph.accuracy.survey import MOST_STRAYING, Near, Survey, sample
from facegraph.accuracy.weights import Floats, Weights, shipped
from facegraph.vectors import Vectors

_PROBES, _POOLED_A_PROBE = 4000, 30
_TOGETHER_SHARE = 0.35
_EAGERNESS = 0.75  # a pair is drawn by this power of its band's chance, as the unlikely bands are the least known
_LOWEST_BAND = -13  # in log odds, of which a band spans one
_LEAST_CHANCE, _MOST_CHANCE = 1e-7, 0.97


@dataclass(frozen=True)
class Pair:
    rows: tuple[int, int]
    band: int  # or TOGETHER
    times: int  # that it was drawn; it is asked once


class Pool:
    """What pairs are drawn from. `labels` and `groups` have a number or -1 for each row, and two rows have labels.

    A group's pairs are those with at least one of its faces.
    """

    def __init__(
        self,
        vectors: Vectors,
        labels: NDArray[np.integer],
        groups: NDArray[np.integer],
        near: Near,
        rng: np.random.Generator,
        weights: Weights | None = None,
    ) -> None:
        weights, counts = weights or shipped(), np.bincount(groups + 1)[1:]
        emphasis = np.append(np.maximum(counts.mean() / counts.clip(min=1), 1), 1)[groups]
        survey = Survey(vectors, labels, near, _PROBES, rng, emphasis)
        self.groups, self.members = groups, survey.members
        pooled: list[tuple[Rows, Rows, Floats, Floats]] = [
            (np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), np.empty(0))
        ]
        for some in survey.probes(survey.purity(weights.purity)):
            straying = (MOST_STRAYING * weights.straying(some.features)).astype(np.float32)
            chances = (some.shares * straying[:, None]).clip(_LEAST_CHANCE, _MOST_CHANCE)
            wanted = np.sqrt(chances) * some.greater * (survey.stands_for * survey.sizes).astype(np.float32)
            wanted = wanted / wanted.sum(axis=1, keepdims=True, dtype=float)
            places, stands_for = sample(wanted.ravel(), _POOLED_A_PROBE * len(some.rows), rng)
            face, cluster = np.divmod(places, len(survey.clusters))
            stands_for *= some.weights[face] * survey.stands_for[cluster] * some.greater[face, cluster]
            pooled.append((some.rows[face], survey.clusters[cluster], stands_for, chances[face, cluster]))
        self.rows, self.clusters, self.stands_for, self.chances = map(np.concatenate, zip(*pooled, strict=True))
        self.bands = (logit(self.chances) - _LOWEST_BAND).clip(0, BANDS - 1).astype(np.int64)

    def draw(self, group: int, count: int, rng: np.random.Generator) -> tuple[Frame, list[Pair]]:
        """Up to `count` different pairs."""
        members, inside = self.members, self.groups == group
        sizes, own = members.sizes, np.bincount(members.labels[inside] + 1, minlength=len(members.sizes) + 1)[1:]
        # A cluster's pairs with both faces in the group, and then those with one.
        together = np.concatenate([own * (own - 1) / 2, own * (sizes - own)])
        apart = self.stands_for * np.where(inside[self.rows], sizes[self.clusters], own[self.clusters])
        pairs_in, expected_in = (np.bincount(self.bands, column, BANDS) for column in (apart, apart * self.chances))
        wanted = apart * (expected_in / pairs_in.clip(min=1e-9))[self.bands] ** _EAGERNESS
        first = round(_TOGETHER_SHARE * count) if together.any() and apart.any() else count * bool(together.any())

        def pick(rows: Rows, count: int = 1) -> list[int]:
            return list(rng.choice(rows, count, replace=False).tolist())

        drawn: list[tuple[list[int], int]] = []
        for place in rng.choice(len(together), first, p=together / together.sum()) if first else ():
            rows = members.of_cluster(place % len(sizes))
            ours, others = rows[inside[rows]], rows[~inside[rows]]
            drawn.append((pick(ours, 2) if place < len(sizes) else pick(ours) + pick(others), TOGETHER))
        for place in rng.choice(len(apart), count - first, p=wanted / wanted.sum()) if apart.any() else ():
            row, rows = int(self.rows[place]), members.of_cluster(self.clusters[place])
            drawn.append(([row, *pick(rows if inside[row] else rows[inside[rows]])], int(self.bands[place])))

        times = Counter((min(rows), max(rows), band) for rows, band in drawn)
        pairs = [Pair((low, high), band, often) for (low, high, band), often in times.items()]
        return Frame(float(together.sum()), pairs_in.tolist(), expected_in.tolist()), pairs
