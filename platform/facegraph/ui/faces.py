"""The pages of a face and of a pair of faces. Their ids go in the query, where no proxy rewrites them."""

from flask import g, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.errors import NotFound
from facegraph.services import browse, history, review
from facegraph.services.faces import face_neighbours, find_faces, get_face
from facegraph.ui.forms import typed
from facegraph.ui.people import people_called
from facegraph.ui.routing import COLLECTION, go, page
from facegraph.values import Document

_NEIGHBOURS = 12
_MOVES = 10
_FACES = 100
_CHOICES = 48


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
    moves = history.face_history(g.deps, collection, id_, limit=_MOVES, actor=g.actor).items
    homes = (move[key] for move in moves for key in ("identity_id", "previous_identity_id"))
    return render_template(
        "face.html",
        face=cards[id_],
        metadata=found["metadata"],
        beside=list(beside.values()),
        near=[other | cards[other["id"]] for other in near if other["id"] in cards],
        moves=moves,
        names=browse.names_of(g.deps, collection, homes),
    )


@page(f"{COLLECTION}/why")
def why(collection: str) -> ResponseReturnValue:
    first, second = request.args.get("first", ""), request.args.get("second", "")
    if not second:
        return _pick_second(collection, first)
    found = review.explain(g.deps, collection, first, second, actor=g.actor)
    ids = [first, *(step["target"] for step in found["path"]), second]
    faces = browse.face_cards(g.deps, collection, ids, actor=g.actor)
    if faces.keys() != set(ids):
        raise NotFound("One of the faces has just been erased.")
    return render_template("why.html", **found | {"faces": faces}, first=first, second=second)


def _pick_second(collection: str, first: str) -> ResponseReturnValue:
    """Offers the faces of one `person`, or the people who are `called` so. A face's id is an answer too."""
    home, called = get_face(g.deps, collection, first, actor=g.actor)["identity_id"], typed("called")
    if browse.kinds_of(g.deps, collection, [called]).get(called) == "Face":
        return go(".why", first=first, second=called)
    shown: Document = {"people": people_called(collection, called)} if called else {}
    if not called and (person := typed("person") or home):
        cursor = request.args.get("cursor")
        found = browse.identity_faces(g.deps, collection, person, limit=_CHOICES, cursor=cursor, actor=g.actor)
        ids = (one["id"] for one in found.items if one["id"] != first)
        shown = {"faces": browse.face_cards(g.deps, collection, ids, actor=g.actor), "more": found.next_cursor}
        shown["person"] = browse.names_of(g.deps, collection, [person])[person]
    subject = browse.face_cards(g.deps, collection, [first], actor=g.actor).get(first)
    return render_template("why_choices.html", first=subject, **shown)
