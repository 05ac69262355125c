"""Routes for collections."""

from typing import Any

from apiflask import fields
from flask import g

from facegraph.api.routing import COLLECTION, May, Routes, WithHeaders
from facegraph.api.schemas import MetadataQuery, about, page_of, text, whole
from facegraph.api.shapes import MethodOptions
from facegraph.api.versions import etag, expected_version
from facegraph.limits import MAX_DIMENSION, MIN_DIMENSION
from facegraph.services import core
from facegraph.services.core import Cursors, Page
from facegraph.values import Document

routes = Routes("collections")


class CollectionSettings(MethodOptions):
    dimension = whole(MIN_DIMENSION, MAX_DIMENSION, strict=True, allow_none=True)
    model = text(allow_none=True, **about("The model that makes its embeddings."))
    stored_k = fields.Integer(strict=True, **about("SIMILAR_TO edges per face."))
    keep_pictures = fields.Boolean(**about("Whether crops and previews are kept."))
    approval_share = fields.Float(**about("A scheduled run that would move a larger share of faces needs approval."))
    retention_days = fields.Float(allow_none=True, **about("Older faces are erased. Setting it needs an admin."))
    keep_out_of_search = fields.Boolean(**about("No search across collections reaches it. Setting it needs an admin."))
    require_reason = fields.Boolean(**about("Only such a search with a reason does. Setting it needs an admin."))
    suggest_links = fields.Boolean(**about("Its people are looked for in others that have this on. Likewise."))
    metadata = fields.Dict(**about("A change sets the keys given, removes those given as null, and keeps the rest."))


class Collection(CollectionSettings):
    name = fields.String(required=True)
    faces = fields.Integer(required=True)
    identities = fields.Integer(required=True)
    detector = fields.String(allow_none=True, **about("Which finds the faces in its photos: `yunet` or `hog`."))
    calibration = fields.Dict(allow_none=True)
    last_run = fields.String(allow_none=True)
    publishing = fields.String(allow_none=True, **about("The run that is rewriting its identities just now."))
    closed_at = fields.DateTime(allow_none=True, **about("Since when it has been read-only."))
    legal_hold = fields.String(allow_none=True, **about("The reason that nothing in it can be erased."))
    created_at = fields.DateTime()
    version = fields.Integer(required=True, **about("Rises when its settings change."))


_CREATED: Any = {201: {"description": "Created", "content": {"application/json": {"schema": Collection}}}}


@routes.get("/collections", May.READ, page_of(Collection), query=MetadataQuery)
def list_collections(query: Document) -> Page:
    """List the collections that the token opens"""
    cursors = Cursors(g.deps, "collections", *query["metadata"].items())
    after = cursors.read(query["cursor"], "")
    found = [
        one for one in core.list_collections(g.deps, query["metadata"]) if one.name > after and g.token.sees(one.name)
    ]
    described = [core.describe_collection(one) for one in sorted(found, key=lambda one: one.name)]
    return cursors.page(described, query["limit"], lambda one: one["name"])


@routes.get(COLLECTION, May.READ, Collection)
def get_collection(collection: str) -> WithHeaders:
    """Read a collection"""
    found = core.read_collection(g.deps, collection)
    return core.describe_collection(found), etag(found.version)


@routes.put(COLLECTION, May.CONFIGURE, Collection, body=CollectionSettings, if_match=True)
@routes.blueprint.doc(responses=_CREATED)
def put_collection(collection: str, body: Document) -> tuple[Document, int, dict[str, str]]:
    """Create a collection, or change the settings that are given"""
    if "retention_days" in body:
        g.token.require(May.ERASE)  # a short period erases faces, and a long one keeps them
    if body.keys() & core.SHARING:
        g.token.require(May.SHARE)
    found, created = core.put_collection(g.deps, collection, body, actor=g.actor, version=expected_version())
    return core.describe_collection(found), 201 if created else 200, etag(found.version)
