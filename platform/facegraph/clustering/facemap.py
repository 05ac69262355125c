"""Cuts each face's list where its similarities level off, then runs directed Infomap.

After "FaceMap: Towards Unsupervised Face Clustering via Map Equation". That form suits people with dozens of faces
each. So unless `window` is given, it follows the size of the collection's identities, and the lists get a floor.

It always keeps at least 11 neighbours, which joins someone seen once to strangers, and a floor stops that. Its cut also
assumes that a list ends in strangers. For a person with more faces than k, the cut falls at the start of the list and
leaves them in pieces. So with a floor, a list that holds matches down to its last window is not cut.
"""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.base import Clustering, Mask, accepted, seed_setting, setting
from facegraph.clustering.infomap import infomap_labels
from facegraph.clustering.likeness import Calibration
from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels

K = 256

_FLOOR_REACH = 1.08
_WINDOWS = 3, 20


@dataclass(frozen=True, kw_only=True)
class Settings:
    calibration: Calibration
    threshold: float | None = None
    window: int | None = setting(
        None,
        "Neighbours over which the drops in similarity are averaged. Without it, a floor is estimated too.",
        low=1,
        high=512,
        choices=(2, 5, 10, 20, 40, 80),
    )
    seed: int = seed_setting()


def cluster(graph: FaceGraph, settings: Settings, progress: Progress = silent) -> Clustering:
    similarities, window, floor = np.asarray(graph.similarities), settings.window, settings.threshold
    if window is None:
        window = int(np.clip(round(settings.calibration.large_identity**0.5), *_WINDOWS))
        floor = 1 - _FLOOR_REACH * (1 - settings.calibration.threshold) if floor is None else floor
    lengths = cut_points(similarities, window)
    if floor is not None:
        lengths[_crowded(similarities, lengths, window, floor)] = graph.k
    used = accepted(graph, max(floor or 0, 1e-6)) & (np.arange(graph.k) < lengths[:, None])
    sources = np.repeat(np.arange(graph.n, dtype=np.int32), used.sum(axis=1))
    sums = np.sum(similarities, axis=1, where=similarities > 0)
    shares = similarities[used] / sums[sources]
    labels = infomap_labels(graph.n, sources, graph.neighbours[used], shares, directed=True, seed=settings.seed)
    return Clustering(labels, used)


def _crowded(similarities: NDArray[np.float32], lengths: Labels, window: int, floor: float) -> Mask:
    """The faces whose lists hold matches down to the last window, and so have no cut to find.

    The cut assumes a tail of strangers. For a person with more faces than k it falls at the start of the list instead,
    which leaves that person in many pieces.
    """
    usual_cut = np.median(similarities[np.arange(len(lengths)), lengths - 1])  # a low floor says nothing of matches
    last_window = similarities[:, max(similarities.shape[1] - window - 1, 0)]
    return np.asarray(last_window >= max(float(usual_cut), floor))


@numba.njit(cache=True, nogil=True)
def cut_points(similarities: NDArray[np.float32], window: int) -> Labels:
    """How many neighbours each face keeps: all of them, if its list is too short or too even to have a cut."""
    n, k = similarities.shape
    lengths = np.full(n, k)
    for face in range(n):
        # Dividing a list by its sum would scale every drop alike, and change no z.
        row, squares, best = similarities[face], 0.0, 0.0
        for start in range(k - 2, -1, -1):
            squares += (float(row[start]) - float(row[start + 1])) ** 2
            count = k - 1 - start
            if count <= window:
                continue
            tail_mean = (float(row[start]) - float(row[k - 1])) / count
            variance = squares / count - tail_mean**2
            if variance > 1e-13:  # under that, the drops are rounding errors among copies
                window_mean = (float(row[start]) - float(row[start + window])) / window
                z = abs(window_mean - tail_mean) / np.sqrt(variance)
                if z >= best:
                    best, lengths[face] = z, start + 1 + (window + 1) // 2
    return lengths
