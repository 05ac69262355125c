"""The pages for Cypher: the editor, the cookbook, and saved queries."""

from flask import flash, g, redirect, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.downloads import download
from facegraph.errors import Conflict, FacegraphError, Forbidden, InvalidInput, PreconditionFailed
from facegraph.limits import MAX_LIST_BODY_BYTES
from facegraph.services import cookbook
from facegraph.services.access import May
from facegraph.services.browse import list_identities
from facegraph.services.cypher import FORMS, write_result
from facegraph.ui.forms import as_json, typed, whole
from facegraph.ui.query_results import present
from facegraph.ui.routing import COLLECTION, action, go, link, page
from facegraph.values import Document

_OPENING_QUERY = """MATCH (identity:Identity {collection: $collection})
WHERE identity.size > 1
WITH identity ORDER BY identity.size DESC LIMIT 3
CALL (identity) {
  MATCH (face:Face)-[member:MEMBER_OF]->(identity)
  RETURN face, member LIMIT 6
}
RETURN face, member, identity"""


@page(f"{COLLECTION}/cypher", May.COOKBOOK, methods=("GET", "POST"), body=MAX_LIST_BODY_BYTES)
def cypher(collection: str) -> ResponseReturnValue:
    """`recipe` gives one of the cookbook's forms and `saved` a saved query's. `edit` puts either in the editor."""
    editing, is_saved = "edit" in request.args, "saved" in request.args
    if editing or is_saved or "recipe" not in request.args:
        g.token.require(May.CYPHER)
    recipe = _recipe()
    values: Document = {one.name: typed(f"${one.name}") for one in recipe.parameters} if recipe else {}
    shown: Document = {"recipes": cookbook.recipes(), "recipe": recipe, "query": _OPENING_QUERY, "given": ""}
    if recipe and editing:
        if request.method == "POST" and "query" not in request.form:  # by way of an address, so that Back works
            return redirect(link(**{f"${name}": value for name, value in values.items() if value}), 303)
        given = {
            one.name: values[one.name] or (None if one.default == "" else one.default) for one in recipe.parameters
        }
        shown |= {"recipe": None, "query": recipe.query, "given": given}
    if request.method != "POST":
        if recipe and not editing and any("identity" in one.kind for one in recipe.parameters):
            shown["offered"] = list_identities(g.deps, collection, sort="name", actor=g.actor).items
        return render_template("cypher.html", **shown)
    try:
        if recipe and not editing and is_saved:
            table = cookbook.run_saved(g.deps, recipe.name, collection, values, actor=g.actor)
        elif recipe and not editing:
            table = cookbook.run_recipe(g.deps, collection, recipe.name, values, actor=g.actor)
        else:
            table = cookbook.run_declared(g.deps, typed("query"), collection, _parameters(), actor=g.actor)
        if (form := request.args.get("format")) in FORMS:
            stem = (recipe.name if recipe else "result") + f"-first-{len(table.rows)}-rows" * table.truncated
            return download(stem, form, lambda path: write_result(path, table))
        result = present(table.rows, table.parameters.get("identity"))
    except FacegraphError as error:
        return render_template("cypher.html", **shown, error=str(error)), error.status
    return render_template("cypher.html", **shown, table=table, result=result)


@page(f"{COLLECTION}/queries", May.CYPHER)
def saved_queries(collection: str) -> ResponseReturnValue:
    found = cookbook.list_queries(g.deps, cursor=request.args.get("cursor"))
    return render_template("saved_queries.html", queries=found.items, more=found.next_cursor)


@page(f"{COLLECTION}/queries/save", May.CYPHER, methods=("GET", "POST"), body=MAX_LIST_BODY_BYTES)
def save_query(collection: str) -> ResponseReturnValue:
    """The editor sends its query here to be named. `saved` opens one that is to be changed."""
    form: Document = {key: typed(key) for key in ("name", "description", "query", "version")}
    try:
        if "name" in request.form:
            version = whole("version", "The version")
            how: Document = {"replace": version is not None, "version": version}
            saved = cookbook.save_query(g.deps, form["name"], form["query"], form["description"], **how, actor=g.actor)
            flash(" ".join([f"Saved {saved['name']} for the team.", *saved["warnings"]]))
            return go(".cypher", saved=saved["name"])
        if request.method == "POST":
            form["query"] = cookbook.with_all_declared(form["query"], _parameters())
        elif "saved" in request.args:
            form = cookbook.get_query(g.deps, request.args["saved"])
    except (InvalidInput, Conflict, Forbidden, PreconditionFailed) as error:
        return render_template("save_query.html", form=form, kinds=cookbook.KINDS, error=str(error)), error.status
    return render_template("save_query.html", form=form, kinds=cookbook.KINDS)


@action(f"{COLLECTION}/queries/remove", May.CYPHER)
def remove_query(collection: str) -> ResponseReturnValue:
    cookbook.delete_query(g.deps, typed("name"), version=whole("version", "The version"), actor=g.actor)
    flash(f"Removed {typed('name')}.")
    return go(".saved_queries")


def _recipe() -> cookbook.Recipe | None:
    if "saved" in request.args:
        return cookbook.saved_recipe(g.deps, request.args["saved"])
    return cookbook.get_recipe(request.args["recipe"]) if "recipe" in request.args else None


def _parameters() -> Document:
    given = as_json(typed("parameters") or "{}", "The parameters")
    if not isinstance(given, dict):
        raise InvalidInput('The parameters must be a JSON object, such as {"least": 10}.')
    return given
