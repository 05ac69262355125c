"""Routes for links between collections. No answer is kept for an Idempotency-Key: each is safe to send again."""

from apiflask import fields, validators
from flask import g

from facegraph.api.routing import May, Routes
from facegraph.api.schemas import PageQuery, Schema, about, either, page_of, text
from facegraph.services import links
from facegraph.services.core import Page, collection_meant
from facegraph.store.links import LinkStatus
from facegraph.values import Document

routes = Routes("links")


class LinkQuery(PageQuery):
    status = fields.String(validate=validators.OneOf([status.value for status in LinkStatus]))
    collection = text(**about("Only those with an end in it."))
    identity = text(**about("With `collection`: only those of this identity."))


class LinkEnd(Schema):
    collection = text(required=True)
    identity = text(required=True)


class LinkRequest(Schema):
    first = fields.Nested(LinkEnd, required=True)
    second = fields.Nested(LinkEnd, required=True)
    status = fields.String(load_default="confirmed", validate=validators.OneOf(["confirmed", "rejected"]))


class LinkSide(LinkEnd):
    name = fields.String(allow_none=True)
    size = fields.Integer(allow_none=True)
    faces = fields.List(fields.String(), **about("The ids of up to three."))


class Link(Schema):
    id = fields.String(required=True)
    status = fields.String(required=True, **about(either(*LinkStatus, "undone")))
    first = fields.Nested(LinkSide, required=True, **about("In the collection whose name comes first."))
    second = fields.Nested(LinkSide, required=True)
    similarity = fields.Float(allow_none=True)
    confidence = fields.Float(allow_none=True, **about("That they are one person. Null unless a job suggested it."))
    by = fields.String(allow_none=True, **about("Who confirmed or rejected it."))
    at = fields.DateTime()


@routes.get("/links", May.READ, page_of(Link), query=LinkQuery)
def list_links(query: Document) -> Page:
    """List links between the collections that the token opens: suggestions first, and the likeliest of them first"""
    return links.list_links(g.deps, g.token.sees, **_opened(query), actor=g.actor)


@routes.post("/links", May.CORRECT, Link, 201, body=LinkRequest, receipt=False)
def make_link(body: Document) -> Document:
    """Say that identities of two collections are one person, or are not"""
    first, second = _opened(body["first"]), _opened(body["second"])
    return links.make_link(g.deps, first, second, g.token.sees, status=body["status"], actor=g.actor)


@routes.get("/links/<id>", May.READ, Link)
def get_link(id: str) -> Document:
    """Read a link"""
    return links.get_link(g.deps, id, g.token.sees, actor=g.actor)


@routes.post("/links/<id>/confirm", May.CORRECT, Link, receipt=False)
def confirm_link(id: str) -> Document:
    """Say that a suggested pair is one person"""
    return links.judge_link(g.deps, id, LinkStatus.CONFIRMED, g.token.sees, actor=g.actor)


@routes.post("/links/<id>/reject", May.CORRECT, Link, receipt=False)
def reject_link(id: str) -> Document:
    """Say that a suggested pair is two people, so that it is not suggested again"""
    return links.judge_link(g.deps, id, LinkStatus.REJECTED, g.token.sees, actor=g.actor)


@routes.post("/links/<id>/undo", May.CORRECT, Link, receipt=False)
def undo_link(id: str) -> Document:
    """Take back a confirmation or a rejection

    It becomes a suggestion again, or is removed if it never was one.
    """
    return links.undo_link(g.deps, id, g.token.sees, actor=g.actor)


def _opened(given: Document) -> Document:
    if "collection" in given:
        given["collection"] = collection_meant(g.deps, given["collection"])
        g.token.require_collection(given["collection"])
    return given
