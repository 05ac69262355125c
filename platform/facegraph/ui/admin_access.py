"""The admin's pages for who gets in and who is told: tokens and webhooks."""

from flask import flash, g, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.services import access, webhooks
from facegraph.services.access import May
from facegraph.services.core import collection_meant
from facegraph.store.access import Role
from facegraph.ui.admin_forms import shows_refusal
from facegraph.ui.forms import number, typed
from facegraph.ui.routing import action, go, page
from facegraph.values import Document


@page("/admin/tokens", May.ADMINISTER)
def admin_tokens(error: str | None = None, created: Document | None = None) -> str:
    found = sorted(access.list_tokens(g.deps), key=lambda one: (not one["revoked_at"], one["created_at"]), reverse=True)
    return render_template("admin_tokens.html", tokens=found, roles=list(Role), created=created, error=error)


@action("/admin/tokens", May.ADMINISTER)
@shows_refusal(admin_tokens)
def create_token() -> ResponseReturnValue:
    """The secret is in this answer alone, so there is no redirect."""
    given: Document = {"name": typed("name") or None, "collections": _collections(), "days": number("days", "Days")}
    return admin_tokens(created=access.create_token(g.deps, typed("role"), **given, actor=g.actor))


@action("/admin/tokens/<id>/revoke", May.ADMINISTER)
def revoke_token(id: str) -> ResponseReturnValue:
    flash(f"The token {access.revoke_token(g.deps, id, actor=g.actor)['id']} is revoked.")
    return go(".admin_tokens")


@page("/admin/webhooks", May.ADMINISTER)
def admin_webhooks(error: str | None = None, created: Document | None = None) -> str:
    found = {"hooks": webhooks.list_webhooks(g.deps), "events": webhooks.EVENTS, "hosts": g.deps.settings.webhook_hosts}
    return render_template("admin_webhooks.html", **found, created=created, error=error)


@action("/admin/webhooks", May.ADMINISTER)
@shows_refusal(admin_webhooks)
def add_webhook() -> ResponseReturnValue:
    wanted: Document = {"events": request.form.getlist("event"), "collections": _collections()}
    return admin_webhooks(created=webhooks.add_webhook(g.deps, typed("url"), **wanted, actor=g.actor))


@page("/admin/webhooks/<id>", May.ADMINISTER)
def admin_webhook(id: str) -> str:
    hook, log = webhooks.get_webhook(g.deps, id), webhooks.list_deliveries(g.deps, id, cursor=typed("cursor") or None)
    return render_template("admin_webhook.html", hook=hook, deliveries=log.items, more=log.next_cursor)


@action("/admin/webhooks/<id>", May.ADMINISTER)
def change_webhook(id: str) -> ResponseReturnValue:
    if (step := typed("do")) == "remove":
        webhooks.remove_webhook(g.deps, id, actor=g.actor)
        flash("The webhook is removed.")
        return go(".admin_webhooks")
    if step == "replay":
        webhooks.replay_webhook(g.deps, id, typed("from") or None, actor=g.actor)
        flash("That message and all after it are being sent again.")
    else:
        webhooks.change_webhook(g.deps, id, enabled=step == "resume", actor=g.actor)
    return go(".admin_webhook", id=id)


def _collections() -> list[str] | None:
    """One to a line, since a name can hold a comma."""
    return [collection_meant(g.deps, line.strip()) for line in typed("collections").split("\n") if line.strip()] or None
