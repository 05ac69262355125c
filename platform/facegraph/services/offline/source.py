"""Faces to study, from a file or from a stored collection."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from facegraph.errors import InvalidInput
from facegraph.ingest.faces import Faces

if TYPE_CHECKING:
    from facegraph.services.core import Deps


@dataclass(frozen=True)
class Source:
    name: str
    faces: Faces
    identity_ids: Sequence[str | None] | None = None  # a collection's present answer


def stored_source(deps: "Deps", collection: str, *, actor: str) -> Source:
    from facegraph.services.export import collection_snapshot

    snapshot = collection_snapshot(deps, collection, actor=actor)
    if not len(snapshot.ids):
        raise InvalidInput(f"The collection {collection!r} has no faces. Add some with `facegraph import`.")
    weak, photo = map(np.array, zip(*snapshot.evidence, strict=True)) if snapshot.evidence else (None, None)
    vectors = np.asarray(snapshot.vectors)
    faces = Faces(snapshot.ids, vectors, snapshot.metadata, model=snapshot.model, weak=weak, photo=photo)
    return Source(collection, faces, snapshot.identity_ids)


def stored_identities(source: Source) -> Sequence[str | None]:
    if source.identity_ids is None or not any(source.identity_ids):
        raise InvalidInput(f"The collection {source.name!r} has no identities yet. Start `facegraph run` first.")
    return source.identity_ids
