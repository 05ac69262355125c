"""Lets people's decisions correct faces that nobody has looked at.

Decisions say how far `confidence` can be believed in this collection. Those about faces that the method put together
set a bar for staying in a cluster, and those about faces that it left apart one for joining two. All faces then meet
both bars, which become part of the calibration.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from facegraph.accuracy.space import Members, Rows, unit_length
from facegraph.accuracy.weights import Floats
from facegraph.clustering.base import renumbered, within_clusters
from facegraph.clustering.confidence import Surroundings, confidence
from facegraph.clustering.likeness import Calibration
from facegraph.clustering.pipeline import Outcome
from facegraph.identities.decisions import Decision
from facegraph.identities.kinds import APART, ASIDE, Kind
from facegraph.identities.review import review_candidates
from facegraph.neighbours import FaceGraph
from facegraph.parts import PART_FACES
from facegraph.vectors import Labels

FEWEST_ANSWERS = 10

_STAYS, _JOINS = 0.35, 0.6  # the true chances at which F gains by leaving a face in, and by joining two identities
# People who only report mistakes would teach that everything is one. So a bar's limit is the first of its two, and
# moves to the second as this share of the answers agree with the method.
_HIGHEST_LEAVING, _LOWEST_JOINING, _AGREEING = (0.15, 0.5), (0.9, 0.5), (0, 0.3)
_WORTH_TRYING = 0.1  # the chance, by the match curve, from which two clusters are tried together
_SHIFTS = np.linspace(-8, 8, 161)
_SHIFT_SPREAD, _CAUTION = 2.0, 0.2
_SUREST = 5  # in log odds


def learn(graph: FaceGraph, outcome: Outcome, decisions: Sequence[Decision], part_faces: int = PART_FACES) -> Outcome:
    """The decisions' sides are places in the graph. They are only learnt from here: `apply_decisions` enforces them."""
    if len(decisions) < FEWEST_ANSWERS:
        return outcome
    labels, calibration = renumbered(outcome.labels), outcome.calibration
    inside, across = _answers(labels, decisions)
    tuned, leave_under, join_over = labels, None, None
    if len(across) >= FEWEST_ANSWERS:
        hosts, answered = _hosts(graph, labels, calibration, across)
        means = np.bincount(labels, _confidence(graph, hosts[labels], calibration, part_faces)) / np.bincount(labels)
        chances, (guests, same) = np.minimum(means, means[hosts]), np.array(answered).T
        lowest = float(np.interp(1 - same.mean(), _AGREEING, _LOWEST_JOINING))
        join_over = max(_bar(chances[guests], same, _JOINS, _CAUTION), lowest)
        tuned = np.where(chances > join_over, hosts, np.arange(len(hosts)))[labels]
    if len(inside) >= FEWEST_ANSWERS:
        fits = _confidence(graph, labels, calibration, part_faces)
        faces, same = np.array(sorted({(faces[fits[list(faces)].argmin()], same) for faces, same in inside})).T
        highest = float(np.interp(same.mean(), _AGREEING, _HIGHEST_LEAVING))
        leave_under = min(_bar(fits[faces], same, _STAYS, 1 - _CAUTION), highest)
        tuned = np.where(fits < leave_under, labels.max() + 1 + np.arange(graph.n), tuned)
    if leave_under is None and join_over is None:
        return outcome
    tuned, answers = renumbered(tuned), len(inside) + len(across)
    calibration = replace(calibration, answers=answers, leave_under=leave_under, join_over=join_over)
    return replace(outcome, labels=tuned, used=within_clusters(graph, tuned, outcome.used), calibration=calibration)


def _answers(
    labels: Labels, decisions: Sequence[Decision]
) -> tuple[set[tuple[tuple[int, ...], bool]], set[tuple[int, int, bool]]]:
    """Those within a cluster, as the faces in question, and those across two, as the clusters. A repeat counts once."""
    inside, across, sizes = set(), set(), np.bincount(labels)
    for decision in decisions:
        first, second = (np.array(side, np.int64) for side in decision.sides)
        if decision.kind in ASIDE or not len(first) or not (len(second) or decision.kind is Kind.CONFIRM):
            continue
        homes = sorted(_usual(labels[side]) for side in (first, second) if len(side))
        same = decision.kind not in APART
        if homes[0] != homes[-1]:
            across.add((homes[0], homes[1], same))
        elif sizes[homes[0]] > 1:
            faces = first if len(second) > 1 or decision.kind is Kind.REJECT else np.append(first, second)
            inside.add((tuple(sorted(faces[labels[faces] == homes[0]].tolist())), same))
    return inside, across


def _usual(labels: Labels) -> int:
    values, counts = np.unique(labels, return_counts=True)
    return int(values[counts.argmax()])


def _bar(chances: Floats, same: NDArray[np.integer], wanted: float, quantile: float) -> float:
    """The stated chance at which the true one is as `wanted`, by that quantile of the shift in their log odds."""
    odds = logit(chances.astype(float)).clip(-_SUREST, _SUREST) + _SHIFTS[:, None]
    cost = np.logaddexp(0, np.where(same, -odds, odds)).sum(axis=1) + (_SHIFTS / _SHIFT_SPREAD) ** 2 / 2
    shift = np.quantile(_SHIFTS, quantile, weights=np.exp(cost.min() - cost), method="inverted_cdf")
    return round(float(expit(logit(wanted) - shift)), 4)


def _confidence(graph: FaceGraph, labels: Labels, calibration: Calibration, part_faces: int) -> NDArray[np.float32]:
    """Some whole clusters at a time, to bound the memory."""
    parts, around = -(-graph.n // part_faces), Surroundings.of(graph)
    fits = np.zeros(graph.n, np.float32)
    for part in range(parts):
        fits += confidence(graph, np.where(labels % parts == part, labels, -1), calibration, around)
    return fits


def _chances(graph: FaceGraph, labels: Labels, calibration: Calibration, first: Rows, second: Rows) -> Floats:
    """That two clusters are one person. Their centres' cosine flatters large ones, and the mean cosine slights them."""
    members = Members.of(labels, np.random.default_rng(0))
    ours, theirs = (members.centres(graph.vectors, side) for side in (first, second))
    cosines = np.einsum("ij,ij->i", ours, theirs) + np.einsum("ij,ij->i", unit_length(ours), unit_length(theirs))
    return calibration.probability(cosines / 2)


def _hosts(
    graph: FaceGraph, labels: Labels, calibration: Calibration, across: set[tuple[int, int, bool]]
) -> tuple[Labels, list[tuple[int, bool]]]:
    """For each cluster a larger one to try it with, or itself, and in no chain. Also the answers about those tried."""
    sizes = np.bincount(labels)
    asked = review_candidates(graph, labels, calibration, np.ones(graph.n, np.float32))
    small, large = (labels[asked[end].astype(np.int64)] for end in ("first", "second"))
    chances = _chances(graph, labels, calibration, small, large)
    likely = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances > _WORTH_TRYING)]
    hosts, hosting, answered = np.arange(len(sizes)), set(), []
    for *pair, same in [*sorted(across), *((small[at], large[at], None) for at in likely)]:
        guest, host = sorted(pair, key=lambda cluster: sizes[cluster])
        if hosts[guest] == guest and hosts[host] == host and guest not in hosting:
            hosts[guest] = host
            hosting.add(host)
            answered += [] if same is None else [(guest, same)]
    return hosts, answered
