"""Routes for the past. They answer for a merged id itself, so they lie outside its routes, which redirect."""

from apiflask import fields
from flask import g

from facegraph.api.routing import COLLECTION, May, Routes
from facegraph.api.schemas import PageQuery, Schema, about, page_of, text
from facegraph.services import history
from facegraph.services.core import Page
from facegraph.values import Document

routes = Routes("history")


class Event(Schema):
    seq = fields.Integer(required=True)
    at = fields.DateTime(allow_none=True, **about("This and the cause are null once the feed has been pruned."))
    kind = fields.String(allow_none=True, **about("run, live, decision, undo, named or erased"))
    cause = fields.String(allow_none=True, **about("The id of the run or the decision."))
    decision = fields.String(allow_none=True, **about("The decision's kind."))
    by = fields.String(allow_none=True)


class FaceEvent(Event):
    identity_id = fields.String(allow_none=True, required=True)
    previous_identity_id = fields.String(allow_none=True, required=True)


class Share(Schema):
    identity_id = fields.String(allow_none=True, required=True, **about("Null stands for no identity."))
    faces = fields.Integer(required=True)


class Flows(Schema):
    gained = fields.List(fields.Nested(Share), required=True, **about("Where faces came from."))
    lost = fields.List(fields.Nested(Share), required=True, **about("Where faces went."))


class Edit(Schema):
    field = fields.String(required=True, **about("name, notes or metadata.KEY"))
    before = fields.String(allow_none=True, **about("Cut at 300 characters. Empty if the field was later removed."))
    after = fields.String(allow_none=True)


class IdentityEvent(Event, Flows):
    edits = fields.List(fields.Nested(Edit), **about("For the identity's last 20 edits."))
    size = fields.Integer(required=True, **about("After the event, without faces that have since been erased."))


class AsOfQuery(PageQuery):
    run = text(required=True, **about("The id of a run that published."))


class PastMember(Schema):
    id = fields.String(required=True)
    identity_id = fields.String(allow_none=True, required=True, **about("The one that it has now."))
    metadata = fields.Dict(required=True)


class DiffQuery(PageQuery):
    since = text(load_default=None, **about("The run, date or time to compare with. Left out, the run before."))


class Samples(Schema):
    kept = fields.List(fields.String(), required=True)
    gained = fields.List(fields.String(), required=True)
    lost = fields.List(fields.String(), required=True)


class ChangedIdentity(Flows):
    id = fields.String(required=True, **about("One that a held run would create is new-1, new-2 and so on."))
    confirmed = fields.Boolean(**about("For a held run: whether a person has vouched for faces of it."))
    samples = fields.Nested(Samples, **about("For a held run: the ids of up to three faces of each kind."))
    name = fields.String(allow_none=True)
    change = fields.String(required=True, **about("created, split_off, changed, merged or dissolved"))
    size_before = fields.Integer(required=True)
    size_after = fields.Integer(required=True)


class Diff(page_of(ChangedIdentity)):  # type: ignore[misc]
    run = fields.String(required=True)
    since = fields.String(allow_none=True, required=True, **about("Null for a collection's first run."))
    held = fields.Boolean(**about("True while the run waits for approval, so that none of this has happened."))
    counts = fields.Dict(values=fields.Integer(), **about("Faces added, moved and removed, and identities changed."))


class PresentDiff(Diff):
    run = fields.String(
        allow_none=True, required=True, **about("Null if `since` is a time: the diff is then until now.")
    )


class MovedFace(Schema):
    id = fields.String(required=True)
    before = fields.String(allow_none=True, required=True)
    after = fields.String(allow_none=True, required=True)


@routes.get(f"{COLLECTION}/history/faces/<id>", May.READ, page_of(FaceEvent), query=PageQuery)
def face_history(collection: str, id: str, query: Document) -> Page:
    """List a face's identities over time, the newest first"""
    return history.face_history(g.deps, collection, id, **query, actor=g.actor)


@routes.get(f"{COLLECTION}/history/identities/<id>", May.READ, page_of(IdentityEvent), query=PageQuery)
def identity_history(collection: str, id: str, query: Document) -> Page:
    """List what has happened to an identity, the newest first"""
    return history.identity_history(g.deps, collection, id, **query, actor=g.actor)


@routes.get(f"{COLLECTION}/history/identities/<id>/faces", May.READ, page_of(PastMember), query=AsOfQuery)
def faces_as_of(collection: str, id: str, query: Document) -> Page:
    """List the faces that an identity had after a run"""
    return history.faces_as_of(g.deps, collection, id, **query, actor=g.actor)


@routes.get(f"{COLLECTION}/runs/<id>/diff", May.READ, Diff, query=DiffQuery)
def diff_identities(collection: str, id: str, query: Document) -> Document:
    """List the identities that changed between two runs, the most changed first

    For a run that waits for approval, those that it would change, with the named and the confirmed ones first.
    """
    return history.diff_identities(g.deps, collection, id, **query, actor=g.actor)


@routes.get(f"{COLLECTION}/runs/<id>/diff/faces", May.READ, page_of(MovedFace), query=DiffQuery)
def diff_faces(collection: str, id: str, query: Document) -> Page:
    """List the faces whose identity differs between two runs"""
    return history.diff_faces(g.deps, collection, id, **query, actor=g.actor)


@routes.get(f"{COLLECTION}/diff", May.READ, PresentDiff, query=DiffQuery)
def diff_identities_since(collection: str, query: Document) -> Document:
    """List the identities that changed from a date or time until now, or from a run until the last"""
    return history.diff_identities(g.deps, collection, **query, actor=g.actor)


@routes.get(f"{COLLECTION}/diff/faces", May.READ, page_of(MovedFace), query=DiffQuery)
def diff_faces_since(collection: str, query: Document) -> Page:
    """List the faces that moved from a date or time until now, or from a run until the last"""
    return history.diff_faces(g.deps, collection, **query, actor=g.actor)
