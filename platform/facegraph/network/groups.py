"""Who forms a group, by Leiden's modularity, and who connects groups, by betweenness."""

from dataclasses import dataclass

import igraph
import numpy as np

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
    bridging: Floats  # the share of the strongest paths between others that run through them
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
    # A weak link is a long way, so that one crowd photo makes no short cut between two groups.
    graph.es["length"] = (1 / links.weight).tolist()
    paths, exact = _betweenness(graph, progress)
    bridging[linked] = (paths / max((len(linked) - 1) * (len(linked) - 2) / 2, 1)).clip(0, 1).round(8)
    return Standing(community, bridging, exact)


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
