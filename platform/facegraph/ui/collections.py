"""The list of collections, and the upload of photos and video."""

from flask import g, make_response, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.errors import FacegraphError, InvalidInput
from facegraph.limits import MAX_UPLOAD_BYTES
from facegraph.services.collections import list_collections, put_collection
from facegraph.services.media import uploads
from facegraph.services.media.models import model_of
from facegraph.ui.forms import typed
from facegraph.ui.routing import COLLECTION, action, go, page


@page("/")
def home(error: str | None = None) -> ResponseReturnValue:
    found = [one for one in list_collections(g.deps) if g.token.sees(one.name)]
    return render_template("home.html", collections=sorted(found, key=lambda one: one.name.casefold()), error=error)


@action("/collections")
def create_collection() -> ResponseReturnValue:
    name = typed("name")
    g.token.require_collection(name)
    try:
        _, created = put_collection(g.deps, name, {}, actor=g.actor)
    except InvalidInput as error:
        return make_response(home(str(error)), error.status)
    return go(".upload" if created else ".identities", collection=name)


@page(f"{COLLECTION}/upload", "editor", methods=("GET", "POST"))
def upload(collection: str) -> ResponseReturnValue:
    if request.method != "POST":
        try:
            model_of(g.deps, g.collection)
        except FacegraphError as error:  # better said now than after a long upload
            return render_template("upload.html", obstacle=str(error))
        return render_template("upload.html", most_files=uploads.MAX_FILES, most_bytes=MAX_UPLOAD_BYTES)
    files = [(file.filename, file.stream) for file in request.files.getlist("file") if file.filename]
    if not files:
        raise InvalidInput("No file was chosen. Choose photos or video first.")
    return go(".job", id=uploads.upload_media(g.deps, collection, files, actor=g.actor)["id"])
