"""The admin's pages for one collection: closing it, legal hold, erasure, and a person's request for their data."""

from tempfile import TemporaryFile

from flask import Response, flash, g, render_template, request, send_file
from flask.typing import ResponseReturnValue

from facegraph.errors import InvalidInput
from facegraph.services import closing, subject_access
from facegraph.services.access import May
from facegraph.services.core import identity_meant, media_meant
from facegraph.ui.admin_forms import shows_refusal
from facegraph.ui.collections import visible_collections
from facegraph.ui.forms import typed
from facegraph.ui.routing import COLLECTION, action, go, page
from facegraph.values import Document


@page("/admin/erasure", May.ERASE)
def admin_erasure() -> str:
    return render_template("admin_collections.html", collections=visible_collections())


@page(f"{COLLECTION}/admin", May.ERASE)
def collection_status(collection: str, error: str | None = None) -> str:
    return render_template("admin_collection.html", error=error)


@action(f"{COLLECTION}/admin", May.HOLD)
@shows_refusal(collection_status, "collection")
def change_status(collection: str) -> ResponseReturnValue:
    steps = {"close": closing.close_collection, "reopen": closing.reopen_collection, "release": closing.release_hold}
    if step := steps.get(typed("do")):
        step(g.deps, collection, actor=g.actor)
    else:
        closing.place_hold(g.deps, collection, typed("reason"), actor=g.actor)
    flash("Saved.")
    return go(".collection_status")


@page(f"{COLLECTION}/admin/erase", May.ERASE)
@shows_refusal(collection_status, "collection")
def erasure_preview(collection: str, error: str | None = None) -> str:
    found = subject_access.preview_erasure(g.deps, collection, *_subject(collection), g.token.sees, actor=g.actor)
    return render_template("admin_erase.html", doomed=found, error=error)


@action(f"{COLLECTION}/admin/erase", May.ERASE)
@shows_refusal(erasure_preview, "collection")
def erase(collection: str) -> ResponseReturnValue:
    kind, id_ = _subject(collection)
    if kind == "collection" and typed("name") != collection:
        raise InvalidInput("Nothing was erased. To erase the whole collection, type its name.")
    how: Document = {"state": typed("state"), "linked": "linked" in request.form, "actor": g.actor}
    receipt = subject_access.erase_as_previewed(g.deps, collection, kind, id_, g.token.sees, **how)
    return go(".erasure_receipt", id=receipt)


@page("/admin/receipts/<id>", May.ERASE)
def erasure_receipt(id: str) -> str:
    return render_template("admin_receipt.html", receipt=subject_access.get_receipt(g.deps, id, g.token.sees))


@page(f"{COLLECTION}/admin/subject-access", May.DISCLOSE)
@shows_refusal(collection_status, "collection")
def export_person(collection: str) -> Response:
    return person_file(collection, identity_meant(g.deps, collection, typed("id")))


def person_file(collection: str, identity: str) -> Response:
    """It is built in a file with no name, on the vault's disk, which the answer closes."""
    file = TemporaryFile(dir=g.deps.vault.path)  # noqa: SIM115
    subject_access.export_person(g.deps, collection, identity, g.token.sees, file, actor=g.actor)
    file.seek(0)
    return send_file(file, "application/zip", as_attachment=True, download_name="person.zip")


def _subject(collection: str) -> tuple[str, str]:
    kind, text = typed("kind"), typed("id")
    meant = {"identity": identity_meant, "media": media_meant}.get(kind)
    return kind, meant(g.deps, collection, text) if meant else text
