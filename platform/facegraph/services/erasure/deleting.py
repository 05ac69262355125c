"""Carries out an erasure that the ledger has recorded: first in the graph, then in the vault. Safe to repeat."""

import secrets
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from facegraph import store
from facegraph.parts import blocks
from facegraph.services.core import Deps, announce, land_whole, read_collection
from facegraph.services.jobs import advance, claimed, create_job, end_job, remove_unreferenced, renew, unfinished
from facegraph.services.membership import settle_losses
from facegraph.services.scores import load_index
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection
from facegraph.store.durable import sync_folder
from facegraph.store.jobs import Counts, Erasure, ErasureParams, JobStatus, Networking
from facegraph.store.vault import Folder

COUNTED = ("faces", "vectors", "edges", "identities", "media", "crops", "previews")
NOTHING = dict.fromkeys(COUNTED, 0)
# Neo4j limits the memory of a transaction.
_FACES_A_BATCH = 500
_LINKS_A_BATCH = 20_000
_LOCK_SECONDS = 120


def delete(deps: Deps, claim: Erasure) -> Counts:
    if "uid" in claim.params:
        return _delete_collection(deps, claim)
    counts = Counter(NOTHING | (claim.result or {}))
    rows, previews = claim.doomed or [], list(claim.previews)
    batches = max(-(-len(rows) // _FACES_A_BATCH), 1)
    step = claim.step
    while step < batches:
        with claimed(deps, claim) as (tx, collection):
            batch = rows[step * _FACES_A_BATCH : (step + 1) * _FACES_A_BATCH]
            links, edges = store.erasure.unlink_faces(tx, collection.name, batch, _LINKS_A_BATCH)
            counts["edges"] += edges
            if links < _LINKS_A_BATCH and _leave_network(deps, tx, collection, batch, claim):
                step += 1
                previews += _delete_faces(deps, tx, collection, batch, claim.params if step == batches else {}, counts)
            advance(tx, claim, step, result=dict(counts), previews=previews)

    folder = deps.folder(read_collection(deps, claim.collection))
    with folder.lock(_LOCK_SECONDS):
        counts.update(_delete_pictures(folder, rows, previews))
        if rows:
            folder.zero(rows)
            folder.drop_vector_copies()
        counts["vectors"] = len(rows)
        # No run can publish while this job is unfinished, so the bundles that the collection names stay the same.
        collection = read_collection(deps, claim.collection)
        _scrub_lists(folder, collection, rows)
        index = _rebuild_index(folder, collection, rows, claim)
        with claimed(deps, claim) as (tx, collection):
            update_collection(tx, collection, index=index)
        remove_unreferenced(deps, folder, claim.collection)
        with claimed(deps, claim) as (tx, _):
            end_job(deps, tx, claim, JobStatus.SUCCEEDED, result=dict(counts), previews=None, params={})
    return dict(counts)


def _leave_network(deps: Deps, tx: Tx, collection: Collection, rows: list[int], claim: Erasure) -> bool:
    """Drops the links of all who have held these faces, and says whether that is done. A build then mends the rest."""
    name = collection.name
    if not (built := store.network.built(tx, name)):
        return True
    update_collection(tx, collection, network=built.model_copy(update={"complete": False}).model_dump_json())
    if not unfinished(tx, name, Networking):  # one that is under way starts again by itself
        create_job(deps, tx, collection, Networking, built.window, actor=claim.by)
    return (
        store.network.unlink_people(tx, name, rows, _people(claim.params), built.seq, _LINKS_A_BATCH) < _LINKS_A_BATCH
    )


def _people(subject: ErasureParams) -> list[str]:
    return [subject["identity"]] if "identity" in subject else subject.get("identities", [])


def _delete_faces(
    deps: Deps, tx: Tx, collection: Collection, rows: list[int], subject: ErasureParams, counts: Counter[str]
) -> list[str]:
    """Gives the hashes of the media whose previews show them."""
    name = collection.name
    gone = store.erasure.delete_faces(tx, name, rows)
    named = [subject["media"]] if "media" in subject else subject.get("files", [])
    hashes, media = store.erasure.delete_media(tx, name, gone.media, named)
    touched = sorted({*gone.identities, *_people(subject)})
    # A run that has identities half written settles them itself when it is through.
    emptied = [] if collection.publishing else settle_losses(deps, tx, collection, touched)
    unnamed = store.membership.forget_descriptions(tx, name, gone.described)
    store.erasure.delete_receipts(tx, name)
    announce(tx, collection, "erased", erased=gone.faces, identities=sorted({*touched, *emptied, *unnamed}))
    counters = {"erasures": collection.erasures + 1, "edits": collection.edits + 1, "changed": collection.seq}
    update_collection(tx, collection, faces=collection.faces - len(gone.faces), **counters)
    land_whole(deps, tx, collection)
    counts.update(faces=len(gone.faces), identities=len(emptied), media=media)
    return hashes


def _delete_pictures(folder: Folder, rows: Sequence[int], previews: Sequence[str]) -> dict[str, int]:
    found = {
        "crops": [path for row in rows if (path := folder.crop(row)).exists()],
        "previews": [path for sha256 in set(previews) if (path := folder.preview(sha256)).exists()],
    }
    paths = found["crops"] + found["previews"]
    for path in paths:
        path.unlink()
    for parent in {path.parent for path in paths}:
        sync_folder(parent)
    return {what: len(paths) for what, paths in found.items()}


def _scrub_lists(folder: Folder, collection: Collection, rows: Sequence[int]) -> None:
    """Enough similarities to known faces would give a vector away."""
    if not (lists := folder.load(collection.lists, writable=True)):
        return

    def blank(name: str, where: NDArray[np.bool_], value: int, block: slice = slice(None)) -> None:
        if name in lists:
            lists[name][block][where] = value

    def flush(*names: str) -> None:
        for name in lists.keys() & names:
            lists[name].flush()  # type: ignore[attr-defined]

    # The next run clusters again those who lost a cluster-mate. They are marked before the labels that tell are gone.
    erased = np.isin(lists["rows"], rows)
    if (labels := lists.get("own_labels", lists.get("labels"))) is not None:
        blank("bereft", np.isin(labels, labels[erased]) & (labels >= 0) & ~erased, True)
        flush("bereft")
    for name in ("labels", "own_labels"):
        blank(name, erased, -1)
    for prefix in ("", "strong_")[: 1 + ("strong_rows" in lists)]:
        gone, neighbours = np.append(np.isin(lists[f"{prefix}rows"], rows), False), lists[f"{prefix}neighbours"]
        # The neighbours go last, since a repeat finds the traces by them.
        for names, value in ((f"{prefix}similarities", f"{prefix}used"), 0), ((f"{prefix}neighbours",), -1):
            for block in blocks(*neighbours.shape):
                traces = gone[neighbours[block]] | gone[block, None]
                for name in names:
                    blank(name, traces, value, block)
            flush(*names)
    flush("labels", "own_labels")


def _rebuild_index(folder: Folder, collection: Collection, rows: Sequence[int], claim: Erasure) -> str | None:
    if not (index := load_index(folder, collection.index)):
        return None
    name = f"{claim.id}.{secrets.token_hex(4)}.index"
    folder.save(name, index.without(folder.vectors(collection.rows), np.array(rows, np.int64)).arrays())
    return name


def _delete_collection(deps: Deps, claim: Erasure) -> Counts:
    name = claim.collection
    counts = Counter(NOTHING | (claim.result or {}))
    folder = deps.vault.folder(claim.params["uid"], claim.params["dimension"])
    with folder.lock(_LOCK_SECONDS):
        counts.update({what: sum(1 for _ in folder.path.glob(f"{what}/*/*")) for what in ("crops", "previews")})
        folder.destroy()
    while True:
        with deps.graph.write() as tx:
            renew(deps, tx, claim)
            deleted = store.erasure.delete_from_collection(tx, name, _FACES_A_BATCH)
            deleted["linked"] = store.links.delete_links_of(tx, name, _FACES_A_BATCH)
            if not any(deleted.values()):
                store.erasure.delete_collection(tx, name)
                end_job(deps, tx, claim, JobStatus.SUCCEEDED, result=dict(counts))
                return dict(counts)
            counts.update({what: count for what, count in deleted.items() if what in COUNTED}, vectors=deleted["faces"])
            advance(tx, claim, 0, result=dict(counts))
