"""Reads what is stored of every face into a few numbers for each, in parts.

It takes no lock. Whatever changes meanwhile is in the change feed, and is planned again when it is published.
"""

from collections import defaultdict
from dataclasses import dataclass
from enum import IntEnum
from itertools import count

import numpy as np
from numpy.typing import NDArray

from facegraph import store
from facegraph.identities.groups import Numbers
from facegraph.parts import Array, Made, span
from facegraph.services.runs.workshop import RunWorkshop
from facegraph.store.collection import ROWS_A_READ
from facegraph.store.jobs import Basis

ABSENT = -2


class Tie(IntEnum):
    """What an id is to a face, if not its identity."""

    CLUSTER = 0
    ANCHOR = 1
    FORMER = 2


@dataclass(frozen=True)
class Survey:
    ids: NDArray[np.bytes_]  # sorted; the other arrays give an id by its place here

    # By row, with -1 for none.
    identity: NDArray[np.int32]  # ABSENT if there is no such face
    earlier: NDArray[np.int32]  # the identity that a rollback goes back to
    marks: NDArray[np.int64]
    confidence: NDArray[np.float64]
    quality: NDArray[np.float64]

    # The face at the row `tied` has the id `ties` in one of the `roles`.
    tied: NDArray[np.int64]
    ties: NDArray[np.int32]
    roles: NDArray[np.int8]

    def numbers(self, ids: list[str]) -> NDArray[np.intp]:
        """-1 for an id that no face has or had."""
        wanted = encoded(ids)
        places = np.searchsorted(self.ids, wanted)
        return np.where(np.append(self.ids, b"")[places] == wanted, places, -1)


def encoded(ids: list[str]) -> NDArray[np.bytes_]:
    return np.array([id_.encode() for id_ in ids], np.bytes_)


def decoded(ids: NDArray[np.bytes_], numbers: Numbers) -> list[str | None]:
    """Equal numbers give the same string, and not a copy each."""
    distinct, places = np.unique(numbers, return_inverse=True)
    names = [ids[number].decode() if number >= 0 else None for number in distinct.tolist()]
    return [names[place] for place in places.tolist()]


def take_survey(shop: RunWorkshop, basis: Basis, as_of: int | None = None) -> Survey:
    """`as_of` is the seq that a rollback goes back to."""
    name, parts = basis.bundle("survey"), shop.parts(basis.rows)

    def gather() -> Made:
        shop.report("survey")
        found = shop.each(name, _survey_part, parts, rows=basis.rows, parts=parts, as_of=as_of)
        ids = np.unique(np.concatenate([part["ids"] for part in found]))
        whole = shop.joined(found, "marks", "confidence", "quality", "tied", "roles")
        renumbering = [np.append(np.searchsorted(ids, part["ids"]), [ABSENT, -1]).astype(np.int32) for part in found]
        for key in ("identity", "earlier", "ties"):
            whole[key] = np.concatenate([new[part[key]] for new, part in zip(renumbering, found, strict=True)])
        return {"ids": ids, **whole}

    return Survey(**shop.once(name, gather))


def _survey_part(shop: RunWorkshop, part: int, rows: int, parts: int, as_of: int | None) -> Made:
    own = span(rows, parts, part)
    size = own.stop - own.start
    numbers: dict[str, int] = defaultdict(count().__next__, {"": -1})
    columns: dict[str, Array] = {
        "identity": np.full(size, ABSENT, np.int32),
        "earlier": np.full(size, -1, np.int32),
        "marks": np.full(size, -1),
        "confidence": np.full(size, -1.0),
        "quality": np.full(size, -1.0),
    }
    ties = [np.empty((0, 3), np.int64)]
    for start in range(own.start, own.stop, ROWS_A_READ):
        shop.progress("survey", start - own.start, size)
        with shop.deps.graph.read() as tx:
            found = store.runs.survey_rows(tx, shop.collection.name, start, min(start + ROWS_A_READ, own.stop), as_of)
        places = np.array(found.rows, np.int64) - own.start
        columns["identity"][places] = [numbers[id_] for id_ in found.identities]
        columns["earlier"][places] = [numbers[id_] for id_ in found.earlier] or -1
        for key in ("marks", "confidence", "quality"):
            columns[key][places] = getattr(found, key)
        listed = [
            (row, numbers[id_], role)
            for row, cluster, anchor, former in found.ties
            for role, ids in ((Tie.CLUSTER, [cluster]), (Tie.ANCHOR, [anchor]), (Tie.FORMER, sorted(set(former or ()))))
            for id_ in ids
            if id_
        ]
        ties.append(np.array(listed, np.int64).reshape(-1, 3))
    tied, ids, roles = np.concatenate(ties).T
    return {**columns, "ids": encoded(list(numbers)[1:]), "tied": tied, "ties": ids, "roles": roles.astype(np.int8)}
