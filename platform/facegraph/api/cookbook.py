"""Routes for the ready-made queries."""

from dataclasses import asdict

from apiflask import fields
from flask import g

from facegraph.api.queries import CypherResult, ResultQuery, answer
from facegraph.api.routing import COLLECTION, May, Routes
from facegraph.api.schemas import Schema, about, page_of
from facegraph.services import cookbook
from facegraph.services.core import Page
from facegraph.values import Document

routes = Routes("cookbook")


class RecipeParameter(Schema):
    name = fields.String(required=True)
    kind = fields.String(required=True)
    default = fields.Raw(
        allow_none=True, required=True, **about("Null if it must be given, and empty if it has no effect unless given.")
    )
    description = fields.String(required=True)


class Recipe(Schema):
    name = fields.String(required=True)
    description = fields.String(required=True)
    parameters = fields.List(fields.Nested(RecipeParameter), required=True)
    query = fields.String(required=True, **about("The Cypher, which also takes `$collection`."))


class RecipeRequest(Schema):
    parameters = fields.Dict(allow_none=True)


@routes.get("/cookbook", May.COOKBOOK, page_of(Recipe))
def list_recipes() -> Page:
    """List the ready-made queries"""
    return Page([asdict(recipe) for recipe in cookbook.recipes()])


@routes.post(f"{COLLECTION}/cookbook/<name>", May.COOKBOOK, CypherResult, body=RecipeRequest, query=ResultQuery)
def run_recipe(collection: str, name: str, body: Document, query: Document) -> object:
    """Run a ready-made query on one collection"""
    table = cookbook.run_recipe(g.deps, collection, name, body.get("parameters") or {}, actor=g.actor)
    return answer(table, query["format"], name)
