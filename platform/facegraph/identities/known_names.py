"""Turns names that are known beforehand into decisions, leaving out what goes against a person's word.

Each name gets one `confirm`, which holds its faces together. Keeping people apart takes no decision: names do that.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from facegraph.identities.decisions import Decision, bound_groups, new_decision_id
from facegraph.identities.kinds import APART, ASIDE, TOGETHER, Kind
from facegraph.identities.lineage import Status
from facegraph.identities.matching import new_id
from facegraph.identities.state import Known, State
from facegraph.values import name_key

# All of a person's earlier faces would make each import cost more than the last, and one would not outlive an erasure.
_LINKS = 100

Sides = dict[str, set[int]]
"""For each decision that keeps faces apart, the sides that some faces are on."""


@dataclass(frozen=True)
class Naming:
    state: State  # with the names, their anchors and the decisions
    decisions: list[Decision] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)  # by id, those that are new
    refused: dict[int, str] = field(default_factory=dict)  # by row, a clause that says why


def person_key(name: str) -> str:
    return name_key(" ".join(name.split()))


def plan_names(state: State, people: Mapping[str, Sequence[int]], claims: Mapping[int, str], born: int) -> Naming:
    """`people` has the rows to give each name, and the first to ask for an unnamed identity gets it.

    `claims` has the name for every row, also of those whose turn is later. `state` must hold the identities that have
    any of these names already.
    """
    rules, rows = _Rules(state, claims), state.rows.tolist()
    known, anchors, done = dict(state.known), list(state.anchor), Naming(state)
    taken = {state.identity[face] for face in rules.standing}
    for name, own in people.items():
        faces = state.positions(sorted(own)).tolist()
        host, earlier = rules.host_for(name, faces)
        accepted, refused = rules.sift(name, faces, host, earlier)
        done.refused.update({rows[face]: why for face, why in refused.items()})
        if not accepted:
            continue
        if host is None:
            homes = Counter(filter(None, (state.identity[face] for face in accepted))).most_common(1)
            host = homes[0][0] if homes and homes[0][0] not in taken else new_id()
            known[host] = replace(known.get(host, Known(Status.ACTIVE, born, new=True)), name=name)
            done.names[host] = name
            taken.add(host)
        # An identity that has no anchors left stands on all its faces, which one new anchor must not end.
        for face in [*accepted, *earlier]:
            anchors[face] = rules.standing.get(face, host)
        others = sorted(set(earlier).difference(accepted))
        links = others[:: len(others) // _LINKS + 1]
        sides = [rows[face] for face in accepted], [rows[face] for face in links]
        done.decisions.append(Decision(new_decision_id(), Kind.CONFIRM, sides, [host]))
    return replace(
        done, state=replace(state, known=known, anchor=anchors, decisions=[*state.decisions, *done.decisions])
    )


class _Rules:
    """What people have said of the faces. All are positions in the state."""

    def __init__(self, state: State, claims: Mapping[int, str]) -> None:
        self.state, decisions = state, state.placed_decisions()
        self.claims = {face: claims[row] for face, row in enumerate(state.rows.tolist()) if row in claims}
        # A face that only a method put in a named identity is not among these, and goes where its own name says.
        self.standing = {
            face: id_
            for id_, faces in state.named_faces().items()
            for face in faces
            if state.identity[face] == state.final_heir(id_)
        }
        self.hosts: dict[str, set[str]] = defaultdict(set)
        self.faces_of: dict[str, list[int]] = defaultdict(list)
        for face in self.standing:
            self.faces_of[str(state.identity[face])].append(face)
        for id_ in set(self.standing.values()):
            for one in (id_, heir := state.final_heir(id_)):
                self.hosts[person_key(state.known[one].name or "")].add(heir)

        self.groups = {face: group for group in map(sorted, bound_groups(decisions).subsets()) for face in group}
        self.aside = {face: d.id for d in decisions if d.kind in ASIDE for face in d.faces}
        self.bound_by = {face: d.id for d in decisions if d.kind in TOGETHER for face in d.faces}
        self.sides: dict[int, Sides] = defaultdict(dict)
        for decision in (d for d in decisions if d.kind in APART):
            for side, faces in enumerate(decision.sides):
                for face in faces:
                    self.sides[self._group(face)[0]].setdefault(decision.id, set()).add(side)

    def host_for(self, name: str, faces: Sequence[int]) -> tuple[str | None, list[int]]:
        """The identity of this name, and the faces that stand for it. Of namesakes, the one with most of `faces`."""
        shares = Counter(self.state.identity[face] for face in faces)
        hosts = sorted(self.hosts.get(person_key(name), ()))
        host = max(hosts, key=lambda id_: (shares[id_], len(self.faces_of[id_])), default=None)
        return host, self.faces_of[host] if host else []

    def sift(
        self, name: str, faces: Sequence[int], host: str | None, earlier: Sequence[int]
    ) -> tuple[list[int], dict[int, str]]:
        """The faces that may have the name, and why the others may not. Faces that are bound together go as one."""
        units = defaultdict(list)
        for face in faces:
            units[self._group(face)[0]].append(face)
        held: Sides = defaultdict(set)
        for first in {self._group(face)[0] for face in earlier}:
            self._hold(held, first)
        shares = Counter(filter(None, (self.state.identity[face] for face in faces)))
        accepted, refused = [], dict[int, str]()
        # Of two that are kept apart, the name goes to the one that is with more of its faces.
        for first in sorted(units, key=lambda first: (-shares[self.state.identity[first] or ""], -len(units[first]))):
            sides = self.sides.get(first, {})
            apart = next((id_ for id_, own in sides.items() if held[id_] - own), None)
            why = self._objection(name, first, units[first], host)
            if why or apart:
                refused |= dict.fromkeys(units[first], why or f"the decision {apart} keeps it apart from that person")
            else:
                accepted += units[first]
                self._hold(held, first)
        return sorted(accepted), refused

    def _objection(self, name: str, first: int, faces: Sequence[int], host: str | None) -> str | None:
        group, home = self._group(first), self.state.identity[first]
        if first in self.aside:
            return f"the decision {self.aside[first]} set it aside"
        if owner := next((self.standing[face] for face in group if face in self.standing), None):
            other = self.state.known[home or owner].name or self.state.known[owner].name or ""
            if home == host:
                return None
            if person_key(other) == person_key(name):
                return f"it is in {home}, another identity of that name. If the two are one person, merge them"
            return f"it has the name “{other}” already, in {home}"
        votes = Counter(self.claims[face] for face in group if face in self.claims)
        if rival := next((other for other, n in votes.most_common(2) if other != name and n >= votes[name]), None):
            return f"the decision {self.bound_by[faces[0]]} holds it together with a face of “{rival}”"
        return None

    def _group(self, face: int) -> list[int]:
        return self.groups.get(face) or [face]

    def _hold(self, held: Sides, first: int) -> None:
        for id_, own in self.sides.get(first, {}).items():
            held[id_] |= own
