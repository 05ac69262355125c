"""The review queue, one question at a time."""

from flask import g, redirect, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.errors import Conflict
from facegraph.identities.review import KINDS
from facegraph.services import browse
from facegraph.services.review import review_queue
from facegraph.ui.routing import COLLECTION, link, page

_STEPS_BACK = 20  # an address must stay short. Further back is the start of the queue


@page(f"{COLLECTION}/review")
def review(collection: str) -> ResponseReturnValue:
    """An answer settles its question, so the same address then shows the next one. Skipping moves the cursor.

    `skipped` has the cursors of the last questions skipped. The browser's history would not do, as answers are in it.
    """
    kind, cursor = request.args.get("kind") or None, request.args.get("cursor")
    try:
        found = review_queue(g.deps, collection, kind=kind, limit=1, cursor=cursor, actor=g.actor)
    except Conflict:  # a run has made a new queue
        return redirect(link(cursor=None, skipped=None))
    if not found.items or "end" in request.args:
        return render_template("review.html", kinds=KINDS, question=None, skipped=bool(cursor or found.items))
    (question,) = found.items
    faces = browse.face_cards(g.deps, collection, (face["id"] for face in question["faces"]), actor=g.actor)
    homes = browse.identity_cards(
        g.deps, collection, (face["identity_id"] for face in faces.values()), faces=7, actor=g.actor
    )
    trail = request.args.get("skipped", "").split()
    back = cursor and link(cursor=trail[-1] if trail else None, skipped=" ".join(trail[:-1]) or None)
    skip = link(cursor=found.next_cursor, skipped=" ".join([*trail, cursor or ""][-_STEPS_BACK:]).strip() or None)
    ways = {"back": back, "skip": skip if found.next_cursor else link(end=1)}
    return render_template("review.html", kinds=KINDS, question=question, faces=faces, homes=homes, **ways)
