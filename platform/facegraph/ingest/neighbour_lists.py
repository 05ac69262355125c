"""Reads who is whose neighbour, as another program found it. Its distances or similarities are not needed."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from facegraph.errors import InvalidInput
from facegraph.ingest.arrays import load_array, numpy_errors
from facegraph.ingest.formats import check_source

_FORMS = "Give a SciPy sparse matrix, learn-to-cluster's (faces, 2, k) array, or (faces, k) row numbers."


def read_lists(given: Any, faces: int) -> sparse.csr_array:
    """A (faces, faces) matrix with an entry for each neighbour. `given` is one of _FORMS, or the file of one."""
    if isinstance(given, str | os.PathLike):
        path = Path(given)
        loaded = _load(path)
        try:
            return read_lists(loaded, faces)
        except InvalidInput as error:
            raise InvalidInput(f"{path}: {error}") from error
    starts, listed = _from_sparse(given, faces) if sparse.issparse(given) else _from_rows(given, faces)
    if len(listed) and not 0 <= listed.min() <= listed.max() < faces:
        raise InvalidInput(f"The lists name the face {listed.max():,}, but the faces run from 0 to {faces - 1:,}.")
    return sparse.csr_array((np.ones(len(listed), bool), listed.astype(np.int32), starts), shape=(faces, faces))


def _load(path: Path) -> Any:
    check_source(path)
    if path.suffix.lower() != ".npz":
        return load_array(path)
    with numpy_errors(path), np.lib.npyio.NpzFile(path.open("rb"), own_fid=True) as archive:
        names = list(archive)
        if {"format", "shape"} <= set(names):
            return sparse.load_npz(path)
        if "data" in names or len(names) == 1:
            return archive["data" if "data" in names else names[0]]
    raise InvalidInput(f"{path} has no array called `data`, only: {', '.join(names)}. {_FORMS}")


def _from_sparse(matrix: Any, faces: int) -> tuple[Any, Any]:
    if matrix.shape != (faces, faces):
        raise InvalidInput(f"The matrix has the shape {matrix.shape}, but there are {faces:,} faces.")
    rows = sparse.csr_array(matrix)  # which keeps a stored zero, the distance between two copies
    return rows.indptr.copy(), rows.indices


def _from_rows(given: Any, faces: int) -> tuple[Any, Any]:
    try:
        with warnings.catch_warnings(action="ignore"):
            rows = np.asarray(given)
            rows = rows[:, 0] if rows.ndim == 3 and rows.shape[1] == 2 else rows
            whole = rows.ndim == 2 and rows.dtype.kind in "iuf" and bool((rows.astype(np.int64) == rows).all())
    except (ValueError, TypeError):
        whole = False
    if not whole:
        raise InvalidInput(f"These are not lists of neighbours. {_FORMS}")
    if len(rows) != faces:
        raise InvalidInput(
            f"There are lists for {len(rows):,} faces, but {faces:,} faces. Give one for each, in order."
        )
    present = rows >= 0  # faiss pads a short list with -1
    return np.append(0, present.sum(axis=1).cumsum()), rows[present].astype(np.int64)
