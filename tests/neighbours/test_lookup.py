import numpy as np
import pytest

from facegraph.errors import InvalidInput
from facegraph.neighbours import CellIndex, find_neighbours, nearest_rows
from facegraph.vectors import unit_rows


@pytest.fixture
def cells(approximate, crowd):
    return find_neighbours(crowd[:5000], 10).cells


@pytest.mark.parametrize("indexed", [False, True])
def test_enough_candidates_give_the_true_nearest(crowd, cells, indexed):
    rows, similarities = nearest_rows(crowd, cells if indexed else None, crowd[::100], 5)
    scores = crowd[::100] @ crowd.T
    np.testing.assert_array_equal(rows, np.argsort(-scores)[:, :5])
    np.testing.assert_allclose(similarities, np.take_along_axis(scores, rows, axis=1), atol=1e-5)


def test_few_candidates_still_find_indexed_and_newer_rows(crowd, cells):
    rows, _ = nearest_rows(crowd, cells, crowd[::20], 1, candidates=300)
    assert rows.ravel().tolist() == list(range(0, 6000, 20))


def test_an_index_newer_than_the_vectors_gives_only_rows_that_exist(crowd, cells):
    assert nearest_rows(crowd[:100], cells, crowd[4000:4010], 5)[0].max() < 100


def test_an_erased_row_is_absent_even_when_all_others_are_worse():
    vectors = np.array([[0, 0], [-1, 0], [0, 1]], np.float32)
    rows, similarities = nearest_rows(vectors, None, [[1, 0]], 4)
    assert rows.tolist() == [[2, 1, -1, -1]]
    assert similarities.tolist() == [[0, -1, -1, -1]]


def test_no_faces_and_no_queries(crowd, cells):
    assert nearest_rows(crowd[:0], None, crowd[:1], 2)[0].tolist() == [[-1, -1]]
    assert nearest_rows(crowd, cells, crowd[:0], 2)[0].shape == (0, 2)


def test_a_query_of_another_width_is_refused(crowd):
    with pytest.raises(InvalidInput, match="rows of 96 values"):
        nearest_rows(crowd, None, np.ones((1, 5)), 1)


def test_the_index_survives_a_file(cells, tmp_path):
    np.savez(tmp_path / "cells.npz", **cells.arrays())
    loaded = CellIndex.from_arrays(np.load(tmp_path / "cells.npz"))
    np.testing.assert_array_equal(loaded.cell_of_row(), cells.cell_of_row())
    np.testing.assert_array_equal(loaded.centroids, cells.centroids)


def test_folding_in_skips_erased_rows_and_covering_fills_gaps(crowd, cells):
    vectors = crowd.copy()
    vectors[5500] = 0
    assert sorted(cells.extended(vectors).rows) == [row for row in range(6000) if row != 5500]

    shifted = cells.renumbered(np.arange(5000) + 1000, 6000)
    assert sorted(shifted.rows) == list(range(1000, 6000))
    assert sorted(shifted.covering(np.roll(crowd, 1000, axis=0)).rows) == list(range(6000))


def test_erasure_leaves_no_trace_in_a_centroid(crowd):
    cell_of_row = np.arange(40, dtype=np.int32) % 4
    other = np.concatenate([crowd[100:101], crowd[1:40]])
    first, second = (CellIndex.build(faces, cell_of_row).without(faces, [0]) for faces in (crowd[:40], other))
    np.testing.assert_array_equal(first.centroids, second.centroids)
    assert 0 not in first.rows


def test_no_centroid_is_a_face(crowd):
    vectors = unit_rows(crowd[[0, 1, 1, 2, 3, 4, 5]])
    index = CellIndex.build(vectors, np.array([0, 1, 1, 2, 2, 3, 3], np.int32)).without(vectors, [3])
    assert (index.centroids @ vectors.T).max() < 0.99
    assert sorted(index.rows) == [0, 1, 2, 4, 5, 6]
