"""A run's neighbour lists: patched from the last run's, searched afresh, or searched in shards by any workers."""

import numpy as np
from numpy.typing import NDArray

from facegraph import neighbours, store
from facegraph.errors import FacegraphError
from facegraph.neighbours import FaceGraph
from facegraph.services.core import Deps, get_collection, read_collection
from facegraph.services.jobs import Reporter, claimed, create_job
from facegraph.services.runs.attempt import Outdated, require_current, vectors_of
from facegraph.services.scores import load_index
from facegraph.store import Collection
from facegraph.store.jobs import Counts, Run, Shard, ShardParams, Snapshot
from facegraph.store.vault import Folder
from facegraph.vectors import Vectors

# Past this share of new faces, patching is no quicker than a search that can be sharded.
_MOST_NEW = 0.2


def neighbour_lists(
    deps: Deps,
    claim: Run,
    collection: Collection,
    snapshot: Snapshot,
    rows: NDArray[np.int64],
    k: int,
    report: Reporter,
) -> FaceGraph | None:
    """None if shards were queued. The last of them to end sends the run again."""
    folder = deps.folder(collection)
    vectors = vectors_of(folder, rows)
    if not (saved := folder.load(snapshot.bundle("lists"))):
        report("neighbours", 0, len(rows))
        graph = _patched(folder, collection, vectors, rows, k, report)
        if graph is None and len(rows) <= deps.settings.shard_faces:
            graph = neighbours.find_neighbours(vectors, k, report)
        if graph is None and (graph := _sharded(deps, claim, folder, snapshot, vectors, k, report)) is None:
            return None
        if graph.cells:
            index = graph.cells.renumbered(rows, snapshot.rows).covering(folder.vectors(snapshot.rows))
            folder.save(snapshot.bundle("index"), index.arrays())
        lists = {"neighbours": graph.neighbours, "similarities": graph.similarities}
        folder.save(snapshot.bundle("lists"), {"rows": rows, **lists, "recall": np.array([graph.recall])})
        return graph
    return FaceGraph(vectors, np.array(saved["neighbours"]), np.array(saved["similarities"]), saved["recall"].item())


def _patched(
    folder: Folder, collection: Collection, vectors: Vectors, rows: NDArray[np.int64], k: int, report: Reporter
) -> FaceGraph | None:
    old = folder.load(collection.lists)
    if not old or old["neighbours"].shape[1] < min(k, len(rows) - 1):
        return None
    # The extra last entry keeps -1, which marks an erased neighbour, as it is.
    position_of_row = np.full(collection.rows + 1, -1, np.int32)
    position_of_row[rows] = np.arange(len(rows))
    positions = np.append(position_of_row[old["rows"]], np.int32(-1))
    kept = np.flatnonzero(positions >= 0)
    if len(kept) < (1 - _MOST_NEW) * len(rows) or not len(kept) or positions[kept[-1]] != len(kept) - 1:
        return None
    lists, similarities = old["neighbours"], old["similarities"]
    if len(kept) < len(old["rows"]):
        lists, similarities = positions[lists[kept]], similarities[kept]
    index = load_index(folder, collection.index)
    cells = index.renumbered(position_of_row, len(kept)) if index else None
    return neighbours.update_neighbours(vectors, k, lists, similarities, cells, report)


def _sharded(
    deps: Deps, claim: Run, folder: Folder, snapshot: Snapshot, vectors: Vectors, k: int, report: Reporter
) -> FaceGraph | None:
    if not (saved := folder.load(snapshot.bundle("search"))):
        saved = neighbours.plan_search(vectors, k, deps.settings.shard_faces).arrays()
        folder.save(snapshot.bundle("search"), saved)
    plan = neighbours.SearchPlan.from_arrays(saved)
    parts = [folder.load(snapshot.bundle(f"shard{shard}")) for shard in range(plan.shards)]
    if all(parts):
        report("merge")
        return neighbours.merge_shards(vectors, plan, [part for part in parts if part], report)

    with claimed(deps, claim) as (tx, collection):
        require_current(snapshot, collection)
        for reason in store.runs.failed_shards(tx, collection.name, claim.id, claim.number):
            raise FacegraphError(f"A shard of the neighbour search failed: {reason}")
        for shard in (shard for shard, part in enumerate(parts) if not part):
            create_job(deps, tx, collection, Shard, ShardParams(shard, snapshot), actor=claim.by, parent=claim.id)
        # With no lease the run is nobody's, and is not sent again until its shards have ended.
        handed = {"stage": "shards", "done": 0, "total": plan.shards, "timings": report.timings()}
        store.jobs.update(tx, claim.id, lease=None, tries=0, **handed)
    return None


def execute_shard(deps: Deps, claim: Shard) -> Counts:
    snapshot, shard = claim.params.snapshot, claim.params.shard
    folder = deps.folder(read_collection(deps, claim.collection))
    report = Reporter(deps, claim, lambda tx: require_current(snapshot, get_collection(tx, claim.collection)))
    try:
        report("neighbours")
        faces, search = folder.load(snapshot.bundle("faces")), folder.load(snapshot.bundle("search"))
        if not (faces and search):
            raise Outdated
        plan = neighbours.SearchPlan.from_arrays(search)
        part = neighbours.search_shard(vectors_of(folder, faces["rows"]), plan, shard, report)
    except Outdated:
        return {"outdated": True}
    folder.save(snapshot.bundle(f"shard{shard}"), part)
    with claimed(deps, claim) as (tx, _):
        store.runs.count_shard(tx, claim.parent, report.timings()["neighbours"])
    return {"faces": len(part["rows"])}
