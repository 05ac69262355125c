"""The search as stages of a workshop: find each face's cells, probe them, offer what the lists give away, and merge.

Cells and the sample's true neighbours are found by ranges of rows, with the cells made region by region. Probing goes
by ranges of cells, which also make offers from the lists as probing left them, and ranges of rows take those. If recall
is then short, that is done once more before probing again.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from facegraph.neighbours import kernels, plan, projection
from facegraph.neighbours.cells import CellIndex, group_by_cell
from facegraph.neighbours.graph import FaceGraph
from facegraph.neighbours.memory import require_memory
from facegraph.neighbours.probing import Effort, Prober, Regions, best_among, finished_lists
from facegraph.neighbours.recall import SPARE, TARGET_RECALL, Sample, draw, match_floor
from facegraph.neighbours.regions import train_cells
from facegraph.neighbours.search import find_neighbours
from facegraph.neighbours.shortlists import Rows
from facegraph.neighbours.threads import in_threads, map_in_threads, thread_count
from facegraph.parts import Array, Bundle, LocalWorkshop, Made, Workshop, blocks, span
from facegraph.progress import Progress, silent
from facegraph.vectors import Vectors

_PROJECTION_SAMPLE = 16_384
# Probing takes half of a run, and longer in some regions than in others. Smaller parts let the workers end together.
_LEAST_PROBING_FACES, _ENOUGH_PROBING_PARTS = 60_000, 16
# Completing the lists again costs far less than probing again, and a third time finds next to nothing.
_MOST_COMPLETIONS = 2
_OFFERING_BLOCK_ENTRIES = 100_000


def search_in_parts(shop: Workshop, k: int) -> FaceGraph:
    """The lists of the workshop's faces, as `kept_graph` keeps them. One part gives those of `find_neighbours`."""
    return kept_graph(shop, lambda: search_afresh(shop, k))


def kept_graph(shop: Workshop, make: Callable[[], FaceGraph]) -> FaceGraph:
    """Made once, and kept as the bundles "graph" and "cells"."""

    def arrays() -> Made:
        graph = make()
        if graph.cells:
            shop.keep("cells", graph.cells.arrays())
        recalls = {"recall": np.array([graph.recall]), "plain_recall": np.array([graph.plain_recall])}
        return {"neighbours": graph.neighbours, "similarities": graph.similarities, **recalls}

    shop.once("graph", arrays)
    shop.discard("search-")
    return graph_of(shop)


def graph_of(shop: Workshop) -> FaceGraph:
    lists, cells = shop["graph"], shop.find("cells")
    index = CellIndex.from_arrays(cells) if cells else None
    recall, plain_recall = lists["recall"].item(), lists["plain_recall"].item()
    return FaceGraph(shop.vectors, lists["neighbours"], lists["similarities"], recall, index, plain_recall)


def workshop_for(
    graph: FaceGraph, part_faces: int | None = None, progress: Progress = silent, folder: Path | None = None
) -> LocalWorkshop:
    """A fresh local workshop that has the graph. With no `part_faces`, all is one part."""
    shop = LocalWorkshop(graph.vectors, part_faces or max(graph.n, 1), progress, folder)
    kept_graph(shop, lambda: graph)
    return shop


def search_afresh(shop: Workshop, k: int) -> FaceGraph:
    """Call it inside `kept_graph`."""
    vectors, parts = shop.vectors, shop.parts()
    n, k = len(vectors), max(min(k, len(vectors) - 1), 0)
    if parts == 1 or k == 0:
        return find_neighbours(vectors, k, shop.progress)
    require_memory(n, vectors.shape[1], k, with_vectors=False, part_faces=shop.part_faces)
    shop.progress("neighbours", 0, n)
    if n <= plan.EXACT_LIMIT:
        lists = shop.gather("search-all", _compare_with_all, parts, n, k=k)
        return FaceGraph(vectors, lists["neighbours"], lists["similarities"])

    shop.once("search-basis", lambda: _basis(shop))
    shop.once("search-cells", lambda: _cells(shop))
    planned = shop.once("search-plan", lambda: _plan(shop, k))
    sample = Sample(shop["search-cells"]["sample"], planned["similarities"], planned["floor"].item())
    effort, cells = Effort(*planned["effort"].tolist()), len(planned["starts"]) - 1
    while True:
        lists = _search(shop, k, effort, sample)
        recall = sample.recall(lists["similarities"])
        if recall >= TARGET_RECALL or effort.near >= cells:
            break
        effort = effort.doubled()
    index = CellIndex.build(vectors, planned["home"])
    plain_recall = sample.plain_recall(lists["similarities"])
    return FaceGraph(vectors, lists["neighbours"], lists["similarities"], recall, index, plain_recall)


