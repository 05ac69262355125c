"""Makes the SIMILAR_TO edges of some faces what a journal says, touching only those that differ."""

from math import ceil

import numpy as np
from numpy.typing import NDArray

from facegraph import store
from facegraph.services.scores import DECIMALS
from facegraph.store import Collection, Tx
from facegraph.store.runs import NewEdges
from facegraph.store.vault import Arrays

_EDGES_A_BATCH = 25_000


class EdgeWriter:
    def __init__(self, arrays: Arrays) -> None:
        """`arrays` has the rows `faces` with their `marks`, and their edges by row."""
        self.arrays, self.faces = arrays, arrays["faces"]
        self.batches = ceil(max(len(arrays["source"]), len(self.faces)) / _EDGES_A_BATCH)
        self.node_of_row = np.empty(0, np.int64)
        self.erasures = -1

    def write(self, tx: Tx, collection: Collection, batch: int) -> None:
        """Call it under the collection's lock. Edges of a face that was erased meanwhile are skipped."""
        if collection.erasures != self.erasures:
            self._find_nodes(tx, collection)
        size = ceil(len(self.faces) / self.batches)
        span = slice(batch * size, (batch + 1) * size)
        wanted = self._wanted(self.faces[span], self.arrays["marks"][span])

        obsolete, altered = [], []
        for node, edges in store.runs.edges_of_nodes(tx, list(wanted)):
            _, mark, targets, similarities, ranks, used = wanted[node]
            missing = dict(zip(targets, zip(similarities, ranks, used, strict=True), strict=True))
            for edge, target, *stored in edges:
                if (new := missing.pop(target, None)) is None:
                    obsolete.append(edge)
                elif list(new) != stored:
                    altered.append((edge, new))
            left = missing.values()
            wanted[node] = node, mark, list(missing), [v[0] for v in left], [v[1] for v in left], [v[2] for v in left]
        if obsolete:
            store.runs.delete_edges(tx, obsolete)
        if altered:
            store.runs.alter_edges(tx, altered)
        store.runs.create_edges(tx, list(wanted.values()))

    def _wanted(self, faces: NDArray[np.int64], marks: NDArray[np.int64]) -> dict[int, NewEdges]:
        """By node."""
        if not len(faces):
            return {}
        first, last = np.searchsorted(self.arrays["source"], np.array([faces[0], faces[-1] + 1], np.int32))
        edges = {name: self.arrays[name][first:last] for name in ("source", "target", "similarity", "rank", "used")}
        alive = self.node_of_row[edges["target"]] >= 0
        marks = np.where(np.isin(faces, edges["source"][~alive]), 0, marks)  # 0 says that the edges are not the run's
        ends = np.searchsorted(edges["source"][alive], faces, side="right").tolist()
        targets = self.node_of_row[edges["target"][alive]].tolist()
        similarities = edges["similarity"][alive].astype(np.float64).clip(-1, 1).round(DECIMALS).tolist()
        ranks, used = [rank or None for rank in edges["rank"][alive].tolist()], edges["used"][alive].tolist()
        spans = zip(self.node_of_row[faces].tolist(), marks.tolist(), map(slice, [0, *ends], ends), strict=True)
        return {
            node: (node, mark, targets[own], similarities[own], ranks[own], used[own])
            for node, mark, own in spans
            if node >= 0
        }

    def _find_nodes(self, tx: Tx, collection: Collection) -> None:
        """Neo4j gives a deleted node's id to a new node, so they are read again after every erasure."""
        self.node_of_row = np.full(collection.rows, -1)
        for start, end in collection.spans():
            rows, nodes = store.runs.nodes_between(tx, collection.name, start, end)
            self.node_of_row[rows] = nodes
        self.erasures = collection.erasures
