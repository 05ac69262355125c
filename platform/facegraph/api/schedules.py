"""Routes for schedules."""

from apiflask import EmptySchema, fields
from flask import g, url_for

from facegraph.api.routing import COLLECTION, May, Routes, WithHeaders
from facegraph.api.schemas import PageQuery, Schema, about, page_of, text, whole
from facegraph.api.versions import etag, expected_version, tagged
from facegraph.limits import MAX_NAME_LENGTH
from facegraph.services import schedules
from facegraph.services.core import Page
from facegraph.values import Document

routes = Routes("schedules")


class ScheduleRule(Schema):
    cron = text(MAX_NAME_LENGTH, allow_none=True, **about("Such as `0 3 * * *`, or `@daily`."))
    timezone = text(MAX_NAME_LENGTH, allow_none=True, **about("The cron line's IANA zone. UTC by default."))
    after_faces = whole(1, 2**31 - 1, strict=True, allow_none=True, **about("Run once this many faces are new."))
    full = fields.Boolean(**about("Whether its runs do every face, and not only what changed."))
    network = fields.Boolean(**about("Whether it also builds the network of people, after the run."))
    enabled = fields.Boolean()


class Schedule(ScheduleRule):
    id = fields.String(required=True)
    due_at = fields.DateTime(allow_none=True, **about("When the cron line next fires."))
    last_at = fields.DateTime(allow_none=True)
    last_outcome = fields.String(allow_none=True, **about("queued or skipped, or failed if its sync did"))
    last_reason = fields.String(allow_none=True, **about("Why it was skipped, or failed."))
    last_run = fields.String(allow_none=True, **about("The last run that it asked for."))
    sync = fields.Dict(allow_none=True, **about("The folder that it syncs first. Only the command line can set one."))
    last_sync = fields.String(allow_none=True, **about("The job of its last sync."))
    by = fields.String()
    created_at = fields.DateTime()
    version = fields.Integer(required=True)


@routes.get(f"{COLLECTION}/schedules", May.READ, page_of(Schedule), query=PageQuery)
def list_schedules(collection: str, query: Document) -> Page:
    """List schedules, with what each did last"""
    return schedules.list_schedules(g.deps, collection, **query)


@routes.post(f"{COLLECTION}/schedules", May.RUN, Schedule, 201, body=ScheduleRule)
def create_schedule(collection: str, body: Document) -> WithHeaders:
    """Re-cluster by the clock, after new faces, or both"""
    schedule = schedules.create_schedule(g.deps, collection, body, actor=g.actor)
    place = url_for(".get_schedule", collection=collection, id=schedule["id"])
    return schedule, etag(schedule["version"]) | {"Location": place}


@routes.get(f"{COLLECTION}/schedules/<id>", May.READ, Schedule)
def get_schedule(collection: str, id: str) -> WithHeaders:
    """Read a schedule"""
    return tagged(schedules.get_schedule(g.deps, collection, id))


@routes.patch(f"{COLLECTION}/schedules/<id>", May.RUN, Schedule, body=ScheduleRule, if_match=True)
def change_schedule(collection: str, id: str, body: Document) -> WithHeaders:
    """Change, pause or resume a schedule. Null drops a trigger"""
    return tagged(schedules.change_schedule(g.deps, collection, id, body, actor=g.actor, version=expected_version()))


@routes.delete(f"{COLLECTION}/schedules/<id>", May.RUN, EmptySchema, 204, if_match=True)
def remove_schedule(collection: str, id: str) -> str:
    """Remove a schedule. A run that it has asked for goes on"""
    schedules.remove_schedule(g.deps, collection, id, actor=g.actor, version=expected_version())
    return ""
