"""What a search is made with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from facegraph import store
from facegraph.errors import InvalidInput
from facegraph.services.core import Deps, dissolved, find_face, stable_read, standing_heir
from facegraph.store import Collection, Interrupted, Tx
from facegraph.vectors import Vectors, as_matrix, faults, unit_rows

_FACES_OF_A_PROBE = 200


@dataclass(frozen=True)
class Probe:
    vector: Vectors
    about: dict[str, str]  # for the audit log
    home: str | None = None
    own_rows: Sequence[int] = ()  # of its home, which it does not find


def embedding_probe(embedding: ArrayLike, source: str = "embedding") -> Probe:
    matrix = as_matrix(np.asarray(embedding)[None])
    for reason in faults(matrix).values():
        raise InvalidInput(f"The embedding {reason}. Compute it again.")
    return Probe(unit_rows(matrix)[0], {"source": source})


def face_probe(deps: Deps, home: str, face: str) -> Probe:
    def read(tx: Tx, collection: Collection) -> Probe:
        about = {"source": "face", "face": face, "face_collection": home}
        return _of_rows(deps, collection, [find_face(tx, collection, face).row], about)

    return stable_read(deps, home, read)


def identity_probe(deps: Deps, home: str, identity: str) -> Probe:
    """A merged id stands for its heir. A face's similarity to it is the mean of its cosines with these faces."""

    def read(tx: Tx, collection: Collection) -> Probe:
        found = standing_heir(tx, collection, identity)
        if not (rows := store.core.member_rows(tx, home, found.id)):
            raise dissolved(found.id, found)
        about = {"source": "identity", "identity": found.id, "identity_collection": home}
        return _of_rows(deps, collection, sorted(rows), about)

    return stable_read(deps, home, read)


def _of_rows(deps: Deps, collection: Collection, rows: list[int], about: dict[str, str]) -> Probe:
    some = [row for row in rows[:: len(rows) // _FACES_OF_A_PROBE + 1] if row < collection.rows]
    vectors = deps.folder(collection).vectors(collection.rows)[some]
    if not vectors.any():
        raise Interrupted(f"The {about['source']} is being added or erased. Try again.")
    return Probe(vectors[vectors.any(axis=1)].mean(axis=0), about, collection.name, rows)
