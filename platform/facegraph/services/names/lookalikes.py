"""Finds named faces that look more like another named person than like their own."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_array

from facegraph import neighbours, store
from facegraph.identities.known_names import person_key
from facegraph.identities.state import as_labels
from facegraph.progress import Progress
from facegraph.services.core import Deps, get_collection
from facegraph.services.names.claims import Claim
from facegraph.services.names.report import Findings
from facegraph.services.scores import calibration_of
from facegraph.store import Collection

_NEAREST = 10


def named_rows(deps: Deps, name: str) -> tuple[Collection, dict[str, list[int]]]:
    """The rows of the faces that stand for each name, and the collection as it was just after."""
    spellings: dict[str, str] = {}
    people: dict[str, list[int]] = defaultdict(list)
    with deps.graph.read() as tx:
        for person, rows in store.names.named_anchors(tx, name):
            people[spellings.setdefault(person_key(person), person)] += sorted(rows)
        return get_collection(tx, name), dict(people)


def list_lookalikes(deps: Deps, name: str, claims: Mapping[int, Claim], findings: Findings, progress: Progress) -> None:
    """Such a face keeps its name, since twins exist. A weak face is left out, as blur makes strangers alike."""
    collection, people = named_rows(deps, name)
    owners = {
        row: person for person, rows in people.items() for row in rows if not (row in claims and claims[row][0].weak)
    }
    labels, names, rows = as_labels(owners.values()), list(dict.fromkeys(owners.values())), list(owners)
    if len(names) < 2:
        return
    vectors, match = deps.folder(collection).vectors(collection.rows)[rows], calibration_of(deps, collection).match
    graph = neighbours.find_neighbours(vectors, _NEAREST, lambda _, done, total: progress("compare names", done, total))
    sizes = np.bincount(labels)
    sums = csr_array((np.ones(len(rows), np.float32), (labels, np.arange(len(rows))))) @ vectors

    rivals = (labels[graph.neighbours] != labels[:, None]) & (graph.similarities >= match)
    for face in np.flatnonzero(rivals.any(axis=1)).tolist():
        own, others = labels[face], np.unique(labels[graph.neighbours[face, rivals[face]]])
        # Or one misnamed face would cast doubt on all the faces of the person whom it shows.
        others = others[sizes[others] >= min(sizes[own], 2)]
        theirs = sums[others] @ vectors[face] / sizes[others]
        ours = (sums[own] @ vectors[face] - 1) / (sizes[own] - 1) if sizes[own] > 1 else -1
        if rows[face] in claims and theirs.max(initial=-1) > ours:
            said = f"A face that is named “{names[own]}” looks like “{names[others[theirs.argmax()]]}”"
            findings.contradict(said, claims[rows[face]][0])
