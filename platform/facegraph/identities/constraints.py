"""Changes a partition as little as it takes for every decision to hold."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from facegraph.identities.decisions import Decision, bound_groups
from facegraph.identities.kinds import APART, ASIDE, RULES, TOGETHER, Kind
from facegraph.identities.lineage import is_most
from facegraph.identities.spanning import spanning_edges
from facegraph.identities.state import State
from facegraph.values import name_key
from facegraph.vectors import Labels, Vectors

Marks = dict[str, int]
"""For each thing that keeps faces apart, the side that a set of faces is on. Sets that disagree cannot be joined."""


def apply_decisions(labels: Labels, state: State, vectors: Vectors) -> Labels:
    """`labels` has an entry for each face of `state`, -1 if it is not placed; `vectors` is indexed by row."""
    decisions = state.placed_decisions()
    origins, unused = labels.copy(), count(int(labels.max(initial=-1)) + 1)
    for decision in decisions:
        if decision.kind is Kind.CONFIRM and len(decision.faces) == 1 and origins[decision.faces[0]] < 0:
            origins[decision.faces] = next(unused)  # no group holds it, and no method has placed it
    for decision in decisions:
        if decision.kind in ASIDE:
            origins[decision.faces] = -1
    groups = [sorted(group) for group in bound_groups(decisions).subsets()]
    joined = _join(origins, decisions, groups)

    keep_apart: dict[str, Mapping[int, Sequence[int]]]
    keep_apart = {d.id: dict(enumerate(d.sides)) for d in reversed(decisions) if d.kind in APART}
    keep_apart["name"] = _named_sides(joined, state, decisions, groups)
    marks: dict[int, Marks] = defaultdict(dict)
    keep_together: dict[int, list[list[int]]] = defaultdict(list)
    for rule, sides in keep_apart.items():
        by_cluster: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for side, faces in sides.items():
            for face, cluster in zip(faces, joined[list(faces)].tolist(), strict=True):
                by_cluster[cluster][side].append(face)
        for cluster, present in by_cluster.items():
            if cluster >= 0 and len(present) > 1:
                keep_together[cluster].extend(present.values())
                for side, faces in present.items():
                    for face in faces:
                        marks[face][rule] = side

    result = joined.copy()
    fresh = count(int(joined.max(initial=-1)) + 1)
    groups_in = defaultdict(list)
    for group in groups:
        groups_in[int(joined[group[0]])].append(group)
    for cluster, sides_here in keep_together.items():
        members, bound = np.flatnonzero(joined == cluster), groups_in[cluster]
        for piece in _split(members, origins[members], vectors[state.rows[members]], bound, sides_here, marks):
            result[piece] = next(fresh)
    return result


def _join(origins: Labels, decisions: Sequence[Decision], groups: Sequence[list[int]]) -> Labels:
    """Put each bound group in one cluster. Faces that move alone are relabelled in `origins` too.

    A side brings along the cluster that holds most of it, and any cluster that is mostly its own. A stray face is
    pulled out instead, or one misplaced face would merge two people. Faces that join a named person may all be strays.
    """
    sizes = np.bincount(origins[origins >= 0])
    clusters = DisjointSet()

    def root(label: int) -> int:
        clusters.add(label)
        return int(clusters[label])

    def shares(faces: Sequence[int]) -> list[tuple[int, int]]:
        return Counter(label for label in origins[list(faces)].tolist() if label >= 0).most_common()

    fresh = count(len(sizes))

    def gather(faces: Sequence[int], homes: list[int]) -> None:
        homes = homes or [next(fresh)]
        for home in homes:
            clusters.add(home)
            clusters.merge(homes[0], home)
        for face in faces:
            if root(int(origins[face])) != root(homes[0]):
                origins[face] = homes[0]

    for decision in decisions:
        if decision.kind in TOGETHER and len(decision.faces) > 1:
            first, second = decision.sides
            joining = decision.kind is Kind.CONFIRM and bool(second)
            sides = [(second, True)] if RULES[decision.kind].takes_out else [(first, not joining), (second, True)]
            homes = [
                label
                for side, leads in sides
                for place, (label, share) in enumerate(shares(side))
                if (leads and place == 0) or label >= len(sizes) or is_most(share, sizes[label])
            ]
            gather(decision.faces, homes)
    for group in groups:
        gather(group, [label for label, _ in shares(group)[:1]])

    # The extra last entry keeps -1 as it is.
    roots = np.append(np.arange(next(fresh)), -1)
    for label in set(clusters) - {-1}:
        roots[label] = clusters[label]
    return roots[origins]


def _named_sides(
    labels: Labels, state: State, decisions: Sequence[Decision], groups: Sequence[list[int]]
) -> dict[int, list[int]]:
    """For each person who has a name, the faces that stand for them in the cluster that holds most of them."""
    named = state.named_faces()
    people = DisjointSet()
    links: list[Sequence[object]] = [(id_, ("name", name_key(state.known[id_].name or ""))) for id_ in named]
    for link in [*links, *(d.identities for d in decisions if RULES[d.kind].joins_people)]:
        for item in link:
            people.add(item)
            people.merge(link[0], item)

    numbers: dict[object, int] = {}
    person_of = {}
    for id_, faces in named.items():
        placed = [face for face in faces if labels[face] >= 0]
        for home, _ in Counter(labels[placed].tolist()).most_common(1):
            person = numbers.setdefault(people[id_], len(numbers))
            person_of.update({face: person for face in placed if labels[face] == home})
    # Faces that a person bound together cannot be parted, so they all go by the name that most of them have.
    for group in groups:
        for person, _ in Counter(person_of[face] for face in group if face in person_of).most_common(1):
            person_of.update(dict.fromkeys(group, person))
    sides = defaultdict(list)
    for face, person in person_of.items():
        sides[person].append(face)
    return sides


class _Pieces:
    """Sets of faces that grow by joining, but never across a decision."""

    def __init__(self, faces: Iterable[int], marks: Mapping[int, Marks]) -> None:
        self.sets = DisjointSet(faces)
        self.marks = {face: dict(marks.get(face, {})) for face in self.sets}

    def join(self, first: int, second: int) -> None:
        few, many = sorted((self.marks[self.sets[first]], self.marks[self.sets[second]]), key=len)
        if all(many.get(rule, side) == side for rule, side in few.items()):
            many.update(few)
            self.sets.merge(first, second)
            self.marks[self.sets[first]] = many


def _split(
    members: NDArray[np.intp],
    origins: Labels,
    vectors: Vectors,
    groups: Sequence[list[int]],
    sides: Sequence[list[int]],
    marks: Mapping[int, Marks],
) -> list[list[int]]:
    """Cut a cluster at its weakest links, keeping each side of a decision whole where that is allowed."""
    pieces = _Pieces(members.tolist(), marks)
    for faces in [*groups, *sides]:
        for face in faces:
            pieces.join(faces[0], face)
    parts = np.array([pieces.sets[face] for face in members.tolist()])
    edges = []
    for origin in np.unique(origins):
        here = origins == origin
        faces = members[here].tolist()
        edges += [(weight, faces[a], faces[b]) for weight, a, b in spanning_edges(vectors[here], parts[here])]
    for _, first, second in sorted(edges, reverse=True):
        pieces.join(first, second)
    return [sorted(piece) for piece in pieces.sets.subsets()]
