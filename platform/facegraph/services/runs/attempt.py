"""Which faces a run works on, and where it keeps what it has done so far."""

import json
import secrets
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facegraph.services.claims import Claim, Postponed, claimed
from facegraph.services.consistency import get_collection, update_collection
from facegraph.services.deps import Deps
from facegraph.services.jobs import update_job
from facegraph.services.present import ROWS_A_READ
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx
from facegraph.store.vault import Folder
from facegraph.vectors import Vectors


class Outdated(Exception):
    """A face was erased, so nothing that the run has computed may be used."""


@dataclass(frozen=True)
class Snapshot:
    """The collection when the run began. A later attempt goes on with the same one, unless there was an erasure."""

    prefix: str  # of the run's bundles
    rows: int
    changed: int
    erasures: int
    epoch: int
    importing: list[list[int]]  # the spans of rows whose import had not finished

    def bundle(self, what: str) -> str:
        return f"{self.prefix}.{what}"

    def check(self, collection: Collection) -> None:
        if collection.erasures != self.erasures:
            raise Outdated

    def check_in(self, tx: Tx, name: str) -> None:
        self.check(get_collection(tx, name))


def take_snapshot(deps: Deps, claim: Claim) -> tuple[Snapshot, Collection]:
    with claimed(deps, claim) as (tx, collection):
        if collection.holding == claim.id:
            update_collection(tx, collection, holding=None)
        jobs = tx.column("unfinished_jobs", collection=collection.name)
        erasing = any(job["kind"] == "erase" for job in jobs)
        stored = next(job for job in jobs if job["id"] == claim.id).get("snapshot")
        snapshot = Snapshot(**json.loads(stored)) if stored else None
        if not snapshot or (snapshot.erasures, snapshot.epoch) != (collection.erasures, collection.epoch):
            importing = [[job["first_row"], job["end_row"]] for job in jobs if job["kind"] == "import"]
            counters = collection.rows, collection.changed, collection.erasures, collection.epoch
            snapshot = Snapshot(f"{claim.id}.{secrets.token_hex(4)}", *counters, importing)
            update_job(tx, claim.id, snapshot=vars(snapshot))
    if erasing:
        raise Postponed  # the old lists and index still have traces of the erased
    folder = deps.folder(collection)
    for name in folder.bundles():
        if name.startswith(f"{claim.id}.") and not name.startswith(snapshot.prefix):
            folder.remove(name)
    return snapshot, collection


def faces_of(deps: Deps, collection: Collection, snapshot: Snapshot) -> dict[str, NDArray[Any]]:
    """`rows`, rising, and for faces from photos also `weak` and `photo`. Ignored faces are left out."""
    folder = deps.folder(collection)
    if saved := folder.load(snapshot.bundle("faces")):
        return saved
    name = collection.name
    with deps.graph.read() as tx:
        spans = [(start, min(start + ROWS_A_READ, snapshot.rows)) for start in range(0, snapshot.rows, ROWS_A_READ)]
        kept = np.zeros(collection.rows, bool)
        weak, photo = np.zeros(collection.rows, bool), np.full(collection.rows, -1)
        for start, end in spans:
            kept[tx.value("rows_between", collection=name, start=start, end=end)] = True
            if collection.has_photos:
                for row, is_weak, seen_in in tx.value("photo_evidence", collection=name, start=start, end=end):
                    weak[row], photo[row] = is_weak, seen_in
        kept[[row for row in tx.value("ignored_rows", collection=name) if row < len(kept)]] = False
    for start, end in snapshot.importing:
        kept[start:end] = False
    rows = np.flatnonzero(kept)
    faces = {"rows": rows} | ({"weak": weak[rows], "photo": photo[rows]} if collection.has_photos else {})
    folder.save(snapshot.bundle("faces"), faces)
    return faces


def vectors_of(folder: Folder, rows: NDArray[np.int64]) -> Vectors:
    """The vault's own map if no row is missing, and otherwise a copy in memory: no vector goes into another file."""
    vectors = folder.vectors(int(rows[-1]) + 1 if len(rows) else 0)
    return vectors if len(vectors) == len(rows) else vectors[rows]
