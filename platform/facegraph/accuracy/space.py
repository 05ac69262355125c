"""A collection's own axes, on which faces are compared with less regard to what many of them share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from facegraph.vectors import Labels, Vectors

Rows = NDArray[np.int64]

_AXES = 128
_WIDEST = 512  # wider vectors are first projected at random, since the axes cost the cube of this
_SAMPLE, _SAMPLE_FOR_STRANGERS = 2000, 400
_DAMPING = 3  # with few people, the widest axes are the ones that tell them apart, so they are only narrowed a little
_MEMBERS = 32  # that stand for a cluster
_CLUSTERS_A_BLOCK = 512


@dataclass(frozen=True)
class Space:
    mean: Vectors
    axes: Vectors  # (dimension, at most _AXES)
    unit: float  # the usual cosine distance between strangers
    spread: float  # its deviation, in units

    @classmethod
    def of(cls, vectors: Vectors, rows: Rows, rng: np.random.Generator) -> "Space":
        sample = np.asarray(vectors[np.sort(rng.choice(rows, min(len(rows), _SAMPLE), replace=False))])
        mean, dimension = sample.mean(axis=0), sample.shape[1]
        narrow = None if dimension <= _WIDEST else rng.standard_normal((dimension, _WIDEST), np.float32)
        centred = sample - mean if narrow is None else (sample - mean) @ narrow
        variances, axes = np.linalg.eigh(centred.T @ centred / len(sample))
        variances, axes = variances[-_AXES:].clip(min=0), axes[:, -_AXES:]
        axes = axes / np.sqrt(variances + _DAMPING * variances.sum() / _AXES * (1 + 2 * _AXES / len(rows)) + 1e-12)

        few = sample[rng.permutation(len(sample))[:_SAMPLE_FOR_STRANGERS]]
        gaps = (1 - few @ few.T)[np.tri(len(few), k=-1, dtype=bool)].clip(min=0)
        far = gaps[gaps >= 0.55 * np.quantile(gaps, 0.98)]  # in an album, most pairs are one person
        unit = max(float(np.median(far)), 1e-3)
        return cls(mean, (axes if narrow is None else narrow @ axes).astype(np.float32), unit, float(far.std()) / unit)

    def place(self, vectors: Vectors) -> Vectors:
        return unit_length((vectors - self.mean) @ self.axes)


@dataclass(frozen=True)
class Members:
    """The faces of each cluster, in a random order."""

    labels: Labels  # for each row, from 0 with no gaps, or -1
    rows: Rows
    starts: Rows
    sizes: Rows

    @classmethod
    def of(cls, labels: NDArray[np.integer], rng: np.random.Generator) -> "Members":
        sizes = np.bincount(labels + 1)[1:]
        numbers, sizes = np.append(np.cumsum(sizes > 0) - 1, -1)[labels], sizes[sizes > 0]
        keys = np.flatnonzero(labels >= 0)
        # One sort of plain numbers is several times as quick as an argsort.
        keys |= numbers[keys] << 36 | rng.integers(256, size=len(keys)) << 28
        keys.sort()
        return cls(numbers, keys & (2**28 - 1), np.cumsum(sizes) - sizes, sizes)

    def of_cluster(self, cluster: int) -> Rows:
        return self.rows[self.starts[cluster] : self.starts[cluster] + self.sizes[cluster]]

    def counted(self, clusters: Rows) -> Rows:
        """How many members make each one's centre."""
        return np.minimum(self.sizes[clusters], _MEMBERS)

    def centres(self, vectors: Vectors, clusters: Rows, space: Space | None = None) -> Vectors:
        """The mean of some members of each cluster, as they are or in a space."""
        counts = self.counted(clusters)
        found = np.empty((len(clusters), (space.axes if space else vectors).shape[1]), np.float32)
        for start in range(0, len(clusters), _CLUSTERS_A_BLOCK):
            block = slice(start, start + _CLUSTERS_A_BLOCK)
            ends = np.append(0, counts[block].cumsum())
            places = np.arange(ends[-1])
            faces = vectors[self.rows[places + np.repeat(self.starts[clusters[block]] - ends[:-1], counts[block])]]
            means = csr_array((np.repeat(1 / counts[block], counts[block]).astype(np.float32), places, ends))
            found[block] = means @ (space.place(faces) if space else faces)
        return found


def unit_length(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9))
