"""The scores, against scikit-learn, against counting by hand, and on the worked example."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score, pair_confusion_matrix

from facegraph import FacegraphError, evaluate

seeded = pytest.mark.parametrize("seed", range(8))


def noisy(seed):
    rng = np.random.default_rng(seed)
    truth = rng.zipf(1.4, 120) % 40
    return np.where(rng.random(120) < seed / 10, rng.integers(0, 70, 120), truth), truth, rng


def assert_scores(scores, **expected):
    assert {key: scores[key] for key in expected} == pytest.approx(expected)


@seeded
def test_pairwise_and_nmi_agree_with_scikit_learn(seed):
    labels, truth, _ = noisy(seed)
    (_, wrong), (missed, right) = pair_confusion_matrix(truth, labels)
    assert_scores(
        evaluate(labels, truth),
        pairwise_precision=right / (right + wrong),
        pairwise_recall=right / (right + missed),
        pairwise_f=2 * right / (2 * right + wrong + missed),
        nmi=normalized_mutual_info_score(truth, labels, average_method="geometric"),
    )


@seeded
def test_bcubed_and_identity_scores_follow_their_definitions(seed):
    labels, truth, _ = noisy(seed)
    clusters, persons = ({one: set(np.flatnonzero(side == one)) for one in side} for side in (labels, truth))
    homes = [(clusters[label], persons[person]) for label, person in zip(labels, truth, strict=True)]
    precision = np.mean([len(cluster & person) / len(cluster) for cluster, person in homes])
    recall = np.mean([len(cluster & person) / len(person) for cluster, person in homes])
    half, most = (
        sum(len(a & b) / len(a) > theta < len(a & b) / len(b) for a in clusters.values() for b in persons.values())
        for theta in (0.5, 0.9)
    )
    assert_scores(
        evaluate(labels, truth),
        bcubed_precision=precision,
        bcubed_recall=recall,
        bcubed_f=2 * precision * recall / (precision + recall),
        identity_precision=half / len(clusters),
        identity_recall=half / len(persons),
        identity_f=2 * half / (len(clusters) + len(persons)),
        identity_f_90=2 * most / (len(clusters) + len(persons)),
        identity_ratio=len(clusters) / len(persons),
        singleton_ratio=sum(len(cluster) == 1 < len(person) for cluster, person in homes) / len(persons),
    )


def test_the_worked_example_of_partial_labels():
    labels, truth = [0, 0, 0, 1, 1, 1], ["A", "A", "B", "A", None, None]
    assert_scores(evaluate(labels, truth), pairwise_precision=1 / 5, pairwise_recall=1 / 3, labelled_faces=4, people=2)
    assert_scores(evaluate(labels, truth, unlabelled="ignore"), pairwise_precision=1 / 3, pairwise_recall=1 / 3)


@seeded
def test_partial_labels_and_videos_agree_with_listing_the_pairs(seed):
    labels, truth, rng = noisy(seed)
    truth, videos = np.where(rng.random(120) < 0.3, -1, truth), rng.integers(-1, 3, 120)
    pairs = list(combinations(range(120), 2))
    together = {(a, b) for a, b in pairs if labels[a] == labels[b] and max(truth[a], truth[b]) >= 0}
    same = {(a, b) for a, b in pairs if truth[a] == truth[b] >= 0}
    within = {(a, b) for a, b in same if videos[a] == videos[b] >= 0}
    assert_scores(
        evaluate(labels, truth, videos=videos),
        pairwise_precision=len(together & same) / len(together),
        pairwise_recall=len(together & same) / len(same),
        recall_within_videos=len(together & within) / len(within),
        recall_across_videos=len(together & (same - within)) / len(same - within),
    )
    ignoring, known = evaluate(labels, truth, unlabelled="ignore"), evaluate(labels[truth >= 0], truth[truth >= 0])
    assert_scores(ignoring, **{key: value for key, value in known.items() if key not in ("faces", "clusters")})


@pytest.mark.parametrize("labels", [[0], [0, 0, 0], [0, 1, 2], [5, 5, 9]])
def test_a_perfect_answer_scores_one_even_with_no_pairs(labels):
    assert_scores(evaluate(labels, labels), pairwise_f=1, bcubed_f=1, identity_f=1, nmi=1, singleton_ratio=0)


def test_labels_of_any_type_and_every_spelling_of_unknown():
    expected = evaluate([0, 0, 1, 2, 3, 3], [0, 0, 1, -1, -1, -1])
    assert evaluate(["x", "x", None, "", "y", "y"], ["Zoë", "Zoë", "Al", None, float("nan"), ""]) == expected
    assert evaluate(np.array([7, 7, -1, -1, 2**60, 2**60]), np.array([1.0, 1, 2, np.nan, -1, -1])) == expected


def test_a_million_faces_in_one_cluster_do_not_overflow():
    scores = evaluate(np.zeros(10**6, np.int32), np.arange(10**6, dtype=np.int32) % 2)
    assert_scores(scores, pairwise_precision=499_999 / 999_999, pairwise_recall=1, bcubed_precision=0.5)


@pytest.mark.parametrize(
    ("truth", "more", "message"),
    [
        ([0], {}, "2 faces but 1 true labels"),
        ([-1, None], {}, "No face has a true label"),
        ([[0], [1]], {}, "a flat list"),
        ([{}, {}], {}, "a number or a name"),
        ([0, 1], {"videos": [0]}, "2 faces but 1 videos"),
        ([0, 1], {"unlabelled": "drop"}, "'count' or 'ignore'"),
    ],
)
def test_labels_that_do_not_match_the_faces_are_refused(truth, more, message):
    with pytest.raises(FacegraphError, match=message):
        evaluate([0, 1], truth, **more)
