"""The route for read-only Cypher."""

import json

from apiflask import fields, validators
from flask import Response, g

from facegraph.api.routing import May, Routes
from facegraph.api.schemas import BINARY, Query, Schema, about, text
from facegraph.downloads import TYPES, download
from facegraph.limits import MAX_CYPHER_LENGTH, MAX_LIST_BODY_BYTES
from facegraph.services import cypher
from facegraph.store.user_cypher import Table
from facegraph.values import Document

routes = Routes("cypher")
TRUNCATED = "Facegraph-Truncated"
FILE_RESULTS = {TYPES[form]: {"schema": BINARY} for form in cypher.FORMS}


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


class ResultQuery(Query):
    format = fields.String(
        load_default="json",
        validate=validators.OneOf(["json", *cypher.FORMS]),
        **about(f"A file has dates as dates, and the header {TRUNCATED} if the query had more rows."),
    )


def answer(table: Table, form: str, stem: str) -> Table | Response:
    if form == "json":
        return table
    response = download(stem, form, lambda path: cypher.write_result(path, table))
    if table.note:
        response.headers[TRUNCATED] = table.note
    if table.warnings:
        response.headers["Facegraph-Warnings"] = json.dumps([text[:300] for text in table.warnings[:5]])
    return response


@routes.post("/cypher", May.CYPHER, CypherResult, body=CypherRequest, query=ResultQuery, body_bytes=MAX_LIST_BODY_BYTES)
def run_query(body: Document, query: Document) -> object:
    """Run a query that only reads. It sees every collection

    In JSON, a node is `{element_id, labels, properties}`, a relationship `{element_id, type, start, end, properties}`,
    and a path `{nodes, relationships}`. A point is `{srid, longitude, latitude}` or `{srid, x, y}`. Dates, times and
    durations are ISO 8601 text, and bytes are Base64. NaN, Infinity and -Infinity are those words, as text.
    """
    table = cypher.run_query(g.deps, body["query"], body.get("parameters"), actor=g.actor)
    return answer(table, query["format"], "result")
