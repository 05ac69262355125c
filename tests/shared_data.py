"""Reads the evaluation data that lies beside the checkout."""

import os
from pathlib import Path

import numpy as np
import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(relative):
    """A path under ../shared. Without it the test is skipped, or fails in CI."""
    path = SHARED / relative
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"The evaluation data ../shared/{relative} is absent.")
    return path


def labelled(name):
    """The raw embeddings and true labels of a set such as "lfw-dlib"."""
    return np.load(shared(f"faces/{name}.npy")), np.loadtxt(shared(f"faces/{name}.labels.txt"), dtype=np.int64)


def people(sizes, dimension=32, spread=0.08, seed=0):
    """Made-up faces of well-separated people, in order, with their labels."""
    rng = np.random.default_rng(seed)
    centres = rng.standard_normal((len(sizes), dimension))
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    noise = rng.standard_normal((len(truth), dimension)) * spread * (32 / dimension) ** 0.5
    return (centres[truth] + noise).astype(np.float32), truth


def lookalikes():
    """Two people of ten faces who stand side by side in ten photos, and then ten others. Gives vectors and media."""
    vectors, truth = labelled("lfw-dlib")
    chosen = [(2499, 10), (2649, 10), *((person, 5) for person in np.flatnonzero(np.bincount(truth) >= 5)[:10])]
    faces = np.concatenate([vectors[truth == person][:count] for person, count in chosen]).astype(np.float32)
    return faces, [f"{row % 10}.jpg" if row < 20 else f"other-{row}.jpg" for row in range(len(faces))]
