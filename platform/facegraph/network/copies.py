"""Finds the faces that are one picture of a person, saved again or resized."""

from itertools import pairwise

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from facegraph.progress import Progress, silent
from facegraph.vectors import Labels, Vectors

_BLOCK = 512


def copy_groups(vectors: Vectors, rows: Labels, person: Labels, least: float, progress: Progress = silent) -> Labels:
    """A number for each face, shared by one person's faces that a chain of cosines from `least` joins."""
    count, vectors = len(rows), np.asarray(vectors)
    if not count:
        return np.zeros(0, np.int64)
    order, original = np.argsort(person, kind="stable"), np.arange(count)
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
