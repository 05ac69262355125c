"""Two-level Infomap (Rosvall and Bergstrom) on the edges at or over a threshold.

The library holds the interpreter's lock and needs about 100 bytes and 3 µs a link, and a large collection's edges often
form one component. So a large graph is first contracted by Infomap's own kind of move, which leaves the map equation as
it was, and the library sees only the groups that still touch another.

That is done from 500,000 links. Chains of close modules are then joined where that shortens the code, and a last round
of moves follows. A test holds the code length within 0.2% of the library's alone, on three sets of real faces.
"""

from dataclasses import dataclass

import faiss  # noqa: F401  Loaded after infomap, faiss takes over its SWIG iterators and the process crashes.
import infomap
import numpy as np
from scipy.sparse import csr_array, triu

from facegraph.clustering import map_equation
from facegraph.clustering.base import MAX_SEED, Clustering, Earlier, accepted, kept_edges, renumbered, seed_setting
from facegraph.clustering.map_equation import Nodes, Weights
from facegraph.clustering.pieces import Pieces
from facegraph.neighbours import FaceGraph
from facegraph.parts import Workshop
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels

K = 50
CONTRACT_FROM_LINKS = 500_000


@dataclass(frozen=True, kw_only=True)
class Settings:
    threshold: float  # least cosine for an edge; higher gives smaller, purer clusters
    seed: int = seed_setting()


def cluster(graph: FaceGraph, settings: Settings, progress: Progress = silent) -> Clustering:
    used = accepted(graph, settings.threshold)
    sources = np.repeat(np.arange(graph.n, dtype=np.int32), used.sum(axis=1))
    labels = infomap_labels(graph.n, sources, graph.neighbours[used], graph.similarities[used], seed=settings.seed)
    return Clustering(labels, used)


def cluster_in_parts(shop: Workshop, graph: FaceGraph, settings: Settings, earlier: Earlier | None) -> Clustering:
    """A piece has less flow between modules than the whole, and so finer modules. The library then joins those."""
    pieces = Pieces(shop, graph, "infomap", settings)
    labels, afresh = pieces.cluster(earlier)
    if afresh.any():
        links = pieces.links(labels)
        between = triu(links + links.T, format="coo")
        modules = _modules(links.shape[0], between.row, between.col, between.data, False, settings.seed)
        modules = map_equation.united(between, modules)[labels]
        in_reach = (np.bincount(modules, afresh) > 0)[modules]
        labels = renumbered(np.where(in_reach, labels.max() + 1 + modules, labels))
    return Clustering(labels, kept_edges(shop, labels, settings.threshold, graph.k))


def infomap_labels(
    n: int, sources: Nodes, targets: Nodes, weights: Weights, *, directed: bool = False, seed: int = 1
) -> Labels:
    """A module for each of n nodes. Repeated links add up, and one with no positive weight is left out."""
    keep = (weights > 0) & (sources != targets)
    if not keep.all():
        sources, targets, weights = sources[keep], targets[keep], weights[keep]
    if directed or len(weights) < CONTRACT_FROM_LINKS:
        return _modules(n, sources, targets, weights, directed, seed)

    links = csr_array((weights, (sources, targets)), shape=(n, n), dtype=np.float32)
    links = links + links.T
    groups = map_equation.moved(links, np.arange(n, dtype=np.int32), seed)
    between = map_equation.contracted(links, groups)
    modules = _modules(between.shape[0], between.row, between.col, between.data, False, seed)
    modules = map_equation.united(between, modules)
    return map_equation.moved(links, modules[groups].astype(np.int32), seed).astype(np.int64)


def _modules(n: int, sources: Nodes, targets: Nodes, weights: Weights, directed: bool, seed: int) -> Labels:
    """A node with no link to another is a module of its own, and the library never sees it."""
    linked = np.zeros(n, bool)
    linked[sources[sources != targets]] = linked[targets[sources != targets]] = True
    labels = np.arange(n)
    if linked.any():
        network = infomap.Infomap(two_level=True, directed=directed, seed=seed or MAX_SEED)  # it refuses seed 0
        network.add_links(np.column_stack([sources, targets, weights.astype(np.float64)])[linked[sources]])
        modules = network.run().modules()
        labels[list(modules)] = n + np.array(list(modules.values()))
    return np.unique(labels, return_inverse=True)[1]
