"""Merges that are refused or allowed whatever the network says. It judges poorly where there are no rivals."""

import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.auto.features import FEATURES
from facegraph.clustering.auto.scale import usual_distance

_LEAST_USUAL = 0.35
# How far past a person's usual end the closest pair may lie. The more clusters, the nearer the nearest stranger.
_CLUSTERS, _REACH = (8, 25, 1000, 5000), (1.35, 1.2, 1.2, 0.95)
_TYPICAL = 1.3
_ESTABLISHED = 8  # faces
_BURST = 0.18  # the mean distance within a cluster, up to which it may be one occasion and not a whole person
_APART, _UNRELATED = 0.2, 0.1
_OUTBID = 0.05
# The training collections end near the first number of faces. A larger one holds more look-alikes of everyone.
_FACES, _ODDS = (20_000, 200_000), (1, 0.4)


def within_limits(merges: NDArray[np.float32]) -> NDArray[np.bool_]:
    """For rows of FEATURES."""
    of = dict(zip(FEATURES, merges.T, strict=True))
    usual = np.maximum(usual_distance(of["stranger_spread"]), of["usual_inner_distance"]).clip(min=_LEAST_USUAL)
    near = of["closest_pair"] <= np.interp(of["log_clusters"], np.log(_CLUSTERS), _REACH) * usual
    # Two varied samples of one person have nearly the same centre.
    two_people = (
        (of["smaller_log_size"] > np.log(_ESTABLISHED - 0.5))
        & (np.minimum(of["smaller_inner_distance"], of["larger_inner_distance"]) > _BURST)
        & (of["centre_distance"] > _APART)
        & (of["whitened_cosine"] < _UNRELATED)
    )
    # In a heap of profiles or dark faces, every piece has many others around it, and some of those are nearer.
    in_a_heap = (of["distance"] >= of["smaller_last_listed_face"]) & (
        np.maximum(of["smaller_lead_over_rival"], of["larger_lead_over_rival"]) <= -_OUTBID
    )
    return np.asarray(near & ~two_people & ~in_a_heap)


def in_a_crowd(scores: NDArray[np.float32], faces: int) -> NDArray[np.float32]:
    """The scores, with their odds lowered for a collection larger than any that the network has seen."""
    if faces <= _FACES[0]:
        return scores
    lowered = scores * np.float32(np.interp(np.log(faces), np.log(_FACES), _ODDS))
    return np.asarray(lowered / (lowered + 1 - scores))


def typical_of_model(merges: NDArray[np.float32]) -> NDArray[np.bool_]:
    """The merges that a known model's scale vouches for. Only among a handful is a look-alike that near unlikely."""
    of = dict(zip(FEATURES, merges.T, strict=True))
    return np.asarray(of["distance"] <= _TYPICAL * usual_distance(of["stranger_spread"]))
