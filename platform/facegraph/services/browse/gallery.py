"""Faces and identities as a page shows them: many at once, with their pictures, for one audit event."""

from collections.abc import Iterable
from typing import Any

from facegraph.identities.decisions import TOGETHER
from facegraph.services.consistency import stable_read, storable
from facegraph.services.deps import Deps
from facegraph.services.events import audit_read
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx
from facegraph.store.vault import Folder

Cards = dict[str, dict[str, Any]]

DOUBTFUL = 0.5
"""Below this confidence a face is more likely someone else's than its identity's."""

_SAMPLE = 24


def face_cards(deps: Deps, name: str, ids: Iterable[str], *, actor: str) -> Cards:
    """By id, in the order given, less any that are gone. `picture`, a JPEG, and `media` may be None."""
    wanted = _distinct(ids)

    def read(tx: Tx, collection: Collection) -> Cards:
        folder, cards = deps.folder(collection), {}
        for found in tx.all("face_cards", collection=name, ids=wanted, vouching=sorted(TOGETHER)):
            face, media, identity = found["face"], found["media"], found["identity"] or {}
            if media:
                media["has_preview"] = has_preview(deps, collection, media["sha256"])
                media["span"] = (face["start_time"], face["end_time"]) if media["kind"] == "video" else None
            cards[face["id"]] = {
                **{key: face[key] for key in ("id", "identity_id", "confidence")},
                "name": identity.get("name"),
                "alone": identity.get("size") == 1,
                "doubtful": face["confidence"] is not None and face["confidence"] < DOUBTFUL,
                "joined_later": bool(identity.get("name")) and not found["vouched"],
                "weak": bool(face["_weak"]),
                "ignored": bool(face["_ignored"]),
                "picture": _crop(folder, face["_row"]),
                "media": media,
            }
        return cards

    if not wanted:
        return {}
    cards = stable_read(deps, name, read)
    audit_read(deps, actor, "faces.show", name, faces=list(cards))
    return cards


def cards_in_media(deps: Deps, name: str, media: Iterable[str], *, limit: int, actor: str) -> Cards:
    with deps.graph.read() as tx:
        ids = tx.column("faces_of_media", collection=name, ids=_distinct(media), limit=limit)
    return face_cards(deps, name, ids, actor=actor)


def identity_cards(deps: Deps, name: str, ids: Iterable[str | None], *, faces: int, actor: str) -> Cards:
    """By id, in the order given, whatever their status. Each has up to `faces` of its better faces."""
    wanted = _distinct(ids)

    def read(tx: Tx, collection: Collection) -> Cards:
        folder = deps.folder(collection)
        return {
            found["identity"]["id"]: found["identity"]
            | {"faces": [{"id": face["id"], "picture": _crop(folder, face["_row"])} for face in found["faces"]]}
            for found in tx.all("identity_cards", collection=name, ids=wanted, faces=faces, sample=_SAMPLE)
        }

    if not wanted:
        return {}
    cards = stable_read(deps, name, read)
    shown = [face["id"] for card in cards.values() for face in card["faces"]]
    audit_read(deps, actor, "identities.show", name, identities=list(cards), faces=shown)
    return cards


def kinds_of(deps: Deps, name: str, texts: Iterable[str]) -> dict[str, str]:
    """Identity, Face or Media, for each text that is the id of one."""
    with deps.graph.read() as tx:
        return {found["id"]: found["kind"] for found in tx.all("kinds_of_ids", collection=name, ids=_distinct(texts))}


def has_preview(deps: Deps, collection: Collection, sha256: str | None) -> bool:
    return sha256 is not None and deps.folder(collection).preview(sha256).exists()


def _distinct(ids: Iterable[str | None]) -> list[str]:
    return [id_ for id_ in dict.fromkeys(ids) if id_ and storable(id_)]


def _crop(folder: Folder, row: int) -> bytes | None:
    try:
        return folder.crop(row).read_bytes()
    except FileNotFoundError:
        return None
