from dataclasses import replace

import numpy as np
import pytest

from facegraph.errors import InvalidInput
from facegraph.neighbours import SearchPlan, find_neighbours, merge_shards, plan_search, search_shard, threads
from facegraph.neighbours.probing import Effort
from facegraph.vectors import unit_rows
from shared_data import labelled
from true_neighbours import assert_well_formed, share_found, true_similarities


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
def test_the_recall_reported_on_real_faces_is_that_of_all_faces(approximate, name):
    vectors = unit_rows(labelled(name)[0])
    plan = plan_search(vectors, 30, len(vectors))
    graph = merge_shards(vectors, plan, [search_shard(vectors, plan, 0)])
    assert plan.effort.near < len(plan.centroids) / 2
    assert_well_formed(graph)
    assert graph.recall >= 0.99
    assert share_found(graph, plan.sample.floor) == pytest.approx(graph.recall, abs=0.015)
    assert share_found(graph) == pytest.approx(graph.plain_recall, abs=0.015)


def test_faces_with_no_structure_get_more_effort(approximate, crowd):
    vectors = noise(len(crowd), 96)
    hard = plan_search(vectors, 10, len(vectors))
    assert hard.effort.far > 2 * plan_search(crowd, 10, len(crowd)).effort.far
    assert share_found(find_neighbours(vectors, 10), hard.sample.floor) > 0.97


def test_a_search_that_falls_short_is_noticed_and_repeated(approximate):
    vectors = noise(3000, 96)
    plan = replace(plan_search(vectors, 10, len(vectors)), effort=Effort(4, 4))
    part = search_shard(vectors, plan, 0)
    assert plan.sample.recall(part["similarities"][np.argsort(part["rows"])]) < 0.8
    graph = merge_shards(vectors, plan, [part])
    assert graph.recall >= 0.99
    assert share_found(graph, plan.sample.floor) > 0.97


@pytest.mark.parametrize("pictures", [1, 3, 400])
def test_a_collection_of_copies_is_searched(approximate, pictures):
    graph = find_neighbours(np.tile(noise(pictures, 32), (1200 // pictures, 1)), 10)
    assert_well_formed(graph)
    assert graph.similarities[:, :2].min() > 0.9999
    assert graph.recall >= 0.99


def test_lists_longer_than_the_cells_are_filled(approximate, crowd):
    assert_well_formed(find_neighbours(crowd[:600], 550))


def test_faces_outside_the_usual_directions_keep_their_neighbours(approximate, crowd, monkeypatch):
    monkeypatch.setattr("facegraph.neighbours.projection._SAMPLE", 100)
    vectors = np.pad(unit_rows(crowd[:, :16]), [(0, 0), (0, 48)])
    assert plan_search(vectors, 5, len(vectors)).basis.shape == (64, 16)
    vectors[:2] = unit_rows(np.eye(64)[63] + 0.1 * np.eye(64)[[61, 62]])
    assert find_neighbours(vectors, 5).neighbours[:2, 0].tolist() == [1, 0]


@pytest.mark.parametrize("n", [400, 6000], ids=["exact", "approximate"])
def test_shards_in_any_order_give_what_one_worker_gives(approximate, crowd, tmp_path, monkeypatch, n):
    np.save(tmp_path / "vectors.npy", np.tile(crowd[:n], 3) / np.float32(3**0.5))  # wide, so that it is projected
    mapped = np.load(tmp_path / "vectors.npy", mmap_mode="r")
    whole = find_neighbours(np.array(mapped), 20)

    np.savez(tmp_path / "plan.npz", **plan_search(mapped, 20, n // 5).arrays())
    plan = SearchPlan.from_arrays(np.load(tmp_path / "plan.npz"))
    libraries = threads._blas()[0]
    parts = []
    for shard in range(plan.shards):
        monkeypatch.setattr(threads, "_blas", lambda cores=shard + 1: (libraries, cores))
        parts.append(search_shard(mapped, plan, shard))
    merged = merge_shards(mapped, plan, [*parts[::-1], parts[2]])  # a broker may deliver one twice

    assert plan.shards == 5
    np.testing.assert_array_equal(merged.neighbours, whole.neighbours)
    np.testing.assert_array_equal(merged.similarities, whole.similarities)
    assert merged.recall == whole.recall


def test_a_missing_or_unknown_shard_is_refused(crowd):
    vectors = crowd[:400]
    plan = plan_search(vectors, 5, 200)
    with pytest.raises(InvalidInput, match="leave out 200 faces"):
        merge_shards(vectors, plan, [search_shard(vectors, plan, 0)])
    with pytest.raises(InvalidInput, match="no shard 2"):
        search_shard(vectors, plan, 2)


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
