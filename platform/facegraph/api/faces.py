"""Routes for faces."""

from dataclasses import replace

from apiflask import fields, validators
from flask import Response, g

from facegraph.api.new_faces import FaceList
from facegraph.api.routing import COLLECTION, May, Routes, WithHeaders
from facegraph.api.schemas import MetadataQuery, PageQuery, Query, Schema, about, page_of, text
from facegraph.api.shapes import Embedding, Face
from facegraph.api.versions import check_face, etag, face_version
from facegraph.limits import MAX_BODY_BYTES, MAX_WAIT_SECONDS
from facegraph.services import faces
from facegraph.services.core import Page
from facegraph.values import Document

routes = Routes("faces")


class FaceQuery(MetadataQuery):
    media = text(**about("The id of a photo or video."))


class FaceInMedia(Face):
    box = fields.List(fields.Float(), allow_none=True, **about("Left, top, right and bottom, in pixels."))
    time = fields.Float(allow_none=True, **about("Seconds into a video."))


class Neighbour(Face):
    similarity = fields.Float(required=True)
    rank = fields.Integer(allow_none=True, **about("From 1. Null on an extra edge that connects an identity."))
    used = fields.Boolean(allow_none=True, **about("Whether the method accepted the edge."))


class NewFace(Schema):
    id = text(required=True)
    embedding = Embedding(required=True)
    metadata = fields.Dict(
        allow_none=True, **about("Any JSON. With `media`, `taken_at`, `time`, `place` and `box` describe that.")
    )


class NewFaces(Schema):
    piecewise = True
    faces = FaceList(fields.Nested(NewFace))
    model = text(allow_none=True, **about("The model that made the embeddings. A collection holds one model's."))


class WaitQuery(Query):
    wait = fields.Float(
        load_default=0, validate=validators.Range(0, MAX_WAIT_SECONDS), **about("Seconds to wait for identities.")
    )


class FaceState(Schema):
    id = fields.String(required=True)
    state = fields.String(required=True, **about("added, unchanged, or erased if it was erased earlier and left out"))
    identity_id = fields.String(allow_none=True, required=True)
    confidence = fields.Float(allow_none=True, required=True)
    waiting = fields.Boolean(required=True, **about("True while a worker has yet to give it an identity."))


class AddedFaces(page_of(FaceState)):  # type: ignore[misc]
    notes = fields.List(fields.String(), required=True)


class FaceChange(Schema):
    metadata = fields.Dict(required=True, **about("Sets these keys, removes those given as null, and keeps the rest."))


@routes.get(f"{COLLECTION}/faces", May.READ, page_of(FaceInMedia), query=FaceQuery)
def find_faces(collection: str, query: Document) -> Page:
    """Find faces

    `metadata.KEY=VALUE` keeps the faces with that value. Repeat it to allow several values, or to ask for more keys.

    They come in input order. `metadata.camera=7` finds the text, the number, and a list that holds either.
    """
    return faces.find_faces(g.deps, collection, **query, actor=g.actor)


@routes.post(f"{COLLECTION}/faces", May.ADD, AddedFaces, query=WaitQuery, body=NewFaces, body_bytes=MAX_BODY_BYTES)
def add_faces(collection: str, query: Document, body: Document) -> Document:
    """Add faces: all of them, or none

    Metadata is any JSON object, and comes back as it was sent. A filter reads its top-level keys only, so
    `metadata.exhibit.no` means a key with a dot in it. A few keys, which docs/cypher.md lists, say when and where it
    was taken, and must make sense as such.

    The batch is parsed a face at a time, and the first wrong one is named. For 10,000 embeddings of 512 values, the
    server's resident memory rises by 140 MiB for doubles in full (a body of 96 MiB), 81 for four decimals (36), 31 for
    whole numbers (16), and 54 for the worst case, single digits with one decimal (10).
    """
    given = replace(body.pop("faces"), model=body.get("model"))
    added = faces.add_faces(g.deps, collection, given, actor=g.actor)
    kept = [id_ for id_, state in zip(given.ids, added.states, strict=True) if state != "erased"]
    placed = {face["id"]: face for face in faces.await_identities(g.deps, collection, kept, query["wait"])}
    absent = {"identity_id": None, "confidence": None, "waiting": False}
    items = [
        placed.get(id_, absent) | {"id": id_, "state": state}
        for id_, state in zip(given.ids, added.states, strict=True)
    ]
    return {"items": items, "next_cursor": None, "notes": added.notes}


@routes.get(f"{COLLECTION}/faces/<id>", May.READ, Face)
def get_face(collection: str, id: str) -> WithHeaders:
    """Read a face

    No route gives its embedding back.
    """
    face = faces.get_face(g.deps, collection, id, actor=g.actor)
    return face, etag(face_version(face))


@routes.patch(f"{COLLECTION}/faces/<id>", May.CORRECT, Face, body=FaceChange, if_match=True)
def edit_face(collection: str, id: str, body: Document) -> WithHeaders:
    """Change a face's metadata

    A change of the time or the place corrects the media item too.
    """
    edited = faces.edit_face(g.deps, collection, id, body["metadata"], actor=g.actor, check=check_face)
    return edited, etag(face_version(edited))


@routes.get(f"{COLLECTION}/faces/<id>/neighbours", May.READ, page_of(Neighbour), query=PageQuery)
def face_neighbours(collection: str, id: str, query: Document) -> Page:
    """List a face's nearest faces"""
    return faces.face_neighbours(g.deps, collection, id, **query, actor=g.actor)


@routes.get(f"{COLLECTION}/faces/<id>/crop", May.READ, "image/jpeg")
def face_crop(collection: str, id: str) -> Response:
    """Get a face's picture"""
    return Response(faces.face_crop(g.deps, collection, id, actor=g.actor), mimetype="image/jpeg")


@routes.get(f"{COLLECTION}/media/<id>/faces", May.READ, page_of(FaceInMedia), query=PageQuery)
def media_faces(collection: str, id: str, query: Document) -> Page:
    """List the faces in a photo or video"""
    return faces.find_faces(g.deps, collection, media=id, must_exist=True, **query, actor=g.actor)
