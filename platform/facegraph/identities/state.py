"""The present state that a new partition is reconciled with."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facegraph.identities.decisions import Decision
from facegraph.identities.kinds import RULES, TOGETHER, Kind
from facegraph.identities.lineage import Status, final_heir


@dataclass(frozen=True)
class Known:
    """An identity that is active, or that could come back."""

    status: Status
    born: int  # the older of two equal claims wins
    name: str | None = None
    heir: str | None = None
    has_notes: bool = False  # or metadata, or an earlier text that an undo would bring back
    elsewhere: int = 0  # how many faces outside the state were once in it
    new: bool = False  # it is yet to be stored, and the caller has chosen its id

    @property
    def described(self) -> bool:
        return bool(self.name or self.has_notes)


@dataclass(frozen=True)
class State:
    """A collection, or a part of one that holds whole identities. The sequences have an entry for each face."""

    rows: NDArray[np.int64]  # ascending
    identity: Sequence[str | None]
    cluster: Sequence[str | None]  # where the method put the face, if a decision put it elsewhere
    anchor: Sequence[str | None]  # the identity that was given a name while the face was in it
    former: Sequence[Sequence[str] | None]
    known: Mapping[str, Known] = field(default_factory=dict)
    decisions: Sequence[Decision] = ()  # oldest first; they bind row numbers

    def positions(self, rows: ArrayLike) -> NDArray[np.intp]:
        """Where the given rows are in this state, leaving out those that are not in it."""
        wanted = np.asarray(rows, np.int64)
        if not len(self.rows):
            return np.empty(0, np.intp)
        found = np.searchsorted(self.rows, wanted).clip(max=len(self.rows) - 1)
        return np.compress(self.rows[found] == wanted, found)

    def placed_decisions(self) -> list[Decision]:
        """The decisions, binding positions instead of rows."""
        return [
            replace(d, sides=(self.positions(d.sides[0]).tolist(), self.positions(d.sides[1]).tolist()))
            for d in self.decisions
        ]

    def method_clusters(self) -> list[str | None]:
        """A key for each face that groups the faces as they would be with no decisions."""
        return [cluster or identity for cluster, identity in zip(self.cluster, self.identity, strict=True)]

    def named_faces(self) -> dict[str, list[int]]:
        """For each named identity, the faces that it had when it was named, or else those it has now.

        A face that a person has since taken out of it stands for it no longer, however many such faces there are.
        """
        named = {id_ for id_, known in self.known.items() if known.name}
        anchors = self._not_taken_out(list(_positions_of(self.anchor, named).items()))
        found = {id_: faces for id_, faces in anchors if faces}
        return found | _positions_of(self.identity, named - found.keys())

    def confirmed_faces(self) -> list[tuple[str, list[int]]]:
        """Likewise for each confirmation."""
        confirmed = (d for d in self.decisions if d.kind == Kind.CONFIRM)
        return self._not_taken_out([(d.identities[0], self.positions(d.faces).tolist()) for d in confirmed])

    def _not_taken_out(self, claims: list[tuple[str, list[int]]]) -> list[tuple[str, list[int]]]:
        about = defaultdict(list)
        for decision in self.decisions if claims else ():
            if RULES[decision.kind].takes_out:
                for face in self.positions(decision.sides[0]).tolist():
                    about[face].append(decision)
        return [
            (id_, [face for face in faces if not any(self._takes_out(d, id_) for d in about.get(face, ()))])
            for id_, faces in claims
        ]

    def _takes_out(self, decision: Decision, id_: str) -> bool:
        subject = decision.identities[0]
        if decision.kind in TOGETHER:
            return self.final_heir(subject) != self.final_heir(id_)
        return subject == id_

    def final_heir(self, id_: str) -> str:
        return final_heir(id_, lambda one: self.known[one].heir if one in self.known else None)


def _positions_of(values: Sequence[str | None], wanted: set[str]) -> dict[str, list[int]]:
    found = defaultdict(list)
    for position, value in enumerate(values if wanted else ()):
        if value is not None and value in wanted:
            found[value].append(position)
    return found


def as_labels(keys: Iterable[str | None]) -> NDArray[np.int64]:
    """Number the keys from 0, with -1 for None."""
    numbers: dict[str, int] = {}
    return np.array([-1 if key is None else numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
