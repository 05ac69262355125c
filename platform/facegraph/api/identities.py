"""Routes for identities."""

from functools import wraps

from apiflask import fields, validators
from flask import g, jsonify, request, url_for

from facegraph.api.routing import COLLECTION, May, Routes, View, WithHeaders
from facegraph.api.schemas import MetadataQuery, PageQuery, Query, Schema, about, batch, either, page_of, text, whole
from facegraph.api.shapes import Face, Identity
from facegraph.api.versions import etag, expected_version, tagged
from facegraph.identities.lineage import Status
from facegraph.limits import MAX_LIST_BODY_BYTES, MAX_METADATA_BYTES, MAX_NAME_LENGTH, MAX_NOTE_LENGTH
from facegraph.services import browse, corrections
from facegraph.services.core import Page
from facegraph.values import Document

routes = Routes("identities")


class IdentityQuery(MetadataQuery):
    sort = fields.String(
        load_default="-quality",
        validate=validators.OneOf([f"{sign}{key}" for key in browse.SORTS for sign in ("-", "")]),
        **about("A minus sorts from high to low."),
    )
    min_size = whole(0, 2**31, load_default=1)
    named = text(MAX_NAME_LENGTH, data_key="name", **about("The whole name, exactly."))
    name_contains = text(
        MAX_NAME_LENGTH, **about("Parts of the name, in any order and letter case, and with any accents.")
    )


class IdentityWithLineage(Identity):
    successors = fields.List(fields.String(), **about("Where a dissolved identity's faces went."))
    split_from = fields.List(fields.String())
    merged_from = fields.List(fields.String())
    absorbed = fields.List(fields.Dict(), **about("The `id`, `name` and `notes` of those merged in that have any."))


class IdentityChange(Schema):
    name = text(MAX_NAME_LENGTH, 0, allow_none=True, **about("Null removes it."))
    notes = text(MAX_NOTE_LENGTH, 0, allow_none=True)
    metadata = fields.Dict(**about("Sets these keys, removes those given as null, and keeps the rest."))


class MemberPage(page_of(Face)):  # type: ignore[misc]
    status = fields.String()
    version = fields.Integer()
    successors = fields.List(fields.String())


class ResolveRequest(Schema):
    ids = batch(text(), required=True)


class LookupQuery(Query):
    key = text(MAX_NAME_LENGTH, required=True, **about("A key of the identities' metadata."))
    value = text(MAX_METADATA_BYTES, required=True)


class Standing(Schema):
    id = fields.String(required=True)
    status = fields.String(required=True, **about(either(*Status, "unknown")))
    current_id = fields.String(allow_none=True, required=True, **about("Itself if active, and its heir if merged."))
    successors = fields.List(fields.String(), required=True, **about("If its faces scattered: the active ids."))
    name = fields.String(allow_none=True)
    size = fields.Integer(allow_none=True)
    version = fields.Integer(allow_none=True)


def follows_merges(view: View) -> View:
    """Redirects a merged `<id>` to the same route of its heir, but not for good, as merges can be undone."""

    @wraps(view)
    def redirecting(**arguments: object) -> object:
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


@routes.get(f"{COLLECTION}/identities", May.READ, page_of(Identity), query=IdentityQuery)
def list_identities(collection: str, query: Document) -> Page:
    """List the active identities

    Identities that lack the value to sort by come last. Size, name and quality always have an index. Each other measure
    gets one the first time that someone sorts by it, since every index slows publishing. That request may get 503 while
    the index is built. To remove one, run `DROP INDEX identity_coverage`, or the like, over Bolt.
    """
    return browse.list_identities(g.deps, collection, **query, actor=g.actor)


@routes.post(
    f"{COLLECTION}/identities/resolve", May.READ, page_of(Standing), body=ResolveRequest, body_bytes=MAX_LIST_BODY_BYTES
)
def resolve_identities(collection: str, body: Document) -> Page:
    """Say where each of some saved ids stands today"""
    return Page(browse.resolve_identities(g.deps, collection, body["ids"], actor=g.actor))


@routes.get(f"{COLLECTION}/identities/lookup", May.READ, page_of(Standing), query=LookupQuery)
def look_up_identities(collection: str, query: Document) -> Page:
    """Say where the identities that were given some metadata stand today"""
    return Page(browse.look_up_identities(g.deps, collection, **query, actor=g.actor))


@routes.get(f"{COLLECTION}/identities/<id>", May.READ, IdentityWithLineage)
@follows_merges
def get_identity(collection: str, id: str) -> WithHeaders:
    """Read an identity"""
    return tagged(browse.get_identity(g.deps, collection, id, actor=g.actor))


@routes.get(f"{COLLECTION}/identities/<id>/faces", May.READ, MemberPage, query=PageQuery)
@follows_merges
def identity_faces(collection: str, id: str, query: Document) -> tuple[Page, dict[str, str]]:
    """List an identity's faces"""
    members = browse.identity_faces(g.deps, collection, id, **query, actor=g.actor)
    return members, etag(members.version)


@routes.patch(f"{COLLECTION}/identities/<id>", May.CORRECT, Identity, body=IdentityChange, if_match=True)
def edit_identity(collection: str, id: str, body: Document) -> WithHeaders:
    """Name an identity, or change its notes or metadata

    A tool keeps its own data, such as a case number, in `metadata`. It stays with the id, as notes do, and is erased as
    a name is. After a merge the heir shows the metadata of both, and an undo parts them again. Where they differ on a
    key, `metadata` has the heir's value, `metadata_clashes` has each with its `identity_id`, and a filter finds either.
    To settle a clash, remove the key and set it again.
    """
    return tagged(corrections.edit_identity(g.deps, collection, id, body, actor=g.actor, version=expected_version()))
