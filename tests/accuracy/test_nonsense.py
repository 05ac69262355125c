import numpy as np
import pytest

import facegraph
from facegraph.clustering.registry import METHODS
from shared_data import people

pytestmark = pytest.mark.usefixtures("compiled_methods")

VECTORS, _ = people([5] * 10, dimension=64)
SETTINGS = {"k-means": {"clusters": 10}, "spectral": {"clusters": 10}}


def said(method, vectors=VECTORS, **options):
    return " ".join(facegraph.cluster(vectors, method, **SETTINGS.get(method, {}) | options).warnings)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_warns_when_almost_no_edge_passed(method):
    warning = said(method, threshold=0.995)
    assert "Nearly all faces are alone (50 of 50), because almost no edge passed the threshold 0.995" in warning
    assert "give a lower --threshold (half of the faces have a neighbour at 0.8" in warning


@pytest.mark.parametrize(
    ("method", "options", "remedy"),
    [
        ("components", {"threshold": -0.5}, "give a --threshold over -0.5"),
        ("k-means", {"clusters": 1}, "tighten the method's --set clusters"),
    ],
)
def test_one_identity_gets_the_remedy_for_what_was_chosen(method, options, remedy):
    warning = said(method, **options)
    assert "Nearly all faces are in one identity (50 of 50)" in warning and remedy in warning


def test_noise_is_warned_of_and_sense_is_not():
    assert "embeddings" in said("auto", np.random.default_rng(0).normal(size=(100, 256)))
    assert [said("auto"), said("infomap"), said("components", threshold=0.6)] == [""] * 3
