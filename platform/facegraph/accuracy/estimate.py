"""A clustering's pairwise precision and recall, estimated with no labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from facegraph.accuracy.survey import Survey
from facegraph.accuracy.weights import Weights, shipped
from facegraph.clustering.base import renumbered
from facegraph.neighbours import FaceGraph
from facegraph.neighbours.threads import on_one_thread

PROBES = 500

_LEEWAY = 0.1  # of the range that was checked
_UNLIKE = {  # what to say of a trait that is under that range, and over it
    "faces": ("it has fewer faces", "it has more faces"),
    "spread": ("its strangers are more evenly spaced", "its strangers are less evenly spaced"),
    "inner": ("its identities are tighter", "its identities are looser"),
    "likeness": ("its identities stand out less", "its identities stand out more"),
    "small": (None, "more of its faces are alone"),
    "largest": (None, "one identity has more of its faces"),
}


@dataclass(frozen=True)
class Estimate:
    """Both figures are None if no two faces share an identity."""

    precision: float | None
    """The share of the pairs of faces in one identity that are one person."""
    recall: float | None
    """The share of the pairs of faces of one person that are in one identity."""
    unlike: list[str] = field(default_factory=list)
    """How the collection differs from all that the estimate was checked on."""

    def describe(self) -> str:
        if self.precision is None or self.recall is None:
            return "No two faces share an identity, so there is no precision or recall to estimate."
        said = f"Judged with no labels: pairwise precision {self.precision:.2f} and recall {self.recall:.2f}."
        if self.unlike:
            reasons = ", and ".join(self.unlike)
            return f"{said} Do not rely on that, as the collection is unlike any that it was checked on: {reasons}."
        errors = " and ".join(f"{shipped().errors[name]:.2f}" for name in ("precision", "recall"))
        return f"{said} On new kinds of photo these are off by {errors} on average."


def estimate(graph: FaceGraph, labels: NDArray[np.integer], weights: Weights | None = None) -> Estimate:
    """A face with the label -1 is left out. `weights` stand in for the shipped ones, when fitting."""
    if np.bincount(labels + 1)[1:].max(initial=0) < 2:
        return Estimate(None, None)
    weights = weights or shipped()
    with on_one_thread():
        survey = survey_of(graph, labels)
        purity = survey.purity(weights.purity)
        missed = sum(survey.missed(some) @ weights.straying(some.features) for some in survey.probes(purity))
    right = survey.pairs @ purity
    precision, recall = (round(float(right / whole), 3) for whole in (survey.pairs.sum(), right + missed))
    return Estimate(precision, recall, _unlike(survey.traits, weights))


def survey_of(graph: FaceGraph, labels: NDArray[np.integer]) -> Survey:
    labels = np.where(labels < 0, -1, renumbered(labels))  # so that the sample does not depend on their numbers
    return Survey(graph.vectors, labels, lambda rows: graph.neighbours[rows], PROBES, np.random.default_rng(0))


def _unlike(traits: Mapping[str, float], weights: Weights) -> list[str]:
    found = []
    for name, (under, over) in _UNLIKE.items():
        value, low, high = (np.log(one) if name == "faces" else one for one in (traits[name], *weights.checked[name]))
        leeway = _LEEWAY * (high - low)
        found.append(under if value < low - leeway else over if value > high + leeway else None)
    return [reason for reason in found if reason]
