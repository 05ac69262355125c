import numpy as np
import pytest

from facegraph.neighbours import find_neighbours, update_neighbours
from facegraph.parts import LocalWorkshop
from facegraph.vectors import unit_rows
from true_neighbours import assert_well_formed, share_found

MATCH = 0.55


def updated(old, vectors, k, erased=()):
    """`vectors` are those of `old` that stay, and then new ones."""
    places = np.full(old.n, -1, np.int32)
    places[np.delete(np.arange(old.n), list(erased))] = np.arange(old.n - len(erased))
    cells = old.cells and old.cells.renumbered(places, len(vectors))
    return update_neighbours(LocalWorkshop(vectors), k, old.neighbours, old.similarities, places, cells)


@pytest.mark.parametrize(("erased", "added"), [([], 0), ([], 1), ([], 100), ([3, 700], 0), ([3, 700], 50)])
def test_a_small_collection_gets_the_lists_of_a_full_search(crowd, erased, added):
    vectors = np.delete(crowd[: 1000 + added], erased, axis=0)
    graph, full = updated(find_neighbours(crowd[:1000], 10), vectors, 10, erased), find_neighbours(vectors, 10)
    np.testing.assert_array_equal(graph.neighbours, full.neighbours)
    np.testing.assert_array_equal(graph.similarities, full.similarities)


def test_recall_holds_through_many_updates(approximate, crowd):
    graph = find_neighbours(crowd[:5000], 20)
    for start in range(5000, 6000, 200):
        erased = [start // 7, start // 3]
        vectors = np.concatenate([np.delete(graph.vectors, erased, axis=0), crowd[start : start + 200]])
        graph = updated(graph, vectors, 20, erased)
    assert_well_formed(graph)
    assert share_found(graph, MATCH) >= 0.99
    assert share_found(graph, MATCH, slice(-1000, None)) >= 0.98
    assert sorted(graph.cells.rows) == list(range(graph.n))


def test_nothing_new_changes_nothing(approximate, crowd):
    old = find_neighbours(crowd, 20)
    graph = updated(old, crowd, 20)
    np.testing.assert_array_equal(graph.neighbours, old.neighbours)
    assert graph.recall >= 0.98


def test_new_faces_that_the_cells_do_not_suit_are_searched_harder(approximate, crowd):
    old = find_neighbours(crowd, 20)
    rng = np.random.default_rng(1)
    pairs = np.tile(rng.standard_normal((200, 96)), (2, 1)) + 0.65 * rng.standard_normal((400, 96))
    graph = updated(old, np.concatenate([crowd, unit_rows(pairs)]), 20)
    assert share_found(graph, MATCH, slice(-400, None)) >= 0.97


@pytest.mark.parametrize(("before", "old_k", "after"), [(0, 10, 50), (5, 10, 50), (400, 5, 410), (490, 10, 510)])
def test_old_lists_that_no_longer_serve_are_refused(approximate, crowd, before, old_k, after):
    assert updated(find_neighbours(crowd[:before], old_k), crowd[:after], 10) is None


def test_a_face_that_comes_back_between_old_ones_gets_its_exact_list(approximate, crowd):
    old, places = find_neighbours(np.delete(crowd, 77, axis=0), 20), np.delete(np.arange(len(crowd), dtype="i4"), 77)
    cells = old.cells.renumbered(places, len(crowd))
    graph = update_neighbours(LocalWorkshop(crowd), 20, old.neighbours, old.similarities, places, cells)
    assert_well_formed(graph)
    assert share_found(graph, faces=slice(77, 78)) == 1
