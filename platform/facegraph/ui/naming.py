"""Editing an identity's name, notes and metadata."""

from flask import flash, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from facegraph.errors import Conflict, Gone, InvalidInput
from facegraph.services import browse, corrections
from facegraph.services.access import May
from facegraph.services.core import namesakes
from facegraph.ui.forms import as_json, typed
from facegraph.ui.identities import IDENTITY
from facegraph.ui.routing import action, go_back
from facegraph.values import Document

_TEXTS = ("name", "notes")


@action(f"{IDENTITY}/edit", May.CORRECT)
def edit_identity(collection: str, id: str) -> ResponseReturnValue:
    """Saves only what the person changed. The form also brings each text as it was, under `was_`."""
    was = {field: typed(f"was_{field}") for field in _TEXTS if f"was_{field}" in request.form}
    changes = {field: typed(field) for field in _TEXTS if field in request.form and typed(field) != was.get(field)}
    try:
        corrections.edit_identity(g.deps, collection, id, changes, actor=g.actor, replacing=was)
    except (Conflict, Gone) as refusal:
        target = id if "clash" in refusal.details else refusal.details.get("heir")
        theirs = target and browse.get_identity(g.deps, collection, target, actor=g.actor)
        shown = {"mine": changes, "theirs": theirs, "merged": target != id, "reason": str(refusal)}
        return render_template("not_saved.html", **shown), refusal.status
    shared = changes.get("name") and namesakes(g.deps, collection, id, changes["name"])
    flash("Saved. Another identity has that name too: merge them if they are one person." if shared else "Saved.")
    return go_back(url_for(".identity", id=id))


@action(f"{IDENTITY}/metadata", May.CORRECT)
def edit_metadata(collection: str, id: str) -> ResponseReturnValue:
    """A row is a `key`, its `value`, what that `was`, and whether it is `json`. Untouched rows are left alone."""
    changes: Document = {}
    rows = zip(*map(request.form.getlist, ("key", "value", "was", "json")), strict=False)
    for key, value, was, is_json in rows:
        key, value = key if was else key.strip(), value.replace("\r\n", "\n").strip()
        if value and not key:
            raise InvalidInput(f"Nothing was saved, as the value {value!r:.80} has no key. Give it one.")
        if value != was.replace("\r\n", "\n").strip():
            changes[key] = as_json(value, f"The value of {key!r:.80}") if value and is_json else value or None
    corrections.edit_identity(g.deps, collection, id, {"metadata": changes}, actor=g.actor)
    flash("Saved.")
    return go_back(url_for(".identity", id=id))
