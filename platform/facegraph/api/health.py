"""The route that says which parts of the stack answer."""

from apiflask import fields
from flask import g

from facegraph.api.routing import May, Routes
from facegraph.api.schemas import Schema, about, page_of
from facegraph.services.core import Page
from facegraph.services.notices import find_troubles
from facegraph.services.operations import health
from facegraph.values import Document

routes = Routes("health")


class Health(Schema):
    neo4j = fields.Boolean(required=True)
    broker = fields.Boolean(required=True)
    workers = fields.Dict(values=fields.Integer(), required=True, **about("How many are alive, by queue."))
    sweeper = fields.Boolean(required=True)
    hung_workers = fields.List(fields.String(), **about("Those that hang, or were lately ended for it."))
    jobs_set_aside = fields.List(fields.Dict(), **about("Half-done jobs that keep failing, each with its `error`."))
    overdue_schedules = fields.List(fields.Dict(), required=True)
    backup_error = fields.String(allow_none=True, **about("Why the scheduled backups are failing, if they are."))


@routes.get("/health", May.MONITOR, Health)
def get_health() -> Document:
    """Say which parts of the stack answer"""
    return health(g.deps)


class Notice(Schema):
    key = fields.String(required=True, **about("The same for as long as it lasts."))
    title = fields.String(required=True)
    detail = fields.String(required=True)


@routes.get("/health/notices", May.MONITOR, page_of(Notice))
def list_notices() -> Page:
    """List what needs a person just now"""
    return Page([trouble._asdict() for trouble in find_troubles(g.deps)])
