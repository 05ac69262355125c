"""Makes the SIMILAR_TO edges of some faces what a journal says, touching only those that differ."""

from math import ceil
from typing import Any

import numpy as np

from facegraph.services.present import ROWS_A_READ
from facegraph.services.scoring import DECIMALS
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx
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
        for node, edges in tx.value("edges_of_nodes", nodes=list(wanted)):
            _, _, targets, *columns = wanted[node]
            missing = dict(zip(targets, zip(*columns, strict=True), strict=True))
            for edge, target, *stored in edges:
                if (new := missing.pop(target, None)) is None:
                    obsolete.append(edge)
                elif list(new) != stored:
                    altered.append([edge, *new])
            wanted[node][2:] = [list(missing), *(list(column) for column in zip(*missing.values(), strict=True))]
        if obsolete:
            tx.run("delete_edges", edges=obsolete)
        if altered:
            tx.run("alter_edges", edges=altered)
        tx.run("create_edges", faces=list(wanted.values()))

    def _wanted(self, faces: Any, marks: Any) -> dict[int, list[Any]]:
        """By node: the node, its mark, and its edges' target nodes, similarities, ranks and used flags."""
        if not len(faces):
            return {}
        first, last = np.searchsorted(self.arrays["source"], np.array([faces[0], faces[-1] + 1], np.int32))
        edges = {name: self.arrays[name][first:last] for name in ("source", "target", "similarity", "rank", "used")}
        alive = self.node_of_row[edges["target"]] >= 0
        marks = np.where(np.isin(faces, edges["source"][~alive]), 0, marks)  # 0 says that the edges are not the run's
        ends = np.searchsorted(edges["source"][alive], faces, side="right").tolist()
        columns = (
            self.node_of_row[edges["target"][alive]].tolist(),
            edges["similarity"][alive].astype(np.float64).clip(-1, 1).round(DECIMALS).tolist(),
            [rank or None for rank in edges["rank"][alive].tolist()],
            edges["used"][alive].tolist(),
        )
        spans = zip(self.node_of_row[faces].tolist(), marks.tolist(), [0, *ends], ends, strict=False)
        return {
            node: [node, mark, *(column[start:end] for column in columns)]
            for node, mark, start, end in spans
            if node >= 0
        }

    def _find_nodes(self, tx: Tx, collection: Collection) -> None:
        """Neo4j gives a deleted node's id to a new node, so they are read again after every erasure."""
        self.node_of_row = np.full(collection.rows, -1)
        for start in range(0, collection.rows, ROWS_A_READ):
            found = tx.one("nodes_between", collection=collection.name, start=start, end=start + ROWS_A_READ) or {}
            self.node_of_row[found["rows"]] = found["nodes"]
        self.erasures = collection.erasures
