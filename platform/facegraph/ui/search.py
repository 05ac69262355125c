"""Search by photo, by embedding or by id."""

from flask import g, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.errors import Conflict, InvalidInput, NotFound, TooLarge
from facegraph.limits import MAX_BODY_BYTES
from facegraph.services import browse
from facegraph.services.core import identity_meant, media_meant
from facegraph.services.search import embedding_probe, face_probe, search_one, search_photo, within
from facegraph.ui.forms import typed, whole
from facegraph.ui.routing import COLLECTION, go, page
from facegraph.values import Document


@page(f"{COLLECTION}/search", methods=("GET", "POST"), file=MAX_BODY_BYTES)
def search(collection: str) -> ResponseReturnValue:
    try:
        id_ = _meant(collection, typed("id"))
        kind = browse.kinds_of(g.deps, collection, [id_]).get(id_) if id_ else None
        if kind in ("Identity", "Media"):
            return go(f".{kind.lower()}", id=id_)
        if id_ and not kind:
            raise NotFound(f"No face, identity or photo here has the id or the name {id_!r:.80}.")
        found = _find(collection, id_)
    except (InvalidInput, NotFound, Conflict, TooLarge) as error:
        return render_template("search.html", error=str(error)), error.status
    if found is None:
        return render_template("search.html")
    ids = [face["id"] for hit in found["items"] for face in hit["faces"]] + [face["id"] for face in found["unassigned"]]
    faces = browse.face_cards(g.deps, collection, [id_, *ids], actor=g.actor)
    for hit in found["items"]:
        hit["faces"] = [faces[face["id"]] for face in hit["faces"] if face["id"] in faces]
    return render_template("search.html", found=found, faces=faces)


def _meant(collection: str, text: str) -> str:
    if not text or browse.kinds_of(g.deps, collection, [text]):
        return text
    return media_meant(g.deps, collection, identity_meant(g.deps, collection, text))


def _find(collection: str, face: str) -> Document | None:
    if face:
        return search_one(g.deps, within(g.deps, collection), face_probe(g.deps, collection, face), actor=g.actor)
    if request.method != "POST":
        return None
    if photo := request.files.get("photo"):
        scope = within(g.deps, collection)
        return search_photo(g.deps, scope, photo.stream, face=whole("face", "The face"), actor=g.actor)
    if text := request.form.get("embedding", "").strip():
        try:
            numbers = [float(word) for word in text.strip("[]").replace(",", " ").split()]
        except ValueError as error:
            raise InvalidInput("An embedding is a list of numbers, with commas or spaces between them.") from error
        return search_one(g.deps, within(g.deps, collection), embedding_probe(numbers), actor=g.actor)
    raise InvalidInput("There is nothing to search with. Choose a photo, or paste an embedding.")
