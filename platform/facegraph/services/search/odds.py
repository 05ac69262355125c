"""How a cosine becomes a confidence, given how many people were searched."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logit

from facegraph.clustering.calibration import Calibration
from facegraph.store import Collection

MATCH = 0.5
"""The least confidence that counts as a match."""

ACROSS = 1 / 19
"""The odds, before looking, that other cases know a person. Within one collection they are taken as even."""


def prior_odds(collections: Sequence[Collection]) -> list[float]:
    """For each, that it holds the probe's person. A calibration allows only for its own collection's people."""
    people = [max(one.identities or one.faces, 1) for one in collections]
    if sum(bool(one.faces) for one in collections) < 2:
        return [1.0] * len(people)
    return [ACROSS * own / sum(people) for own in people]


def confidence_of(calibration: Calibration, similarity: ArrayLike, odds: float) -> NDArray[np.float64]:
    return calibration.probability(np.asarray(similarity, np.float64) + calibration.width * np.log(odds))


def least_similarity(calibration: Calibration, confidence: float, odds: float) -> float:
    """Nothing under it reaches that confidence."""
    return float(calibration.match + calibration.width * (logit(min(confidence, MATCH)) - np.log(odds))) - 1e-4
