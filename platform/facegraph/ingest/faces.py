"""What every reader gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import overload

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


@dataclass(frozen=True)
class NumberedIds(Sequence[str]):
    """The ids of faces that came with none: a prefix and the row. Millions of them take no memory."""

    prefix: str
    rows: range

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> "NumberedIds": ...
    def __getitem__(self, at: int | slice) -> "str | NumberedIds":
        return NumberedIds(self.prefix, self.rows[at]) if isinstance(at, slice) else f"{self.prefix}{self.rows[at]}"

    def __iter__(self) -> Iterator[str]:
        return (f"{self.prefix}{row}" for row in self.rows)
