"""Checks SIMILAR_TO against the vectors and the identities."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from facegraph import store
from facegraph.identities.edges import edge_marks
from facegraph.identities.state import as_labels
from facegraph.services.checking.survey import Fault, Survey
from facegraph.services.membership import mark_stale
from facegraph.services.scores import DECIMALS, calibration_of, nearby_rows

_COSINE_TOLERANCE = 0.005
_EDGES_A_PRODUCT = 4096


def _edges(survey: Survey) -> Fault:
    """A run leaves on each face a mark that sums up its edges, so even a deleted edge shows."""
    edges, rows, faces = survey.edges, survey.rows, survey.faces
    source, target = edges["source"], edges["target"]
    wrong = (target < 0) | (target == source)
    # After a change of model the edges are the old model's until a run publishes, which also sets the calibration.
    if survey.collection.calibration:
        for start in range(0, len(edges), _EDGES_A_PRODUCT):
            part = slice(start, start + _EDGES_A_PRODUCT)
            cosines = np.einsum("ij,ij->i", survey.vectors[rows[source[part]]], survey.vectors[rows[target[part]]])
            wrong[part] |= ~(np.abs(cosines - edges["similarity"][part]) < _COSINE_TOLERANCE)
    pairs, counts = np.unique(source[target >= 0].astype(np.int64) << 32 | target[target >= 0], return_counts=True)
    marks = np.array([-1 if face.mark is None else face.mark for face in faces], np.int64)
    altered = (marks > 0) & (marks != edge_marks({name: edges[name] for name in edges.dtype.names or ()}, rows))
    altered[source[wrong | (marks[source] < 0)]] = True
    altered[pairs[counts > 1] >> 32] = True
    items = {at: faces[at].id for at in np.flatnonzero(altered).tolist()}
    return Fault("faces have wrong or missing SIMILAR_TO edges", items, lambda batch: _link_again(survey, batch))


def _link_again(survey: Survey, positions: list[int]) -> None:
    """As for a live face. Rescoring then connects each identity, and the next run has the last word."""
    collection, faces = survey.collection, survey.faces
    threshold = calibration_of(survey.deps, collection).threshold
    queries = survey.vectors[survey.rows[positions]]
    found, cosines = nearby_rows(survey.deps, collection, queries, collection.stored_k + 1)
    by_row = {face.row: face for face in faces}
    items = []
    for face, rows, values in zip((faces[at] for at in positions), found.tolist(), cosines.tolist(), strict=True):
        near = [
            (by_row[row], value) for row, value in zip(rows, values, strict=True) if row in by_row and row != face.row
        ]
        near = near[: collection.stored_k]
        used = [bool(face.identity) and other.identity == face.identity and value >= threshold for other, value in near]
        items.append((face.row, [other.row for other, _ in near], [round(value, DECIMALS) for _, value in near], used))
    store.checking.drop_edges_of_nodes(survey.tx, [faces[at].node for at in positions])
    store.live.link_faces(survey.tx, survey.name, items)
    mark_stale(survey.deps, survey.tx, collection, sorted({id_ for at in positions if (id_ := faces[at].identity)}))


def _used_edges(survey: Survey) -> Fault:
    """They stay inside an identity and connect it, unless it is stale, in which case that is on its way."""
    faces, edges = survey.faces, survey.edges
    labels = as_labels([face.identity for face in faces])
    used = edges[edges["used"] & (edges["target"] >= 0)]
    inside = labels[used["source"]] == labels[used["target"]]
    links = coo_array((inside[inside], (used["source"][inside], used["target"][inside])), shape=(len(faces),) * 2)
    parts = connected_components(links, directed=False)[1]
    part_of_label = dict(zip(labels.tolist(), parts.tolist(), strict=True))
    apart = np.flatnonzero(parts != [part_of_label[label] for label in labels.tolist()])
    ids = {faces[at].identity for at in (*apart.tolist(), *used["source"][~inside].tolist())}
    items = {id_: id_ for id_, identity in survey.identities.items() if id_ in ids and not identity.stale}

    def mend(batch: list[str]) -> None:
        mark_stale(survey.deps, survey.tx, survey.collection, batch)

    return Fault("identities are not exactly what their used edges connect", items, mend)


EDGE_CHECKS = (_edges, _used_edges)
