"""Turns a spot check's answers into precision and recall, each with a 90% interval."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, expit, logit

from facegraph.accuracy.weights import Floats

LEVEL = 0.9
BANDS = 17
TOGETHER = -1
"""In place of a band, for a pair that shares an identity."""

_TAILS = np.array([1 - LEVEL, 1 + LEVEL]) / 2
_DRAWS = 4000
# The prior, which was chosen for its coverage on the labelled files. The bands' true log odds may lie off the expected:
# all by one shift, by more for each step under even odds, and each by itself.
_SHIFT, _TILT, _MOST_STEPS, _WOBBLE = 0.7, 0.2, 8, 0.5
_HIDDEN, _HIDDEN_SPREAD = 0.4, 1.1  # the median of a log-normal share of the expected misses, and its deviation
_BELOW = 2


@dataclass(frozen=True)
class Frame:
    """The pairs that some were drawn from."""

    together: float  # how many share an identity
    apart: list[float]  # how many of the others are in each band
    expected: list[float]  # and how many of those are expected to be one person


@dataclass(frozen=True)
class Figure:
    value: float
    low: float
    high: float


def figures(frame: Frame, answers: Iterable[tuple[int, int, bool]]) -> tuple[Figure | None, Figure | None]:
    """Precision and recall. An answer is a pair's band, the times that it was drawn, and whether it is one person.

    A figure is None until each kind of pair that it needs has an answer.
    """
    asked, same = np.zeros((2, BANDS + 1))
    for band, times, one_person in answers:
        asked[band] += times
        same[band] += times * one_person
    yes, no = same[TOGETHER], asked[TOGETHER] - same[TOGETHER]
    if not yes + no:
        return None, Figure(0.0, 0.0, 0.0) if same.any() and not frame.together else None
    # Clopper and Pearson's interval, which assumes nothing.
    low, high = betaincinv([max(yes, 1), yes + 1], [no + 1, max(no, 1)], _TAILS)
    precision = _rounded(yes / (yes + no), low if yes else 0, high if no else 1)
    if not any(frame.apart):
        return precision, Figure(1.0, 1.0, 1.0)
    if not asked[:BANDS].any():
        return precision, None

    rng = np.random.default_rng(0)
    missed, weights = _missed(frame, asked[:BANDS], same[:BANDS], rng)
    right = frame.together * rng.beta(yes + 0.5, no + 0.5, _DRAWS)

    def recall(share: float, bands: slice = slice(None)) -> float:
        draws = right / (right + missed[:, bands].sum(axis=1))
        return float(np.quantile(draws, share, weights=weights, method="inverted_cdf"))

    # Well under the last band in which an answer found a miss there may be none at all, which no log odds can say.
    found = np.flatnonzero(same[:BANDS])
    seen = slice(max(found[0] - _BELOW, 0) if len(found) else BANDS, None)
    return precision, _rounded(recall(0.5), recall(_TAILS[0]), recall(_TAILS[1], seen))


def _rounded(value: float, low: float, high: float) -> Figure:
    """The ends go outwards."""
    return Figure(round(float(value), 3), float(np.floor(low * 1000) / 1000), float(np.ceil(high * 1000) / 1000))


def _missed(frame: Frame, asked: Floats, same: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Weighted draws from the posterior of how many pairs in each band are wrongly apart.

    No hundred answers can reach the millions of unlikely pairs, so the bands are tied by a Gaussian prior.
    """
    bands = np.flatnonzero(frame.apart)
    pairs, expected, asked, same = (np.asarray(one)[bands] for one in (frame.apart, frame.expected, asked, same))
    start = logit(expected / pairs)
    out = np.minimum(start, 0).clip(min=-_MOST_STEPS)
    prior = np.linalg.inv(_SHIFT**2 + _TILT**2 * np.outer(out, out) + _WOBBLE**2 * 0.6 ** abs(bands - bands[:, None]))

    peak = start
    for _ in range(100):
        chance = expit(peak)
        curvature = prior + np.diag(asked * chance * (1 - chance))
        step = np.linalg.solve(curvature, same - asked * chance - prior @ (peak - start))
        if (longest := abs(step).max()) < 1e-4:
            break
        peak = peak + step / max(longest, 1)
    noise = rng.standard_normal((_DRAWS, len(bands)))
    draws = peak + noise @ np.linalg.cholesky(np.linalg.inv(curvature)).T
    chances = expit(draws)
    # Some faces are too poor to be like their own person at all. Their pairs lie evenly among all the others.
    hidden = expected.sum() * rng.lognormal(np.log(_HIDDEN), _HIDDEN_SPREAD, _DRAWS)
    floor = np.minimum(hidden / pairs.sum(), 0.5)[:, None]
    chances = (chances + floor * (1 - chances)).clip(1e-12, 1 - 1e-12)
    off = draws - start
    weights = np.log(chances) @ same + np.log1p(-chances) @ (asked - same)
    weights += (np.square(noise).sum(axis=1) - ((off @ prior) * off).sum(axis=1)) / 2
    missed = np.zeros((_DRAWS, BANDS))
    missed[:, bands] = chances * pairs
    return missed, np.exp(weights - weights.max())
