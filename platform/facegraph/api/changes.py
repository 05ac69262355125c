"""Routes for the change feed."""

from functools import partial

from apiflask import fields, validators
from flask import g

from facegraph.api.parking import once_changed
from facegraph.api.routing import COLLECTION, May, Routes
from facegraph.api.schemas import PageQuery, Schema, about, text
from facegraph.api.shapes import Judged
from facegraph.limits import MAX_WAIT_SECONDS
from facegraph.services import history
from facegraph.values import Document

routes = Routes("changes")


class ChangeQuery(PageQuery):
    cursor = fields.String(load_default=None, **about(f"The last `next_cursor`, or `{history.NOW}` to skip the past."))
    since = text(load_default=None, **about("With no cursor, start at this date or time."))
    wait = fields.Float(
        load_default=0, validate=validators.Range(0, MAX_WAIT_SECONDS), **about("Seconds to wait for a change.")
    )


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
    metadata_clashes = fields.Dict()
    name = fields.String(allow_none=True)
    notes = fields.String(allow_none=True)
    size = fields.Integer(allow_none=True)
    quality = fields.Float(allow_none=True)
    judged = Judged()
    version = fields.Integer(allow_none=True)
    merged_into = fields.String(allow_none=True)
    successors = fields.List(fields.String(), allow_none=True)


class ChangePage(Schema):
    items = fields.List(fields.Nested(Change), required=True)
    next_cursor = fields.String(required=True, **about("Always there. Save it, and poll with it."))
    has_more = fields.Boolean(required=True, **about("False once the client has caught up."))


class WideChange(Change):
    collection = fields.String(required=True)
    type = fields.String(required=True, **about("face, identity, job or collection"))


class WideChangePage(ChangePage):
    items = fields.List(fields.Nested(WideChange), required=True)


@routes.get(f"{COLLECTION}/changes", May.READ, ChangePage, query=ChangeQuery)
def read_changes(collection: str, query: Document) -> Document:
    """List the faces and identities that changed since a cursor"""
    read = partial(history.read_changes, g.deps, collection, since=query["since"], actor=g.actor)
    return once_changed(read, query, collection.__eq__)


@routes.get("/changes", May.READ, WideChangePage, query=ChangeQuery)
def read_all_changes(query: Document) -> Document:
    """List what changed since a cursor in every collection that the token opens, jobs included"""
    read = partial(history.read_all_changes, g.deps, g.token.sees, since=query["since"], actor=g.actor)
    return once_changed(read, query, g.token.sees)
