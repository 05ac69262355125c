"""Faces and identities as a page shows them: many at once, with their pictures, for one audit event."""

from collections.abc import Iterable

from facegraph import store
from facegraph.identities.kinds import TOGETHER
from facegraph.services.core import Deps, audit_read, stable_read, storable
from facegraph.store import Collection, Tx
from facegraph.store.vault import Folder
from facegraph.values import Document

Cards = dict[str, Document]

DOUBTFUL = 0.5
"""Below this confidence a face is more likely someone else's than its identity's."""

_SAMPLE = 24


def face_cards(deps: Deps, name: str, ids: Iterable[str], *, actor: str) -> Cards:
    """By id, in the order given, less any that are gone. `picture`, a JPEG, and `media` may be None."""
    wanted = _distinct(ids)

    def read(tx: Tx, collection: Collection) -> Cards:
        folder, cards = deps.folder(collection), {}
        for found in store.browse.face_cards(tx, name, wanted, TOGETHER):
            face, media = found.face, found.media
            if media:
                span = face.metadata.get("start_time"), face.metadata.get("end_time")
                media["has_preview"] = has_preview(deps, collection, media["sha256"])
                media["span"] = span if media["kind"] == "video" else None
            cards[face.id] = face.pick("id", "identity_id", "confidence", "weak", "ignored") | {
                "collection": name,
                "name": found.name,
                "alone": found.size == 1,
                "doubtful": face.confidence is not None and face.confidence < DOUBTFUL,
                "joined_later": bool(found.name) and not found.vouched,
                "picture": _crop(folder, face.row),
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
        ids = store.browse.faces_of_media(tx, name, _distinct(media), limit)
    return face_cards(deps, name, ids, actor=actor)


def identity_cards(deps: Deps, name: str, ids: Iterable[str | None], *, faces: int, actor: str) -> Cards:
    """By id, in the order given, whatever their status. Each has up to `faces` of its better faces."""
    wanted = _distinct(ids)

    def read(tx: Tx, collection: Collection) -> Cards:
        folder = deps.folder(collection)
        return {
            found.identity["id"]: found.identity
            | {"collection": name}
            | {"faces": [{"id": id_, "collection": name, "picture": _crop(folder, row)} for id_, row in found.faces]}
            for found in store.browse.identity_cards(tx, name, wanted, faces, _SAMPLE)
        }

    if not wanted:
        return {}
    cards = stable_read(deps, name, read)
    shown = [face["id"] for card in cards.values() for face in card["faces"]]
    audit_read(deps, actor, "identities.show", name, identities=list(cards), faces=shown)
    return cards


def names_of(deps: Deps, name: str, ids: Iterable[str | None]) -> Cards:
    """By id, the `id`, `name` and `status` of each identity, for a page that only mentions them."""
    with deps.graph.read() as tx:
        return {found["id"]: found for found in store.browse.identity_names(tx, name, _distinct(ids))}


def kinds_of(deps: Deps, name: str, texts: Iterable[str]) -> dict[str, str]:
    """Identity, Face or Media, for each text that is the id of one."""
    with deps.graph.read() as tx:
        return dict(store.browse.kinds_of_ids(tx, name, _distinct(texts)))


def has_preview(deps: Deps, collection: Collection, sha256: str | None) -> bool:
    return sha256 is not None and deps.folder(collection).preview(sha256).exists()


def _distinct(ids: Iterable[str | None]) -> list[str]:
    return [id_ for id_ in dict.fromkeys(ids) if id_ and storable(id_)]


def _crop(folder: Folder, row: int) -> bytes | None:
    try:
        return folder.crop(row).read_bytes()
    except FileNotFoundError:
        return None
