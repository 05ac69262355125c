"""Neighbour lists by brute force, to hold the search against."""

import numpy as np


def true_similarities(vectors, k):
    scores = vectors @ vectors.T
    np.fill_diagonal(scores, -np.inf)
    return -np.sort(np.partition(-scores, k - 1)[:, :k])


def share_found(graph, floor=-1, faces=slice(None)):
    """Of the true neighbours at or over the floor."""
    true = true_similarities(graph.vectors, graph.k)[faces]
    bars = np.maximum(true[:, -1:], floor) - 1e-6
    return (graph.similarities[faces] >= bars).sum() / (true >= bars).sum()


def assert_well_formed(graph):
    assert graph.neighbours.min() >= 0
    assert (graph.neighbours != np.arange(graph.n)[:, None]).all()
    assert (np.diff(np.sort(graph.neighbours)) > 0).all()
    assert (np.diff(graph.similarities) <= 0).all()
    cosines = np.einsum("id,ikd->ik", graph.vectors, graph.vectors[graph.neighbours])
    np.testing.assert_allclose(graph.similarities, cosines, atol=1e-5)
