"""Turns what a person asked for into the two sets of faces that their decision binds."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from facegraph.errors import Conflict, InvalidInput
from facegraph.services import lookup
from facegraph.services.decision_log import FACES_SHOWN
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx

# For each kind, the numbers of faces and of identities that it takes, and how to say so.
_FORMS = {
    "same": ({2}, {0}, "two faces"),
    "different": ({2}, {0}, "two faces"),
    "merge": ({0}, {2}, "two identities, the one to keep first"),
    "split": (None, {0, 1}, "the faces to split off, all of one identity"),
    "reject": ({1}, {0, 1}, "one face, and if you like the identity that it is not"),
    "move": ({1}, {1}, "one face and the identity to move it to"),
    "confirm": ({0}, {1}, "one identity"),
    "ignore": ({1}, {0}, "one face"),
}
KINDS = tuple(_FORMS)


@dataclass(frozen=True)
class Sides:
    first: list[int]
    second: list[int]
    identities: list[str]  # those that the person was looking at
    wanted: dict[int, str] = field(default_factory=dict)  # by row, the id that should stay with these faces
    left_behind: list[int] = field(default_factory=list)  # what a moved face must be free to leave


def check_form(kind: str, faces: Sequence[str], identities: Sequence[str]) -> None:
    if kind not in _FORMS:
        raise InvalidInput(f"No decision is called {kind!r}. Choose one of: {', '.join(KINDS)}.")
    face_counts, identity_counts, words = _FORMS[kind]
    if not (len(faces) in face_counts if face_counts else faces) or len(identities) not in identity_counts:
        raise InvalidInput(f"{kind} takes {words}, but got {len(faces)} faces and {len(identities)} identities.")
    for ids in (faces, identities):
        if len(set(ids)) < len(ids):
            raise InvalidInput(f"{kind} takes {words}, but {max(ids, key=ids.count)!r} is named twice.")


def find_sides(
    tx: Tx, collection: Collection, kind: str, face_ids: Sequence[str], identities: Sequence[str], version: int | None
) -> Sides:
    """`version` is that of the first identity given, or else of the first face's."""
    faces = [lookup.face(tx, collection, id_) for id_ in face_ids]
    rows = [face["_row"] for face in faces]
    homes = [face.get("identity_id") for face in faces]
    concerned = list(identities) or [home for home in dict.fromkeys(homes) if home]
    for place, id_ in enumerate(concerned):
        lookup.writable_identity(tx, collection, id_, version if place == 0 else None)

    def others_in(identity: str | None) -> list[int]:
        if kind == "reject":  # its APART_FROM stands for the rest
            some = tx.column("member_page", collection=collection.name, id=identity, after="", limit=FACES_SHOWN + 1)
            return sorted([face["_row"] for face in some if face["_row"] not in rows][:FACES_SHOWN])
        members = tx.value("member_rows", collection=collection.name, id=identity) if identity else []
        return sorted(set(members) - set(rows))

    if kind in ("same", "different", "ignore"):
        return Sides(rows[:1], rows[1:], concerned)
    if not concerned:
        raise Conflict(f"The face {face_ids[0]!r} is in no identity, so there is nothing to {kind} it from.")
    subject, members = concerned[0], others_in(concerned[0])
    if kind == "confirm":
        return Sides(members, [], concerned)
    if kind == "merge":
        absorbed = others_in(concerned[1])
        return Sides(members, absorbed, concerned, dict.fromkeys(members + absorbed, subject))
    if kind == "split" and (strays := [id_ for id_, home in zip(face_ids, homes, strict=True) if home != subject]):
        raise Conflict(f"The face {strays[0]!r} is not in the identity {subject}, so it cannot be split from it.")
    if not members:
        raise Conflict(f"The identity {subject} has no other face than those named, so there is nothing to {kind}.")
    left_behind = others_in(homes[0]) if kind == "move" and homes[0] != subject else []
    wanted = dict.fromkeys(members, subject) | dict.fromkeys(left_behind, str(homes[0]))
    return Sides(rows, members, concerned, wanted, left_behind)
