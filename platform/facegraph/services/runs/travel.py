"""Adds to a run's review queue the faces of one identity that are too far apart for the time between."""

import numpy as np

from facegraph import store
from facegraph.identities.journeys import impossible_pairs
from facegraph.identities.review import KINDS, MAX_ITEMS
from facegraph.parts import Array, Made
from facegraph.services.runs.workshop import RunWorkshop

TRAVEL = KINDS.index("travel")
_MEDIA_A_READ = 25_000


def with_travel(shop: RunWorkshop, questions: Made, identity: Array) -> Made:
    """`identity` is by row, with -1 for none."""
    rows, stops = _stops(shop, len(identity))
    first, second = (rows[end] for end in impossible_pairs(identity[rows].astype(np.int64), stops))
    if not len(first):
        return questions
    vectors = shop.folder.vectors(len(identity))
    added = {
        "first": first,
        "second": second,
        "kind": np.full(len(first), TRAVEL),
        "similarity": np.einsum("ij,ij->i", vectors[first], vectors[second]).clip(-1, 1),
        "priority": np.bincount(identity + 1)[identity[first] + 1] / 2,  # if it is two people, up to half will move
    }
    both = {name: np.concatenate([added[name].astype(column.dtype), column]) for name, column in questions.items()}
    order = np.argsort(-both["priority"], kind="stable")[:MAX_ITEMS]
    return {name: column[order] for name, column in both.items()}


def _stops(shop: RunWorkshop, known: int) -> tuple[Array, Array]:
    rows, stops = [np.zeros(0, np.int64)], [np.zeros((0, 5))]
    after: str | None = ""
    while after is not None:
        with shop.deps.graph.read() as tx:
            after, faces, found = store.runs.stops(tx, shop.collection.name, after, _MEDIA_A_READ)
        rows.append(np.array([row for some in faces for row in some], np.int64))
        stops.append(np.repeat(np.reshape(found, (-1, 5)), np.array([len(some) for some in faces], int), axis=0))
    seen = np.concatenate(rows)
    return seen[seen < known], np.concatenate(stops)[seen < known]
