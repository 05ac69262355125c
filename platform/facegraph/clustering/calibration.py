"""Reads from a collection how alike strangers are, and so where one person begins."""

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent

if TYPE_CHECKING:
    from facegraph.clustering.auto.identities import Found


@dataclass(frozen=True)
class Calibration:
    """All similarities are cosines."""

    threshold: float  # the least for an edge, in methods that need one
    strangers: float  # the usual one between two people
    warning: str | None = None
    match: float = 0.5  # where a best match is as likely to be the same person as not
    width: float = 0.05  # the rise over `match` that multiplies those odds by e
    spread: float = 0.1  # the deviation of the strangers' distance, as a share of that distance
    same_person: float | None = None  # the usual one within an identity, if any has two distinct faces
    faces: int = 0  # how many it was read from, counting near-copies once
    model: str | None = None
    # Calibrating runs `auto`. Its result rides along, unstored, to spare `auto` a second run.
    found: "Found | None" = field(default=None, compare=False, repr=False)

    def probability(self, similarity: ArrayLike) -> NDArray[np.float64]:
        """The chance that a face's best match, at this cosine, is the same person, if half of such faces have one."""
        return expit((np.asarray(similarity, np.float64) - self.match) / self.width)

    def describe(self) -> str:
        source = f"Read from {self.faces:,} distinct face{'s' * (self.faces != 1)}"
        source += f" of the model {self.model}." if self.model else "."
        same = "" if self.same_person is None else f", and two faces of one person about {self.same_person:.3f}"
        return (
            f"{source} Strangers have a cosine of about {self.strangers:.3f}{same}. "
            f"A best match over {self.match:.3f} is more likely the same person than not. "
            f"Methods that need a threshold get {self.threshold:.3f}."
        )

    def to_dict(self) -> dict[str, Any]:
        return {"version": 1, **{item.name: getattr(self, item.name) for item in fields(self) if item.compare}}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Calibration":
        return cls(**{item.name: stored[item.name] for item in fields(cls) if item.compare and item.name in stored})


def calibrate(graph: FaceGraph, model: str | None = None, progress: Progress = silent) -> Calibration:
    """Costs one run of `auto`. `model` matters only where the faces are too few, or may all be one person."""
    # Imported here, since it loads numba, which a process that only reads a stored calibration does not need.
    from facegraph.clustering.auto import identities, reading, scale

    found = identities.find_identities(graph, scale.known_scale(model), progress=progress)
    return reading.read_calibration(graph, found, model)
