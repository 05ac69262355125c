"""What 50 true answers add to F when they also tune the calibration, against the same answers as mere constraints.

Usage: python benchmarks/accuracy_answers.py [--way auto infomap] [--complaints]

The answers are to the first questions of the review queue. With --complaints they are instead about mistakes alone,
picked at random, as from someone who never says that anything is right. F is the mean of pairwise F and BCubed F.

The table has what they add to it, as a mean over the ten labelled files. `strict` and `loose` are `chinese-whispers`
with edges of 0.8 and 1.25 times the calibrated length.
"""

import argparse

import numpy as np

import facegraph
from accuracy_cases import WAYS, add_arguments, cases
from facegraph.accuracy.learning import learn
from facegraph.clustering.calibration import calibrate
from facegraph.clustering.confidence import confidence
from facegraph.clustering.pipeline import Outcome
from facegraph.identities.constraints import apply_decisions
from facegraph.identities.decisions import Decision
from facegraph.identities.kinds import Kind
from facegraph.identities.review import review_candidates
from facegraph.identities.state import State
from facegraph.metrics.scores import overall
from tables import markdown


def from_queue(case, labels, calibration):
    asked = review_candidates(case.graph, labels, calibration, confidence(case.graph, labels, calibration))
    return zip(asked["first"].tolist(), asked["second"].tolist(), strict=True)


def complaints(case, labels):
    """Each misplaced face, with a face that is rightly in its cluster, or else in its person's largest."""
    rng, truth = np.random.default_rng(0), case.truth
    for face in rng.permutation(len(labels)).tolist():
        host, home = (
            np.bincount(truth[labels == labels[face]]).argmax(),
            np.bincount(labels[truth == truth[face]]).argmax(),
        )
        if host != truth[face]:
            yield face, int(rng.choice(np.flatnonzero((labels == labels[face]) & (truth == host))))
        elif home != labels[face]:
            yield face, int(rng.choice(np.flatnonzero((labels == home) & (truth == truth[face]))))


def answered(case, labels, pairs, count):
    for number, (first, second) in zip(range(count), pairs, strict=False):
        same, inside = case.truth[first] == case.truth[second], labels[first] == labels[second]
        kind = Kind.SAME if same else Kind.REJECT if inside else Kind.DIFFERENT
        others = np.flatnonzero((labels == labels[first]) & (case.truth != case.truth[first])).tolist()
        yield Decision(str(number), kind, ([first], others if kind is Kind.REJECT else [second]))


def gains(case, labels, calibration, decisions):
    """F at first, and what is added by constraints, by tuning too, by tuning among the faces that no answer named,
    and by a fixed bar for confidence in place of the answers.
    """
    nothing, unseen = [None] * len(labels), np.ones(len(labels), bool)
    unseen[[side[0] for one in decisions for side in one.sides]] = False
    state = State(np.arange(len(labels)), nothing, nothing, nothing, nothing, decisions=decisions)
    outcome = Outcome(labels, np.ones(case.graph.neighbours.shape, bool), None, calibration, [])
    tuned = learn(case.graph, outcome, decisions).labels
    bound, tuned = (apply_decisions(one.copy(), state, case.graph.vectors) for one in (labels, tuned))

    def score(found, among=slice(None)):
        return overall(facegraph.evaluate(found[among], case.truth[among]))

    start = score(labels)
    fixed = np.where(confidence(case.graph, labels, calibration) < 0.35, -1, labels)
    elsewhere = score(tuned, unseen) - score(bound, unseen)
    return start, score(bound) - start, score(tuned) - start, elsewhere, score(fixed) - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--way", choices=WAYS, nargs="+", default=["auto", "infomap", "strict", "loose"])
    parser.add_argument("--answers", type=int, default=50)
    parser.add_argument("--complaints", action="store_true")
    arguments = parser.parse_args()
    found = {way: {} for way in arguments.way}
    for case in cases(arguments, parts=0):
        calibration = calibrate(case.graph)
        for way, rows in found.items():
            labels = case.labels[way]
            pairs = complaints(case, labels) if arguments.complaints else from_queue(case, labels, calibration)
            rows[case.file] = gains(case, labels, calibration, list(answered(case, labels, pairs, arguments.answers)))
    for way, rows in found.items():
        rows["Mean"] = np.mean(list(rows.values()), axis=0)
        lines = ([file, start, *(f"{gain:+.3f}" for gain in added)] for file, (start, *added) in rows.items())
        added = "As constraints", "And tuning", "Tuning, on other faces", "A fixed bar, with no answers"
        print(markdown([f"`{way}`", "F", *added], *lines))


if __name__ == "__main__":
    main()
