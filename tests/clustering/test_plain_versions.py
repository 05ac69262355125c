"""Holds each compiled method to a slow one that is written straight from its definition."""

import math
from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
import pytest
from scipy.cluster.hierarchy import DisjointSet, fcluster, linkage

from facegraph.clustering import (
    average_linkage,
    chinese_whispers,
    components,
    facemap,
    online,
    rank_order,
    rank_order_exact,
)
from facegraph.clustering.calibration import Calibration
from facegraph.neighbours import find_neighbours
from facegraph.vectors import unit_rows
from shared_data import people

pytestmark = [pytest.mark.parametrize("seed", range(6)), pytest.mark.usefixtures("compiled_methods")]

UNUSED = Calibration(threshold=0.99, strangers=0, large_identity=1)  # a method that is given its setting ignores this


def random_graph(seed, k):
    """People who overlap, so that every rule has close cases to decide."""
    rng = np.random.default_rng(seed)
    vectors = people([25, *rng.integers(1, 10, 12)], dimension=8, spread=0.11, seed=seed)[0]
    return find_neighbours(unit_rows(rng.permutation(vectors)), k)


def groups(labels):
    return {frozenset(np.flatnonzero(np.asarray(labels) == label).tolist()) for label in set(labels)}


def join(items, pairs):
    sets = DisjointSet(items)
    for a, b in pairs:
        sets.merge(a, b)
    return {frozenset(subset) for subset in sets.subsets()}


def assert_same(clustering, expected):
    assert 1 < len(expected) < len(clustering.labels), "the case decides nothing"
    assert groups(clustering.labels) == expected


def edges_over(graph, threshold):
    """By face, the weight to each face that it lists or that lists it."""
    edges = {face: {} for face in range(graph.n)}
    for a in edges:
        for b, weight in zip(graph.neighbours[a].tolist(), graph.similarities[a].tolist(), strict=True):
            if weight >= threshold:
                edges[a][b] = edges[b][a] = edges[a].get(b, weight)
    return edges


def test_components(seed):
    graph = random_graph(seed, 5)
    expected = join(range(graph.n), [(a, b) for a, near in edges_over(graph, 0.85).items() for b in near])
    assert_same(components.cluster(graph, components.Settings(threshold=0.85)), expected)


def rank_order_pairs(graph, distance, floor):
    lists = [[face, *near] for face, near in enumerate(graph.neighbours.tolist())]

    def position(a, b):
        return lists[a].index(b) if b in lists[a] else graph.k + 1

    def missing(a, b):
        return sum(face not in lists[b] for face in lists[a][1 : position(a, b) + 1])

    return [
        (a, b)
        for a in range(graph.n)
        for b, similarity in zip(lists[a][1:], graph.similarities[a], strict=True)
        if (missing(a, b) + missing(b, a)) / min(position(a, b), position(b, a)) <= distance and similarity >= floor
    ]


@pytest.mark.parametrize(("k", "distance", "floor"), [(5, 0, None), (5, 0.6, None), (10, 0.3, None), (8, 1.3, 0.85)])
def test_rank_order_as_published(seed, k, distance, floor):
    graph = random_graph(seed, k)
    found = rank_order.cluster(
        graph, rank_order.Settings(calibration=UNUSED, threshold=floor, distance=distance, absorb=1)
    )
    pairs = rank_order_pairs(graph, distance, floor or -1)
    assert {(a, graph.neighbours[a, rank]) for a, rank in np.argwhere(found.used)} == set(pairs)
    assert_same(found, join(range(graph.n), pairs))


def test_rank_order_absorbs_pieces(seed):
    graph = random_graph(seed, 5)
    pairs = rank_order_pairs(graph, 0, -1)
    published, before = join(range(graph.n), pairs), None
    while (clusters := join(range(graph.n), pairs)) != before:
        before = clusters
        for guest in clusters:
            entries = graph.neighbours[list(guest)].ravel().tolist()
            for host in clusters - {guest}:
                if sum(face in host for face in entries) > 0.5 * len(entries):
                    pairs += [(a, b) for a in host for b in graph.neighbours[a].tolist() if b in guest]
    assert clusters != published
    assert_same(rank_order.cluster(graph, rank_order.Settings(calibration=UNUSED, distance=0, absorb=0.5)), clusters)


@pytest.mark.parametrize(("distance", "reach"), [(4, 0.85), (14, 0.7)])
def test_rank_order_exact(seed, distance, reach):
    graph = random_graph(seed, 10)
    apart = np.linalg.norm(graph.vectors[:, None].astype(float) - graph.vectors, axis=2)
    neighbourhood = np.sort(apart)[:, 1:11].mean(axis=1)

    def merged(clusters):
        gaps = np.array([[apart[a][:, b].min() for b in clusters] for a in clusters])
        lists = np.argsort(gaps, kind="stable")
        position = np.argsort(lists)

        def d(a, b):
            return position[b, lists[a, : position[a, b] + 1]].sum()

        pairs = [
            (a, b)
            for a, b in combinations(range(len(clusters)), 2)
            if gaps[a, b] <= reach * neighbourhood[clusters[a] + clusters[b]].mean()
            and (d(a, b) + d(b, a)) / min(position[a, b], position[b, a]) <= distance
        ]
        return [[face for at in group for face in clusters[at]] for group in join(range(len(clusters)), pairs)]

    clusters = [[face] for face in range(graph.n)]
    while len(fewer := merged(clusters)) < len(clusters):
        clusters = fewer
    found = rank_order_exact.cluster(graph, rank_order_exact.Settings(distance=distance, reach=reach))
    assert_same(found, set(map(frozenset, clusters)))


