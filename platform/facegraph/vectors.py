"""Turns embeddings as a model gave them into the unit rows that everything else works on."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facegraph.errors import InvalidInput
from facegraph.limits import MAX_DIMENSION, MIN_DIMENSION

Vectors = NDArray[np.float32]
Labels = NDArray[np.int64]
Arrays = dict[str, NDArray[np.generic]]  # by name, as they are stored

_CHUNK_VALUES = 1 << 16


def as_matrix(embeddings: ArrayLike) -> NDArray[np.number]:
    """Check shape and type without reading the values, so a memory-mapped file stays on disk."""
    try:
        matrix = np.asarray(embeddings)
    except ValueError as error:
        raise InvalidInput("The embeddings differ in length. Give every face the same number of values.") from error
    if matrix.dtype.kind not in "fiu":
        raise InvalidInput(f"Embeddings must be real numbers, but these are of type {matrix.dtype}.")
    if matrix.ndim != 2:
        raise InvalidInput(f"Embeddings must have one row per face, but these have the shape {matrix.shape}.")
    if not MIN_DIMENSION <= matrix.shape[1] <= MAX_DIMENSION:
        raise InvalidInput(
            f"An embedding has {MIN_DIMENSION} to {MAX_DIMENSION:,} values, but these have {matrix.shape[1]:,}."
        )
    return matrix


def faults(matrix: NDArray[np.number]) -> dict[int, str]:
    """The rows that have no direction, each with its reason."""
    found = {}
    for row in np.flatnonzero(~(np.isfinite(matrix).all(axis=1) & matrix.any(axis=1))).tolist():
        if np.isnan(matrix[row]).any():
            found[row] = "holds NaN"
        else:
            found[row] = "holds an infinite value" if matrix[row].any() else "is all zeros"
    return found


def unit_rows(embeddings: ArrayLike, ids: Sequence[str] | None = None, first_row: int = 0) -> Vectors:
    """A float32 copy with rows of length 1. `ids` and `first_row` only serve to name a refused row."""
    matrix = as_matrix(embeddings)
    unit = np.empty(matrix.shape, np.float32)
    step = _CHUNK_VALUES // matrix.shape[1]
    for start in range(0, len(matrix), step):
        chunk = matrix[start : start + step].astype(np.float64)
        for offset, reason in faults(chunk).items():
            row = start + offset
            face = f" (face {ids[row]!r})" if ids is not None else ""
            raise InvalidInput(
                f"The embedding in row {first_row + row}{face} {reason}. Remove or recompute it.", row=first_row + row
            )
        # Dividing by the largest value first keeps the squares of huge and tiny vectors in range.
        chunk /= np.maximum(chunk.max(axis=1), -chunk.min(axis=1))[:, None]
        chunk /= np.sqrt(np.einsum("ij,ij->i", chunk, chunk))[:, None]
        unit[start : start + step] = chunk
    return unit


def read_only(vectors: Vectors) -> Vectors:
    """A view of one type for memory maps and plain arrays, so that numba compiles a function once for both."""
    view = np.ascontiguousarray(vectors, np.float32).view()
    view.flags.writeable = False
    return view
