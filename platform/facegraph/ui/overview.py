"""A collection at a glance."""

from flask import g, render_template
from flask.typing import ResponseReturnValue

from facegraph.services import browse, jobs, links, runs, schedules, spot_checks
from facegraph.services.review import review_queue
from facegraph.ui.routing import COLLECTION, page

_COUNTED = 20  # a queue is counted only so far, since each question must be checked against the decisions


@page(f"{COLLECTION}/overview")
def overview(collection: str) -> ResponseReturnValue:
    last, suggested = g.collection.last_run, None
    if g.collection.has_links:
        suggested = links.list_links(
            g.deps, g.token.sees, status="suggested", collection=collection, limit=_COUNTED, actor=g.actor
        )
    planned = [one for one in schedules.list_schedules(g.deps, collection).items if one["enabled"]]
    return render_template(
        "overview.html",
        census=browse.take_census(g.deps, collection),
        run=last and runs.get_run(g.deps, collection, last),
        check=next(iter(spot_checks.list_spot_checks(g.deps, collection, limit=1).items), None),
        questions=review_queue(g.deps, collection, limit=_COUNTED, actor=g.actor),
        held=jobs.list_jobs(g.deps, [collection], status="awaiting_approval", limit=_COUNTED).items,
        suggested=suggested,
        unclustered=runs.faces_await_a_run(g.deps, collection),
        due=min((one["due_at"] for one in planned if one["due_at"]), default=None),
        after_faces=min((one["after_faces"] for one in planned if one["after_faces"]), default=None),
    )
