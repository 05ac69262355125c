"""The route for the change feed."""

from apiflask import fields
from flask import g

from facegraph.api.routing import COLLECTION, May, Routes
from facegraph.api.schemas import PageQuery, Schema, about
from facegraph.services import history
from facegraph.values import Document

routes = Routes("changes")


class ChangeQuery(PageQuery):
    cursor = fields.String(load_default=None, **about(f"The last `next_cursor`, or `{history.NOW}` to skip the past."))


class Change(Schema):
    type = fields.String(required=True, **about("face or identity"))
    id = fields.String(required=True)
    seq = fields.Integer(required=True)
    at = fields.DateTime(required=True)
    kind = fields.String(required=True, **about("added, metadata, named, run, decision, undo, live or erased"))
    cause = fields.String(allow_none=True, **about("The id of the run or the decision."))
    status = fields.String(required=True, **about("This and all that follows is as it is now."))
    identity_id = fields.String(allow_none=True)
    confidence = fields.Float(allow_none=True)
    metadata = fields.Dict()
    name = fields.String(allow_none=True)
    notes = fields.String(allow_none=True)
    size = fields.Integer(allow_none=True)
    quality = fields.Float(allow_none=True)
    version = fields.Integer(allow_none=True)
    merged_into = fields.String(allow_none=True)
    successors = fields.List(fields.String(), allow_none=True)


class ChangePage(Schema):
    items = fields.List(fields.Nested(Change), required=True)
    next_cursor = fields.String(required=True, **about("Always there. Save it, and poll with it."))
    has_more = fields.Boolean(required=True, **about("False once the client has caught up."))


@routes.get(f"{COLLECTION}/changes", May.READ, ChangePage, query=ChangeQuery)
def read_changes(collection: str, query: Document) -> Document:
    """List the faces and identities that changed since a cursor"""
    return history.read_changes(g.deps, collection, **query, actor=g.actor)
