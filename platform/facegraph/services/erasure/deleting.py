"""Carries out an erasure that the ledger has recorded: first in the graph, then in the vault. Safe to repeat."""

import json
import secrets
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from facegraph.services.claims import Claim, advance, claimed, renew
from facegraph.services.collections import read_collection
from facegraph.services.consistency import update_collection
from facegraph.services.deps import Deps
from facegraph.services.events import announce
from facegraph.services.housekeeping import remove_unreferenced
from facegraph.services.jobs import end_job
from facegraph.services.nearby import load_index
from facegraph.services.rearranging import mark_stale
from facegraph.store.collection import Collection
from facegraph.store.durable import sync_folder
from facegraph.store.graph import Tx
from facegraph.store.vault import Folder

COUNTED = ("faces", "vectors", "edges", "identities", "media", "crops", "previews")
# Neo4j limits the memory of a transaction.
_FACES_A_BATCH = 500
_LINKS_A_BATCH = 20_000
_LOCK_SECONDS = 120


def purge(deps: Deps, claim: Claim) -> dict[str, Any]:
    if "uid" in claim.params:
        return _purge_collection(deps, claim)
    counts = Counter(dict.fromkeys(COUNTED, 0) | json.loads(claim.job.get("result", "{}")))
    rows, previews = claim.job["doomed"], list(claim.job.get("previews", ()))
    batches = max(-(-len(rows) // _FACES_A_BATCH), 1)
    step = claim.job["step"]
    while step < batches:
        with claimed(deps, claim) as (tx, collection):
            batch = rows[step * _FACES_A_BATCH : (step + 1) * _FACES_A_BATCH]
            cut = tx.one("unlink_faces", collection=collection.name, rows=batch, limit=_LINKS_A_BATCH) or {}
            counts["edges"] += cut["edges"]
            if cut["links"] < _LINKS_A_BATCH:
                step += 1
                previews += _delete_faces(deps, tx, collection, batch, claim.params if step == batches else {}, counts)
            advance(tx, claim, step, result=dict(counts), previews=previews)

    folder = deps.folder(read_collection(deps, claim.collection))
    with folder.lock(_LOCK_SECONDS):
        counts.update(_delete_pictures(folder, rows, previews))
        if rows:
            folder.zero(rows)
        counts["vectors"] = len(rows)
        # No run can publish while this job is unfinished, so the bundles that the collection names stay the same.
        collection = read_collection(deps, claim.collection)
        _scrub_lists(folder, collection, rows)
        index = _rebuild_index(folder, collection, rows, claim)
        with claimed(deps, claim) as (tx, collection):
            update_collection(tx, collection, index=index)
        remove_unreferenced(deps, folder, claim.collection)
        with claimed(deps, claim) as (tx, _):
            end_job(deps, tx, claim.job, "succeeded", result=dict(counts), previews=None, params={})
    return dict(counts)


def _delete_faces(
    deps: Deps, tx: Tx, collection: Collection, rows: list[int], subject: dict[str, str], counts: Counter[str]
) -> list[str]:
    """Gives the hashes of the media whose previews show them."""
    name = collection.name
    gone = tx.one("delete_faces", collection=name, rows=rows) or {}
    media = tx.one("delete_media", collection=name, ids=gone["media"], named=subject.get("media")) or {}
    touched = sorted({*gone["identities"], *([subject["identity"]] if "identity" in subject else [])})
    # A run that is publishing has identities half written, and settles them itself when it is through.
    emptied = [] if collection.publishing else settle_losses(deps, tx, collection, touched)
    unnamed = tx.column("forget_descriptions", collection=name, items=gone["described"])
    tx.run("delete_receipts", collection=name)
    announce(tx, collection, "erased", erased=gone["faces"], identities=sorted({*touched, *emptied, *unnamed}))
    counters = {"erasures": collection.erasures + 1, "edits": collection.edits + 1, "changed": collection.seq}
    update_collection(tx, collection, faces=collection.faces - len(gone["faces"]), **counters)
    counts.update(faces=len(gone["faces"]), identities=len(emptied), media=media["deleted"])
    return list(media["hashes"])


def settle_losses(deps: Deps, tx: Tx, collection: Collection, ids: Sequence[str]) -> list[str]:
    """Correct the identities that lost faces. Gives those that are now erased, with all that had merged into them."""
    name = collection.name
    sizes = tx.all("resize_identities", collection=name, ids=list(ids))
    mark_stale(deps, tx, collection, [found["id"] for found in sizes if found["size"]])
    emptied = [found for found in sizes if not found["size"]]
    update_collection(tx, collection, identities=collection.identities - sum(found["active"] for found in emptied))
    return list(tx.value("erase_identities", collection=name, ids=[found["id"] for found in emptied]))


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
    erased = np.append(np.isin(lists["rows"], rows), False)
    traces = erased[lists["neighbours"]] | erased[:-1, None]
    for name, blank in (("similarities", 0), ("neighbours", -1)):
        lists[name][traces] = blank
        lists[name].flush()  # type: ignore[attr-defined]


def _rebuild_index(folder: Folder, collection: Collection, rows: Sequence[int], claim: Claim) -> str | None:
    if not (index := load_index(folder, collection.index)):
        return None
    name = f"{claim.id}.{secrets.token_hex(4)}.index"
    folder.save(name, index.without(folder.vectors(collection.rows), np.array(rows, np.int64)).arrays())
    return name


def _purge_collection(deps: Deps, claim: Claim) -> dict[str, Any]:
    name = claim.collection
    counts = Counter(dict.fromkeys(COUNTED, 0) | json.loads(claim.job.get("result", "{}")))
    folder = deps.vault.folder(claim.params["uid"], claim.params["dimension"])
    with folder.lock(_LOCK_SECONDS):
        counts.update({what: sum(1 for _ in folder.path.glob(f"{what}/*/*")) for what in ("crops", "previews")})
        folder.destroy()
    while True:
        with deps.graph.write() as tx:
            renew(deps, tx, claim)
            deleted = tx.one("delete_from_collection", collection=name, limit=_FACES_A_BATCH) or {}
            if not any(deleted.values()):
                tx.run("delete_collection", collection=name)
                end_job(deps, tx, claim.job, "succeeded", result=dict(counts))
                return dict(counts)
            counts.update({what: deleted[what] for what in COUNTED if what in deleted}, vectors=deleted["faces"])
            advance(tx, claim, 0, result=dict(counts))
