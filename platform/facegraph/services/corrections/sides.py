"""Turns what a person asked for into the two sets of faces that their decision binds."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from facegraph import store
from facegraph.errors import Conflict, InvalidInput
from facegraph.identities.kinds import RULES, TOGETHER, Kind
from facegraph.services.core import find_face, writable_identity
from facegraph.services.corrections.log import FACES_SHOWN
from facegraph.store import Collection, Tx


@dataclass(frozen=True)
class Sides:
    first: list[int]
    second: list[int]
    identities: list[str]  # those that the person was looking at
    wanted: dict[int, str] = field(default_factory=dict)  # by row, the id that should stay with these faces
    left_behind: list[int] = field(default_factory=list)  # what a moved face must be free to leave


def checked_kind(kind: str, faces: Sequence[str], identities: Sequence[str]) -> Kind:
    if kind not in RULES:
        raise InvalidInput(f"No decision is called {kind!r}. Choose one of: {', '.join(Kind)}.")
    rule = RULES[Kind(kind)]
    if not (bool(faces) if rule.faces is None else len(faces) == rule.faces) or len(identities) not in rule.identities:
        raise InvalidInput(f"{kind} takes {rule.takes}, but got {len(faces)} faces and {len(identities)} identities.")
    for ids in (faces, identities):
        if len(set(ids)) < len(ids):
            raise InvalidInput(f"{kind} takes {rule.takes}, but {max(ids, key=ids.count)!r} is named twice.")
    return Kind(kind)


def find_sides(
    tx: Tx, collection: Collection, kind: Kind, face_ids: Sequence[str], identities: Sequence[str], version: int | None
) -> Sides:
    """`version` is that of the first identity given, or else of the first face's."""
    rule, faces = RULES[kind], [find_face(tx, collection, id_) for id_ in face_ids]
    rows = [face.row for face in faces]
    concerned = list(identities) or list(dict.fromkeys(filter(None, (face.identity_id for face in faces))))
    for place, id_ in enumerate(concerned):
        writable_identity(tx, collection, id_, version if place == 0 else None)

    def others_in(identity: str) -> list[int]:
        if kind is Kind.REJECT:  # its APART_FROM stands for the rest
            some = store.core.member_page(tx, collection.name, identity, "", FACES_SHOWN + 1)
            return sorted([face.row for face in some if face.row not in rows][:FACES_SHOWN])
        return sorted(set(store.core.member_rows(tx, collection.name, identity)) - set(rows))

    if faces and not rule.takes_out:
        return Sides(rows[:1], rows[1:], concerned)
    if not concerned:
        raise Conflict(f"The face {face_ids[0]!r} is in no identity, so there is nothing to {kind} it from.")
    subject, members = concerned[0], others_in(concerned[0])
    if not faces:
        absorbed = [row for other in concerned[1:] for row in others_in(other)]
        return Sides(members, absorbed, concerned, dict.fromkeys(members + absorbed, subject) if absorbed else {})
    if rule.faces is None and (strays := [face.id for face in faces if face.identity_id != subject]):
        raise Conflict(f"The face {strays[0]!r} is not in the identity {subject}, so it cannot be {kind} from it.")
    if not members:
        raise Conflict(f"The identity {subject} has no other face than those named, so there is nothing to {kind}.")
    wanted, left_behind = dict.fromkeys(members, subject), []
    if kind in TOGETHER and (home := faces[0].identity_id) and home != subject:
        left_behind = others_in(home)
        wanted |= dict.fromkeys(left_behind, home)
    return Sides(rows, members, concerned, wanted, left_behind)
