"""Finds each face's nearest neighbours, in one process or in shards. docs/performance.md gives the method."""

from collections.abc import Iterable, Iterator, Mapping
from math import ceil

import numpy as np
from numpy.typing import NDArray

from facegraph.errors import InvalidInput
from facegraph.neighbours.cells import CellIndex
from facegraph.neighbours.graph import FaceGraph
from facegraph.neighbours.memory import require_memory
from facegraph.neighbours.plan import SearchPlan, make_plan
from facegraph.neighbours.probing import Effort, Prober, complete_lists
from facegraph.neighbours.recall import TARGET_RECALL
from facegraph.neighbours.shortlists import Rows, Scores
from facegraph.neighbours.threads import in_threads, thread_count
from facegraph.progress import Progress, silent
from facegraph.vectors import Arrays, Vectors, read_only

Part = Mapping[str, NDArray[np.generic]]

_MAX_BLOCK_ENTRIES = 1 << 21
_LEAST_BLOCKS_A_THREAD = 3


def find_neighbours(vectors: Vectors, k: int, progress: Progress = silent) -> FaceGraph:
    """The k nearest others of each unit row: exact for a small collection, and with a checked recall for a large."""
    progress("neighbours", 0, len(vectors))
    plan, prober = _plan(vectors, k, max(len(vectors), 1))
    parts = _search_blocks(prober, plan, plan.faces(), plan.effort, progress)
    del prober  # so that the projected vectors are freed once the last block is done
    return merge_shards(vectors, plan, parts, progress)


def plan_search(vectors: Vectors, k: int, shard_faces: int) -> SearchPlan:
    """Prepare a search in shards of about `shard_faces` faces. Where that would make very many, they are larger."""
    return _plan(vectors, k, shard_faces)[0]


def search_shard(vectors: Vectors, plan: SearchPlan, shard: int, progress: Progress = silent) -> Arrays:
    """The lists of one shard's faces, among all faces."""
    if not 0 <= shard < plan.shards:
        raise InvalidInput(f"There is no shard {shard}. This search has shards 0 to {plan.shards - 1}.")
    require_memory(len(vectors), vectors.shape[1], plan.k, with_vectors=False)
    faces = np.array_split(plan.faces(), plan.shards)[shard]
    parts = list(_search_blocks(plan.prober(read_only(vectors)), plan, faces, plan.effort, progress))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def merge_shards(vectors: Vectors, plan: SearchPlan, parts: Iterable[Part], progress: Progress = silent) -> FaceGraph:
    """Join the shards' lists, in any order, and search again with twice the effort while recall is short."""
    neighbours, similarities = np.empty((len(vectors), plan.k), np.int32), np.empty((len(vectors), plan.k), np.float32)
    _fill(neighbours, similarities, parts)
    if plan.exact:
        return FaceGraph(vectors, neighbours, similarities)

    searchable, effort, faces = read_only(vectors), plan.effort, plan.faces()
    while True:
        complete_lists(searchable, neighbours, similarities, faces, plan.first_cells, plan.sample.floor)
        recall = plan.sample.recall(similarities)
        if recall >= TARGET_RECALL or effort.near >= len(plan.centroids):
            break
        effort = effort.doubled()
        _fill(neighbours, similarities, _search_blocks(plan.prober(searchable), plan, faces, effort, progress))
    cells = CellIndex.build(searchable, plan.first_cells[:, 0])
    return FaceGraph(vectors, neighbours, similarities, recall, cells, plan.sample.plain_recall(similarities))


def _plan(vectors: Vectors, k: int, shard_faces: int) -> tuple[SearchPlan, Prober]:
    if shard_faces < 1:
        raise InvalidInput(f"A shard cannot have {shard_faces} faces. Give 1 or more.")
    k = max(min(k, len(vectors) - 1), 0)
    require_memory(len(vectors), vectors.shape[1], k, with_vectors=False)
    return make_plan(read_only(vectors), k, shard_faces)


def _search_blocks(
    prober: Prober, plan: SearchPlan, everyone: Rows, effort: Effort, progress: Progress
) -> Iterator[Part]:
    def search(faces: Rows) -> Part:
        if plan.k == 0:
            lists = np.empty((len(faces), 0), np.int32), np.empty((len(faces), 0), np.float32)
        elif plan.exact:
            lists = prober.search_all(faces, plan.k)
        else:
            lists = prober.search(faces, plan.k, plan.first_cells[faces], effort, plan.sample.floor)
        return {"rows": faces, "neighbours": lists[0], "similarities": lists[1]}

    # A block gathers each cell's members once, so larger ones are quicker. A face's list does not depend on its block.
    done, total, threads = 0, len(everyone), thread_count()
    rounds = max(ceil(total * plan.k / _MAX_BLOCK_ENTRIES / threads), _LEAST_BLOCKS_A_THREAD)
    with in_threads(search, np.array_split(everyone, rounds * threads)) as parts:
        for part in parts:
            done += len(part["rows"])
            progress("neighbours", done, total)
            yield part


def _fill(neighbours: Rows, similarities: Scores, parts: Iterable[Part]) -> None:
    missing = np.ones(len(neighbours), bool)
    for part in parts:
        rows = np.asarray(part["rows"], np.int32)
        neighbours[rows], similarities[rows], missing[rows] = part["neighbours"], part["similarities"], False
    if missing.any():
        raise InvalidInput(f"The shards leave out {missing.sum():,} faces. Merge every shard of one plan.")
