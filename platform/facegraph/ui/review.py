"""The review queue, one question at a time."""

from flask import g, redirect, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.errors import Conflict
from facegraph.services import browse
from facegraph.services.review import review_queue
from facegraph.ui.routing import COLLECTION, link, page


@page(f"{COLLECTION}/review")
def review(collection: str) -> ResponseReturnValue:
    """An answer settles its question, so the same address then shows the next one. Skipping moves the cursor."""
    kind, cursor = request.args.get("kind") or None, request.args.get("cursor")
    try:
        found = review_queue(g.deps, collection, kind=kind, limit=1, cursor=cursor, actor=g.actor)
    except Conflict:  # a run has made a new queue
        return redirect(link(cursor=None))
    if not found.items or "end" in request.args:
        return render_template("review.html", question=None, skipped=bool(cursor or found.items))
    (question,) = found.items
    faces = browse.face_cards(g.deps, collection, (face["id"] for face in question["faces"]), actor=g.actor)
    homes = browse.identity_cards(
        g.deps, collection, (face["identity_id"] for face in faces.values()), faces=7, actor=g.actor
    )
    return render_template("review.html", question=question, faces=faces, homes=homes, more=found.next_cursor)
