"""Routes that ask who a face is."""

import re
from collections.abc import Sequence
from functools import wraps
from typing import IO

from apiflask import fields, validators
from flask import g, request

from facegraph.api.media import sent_files
from facegraph.api.routing import COLLECTION, May, Routes, View
from facegraph.api.schemas import Query, Schema, about, batch, either, text, whole
from facegraph.api.shapes import Embedding, Judged
from facegraph.errors import FacegraphError, InvalidInput
from facegraph.limits import MAX_BODY_BYTES, MAX_DIMENSION, MAX_LIST_BODY_BYTES, MAX_PAGE, MAX_PROBES, MAX_REASON_LENGTH
from facegraph.services import search
from facegraph.services.core import collection_meant
from facegraph.services.search import search_photo
from facegraph.values import Document

routes = Routes("search")
_TEXT = re.compile(rb"(\xef\xbb\xbf)?\s*($|[{[]|\w+=)")  # nothing, JSON, or a form sent in its place


class Reasoned(Schema):
    reason = text(MAX_REASON_LENGTH, **about("Why the search is made, for the audit log."))


class Listing(Query, Reasoned):
    limit = whole(1, MAX_PAGE, load_default=search.DEFAULT_RESULTS)
    min_confidence = fields.Float(
        load_default=search.LEAD, validate=validators.Range(0, 1), **about("0.5 lists only matches.")
    )


class SearchQuery(Listing):
    number = whole(0, 2**31, **about("Which face of a photo, from 0 at the left. Left out, the largest."))


class BatchQuery(Listing):
    names = fields.List(text(), data_key="collection", **about("Repeat it for each. Left out, all of one model."))
    model = text(**about("The model that made the embedding, where collections of several could be meant."))


class WideSearchQuery(SearchQuery, BatchQuery):
    pass


class BatchProbe(Schema):
    embedding = Embedding()
    face = text(**about("In place of an embedding, the id of a stored face."))
    identity = text(**about("In place of an embedding, the id of an identity, which is searched for as a whole."))
    collection = text(**about("The collection that holds `face` or `identity`, if it is not the one searched."))


class Probe(BatchProbe, Reasoned):
    pass


class Probes(Reasoned):
    most_values = MAX_PROBES * (MAX_DIMENSION + 8)

    probes = batch(fields.Nested(BatchProbe), 1, MAX_PROBES, required=True)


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
    judged = Judged()
    similarity = fields.Float(required=True, **about("Of its nearest face."))
    confidence = fields.Float(required=True, **about("That this is the probe's person, from 0 to 1."))
    faces = fields.List(fields.Nested(FoundFace), required=True, **about("Its faces nearest the probe."))


class DetectedFace(Schema):
    box = fields.List(fields.Integer(), required=True, **about("Left, top, right and bottom, in pixels."))
    weak = fields.String(allow_none=True, **about("Why the face is poor evidence."))
    face_quality = fields.Float(**about("How clear it is, from 0 to 1."))


class NotSearched(Schema):
    collection = fields.String(required=True)
    why = fields.String(required=True, **about(either(*search.WHY_NOT)))
    detail = fields.String(required=True)


class Searched(Schema):
    collections = fields.List(fields.String(), required=True, **about("Those searched."))
    not_searched = fields.List(fields.Nested(NotSearched), required=True, **about("The token's other collections."))


class ProbeResult(Schema):
    match = fields.Boolean(required=True, **about("False for a stranger. Any items are then only leads."))
    items = fields.List(fields.Nested(FoundIdentity), required=True)
    unassigned = fields.List(fields.Nested(FoundFace), required=True, **about("Like faces that have no identity yet."))


class BatchResult(Searched):
    results = fields.List(fields.Nested(ProbeResult), required=True, **about("One for each probe, in their order."))


class SearchResult(ProbeResult, Searched):
    detected = fields.List(fields.Nested(DetectedFace), **about("For a photo: its faces, from the left."))
    searched = fields.Integer(**about("For a photo: the `number` of the face that was used."))


