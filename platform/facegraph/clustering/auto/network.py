"""A small trained network, kept as readable JSON."""

import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from facegraph.values import Document

WEIGHTS = Path(__file__).with_name("weights")


@dataclass(frozen=True)
class Network:
    """Dense layers with ReLU between them, which give one probability."""

    features: tuple[str, ...]
    layers: tuple[tuple[NDArray[np.float32], NDArray[np.float32]], ...]  # weights (inputs, outputs) and biases
    made: Document = field(default_factory=dict)  # the command, seed and data that gave the weights

    def __call__(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        for depth, (weights, biases) in enumerate(self.layers, 1):
            values = values @ weights
            values += biases
            if depth < len(self.layers):
                np.maximum(values, 0, out=values)
        return np.asarray(expit(values[:, 0]))

    def save(self, path: Path) -> None:
        def line(values: NDArray[np.float32]) -> str:
            return json.dumps([float(f"{value:.5g}") for value in values])

        layers = ",\n".join(
            '{"weights": [\n' + ",\n".join(map(line, weights)) + f'\n], "biases": {line(biases)}}}'
            for weights, biases in self.layers
        )
        head = f'"made": {json.dumps(self.made)},\n"features": {json.dumps(self.features)}'
        path.write_text(f'{{{head},\n"layers": [\n{layers}\n]}}\n', "utf-8")

    @classmethod
    def load(cls, path: Path) -> "Network":
        stored = json.loads(path.read_text("utf-8"))
        layers = [
            (np.array(one["weights"], np.float32), np.array(one["biases"], np.float32)) for one in stored["layers"]
        ]
        return cls(tuple(stored["features"]), tuple(layers), stored["made"])


@cache
def shipped(name: str) -> Network:
    """One of the networks that benchmarks/auto_train.py makes."""
    return Network.load(WEIGHTS / f"{name}.json")
