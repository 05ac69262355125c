"""dlib's ResNet-29 face recogniser, computed with NumPy.

dlib's wheels are built without BLAS, and take about ten times as long over the same weights for the same result.
"""

import re
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from facegraph.ingest.media.results import Embedding, Pixels

Tensor = NDArray[np.float32]  # (rows, columns, channels)
Convolution = tuple[Tensor, Tensor]  # weights (side, side, inputs, outputs), and biases

_MEAN_COLOUR = np.array([122.782, 117.001, 104.298], np.float32)
_STAGES = ((32, 3), (64, 4), (128, 3), (256, 3), (256, 1))  # channels and residual blocks


class ResNet:
    def __init__(self, path: Path) -> None:
        layers = iter(_parameters(path.read_bytes()))

        def convolution(side: int, outputs: int) -> Convolution:
            # The scale and shift that follow each convolution are folded into it.
            values, (scale, shift) = next(layers), next(layers).reshape(2, outputs)
            weights = values[:-outputs].reshape(outputs, -1, side, side).transpose(2, 3, 1, 0)
            return np.ascontiguousarray(weights * scale), values[-outputs:] * scale + shift

        self._stem = convolution(7, 32)
        self._blocks = [
            (2 if stage and not block else 1, convolution(3, channels), convolution(3, channels))
            for stage, (channels, blocks) in enumerate(_STAGES)
            for block in range(blocks)
        ]
        self._projection = next(layers).reshape(256, 128)

    def embed(self, chip: Pixels) -> Embedding:
        x = _convolve((chip - _MEAN_COLOUR) / 256, self._stem, stride=2).clip(0)
        x = _windows(x, 3, stride=2).max(axis=(2, 3))
        for stride, first, second in self._blocks:
            change = _convolve(_convolve(x, first, stride).clip(0), second, stride=1)
            x = _add(change, x if stride == 1 else _windows(x, 2, stride).mean(axis=(2, 3))).clip(0)
        return np.asarray(x.mean(axis=(0, 1)) @ self._projection)


def _parameters(data: bytes) -> list[Tensor]:
    """Each layer's values, from the input on. This reads the one file whose checksum is known, not any dlib network.

    A layer is its name, five integers (a version and a shape) and its floats. An integer is a count of bytes, then
    those bytes.
    """
    layers, at = [], 0
    name = re.compile(rb"\x05con_4|\x07affine_|\x04fc_2\x01\x80\x02\x00\x01")
    while found := name.search(data, at):
        at, integers = found.end(), []
        for _ in range(5):
            integers.append(int.from_bytes(data[at + 1 : at + 1 + data[at]], "little"))
            at += 1 + data[at]
        layers.append(np.frombuffer(data, "<f4", int(np.prod(integers[1:])), at))
        at += layers[-1].nbytes
    return layers


def _windows(x: Tensor, side: int, stride: int) -> Tensor:
    return sliding_window_view(x, (side, side), axis=(0, 1))[::stride, ::stride].transpose(0, 1, 3, 4, 2)


def _convolve(x: Tensor, convolution: Convolution, stride: int) -> Tensor:
    weights, biases = convolution
    if stride == 1:  # dlib pads only then
        x = np.pad(x, ((1, 1), (1, 1), (0, 0)))
    return np.tensordot(_windows(x, len(weights), stride), weights, axes=3) + biases


def _add(a: Tensor, b: Tensor) -> Tensor:
    """Where the shapes differ, dlib fills the smaller up with zeros."""
    total = np.zeros(np.maximum(a.shape, b.shape), np.float32)
    for term in (a, b):
        total[: term.shape[0], : term.shape[1], : term.shape[2]] += term
    return total
