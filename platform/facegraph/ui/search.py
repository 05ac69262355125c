"""Search by photo, by embedding, by id or by name: in one collection, or across those that the token sees."""

from collections import defaultdict

from flask import g, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.errors import Conflict, Gone, InvalidInput, NotFound, TooLarge
from facegraph.limits import MAX_BODY_BYTES, MAX_LIST_BODY_BYTES
from facegraph.services import browse
from facegraph.services.media import Sieve, album
from facegraph.services.search import (
    Probe,
    Scope,
    chosen_face,
    embedding_probe,
    face_probe,
    glimpse_of,
    identity_probe,
    scope_of,
    search_one,
    unseal_glimpse,
    within,
)
from facegraph.ui.collections import visible_collections
from facegraph.ui.forms import typed, whole
from facegraph.ui.people import people_called
from facegraph.ui.routing import COLLECTION, go, page
from facegraph.values import Document

_REFUSALS = (InvalidInput, NotFound, Conflict, Gone, TooLarge)
_PHOTOS = 12


@page(f"{COLLECTION}/search", methods=("GET", "POST"), body=MAX_LIST_BODY_BYTES, file=MAX_BODY_BYTES)
def search(collection: str) -> ResponseReturnValue:
    try:
        if request.method == "POST":
            return render_template("search.html", **_with_what_was_sent(within(g.deps, collection)))
        if not (text := typed("id")):
            return render_template("search.html")
        if not (kind := browse.kinds_of(g.deps, collection, [text]).get(text)):
            return _by_name(collection, text)
        if kind != "Face":
            return go(f".{kind.lower()}", id=text)
        found = _search(within(g.deps, collection), face_probe(g.deps, collection, text))
        probe = browse.face_cards(g.deps, collection, [text], actor=g.actor).get(text)
        return render_template("search.html", found=found, probe=probe)
    except _REFUSALS as error:
        return render_template("search.html", error=str(error)), error.status


@page("/search", methods=("GET", "POST"), body=MAX_LIST_BODY_BYTES, file=MAX_BODY_BYTES)
def search_across() -> ResponseReturnValue:
    """It looks in the collections that share the model of `home`. The probe may be an `identity` of that one."""
    home, shown = typed("home"), Document(collections=[one for one in visible_collections() if one.faces])
    if home:
        g.token.require_collection(home)
    try:
        stored = _stored_probe(home)
        if request.method == "POST":
            scope = scope_of(g.deps, g.token.sees, homes=[home], reason=typed("reason"))
            shown |= {"found": _search(scope, stored.pop("probe"))} if stored else _with_what_was_sent(scope)
    except _REFUSALS as error:
        return render_template("search_across.html", **shown, error=str(error)), error.status
    return render_template("search_across.html", **shown, subject=stored.get("subject"))


def _stored_probe(home: str) -> Document:
    if not (identity := typed("identity")):
        return {}
    probe = identity_probe(g.deps, home, identity)
    [card] = browse.identity_cards(g.deps, home, [probe.about["identity"]], faces=6, actor=g.actor).values()
    return {"probe": probe, "subject": card}


def _by_name(collection: str, text: str) -> ResponseReturnValue:
    people = people_called(collection, text)
    photos = album(g.deps, collection, Sieve(name=text), limit=_PHOTOS, actor=g.actor)
    if len(people) + len(photos.items) == 1:
        return go(".identity" if people else ".media", id=(people or photos.items)[0]["id"])
    if not (people or photos.items):
        raise NotFound(f"No face, identity or photo here has the id or the name {text!r:.80}.")
    return render_template("search.html", people=people, photos=photos)


def _with_what_was_sent(scope: Scope) -> Document:
    """A new `photo`, one that was `seen` before, or an `embedding`."""
    photo = request.files.get("photo")
    if (photo or typed("seen")) and not scope.collections:
        raise InvalidInput("No collection can be searched. Each is kept out of such searches, or needs a reason.")
    if photo or typed("seen"):
        seen = glimpse_of(g.deps, scope, photo.stream) if photo else unseal_glimpse(g.deps, typed("seen"))
        face = chosen_face(seen.boxes, None if photo else whole("face", "The face"))
        kept = {"seen": seen.sealed(g.deps), "face": face}
        return {"found": _search(scope, seen.probe(face)), "seen": seen, "kept": kept}
    if not (text := typed("embedding")):
        raise InvalidInput("There is nothing to search with. Choose a photo, or paste an embedding.")
    try:
        numbers = [float(word) for word in text.strip("[]").replace(",", " ").split()]
    except ValueError as error:
        raise InvalidInput("An embedding is a list of numbers, with commas or spaces between them.") from error
    return {"found": _search(scope, embedding_probe(numbers))}


def _search(scope: Scope, probe: Probe) -> Document:
    """The answer, with a card in place of each face."""
    found = search_one(g.deps, scope, probe, actor=g.actor)
    wanted: dict[str, list[str]] = defaultdict(list)
    for hit in found["items"] + found["unassigned"]:
        wanted[hit["collection"]] += [face["id"] for face in hit.get("faces", [hit])]
    cards = {name: browse.face_cards(g.deps, name, ids, actor=g.actor) for name, ids in wanted.items()}
    for hit in found["items"]:
        hit["faces"] = [card for face in hit["faces"] if (card := cards[hit["collection"]].get(face["id"]))]
    found["unassigned"] = [
        card | hit for hit in found["unassigned"] if (card := cards[hit["collection"]].get(hit["id"]))
    ]
    return found
