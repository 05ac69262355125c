"""How often a spot check's 90% intervals cover the truth, with true labels answering in place of a person.

Usage: python benchmarks/accuracy_spot_check.py [--way auto] [--left-out] [--groups]

The labels answer 200 checks of 100 pairs on each labelled file.
"""

import argparse

import numpy as np

from accuracy_cases import WAYS, add_arguments, cases
from accuracy_fit import fit_and_try, trials
from facegraph.accuracy.intervals import figures
from facegraph.accuracy.pairs import Pool
from facegraph.accuracy.weights import Weights
from tables import markdown

_CHECKS_A_POOL = 40


def true_figures(labels, truth, inside):
    """Over the pairs with at least one face inside."""

    def pairs(*keys):
        codes = np.unique(np.column_stack(keys), axis=0, return_inverse=True)[1]
        every, outside = np.bincount(codes), np.bincount(codes[~inside])
        return every @ (every - 1) - outside @ (outside - 1)

    return pairs(labels, truth) / pairs(labels), pairs(labels, truth) / pairs(truth)


def checks(case, labels, groups, count, pairs, weights):
    """Each check's value, low end and high end, for precision and for recall, in group 0."""
    rng, found = np.random.default_rng(1), []
    for number in range(count):
        if number % _CHECKS_A_POOL == 0:
            pool = Pool(case.graph.vectors, labels, groups, lambda rows: case.graph.neighbours[rows], rng, weights)
        frame, drawn = pool.draw(0, pairs, rng)
        answers = [(pair.band, pair.times, case.truth[pair.rows[0]] == case.truth[pair.rows[1]]) for pair in drawn]
        found.append([(figure.value, figure.low, figure.high) for figure in figures(frame, answers)])
    return np.array(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--way", choices=WAYS, nargs="+", default=["auto"])
    parser.add_argument("--checks", type=int, default=200)
    parser.add_argument("--pairs", type=int, default=100)
    parser.add_argument("--left-out", action="store_true", help="draw by weights that were fitted without the set")
    parser.add_argument("--groups", action="store_true", help="check only the fifth of the faces that are loneliest")
    arguments = parser.parse_args()
    weights = {}
    if arguments.left_out:
        every = list(trials(arguments))
        sets = np.array([trial.file.partition("-")[0] for trial in every])
        weights = {name: Weights(*fit_and_try(every, sets != name)[:2], {}, {}) for name in set(sets)}
    for way in arguments.way:
        rows = []
        for case in cases(arguments, parts=0):
            labels, nearest = case.labels[way], case.graph.similarities[:, 0]
            groups = (nearest > np.quantile(nearest, 0.2 if arguments.groups else 1)).astype(int)
            if arguments.groups:  # or a set with many people seen once would have no pair in it
                groups[::20] = 0
            found = checks(case, labels, groups, arguments.checks, arguments.pairs, weights.get(case.set))
            rows.append([case.file])
            for side, true in enumerate(true_figures(labels, case.truth, groups == 0)):
                _, low, high = found[:, side].T
                usual = f"{np.median(low):.2f} to {np.median(high):.2f}"
                rows[-1] += [true, usual, f"{np.mean((low <= true) & (true <= high)):.0%}"]
        interval = "Usual interval", "Covered"
        print(markdown([f"`{way}`", "Precision", *interval, "Recall", *interval], *rows))


if __name__ == "__main__":
    main()
