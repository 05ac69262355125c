"""A collection's photos and videos, and the uploads that brought them."""

from flask import Response, g, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.errors import FacegraphError, InvalidInput
from facegraph.limits import MAX_UPLOAD_BYTES
from facegraph.services import browse
from facegraph.services.access import May
from facegraph.services.faces import find_faces
from facegraph.services.media import (
    MAX_FILES,
    Sieve,
    album,
    album_of,
    get_media,
    list_uploads,
    media_preview,
    model_of,
    upload_media,
)
from facegraph.ui.forms import calendar_day, typed
from facegraph.ui.routing import COLLECTION, go, page

_PHOTOS = 36
_FACES = 100
_UPLOADS = 10


@page(f"{COLLECTION}/photos")
def photos(collection: str) -> ResponseReturnValue:
    """With `of`, those that show each of some identities."""
    people, cursor = request.args.get("of", "").split(), request.args.get("cursor")
    if people:
        found = album_of(g.deps, collection, people, limit=_PHOTOS, cursor=cursor, actor=g.actor)
    else:
        faces = {"none": False, "some": True}.get(typed("faces"))
        days = calendar_day("first", "The first day"), calendar_day("last", "The last day")
        sieve = Sieve(typed("kind") or None, typed("name") or None, faces, *days)
        found = album(g.deps, collection, sieve, limit=_PHOTOS, cursor=cursor, actor=g.actor)
    names = browse.names_of(g.deps, collection, people).values()
    return render_template("photos.html", photos=found.items, more=found.next_cursor, people=names)


@page(f"{COLLECTION}/media")
def media(collection: str) -> ResponseReturnValue:
    id_, cursor = request.args.get("id", ""), request.args.get("cursor")
    found = get_media(g.deps, collection, id_, actor=g.actor)
    found["has_preview"] = browse.has_preview(g.deps, g.collection, found["sha256"])
    listed = find_faces(g.deps, collection, media=id_, limit=_FACES, cursor=cursor, actor=g.actor)
    faces = browse.face_cards(g.deps, collection, (one["id"] for one in listed.items), actor=g.actor)
    return render_template("media.html", media=found, faces=list(faces.values()), more=listed.next_cursor)


@page(f"{COLLECTION}/preview")
def preview(collection: str) -> ResponseReturnValue:
    jpeg = media_preview(g.deps, collection, request.args.get("id", ""), actor=g.actor)
    return Response(jpeg, mimetype="image/jpeg")


@page(f"{COLLECTION}/uploads")
def upload_list(collection: str) -> ResponseReturnValue:
    found = list_uploads(g.deps, collection, limit=_UPLOADS, cursor=request.args.get("cursor"), actor=g.actor)
    return render_template("uploads.html", uploads=found.items, more=found.next_cursor)


@page(f"{COLLECTION}/upload", May.ADD, methods=("GET", "POST"), file=MAX_UPLOAD_BYTES)
def upload(collection: str) -> ResponseReturnValue:
    if request.method != "POST":
        try:
            model_of(g.deps, g.collection)
        except FacegraphError as error:  # better said now than after a long upload
            return render_template("upload.html", obstacle=str(error))
        return render_template("upload.html", most_files=MAX_FILES, most_bytes=MAX_UPLOAD_BYTES)
    files = [(file.filename, file.stream) for file in request.files.getlist("file") if file.filename]
    if not files:
        raise InvalidInput("No file was chosen. Choose photos or video first.")
    return go(".job", id=upload_media(g.deps, collection, files, actor=g.actor)["id"])
