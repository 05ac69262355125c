"""Starting runs, and watching them and other queued work."""

from datetime import UTC, datetime, timedelta

from flask import g, make_response, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.clustering.options import parse_settings
from facegraph.clustering.registry import METHODS
from facegraph.errors import InvalidInput, NotFound
from facegraph.services import browse, jobs, runs
from facegraph.services.access import May
from facegraph.services.operations import health
from facegraph.ui.forms import number, typed, whole
from facegraph.ui.routing import COLLECTION, action, go, page
from facegraph.values import Document

_ROWS = 20
_FACES = 96
_PLACING = timedelta(seconds=30)  # for so long after an upload, its page waits for the faces' identities


@page(f"{COLLECTION}/runs")
def run_list(collection: str, error: str | None = None) -> ResponseReturnValue:
    found = runs.list_runs(g.deps, collection, limit=_ROWS, cursor=request.args.get("cursor"))
    methods = [name for name, method in METHODS.items() if method.for_runs]
    return render_template("runs.html", runs=found.items, more=found.next_cursor, methods=methods, error=error)


@action(f"{COLLECTION}/runs", May.RUN)
def start_run(collection: str) -> ResponseReturnValue:
    try:
        options = {
            "method": typed("method") or None,
            "threshold": number("threshold", "The threshold"),
            "k": whole("k", "The number of neighbours"),
            "settings": parse_settings(typed("settings").split()) or None,
        }
        queued = runs.request_run(g.deps, collection, options, dry_run="dry_run" in request.form, actor=g.actor)
    except InvalidInput as error:
        return make_response(run_list(collection, str(error)), error.status)
    return go(".job", id=queued["id"])


@page(f"{COLLECTION}/jobs/<id>")
def job(collection: str, id: str) -> ResponseReturnValue:
    found = _own_job(collection, id)
    if found["kind"] == "run":
        found = runs.get_run(g.deps, collection, id)
    stalled = found["status"] == "queued" and not all(health(g.deps)["workers"].values())
    uploaded = [one["id"] for one in (found["result"] or {}).get("media", ())] if found["kind"] == "media" else []
    faces = list(browse.cards_in_media(g.deps, collection, uploaded, limit=_FACES, actor=g.actor).values())
    placing = any(not (face["identity_id"] or face["ignored"]) for face in faces)
    placing = placing and datetime.now(UTC) - found["finished_at"] < _PLACING
    return render_template("job.html", job=found, stalled=stalled, faces=faces, placing=placing, most=_FACES)


@action(f"{COLLECTION}/jobs/<id>/cancel", May.RUN)
def cancel_job(collection: str, id: str) -> ResponseReturnValue:
    jobs.cancel_job(g.deps, _own_job(collection, id)["id"], actor=g.actor)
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
