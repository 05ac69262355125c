"""Routes that erase for good."""

from apiflask import APIBlueprint, fields
from flask import g

from facegraph.api.access import May, requires
from facegraph.api.paths import COLLECTION
from facegraph.api.schemas import Schema, about, batch, text
from facegraph.api.versions import Conditional, check_face, expected_version
from facegraph.limits import MAX_LIST_BODY_BYTES
from facegraph.services import erasure, faces
from facegraph.values import Document

routes = APIBlueprint("erasure", __name__)


class Erased(Schema):
    """How many of each kind of thing went."""

    faces = fields.Integer(required=True)
    vectors = fields.Integer(required=True)
    edges = fields.Integer(required=True)
    identities = fields.Integer(required=True)
    media = fields.Integer(required=True)
    crops = fields.Integer(required=True)
    previews = fields.Integer(required=True)


class LiftRequest(Schema):
    ids = batch(text(), shortest=1, required=True, **about("The ids of erased faces or media items."))


class Lifted(Schema):
    lifted = fields.Integer(required=True)


@routes.delete(f"{COLLECTION}/faces/<id>")
@requires(May.ERASE)
@routes.input(Conditional, location="headers", arg_name="given")
@routes.output(Erased)
def erase_face(collection: str, id: str, given: dict[str, str]) -> dict[str, int]:
    """Erase a face"""
    if given:
        check_face(faces.get_face(g.deps, collection, id, actor=g.actor))
    return erasure.erase_face(g.deps, collection, id, actor=g.actor)


@routes.delete(f"{COLLECTION}/identities/<id>")
@requires(May.ERASE)
@routes.input(Conditional, location="headers", arg_name="_")
@routes.output(Erased)
def erase_identity(collection: str, id: str, _: object) -> dict[str, int]:
    """Erase an identity with all its faces"""
    return erasure.erase_identity(g.deps, collection, id, actor=g.actor, version=expected_version())


@routes.delete(f"{COLLECTION}/media/<id>")
@requires(May.ERASE)
@routes.output(Erased)
def erase_media(collection: str, id: str) -> dict[str, int]:
    """Erase a photo or video with all its faces"""
    return erasure.erase_media(g.deps, collection, id, actor=g.actor)


@routes.delete(COLLECTION)
@requires(May.ERASE)
@routes.input(Conditional, location="headers", arg_name="_")
@routes.output(Erased)
def erase_collection(collection: str, _: object) -> dict[str, int]:
    """Erase a whole collection"""
    return erasure.erase_collection(g.deps, collection, actor=g.actor, version=expected_version())


@routes.post(f"{COLLECTION}/ledger/lift")
@requires(May.ERASE, body=MAX_LIST_BODY_BYTES)
@routes.input(LiftRequest, arg_name="body")
@routes.output(Lifted)
def lift(collection: str, body: Document) -> dict[str, int]:
    """Allow erased faces or media items to be added again"""
    return erasure.lift(g.deps, collection, body["ids"], actor=g.actor)
