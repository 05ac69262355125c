"""Routes for the audit log."""

from apiflask import fields, validators
from flask import Response, g

from facegraph.api.routing import May, Routes
from facegraph.api.schemas import PageQuery, Query, Schema, page_of, text
from facegraph.api.schemas import about as described
from facegraph.services import access
from facegraph.services.core import Page
from facegraph.values import Document

routes = Routes("audit")

_MEDIA_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv"}


class AuditFilter(Query):
    by = text(data_key="actor", **described("A part of the actor: a token's id or name, or the user it acted for."))
    action = text(**described("Such as face.view, or just face."))
    collection = text()
    about = text(**described("The id of a face, identity, decision or run."))
    since = fields.DateTime(**described("In UTC, unless it names a zone."))
    until = fields.DateTime()


class AuditQuery(AuditFilter, PageQuery):
    pass


class AuditExportQuery(AuditFilter):
    format = fields.String(load_default="jsonl", validate=validators.OneOf(list(_MEDIA_TYPES)))


class AuditEvent(Schema):
    id = fields.String(required=True)
    at = fields.String(allow_none=True, required=True, metadata={"format": "date-time"})
    actor = fields.String(required=True)
    action = fields.String(required=True)
    collection = fields.String(allow_none=True, required=True)
    details = fields.Dict(required=True)


@routes.get("/audit", May.ADMINISTER, page_of(AuditEvent), query=AuditQuery)
def list_events(query: Document) -> Page:
    """List audit events, the newest first"""
    paging = {key: query.pop(key) for key in ("limit", "cursor")}
    return access.list_events(g.deps, access.Filter(**query), **paging, actor=g.actor)


@routes.get(
    "/audit/export", May.ADMINISTER, "*/*", query=AuditExportQuery, description=" or ".join(_MEDIA_TYPES.values())
)
def export_events(query: Document) -> Response:
    """Download audit events, the oldest first"""
    form = query.pop("format")
    lines = access.export_events(g.deps, access.Filter(**query), form, actor=g.actor)
    download = {"Content-Disposition": f"attachment; filename=audit.{form}"}
    return Response(lines, mimetype=_MEDIA_TYPES[form], headers=download)
