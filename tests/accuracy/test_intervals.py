import numpy as np
import pytest

from facegraph.accuracy.intervals import BANDS, TOGETHER, Figure, Frame, figures
from facegraph.accuracy.pairs import Pool
from facegraph.vectors import unit_rows
from shared_data import people


def true_figures(labels, truth, inside):
    counted = np.triu(inside[:, None] | inside, 1)
    together, same = (counted & (one[:, None] == one) for one in (labels, truth))
    return (together & same).sum() / np.array([together.sum(), same.sum()])


def check(pool, truth, group, rng):
    frame, pairs = pool.draw(group, 100, rng)
    return figures(frame, [(pair.band, pair.times, truth[pair.rows[0]] == truth[pair.rows[1]]) for pair in pairs])


@pytest.mark.parametrize(("file", "group"), [("cfp-dlib", 0), ("yale-arc", 0), ("orl-dlib", 0), ("cfp-arc", 1)])
def test_the_intervals_cover_the_truth(real, file, group):
    """benchmarks/accuracy_spot_check.py does this for every file. The group 1 is the third with the weakest matches."""
    case, rng = real(file), np.random.default_rng(0)
    nearest = case.graph.similarities[:, 0]
    groups = (nearest < np.quantile(nearest, 0.33)) * group
    pool = Pool(case.graph.vectors, case.labels, groups, None, rng)
    ends = np.array([[(one.low, one.high) for one in check(pool, case.truth, group, rng)] for _ in range(60)])
    true = true_figures(case.labels, case.truth, groups == group)
    assert (((ends[..., 0] <= true) & (true <= ends[..., 1])).mean(axis=0) >= 0.85).all()
    assert (np.median(np.ptp(ends, axis=2), axis=0) < [0.3, 0.75]).all()


def test_a_group_gets_its_own_pairs_and_figures():
    vectors, truth = people([10] * 20, dimension=64)
    groups, labels, rng = truth // 10, truth.copy(), np.random.default_rng(0)
    labels[100:] = 10 + truth[100:] // 2 * 2 + np.arange(100) % 2  # each identity has half of two people
    labels[0] = groups[0] = -1
    pool = Pool(unit_rows(vectors, truth), labels, groups, None, rng)
    frame, pairs = pool.draw(1, 100, rng)
    assert frame.together == 10 * 45 and sum(pair.times for pair in pairs) == 100
    assert all(0 < pair.rows[0] < pair.rows[1] and pair.rows[1] >= 100 for pair in pairs)
    assert all((labels[pair.rows[0]] == labels[pair.rows[1]]) == (pair.band == TOGETHER) for pair in pairs)
    good, bad = check(pool, truth, 0, rng), check(pool, truth, 1, rng)
    assert good[0].low > bad[0].high and good[1].value > bad[1].high  # the truth is 1 and 0.44, for both figures


def test_a_figure_waits_for_the_answers_that_it_needs():
    frame = Frame(100, [50.0] * BANDS, [5.0] * BANDS)
    assert figures(frame, []) == figures(frame, [(3, 1, False)]) == (None, None)
    # The ends are those of tables of the exact binomial interval.
    assert figures(frame, [(TOGETHER, 8, True), (TOGETHER, 2, False)]) == (Figure(0.8, 0.493, 0.964), None)
    assert figures(Frame(100, [0.0] * BANDS, [0.0] * BANDS), [(TOGETHER, 1, True)])[1] == Figure(1, 1, 1)
    assert figures(Frame(0, frame.apart, frame.expected), [(3, 1, True)]) == (None, Figure(0, 0, 0))
