"""Makes the SIMILAR_TO edges of some faces what a run found, touching only those that differ."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from facegraph import store
from facegraph.parts import Made
from facegraph.services.scores import DECIMALS
from facegraph.store import Collection, Tx
from facegraph.store.runs import NewEdges
from facegraph.store.vault import Arrays

_EDGES_A_BATCH = 15_000
_UNKNOWN, _ERASED = -2, -1


def edge_batches(edges: Made) -> Iterator[Arrays]:
    """EDGE_COLUMNS, cut into what one transaction takes."""
    starts = np.append(0, np.cumsum(edges["counts"], dtype=np.int64))
    lots = (starts[:-1] + np.arange(len(starts) - 1)) // _EDGES_A_BATCH
    for first, end in pairwise([*np.unique(lots, return_index=True)[1].tolist(), len(lots)]):
        faces = {name: edges[name][first:end] for name in ("faces", "marks", "counts")}
        yield faces | {
            name: edges[name][starts[first] : starts[end]] for name in ("target", "similarity", "rank", "used")
        }


class EdgeWriter:
    def __init__(self) -> None:
        self.node_of_row = np.empty(0, np.int64)
        self.erasures = -1

    def write(self, edges: Arrays, tx: Tx, collection: Collection) -> None:
        """Call it under the collection's lock. Edges of a face that was erased meanwhile are skipped."""
        self._find_nodes(tx, collection, np.union1d(edges["faces"], edges["target"]))
        wanted = self._wanted(edges)

        obsolete, altered = [], []
        for node, stored_edges in store.runs.edges_of_nodes(tx, list(wanted)):
            _, mark, targets, similarities, ranks, used = wanted[node]
            missing = dict(zip(targets, zip(similarities, ranks, used, strict=True), strict=True))
            for edge, target, *stored in stored_edges:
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

    def _wanted(self, edges: Arrays) -> dict[int, NewEdges]:
        """By node."""
        count = len(edges["faces"])
        alive, source = self.node_of_row[edges["target"]] >= 0, np.repeat(np.arange(count), edges["counts"])
        counts = np.bincount(source[alive], minlength=count)
        marks = np.where(counts < edges["counts"], 0, edges["marks"])  # 0 says that the edges are not the run's
        ends = counts.cumsum().tolist()
        targets = self.node_of_row[edges["target"][alive]].tolist()
        similarities = edges["similarity"][alive].astype(np.float64).clip(-1, 1).round(DECIMALS).tolist()
        ranks, used = [rank or None for rank in edges["rank"][alive].tolist()], edges["used"][alive].tolist()
        nodes = self.node_of_row[edges["faces"]].tolist()
        return {
            node: (node, mark, targets[own], similarities[own], ranks[own], used[own])
            for node, mark, own in zip(nodes, marks.tolist(), map(slice, [0, *ends], ends), strict=True)
            if node >= 0
        }

    def _find_nodes(self, tx: Tx, collection: Collection, rows: NDArray[np.int64]) -> None:
        """Neo4j gives a deleted node's id to a new node, so they are read again after every erasure."""
        if collection.erasures != self.erasures:
            self.node_of_row, self.erasures = np.full(collection.rows, _UNKNOWN), collection.erasures
        if len(unknown := rows[self.node_of_row[rows] == _UNKNOWN]):
            self.node_of_row[unknown] = _ERASED
            found, nodes = store.runs.nodes_of_rows(tx, collection.name, unknown.tolist())
            self.node_of_row[found] = nodes