def _compare_with_all(shop: Workshop, part: int, k: int) -> Made:
    prober = Prober(shop.vectors, shop.vectors, shop.vectors[:0], np.empty(0, np.int32))
    faces = np.array_split(_rows(shop, part), thread_count())
    neighbours, similarities = zip(*map_in_threads(lambda some: prober.search_all(some, k), faces), strict=True)
    return {"neighbours": np.concatenate(neighbours), "similarities": np.concatenate(similarities)}


def _rows(shop: Workshop, part: int) -> Rows:
    rows = span(len(shop.vectors), shop.parts(), part)
    return np.arange(rows.start, rows.stop, dtype=np.int32)


def _basis(shop: Workshop) -> Made:
    vectors = shop.vectors
    basis, _ = projection.fit(vectors[draw(np.arange(len(vectors), dtype=np.int32), _PROJECTION_SAMPLE)])
    points = _points(shop, basis)
    if basis.size and not all(projection.keeps_lengths(points[block]) for block in blocks(*points.shape)):
        basis = projection.no_basis(vectors.shape[1])
    return {"basis": basis}


def _points(shop: Workshop, basis: Vectors | None = None) -> Vectors:
    vectors, axes = shop.vectors, shop["search-basis"]["basis"] if basis is None else basis

    def projected() -> Iterator[Vectors]:
        return (projection.project(vectors[block], axes) for block in blocks(len(vectors), axes.shape[1]))

    return shop.vector_copy("search-points", (len(vectors), axes.shape[1]), projected) if axes.size else vectors


def _cells(shop: Workshop) -> Made:
    centroids, regions = train_cells(_points(shop))
    sample = draw(np.arange(len(shop.vectors), dtype=np.int32), plan.SAMPLE)
    return {"centroids": centroids, "middles": regions.middles, "region_of_cell": regions.of_cell, "sample": sample}


def _regions(cells: Made) -> Regions:
    return Regions(cells["middles"], cells["region_of_cell"])


def _place(shop: Workshop, part: int, wide: int) -> Made:
    """The nearest cells of a stretch of faces, and the best of those faces for each of the sample."""
    cells, points, rows = shop["search-cells"], _points(shop), _rows(shop, part)
    shop.progress("cells", 0, 1)
    own = points[rows[0] : rows[-1] + 1]
    first_cells = plan.nearest_cells_of_many(own, cells["centroids"], plan.FIRST_CELLS, _regions(cells))
    shares = np.array_split(rows, thread_count())
    best = map_in_threads(lambda members: best_among(points, cells["sample"], members, wide), shares)
    return {"first_cells": first_cells, "best": np.sort(np.hstack(best))[:, -wide:]}


def _plan(shop: Workshop, k: int) -> Made:
    vectors, cells = shop.vectors, shop["search-cells"]
    wide = min(k + SPARE, len(vectors) - 1)
    placed = shop.each("search-place", _place, shop.parts(), wide=wide)
    first_cells = shop.joined(placed, "first_cells")["first_cells"]
    best = np.sort(np.hstack([part["best"] for part in placed]))[:, -wide:]
    true_neighbours, similarities = finished_lists(vectors, np.array(cells["sample"]), best)
    true_neighbours, similarities = true_neighbours[:, :k], similarities[:, :k]
    sample, home = Sample(cells["sample"], similarities, match_floor(vectors, similarities)), first_cells[:, 0].copy()
    prober = Prober(vectors, _points(shop), cells["centroids"], home)
    effort = plan.effort_needed(prober, sample, true_neighbours)
    faces, starts = group_by_cell(home, len(cells["centroids"]))
    numbers = {"floor": np.array([sample.floor]), "effort": np.array([effort.near, effort.far])}
    layout = {"first_cells": first_cells, "home": home, "faces": faces, "starts": starts}
    return {**layout, "similarities": similarities, **numbers}


