"""Writes all that is held about one person as a ZIP file, which names nobody else who was seen."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import BinaryIO

from facegraph import store
from facegraph.services.access import Filter, read_events
from facegraph.services.core import Deps, Visible, audit_read, stable_read, standing_heir
from facegraph.services.links import linked_to
from facegraph.store import Collection, Face, Tx
from facegraph.store.subject_access import held_on_faces, held_on_identity
from facegraph.values import Document, chunks

_ABOUT = """\
This file has what a facegraph store held about one person, as of {at}.

person.json
  records   One for each collection in which the person has an identity: a group of faces that are taken to be theirs.
    identity    Its name, notes and scores. `earlier` has those that it took the place of, and `ties` those to others.
    faces       Each with its metadata, where and when it was seen, the identities that it has been in, the corrections
                that concern it, its picture if one is kept, and its embedding: the numbers by which faces are compared.
  accesses  Who viewed, searched for or changed these identities and faces, and when, as far as the audit log goes back.
pictures/   The faces, cut from their photos.

Whole photos are left out, since they can show other people. Faces are grouped by a program, which can be wrong.
"""


def export_person(deps: Deps, name: str, identity: str, visible: Visible, file: BinaryIO, *, actor: str) -> Document:
    """With the identities that confirmed links lead to. Gives counts."""

    def sides(tx: Tx, collection: Collection) -> list[Document]:
        id_ = standing_heir(tx, collection, identity).id
        return [{"collection": name, "identity": id_}, *linked_to(tx, name, id_, visible)]

    at, records = datetime.now(UTC).isoformat(timespec="seconds"), []
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, side in enumerate(stable_read(deps, name, sides), 1):
            records.append(_record(deps, archive, number, side["collection"], side["identity"]))
            audit_read(deps, actor, "identity.disclose", side["collection"], identity=side["identity"])
        person = {"exported_at": at, "records": records, "accesses": list(_accesses(deps, records))}
        archive.writestr("README.txt", _ABOUT.format(at=at))
        archive.writestr("person.json", json.dumps(person, ensure_ascii=False, default=_as_text))
    return {"identities": len(records), "faces": sum(len(record["faces"]) for record in records)}


def _record(deps: Deps, archive: zipfile.ZipFile, number: int, name: str, id_: str) -> Document:
    def read(tx: Tx, collection: Collection) -> tuple[Collection, Document, list[Document]]:
        rows = sorted(store.core.member_rows(tx, name, id_))
        faces = [found for some in chunks(rows) for found in held_on_faces(tx, name, some)]
        return collection, next(iter(list(held_on_identity(tx, name, id_)))), faces

    collection, held, found = stable_read(deps, name, read)
    folder, faces = deps.folder(collection), []
    vectors = folder.vectors(collection.rows)
    for place, about in enumerate(found, 1):
        face, picture = Face.model_validate(node := about.pop("face")), None
        if (crop := folder.crop(face.row)).exists():
            archive.write(crop, picture := f"pictures/{number}-{place}.jpg", zipfile.ZIP_STORED)
        own = {"added_at": node.get("_added"), "earlier_identities": face.was or [], "picture": picture}
        faces.append(
            face.pick("id", "confidence", "metadata") | own | about | {"embedding": vectors[face.row].tolist()}
        )
    identity = _public(held["identity"]) | {"earlier": list(map(_public, held["earlier"]))}
    identity |= {"ties": list(map(_public, held["ties"]))}
    return {"collection": name, "model": collection.model, "identity": identity, "faces": faces}


def _accesses(deps: Deps, records: list[Document]) -> Iterator[Document]:
    """An event's details can be about others too, so they stay out."""
    ids: dict[str, set[str]] = {}
    for record in records:
        named = (record["identity"], *record["identity"]["earlier"], *record["faces"])
        ids.setdefault(record["collection"], set()).update(one["id"] for one in named)
    for event in read_events(deps, Filter()):
        if about := ids.get(event["collection"], set()).intersection(_texts(event["details"])):
            yield {key: event[key] for key in ("at", "actor", "action", "collection")} | {"about": sorted(about)}


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _public(node: Mapping[str, object]) -> Document:
    shown = {key: value for key, value in node.items() if not key.startswith("_")}
    return shown | ({"metadata": json.loads(text)} if isinstance(text := node.get("metadata"), str) else {})


def _as_text(value: object) -> str:
    return str(value.iso_format() if hasattr(value, "iso_format") else value)
