import numpy as np
import pytest

from facegraph.neighbours import find_neighbours, plan, probing, search_in_parts, shortlists, threads
from facegraph.neighbours.probing import Effort
from facegraph.parts import LocalWorkshop
from facegraph.vectors import read_only, unit_rows
from shared_data import labelled, people
from true_neighbours import assert_well_formed, share_found, true_similarities


def plan_search(vectors, k):
    return plan.make_plan(read_only(vectors), k)[0]


@pytest.fixture(params=["whole", "in parts"])
def search(request):
    return lambda vectors, k: search_in_parts(LocalWorkshop(vectors, 10**6 if request.param == "whole" else 300), k)


def noise(n, dimension, seed=0):
    return unit_rows(np.random.default_rng(seed).standard_normal((n, dimension)))


@pytest.mark.parametrize(("n", "k", "kept"), [(0, 5, 0), (1, 5, 0), (2, 5, 1), (6, 5, 5), (1500, 0, 0), (1500, 40, 40)])
def test_a_small_collection_is_searched_exactly(n, k, kept):
    graph = find_neighbours(noise(n, 8), k)
    assert graph.neighbours.shape == graph.similarities.shape == (n, kept)
    assert graph.cells is None
    if kept:
        assert_well_formed(graph)
        np.testing.assert_allclose(graph.similarities, true_similarities(graph.vectors, kept), atol=1e-5)


@pytest.mark.parametrize(("n", "dimension"), [(7, 2), (33, 3), (65, 17), (100, 4096), (1100, 127)])
def test_sizes_that_fill_no_tile_are_searched_exactly(n, dimension):
    graph = find_neighbours(noise(n, dimension), min(n - 1, 70))
    assert_well_formed(graph)
    np.testing.assert_allclose(graph.similarities, true_similarities(graph.vectors, graph.k), atol=1e-5)


def test_copies_list_each_other_from_the_lowest_row_and_never_themselves():
    graph = find_neighbours(unit_rows(np.tile([1, 0], (5, 1))), 2)
    assert graph.neighbours.tolist() == [[1, 2], [0, 2], [0, 1], [0, 1], [0, 1]]


@pytest.mark.parametrize("name", ["cfp-arc", "cfp-dlib", "pubfig-dlib", "yale-arc"])
def test_the_recall_reported_on_real_faces_is_that_of_all_faces(approximate, search, name):
    vectors = unit_rows(labelled(name)[0])
    plan, graph = plan_search(vectors, 30), search(vectors, 30)
    assert plan.effort.near < len(plan.centroids) / 2
    assert_well_formed(graph)
    assert graph.recall >= 0.99
    assert share_found(graph, plan.sample.floor) == pytest.approx(graph.recall, abs=0.015)
    assert share_found(graph) == pytest.approx(graph.plain_recall, abs=0.015)


def test_faces_with_no_structure_get_more_effort(approximate, crowd):
    vectors = noise(len(crowd), 96)
    hard = plan_search(vectors, 10)
    assert hard.effort.far > 2 * plan_search(crowd, 10).effort.far
    assert share_found(find_neighbours(vectors, 10), hard.sample.floor) > 0.97


def test_a_search_that_falls_short_is_noticed_and_repeated(approximate, search, monkeypatch):
    vectors, efforts = noise(3000, 96), []
    monkeypatch.setattr("facegraph.neighbours.plan.effort_needed", lambda *_: Effort(4, 4))
    monkeypatch.setattr(Effort, "doubled", lambda self, doubled=Effort.doubled: efforts.append(self) or doubled(self))
    plan, graph = plan_search(vectors, 10), search(vectors, 10)
    assert len(efforts) > 1
    assert graph.recall >= 0.99
    assert share_found(graph, plan.sample.floor) > 0.97


@pytest.mark.parametrize("pictures", [1, 3, 400])
def test_a_collection_of_copies_is_searched(approximate, search, pictures):
    graph = search(np.tile(noise(pictures, 32), (1200 // pictures, 1)), 10)
    assert_well_formed(graph)
    assert graph.similarities[:, :2].min() > 0.9999
    assert graph.recall >= 0.99


def test_lists_longer_than_the_cells_are_filled(approximate, search, crowd):
    assert_well_formed(search(crowd[:600], 550))


def test_faces_outside_the_usual_directions_keep_their_neighbours(approximate, search, crowd, monkeypatch):
    monkeypatch.setattr("facegraph.neighbours.projection._SAMPLE", 100)
    vectors = np.pad(unit_rows(crowd[:, :16]), [(0, 0), (0, 48)])
    assert plan_search(vectors, 5).basis.shape == (64, 16)
    vectors[:2] = unit_rows(np.eye(64)[63] + 0.1 * np.eye(64)[[61, 62]])
    assert search(vectors, 5).neighbours[:2, 0].tolist() == [1, 0]


@pytest.mark.parametrize("n", [400, 6000], ids=["exact", "approximate"])
def test_the_lists_depend_on_neither_the_threads_nor_the_size_of_the_parts(approximate, crowd, monkeypatch, n):
    vectors = np.tile(crowd[:n], 3) / np.float32(3**0.5)  # wide, so that it is projected
    libraries, found = threads._blas()[0], []
    for cores, size in (1, n // 2), (3, n // 7):
        monkeypatch.setattr(threads, "_blas", lambda cores=cores: (libraries, cores))
        found.append(search_in_parts(LocalWorkshop(vectors, size), 20))
    np.testing.assert_array_equal(found[0].neighbours, found[1].neighbours)
    np.testing.assert_array_equal(found[0].similarities, found[1].similarities)
    assert_well_formed(found[0])
    assert share_found(found[0], 0.55) >= share_found(find_neighbours(vectors, 20), 0.55) - 0.002


def test_cells_are_found_through_their_regions_when_they_are_many(approximate, crowd, monkeypatch):
    monkeypatch.setattr("facegraph.neighbours.regions._CELLS_A_REGION", 10)
    monkeypatch.setattr(probing, "_CELLS_LOOKED_AT", 100)
    graph = search_in_parts(LocalWorkshop(crowd, 3000), 20)
    assert_well_formed(graph)
    assert share_found(graph, 0.55) >= 0.99


def test_progress_reaches_the_end_and_can_cancel(crowd):
    seen = []
    find_neighbours(crowd[:400], 5, lambda stage, done, total: seen.append((done, total)))
    assert seen == sorted(seen)
    assert seen[-1] == (400, 400)

    def cancel(stage, done, total):
        if done:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        find_neighbours(crowd[:400], 5, cancel)


@pytest.mark.parametrize("dimension", [2, 33, 128])
def test_rough_scores_are_close_to_the_true_ones(dimension):
    vectors = unit_rows(
        np.vstack([np.eye(dimension)[:2], -np.eye(dimension)[:2], people([4] * 10, dimension)[0]]), [""] * 44
    )
    rows, best = np.arange(44, dtype=np.int32), shortlists.empty(44, 43)
    rough = shortlists.roughly(vectors, rows)
    shortlists.keep_best(rough, rows, best, rows, rows, shortlists.panels(rough, rows))
    others, scores = shortlists.unpack(best)
    assert all({face, *own} == set(rows) for face, own in enumerate(others))
    np.testing.assert_allclose(scores, np.take_along_axis(vectors @ vectors.T, others, 1), atol=1e-4)
