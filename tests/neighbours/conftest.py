import numpy as np
import pytest

from facegraph.neighbours import plan
from facegraph.vectors import unit_rows
from shared_data import people


@pytest.fixture
def approximate(monkeypatch):
    """Makes a few thousand faces take the path of a million."""
    monkeypatch.setattr(plan, "EXACT_LIMIT", 500)
    monkeypatch.setattr(plan, "_LEAST_FAR_CANDIDATES", 300)


@pytest.fixture(scope="session")
def crowd():
    """6,000 shuffled faces of people seen from once to 150 times."""
    vectors, _ = people([150] * 10 + [30] * 50 + [5] * 300 + [2] * 400 + [1] * 700, dimension=96, spread=0.1)
    vectors = unit_rows(np.random.default_rng(0).permutation(vectors))
    vectors.flags.writeable = False
    return vectors
