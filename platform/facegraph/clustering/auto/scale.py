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
# Bounds for `_like_one_person`, read from real people alone and from the training collections.
_LEAST_SPREAD, _LEAST_UNEVENNESS, _MOST_GROUPING, _LEAST_LOOSENESS = 0.2, 0.21, 0.215, 0.48
_UNCENTRED_FROM = 0.78  # dlib's strangers have a higher cosine than this, and a centred model's one person a lower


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
# For one person's faces from an unnamed model: one whose vectors share an offset, as dlib's do, or the usual kind.
GUESSES = _OFFSET_SCALE, _CENTRED_SCALE = Scale(0.845, 0.2), Scale(0.05, 0.1)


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
    sample = graph.vectors[sample_rows(rows, ranked, _SAMPLE)]
    measured = measure_scale(sample)
    if known and len(rows) < FEWEST_FACES:
        return known
    usual = known or (_OFFSET_SCALE if measured.strangers > _UNCENTRED_FROM else _CENTRED_SCALE)
    return usual if measured.unit < 0.7 * usual.unit and (known or _like_one_person(sample, measured)) else measured


def _like_one_person(sample: Vectors, measured: Scale) -> bool:
    """Whether the faces form one loose cloud, in which some are far more typical than others.

    Strangers all lie about as far from their centre, and several people form tight groups in different directions.
    """
    if len(sample) < FEWEST_FACES or measured.spread < _LEAST_SPREAD:
        return False
    centred = sample - sample.mean(axis=0)
    squares, products = np.einsum("ij,ij->i", centred, centred) + 1e-9, centred @ centred.T
    pairs, gaps = np.tri(len(sample), k=-1, dtype=bool), squares[:, None] + squares - 2 * products
    return bool(
        np.log(squares).std() > _LEAST_UNEVENNESS
        and (products / np.sqrt(np.outer(squares, squares)))[pairs].std() < _MOST_GROUPING
        and np.median(np.partition(gaps, 3, axis=1)[:, 3]) > _LEAST_LOOSENESS * np.median(gaps[pairs])
    )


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
