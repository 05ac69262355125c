"""Routes for photos and video."""

import io
from typing import IO, Any

from apiflask import fields, validators
from flask import Response, g, request, url_for
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import BadRequest

from facegraph.api.inputs import parse
from facegraph.api.routing import COLLECTION, May, Routes, WithHeaders
from facegraph.api.schemas import BINARY, PageQuery, Query, Schema, about, page_of, text, whole
from facegraph.api.shapes import Job
from facegraph.errors import InvalidInput
from facegraph.limits import MAX_METADATA_BYTES, MAX_UPLOAD_BYTES
from facegraph.services import media
from facegraph.services.core import Page
from facegraph.values import Document

routes = Routes("media")

FILE_CONTENT = {
    "multipart/form-data": {"schema": {"type": "object", "properties": {"file": BINARY}, "required": ["file"]}},
    "application/octet-stream": {"schema": BINARY},
}


class UploadQuery(Query):
    name = text(**about("The name to record for a file that is sent as the body."))
    model = text(**about("The face model for a collection that has no faces yet."))
    metadata = text(MAX_METADATA_BYTES, **about("A JSON object for every new face. It may be a form field instead."))


class MediaQuery(PageQuery):
    taken_from = fields.DateTime(**about("Taken then or later. A time with no zone is in UTC."))
    taken_before = fields.DateTime()
    min_faces = whole(0, 2**31, load_default=0)
    max_faces = whole(0, 2**31, **about("0 lists those in which no face was found."))
    name_contains = text(**about("A part of a path or a name, in any letter case and with any accents."))
    kind = fields.String(validate=validators.OneOf(["photo", "video"]))


class Upload(Job):
    media = fields.List(fields.String(), required=True, **about("The id that each file gets: its SHA-256."))


class Media(Schema):
    id = fields.String(required=True)
    uris = fields.List(fields.String(), allow_none=True, **about("Every path or name that the file was seen at."))
    kind = fields.String(allow_none=True, **about("photo or video; null if only a face's metadata names it"))
    sha256 = fields.String(allow_none=True)
    width = fields.Integer(allow_none=True)
    height = fields.Integer(allow_none=True)
    taken_at = fields.DateTime(allow_none=True)
    utc_offset = fields.Integer(allow_none=True, **about("Minutes that its own clock was ahead of UTC, if it said."))
    place = fields.String(allow_none=True)
    latitude = fields.Float(allow_none=True)
    longitude = fields.Float(allow_none=True)
    missing_since = fields.DateTime(allow_none=True, **about("When a sync first found it at none of its paths."))
    faces = fields.Integer(required=True)


def sent_files(name: str = "", other_fields: tuple[str, ...] = ()) -> list[tuple[str, IO[bytes]]]:
    """The files of a form, or else the body, under `name`."""
    if request.mimetype == "multipart/form-data":
        for field in request.form.keys() - other_fields:
            raise InvalidInput(
                f"The form has the field {field!r:.80}, but takes {' and '.join(['files', *other_fields])}."
            )
        return [(file.filename or "", file.stream) for _, file in request.files.items(multi=True)]
    if request.is_json:
        raise InvalidInput("Send the file itself, as the body or as the form field `file`. No path or URL is read.")
    # waitress has the whole body in memory or in a file, which werkzeug's own stream cannot seek in.
    return [(name, request.input_stream if request.content_length else io.BytesIO())]


@routes.post(f"{COLLECTION}/media", May.ADD, Upload, 202, query=UploadQuery, file_bytes=MAX_UPLOAD_BYTES)
def upload_media(collection: str, query: dict[str, str]) -> WithHeaders:
    """Upload photos or video

    Send one file as the body, or several as the form field `file`. The job's result lists any that could not be read.

    A worker for photos does the job, or with none the worker for runs. Its `result` lists the `faceless` files, and
    each that was `skipped` with the reason. It fails only if none could be read. A cancelled upload keeps the files
    that it had stored, and its `result` counts them. The files wait in the vault, and are deleted some seconds after
    the job ends.
    """
    files = sent_files(query.get("name", ""), ("metadata",))
    if not (files and request.content_length):
        raise InvalidInput("The upload is empty. Send a photo or video as the body, or as the form field `file`.")
    form = request.form if request.mimetype == "multipart/form-data" else MultiDict[str, str]()
    metadata = _metadata([*request.args.getlist("metadata"), *form.getlist("metadata")])
    job = media.upload_media(g.deps, collection, files, model=query.get("model"), metadata=metadata, actor=g.actor)
    return job, {"Location": url_for("runs.get_job", id=job["id"])}


@routes.get(f"{COLLECTION}/media", May.READ, page_of(Media), query=MediaQuery)
def list_media(collection: str, query: Document) -> Page:
    """List photos and videos"""
    return media.list_media(g.deps, collection, **query, actor=g.actor)


@routes.get(f"{COLLECTION}/media/<id>", May.READ, Media)
def get_media(collection: str, id: str) -> Document:
    """Read the record of a photo or video"""
    return media.get_media(g.deps, collection, id, actor=g.actor)


@routes.get(f"{COLLECTION}/media/<id>/preview", May.READ, "image/jpeg")
def media_preview(collection: str, id: str) -> Response:
    """Get a small picture of a photo, or of a video's frame with the most faces"""
    return Response(media.media_preview(g.deps, collection, id, actor=g.actor), mimetype="image/jpeg")


def _metadata(texts: list[str]) -> Any:
    if len(texts) > 1:
        raise InvalidInput("Give the metadata once. It goes to the faces of all the files.")
    try:
        return parse(texts[0].encode()) if texts else None
    except BadRequest as error:
        raise InvalidInput('The metadata is not JSON. Write it as {"camera": "north"}.') from error
