"""The directions that say little of who a face is, such as pose and light, as read from the collection itself.

Each axis is as long as the part of it that whitening would remove. Taking the product of two faces' places on the
axes from their centred product gives their whitened product, with no second copy of the vectors.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from facegraph.clustering.auto.scale import Rows
from facegraph.vectors import Vectors

AXES = 32
# The places in the lists at which each walk steps. They are fixed, so the order of the rows changes nothing.
_WALKS = ((2, 0, 4, 1, 5, 3, 0, 2), (1, 5, 2, 3, 0, 4, 1, 3))


def common_axes(centred: Vectors) -> Vectors:
    """Those along which all faces vary. Among few people these are the people themselves, so they are cut mildly."""
    variances, axes = _main_axes(centred)
    typical = (variances**2).sum() / variances.sum()
    return _padded(axes * np.sqrt(variances / (variances + 0.4 * typical)))


def personal_axes(changes: Vectors) -> Vectors:
    """Those along which one person's faces vary. `changes` are differences of two faces that are likely one person."""
    if not len(changes):
        return _padded(changes.T)
    variances, axes = _main_axes(changes)
    # A few pairs would only explain themselves away.
    trust = len(changes) / (len(changes) + 4 * AXES)
    return _padded(axes * np.sqrt(trust * (1 - variances.min() / variances)))


def walks(neighbours: NDArray[np.int32], similarities: NDArray[np.float32], starts: Rows, least: float) -> Rows:
    """The two ends of short walks along edges of at least this cosine, as (2, walks).

    A face's nearest neighbours share its pose and light. A few steps on, it is mostly still the same person, and no
    longer the same look.
    """
    pairs = []
    for places in _WALKS:
        ends = starts
        for place in np.array(places) % neighbours.shape[1]:
            step = neighbours[ends, place]
            ends = np.where((step >= 0) & (similarities[ends, place] >= least), step, ends)
        pairs.append(np.stack([starts, ends])[:, starts != ends])
    return np.hstack(pairs)


def _main_axes(rows: Vectors) -> tuple[Vectors, Vectors]:
    wide = len(rows) < rows.shape[1]
    products = rows @ rows.T if wide else rows.T @ rows
    variances, axes = eigh(products, subset_by_index=(max(len(products) - AXES, 0), len(products) - 1))
    variances = np.maximum(variances, 1e-5 * variances.max() + 1e-12)
    return variances, rows.T @ axes / np.sqrt(variances) if wide else axes


def _padded(axes: Vectors) -> Vectors:
    return np.pad(axes, ((0, 0), (0, AXES - axes.shape[1]))).astype(np.float32)
