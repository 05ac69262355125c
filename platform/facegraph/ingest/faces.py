"""What every reader gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from facegraph.values import Json

Metadata = dict[str, Json]


@dataclass(frozen=True)
class Faces:
    """Faces on their way into a collection or a clustering, in input order."""

    ids: Sequence[str]
    embeddings: NDArray[np.number]  # (n, d) as the model gave them; may be a memory map
    metadata: Sequence[Metadata] | None = None
    notes: list[str] = field(default_factory=list)  # how the file was understood
    skipped: list[str] = field(default_factory=list)  # each row or file left out, with its reason

    # Only faces from photos and video have these.
    model: str | None = None
    weak: NDArray[np.bool_] | None = None  # (n,), too small or blurred to be trusted
    photo: NDArray[np.int64] | None = None  # (n,), equal for faces that were seen together
