"""Routes for the corrections that people make."""

from apiflask import fields, validators
from flask import g, url_for

from facegraph.api.routing import COLLECTION, May, Routes, WithHeaders
from facegraph.api.schemas import PageQuery, Schema, about, batch, page_of, text
from facegraph.api.shapes import CitedDecision
from facegraph.api.versions import expected_version
from facegraph.identities.kinds import Kind
from facegraph.limits import MAX_LIST_BODY_BYTES, MAX_NOTE_LENGTH
from facegraph.services import corrections
from facegraph.services.core import Page, audit_read
from facegraph.values import Document

routes = Routes("decisions")


class DecisionRequest(Schema):
    kind = fields.String(required=True, validate=validators.OneOf([kind.value for kind in Kind]))
    faces = batch(text(), **about("Two for same and different, any for split, one for reject, move and ignore."))
    identities = batch(text(), **about("For merge the one to keep and the other; one for move and confirm."))
    note = text(MAX_NOTE_LENGTH, 0, allow_none=True)
    overrule = fields.Boolean(**about("Free the named faces from earlier decisions that are in the way."))


class DecisionQuery(PageQuery):
    face = text(**about("Only those that bind this face."))
    identity = text(**about("Only those that bind a face of this identity."))


class Decision(CitedDecision):
    identities = fields.List(fields.String(), allow_none=True)
    faces = fields.List(fields.String(), **about(f"Up to {corrections.FACES_SHOWN} of each side."))
    sides = fields.List(fields.List(fields.String()))
    sizes = fields.List(fields.Integer(), **about("How many faces each side has."))
    now_in = fields.List(fields.List(fields.String()), **about("The identities that each side's faces are in now."))
    moved = fields.Integer(allow_none=True, **about("How many faces changed identity when it was made."))
    overruled_by = fields.List(fields.String())
    undone = fields.Boolean(required=True)
    undone_by = fields.String(allow_none=True)
    undone_at = fields.DateTime(allow_none=True)
    warnings = fields.List(fields.String(), **about("Only on making or undoing it, if that hid or spread a name."))


@routes.get(f"{COLLECTION}/decisions", May.READ, page_of(Decision), query=DecisionQuery)
def list_decisions(collection: str, query: Document) -> Page:
    """List decisions, the newest first"""
    return corrections.list_decisions(g.deps, collection, **query, actor=g.actor)


@routes.post(
    f"{COLLECTION}/decisions",
    May.CORRECT,
    Decision,
    201,
    body=DecisionRequest,
    if_match=True,
    body_bytes=MAX_LIST_BODY_BYTES,
)
def decide(collection: str, body: Document) -> WithHeaders:
    """Correct the identities, now and in every later run

    One that contradicts earlier `decisions` gets 409 with them. A `split` gives its faces a new id, and a `reject` may
    name the identity that the face is not.

    A decision has two `sides`: the faces or the first identity named, and the others that it binds. `now_in` lists for
    each side the identities that its faces are in now, so it gives a split's new id and the id that outlasted a merge.
    `moved` counts the faces that changed identity. If making or undoing it hides a name, or passes one to faces that it
    was not given to, that answer has `warnings`.
    """
    made = corrections.decide(g.deps, collection, **body, version=expected_version(), actor=g.actor)
    return made, {"Location": url_for(".get_decision", collection=collection, id=made["id"])}


@routes.get(f"{COLLECTION}/decisions/<id>", May.READ, Decision)
def get_decision(collection: str, id: str) -> Document:
    """Read a decision"""
    found = corrections.get_decision(g.deps, collection, id)
    audit_read(g.deps, g.actor, "decision.view", collection, decision=id)
    return found


@routes.post(f"{COLLECTION}/decisions/<id>/undo", May.CORRECT, Decision)
def undo(collection: str, id: str) -> Document:
    """Undo a decision"""
    return corrections.undo(g.deps, collection, id, actor=g.actor)
