"""Routes for webhooks."""

from apiflask import fields, validators
from flask import g

from facegraph.api.routing import May, Routes
from facegraph.api.schemas import PageQuery, Schema, about, page_of, text
from facegraph.limits import MAX_PAGE, MAX_URL_LENGTH
from facegraph.services import history, webhooks
from facegraph.services.core import Page, collection_meant
from facegraph.values import Document

routes = Routes("webhooks")


class WebhookRequest(Schema):
    url = text(MAX_URL_LENGTH, required=True, **about("Its host must be in FACEGRAPH_WEBHOOK_HOSTS."))
    events = fields.List(
        fields.String(validate=validators.OneOf(webhooks.EVENTS)),
        validate=validators.Length(1),
        **about("Left out, all."),
    )
    collections = fields.List(text(), validate=validators.Length(1, MAX_PAGE), **about("Left out, all."))
    cursor = fields.String(
        load_default=history.NOW, allow_none=True, **about("One from `GET /changes`. Null is the oldest change kept.")
    )


class WebhookChange(Schema):
    url = text(MAX_URL_LENGTH)
    enabled = fields.Boolean(**about("What comes while it is paused is sent afterwards."))


class ReplayRequest(Schema):
    cursor = fields.String(
        allow_none=True, **about("Of a delivery, or `GET /changes`. Left out, the oldest change kept.")
    )


class Webhook(Schema):
    id = fields.String(required=True)
    url = fields.String(required=True)
    events = fields.List(fields.String(), allow_none=True)
    collections = fields.List(fields.String(), allow_none=True)
    enabled = fields.Boolean(required=True)
    cursor = fields.String(required=True, **about("All before it has been delivered."))
    failures = fields.Integer(required=True, **about("In a row."))
    retry_at = fields.DateTime(allow_none=True)
    last_error = fields.String(allow_none=True)
    by = fields.String()
    created_at = fields.DateTime()


class NewWebhook(Webhook):
    secret = fields.String(required=True, **about("For a Standard Webhooks verifier. It is shown only this once."))


class Delivery(Schema):
    number = fields.Integer(required=True)
    at = fields.DateTime(required=True)
    message = fields.String(required=True, **about("Its `webhook-id`."))
    type = fields.String(required=True)
    collection = fields.String(required=True)
    delivered = fields.Boolean(required=True)
    status = fields.Integer(allow_none=True, **about("The receiver's HTTP status."))
    error = fields.String(allow_none=True)
    seconds = fields.Float()
    cursor = fields.String(required=True, **about("A replay from here sends this message and all after it."))


@routes.get("/webhooks", May.ADMINISTER, page_of(Webhook))
def list_webhooks() -> Page:
    """List webhooks"""
    return Page(webhooks.list_webhooks(g.deps))


@routes.post("/webhooks", May.ADMINISTER, NewWebhook, 201, body=WebhookRequest, receipt=False)
def add_webhook(body: Document) -> Document:
    """Have changes, finished jobs, held runs and erasures sent to a receiver"""
    body["collections"] = [collection_meant(g.deps, name) for name in body.get("collections", ())]
    return webhooks.add_webhook(g.deps, **body, actor=g.actor)


@routes.get("/webhooks/<id>", May.ADMINISTER, Webhook)
def get_webhook(id: str) -> Document:
    """Read a webhook"""
    return webhooks.get_webhook(g.deps, id)


@routes.patch("/webhooks/<id>", May.ADMINISTER, Webhook, body=WebhookChange)
def change_webhook(id: str, body: Document) -> Document:
    """Pause a webhook, try it again at once, or change its url

    Any change ends a back-off.
    """
    return webhooks.change_webhook(g.deps, id, **body, actor=g.actor)


@routes.delete("/webhooks/<id>", May.ADMINISTER, Webhook)
def remove_webhook(id: str) -> Document:
    """Remove a webhook"""
    return webhooks.remove_webhook(g.deps, id, actor=g.actor)


@routes.get("/webhooks/<id>/deliveries", May.ADMINISTER, page_of(Delivery), query=PageQuery)
def list_deliveries(id: str, query: Document) -> Page:
    """List a webhook's last attempts, the newest first

    The last 1,000 are kept.
    """
    return webhooks.list_deliveries(g.deps, id, **query)


@routes.post("/webhooks/<id>/replay", May.ADMINISTER, Webhook, body=ReplayRequest)
def replay_webhook(id: str, body: Document) -> Document:
    """Send again all that came after a cursor

    The messages get new ids.
    """
    return webhooks.replay_webhook(g.deps, id, **body, actor=g.actor)
