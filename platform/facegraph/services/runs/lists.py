"""A run's neighbour lists: patched from the last run's, or searched afresh."""

import numpy as np
from numpy.typing import NDArray

from facegraph import neighbours
from facegraph.neighbours import FaceGraph
from facegraph.parts import Made, Workshop
from facegraph.services.jobs import Reporter
from facegraph.services.runs.workshop import RunWorkshop
from facegraph.services.scores import load_index
from facegraph.store import Collection
from facegraph.store.jobs import Run
from facegraph.store.vault import Folder
from facegraph.vectors import Vectors

# Past this share of new faces, patching is no quicker than a search that can be sharded.
_MOST_NEW = 0.2


def neighbour_lists(shop: RunWorkshop, claim: Run, k: int) -> FaceGraph:
    """They are kept as the bundle "graph", for parts to read, and their index as "index"."""

    def search() -> Made:
        shop.report("neighbours", 0, len(shop.rows))
        full = getattr(claim.params, "full", False)
        graph = None if full else _patched(shop.folder, shop.collection, shop.vectors, shop.rows, k, shop.report)
        if graph is None and shop.parts() == 1:
            graph = neighbours.find_neighbours(shop.vectors, k, shop.report)
        if graph is None:
            plan = neighbours.SearchPlan.from_arrays(
                shop.once("plan", lambda: neighbours.plan_search(shop.vectors, k, shop.part_faces).arrays())
            )
            graph = neighbours.merge_shards(shop.vectors, plan, shop.each("probe", _search, plan.shards), shop.report)
        if graph.cells:
            index = graph.cells.renumbered(shop.rows, shop.snapshot.rows)
            shop.keep("index", index.covering(shop.folder.vectors(shop.snapshot.rows)).arrays())
        return {"neighbours": graph.neighbours, "similarities": graph.similarities, "recall": np.array([graph.recall])}

    kept = shop.once("graph", search)
    return FaceGraph(shop.vectors, kept["neighbours"], kept["similarities"], kept["recall"].item())


def _search(shop: Workshop, part: int) -> Made:
    return neighbours.search_shard(shop.vectors, neighbours.SearchPlan.from_arrays(shop["plan"]), part, shop.progress)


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
