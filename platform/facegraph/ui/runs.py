"""Starting runs, and watching them and other queued work."""

from datetime import UTC, datetime, timedelta

from flask import flash, g, make_response, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.clustering.options import parse_settings
from facegraph.clustering.registry import usable_methods
from facegraph.errors import InvalidInput, NotFound
from facegraph.services import browse, history, jobs, media, runs
from facegraph.services.access import May
from facegraph.services.operations import health
from facegraph.ui.forms import number, typed, whole
from facegraph.ui.routing import COLLECTION, action, go, page
from facegraph.values import Document

_ROWS = 20
_FACES = 96
_SHARES = 3
_PLACING = timedelta(seconds=30)  # for so long after an upload, its page waits for the faces' identities


@page(f"{COLLECTION}/runs")
def run_list(collection: str, error: str | None = None) -> ResponseReturnValue:
    found = runs.list_runs(g.deps, collection, limit=_ROWS, cursor=request.args.get("cursor"))
    methods = [method.name for method in usable_methods() if method.for_runs]
    shown = {"methods": methods, "coming": runs.coming_options(g.collection), "error": error}
    return render_template("runs.html", runs=found.items, more=found.next_cursor, **shown)


@action(f"{COLLECTION}/runs", May.RUN)
def start_run(collection: str) -> ResponseReturnValue:
    try:
        options = {
            "method": typed("method") or None,
            "threshold": number("threshold", "The threshold"),
            "k": whole("k", "The number of neighbours"),
            "settings": parse_settings(typed("settings").split()) or None,
        }
        dry_run, automatic = "dry_run" in request.form, "automatic" in request.form
        chosen = {} if automatic else options
        queued = runs.request_run(g.deps, collection, chosen, dry_run=dry_run, automatic=automatic, actor=g.actor)
    except InvalidInput as error:
        return make_response(run_list(collection, str(error)), error.status)
    return go(".job", id=queued["id"])


@page(f"{COLLECTION}/jobs/<id>")
def job(collection: str, id: str) -> ResponseReturnValue:
    found = _own_job(collection, id)
    stalled = found["status"].under_way and not all(health(g.deps)["workers"].values())
    if found["kind"] != "media":
        found = runs.get_run(g.deps, collection, id) if found["kind"] == "run" else found
        return render_template("job.html", job=found, stalled=stalled)
    found = media.get_upload(g.deps, collection, id)
    stored = [] if found["status"].under_way else [file.get("media") for file in found["files"]]
    faces = list(browse.cards_in_media(g.deps, collection, stored, limit=_FACES, actor=g.actor).values())
    placing = any(not (face["identity_id"] or face["ignored"]) for face in faces)
    placing = placing and datetime.now(UTC) - found["finished_at"] < _PLACING
    return render_template("job.html", job=found, stalled=stalled, faces=faces, placing=placing, most=_FACES)


@page(f"{COLLECTION}/jobs/<id>/changes")
def run_changes(collection: str, id: str) -> ResponseReturnValue:
    run = runs.get_run(g.deps, collection, id)
    found = history.run_changes(g.deps, collection, id, limit=_ROWS, cursor=request.args.get("cursor"), actor=g.actor)
    shown = (face for item in found["items"] for faces in item["samples"].values() for face in faces)
    people = (
        one["identity_id"] for item in found["items"] for one in item["gained"][:_SHARES] + item["lost"][:_SHARES]
    )
    return render_template(
        "run_changes.html",
        job=run,
        diff=found,
        most=_SHARES,
        faces=browse.face_cards(g.deps, collection, shown, actor=g.actor),
        names=browse.names_of(g.deps, collection, [*people, *(item["id"] for item in found["items"])]),
    )


@action(f"{COLLECTION}/jobs/<id>/restore", May.RUN)
def roll_back(collection: str, id: str) -> ResponseReturnValue:
    """To the identities of this run."""
    return go(".job", id=runs.request_run(g.deps, collection, {}, rollback_to=id, actor=g.actor)["id"])


@action(f"{COLLECTION}/jobs/<id>/cancel", May.RUN)
def cancel_job(collection: str, id: str) -> ResponseReturnValue:
    if jobs.cancel_job(g.deps, _own_job(collection, id)["id"], actor=g.actor)["status"].under_way:
        flash("It stops at its next step.")
    return go(".job", id=id)


@action(f"{COLLECTION}/jobs/<id>/approve", May.RUN)
def approve_run(collection: str, id: str) -> ResponseReturnValue:
    runs.approve_run(g.deps, collection, id, actor=g.actor)
    return go(".job", id=id)


def _own_job(collection: str, id: str) -> Document:
    found = jobs.get_job(g.deps, id)
    if found["collection"] != collection:
        raise NotFound(f"The collection {collection!r} has no job {id!r}.")
    return found