def whispers(edges, rng):
    labels = list(edges)
    for _ in range(50):
        before = list(labels)
        order, luck = rng.permutation(len(labels)), rng.random(len(labels))
        for node in order:
            votes = Counter()
            for other, weight in edges[node].items():
                votes[labels[other]] += weight
            if tied := sorted(label for label in votes if votes[label] == max(votes.values())):
                labels[node] = tied[int(luck[node] * len(tied))]
        if labels == before:
            break
    return [list(dict.fromkeys(labels)).index(label) for label in labels]


def graph_of_clusters(edges, labels):
    weights = defaultdict(list)
    for a, near in edges.items():
        for b, weight in near.items():
            weights[labels[a], labels[b]].append(weight)
    between = {label: {} for label in range(max(labels) + 1)}
    for a, b in combinations(between, 2):
        inner = [weights[label, label] or [0] for label in (a, b)]
        total = sum(weight for weight in weights[a, b] if any(weight >= min(one) for one in inner))
        if total and any(total >= np.mean(one) for one in inner):
            between[a][b] = between[b][a] = total
    return between


@pytest.mark.parametrize("merge", [False, True])
def test_chinese_whispers_as_published(seed, merge):
    graph, rng = random_graph(seed, 4), np.random.default_rng(seed)
    edges = edges_over(graph, 0.75)
    labels = whispers(edges, rng)
    if merge:
        merged = whispers(graph_of_clusters(edges, labels), rng)
        assert max(merged) < max(labels)
        labels = [merged[label] for label in labels]
    settings = chinese_whispers.Settings(threshold=0.75, merge=merge, tries=1, seed=seed)
    assert_same(chinese_whispers.cluster(graph, settings), groups(labels))


@pytest.mark.parametrize("window", [5, 20])
def test_facemap_cuts(seed, window):
    graph = random_graph(seed, 40)

    def cut(similarities):
        shares = similarities / similarities.sum()
        drops = shares[:-1] - shares[1:]
        z = {
            j + math.ceil(window / 2): abs(drops[j - 1 :][:window].mean() - drops[j - 1 :].mean())
            / drops[j - 1 :].std()
            for j in range(1, graph.k - window)
        }
        return max(z, key=z.get)

    kept = np.arange(graph.k) < np.array([cut(row) for row in graph.similarities.astype(float)])[:, None]
    assert np.array_equal(
        facemap.cluster(graph, facemap.Settings(calibration=UNUSED, window=window)).used,
        kept & (graph.similarities > 0),
    )


def test_average_linkage_on_full_lists_is_scipys(seed):
    graph = random_graph(seed, 200)
    expected = fcluster(linkage(graph.vectors, "average", "cosine"), 1 - 0.7, "distance")
    assert_same(average_linkage.cluster(graph, average_linkage.Settings(threshold=0.7)), groups(expected))


def one_at_a_time(vectors, fuse, weak_link, strong_link, robust_size, max_links):
    """A cluster is the set of its faces, and a link the set of its two clusters."""
    clusters, links = set(), set()

    def gap(a, b):
        a, b = (vectors[list(cluster)].sum(axis=0) for cluster in (a, b))
        return np.linalg.norm(a / np.linalg.norm(a) - b / np.linalg.norm(b))

    def robust(*ends):
        return sum(len(cluster) >= robust_size for cluster in ends)

    def link(a, b):
        if gap(a, b) >= (0, weak_link, strong_link)[robust(a, b)]:
            return False
        links.add(frozenset([a, b]))
        for end in sorted([a, b], key=len):
            own = [one for one in links if end in one]
            if len(own) > (max_links if robust(end) else 1):
                links.remove(max(own, key=lambda one: gap(*one)))
        return True

    def settle(cluster):
        for other in sorted(clusters - {cluster}, key=lambda other: gap(cluster, other)):
            if gap(cluster, other) < fuse and robust(cluster, other) < 2:
                old = {one for one in links if cluster in one or other in one}
                links.difference_update(old)
                clusters.difference_update([cluster, other])
                clusters.add(cluster | other)
                for end in set().union(*old) - {cluster, other}:
                    link(cluster | other, end)
                return settle(cluster | other)
            if not link(cluster, other) or not robust(cluster):
                break
        return None

    for face in range(len(vectors)):
        clusters.add(frozenset([face]))
        settle(frozenset([face]))
    assert links, "the case has no links"
    return {frozenset().union(*group) for group in join(clusters, links)}


@pytest.mark.parametrize("max_links", [2, 10])
def test_online_on_full_lists(seed, max_links):
    graph = random_graph(seed, 200)
    rules = {"fuse": 0.5, "weak_link": 0.7, "strong_link": 0.48, "robust_size": 3, "max_links": max_links}
    found = online.cluster(graph, online.Settings(calibration=Calibration(0.5, 0), **rules))
    assert_same(found, one_at_a_time(graph.vectors.astype(float), **rules))
