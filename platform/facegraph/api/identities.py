"""Routes for identities."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from apiflask import APIBlueprint, fields, validators
from flask import g, jsonify, request, url_for

from facegraph.api.access import May, requires
from facegraph.api.paths import COLLECTION
from facegraph.api.schemas import PageQuery, Schema, about, batch, page_of, text, whole
from facegraph.api.shapes import Face, Identity
from facegraph.api.versions import Conditional, etag, expected_version
from facegraph.limits import MAX_LIST_BODY_BYTES, MAX_NAME_LENGTH, MAX_NOTE_LENGTH
from facegraph.services import browse, corrections
from facegraph.services.core import Page
from facegraph.values import Document

routes = APIBlueprint("identities", __name__)


class IdentityQuery(PageQuery):
    sort = fields.String(
        load_default="-quality",
        validate=validators.OneOf([f"{sign}{key}" for key in browse.SORTS for sign in ("-", "")]),
        **about("A minus sorts from high to low."),
    )
    min_size = whole(0, 2**31, load_default=1)
    named = text(MAX_NAME_LENGTH, data_key="name", **about("The whole name, exactly."))
    name_contains = text(MAX_NAME_LENGTH, **about("A part of the name, in any letter case and with any accents."))


class IdentityWithLineage(Identity):
    successors = fields.List(fields.String(), **about("Where a dissolved identity's faces went."))
    split_from = fields.List(fields.String())
    merged_from = fields.List(fields.String())
    absorbed = fields.List(fields.Dict(), **about("The `id`, `name` and `notes` of those merged in that have any."))


class IdentityChange(Schema):
    name = text(MAX_NAME_LENGTH, 0, allow_none=True, **about("Null removes it."))
    notes = text(MAX_NOTE_LENGTH, 0, allow_none=True)


class MemberPage(page_of(Face)):  # type: ignore[misc]
    status = fields.String()
    version = fields.Integer()
    successors = fields.List(fields.String())


class ResolveRequest(Schema):
    ids = batch(text(), required=True)


class Standing(Schema):
    id = fields.String(required=True)
    status = fields.String(required=True, **about("active, merged, dissolved, erased or unknown"))
    current_id = fields.String(allow_none=True, required=True, **about("Itself if active, and its heir if merged."))
    successors = fields.List(fields.String(), required=True, **about("If its faces scattered: the active ids."))
    name = fields.String(allow_none=True)
    size = fields.Integer(allow_none=True)
    version = fields.Integer(allow_none=True)


def follows_merges(view: Callable[..., Any]) -> Callable[..., Any]:
    """Redirects a merged `<id>` to the same route of its heir, but not for good, as merges can be undone."""

    @wraps(view)
    def redirecting(**arguments: Any) -> Any:
        try:
            return view(**arguments)
        except browse.Merged as merged:
            heir = merged.details["heir"]
            place = url_for(request.endpoint or "", **(request.view_args or {}) | {"id": heir})
            response = jsonify(id=arguments["id"], status="merged", heir=heir, detail=str(merged))
            response.status_code = merged.status
            response.location = f"{place}?{request.query_string.decode('latin-1')}".removesuffix("?")
            return response

    redirecting.redirects = True  # type: ignore[attr-defined]
    return redirecting


@routes.get(f"{COLLECTION}/identities")
@requires(May.READ)
@routes.input(IdentityQuery, location="query", arg_name="query")
@routes.output(page_of(Identity))
def list_identities(collection: str, query: Document) -> Page:
    """List the active identities"""
    return browse.list_identities(g.deps, collection, **query, actor=g.actor)


@routes.post(f"{COLLECTION}/identities/resolve")
@requires(May.READ, body=MAX_LIST_BODY_BYTES)
@routes.input(ResolveRequest, arg_name="body")
@routes.output(page_of(Standing))
def resolve_identities(collection: str, body: Document) -> Page:
    """Say where each of some saved ids stands today"""
    return Page(browse.resolve_identities(g.deps, collection, body["ids"], actor=g.actor))


@routes.get(f"{COLLECTION}/identities/<id>")
@requires(May.READ)
@follows_merges
@routes.output(IdentityWithLineage)
def get_identity(collection: str, id: str) -> tuple[Document, dict[str, str]]:
    """Read an identity"""
    identity = browse.get_identity(g.deps, collection, id, actor=g.actor)
    return identity, etag(identity["version"])


@routes.get(f"{COLLECTION}/identities/<id>/faces")
@requires(May.READ)
@follows_merges
@routes.input(PageQuery, location="query", arg_name="query")
@routes.output(MemberPage)
def identity_faces(collection: str, id: str, query: Document) -> tuple[Page, dict[str, str]]:
    """List an identity's faces"""
    members = browse.identity_faces(g.deps, collection, id, **query, actor=g.actor)
    return members, etag(members.version)


@routes.patch(f"{COLLECTION}/identities/<id>")
@requires(May.CORRECT)
@routes.input(Conditional, location="headers", arg_name="_")
@routes.input(IdentityChange, arg_name="body")
@routes.output(Identity)
def edit_identity(collection: str, id: str, body: Document, _: object) -> tuple[Document, dict[str, str]]:
    """Name an identity, or change its notes"""
    identity = corrections.edit_identity(g.deps, collection, id, body, actor=g.actor, version=expected_version())
    return identity, etag(identity["version"])
