"""The scale benchmark's inputs, and the scores that every contestant gets from the same code."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SHARED = Path(__file__).resolve().parents[2] / "shared"
K = 50
SAMPLE = 2000

# name: the real faces, and how many synthetic ones are added
SETS = {
    "arc13k": ("lfw-arc", 0),
    "arc100k": ("lfw-arc", 100_000),
    "arc200k": ("lfw-arc", 200_000),
    "arc1m": ("lfw-arc", 1_000_000),
    "dlib13k": ("lfw-dlib", 0),
    "dlib200k": ("lfw-dlib", 200_000),
}
# The best for Infomap on the real faces, given their labels. The peers are told it, and facegraph is not.
THRESHOLDS = {"lfw-arc": 0.52, "lfw-dlib": 0.95}


@dataclass(frozen=True)
class Crowd:
    name: str
    folder: Path

    def path(self, suffix):
        source, added = SETS[self.name]
        return self.folder / f"{self.name}.{suffix}" if added else SHARED / "faces" / f"{source}.{suffix}"

    @property
    def threshold(self):
        return THRESHOLDS[SETS[self.name][0]]

    @property
    def truth_file(self):
        return self.folder / f"{self.name}.neighbours.npz"

    def vectors(self):
        if SETS[self.name][1]:
            return np.load(self.path("npy"), mmap_mode="r")
        vectors = np.load(self.path("npy")).astype(np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def prepare(self):
        source, added = SETS[self.name]
        if added and not self.path("real.txt").exists():
            tool, target = SHARED / "tools" / "make_crowd.py", self.folder / self.name
            subprocess.run([sys.executable, tool, SHARED / "faces" / source, str(added), target], check=True)

    def truth(self):
        """A sample of faces, which is not the one that facegraph checks itself on, and their true neighbours."""
        if not self.truth_file.exists():
            vectors = self.vectors()
            faces = np.sort(np.random.default_rng(7).choice(len(vectors), SAMPLE, replace=False))
            neighbours, similarities = np.empty((SAMPLE, K), np.int64), np.empty((SAMPLE, K), np.float32)
            for some in np.array_split(np.arange(SAMPLE), 10):
                for at, scores in zip(some, vectors[faces[some]] @ vectors.T, strict=True):
                    scores[faces[at]] = -np.inf
                    neighbours[at] = np.argpartition(scores, -K)[-K:]
                    similarities[at] = scores[neighbours[at]]
            np.savez(self.truth_file, faces=faces, neighbours=neighbours, similarities=similarities)
        return dict(np.load(self.truth_file))

    def recalls(self, lists):
        """Scores the neighbour lists of the sample's faces."""
        truth = self.truth()
        found = (truth["neighbours"][:, :, None] == lists[:, None, :]).any(axis=2)
        matches = truth["similarities"] >= self.threshold
        rare = matches & (matches.sum(axis=1, keepdims=True) < 10)
        return {"recall": found[matches].mean(), "rare_recall": found[rare].mean(), "plain_recall": found.mean()}

    def scores(self, labels):
        from facegraph.metrics.scores import evaluate

        everyone = evaluate(labels, np.loadtxt(self.path("labels.txt"), np.int64))
        real = evaluate(labels, np.loadtxt(self.path("real.txt"), np.int64)) if SETS[self.name][1] else everyone
        return {"f": everyone["pairwise_f"], "bcubed": everyone["bcubed_f"], "real_f": real["pairwise_f"]}
