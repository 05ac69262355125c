"""Scores of a clustering against true labels, all counted from one contingency table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facegraph.errors import InvalidInput
from facegraph.vectors import Labels

Unlabelled = Literal["count", "ignore"]
Names = ArrayLike | Sequence[object]


@dataclass(frozen=True)
class Table:
    """The cells of the contingency table that are not empty. Only labelled faces are in a cell."""

    cluster: Labels
    person: Labels
    count: NDArray[np.float64]
    cluster_sizes: NDArray[np.float64]  # unlabelled faces included
    labelled_sizes: NDArray[np.float64]
    person_sizes: NDArray[np.float64]

    @classmethod
    def of(cls, labels: Labels, truth: Labels) -> "Table":
        """Both are numbered from 0, and -1 in `truth` is unknown."""
        known = truth >= 0
        people = int(truth.max()) + 1
        cells, count = np.unique(labels[known] * people + truth[known], return_counts=True)
        sizes = np.bincount(labels).astype(float)
        labelled = np.bincount(labels[known], minlength=len(sizes)).astype(float)
        persons = np.bincount(truth[known]).astype(float)
        return cls(cells // people, cells % people, count.astype(float), sizes, labelled, persons)

    def right_pairs(self) -> NDArray[np.float64]:
        """For each cluster, its pairs that are one person."""
        return np.bincount(self.cluster, _pairs(self.count), len(self.cluster_sizes)).astype(float)

    def judged_pairs(self) -> NDArray[np.float64]:
        """For each cluster, its pairs with at least one labelled face."""
        return _pairs(self.cluster_sizes) - _pairs(self.cluster_sizes - self.labelled_sizes)


def evaluate(
    labels: Names, truth: Names, *, unlabelled: Unlabelled = "count", videos: Names | None = None
) -> dict[str, float]:
    """Every score, as `facegraph evaluate --help` defines them.

    Labels of any type will do. -1, None, NaN or "" means an unknown person in `truth`, a face in no cluster (scored as
    being alone) in `labels`, and a face from no video in `videos`.
    """
    if unlabelled not in ("count", "ignore"):
        raise InvalidInput(f"Unlabelled faces are treated by 'count' or 'ignore', but this is {unlabelled!r}.")
    clusters, people = apart(coded(labels)), coded(truth)
    clips = None if videos is None else apart(coded(videos))
    for name, given in (("true labels", people), ("videos", clips)):
        if given is not None and len(given) != len(clusters):
            raise InvalidInput(
                f"There are {len(clusters):,} faces but {len(given):,} {name}. "
                "Give one for each face, in the same order, with -1 where it is unknown."
            )
    known = people >= 0
    if not known.any():
        raise InvalidInput("No face has a true label, so there is nothing to score. Label at least one face.")

    scored = known if unlabelled == "ignore" else slice(None)
    table = Table.of(clusters[scored], people[scored])
    scores = _pairwise(table) | _bcubed(table) | {"nmi": _nmi(table)} | _identities(table)
    if clips is not None:
        scores |= _video_recalls(clusters[known], people[known], clips[known])
    counts = {"faces": len(clusters), "labelled_faces": known.sum(), "clusters": clusters.max() + 1}
    counts["people"] = len(table.person_sizes)
    return {name: float(value) for name, value in scores.items()} | {name: int(value) for name, value in counts.items()}


def overall(scores: dict[str, float]) -> float:
    """The one figure that tuning and comparing rank by."""
    return (scores["pairwise_f"] + scores["bcubed_f"]) / 2


def coded(values: Names) -> Labels:
    """Numbers from 0 for labels of any type, and -1 for a missing one."""
    # As objects, since numpy would turn a NaN among names into the name "nan".
    array = values if isinstance(values, np.ndarray) else np.asarray(values, dtype=object)
    if array.ndim != 1:
        raise InvalidInput(f"Labels are a flat list with one for each face, but these have the shape {array.shape}.")
    codes = np.full(len(array), -1, np.int64)
    if array.dtype.kind in "iuf":
        present = (array != -1) & (array == array)
        codes[present] = np.unique(array[present], return_inverse=True)[1]
        return codes

    import pandas as pd

    present = ~(pd.isna(array) | pd.Series(array, dtype=object).isin([-1, "-1", ""]).to_numpy())
    try:
        codes[present] = pd.factorize(array[present])[0]
    except TypeError as error:
        raise InvalidInput(f"A label is a number or a name, but these hold an {error}.") from error
    return codes


def apart(codes: Labels) -> Labels:
    """Give each -1 a number of its own."""
    missing = codes < 0
    return np.where(missing, codes.max(initial=-1) + np.cumsum(missing), codes)


def _pairs(sizes: NDArray[np.float64] | Labels) -> NDArray[np.float64]:
    return sizes * (sizes - 1.0) / 2


def _share(part: float, whole: float) -> float:
    """With nothing to get wrong, nothing is wrong."""
    return part / whole if whole else 1.0


def _with_f(name: str, precision: float, recall: float, suffix: str = "") -> dict[str, float]:
    f = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return {f"{name}_precision{suffix}": precision, f"{name}_recall{suffix}": recall, f"{name}_f{suffix}": f}


def _pairwise(table: Table) -> dict[str, float]:
    right = table.right_pairs().sum()
    precision = _share(right, table.judged_pairs().sum())
    return _with_f("pairwise", precision, _share(right, _pairs(table.person_sizes).sum()))


def _bcubed(table: Table) -> dict[str, float]:
    faces, squares = table.count.sum(), table.count**2
    precision = (squares / table.cluster_sizes[table.cluster]).sum() / faces
    return _with_f("bcubed", precision, (squares / table.person_sizes[table.person]).sum() / faces)


def _nmi(table: Table) -> float:
    faces = table.count.sum()

    def entropy(sizes: NDArray[np.float64]) -> float:
        shares = sizes[sizes > 0] / faces
        return float(-(shares * np.log(shares)).sum())

    clusters, people = entropy(table.labelled_sizes), entropy(table.person_sizes)
    if not (clusters and people):
        return float(clusters == people)
    return float(np.clip((clusters + people - entropy(table.count)) / np.sqrt(clusters * people), 0, 1))


def _identities(table: Table) -> dict[str, float]:
    clusters, people = np.count_nonzero(table.labelled_sizes), len(table.person_sizes)
    cluster_size, person_size = table.cluster_sizes[table.cluster], table.person_sizes[table.person]
    overlap = table.count / np.maximum(cluster_size, person_size)
    scores: dict[str, float] = {}
    for theta, suffix in ((0.5, ""), (0.9, "_90")):
        matches = np.count_nonzero(overlap > theta)
        scores |= _with_f("identity", matches / clusters, matches / people, suffix)
    strays = np.count_nonzero((cluster_size == 1) & (person_size > 1))
    return scores | {"identity_ratio": clusters / people, "singleton_ratio": strays / people}


def _video_recalls(clusters: Labels, people: Labels, videos: Labels) -> dict[str, float]:
    def pairs_sharing(*columns: Labels) -> float:
        return float(_pairs(np.unique(np.column_stack(columns), axis=0, return_counts=True)[1]).sum())

    found_within, true_within = pairs_sharing(people, videos, clusters), pairs_sharing(people, videos)
    found_across, true_across = pairs_sharing(people, clusters) - found_within, pairs_sharing(people) - true_within
    return {
        "recall_within_videos": _share(found_within, true_within),
        "recall_across_videos": _share(found_across, true_across),
    }
