"""Measures a search against the true lists of a sample of faces."""

from dataclasses import dataclass

import numpy as np

from facegraph.neighbours.probing import Prober
from facegraph.neighbours.shortlists import Rows, Scores
from facegraph.neighbours.threads import map_in_threads
from facegraph.vectors import Vectors

TARGET_RECALL = 0.99

_DEVIATIONS = 5
_LEAST_MATCHES_A_FACE = 0.2
_BLOCK = 250
# Candidates beyond k show up any neighbour that the projection ranks too low.
SPARE = 10
_ROUNDING = 1e-6


def draw(faces: Rows, count: int) -> Rows:
    """A sample that is the same every time."""
    return np.sort(np.random.default_rng(0).choice(faces, min(count, len(faces)), replace=False))


def match_floor(vectors: Vectors, similarities: Scores) -> float:
    """The cosine that two strangers hardly ever reach, given the lists of a sample of faces.

    The inverse tanh of their cosine is close to normal. Its spread is read from the lower half of random pairs, since
    the upper half also holds pairs of one person.
    """
    sample = vectors[draw(np.arange(len(vectors), dtype=np.int32), 1000)]
    low, middle = np.arctanh(np.quantile(sample[::2] @ sample[1::2].T, [0.1587, 0.5]).clip(-0.999999, 0.999999))
    # Among strangers alone there would be no match, and so nothing that a search could fail.
    closest = np.sort(similarities, axis=None)[-1 - int(_LEAST_MATCHES_A_FACE * len(similarities))]
    return float(min(np.tanh(middle + _DEVIATIONS * (middle - low)), closest))


@dataclass(frozen=True)
class Sample:
    faces: Rows
    similarities: Scores  # (faces, k), of their true neighbours
    floor: float  # a true neighbour at or over this cosine is a match

    @classmethod
    def search(cls, prober: Prober, faces: Rows, k: int, floor: float | None = None) -> tuple["Sample", Rows]:
        """Compare `faces` with every row. Also gives their true neighbours."""
        wide = min(k + SPARE, len(prober.vectors) - 1)
        blocks = np.array_split(faces, -(-len(faces) // _BLOCK))
        lists = map_in_threads(lambda block: prober.search_all(block, wide), blocks)
        neighbours, similarities = (np.concatenate(columns)[:, :k] for columns in zip(*lists, strict=True))
        floor = match_floor(prober.vectors, similarities) if floor is None else floor
        return cls(faces, similarities, floor), neighbours

    def recall(self, similarities: Scores) -> float:
        """The share of the sample's matches that the lists of all faces, `similarities`, hold."""
        return self._share_found(similarities, self.floor)

    def plain_recall(self, similarities: Scores) -> float:
        """The same for all k true neighbours, strangers included."""
        return self._share_found(similarities, -1)

    def _share_found(self, similarities: Scores, floor: float) -> float:
        # Counting by similarity, not by row, lets one copy of a picture stand in for another.
        bars = np.maximum(self.similarities[:, -1:], floor) - _ROUNDING
        wanted = (self.similarities >= bars).sum(axis=1)
        found = np.minimum((similarities[self.faces] >= bars).sum(axis=1), wanted)
        return float(found.sum() / wanted.sum()) if wanted.any() else 1.0
