"""Routes for tokens."""

from apiflask import fields, validators
from flask import g

from facegraph.api.routing import May, Routes
from facegraph.api.schemas import PageQuery, Schema, about, page_of, text
from facegraph.limits import MAX_NAME_LENGTH, MAX_PAGE
from facegraph.services import access
from facegraph.services.core import Cursors, Page
from facegraph.store.access import Role
from facegraph.values import Document

routes = Routes("tokens")


class TokenRequest(Schema):
    role = fields.String(required=True, validate=validators.OneOf([role.value for role in Role]))
    name = text(MAX_NAME_LENGTH, **about("Who holds it. The audit log shows this."))
    collections = fields.List(text(), validate=validators.Length(1, MAX_PAGE), **about("Left out, it opens all."))
    days = fields.Float(**about("How long it lasts. Left out, it has no end."))


class Token(Schema):
    id = fields.String(required=True)
    name = fields.String(allow_none=True)
    role = fields.String(required=True)
    collections = fields.List(fields.String(), allow_none=True)
    by = fields.String()
    created_at = fields.DateTime()
    expires_at = fields.DateTime(allow_none=True)
    revoked_at = fields.DateTime(allow_none=True)


class NewToken(Token):
    token = fields.String(required=True, **about("The secret. It is shown only this once."))


@routes.get("/token", May.READ, Token)
def own_token() -> object:
    """Say what the calling token may do"""
    return g.token


@routes.get("/tokens", May.ADMINISTER, page_of(Token), query=PageQuery)
def list_tokens(query: Document) -> Page:
    """List tokens"""
    cursors = Cursors(g.deps, "tokens")
    after = cursors.read(query["cursor"], "")
    found = [token for token in access.list_tokens(g.deps) if token["id"] > after]
    return cursors.page(found, query["limit"], lambda token: token["id"])


@routes.post("/tokens", May.ADMINISTER, NewToken, 201, body=TokenRequest, receipt=False)
def create_token(body: Document) -> Document:
    """Create a token"""
    return access.create_token(g.deps, **body, actor=g.actor)


@routes.delete("/tokens/<id>", May.ADMINISTER, Token)
def revoke_token(id: str) -> Document:
    """Revoke a token"""
    return access.revoke_token(g.deps, id, actor=g.actor)
