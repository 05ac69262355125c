"""Reads faces from whatever file a user names."""

from pathlib import Path

import numpy as np

from facegraph.errors import InvalidInput
from facegraph.ingest.faces import Faces
from facegraph.vectors import as_matrix


def read_faces(
    path: Path | str, *, ids: Path | None = None, dimension: int | None = None, skip_invalid: bool = False
) -> Faces:
    path = Path(path)
    matrix = as_matrix(np.load(path, mmap_mode="r"))
    names = ids.read_text("utf-8-sig").splitlines() if ids else [f"{path.stem}:{row}" for row in range(len(matrix))]
    if len(names) != len(matrix):
        raise InvalidInput(f"{ids} has {len(names):,} ids, but {path} has {len(matrix):,} faces. Give one id a face.")
    return Faces(names, matrix)
