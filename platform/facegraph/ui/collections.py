"""The list of collections, making one, and exporting one."""

from functools import partial

from flask import g, make_response, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.downloads import download
from facegraph.errors import InvalidInput
from facegraph.services.access import May
from facegraph.services.browse import folded
from facegraph.services.core import collection_meant, list_collections, put_collection
from facegraph.services.export import export_collection
from facegraph.store import Collection
from facegraph.ui.forms import typed
from facegraph.ui.routing import COLLECTION, action, go, page


def visible_collections() -> list[Collection]:
    return sorted((one for one in list_collections(g.deps) if g.token.sees(one.name)), key=lambda one: folded(one.name))


@page("/")
def home(**problem: object) -> ResponseReturnValue:
    found = visible_collections()
    # A limited token may create only the collections that it names.
    creatable = g.token.collections and sorted(set(g.token.collections) - {one.name for one in found})
    return render_template("home.html", collections=found, creatable=creatable, **problem)


@action("/collections", May.CONFIGURE)
def create_collection() -> ResponseReturnValue:
    name = collection_meant(g.deps, typed("name"))
    g.token.require_collection(name)
    alike = [one.name for one in visible_collections() if _letters(one.name) == _letters(name)]
    if alike and name not in alike and "anyway" not in request.form:
        return make_response(home(alike=alike), 409)
    try:
        created = name not in alike and put_collection(g.deps, name, {}, actor=g.actor)[1]
    except InvalidInput as error:
        return make_response(home(error=str(error)), error.status)
    return go(".upload", collection=name) if created else make_response(home(taken=name), 409)


def _letters(name: str) -> str:
    return "".join(folded(name).replace("-", " ").replace("_", " ").split())


@page(f"{COLLECTION}/export", May.EXPORT)
def export(collection: str) -> ResponseReturnValue:
    return download(collection, "xlsx", partial(export_collection, g.deps, collection, actor=g.actor))
