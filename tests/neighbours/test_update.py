import numpy as np
import pytest

from facegraph.neighbours import find_neighbours, update, update_neighbours
from facegraph.vectors import unit_rows
from true_neighbours import assert_well_formed, share_found

MATCH = 0.55


@pytest.fixture
def no_full_search(monkeypatch):
    monkeypatch.setattr(update, "find_neighbours", lambda *_: pytest.fail("Everything was searched again."))


def after_erasing(graph, rows):
    """The vectors, lists and cells of the faces that stay, under their new row numbers."""
    kept = np.delete(np.arange(graph.n), rows)
    new_row = np.full(graph.n, -1, np.int32)
    new_row[kept] = np.arange(len(kept))
    cells = graph.cells and graph.cells.renumbered(new_row, len(kept))
    return graph.vectors[kept], new_row[graph.neighbours[kept]], graph.similarities[kept], cells


@pytest.mark.parametrize(("erased", "added"), [([], 0), ([], 1), ([], 100), ([3, 700], 0), ([3, 700], 50)])
def test_a_small_collection_gets_the_lists_of_a_full_search(crowd, no_full_search, erased, added):
    vectors, *old = after_erasing(find_neighbours(crowd[:1000], 10), erased)
    vectors = np.concatenate([vectors, crowd[1000 : 1000 + added]])
    graph, full = update_neighbours(vectors, 10, *old), find_neighbours(vectors, 10)
    np.testing.assert_array_equal(graph.neighbours, full.neighbours)
    np.testing.assert_array_equal(graph.similarities, full.similarities)


def test_recall_holds_through_many_updates(approximate, crowd, no_full_search):
    graph = find_neighbours(crowd[:5000], 20)
    for start in range(5000, 6000, 200):
        vectors, *old = after_erasing(graph, [start // 7, start // 3])
        graph = update_neighbours(np.concatenate([vectors, crowd[start : start + 200]]), 20, *old)
    assert_well_formed(graph)
    assert share_found(graph, MATCH) >= 0.99
    assert share_found(graph, MATCH, slice(-1000, None)) >= 0.98
    assert sorted(graph.cells.rows) == list(range(graph.n))


def test_nothing_new_changes_nothing(approximate, crowd, no_full_search):
    old = find_neighbours(crowd, 20)
    graph = update_neighbours(crowd, 20, old.neighbours, old.similarities, old.cells)
    np.testing.assert_array_equal(graph.neighbours, old.neighbours)
    assert graph.recall >= 0.98


def test_new_faces_that_the_cells_do_not_suit_are_searched_harder(approximate, crowd, no_full_search):
    old = find_neighbours(crowd, 20)
    rng = np.random.default_rng(1)
    pairs = np.tile(rng.standard_normal((200, 96)), (2, 1)) + 0.65 * rng.standard_normal((400, 96))
    graph = update_neighbours(
        np.concatenate([crowd, unit_rows(pairs)]), 20, old.neighbours, old.similarities, old.cells
    )
    assert share_found(graph, MATCH, slice(-400, None)) >= 0.97


@pytest.mark.parametrize(("before", "old_k", "after"), [(0, 10, 50), (5, 10, 50), (400, 5, 410), (490, 10, 510)])
def test_old_lists_that_no_longer_serve_are_replaced(approximate, crowd, before, old_k, after):
    old = find_neighbours(crowd[:before], old_k)
    graph = update_neighbours(crowd[:after], 10, old.neighbours, old.similarities, old.cells)
    np.testing.assert_array_equal(graph.neighbours, find_neighbours(crowd[:after], 10).neighbours)
