"""Reads thresholds off the identities that `auto` found, as a person with labels would."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.auto.identities import Found
from facegraph.clustering.auto.scale import Scale, usual_distance
from facegraph.neighbours import FaceGraph

Distances = NDArray[np.floating]

_CANDIDATES = np.geomspace(0.12, 0.8, 96)
_USUAL_WIDTH = 0.1  # of the step from "same" to "stranger", as a share of the distance at its middle
_ENOUGH_EDGES = 4
_AS_GOOD = 0.002
_STRICTEST = 0.7
_EDGE_MARGIN = 0.88  # one wrong edge can join two people, so edges stop short of where a person ends


@dataclass(frozen=True)
class Matches:
    """For a sample of faces, in units of the scale."""

    own: Distances  # to the nearest face of the same identity, copies aside
    other: Distances  # to the nearest face of another: what a search for a stranger would find
    mates: Distances  # between any two faces of one identity


def edge_threshold(graph: FaceGraph, found: Found) -> float:
    """The cosine at which the faces' edges best draw the identities.

    A face wants no edge to a stranger, and a few to its own identity, since graph methods find the rest from those.
    """
    scale, labels = found.distinct.scale, found.labels
    rows = found.distinct.sample(5000)
    listed = graph.neighbours[rows]
    steps = np.searchsorted(_CANDIDATES, scale.distance(graph.similarities[rows]))
    cells = np.arange(len(rows))[:, None] * (len(_CANDIDATES) + 1) + steps

    def edges_within(counted: NDArray[np.bool_]) -> NDArray[np.int64]:
        counts = np.bincount(cells[counted], minlength=len(rows) * (len(_CANDIDATES) + 1))
        return counts.reshape(len(rows), -1).cumsum(axis=1)[:, :-1]

    inside = labels[listed] == labels[rows, None]
    right, wrong = 1 + edges_within(inside), edges_within(~inside)
    wanted = np.minimum(np.bincount(labels)[labels[rows]], 1 + _ENOUGH_EDGES)[:, None]
    scores = (right / (right + wrong) + np.minimum(right / wanted, 1)).mean(axis=0) / 2
    # A dense heap of junk, cut in two, would draw the threshold in to where no real face has an edge.
    scores[_STRICTEST * usual_distance(scale.spread) > _CANDIDATES] = 0
    good = _CANDIDATES[scores >= scores.max() - _AS_GOOD]
    return scale.similarity(float(good[np.abs(good - _EDGE_MARGIN * usual_distance(scale.spread)).argmin()]))


def best_matches(graph: FaceGraph, found: Found) -> Matches:
    distinct, labels = found.distinct, found.labels
    rows, gallery = distinct.sample(1000), distinct.sample(2000)
    # A large identity fills its members' lists, so a sample of all faces stands behind each list.
    sampled = graph.vectors[rows] @ graph.vectors[gallery].T
    distances = distinct.scale.distance(np.hstack([graph.similarities[rows], sampled]))
    partners = np.hstack([graph.neighbours[rows], np.broadcast_to(gallery, sampled.shape)])
    same = labels[partners] == labels[rows, None]
    mate = same & (distinct.groups[partners] != distinct.groups[rows, None])
    own = distances.min(axis=1, where=mate, initial=np.inf)
    other = distances.min(axis=1, where=~same, initial=np.inf)
    return Matches(own[np.isfinite(own)], other[np.isfinite(other)], distances[:, graph.k :][mate[:, graph.k :]])


def match_curve(matches: Matches, scale: Scale) -> tuple[float, float]:
    """The middle and the width, in cosine, of the logistic curve that best tells `own` from `other`."""
    middles, shares = _CANDIDATES[:, None], _USUAL_WIDTH * np.geomspace(0.4, 4, 9)
    # The prior decides where there are few faces, or a clear gap that any curve would fit.
    cost = 12 * np.log(middles / usual_distance(scale.spread)) ** 2 + 3 * np.log(shares / _USUAL_WIDTH) ** 2
    weight = min(len(matches.own), len(matches.other))
    for distances, sign in ((matches.own, 1), (matches.other, -1)):
        if len(distances):
            odds = sign * (distances[:, None, None] - middles) / (middles * shares)
            # Capped, since a few of the identities are wrong. Both kinds count alike, however many there are.
            cost += np.minimum(np.logaddexp(0, odds), 6).mean(axis=0) * min(weight + 5, len(distances))
    middle, share = np.unravel_index(cost.argmin(), cost.shape)
    return scale.similarity(float(_CANDIDATES[middle])), float(_CANDIDATES[middle] * shares[share] * scale.unit)
