"""Routes that erase for good."""

from apiflask import fields
from flask import g, request

from facegraph.api.routing import COLLECTION, May, Routes
from facegraph.api.schemas import Query, Schema, about, batch, text
from facegraph.api.versions import check_face, expected_version
from facegraph.limits import MAX_LIST_BODY_BYTES
from facegraph.services import erasure, faces, links
from facegraph.values import Document

routes = Routes("erasure")


class Erased(Schema):
    """How many of each kind of thing went."""

    faces = fields.Integer(required=True)
    vectors = fields.Integer(required=True)
    edges = fields.Integer(required=True)
    identities = fields.Integer(required=True)
    media = fields.Integer(required=True)
    crops = fields.Integer(required=True)
    previews = fields.Integer(required=True)


class LinkedIdentity(Schema):
    collection = fields.String(required=True)
    identity = fields.String(required=True)
    erased = fields.Boolean()


class PersonErased(Erased):
    linked = fields.List(fields.Nested(LinkedIdentity), required=True, **about("Those that confirmed links led to."))


class PersonQuery(Query):
    linked = fields.Boolean(load_default=False, **about("Erase the linked identities too, where the token reaches."))


class LiftRequest(Schema):
    ids = batch(text(), shortest=1, required=True, **about("The ids of erased faces or media items."))


class Lifted(Schema):
    lifted = fields.Integer(required=True)


@routes.delete(f"{COLLECTION}/faces/<id>", May.ERASE, Erased, if_match=True)
def erase_face(collection: str, id: str) -> dict[str, int]:
    """Erase a face"""
    if "If-Match" in request.headers:
        check_face(faces.get_face(g.deps, collection, id, actor=g.actor))
    return erasure.erase_face(g.deps, collection, id, actor=g.actor)


@routes.delete(f"{COLLECTION}/identities/<id>", May.ERASE, PersonErased, query=PersonQuery, if_match=True)
def erase_identity(collection: str, id: str, query: Document) -> Document:
    """Erase an identity with all its faces"""
    return links.erase_person(g.deps, collection, id, g.token.sees, **query, actor=g.actor, version=expected_version())


@routes.delete(f"{COLLECTION}/media/<id>", May.ERASE, Erased)
def erase_media(collection: str, id: str) -> dict[str, int]:
    """Erase a photo or video with all its faces"""
    return erasure.erase_media(g.deps, collection, id, actor=g.actor)


@routes.delete(COLLECTION, May.ERASE, Erased, if_match=True)
def erase_collection(collection: str) -> dict[str, int]:
    """Erase a whole collection"""
    return erasure.erase_collection(g.deps, collection, actor=g.actor, version=expected_version())


@routes.post(f"{COLLECTION}/ledger/lift", May.ERASE, Lifted, body=LiftRequest, body_bytes=MAX_LIST_BODY_BYTES)
def lift(collection: str, body: Document) -> dict[str, int]:
    """Allow erased faces or media items to be added again"""
    return erasure.lift(g.deps, collection, body["ids"], actor=g.actor)
