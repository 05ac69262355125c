"""Finds each face's nearest neighbours, all at once.

Up to 30,000 faces, every pair is compared. Past that:

1. Project. If the faces vary in at most half of the model's dimensions, candidates are picked in those alone. The
similarities that are kept always come from the full vectors.

2. Make cells. k-means on a sample gives 2.5 √n cells.

3. Sample. 1,000 faces are compared with all. This shows how many cells a face must visit, and the cosine that strangers
hardly ever reach. A neighbour over that cosine is a match.

4. Probe. A face whose list fills with matches stops after a few cells. Any other goes on to cells that hold about
12,000 faces or more. A cell is read once for all its visitors in a block, and scores are summed and selected in one
pass, as 16-bit integers that are off by about 0.00001.

5. Complete. Each face is offered to its neighbours, and compared with its matches' matches.

6. Check. While the lists hold under 0.99 of the sample's matches, probing is repeated with twice the cells, and in
floating point.
"""

from itertools import accumulate
from math import ceil

import numpy as np

from facegraph.neighbours.cells import CellIndex
from facegraph.neighbours.graph import FaceGraph
from facegraph.neighbours.memory import require_memory
from facegraph.neighbours.plan import SearchPlan, make_plan
from facegraph.neighbours.probing import Effort, Prober, complete_lists
from facegraph.neighbours.recall import TARGET_RECALL
from facegraph.neighbours.shortlists import Rows, Scores
from facegraph.neighbours.threads import in_threads, thread_count
from facegraph.progress import Progress, silent
from facegraph.vectors import Vectors, read_only

_MAX_BLOCK_ENTRIES = 1 << 21
_LEAST_BLOCKS_A_THREAD = 3


def find_neighbours(vectors: Vectors, k: int, progress: Progress = silent) -> FaceGraph:
    """The k nearest others of each unit row: exact for a small collection, and with a checked recall for a large."""
    progress("neighbours", 0, len(vectors))
    k, searchable = max(min(k, len(vectors) - 1), 0), read_only(vectors)
    require_memory(len(vectors), vectors.shape[1], k, with_vectors=False)
    plan, prober = make_plan(searchable, k)
    neighbours, similarities = np.empty((len(vectors), k), np.int32), np.empty((len(vectors), k), np.float32)
    effort, faces = plan.effort, plan.faces()
    while True:
        _search(prober, plan, faces, effort, (neighbours, similarities), progress)
        if plan.exact:
            return FaceGraph(vectors, neighbours, similarities)
        complete_lists(searchable, neighbours, similarities, faces, plan.first_cells, plan.sample.floor)
        recall = plan.sample.recall(similarities)
        if recall >= TARGET_RECALL or effort.near >= len(plan.centroids):
            break
        effort = effort.doubled()
    cells = CellIndex.build(searchable, plan.first_cells[:, 0])
    return FaceGraph(vectors, neighbours, similarities, recall, cells, plan.sample.plain_recall(similarities))


def _search(
    prober: Prober, plan: SearchPlan, everyone: Rows, effort: Effort, lists: tuple[Rows, Scores], progress: Progress
) -> None:
    def search(faces: Rows) -> int:
        if plan.k and plan.exact:
            lists[0][faces], lists[1][faces] = prober.search_all(faces, plan.k)
        elif plan.k:
            found = prober.search(faces, plan.k, plan.first_cells[faces], effort, plan.sample.floor)
            lists[0][faces], lists[1][faces] = found
        return len(faces)

    # A block gathers each cell's members once, so larger ones are quicker. A face's list does not depend on its block.
    total, threads = len(everyone), thread_count()
    rounds = max(ceil(total * plan.k / _MAX_BLOCK_ENTRIES / threads), _LEAST_BLOCKS_A_THREAD)
    with in_threads(search, np.array_split(everyone, rounds * threads)) as counts:
        for done in accumulate(counts):
            progress("neighbours", done, total)
