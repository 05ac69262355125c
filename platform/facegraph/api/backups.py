"""Routes for the scheduled backups. Where they go, and who can read them, is set on the command line alone."""

from apiflask import fields
from flask import g

from facegraph.api.routing import May, Routes
from facegraph.api.schemas import Schema, about
from facegraph.services import backup
from facegraph.values import Document

routes = Routes("backups")


class BackupSchedule(Schema):
    folder = fields.String(required=True, **about("Or a bucket."))
    cron = fields.String(required=True)
    timezone = fields.String(required=True)
    keep = fields.Integer(required=True)
    recipients = fields.List(fields.String(), required=True, **about("The age public keys that they are encrypted to."))
    due_at = fields.DateTime(required=True)
    last_at = fields.DateTime(allow_none=True)
    last_file = fields.String(allow_none=True)
    last_error = fields.String(allow_none=True)
    ledger_error = fields.String(allow_none=True)


class Backups(Schema):
    schedule = fields.Nested(BackupSchedule, allow_none=True, required=True)


@routes.get("/backups", May.ADMINISTER, Backups)
def get_backups() -> Document:
    """Read the backup schedule, and how it last went"""
    return {"schedule": backup.get_schedule(g.deps)}


@routes.post("/backups", May.ADMINISTER, Backups, 202)
def back_up_now() -> Document:
    """Have the sweeper take the scheduled backup now"""
    backup.back_up_soon(g.deps, actor=g.actor)
    return {"schedule": backup.get_schedule(g.deps)}
