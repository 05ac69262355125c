"""What has happened to an identity, with whom, and to which faces."""

from flask import g, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.services import browse, corrections, history
from facegraph.ui.forms import whole
from facegraph.ui.identities import IDENTITY, subject_of
from facegraph.ui.routing import page

_EVENTS = 15
_SHARES = 4  # of each event's gains, and of its losses
_FACES = 48


@page(f"{IDENTITY}/history")
def identity_history(collection: str, id: str) -> ResponseReturnValue:
    subject, cursor = subject_of(collection, id), request.args.get("cursor")
    found = history.identity_history(g.deps, collection, id, limit=_EVENTS, cursor=cursor, actor=g.actor)
    made = {event["cause"] for event in found.items if event["decision"]}
    decisions = {id_: corrections.get_decision(g.deps, collection, id_) for id_ in made}
    shares = [share for event in found.items for way in ("gained", "lost") for share in event[way][:_SHARES]]
    people = [share["identity_id"] for share in shares] + [i for one in decisions.values() for i in one["identities"]]
    return render_template(
        "identity_history.html",
        **subject,
        events=found.items,
        decisions=decisions,
        most=_SHARES,
        faces=browse.face_cards(g.deps, collection, (id_ for one in shares for id_ in one["samples"]), actor=g.actor),
        names=browse.names_of(g.deps, collection, people),
        more=found.next_cursor,
    )


@page(f"{IDENTITY}/history/faces")
def event_faces(collection: str, id: str) -> ResponseReturnValue:
    subject, span = subject_of(collection, id), (whole("first", "The start") or 0, whole("last", "The end") or 0)
    found = history.faces_of_event(
        g.deps, collection, id, *span, limit=_FACES, cursor=request.args.get("cursor"), actor=g.actor
    )
    cards = browse.face_cards(g.deps, collection, (face["id"] for face in found.items), actor=g.actor)
    faces = [face | cards[face["id"]] for face in found.items if face["id"] in cards]
    return render_template("identity_event.html", **subject, faces=faces, more=found.next_cursor)
