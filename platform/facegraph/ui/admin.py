"""The admin's pages for how the installation is doing: health, schedules, backups and the audit log."""

from datetime import datetime

from flask import Response, flash, g, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.errors import FacegraphError, InvalidInput
from facegraph.limits import MAX_SCHEDULES
from facegraph.services import access, backup, notices, schedules
from facegraph.services.access import May
from facegraph.services.core import collection_meant
from facegraph.services.erasure import list_copies
from facegraph.services.operations import health
from facegraph.ui.admin_forms import shows_refusal
from facegraph.ui.collections import visible_collections
from facegraph.ui.forms import typed, whole
from facegraph.ui.routing import action, go, page
from facegraph.values import Document

_EVENTS_A_PAGE = 50


@page("/admin", May.ADMINISTER)
def admin(error: str | None = None) -> str:
    found = {"health": health(g.deps), "troubles": notices.find_troubles(g.deps)}
    return render_template("admin_health.html", **found, notifies=bool(g.deps.settings.notify), error=error)


@action("/admin/test-notice", May.ADMINISTER)
@shows_refusal(admin)
def test_notice() -> ResponseReturnValue:
    flash(f"Addresses reached: {notices.send_test(g.deps)}.")
    return go(".admin")


@page("/admin/schedules", May.ADMINISTER)
def admin_schedules(error: str | None = None) -> str:
    known = visible_collections()
    found = [
        schedule | {"collection": one.name, "closed": bool(one.closed_at)}
        for one in known
        for schedule in schedules.list_schedules(g.deps, one.name, limit=MAX_SCHEDULES).items
    ]
    return render_template("admin_schedules.html", schedules=found, collections=known, error=error)


@action("/admin/schedules", May.ADMINISTER)
@shows_refusal(admin_schedules)
def add_schedule() -> ResponseReturnValue:
    rule: Document = {"cron": typed("cron") or None, "timezone": typed("timezone") or None}
    rule |= {"full": "full" in request.form, "after_faces": whole("after_faces", "The number of new faces")}
    schedules.create_schedule(g.deps, collection_meant(g.deps, typed("of")), rule, actor=g.actor)
    flash("The schedule is set.")
    return go(".admin_schedules")


@action("/admin/schedules/<id>", May.ADMINISTER)
@shows_refusal(admin_schedules)
def change_schedule(id: str) -> ResponseReturnValue:
    if (step := typed("do")) == "remove":
        schedules.remove_schedule(g.deps, typed("of"), id, actor=g.actor)
    else:
        schedules.change_schedule(g.deps, typed("of"), id, {"enabled": step == "resume"}, actor=g.actor)
    flash({"remove": "The schedule is removed.", "resume": "The schedule is on."}.get(step, "The schedule is paused."))
    return go(".admin_schedules")


@page("/admin/backups", May.ADMINISTER)
def admin_backups(error: str | None = None) -> str:
    schedule, files = backup.get_schedule(g.deps), []
    try:
        files = backup.list_backups(schedule) if schedule else []
    except FacegraphError as fault:
        error = error or str(fault)
    found = {"schedule": schedule, "files": files, "copies": list_copies(g.deps)}
    return render_template("admin_backups.html", **found, error=error or backup.backup_error(g.deps))


@action("/admin/backups", May.ADMINISTER)
@shows_refusal(admin_backups)
def change_backups() -> ResponseReturnValue:
    if typed("do") == "now":
        backup.back_up_soon(g.deps, actor=g.actor)
        flash("The backup begins in a few seconds. Reload to see it.")
    else:
        keep = whole("keep", "The number to keep") or 0
        backup.retime_schedule(g.deps, typed("cron"), typed("timezone") or "UTC", keep, actor=g.actor)
        flash("The schedule is saved.")
    return go(".admin_backups")


@page("/admin/audit", May.ADMINISTER)
def admin_audit() -> ResponseReturnValue:
    texts = {name: typed(name) or None for name in ("by", "action", "about")} | {"collection": typed("of") or None}
    wanted = access.Filter(**texts, since=_moment("since"), until=_moment("until"))
    if "download" in request.args:
        download = {"Content-Disposition": "attachment; filename=audit.csv"}
        return Response(access.export_events(g.deps, wanted, "csv", actor=g.actor), 200, download, "text/csv")
    found = access.list_events(g.deps, wanted, limit=_EVENTS_A_PAGE, cursor=typed("cursor") or None, actor=g.actor)
    kept = g.deps.settings.keep_audit_days
    return render_template("admin_audit.html", events=found.items, more=found.next_cursor, kept=kept)


def _moment(field: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text) if (text := typed(field)) else None
    except ValueError as error:
        raise InvalidInput(f"{field.capitalize()} must be a date or a time, such as 2025-03-01T09:30.") from error
