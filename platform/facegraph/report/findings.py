"""What the report is given, and the tables that it makes of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.calibration import Calibration
from facegraph.metrics import is_judged
from facegraph.metrics.quality import Measures
from facegraph.metrics.scores import Table, apart
from facegraph.neighbours import FaceGraph
from facegraph.vectors import Labels

ROWS = 10

_SIZE_BINS = (1, 2, 3, 5, 10, 20, 50, 100, 1000)

Row = dict[str, object]
Rows = list[Row]


@dataclass(frozen=True)
class Judged:
    truth: Labels  # -1 where unknown
    scores: dict[str, float]
    curve_method: str
    curve: dict[float, dict[str, float]]  # that method's scores at each threshold


@dataclass(frozen=True)
class Findings:
    title: str
    how: str
    face_ids: Sequence[str]
    graph: FaceGraph
    labels: Labels  # -1 for a face in no identity
    names: Sequence[str]  # for each label
    measures: Measures
    threshold: float | None
    calibration: Calibration
    warnings: list[str]
    judged: Judged | None = None

    @cached_property
    def sizes(self) -> Labels:
        return np.bincount(self.labels[self.labels >= 0])


def size_ranges(sizes: Labels) -> Rows:
    """How many identities there are of each range of sizes, and how many faces they hold."""
    starts = [start for start in _SIZE_BINS if start <= sizes.max()]
    rows: Rows = []
    for first, end in zip(starts, [*starts[1:], sizes.max() + 1], strict=True):
        within = sizes[(sizes >= first) & (sizes < end)]
        name = f"{first:,}" if end == first + 1 else f"{first:,}–{end - 1:,}"
        rows.append({"name": name, "identities": len(within), "faces": int(within.sum())})
    return rows


def best_and_worst(findings: Findings) -> tuple[Rows, Rows]:
    """Among the identities with enough distinct faces to be judged. None is in both."""
    quality = findings.measures["quality"]
    ranked = [label for label in np.argsort(-quality, kind="stable").tolist() if is_judged(quality[label])]
    best = ranked[: min(ROWS, (len(ranked) + 1) // 2)]
    worst = ranked[len(best) :][::-1][:ROWS]
    return [_identity(findings, label) for label in best], [_identity(findings, label) for label in worst]


def _identity(findings: Findings, label: int) -> Row:
    members = np.flatnonzero(findings.labels == label)
    vectors = np.asarray(findings.graph.vectors[members])
    row: Row = {name: values[label] for name, values in findings.measures.items()}
    row |= {"name": findings.names[label], "size": len(members)}
    row["odd_face"] = findings.face_ids[members[(vectors @ vectors.sum(axis=0)).argmin()]]
    if findings.judged:
        people = findings.judged.truth[members]
        row["people"] = len(np.unique(people[people >= 0]))
    return row


def splits_and_merges(findings: Findings, truth: Labels) -> tuple[Rows, Rows]:
    """The people who lose most pairs, and the identities that make most wrong ones, among the labelled faces."""
    table = Table.of(apart(findings.labels), truth)
    splits = [
        {"face": findings.face_ids[int(np.argmax(truth == person))], **row}
        for person, row in _most_divided(table.person, table.count)
    ]
    merges = [{"name": findings.names[label], **row} for label, row in _most_divided(table.cluster, table.count)]
    return splits, merges


def _most_divided(wholes: Labels, counts: NDArray[np.float64]) -> list[tuple[int, Row]]:
    pairs = (np.bincount(wholes, counts) ** 2 - np.bincount(wholes, counts**2)) / 2
    found: list[tuple[int, Row]] = []
    for whole in np.argsort(-pairs, kind="stable")[: min(ROWS, np.count_nonzero(pairs))].tolist():
        parts = sorted(map(int, counts[wholes == whole]), reverse=True)
        found.append((whole, {"size": sum(parts), "parts": parts, "pairs": int(pairs[whole])}))
    return found
