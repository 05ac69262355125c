"""Routes that ask who a face is."""

import re
from functools import wraps
from typing import IO, Any

from apiflask import fields, validators
from flask import g, request

from facegraph.api.media import sent_files
from facegraph.api.routing import COLLECTION, May, Routes, View
from facegraph.api.schemas import Query, Schema, about, text, whole
from facegraph.api.shapes import Embedding
from facegraph.errors import InvalidInput
from facegraph.limits import MAX_BODY_BYTES, MAX_PAGE
from facegraph.services import search
from facegraph.services.core import collection_meant
from facegraph.services.search import search_photo
from facegraph.values import Document

routes = Routes("search")
_TEXT = re.compile(rb"(\xef\xbb\xbf)?\s*($|[{[]|\w+=)")  # nothing, JSON, or a form sent in its place


class SearchQuery(Query):
    limit = whole(1, MAX_PAGE, load_default=search.DEFAULT_RESULTS)
    min_confidence = fields.Float(
        load_default=search.LEAD, validate=validators.Range(0, 1), **about("0.5 lists only matches.")
    )
    number = whole(0, 2**31, **about("Which face of a photo, from 0 at the left. Left out, the largest."))


class WideSearchQuery(SearchQuery):
    names = fields.List(text(), data_key="collection", **about("Repeat it for each. Left out, all of one model."))
    model = text(**about("The model that made the embedding, where collections of several could be meant."))


class Probe(Schema):
    embedding = Embedding()
    face = text(**about("In place of an embedding, the id of a stored face."))
    collection = text(**about("The collection that holds `face`, if it is not the one searched."))


class FoundFace(Schema):
    id = fields.String(required=True)
    collection = fields.String()
    similarity = fields.Float(required=True)
    confidence = fields.Float(required=True)
    metadata = fields.Dict()


class FoundIdentity(Schema):
    id = fields.String(required=True)
    collection = fields.String(required=True)
    match = fields.Boolean(required=True, **about("False for a mere lead, whose confidence is under 0.5."))
    name = fields.String(allow_none=True)
    size = fields.Integer(allow_none=True)
    quality = fields.Float(allow_none=True)
    similarity = fields.Float(required=True, **about("Of its nearest face."))
    confidence = fields.Float(required=True, **about("That this is the probe's person, from 0 to 1."))
    faces = fields.List(fields.Nested(FoundFace), required=True, **about("Its faces nearest the probe."))


class DetectedFace(Schema):
    box = fields.List(fields.Integer(), required=True, **about("Left, top, right and bottom, in pixels."))
    weak = fields.String(allow_none=True, **about("Why the face is poor evidence."))
    face_quality = fields.Float(**about("How clear it is, from 0 to 1."))


class SearchResult(Schema):
    match = fields.Boolean(required=True, **about("False for a stranger. Any items are then only leads."))
    items = fields.List(fields.Nested(FoundIdentity), required=True)
    unassigned = fields.List(fields.Nested(FoundFace), required=True, **about("Like faces that have no identity yet."))
    collections = fields.List(fields.String(), required=True, **about("Those searched."))
    detected = fields.List(fields.Nested(DetectedFace), **about("For a photo: its faces, from the left."))
    searched = fields.Integer(**about("For a photo: the `number` of the face that was used."))


def _or_photo(view: View) -> View:
    """Answers for a photo, before the body would be refused for not being JSON."""

    @wraps(view)
    def either(query: Document, **place: str) -> object:
        if (photo := _sent_photo()) is None:
            if "number" in query:
                raise InvalidInput("`number` chooses among the faces of a photo, and no photo was sent.")
            return view(query=query, **place)
        names = _collections(query, place.get("collection"))
        return search_photo(g.deps, names, photo, face=query.pop("number", None), **query, actor=g.actor)

    return either


@routes.post(f"{COLLECTION}/search", May.READ, SearchResult, query=SearchQuery, file_bytes=MAX_BODY_BYTES)
@_or_photo
@routes.blueprint.input(Probe, arg_name="probe")
def search_collection(collection: str, query: Document, probe: Document) -> Document:
    """Find the likely identities of an embedding, a stored face or a photo

    Send a photo as the body, or as the form field `file`. The probe is not stored.
    """
    return _search(query, probe, collection)


@routes.post("/search", May.READ, SearchResult, query=WideSearchQuery, file_bytes=MAX_BODY_BYTES)
@_or_photo
@routes.blueprint.input(Probe, arg_name="probe")
def search_collections(query: Document, probe: Document) -> Document:
    """Search several collections of one model"""
    return _search(query, probe, None)


def _search(query: Document, probe: Document, collection: str | None) -> Document:
    if probe.keys() == {"embedding"}:
        names = _collections(query, collection, dimension=len(probe["embedding"]))
        return search.search_embedding(g.deps, names, probe["embedding"], **query, actor=g.actor)
    home = collection_meant(g.deps, probe["collection"]) if "collection" in probe else collection
    if "face" not in probe or "embedding" in probe or home is None:
        raise InvalidInput("Send one probe: `embedding`, or `face` with the `collection` that holds it, or a photo.")
    names = _collections(query, collection, home=home)
    return search.search_face(g.deps, names, home, probe["face"], **query, actor=g.actor)


def _collections(query: Document, collection: str | None, **probe: Any) -> list[str]:
    """Takes what chooses them out of `query`."""
    names = [collection] if collection else [collection_meant(g.deps, name) for name in query.pop("names", [])]
    for name in filter(None, [*names, probe.get("home")]):
        g.token.require_collection(name)
    return search.comparable(g.deps, g.token.sees, names=names, model=query.pop("model", None), **probe)


def _sent_photo() -> IO[bytes] | None:
    if request.mimetype == "multipart/form-data":
        if len(files := sent_files()) != 1:
            raise InvalidInput(f"Send one photo as the form field `file`. This form has {len(files)} files.")
        return files[0][1]
    # A bare `curl -d` and `curl --data-binary` give the same Content-Type, so the body itself must tell.
    start = request.input_stream.read(64)
    request.input_stream.seek(0)
    return None if _TEXT.match(start) or request.is_json else sent_files()[0][1]
