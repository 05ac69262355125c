"""The route for read-only Cypher."""

from apiflask import fields
from flask import g

from facegraph.api.routing import May, Routes
from facegraph.api.schemas import Schema, about, text
from facegraph.limits import MAX_CYPHER_LENGTH, MAX_LIST_BODY_BYTES
from facegraph.services import cypher
from facegraph.values import Document

routes = Routes("cypher")


class CypherRequest(Schema):
    most_values = 5 * MAX_CYPHER_LENGTH  # all that fit in the longest parameters
    query = text(MAX_CYPHER_LENGTH, required=True)
    parameters = fields.Dict(allow_none=True)


class CypherResult(Schema):
    columns = fields.List(fields.String(), required=True)
    rows = fields.Raw(required=True, metadata={"type": "array", "items": {"type": "array", "items": {}}})
    truncated = fields.Boolean(required=True, **about("Whether the query had more rows than these."))
    note = fields.String(allow_none=True, **about("Which limit cut the result."))
    warnings = fields.List(fields.String(), **about("What may make the answer empty by mistake."))


@routes.post("/cypher", May.CYPHER, CypherResult, body=CypherRequest, body_bytes=MAX_LIST_BODY_BYTES)
def run_query(body: Document) -> object:
    """Run a query that only reads. It sees every collection"""
    return cypher.run_query(g.deps, body["query"], body.get("parameters"), actor=g.actor)
