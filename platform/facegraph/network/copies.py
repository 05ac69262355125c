"""Finds the faces that are one picture of a person, saved again or resized."""

from itertools import pairwise

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from facegraph.clustering.auto.copies import COPY_DISTANCE
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels, Vectors

_BLOCK = 512
_SAMPLE = 2000


def copy_groups(
    vectors: Vectors, rows: Labels, person: Labels, strangers: float, progress: Progress = silent
) -> Labels:
    """A number for each face, shared by copies. `strangers` is the usual cosine between two people."""
    count, vectors = len(rows), np.asarray(vectors)
    if not count:
        return np.zeros(0, np.int64)
    order, original = np.argsort(person, kind="stable"), np.arange(count)
    least = 1 - _copy_distance(vectors, rows, person, 1 - strangers)
    for first, end in pairwise([0, *(np.flatnonzero(np.diff(person[order])) + 1).tolist(), count]):
        if end - first < 2:
            continue
        faces = order[first:end]
        own = vectors[rows[faces]]
        for start in range(0, len(faces), _BLOCK):
            progress("copies", first + start, count)
            alike = own[start : start + _BLOCK] @ own[: start + _BLOCK].T >= least
            original[faces[start : start + _BLOCK]] = np.where(
                alike.any(axis=1), faces[alike.argmax(axis=1)], faces[start : start + _BLOCK]
            )
    links = coo_array((np.ones(count, bool), (np.arange(count), original)), shape=(count, count))
    return np.asarray(connected_components(links, directed=False)[1], np.int64)


def _copy_distance(vectors: Vectors, rows: Labels, person: Labels, unit: float) -> float:
    """That of `auto`, but less where one person's photos are all so alike that every meeting would pass for a copy."""
    random = np.random.default_rng(0)
    order = np.lexsort((random.random(len(person)), person))
    pairs = random.permutation(np.flatnonzero(np.diff(person[order]) == 0))[:_SAMPLE]
    distances = 1 - np.einsum("ij,ij->i", vectors[rows[order[pairs]]], vectors[rows[order[pairs + 1]]])
    usual = np.quantile(distances, 0.75) if len(pairs) else unit
    return float(np.clip(usual / 4, COPY_DISTANCE * unit / 8, COPY_DISTANCE * unit))
