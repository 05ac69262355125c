"""Reads a whole collection, in input order, as one run left it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from facegraph.services.consistency import get_collection, stable_read
from facegraph.services.deps import Deps
from facegraph.services.events import audit_read
from facegraph.store.collection import Collection
from facegraph.store.graph import Interrupted, Tx
from facegraph.store.metadata import from_properties
from facegraph.vectors import Vectors

PATIENCE_SECONDS = 3600.0
BATCH_ROWS = 5000


@dataclass(frozen=True)
class Snapshot:
    ids: list[str]
    identity_ids: list[str | None]  # None for a face that is ignored or not yet clustered
    vectors: Vectors
    metadata: list[dict[str, Any]]
    model: str | None
    evidence: list[tuple[bool, int]] | None  # for faces from photos: whether each is weak, and its photo or -1


def collection_snapshot(deps: Deps, name: str, *, actor: str) -> Snapshot:
    def read(tx: Tx, collection: Collection) -> Snapshot:
        ids, identity_ids, rows, metadata, evidence = [], [], [], [], []
        for face in scan_faces(tx, collection):
            ids.append(face["id"])
            identity_ids.append(face.get("identity_id"))
            rows.append(face["_row"])
            metadata.append(from_properties(face))
            evidence.append((face.get("_weak", False), face.get("_photo", -1)))
        vectors = deps.folder(collection).vectors(collection.rows)[rows]
        if get_collection(tx, name).erasures != collection.erasures:
            raise Interrupted("A face was erased during the read. Try again.")
        return Snapshot(
            ids, identity_ids, vectors, metadata, collection.model, evidence if collection.has_photos else None
        )

    snapshot = stable_read(deps, name, read, PATIENCE_SECONDS)
    audit_read(deps, actor, "collection.snapshot", name, faces=len(snapshot.ids))
    return snapshot


def scan_faces(tx: Tx, collection: Collection) -> Iterator[dict[str, Any]]:
    """Each face's properties."""
    return scan(tx, collection, "faces_in_rows")


def scan(tx: Tx, collection: Collection, query: str) -> Iterator[Any]:
    """What `query` gives for each range of rows. Raises Interrupted as soon as a run publishes, so use stable_read."""
    for first in range(0, collection.rows, BATCH_ROWS):
        end = min(first + BATCH_ROWS, collection.rows)
        found = tx.column(query, collection=collection.name, first=first, end=end, rows=collection.rows)
        now = get_collection(tx, collection.name)
        if now.publishing or (now.uid, now.epoch) != (collection.uid, collection.epoch):
            raise Interrupted("A run published during the read. Try again.")
        yield from found
