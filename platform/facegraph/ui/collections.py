"""The list of collections, and what goes into and out of one whole: uploads and exports."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import g, make_response, render_template, request, send_file
from flask.typing import ResponseReturnValue

from facegraph.errors import FacegraphError, InvalidInput
from facegraph.limits import MAX_UPLOAD_BYTES
from facegraph.services import media
from facegraph.services.access import May
from facegraph.services.core import collection_meant, list_collections, put_collection
from facegraph.services.export import export_collection
from facegraph.services.media import model_of
from facegraph.ui.forms import typed
from facegraph.ui.routing import COLLECTION, action, go, page


@page("/")
def home(error: str | None = None) -> ResponseReturnValue:
    found = [one for one in list_collections(g.deps) if g.token.sees(one.name)]
    return render_template("home.html", collections=sorted(found, key=lambda one: one.name.casefold()), error=error)


@action("/collections", May.CONFIGURE)
def create_collection() -> ResponseReturnValue:
    name = collection_meant(g.deps, typed("name"))
    g.token.require_collection(name)
    try:
        _, created = put_collection(g.deps, name, {}, actor=g.actor)
    except InvalidInput as error:
        return make_response(home(str(error)), error.status)
    return go(".upload" if created else ".identities", collection=name)


@page(f"{COLLECTION}/export", May.EXPORT)
def export(collection: str) -> ResponseReturnValue:
    with TemporaryDirectory() as folder:
        export_collection(g.deps, collection, path := Path(folder, "faces.xlsx"), actor=g.actor)
        return send_file(BytesIO(path.read_bytes()), download_name=f"{collection}.xlsx", as_attachment=True)


@page(f"{COLLECTION}/upload", May.ADD, methods=("GET", "POST"), file=MAX_UPLOAD_BYTES)
def upload(collection: str) -> ResponseReturnValue:
    if request.method != "POST":
        try:
            model_of(g.deps, g.collection)
        except FacegraphError as error:  # better said now than after a long upload
            return render_template("upload.html", obstacle=str(error))
        return render_template("upload.html", most_files=media.MAX_FILES, most_bytes=MAX_UPLOAD_BYTES)
    files = [(file.filename, file.stream) for file in request.files.getlist("file") if file.filename]
    if not files:
        raise InvalidInput("No file was chosen. Choose photos or video first.")
    return go(".job", id=media.upload_media(g.deps, collection, files, actor=g.actor)["id"])
