"""Who forms a group, by Leiden's modularity, and who connects groups.

Betweenness alone ranks first whoever is at the end of a chance link between two groups, such as one crowd photo makes.
So it is multiplied by the weight of the person's links to their second community.
"""

from dataclasses import dataclass

import igraph
import numpy as np
from scipy.sparse import coo_array

from facegraph.clustering.base import renumbered
from facegraph.clustering.leiden import seeded
from facegraph.network.links import Floats, Links
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels

_SEED = 1
_PASSES = 4
_STEPS = 40_000_000  # paths are followed along this many links in all, if that makes for enough starting points
_LEAST_STARTS = 32
_STEPS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Standing:
    """For each person. One with no link has the community 0."""

    community: Labels  # numbered from 1, the largest first
    bridging: Floats  # from 0, to 1 for the greatest
    exact: bool  # or else the paths from a sample of people gave `bridging`


def standing_of(people: int, links: Links, progress: Progress = silent) -> Standing:
    community, bridging = np.zeros(people, np.int64), np.zeros(people)
    if not len(links.source):
        return Standing(community, bridging, True)
    linked, ends = np.unique([links.source, links.target], return_inverse=True)
    graph = igraph.Graph(len(linked), ends.reshape(2, -1).T.tolist())
    found, weights = None, links.weight.tolist()
    for done in range(_PASSES):
        progress("communities", done, _PASSES)
        with seeded(_SEED + done):
            found = graph.community_leiden("modularity", weights, initial_membership=found, n_iterations=1).membership
    labels = renumbered(np.array(found))
    community[linked] = 1 + np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    graph.es["length"] = (1 / links.weight).tolist()
    paths, exact = _betweenness(graph, progress)
    scores = paths * _second_weight(ends.reshape(2, -1), links.weight, labels)
    bridging[linked] = (scores / (scores.max() or 1)).round(6)
    return Standing(community, bridging, exact)


def _second_weight(ends: Labels, weight: Floats, labels: Labels) -> Floats:
    """Of each person's links to the community that they have the second most weight with."""
    ties = coo_array((np.tile(weight, 2), (ends.ravel(), labels[ends[::-1].ravel()]))).tocsr()
    counts = np.diff(ties.indptr)
    strongest_first = ties.data[np.lexsort((-ties.data, np.repeat(np.arange(len(counts)), counts)))]
    return np.where(counts > 1, np.append(strongest_first, 0)[ties.indptr[:-1] + 1], 0)


def _betweenness(graph: igraph.Graph, progress: Progress) -> tuple[Floats, bool]:
    """Each large component gets a share of the work by its links, and the many small ones are done together."""
    component = np.array(graph.connected_components().membership)
    sizes, edges = np.bincount(component), np.bincount(component, graph.degree()) / 2
    starts = max(_STEPS // graph.ecount(), _LEAST_STARTS)
    paths, small = np.zeros(len(component)), np.flatnonzero(sizes[component] <= _LEAST_STARTS)
    if len(small):
        paths[small] = graph.induced_subgraph(small.tolist()).betweenness(weights="length")
    random = np.random.default_rng(_SEED)
    for one in np.flatnonzero(sizes > _LEAST_STARTS):
        members = np.flatnonzero(component == one)
        part, sources = graph.induced_subgraph(members.tolist()), random.permutation(len(members))[:starts].tolist()
        step = int(_STEPS_AT_ONCE // edges[one]) + 1
        for at in range(0, len(sources), step):
            progress("bridges", at, len(sources))
            found = part.betweenness(weights="length", sources=sources[at : at + step])
            paths[members] += np.array(found) * len(members) / len(sources)
    return paths, bool(sizes.max() <= starts)
