"""A run's neighbour lists: patched from the last run's, or searched afresh."""

import numpy as np
from numpy.typing import NDArray

from facegraph import neighbours
from facegraph.clustering.options import Options
from facegraph.clustering.pipeline import require_memory_for
from facegraph.neighbours import FaceGraph
from facegraph.parts import Bundle, Made
from facegraph.services.runs.workshop import RunWorkshop, load_bundle
from facegraph.services.scores import load_index
from facegraph.store.jobs import Run


def neighbour_lists(shop: RunWorkshop, claim: Run, k: int) -> FaceGraph:
    """They are kept as the bundle "graph", for parts to read, and their index as "index"."""
    if shop.find("graph") is None:
        options, dimension = Options(**claim.params.options), shop.collection.dimension or 0
        require_memory_for(options, len(shop.rows), dimension, k, shop.part_faces)
    graph = lists_after(shop, last_lists(shop, claim), k, claim.params.options.get("faiss_index"))
    if cells := graph.cells:
        rows = shop.snapshot.rows
        shop.once("index", lambda: cells.renumbered(shop.rows, rows).covering(shop.folder.vectors(rows)).arrays())
    return graph


def last_lists(shop: RunWorkshop, claim: Run) -> Bundle | None:
    """What the last published run left, unless this one is to do everything, or to search in another way."""
    name = shop.collection.lists
    last = None if not name or claim.params.full else load_bundle(shop.folder, name)
    then = last.documents.get("outcome", {}).get("options", {}) if last else {}
    return last if then.get("faiss_index") == claim.params.options.get("faiss_index") else None


def lists_after(shop: RunWorkshop, last: Made | None, k: int, faiss_index: str | None) -> FaceGraph:
    """The lists of the workshop's faces, given the `rows`, `neighbours` and `similarities` of an earlier run's."""

    def search() -> FaceGraph:
        shop.progress("neighbours", 0, len(shop.rows))
        if last and shop.find("search-begun") is None:
            place_of_row, index = places_by_row(shop), load_index(shop.folder, shop.collection.index)
            cells = index.renumbered(place_of_row, len(shop.rows)) if index else None
            old = last["neighbours"], last["similarities"], place_of_row[last["rows"]]
            if patched := neighbours.update_neighbours(shop, k, *old, cells):
                return patched
            shop.keep("search-begun", {})  # so that the run does not try to patch again after each stage
        if faiss_index:
            return neighbours.search_with_faiss(shop, k, faiss_index, with_cells=True)
        return neighbours.search_afresh(shop, k)

    return neighbours.kept_graph(shop, search)


def places_by_row(shop: RunWorkshop) -> NDArray[np.int32]:
    """Each vault row's place among the workshop's faces, or -1."""
    places = np.full(shop.collection.rows, -1, np.int32)
    places[shop.rows] = np.arange(len(shop.rows))
    return places
