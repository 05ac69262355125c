"""What the graph holds of a collection, read with no trust in it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facegraph.progress import Progress
from facegraph.services.deps import Deps
from facegraph.services.holding import Hold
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


class Face(NamedTuple):
    node: int
    row: int
    id: str
    identity: str | None
    member_of: list[int]  # nodes
    was_placed: bool
    identity_quality: float | None  # None also if its confidence is no number from 0 to 1
    mark: int | None


class Identity(NamedTuple):
    node: int
    id: str
    status: str | None
    size: int | None
    quality: float | None
    stale: bool
    members: int
    merged_into: str | None
    heirs: list[str]


class Survey:
    """`edges` have as `source` and `target` positions in `faces`, and -1 for a target that is none of them."""

    def __init__(self, deps: Deps, hold: Hold, progress: Progress) -> None:
        self.deps, self.tx, self.collection, self.jobs = deps, hold.tx, hold.collection, hold.jobs
        self.name, self.folder = hold.collection.name, deps.folder(hold.collection)
        self.faces: list[Face] = []
        self.strays: dict[int, str] = dict(self.ask("survey_stray_faces", rows=self.collection.rows))
        edges = [np.empty(0, _EDGE)]
        for start in range(0, self.collection.rows, _A_READ):
            progress(f"check {self.name}", start, self.collection.rows)
            edges.append(self._read_faces(start, min(start + _A_READ, self.collection.rows)))
        self.edges = np.concatenate(edges)
        self.position = {face.node: at for at, face in enumerate(self.faces)}
        nodes, each = np.unique(self.edges["target"], return_inverse=True)
        self.edges["target"] = np.array([self.position.get(node, -1) for node in nodes.tolist()], np.int64)[each]
        self.rows = np.array([face.row for face in self.faces], np.int64)

        self.identities: dict[str, Identity] = {}
        while page := self.ask("survey_identities", after=next(reversed(self.identities), ""), limit=_A_READ):
            self.identities |= {found[1]: Identity(*found) for found in page}

    def ask(self, query: str, **parameters: Any) -> Any:
        return self.tx.value(query, collection=self.name, **parameters)

    @cached_property
    def vectors(self) -> Vectors:
        return self.folder.vectors(self.collection.rows)

    @cached_property
    def lengths(self) -> NDArray[np.float32]:
        """Of every row's vector, squared."""
        return np.einsum("ij,ij->i", self.vectors, self.vectors)

    def _read_faces(self, start: int, end: int) -> NDArray[Any]:
        edges = []
        # Of two nodes with one row, the one with more relationships is the face, and the other a copy.
        found = sorted(self.ask("survey_faces", start=start, end=end), key=lambda f: (f[1], -len(f[4]) - len(f[-1])))
        for *values, outgoing in found:
            face = Face(*values)
            if self.faces and self.faces[-1].row == face.row:
                self.strays[face.node] = face.id
            else:
                edges += [(len(self.faces), *edge) for edge in outgoing]
                self.faces.append(face)
        return np.array(edges, _EDGE)
