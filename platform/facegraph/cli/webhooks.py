"""Commands for webhooks."""

from functools import partial

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.options import COLLECTION, json_option
from facegraph.cli.output import echo_either, echo_items, say
from facegraph.cli.pages import echo_first, first_option
from facegraph.cli.root import main

_id_argument = click.argument("webhook_id", metavar="ID")


@main.group()
def webhook() -> None:
    """Have changes, finished jobs, held runs and erasures sent to a case tool.

    \b
    Example:
      facegraph webhook list
    """


@webhook.command()
@click.argument("url")
@click.option("--event", "events", multiple=True, help="Only this event, such as run.held. Repeat for more.")
@click.option("-c", "--collection", "names", type=COLLECTION, multiple=True, help="Only this one. Repeat for more.")
@click.option("--cursor", default="now", help="Start at this cursor of `facegraph changes`, and not now.")
@json_option
def add(url: str, events: tuple[str, ...], names: tuple[str, ...], cursor: str, as_json: bool) -> None:
    """Add a receiver, whose host must be in FACEGRAPH_WEBHOOK_HOSTS. Prints its secret, which cannot be shown again.

    The sweeper sends, with a thread for each receiver, so one that hangs holds up no other and no run. No proxy is
    used. If a sweeper dies during an attempt, that webhook goes on after `FACEGRAPH_WEBHOOK_SECONDS` and
    `FACEGRAPH_LEASE_SECONDS` together. The url and the secret are stored encrypted.

    \b
    Example:
      facegraph webhook add https://cases.example.org/facegraph -c case-7
    """
    from facegraph.services.webhooks import add_webhook

    with connect() as deps:
        added = add_webhook(deps, url, events=events, collections=names, cursor=cursor, actor=actor())
    say(f"Its id is {added['id']}.")
    echo_either(added, added["secret"], as_json)


@webhook.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the webhooks, and how each is doing.

    \b
    Example:
      facegraph webhook list
    """
    from facegraph.services.webhooks import list_webhooks

    with connect() as deps:
        columns = ["id", "url", "enabled", "collections", "events", "failures", "retry_at", "last_error"]
        echo_items(list_webhooks(deps), columns, as_json)


@webhook.command()
@_id_argument
@click.option("--url", help="Its new address. The secret stays.")
@click.option("--resume/--pause", "enabled", default=None, help="What comes while it is paused is sent afterwards.")
def change(webhook_id: str, url: str | None, enabled: bool | None) -> None:
    """Pause a webhook, resume it or move it. One that is backing off is tried at once.

    \b
    Example:
      facegraph webhook change w3f9a1c0b7d2e --pause
    """
    from facegraph.services.webhooks import change_webhook

    with connect() as deps:
        changed = change_webhook(deps, webhook_id, url=url, enabled=enabled, actor=actor())
    click.echo(f"{webhook_id} is {'enabled' if changed['enabled'] else 'paused'}.")


@webhook.command()
@_id_argument
@first_option(20)
@json_option
def deliveries(webhook_id: str, limit: int, as_json: bool) -> None:
    """List a webhook's last attempts, the newest first. With --json, each has the cursor to replay from.

    \b
    Example:
      facegraph webhook deliveries w3f9a1c0b7d2e
    """
    from facegraph.services.webhooks import list_deliveries

    with connect() as deps:
        columns = ["at", "message", "type", "collection", "status", "seconds", "error"]
        echo_first(partial(list_deliveries, deps, webhook_id), limit, columns, as_json)


@webhook.command()
@_id_argument
@click.option("--cursor", help="Of a delivery or of `facegraph changes`, or `now`. Left out, the oldest change kept.")
def replay(webhook_id: str, cursor: str | None) -> None:
    """Send again all that came after a cursor.

    \b
    Example:
      facegraph webhook replay w3f9a1c0b7d2e
    """
    from facegraph.services.webhooks import replay_webhook

    with connect() as deps:
        replay_webhook(deps, webhook_id, cursor, actor=actor())
    click.echo(f"{webhook_id} goes on from there.")


@webhook.command()
@_id_argument
def remove(webhook_id: str) -> None:
    """Remove a webhook and its log.

    \b
    Example:
      facegraph webhook remove w3f9a1c0b7d2e
    """
    from facegraph.services.webhooks import remove_webhook

    with connect() as deps:
        click.echo(f"Removed {remove_webhook(deps, webhook_id, actor=actor())['id']}.")
