"""The route that gives a whole collection as a file."""

from functools import partial

from apiflask import fields, validators
from flask import Response, g

from facegraph.api.routing import COLLECTION, May, Routes
from facegraph.api.schemas import Query, about, whole
from facegraph.downloads import TYPES, download
from facegraph.services.export import export_collection
from facegraph.values import Document

routes = Routes("export")


class ExportQuery(Query):
    format = fields.String(load_default="csv", validate=validators.OneOf(TYPES))
    min_size = whole(0, 2**31, load_default=0, **about("Only identities of at least this size."))
    named = fields.Boolean(load_default=False, **about("Only identities that have a name."))


@routes.get(f"{COLLECTION}/export", May.EXPORT, "*/*", query=ExportQuery, description="A file in that format")
def export(collection: str, query: Document) -> Response:
    """Download every face with its identity and metadata, as one run left them, and with no embeddings"""
    form = query.pop("format")
    return download(collection, form, partial(export_collection, g.deps, collection, **query, actor=g.actor))
