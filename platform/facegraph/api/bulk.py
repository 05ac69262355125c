"""Routes that do many things in one call."""

from apiflask import fields
from flask import g
from marshmallow import ValidationError, validates_schema

from facegraph.api.decisions import Decision, DecisionRequest
from facegraph.api.erasure import Erased, LinkedIdentity
from facegraph.api.identities import IdentityChange
from facegraph.api.routing import COLLECTION, May, Routes
from facegraph.api.schemas import Schema, about, batch, either, text, whole
from facegraph.api.shapes import Identity
from facegraph.limits import MAX_BULK, MAX_LIST_BODY_BYTES
from facegraph.services import bulk
from facegraph.values import Document

routes = Routes("bulk")


class OneOf(Schema):
    @validates_schema
    def has_one(self, item: Document, **_: object) -> None:
        if len(item) != 1:
            raise ValidationError(f"Must have one member: {either(*self.fields)}.")


class IdentityEdit(IdentityChange):
    id = text(required=True)
    version = whole(0, 2**62, strict=True, **about("The item is refused if the identity is at another."))


class Correction(OneOf):
    decision = fields.Nested(DecisionRequest)
    identity = fields.Nested(IdentityEdit)


class Doomed(OneOf):
    face = text()
    identity = text()
    media = text()


class AllOrNone(Schema):
    all_or_none = fields.Boolean(load_default=False, **about("If an item is refused, do none, and answer 409."))


class Corrections(AllOrNone):
    items = batch(fields.Nested(Correction), 1, MAX_BULK, required=True)


class Erasures(AllOrNone):
    items = batch(fields.Nested(Doomed), 1, MAX_BULK, required=True)


class Outcome(Schema):
    status = fields.Integer(required=True, **about("The HTTP status that the item would have had alone."))
    error = fields.Dict(**about("If it was refused: `detail`, and any other members of the problem."))


class CorrectionOutcome(Outcome):
    decision = fields.Nested(Decision)
    identity = fields.Nested(Identity)


class ErasureOutcome(Outcome):
    faces = fields.Integer()
    linked = fields.List(fields.Nested(LinkedIdentity), **about("For an identity. These were not erased."))


class Bulk(Schema):
    id = fields.String(required=True)
    by = fields.String()
    at = fields.DateTime()
    undone = fields.Boolean(required=True)
    undone_by = fields.String(allow_none=True)
    undone_at = fields.DateTime(allow_none=True)


class Tally(Schema):
    done = fields.Integer(required=True)
    refused = fields.Integer(required=True)


class BulkDone(Bulk, Tally):
    items = fields.List(fields.Nested(CorrectionOutcome), required=True, **about("One for each, in their order."))


class BulkUndone(Bulk):
    kept = fields.List(fields.Integer(), **about("The items, from 0, that set something that has changed since."))


class BulkErased(Tally):
    items = fields.List(fields.Nested(ErasureOutcome), required=True)
    erased = fields.Nested(Erased, required=True)


@routes.post(f"{COLLECTION}/bulk", May.CORRECT, BulkDone, body=Corrections, body_bytes=MAX_LIST_BODY_BYTES)
def correct_in_bulk(collection: str, body: Document) -> Document:
    """Make many decisions, and set many names, notes and metadata, as one step

    It is one commit, in which each item sees what those before it did. Each item of the answer has the `status` that it
    would have had alone, and its result or its `error`. The others are done all the same, unless the body has
    `"all_or_none": true`. A malformed item, or too many, refuses the whole call. Other writes to the collection wait
    meanwhile. An identity remembers its last 20 bulk edits.
    """
    return bulk.correct_in_bulk(g.deps, collection, **body, actor=g.actor)


@routes.post(f"{COLLECTION}/bulk/<id>/undo", May.CORRECT, BulkUndone)
def undo_bulk(collection: str, id: str) -> Document:
    """Take back all that a bulk call did"""
    return bulk.undo_bulk(g.deps, collection, id, actor=g.actor)


@routes.post(f"{COLLECTION}/bulk/erase", May.ERASE, BulkErased, body=Erasures, body_bytes=MAX_LIST_BODY_BYTES)
def erase_in_bulk(collection: str, body: Document) -> Document:
    """Erase many faces, identities and media items"""
    return bulk.erase_in_bulk(g.deps, collection, visible=g.token.sees, **body, actor=g.actor)
