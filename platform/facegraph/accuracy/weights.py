"""The estimate's two logistic curves, and what they were checked on. benchmarks/accuracy_fit.py writes the file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

FILE = Path(__file__).with_name("weights.json")

Floats = NDArray[np.floating]
Features = Mapping[str, Floats | float]


@dataclass(frozen=True)
class Curve:
    bias: float
    terms: Mapping[str, tuple[float, float, float]]  # a feature's weight, and the least and most that was seen of it

    def __call__(self, features: Features) -> Floats:
        terms = (weight * np.clip(features[name], low, high) for name, (weight, low, high) in self.terms.items())
        return np.asarray(expit(self.bias + sum(terms)))


@dataclass(frozen=True)
class Weights:
    purity: Curve
    straying: Curve
    errors: Mapping[str, float]  # the mean error of precision and of recall, on sets that the fit had not seen
    checked: Mapping[str, tuple[float, float]]  # the range of each of a collection's traits


@cache
def shipped() -> Weights:
    stored = json.loads(FILE.read_text("utf-8"))
    return Weights(Curve(**stored["purity"]), Curve(**stored["straying"]), stored["errors"], stored["checked"])
