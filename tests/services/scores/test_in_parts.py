"""Scoring in parts gives what scoring the whole graph at once gives."""

import numpy as np
import pytest

from facegraph.clustering.calibration import Calibration
from facegraph.clustering.confidence import confidence
from facegraph.identities.edges import edge_marks, stored_edges
from facegraph.identities.review import review_candidates
from facegraph.neighbours import find_neighbours
from facegraph.parts import LocalWorkshop
from facegraph.services.scores import Brief, identity_scores, score_in_parts
from facegraph.vectors import unit_rows

CALIBRATION = Calibration(0.6, 0, match=0.6)


@pytest.fixture(scope="module")
def brief():
    """People of many sizes, some of them mixed or cut in two, and some faces with no identity."""
    rng = np.random.default_rng(3)
    people = np.minimum(rng.geometric(0.03, 900), 90)
    graph = find_neighbours(unit_rows(rng.normal(size=(91, 32))[people] + rng.normal(0, 0.4, (900, 32))), 50)
    labels = np.where(people % 7 == 0, people + 1, np.where(rng.random(900) < 0.1, people + 100, people))
    labels = np.where(rng.random(900) < 0.03, -1, np.unique(labels, return_inverse=True)[1])
    return Brief(graph, labels, graph.similarities > 0.85, CALIBRATION, 5 + 2 * np.arange(900), stored_k=4)


def scored(brief, part_faces):
    shop = LocalWorkshop(brief.graph.vectors, part_faces)
    shop.keep("graph", {"neighbours": brief.graph.neighbours, "similarities": brief.graph.similarities})
    return score_in_parts(shop, "score", lambda: brief)


def edges_of(found):
    columns = ("target", "similarity", "rank", "used")
    return sorted(
        edge
        for part in found.parts
        for edge in zip(np.repeat(part["faces"], part["counts"]), *(part[name] for name in columns), strict=True)
    )


@pytest.mark.parametrize("part_faces", [100, 1000])
def test_parts_give_the_scores_and_edges_of_the_whole(brief, part_faces):
    graph, labels, rows, found = brief.graph, brief.labels, brief.rows, scored(brief, part_faces)
    assert (len(found.parts) > 8) == (part_faces == 100)
    np.testing.assert_allclose(found.confidence(2000)[rows], confidence(graph, labels, CALIBRATION), atol=1e-5)
    expected = identity_scores(graph, labels, CALIBRATION, range(labels.max() + 1))
    for label, measures in found.measures(present := sorted(set(labels) - {-1})).items():
        assert measures == pytest.approx(expected[label], abs=1e-5)
    assert sorted(found.measures(range(500))) == present

    edges = stored_edges(graph, labels, brief.used, 4)
    assert (edges["rank"] == 0).any(), "some identities need extra edges"
    whole = zip(
        rows[edges["source"]], rows[edges["target"]], *(edges[n] for n in ("similarity", "rank", "used")), strict=True
    )
    assert edges_of(found) == sorted(whole)
    marks = {row: mark for part in found.parts for row, mark in zip(part["faces"], part["marks"], strict=True)}
    assert marks == dict(zip(rows, edge_marks(edges, rows), strict=True))


def test_parts_ask_the_best_questions_of_the_whole(brief):
    graph, labels, rows = brief.graph, brief.labels, brief.rows
    by_row = np.full(2000, -1)
    by_row[rows] = labels
    whole = review_candidates(graph, labels, CALIBRATION, confidence(graph, labels, CALIBRATION))
    asked = scored(brief, 100).questions(by_row)
    pairs = [frozenset(pair) for pair in zip(asked["first"], asked["second"], strict=True)]
    best = {frozenset(rows[[a, b]]) for a, b in zip(whole["first"][:20], whole["second"][:20], strict=True)}
    assert best <= set(pairs[:25])
    merges = [pair for pair, kind in zip(pairs, asked["kind"], strict=True) if not kind]
    assert len(set(merges)) == len(merges) > 20


def test_only_the_wanted_identities_are_scored_and_unchanged_edges_are_left_out(brief):
    marks = edge_marks(stored_edges(brief.graph, brief.labels, brief.used, 4), brief.rows)
    wanted = np.isin(brief.labels, [3, 9])
    altered = np.flatnonzero(wanted)[0]
    marks[altered] = 0
    [part] = scored(Brief(**vars(brief) | {"marks": marks, "wanted": wanted}), 100).parts
    assert (part["labels"].tolist(), sorted(part["rows"])) == ([3, 9], brief.rows[wanted].tolist())
    assert part["faces"].tolist() == [brief.rows[altered]]
    [nothing] = scored(Brief(**vars(brief) | {"wanted": wanted & False}), 100).parts
    assert not any(map(len, nothing.values()))
