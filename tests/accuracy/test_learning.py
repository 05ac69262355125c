import numpy as np
import pytest

import facegraph
from facegraph.accuracy.learning import FEWEST_ANSWERS, learn
from facegraph.clustering.confidence import confidence
from facegraph.identities.decisions import Decision
from facegraph.identities.kinds import Kind
from facegraph.identities.review import review_candidates
from facegraph.metrics.scores import overall


def queue_answers(case, lie=False):
    fits = confidence(case.graph, case.labels, case.outcome.calibration)
    asked = review_candidates(case.graph, case.labels, case.outcome.calibration, fits)
    pairs = zip(asked["first"][:50].tolist(), asked["second"][:50].tolist(), strict=True)
    return [
        Decision("d", Kind.SAME if (case.truth[a] == case.truth[b]) != lie else Kind.DIFFERENT, ([a], [b]))
        for a, b in pairs
    ]


def gain_unseen(case, decisions):
    unseen = ~np.isin(np.arange(case.graph.n), [face for one in decisions for face in one.faces])
    tuned = learn(case.graph, case.outcome, decisions).labels
    after, before = (overall(facegraph.evaluate(one[unseen], case.truth[unseen])) for one in (tuned, case.labels))
    return after - before


@pytest.mark.parametrize("way", [("cfp-arc", "infomap"), ("cfp-dlib", "chinese-whispers", 0.8)])
def test_fifty_answers_improve_faces_that_nobody_looked_at(real, way):
    case = real(*way)
    assert gain_unseen(case, queue_answers(case)) > 0.02


def test_it_is_the_answers_that_do_it(real):
    case = real("cfp-arc", "infomap")
    answers = queue_answers(case)
    assert gain_unseen(case, queue_answers(case, lie=True)) < gain_unseen(case, answers) / 2
    assert learn(case.graph, case.outcome, answers[: FEWEST_ANSWERS - 1] * 5) is case.outcome
    whole, cut = (learn(case.graph, case.outcome, answers, part_faces) for part_faces in (10**6, 1000))
    assert whole.labels.tolist() == cut.labels.tolist()
    assert "decisions, a face with a confidence under" in whole.calibration.describe()


def test_someone_who_only_reports_mistakes_does_no_harm(real):
    case = real("cfp-arc")
    alone = np.flatnonzero(np.bincount(case.labels)[case.labels] == 1)[:50]
    homes = [np.flatnonzero((case.truth == case.truth[face]) & (case.labels != case.labels[face]))[0] for face in alone]
    moves = [Decision("d", Kind.MOVE, ([face], [home])) for face, home in zip(alone, homes, strict=True)]
    assert gain_unseen(case, moves) > -0.005
