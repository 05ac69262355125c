"""What the graph holds of a collection, read with no trust in it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facegraph import store
from facegraph.progress import Progress
from facegraph.services.core import Deps
from facegraph.services.jobs import Hold
from facegraph.store.checking import SurveyedFace, SurveyedIdentity
from facegraph.vectors import Vectors

_A_READ = 10_000
_EDGE = np.dtype([("source", "i4"), ("target", "i8"), ("similarity", "f4"), ("rank", "u1"), ("used", "?")])


@dataclass(frozen=True)
class Fault:
    what: str
    items: dict[Any, str]  # each thing that is wrong, with how to name it to the user
    mend: Callable[[list[Any]], Callable[[], object] | None] | None = None
    """Takes some keys of `items`, under the hold. It may give work for when the hold has ended."""
    remedy: str | None = None  # in place of `mend`


class Survey:
    """`edges` have as `source` and `target` positions in `faces`, and -1 for a target that is none of them."""

    def __init__(self, deps: Deps, hold: Hold, progress: Progress) -> None:
        self.deps, self.tx, self.collection, self.jobs = deps, hold.tx, hold.collection, hold.jobs
        self.name, self.folder = hold.collection.name, deps.folder(hold.collection)
        self.faces: list[SurveyedFace] = []
        self.strays = dict(store.checking.survey_stray_faces(self.tx, self.name, self.collection.rows))
        edges = [np.empty(0, _EDGE)]
        for start, end in self.collection.spans(_A_READ):
            progress(f"check {self.name}", start, self.collection.rows)
            edges.append(self._read_faces(start, end))
        self.edges = np.concatenate(edges)
        self.rows = np.array([face.row for face in self.faces], np.int64)
        targets = self.edges["target"]
        self.edges["target"] = np.where(np.isin(targets, self.rows), np.searchsorted(self.rows, targets), -1)

        self.identities: dict[str, SurveyedIdentity] = {}
        while page := store.checking.survey_identities(
            self.tx, self.name, next(reversed(self.identities), ""), _A_READ
        ):
            self.identities |= {found.id: found for found in page}

    @cached_property
    def vectors(self) -> Vectors:
        return self.folder.vectors(self.collection.rows)

    @cached_property
    def lengths(self) -> NDArray[np.float32]:
        """Of every row's vector, squared."""
        return np.asarray(np.einsum("ij,ij->i", self.vectors, self.vectors))

    def _read_faces(self, start: int, end: int) -> NDArray[np.void]:
        edges, found = [], store.checking.survey_faces(self.tx, self.name, start, end)
        # Of two nodes with one row, the one with more relationships is the face, and the other a copy.
        for face, outgoing in sorted(found, key=lambda one: (one[0].row, -len(one[0].member_of) - len(one[1]))):
            if self.faces and self.faces[-1].row == face.row:
                self.strays[face.node] = face.id
            else:
                edges += [(len(self.faces), *edge) for edge in outgoing]
                self.faces.append(face)
        return np.array(edges, _EDGE)
