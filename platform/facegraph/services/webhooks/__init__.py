"""Webhooks: the receivers that an admin has added, and sending each the change feed, in order and at least once."""

from facegraph.services.webhooks.couriers import dispatch
from facegraph.services.webhooks.messages import EVENTS
from facegraph.services.webhooks.receivers import (
    add_webhook,
    change_webhook,
    get_webhook,
    list_deliveries,
    list_webhooks,
    remove_webhook,
    replay_webhook,
    reseal_webhooks,
)
