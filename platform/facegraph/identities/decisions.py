"""What people have said about faces, and whether it can all be true."""

import secrets
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from scipy.cluster.hierarchy import DisjointSet

from facegraph.identities.kinds import APART, ASIDE, TOGETHER, Kind


@dataclass(frozen=True)
class Decision:
    """Binds two sets of faces. `ignore` leaves the second empty, and `move` puts the moved face first.

    `confirm` has a second only if it adds faces to a named person: some of that person's earlier faces.
    """

    id: str
    kind: Kind
    sides: tuple[Sequence[int], Sequence[int]]
    identities: Sequence[str] = ()  # those that the person was looking at

    @property
    def faces(self) -> list[int]:
        return [*self.sides[0], *self.sides[1]]


def new_decision_id() -> str:
    return f"d{secrets.token_hex(8)}"


def bound_groups(decisions: Iterable[Decision]) -> DisjointSet:
    """The sets of faces that must share an identity."""
    groups = DisjointSet()
    for decision in decisions:
        faces = decision.faces
        if decision.kind in TOGETHER and len(faces) > 1:
            for face in faces:
                groups.add(face)
                groups.merge(faces[0], face)
    return groups


def in_the_way(earlier: Sequence[Decision], new: Decision) -> list[str]:
    """The ids of the earlier decisions that cannot hold together with the new one, oldest first."""
    decisions = [*earlier, new]
    groups = bound_groups(decisions)
    binding = defaultdict(list)
    for decision in decisions:
        if decision.kind in TOGETHER and len(faces := decision.faces) > 1:
            for face in faces:
                binding[face].append(decision)

    found: set[str] = set()
    for decision in decisions:
        if decision.kind in ASIDE:
            blocking = {other.id for face in decision.faces for other in binding.get(face, ())}
        elif decision.kind in APART:
            first, second = ({groups[face] for face in side if face in groups} for side in decision.sides)
            blocking = _chains(decision, binding) if first & second else set()
        else:
            continue
        if blocking:
            found |= {decision.id, *blocking}
    return [decision.id for decision in earlier if decision.id in found]


def _chains(apart: Decision, binding: dict[int, list[Decision]]) -> set[str]:
    """The decisions on the shortest chains that tie one side of `apart` to the other."""
    goal = set(apart.sides[1])
    queue: deque[tuple[int, tuple[str, ...]]] = deque((face, ()) for face in apart.sides[0])
    followed: set[str] = set()
    found: set[str] = set()
    while queue:
        face, chain = queue.popleft()
        if face in goal:
            found.update(chain)
            continue
        for decision in binding.get(face, ()):
            if decision.id not in followed:
                followed.add(decision.id)
                longer = (*chain, decision.id)
                queue.extend((other, longer) for other in decision.faces)
    return found