def _search(shop: Workshop, k: int, effort: Effort, sample: Sample) -> Bundle:
    """All faces' lists at one effort."""
    n, parts, name = len(shop.vectors), shop.parts(), f"search-depth{effort.near}"

    def completed(source: str, turn: int) -> str:
        shop.progress("merge", 0, 1)
        shop.once(f"{source}+bars", lambda: {"bars": shop[source]["similarities"][:, -1].copy()})
        shop.each(f"{name}-offer{turn}", _offer, parts, source=source)
        shop.gather(f"{name}-merge{turn}", _merge, parts, n, source=source, offers=f"{name}-offer{turn}")
        return f"{name}-merge{turn}"

    def merged() -> Made:
        shop.progress("neighbours", 0, n)
        count, source = max(parts, min(n // _LEAST_PROBING_FACES, _ENOUGH_PROBING_PARTS)), f"{name}-probe"
        shop.gather(source, _probe, count, n, parts=count, k=k, **vars(effort))
        for turn in range(_MOST_COMPLETIONS):
            if sample.recall(shop[source := completed(source, turn)]["similarities"]) >= TARGET_RECALL:
                break
        return shop[source]

    lists = shop.once(name, merged)
    shop.discard(f"{name}-")
    return lists


def _faces_by_cell(shop: Workshop, part: int, parts: int) -> Rows:
    return np.array(shop["search-plan"]["faces"][span(len(shop.vectors), parts, part)])


def _probe(shop: Workshop, part: int, parts: int, k: int, near: int, far: int, rough: bool) -> Made:
    cells, planned, faces = shop["search-cells"], shop["search-plan"], _faces_by_cell(shop, part, parts)
    prober = Prober(shop.vectors, _points(shop), cells["centroids"], planned["home"])
    prober = replace(prober, regions=_regions(cells), grouped=(planned["faces"], planned["starts"]))
    neighbours, similarities = np.empty((len(faces), k), np.int32), np.empty((len(faces), k), np.float32)

    def search(block: slice) -> None:
        found = prober.search(faces[block], k, planned["first_cells"][faces[block]], Effort(near, far, rough), floor)
        neighbours[block], similarities[block] = found

    # A block gathers each cell's members once, so larger ones are quicker. A face's list does not depend on its block.
    floor, count = planned["floor"].item(), thread_count() * len(blocks(len(faces) // thread_count() + 1, k // 2))
    with in_threads(search, [span(len(faces), count, block) for block in range(count)]) as results:
        for done, _ in enumerate(results, 1):
            shop.progress("neighbours", done, count)
    return {"at": faces, "neighbours": neighbours, "similarities": similarities}


def _offer(shop: Workshop, part: int, source: str) -> Made:
    """What a part's lists give away that would improve some list, in order of the face that it is for."""
    planned, lists, faces = shop["search-plan"], shop[source], _faces_by_cell(shop, part, shop.parts())
    given = shop.vectors, lists["neighbours"], lists["similarities"], shop[f"{source}+bars"]["bars"]
    layout = planned["home"], planned["first_cells"], planned["floor"].item()

    def offers(some: Rows) -> tuple[Array, Array]:
        return kernels.offers(*given, some, *layout)

    shop.progress("merge", 0, 1)
    count = len(faces) * lists["neighbours"].shape[1] // _OFFERING_BLOCK_ENTRIES + 1
    pairs, similarities = map(np.concatenate, zip(*map_in_threads(offers, np.array_split(faces, count)), strict=True))
    order = np.argsort(pairs[:, 0])
    return {"faces": pairs[order, 0], "others": pairs[order, 1], "similarities": similarities[order]}


def _merge(shop: Workshop, part: int, source: str, offers: str) -> Made:
    rows, probed = span(len(shop.vectors), shop.parts(), part), shop[source]
    neighbours, similarities = np.array(probed["neighbours"][rows]), np.array(probed["similarities"][rows])
    for offered in shop.results(offers, shop.parts()):
        own = slice(*np.searchsorted(offered["faces"], np.array([rows.start, rows.stop], np.int32)))
        faces = offered["faces"][own] - np.int32(rows.start)
        kernels.take_offers(neighbours, similarities, faces, offered["others"][own], offered["similarities"][own])
    return {"neighbours": neighbours, "similarities": similarities}
