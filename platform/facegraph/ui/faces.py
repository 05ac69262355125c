"""The pages of a face, a source and a pair of faces. Their ids go in the query, where no proxy rewrites them."""

from flask import Response, g, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.errors import NotFound
from facegraph.services import browse, history, review
from facegraph.services.faces import face_neighbours, find_faces, get_face
from facegraph.services.media import get_media, media_preview
from facegraph.ui.routing import COLLECTION, page

_NEIGHBOURS = 12
_MOVES = 10
_FACES = 100


@page(f"{COLLECTION}/face")
def face(collection: str) -> ResponseReturnValue:
    id_ = request.args.get("id", "")
    found = get_face(g.deps, collection, id_, actor=g.actor)
    near = face_neighbours(g.deps, collection, id_, limit=_NEIGHBOURS, actor=g.actor).items
    cards = browse.face_cards(g.deps, collection, [id_, *(other["id"] for other in near)], actor=g.actor)
    if id_ not in cards:
        raise NotFound("The face has just been erased.")
    beside = {}
    if (source := cards[id_]["media"]) and source["kind"] != "video":
        listed = find_faces(g.deps, collection, media=source["id"], limit=_FACES, actor=g.actor).items
        beside = browse.face_cards(g.deps, collection, (other["id"] for other in listed), actor=g.actor)
    return render_template(
        "face.html",
        face=cards[id_],
        metadata=found["metadata"],
        beside=list(beside.values()),
        near=[other | cards[other["id"]] for other in near if other["id"] in cards],
        moves=history.face_history(g.deps, collection, id_, limit=_MOVES, actor=g.actor).items,
    )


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


@page(f"{COLLECTION}/why")
def why(collection: str) -> ResponseReturnValue:
    first, second = request.args.get("first", ""), request.args.get("second", "")
    found = review.explain(g.deps, collection, first, second, actor=g.actor)
    ids = [first, *(step["target"] for step in found["path"]), second]
    faces = browse.face_cards(g.deps, collection, ids, actor=g.actor)
    if faces.keys() != set(ids):
        raise NotFound("One of the faces has just been erased.")
    return render_template("why.html", **found | {"faces": faces}, first=first, second=second)
