"""Routes for the queries that analysts save."""

from apiflask import EmptySchema, fields, validators
from flask import g

from facegraph.api.cookbook import Recipe, RecipeRequest
from facegraph.api.queries import CypherResult, ResultQuery, answer
from facegraph.api.routing import May, Routes, WithHeaders
from facegraph.api.schemas import PageQuery, Schema, about, batch, page_of, text
from facegraph.api.versions import expected_version, tagged
from facegraph.limits import MAX_CYPHER_LENGTH, MAX_METADATA_KEYS, MAX_NAME_LENGTH
from facegraph.services import cookbook
from facegraph.services.core import Page, collection_meant
from facegraph.values import Document

routes = Routes("queries")


class NewParameter(Schema):
    name = text(MAX_NAME_LENGTH, required=True)
    kind = fields.String(required=True, validate=validators.OneOf(cookbook.KINDS))
    default = fields.Raw(allow_none=True, **about("Null if it must be given, and empty if it is null unless given."))
    description = text(MAX_NAME_LENGTH, 0)


class NewQuery(Schema):
    query = text(MAX_CYPHER_LENGTH, required=True)
    description = text(MAX_NAME_LENGTH, 0, load_default="")
    parameters = batch(
        fields.Nested(NewParameter), 0, MAX_METADATA_KEYS, **about("Left out, the query's comments declare them.")
    )


class SavedQuery(Recipe):
    by = fields.String(required=True)
    saved_at = fields.DateTime(required=True)
    version = fields.Integer(required=True)
    warnings = fields.List(fields.String(), **about("On saving: what may make its answers empty by mistake."))


class SavedQueryRequest(RecipeRequest):
    collection = text(allow_none=True, **about("The value of `$collection`, and where names are looked up."))


@routes.get("/queries", May.CYPHER, page_of(SavedQuery), query=PageQuery)
def list_queries(query: Document) -> Page:
    """List the team's saved queries"""
    return cookbook.list_queries(g.deps, **query)


@routes.get("/queries/<name>", May.CYPHER, SavedQuery)
def get_query(name: str) -> WithHeaders:
    """Read a saved query"""
    return tagged(cookbook.get_query(g.deps, name))


@routes.put("/queries/<name>", May.CYPHER, SavedQuery, body=NewQuery, if_match=True)
def save_query(name: str, body: Document) -> WithHeaders:
    """Save a query for the team, in place of any of that name"""
    query = body["query"]
    if "parameters" in body:
        query = cookbook.with_declarations(query, [cookbook.Parameter(**one) for one in body["parameters"]])
    how: Document = {"replace": True, "version": expected_version()}
    return tagged(cookbook.save_query(g.deps, name, query, body["description"], **how, actor=g.actor))


@routes.delete("/queries/<name>", May.CYPHER, EmptySchema, 204, if_match=True)
def remove_query(name: str) -> str:
    """Remove a saved query"""
    cookbook.delete_query(g.deps, name, version=expected_version(), actor=g.actor)
    return ""


@routes.post("/queries/<name>", May.CYPHER, CypherResult, body=SavedQueryRequest, query=ResultQuery)
def run_saved_query(name: str, body: Document, query: Document) -> object:
    """Run a saved query, under the guard and the limits of any Cypher"""
    collection = body.get("collection") and collection_meant(g.deps, body["collection"])
    table = cookbook.run_saved(g.deps, name, collection, body.get("parameters") or {}, actor=g.actor)
    return answer(table, query["format"], name)
