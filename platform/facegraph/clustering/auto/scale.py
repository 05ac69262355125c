"""The unit in which every model's similarities look alike: the distance between strangers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facegraph.face_models import scale_of
from facegraph.neighbours import FaceGraph, shortlists
from facegraph.vectors import Vectors

Rows = NDArray[np.int64]

_SAMPLE = 1200
_STRANGERS_FROM = 0.6
# A collection tighter than this is copies of one picture. A handful of faces cannot show that their model packs
# strangers any closer than the tightest in common use.
_LEAST_UNIT, _LEAST_UNIT_OF_HANDFUL, _HANDFUL = 0.02, 0.14, 20


@dataclass(frozen=True)
class Scale:
    strangers: float  # the median cosine between two people
    spread: float  # how much the distance between two people varies, in units

    @property
    def unit(self) -> float:
        return 1 - self.strangers

    def distance(self, similarity: NDArray[np.floating]) -> NDArray[np.floating]:
        """0 for one picture twice, about 0.3 for one person, and 1 for strangers."""
        return (1 - similarity) / self.unit

    def similarity(self, distance: float) -> float:
        return 1 - distance * self.unit


FEWEST_FACES = 12


def usual_distance(spread: ArrayLike) -> NDArray[np.floating]:
    """Where one person ends when the faces do not say: nearer in, the more strangers vary."""
    distance: NDArray[np.floating] = np.clip(0.69 - 1.6 * np.asarray(spread), 0.33, 0.55)
    return distance


def by_crowding(graph: FaceGraph, rows: Rows) -> Rows:
    """The rows from lonely to crowded, so that their order does not change what is picked from them."""
    crowding = -(graph.similarities[:, 0] + graph.similarities[:, -1])[rows] if graph.k else np.zeros(len(rows), "f4")
    return rows[shortlists.unpack(np.sort(shortlists.pack(np.arange(len(rows), dtype=np.int32), crowding))[::-1])[0]]


def sample_rows(rows: Rows, ranked: Rows, most: int) -> Rows:
    """At most `most` of the rows, evenly from `ranked`, which is their `by_crowding`."""
    return rows if len(rows) <= most else np.sort(ranked[np.linspace(0, len(rows) - 1, most).astype(np.int64)])


def choose_scale(graph: FaceGraph, rows: Rows, ranked: Rows, known: Scale | None) -> Scale:
    """The scale of the faces at `rows`, or the model's own where they are too few or hold no strangers."""
    if len(rows) < 2:
        return known or Scale(1 - _LEAST_UNIT_OF_HANDFUL, 0.2)
    measured = measure_scale(graph.vectors[sample_rows(rows, ranked, _SAMPLE)])
    if known and (len(rows) < FEWEST_FACES or measured.unit < 0.7 * known.unit):
        return known
    return measured


def measure_scale(sample: Vectors) -> Scale:
    """Find the strangers among the pairs of two or more faces.

    In a family album most pairs are one person, so the median of all pairs would not do. This starts at the farthest
    pairs and moves inwards until it rests on the outermost heap.
    """
    gaps = np.sort(1 - (sample @ sample.T)[np.tri(len(sample), k=-1, dtype=bool)])
    unit = gaps[int(0.98 * len(gaps))]
    for _ in range(8):
        far = gaps[min(np.searchsorted(gaps, _STRANGERS_FROM * unit), len(gaps) - 1) :]
        unit = far[len(far) // 2]
    unit = max(float(unit), _LEAST_UNIT if len(sample) >= _HANDFUL else _LEAST_UNIT_OF_HANDFUL)
    return Scale(1 - unit, float(far.std()) / unit)


def known_scale(model: str | None) -> Scale | None:
    """The prior for a name such as "dlib" or "arcface:0123456789ab"."""
    return Scale(*known) if (known := scale_of(model or "")) else None
