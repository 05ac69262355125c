"""Which faces a run works on, and where it keeps what it has done so far."""

import secrets
from dataclasses import replace

import numpy as np

from facegraph import store
from facegraph.services.core import Deps
from facegraph.services.jobs import Postponed, claimed
from facegraph.store import Collection, Phase
from facegraph.store.core import set_phase
from facegraph.store.jobs import Erasure, Import, Run, Snapshot
from facegraph.store.vault import Arrays


class Outdated(Exception):
    """A face was erased, so nothing that the run has computed may be used."""


def require_current(snapshot: Snapshot, collection: Collection) -> None:
    if collection.erasures != snapshot.erasures:
        raise Outdated


def take_snapshot(deps: Deps, claim: Run) -> tuple[Snapshot, Collection]:
    with claimed(deps, claim) as (tx, collection):
        jobs = store.jobs.unfinished(tx, collection.name)
        erasing = any(isinstance(job, Erasure) for job in jobs)
        snapshot = next(job.snapshot for job in jobs if isinstance(job, Run) and job.id == claim.id)
        if not snapshot or (snapshot.erasures, snapshot.epoch) != (collection.erasures, collection.epoch):
            importing = [[job.first_row, job.end_row] for job in jobs if isinstance(job, Import)]
            counters = collection.rows, collection.changed, collection.erasures, collection.epoch
            part_faces = (claim.params.repeats or {}).get("part_faces", deps.settings.shard_faces)
            snapshot = Snapshot(f"{claim.id}.{secrets.token_hex(4)}", *counters, importing, part_faces)
            store.jobs.update(tx, claim.id, snapshot=snapshot)
            set_phase(tx, collection, Phase.IDLE, claim.id)  # an earlier attempt may have been planning
    if erasing:
        raise Postponed  # the old lists and index still have traces of the erased
    folder = deps.folder(collection)
    for name in folder.bundles():
        if name.startswith(f"{claim.id}.") and not name.startswith(snapshot.prefix):
            folder.remove(name)
    return snapshot, collection


def faces_of(deps: Deps, collection: Collection, snapshot: Snapshot) -> Arrays:
    """`rows`, rising, and for faces from or in photos also `weak` and `photo`. Ignored faces are left out."""
    folder = deps.folder(collection)
    if saved := folder.load(snapshot.bundle("faces")):
        return saved
    name = collection.name
    with deps.graph.read() as tx:
        kept = np.zeros(collection.rows, bool)
        weak, photo = np.zeros(collection.rows, bool), np.full(collection.rows, -1)
        for start, end in replace(collection, rows=snapshot.rows).spans():
            kept[store.runs.rows_between(tx, name, start, end)] = True
            if collection.has_evidence:
                for row, is_weak, seen_in in store.runs.photo_evidence(tx, name, start, end):
                    weak[row], photo[row] = is_weak, seen_in
        kept[[row for row in store.runs.ignored_rows(tx, name) if row < len(kept)]] = False
    for start, end in snapshot.importing:
        kept[start:end] = False
    rows = np.flatnonzero(kept)
    faces = {"rows": rows} | ({"weak": weak[rows], "photo": photo[rows]} if collection.has_evidence else {})
    folder.save(snapshot.bundle("faces"), faces)
    return faces
