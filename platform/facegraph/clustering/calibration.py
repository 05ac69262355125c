"""Reads from a collection how alike strangers are, and so where one person begins."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from facegraph.neighbours import FaceGraph

_PRIORS = {"dlib": (0.84, 0.945), "arcface": (0.02, 0.48)}


@dataclass(frozen=True)
class Calibration:
    threshold: float  # the least cosine for an edge, in methods that need one
    strangers: float  # the usual cosine between two people
    warning: str | None = None

    def probability(self, similarity: ArrayLike) -> NDArray[np.float64]:
        """The chance that a face's best match, at this cosine, is the same person."""
        return expit((np.asarray(similarity, np.float64) - self.threshold) / (0.03 * (1 - self.strangers)))

    def describe(self) -> str:
        return f"Strangers have a cosine near {self.strangers:.3f}. One person begins at {self.threshold:.3f}."

    def to_dict(self) -> dict[str, Any]:
        return {"version": 1, **asdict(self)}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Calibration":
        return cls(**{name: value for name, value in stored.items() if name != "version"})


def calibrate(graph: FaceGraph, model: str | None = None) -> Calibration:
    if model in _PRIORS:
        strangers, threshold = _PRIORS[model]
        return Calibration(threshold, strangers)
    warning = "There are too few faces to tell how alike strangers are. Give --model or --threshold."
    if graph.n < 6:
        return Calibration(0.5, 0.0, warning)
    sample = np.asarray(graph.vectors[:: graph.n // 1000 + 1])
    low, middle = np.quantile((sample @ sample.T)[np.triu_indices(len(sample), 1)], [0.16, 0.4]).tolist()
    middle = min(middle, 0.9)
    threshold = middle + (1 - middle) * float(np.clip(0.37 + 1.7 * (middle - low) / (1 - middle), 0.45, 0.66))
    return Calibration(threshold, middle, warning if graph.n < 20 else None)