def _or_photo(view: View) -> View:
    """Answers for a photo, before the body would be refused for not being JSON."""

    @wraps(view)
    def photo_or_json(query: Document, **place: str) -> object:
        if (photo := _sent_photo()) is None:
            if "number" in query:
                raise InvalidInput("`number` chooses among the faces of a photo, and no photo was sent.")
            return view(query=query, **place)
        scope = _scope(query, place.get("collection"))
        return search_photo(g.deps, scope, photo, face=query.pop("number", None), **query, actor=g.actor)

    return photo_or_json


@routes.post(f"{COLLECTION}/search", May.READ, SearchResult, query=SearchQuery, file_bytes=MAX_BODY_BYTES)
@_or_photo
@routes.blueprint.input(Probe, arg_name="probe")
def search_collection(collection: str, query: Document, probe: Document) -> Document:
    """Find the likely identities of an embedding, a stored face or identity, or a photo

    Send a photo as the body, or as the form field `file`. The probe is not stored.
    """
    return _search(query, probe, collection)


@routes.post("/search", May.READ, SearchResult, query=WideSearchQuery, file_bytes=MAX_BODY_BYTES)
@_or_photo
@routes.blueprint.input(Probe, arg_name="probe")
def search_collections(query: Document, probe: Document) -> Document:
    """Search several collections of one model"""
    return _search(query, probe, None)


@routes.post("/search/batch", May.READ, BatchResult, query=BatchQuery, body=Probes, body_bytes=MAX_LIST_BODY_BYTES)
def search_batch(query: Document, body: Document) -> Document:
    """Search several collections of one model with many probes at once"""
    probes = []
    for number, given in enumerate(body["probes"]):
        try:
            probes.append(_probe(given, None))
        except FacegraphError as error:
            raise type(error)(f"Probe {number}: {error}", **error.details, probe=number) from error
    scope = _scope(query, None, probes, body.get("reason"))
    return search.search(g.deps, scope, probes, **query, actor=g.actor)


def _search(query: Document, given: Document, collection: str | None) -> Document:
    probe = _probe(given, collection)
    scope = _scope(query, collection, [probe], given.get("reason"))
    return search.search_one(g.deps, scope, probe, **query, actor=g.actor)


def _probe(given: Document, collection: str | None) -> search.Probe:
    if (kinds := given.keys() - {"reason"}) == {"embedding"}:
        return search.embedding_probe(given["embedding"])
    home = collection_meant(g.deps, given["collection"]) if "collection" in given else collection
    if kinds - {"collection"} not in ({"face"}, {"identity"}) or home is None:
        raise InvalidInput(
            "Send one probe: `embedding`, or `face` or `identity` with the `collection` that holds it, or a photo."
        )
    g.token.require_collection(home)
    if "face" in given:
        return search.face_probe(g.deps, home, given["face"])
    return search.identity_probe(g.deps, home, given["identity"])


def _scope(
    query: Document, collection: str | None, probes: Sequence[search.Probe] = (), reason: str | None = None
) -> search.Scope:
    """Takes what chooses it out of `query`."""
    reason, homes = query.pop("reason", reason), [probe.home for probe in probes if probe.home]
    if collection and set(homes) <= {collection}:
        return search.within(g.deps, collection, reason)
    names = [collection] if collection else [collection_meant(g.deps, name) for name in query.pop("names", [])]
    for name in names:
        g.token.require_collection(name)
    model, dimension = query.pop("model", None), len(probes[0].vector) if probes else None
    return search.scope_of(
        g.deps, g.token.sees, names=names, model=model, dimension=dimension, homes=homes, reason=reason
    )


def _sent_photo() -> IO[bytes] | None:
    if request.mimetype == "multipart/form-data":
        if len(files := sent_files()) != 1:
            raise InvalidInput(f"Send one photo as the form field `file`. This form has {len(files)} files.")
        return files[0][1]
    # A bare `curl -d` and `curl --data-binary` give the same Content-Type, so the body itself must tell.
    start = request.input_stream.read(64)
    request.input_stream.seek(0)
    return None if _TEXT.match(start) or request.is_json else sent_files()[0][1]
