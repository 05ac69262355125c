"""The Cypher page."""

from flask import g, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.errors import FacegraphError, InvalidInput
from facegraph.limits import MAX_LIST_BODY_BYTES
from facegraph.services import cookbook
from facegraph.services.access import May
from facegraph.services.browse import list_identities
from facegraph.services.cypher import run_query
from facegraph.ui.forms import as_json, typed
from facegraph.ui.query_results import present
from facegraph.ui.routing import COLLECTION, page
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
    """`recipe` gives one of the cookbook's forms, and `edit` puts its text in the editor instead."""
    if "recipe" not in request.args or "edit" in request.args:
        g.token.require(May.CYPHER)
    recipe = cookbook.get_recipe(request.args["recipe"]) if "recipe" in request.args else None
    shown: Document = {"recipes": cookbook.recipes(), "recipe": recipe, "query": _OPENING_QUERY, "given": ""}
    if recipe and "edit" in request.args:
        shown |= {"recipe": None, "query": recipe.query, "given": {one.name: one.default for one in recipe.parameters}}
    if request.method != "POST":
        if shown["recipe"] and recipe and any("identity" in one.kind for one in recipe.parameters):
            shown["offered"] = list_identities(g.deps, collection, sort="name", actor=g.actor).items
        return render_template("cypher.html", **shown)
    try:
        if shown["recipe"] and recipe:
            given: Document = {one.name: typed(f"${one.name}") for one in recipe.parameters}
            table = cookbook.run_recipe(g.deps, collection, recipe.name, given, actor=g.actor)
        else:
            given = as_json(typed("parameters") or "{}", "The parameters")
            if not isinstance(given, dict):
                raise InvalidInput('The parameters must be a JSON object, such as {"least": 10}.')
            table = run_query(g.deps, typed("query"), {"collection": collection} | given, actor=g.actor)
        result = present(table.rows, given.get("identity"))
    except FacegraphError as error:
        return render_template("cypher.html", **shown, error=str(error)), error.status
    return render_template("cypher.html", **shown, table=table, result=result)
