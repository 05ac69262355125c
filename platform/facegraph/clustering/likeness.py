"""What a cosine means in one collection. `calibrate` reads it from the faces, and the methods are handed it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from facegraph.values import Json


@dataclass(frozen=True)
class Grouping:
    labels: NDArray[np.int32]  # (n,)
    fingerprint: int  # of the graph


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
    large_identity: int = 250  # the size that only the identities of a few faces in a hundred exceed
    faces: int = 0  # how many it was read from, counting near-copies once
    model: str | None = None
    answers: int = 0  # how many decisions set the next two
    leave_under: float | None = None  # the confidence under which a face leaves its cluster
    join_over: float | None = None  # two clusters join if each would then have a mean confidence over this
    # Calibrating runs `auto`. Its result rides along, unstored, to spare `auto` a second run.
    found: Grouping | None = field(default=None, compare=False, repr=False)

    def probability(self, similarity: ArrayLike) -> NDArray[np.float64]:
        """The chance that a face's best match, at this cosine, is the same person, if half of such faces have one."""
        chance: NDArray[np.float64] = expit((np.asarray(similarity, np.float64) - self.match) / self.width)
        return chance

    def describe(self) -> str:
        source = f"Read from {self.faces:,} distinct face{'s' * (self.faces != 1)}"
        source += f" of the model {self.model}." if self.model else "."
        same = "" if self.same_person is None else f", and two faces of one person about {self.same_person:.3f}"
        return (
            f"{source} Strangers have a cosine of about {self.strangers:.3f}{same}. "
            f"A best match over {self.match:.3f} is more likely the same person than not. "
            f"Methods that need a threshold get {self.threshold:.3f}.{self._learnt()}"
        )

    def _learnt(self) -> str:
        bars = {
            "a face with a confidence under {:.2f} is left alone": self.leave_under,
            "identities are joined if both would then have a confidence over {:.2f}": self.join_over,
        }
        said = " and ".join(text.format(bar) for text, bar in bars.items() if bar is not None)
        return f" Going by {self.answers:,} decisions, {said}." if said else ""

    def to_dict(self) -> dict[str, Json]:
        return {"version": 1, **{item.name: getattr(self, item.name) for item in fields(self) if item.compare}}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Calibration":
        return cls(**{item.name: stored[item.name] for item in fields(cls) if item.compare and item.name in stored})
