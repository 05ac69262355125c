"""Neighbour lists from any index that faiss's factory can make, under the same recall check as our own search.

The index only proposes candidates, and the full vectors rank them. It gives faces away, so it lives in this process's
memory for the length of one call, and is never written anywhere.

Train and fill. Trains on a sample, and adds the vectors from their memory map, a block at a time. So a product
quantiser holds only its codes in memory. NSG and NN-descent take all vectors at once.

Tune. Doubles the index's depth (`nprobe`, `efSearch` or `search_L`) or the number of candidates, whichever helps more,
until 0.99 of the matches of 1,000 faces are found.

Search. faiss proposes candidates. The full vectors rank them, and give the similarities.

Complete and check. As the last two steps in search.py, but once. If `recall` is under 0.99 at every setting, the
clustering goes on with a warning that says so.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import faiss
import numpy as np

from facegraph.errors import InvalidInput, OutOfSpace
from facegraph.neighbours import kernels, plan, shortlists
from facegraph.neighbours.cells import CellIndex
from facegraph.neighbours.faiss_strings import check_factory, faiss_said
from facegraph.neighbours.graph import FaceGraph
from facegraph.neighbours.memory import free_memory
from facegraph.neighbours.probing import Prober, complete_lists
from facegraph.neighbours.recall import TARGET_RECALL, Sample, draw
from facegraph.neighbours.regions import train_cells
from facegraph.neighbours.search import find_neighbours
from facegraph.neighbours.shortlists import Rows, Scores
from facegraph.neighbours.threads import map_in_threads, thread_count
from facegraph.parts import Bundle, Workshop, blocks
from facegraph.vectors import Vectors

# faiss's graph indexes and quantisers fail in all sorts of ways on fewer.
FEWEST_FACES = 1000

_TRAINING_FACES_A_CELL, _LEAST_TRAINING_FACES = 40, 40 * 256
_FIRST_DEPTH = {"nprobe": 8, "efSearch": 64, "search_L": 64}
_DEEPEST_IN_A_GRAPH = 4096
_MOST_CANDIDATES_A_NEIGHBOUR = 32
_NEGLIGIBLE = 0.002
_CANDIDATES_A_BLOCK = 1 << 19


@dataclass(frozen=True)
class _Effort:
    depth: int  # the value of the index's own knob, if it has one
    candidates: int  # for each face, to be ranked by the full vectors


class _Index:
    def __init__(self, factory: str, vectors: Vectors) -> None:
        # On unit vectors, distance ranks as the cosine does. Every index has that metric, and PCA's centring keeps it.
        self.whole = faiss.index_factory(vectors.shape[1], factory, faiss.METRIC_L2)
        self.factory, self.vectors, self.layers = factory, vectors, [self.whole]
        while inner := getattr(self.layers[-1], "base_index", None) or getattr(self.layers[-1], "index", None):
            self.layers.append(faiss.downcast_index(inner))
        self.core: Any = self.layers[-1]
        self.knob, self.deepest = "", 0
        if hasattr(self.core, "nprobe"):
            self.knob, self.deepest = "nprobe", self.core.nlist  # type: ignore[attr-defined]
        elif _graph_of(self.core):
            self.knob, self.deepest = "efSearch" if hasattr(self.core, "hnsw") else "search_L", _DEEPEST_IN_A_GRAPH
        if hasattr(self.core, "do_polysemous_training"):
            self.core.do_polysemous_training = False  # it is slow, and serves a filter that is not used here

    def require_memory(self) -> None:
        size = 4 * self.vectors.shape[1]
        with suppress(RuntimeError):  # not every index can tell
            size = self.whole.sa_code_size()
        if (needed := size * len(self.vectors)) > (free := free_memory()):
            raise OutOfSpace(
                f"The faiss index {self.factory!r} needs {needed / 2**20:,.0f} MiB of memory, but {free / 2**20:,.0f} "
                "MiB is free. Choose one that compresses the vectors, such as IVF4096,PQ32.",
                needed_bytes=needed,
                free_bytes=free,
            )

    def train(self) -> None:
        if not self.whole.is_trained:
            count = max(_TRAINING_FACES_A_CELL * getattr(self.core, "nlist", 0), _LEAST_TRAINING_FACES)
            self.whole.train(self.vectors[draw(np.arange(len(self.vectors), dtype=np.int32), count)])

    def fill(self, progress: Callable[[int], None]) -> None:
        """Straight from the map of the vectors. Only NSG and NN-descent must be given all at once."""
        n = len(self.vectors)
        for block in [slice(0, n)] if self.knob == "search_L" else blocks(*self.vectors.shape):
            progress(block.start)
            if any(hasattr(layer, "id_map") for layer in self.layers):
                self.whole.add_with_ids(self.vectors[block], np.arange(block.start, block.stop))
            else:
                self.whole.add(self.vectors[block])

    def lists(self, faces: Rows, k: int, effort: _Effort) -> tuple[Rows, Scores]:
        """Where the index finds fewer than k others, a list ends in the face itself, at minus infinity."""
        if self.knob == "nprobe":
            self.core.nprobe = effort.depth
            _widen(faiss.downcast_index(self.core.quantizer), max(2 * effort.depth, _FIRST_DEPTH["efSearch"]))
        else:
            _widen(self.core, max(effort.depth, effort.candidates))
        found = self.whole.search(self.vectors[faces], effort.candidates)[1]
        rows = np.where(found < 0, faces[:, None], found).astype(np.int32)

        def ranked(some: Rows) -> shortlists.Keys:
            cosines = kernels.cosines(self.vectors, faces[some], rows[some])
            cosines[rows[some] == faces[some, None]] = -np.inf
            return np.sort(shortlists.pack(rows[some], cosines))[:, : -k - 1 : -1]

        shares = np.array_split(np.arange(len(faces), dtype=np.int32), thread_count())
        return shortlists.unpack(np.concatenate(map_in_threads(ranked, shares)))

    def describe(self, effort: _Effort) -> str:
        return f"{self.knob}={effort.depth} and " * bool(self.knob) + f"{effort.candidates} candidates a face"


def _graph_of(index: faiss.Index) -> object:
    return next(filter(None, (getattr(index, name, None) for name in ("hnsw", "nsg", "nndescent"))), None)


def _widen(index: faiss.Index, breadth: int) -> None:
    if graph := _graph_of(index):
        setattr(graph, "efSearch" if hasattr(index, "hnsw") else "search_L", breadth)


def search_with_faiss(shop: Workshop, k: int, factory: str, *, with_cells: bool = False) -> FaceGraph:
    """Call it inside `kept_graph`. `with_cells` adds the index that lookups and later runs need.

    It leaves the bundle "faiss", whose documents `notes` and `warnings` say how it went.
    """
    vectors, progress = shop.vectors, shop.progress
    n, k = len(vectors), max(min(k, len(vectors) - 1), 0)
    check_factory(factory, vectors.shape[1])
    progress("train faiss", 0, 1)
    try:
        if not (index := _trained(factory, vectors)):
            remark = f"{n:,} faces are too few for the faiss index {factory!r}, so every pair was compared instead."
            shop.keep("faiss", Bundle(notes=[], warnings=[remark]))
            return find_neighbours(vectors, k, progress)
        index.fill(lambda done: progress("fill faiss", done, n))
        exact = Prober(vectors, vectors, vectors[:0], np.empty(0, np.int32))
        sample, _ = Sample.search(exact, draw(np.arange(n, dtype=np.int32), plan.SAMPLE), k)
        effort = _least_effort(index, sample, k, partial(progress, "tune faiss", 0, 1))
        neighbours, similarities = shop.array((n, k), np.int32), shop.array((n, k), np.float32)
        for faces in np.array_split(np.arange(n, dtype=np.int32), n * effort.candidates // _CANDIDATES_A_BLOCK + 1):
            progress("neighbours", int(faces[0]), n)
            neighbours[faces], similarities[faces] = index.lists(faces, k, effort)
            if len(short := faces[np.isinf(similarities[faces, -1])]):
                neighbours[short], similarities[short] = exact.search_all(short, k)
    except (RuntimeError, AssertionError) as error:  # faiss's Python layer asserts
        raise InvalidInput(
            f"faiss cannot search these {n:,} faces with the index {factory!r}: {faiss_said(error)}. Choose another."
        ) from error
    tried = index.describe(effort)
    del index

    everyone = np.arange(n, dtype=np.int32)
    complete_lists(vectors, neighbours, similarities, everyone, everyone[:, None], sample.floor)
    recall = sample.recall(similarities)
    remark = f"The faiss index {factory!r} reached a recall of {recall:.4f}, with {tried}."
    if recall >= TARGET_RECALL:
        shop.keep("faiss", Bundle(notes=[remark], warnings=[]))
    else:
        remark += f" No setting reached {TARGET_RECALL}, so identities may be split. Choose one that compresses less."
        shop.keep("faiss", Bundle(notes=[], warnings=[remark]))
    cells = _cells(shop) if with_cells and n > plan.EXACT_LIMIT else None
    return FaceGraph(vectors, neighbours, similarities, recall, cells, sample.plain_recall(similarities))


def _trained(factory: str, vectors: Vectors) -> _Index | None:
    """None if the faces are too few for it, and few enough to do without."""
    if len(vectors) < FEWEST_FACES:
        return None
    index = _Index(factory, vectors)
    index.require_memory()
    try:
        index.train()
    except RuntimeError as error:
        if len(vectors) <= plan.EXACT_LIMIT and re.search("Number of training points", str(error)):
            return None
        raise
    return index


def _least_effort(index: _Index, sample: Sample, k: int, check: Callable[[], None]) -> _Effort:
    """Double the depth or the candidates, whichever finds more, until the sample's recall holds or both are spent.

    If it never holds, give the first effort that does about as well as any.
    """
    alone = replace(sample, faces=np.arange(len(sample.faces), dtype=np.int32))
    most = min(_MOST_CANDIDATES_A_NEIGHBOUR * (k + 1), len(index.vectors))

    def tried(effort: _Effort) -> tuple[float, _Effort]:
        check()
        return alone.recall(index.lists(sample.faces, k, effort)[1]), effort

    path = [tried(_Effort(min(_FIRST_DEPTH.get(index.knob, 0), index.deepest), k + 1))]
    while path[-1][0] < TARGET_RECALL:
        now = path[-1][1]
        deeper = replace(now, depth=min(2 * now.depth, index.deepest))
        wider = replace(now, candidates=min(2 * now.candidates, most))
        if not (steps := [tried(effort) for effort in (deeper, wider) if effort != now]):
            best = max(recall for recall, _ in path)
            return next(effort for recall, effort in path if recall >= best - _NEGLIGIBLE)
        path.append(max(steps, key=lambda step: step[0]))
    return path[-1][1]


def _cells(shop: Workshop) -> CellIndex:
    vectors = shop.vectors
    shop.progress("cells", 0, 1)
    centroids, regions = train_cells(vectors)
    return CellIndex.build(vectors, plan.nearest_cells_of_many(vectors, centroids, 1, regions).ravel())
