"""Shows what an erasure would take, erases just that, and keeps a receipt in the audit log."""

import hashlib
from functools import partial

from facegraph.errors import InvalidInput, NotFound, PreconditionFailed
from facegraph.services import erasure
from facegraph.services.access import find_event
from facegraph.services.core import Deps, Visible, audit, audit_read, find_identity, stable_read
from facegraph.services.links import erase_person, linked_to
from facegraph.store import Collection, Tx
from facegraph.store.subject_access import reach_of_rows
from facegraph.values import Document

KINDS = ("identity", "face", "media", "collection")

_RECEIPT = "erasure.receipt"
_PICTURES_SHOWN = 24


def preview_erasure(deps: Deps, name: str, kind: str, id_: str, visible: Visible, *, actor: str) -> Document:
    """Its `state` differs once other faces would go. `pictures` has some of theirs, as JPEG."""
    if kind not in KINDS:
        raise InvalidInput(f"What can be erased is one of {', '.join(KINDS)}, and not {kind!r:.40}.")

    def read(tx: Tx, collection: Collection) -> Document:
        about: Document = {"collection": name, "kind": kind, "legal_hold": collection.legal_hold}
        about |= {"linked": [], "pictures": [], "identities": []}
        if kind == "collection":
            whole = {"id": None, "faces": collection.faces, "identity_count": collection.identities}
            return about | whole | {"version": collection.version, "state": _state(collection.uid, collection.rows)}
        rows = sorted(erasure.rows_of(tx, collection, erasure.Subject(kind, id_)))
        if kind == "identity":
            about |= {
                "linked": linked_to(tx, name, id_, visible),
                "version": find_identity(tx, collection, id_).version,
            }
        crops = (crop for crop in map(deps.folder(collection).crop, rows[:_PICTURES_SHOWN]) if crop.exists())
        reach = reach_of_rows(tx, name, rows)
        emptied = sum(one["losing"] == one["size"] for one in reach["identities"])
        counts = {"id": id_, "faces": len(rows), "identity_count": emptied, "state": _state(rows, about["linked"])}
        return about | reach | counts | {"pictures": [crop.read_bytes() for crop in crops]}

    found = stable_read(deps, name, read)
    audit_read(deps, actor, "erasure.preview", name, kind=kind, id=found["id"])
    return found


def erase_as_previewed(
    deps: Deps, name: str, kind: str, id_: str, visible: Visible, *, state: str, linked: bool = False, actor: str
) -> str:
    """Gives the receipt's id."""
    now = preview_erasure(deps, name, kind, id_, visible, actor=actor)
    if now["state"] != state:
        raise PreconditionFailed("What would go has changed since the preview, so nothing was erased. Look again.")
    erase = {
        "identity": partial(erase_person, deps, name, id_, visible, linked=linked, version=now.get("version")),
        "face": partial(erasure.erase_face, deps, name, id_),
        "media": partial(erasure.erase_media, deps, name, id_),
        "collection": partial(erasure.erase_collection, deps, name, version=now.get("version")),
    }[kind]
    erased = dict(erase(actor=actor))
    others = erased.pop("linked", [])
    with deps.graph.write() as tx:
        return audit(deps, tx, actor, _RECEIPT, name, kind=kind, id=now["id"], erased=erased, linked=others)


def get_receipt(deps: Deps, receipt_id: str, visible: Visible) -> Document:
    event = find_event(deps, receipt_id)
    if not (event and event["action"] == _RECEIPT and visible(event["collection"])):
        raise NotFound(f"No receipt has the id {receipt_id!r:.40}. One is kept for as long as the audit log is.")
    linked = [other for other in event["details"]["linked"] if visible(other["collection"])]
    made = {"receipt": event["id"], "at": event["at"], "by": event["actor"], "collection": event["collection"]}
    return made | dict(event["details"]) | {"linked": linked}


def _state(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
