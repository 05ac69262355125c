"""Scores a whole partition, or some of its identities, in parts. It needs the lists and the labels, and no Neo4j."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facegraph.clustering.base import Mask
from facegraph.clustering.calibration import Calibration
from facegraph.clustering.confidence import Surroundings
from facegraph.identities.edges import edge_marks, stored_edges
from facegraph.identities.groups import Numbers, packed
from facegraph.identities.review import best_questions, review_candidates
from facegraph.metrics import MEASURES
from facegraph.metrics.quality import identity_quality, inter_connectivity
from facegraph.neighbours import FaceGraph
from facegraph.parts import Bundle, Made, Workshop, blocks
from facegraph.services.scores.scoring import as_stored, face_confidence
from facegraph.store.nodes import Measured
from facegraph.store.vault import RUN_BUNDLES, Arrays
from facegraph.vectors import Labels

Rows = NDArray[np.int64]

EDGE_COLUMNS = ("faces", "marks", "counts", "target", "similarity", "rank", "used")


@dataclass(frozen=True)
class Brief:
    """What to score. The arrays have an entry for each face of the graph."""

    graph: FaceGraph
    labels: Labels  # the identities after decisions, or -1
    used: Mask  # the edges that the method accepted
    calibration: Calibration
    rows: Rows  # in the vault
    stored_k: int
    vouched: ArrayLike = ()  # rows
    photo: Labels | None = None
    marks: NDArray[np.int64] | None = None  # of the edges that are stored, which are left out if they stay the same
    wanted: Mask | None = None  # the faces of some whole identities, if not all


@dataclass(frozen=True)
class Scored:
    """Each of the `parts` has, identity by identity:

    - `labels` and `sizes` of its identities, and a column for each of MEASURES;
    - `rows` and `confidence` of their faces;
    - EDGE_COLUMNS: the rows of the `faces` whose edges change, their `marks`, the `counts` of their edges, and those
      edges, each with the row of its `target` and a `rank` that is 0 for an extra one.
    """

    parts: list[Bundle]

    @classmethod
    def kept(cls, shop: Workshop, name: str) -> "Scored":
        return cls(shop.results(name, int(shop[name]["parts"][0])))

    @cached_property
    def _places(self) -> dict[int, tuple[int, int]]:
        listed = enumerate(part["labels"].tolist() for part in self.parts)
        return {label: (part, place) for part, labels in listed for place, label in enumerate(labels)}

    def measures(self, labels: Sequence[int]) -> dict[int, Measured]:
        """Of those of the labels that were scored."""
        found: dict[int, Measured] = {}
        known = np.array([(label, *self._places[label]) for label in labels if label in self._places]).reshape(-1, 3)
        for part in np.unique(known[:, 1]).tolist():
            own, _, places = known[known[:, 1] == part].T
            found.update(zip(own.tolist(), as_stored({m: self.parts[part][m][places] for m in MEASURES}), strict=True))
        return found

    def confidence(self, rows: int) -> NDArray[np.float64]:
        """By row, and NaN for a face that was not scored."""
        found = np.full(rows, np.nan)
        for part in self.parts:
            found[part["rows"]] = part["confidence"]
        return found

    def questions(self, labels: Numbers, *earlier: Arrays) -> Arrays:
        """The review queue. `labels` are by row, as are the ends of a question."""
        asked = [{name: part[f"question_{name}"] for name in RUN_BUNDLES["review"]} for part in self.parts]
        return best_questions([*asked, *earlier], labels)


def score_in_parts(shop: Workshop, name: str, brief: Callable[[], Brief]) -> Scored:
    """The workshop must have the lists as its bundle "graph"."""
    count = int(shop.once(name, lambda: _set_out(shop, brief()))["parts"][0])
    return Scored(shop.each(name, _score_part, count, name=name))


def _set_out(shop: Workshop, brief: Brief) -> Made:
    graph, labels = brief.graph, brief.labels
    wanted = np.flatnonzero(np.ones(graph.n, bool) if brief.wanted is None else brief.wanted)
    # A face with no identity has edges too, and can go into any part.
    units = np.where(labels[wanted] >= 0, labels[wanted], labels.max(initial=0) + 1 + np.arange(len(wanted)))
    lots = packed(np.bincount(units), len(wanted) // shop.parts(len(wanted)) + 1)[units]
    present, numbers = np.unique(lots, return_inverse=True)
    part = np.full(graph.n, -1, np.int32)
    part[wanted] = numbers
    arrays = {
        "parts": np.array([max(len(present), 1)]),
        "part": part,
        "labels": labels,
        "rows": brief.rows,
        "used": brief.used[:, : brief.stored_k],
        "vouched": np.asarray(brief.vouched, np.int64),
        "marks": np.full(graph.n, -1) if brief.marks is None else brief.marks,
        "inter": inter_connectivity(graph, labels),
        **Surroundings.of(graph)._asdict(),
        **({} if brief.photo is None else {"photo": brief.photo}),
    }
    return Bundle(arrays, calibration=brief.calibration.to_dict(), stored_k=brief.stored_k)


def _score_part(shop: Workshop, part: int, name: str) -> Made:
    told, lists = shop[name], shop["graph"]
    whole = FaceGraph(shop.vectors, lists["neighbours"], lists["similarities"])
    calibration, rows = Calibration.from_dict(told.documents["calibration"]), told["rows"]
    faces = np.flatnonzero(told["part"] == part)
    own = told["labels"][faces]
    identities, sizes = np.unique(own[own >= 0], return_counts=True)
    graph = _cut_out(whole, told["labels"], faces)
    labels = np.append(np.where(own >= 0, np.searchsorted(identities, own), -1), [len(identities), -1])

    around = Surroundings(np.append(told["listings"][faces], [0, 0]), told["mean"])
    confidence = face_confidence(graph, labels, calibration, np.append(rows[faces], [-1, -1]), told["vouched"], around)
    shop.progress("score", 1, 4)
    measures = identity_quality(graph, labels, calibration.strangers, np.append(told["inter"][identities], 0))
    shop.progress("score", 2, 4)
    # Neo4j writes edges about twice as fast when those of one transaction share their ends.
    order = np.argsort(np.where(own >= 0, own, len(rows) + own.max(initial=0)), kind="stable")
    edges = _edges(whole, graph, labels, faces, order, told)
    shop.progress("score", 3, 4)
    fitted = confidence[:-2].astype(np.float32)
    asked = review_candidates(whole, told["labels"], calibration, fitted, told.get("photo"), faces)
    asked |= {end: rows[asked[end].astype(np.int64)] for end in ("first", "second")}
    return {
        "labels": identities,
        "sizes": sizes,
        **{measure: values[:-1] for measure, values in measures.items()},
        "rows": rows[faces[order]],
        "confidence": confidence[order],
        **edges,
        **{f"question_{column}": values for column, values in asked.items()},
    }


def _cut_out(whole: FaceGraph, labels: Labels, faces: Rows) -> FaceGraph:
    """A graph of just these faces and two more: one for all that have another identity, one for all that have none."""
    count = len(faces)
    place = np.where(labels >= 0, np.int32(count), np.int32(count + 1))
    place[faces] = np.arange(count)
    graph = FaceGraph(
        np.zeros((count + 2, whole.vectors.shape[1]), np.float32),
        np.empty((count + 2, whole.k), np.int32),
        np.full((count + 2, whole.k), -1, np.float32),
    )
    graph.neighbours[count:] = [[count + 1], [count]]
    for block in blocks(count, whole.k + whole.vectors.shape[1]):
        graph.vectors[block] = whole.vectors[faces[block]]
        graph.neighbours[block] = place[whole.neighbours[faces[block]]]
        graph.similarities[block] = whole.similarities[faces[block]]
    return graph


def _edges(whole: FaceGraph, graph: FaceGraph, labels: Labels, faces: Rows, order: Rows, told: Bundle) -> Arrays:
    """EDGE_COLUMNS, with the faces in the given order."""
    used = np.pad(told["used"][faces], ((0, 2), (0, 0)))
    edges = stored_edges(graph, labels, used, told.documents["stored_k"])
    edges = {name: column[edges["source"] < len(faces)] for name, column in edges.items()}
    source, listed = edges["source"], edges["rank"] > 0
    edges["target"][~listed] = faces[edges["target"][~listed]]
    edges["target"][listed] = whole.neighbours[faces[source[listed]], edges["rank"][listed] - 1]
    marks = edge_marks(edges, told["rows"], len(faces))

    changed = order[(marks != told["marks"][faces])[order]]
    counts = np.bincount(source, minlength=len(faces))
    firsts, counts = (counts.cumsum() - counts)[changed], counts[changed]
    picked = np.repeat(firsts - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
    return {
        "faces": told["rows"][faces[changed]],
        "marks": marks[changed],
        "counts": counts.astype(np.int32),
        "target": told["rows"][edges["target"][picked]].astype(np.int32),
        **{name: edges[name][picked] for name in ("similarity", "rank", "used")},
    }
