"""Commands for tokens."""

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.options import COLLECTION, json_option
from facegraph.cli.output import echo_items
from facegraph.cli.root import main


@main.group()
def token() -> None:
    """Create, list and revoke tokens for the REST API and the web pages.

    \b
    Example:
      facegraph token create --role reader
    """


@token.command()
@click.option("--role", required=True, type=click.Choice(["reader", "analyst", "editor", "admin"]))
@click.option("--name", help="Who holds it. The audit log shows this.")
@click.option(
    "-c",
    "--collection",
    "collections",
    type=COLLECTION,
    multiple=True,
    help="Limit it to this collection. Repeat for more.",
)
@click.option("--days", type=float, help="How long it lasts. Left out, it has no end.")
def create(role: str, name: str | None, collections: tuple[str, ...], days: float | None) -> None:
    """Print a new token. It cannot be shown again.

    \b
    Example:
      facegraph token create --role editor --name case-tool -c case-7 --days 90
    """
    from facegraph.services.access import create_token

    with connect() as deps:
        created = create_token(deps, role, name=name, collections=collections or None, days=days, actor=actor())
    click.echo(created["token"])


@token.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the tokens, without their secrets.

    \b
    Example:
      facegraph token list
    """
    from facegraph.services.access import list_tokens

    with connect() as deps:
        found = sorted(list_tokens(deps), key=lambda one: one["created_at"])
    echo_items(found, ["id", "role", "name", "collections", "created_at", "expires_at", "revoked_at"], as_json)


@token.command()
@click.argument("token_id", metavar="ID")
def revoke(token_id: str) -> None:
    """Revoke a token for good. ID is its id, or the whole token.

    \b
    Example:
      facegraph token revoke 3f9a1c0b7d2e
    """
    from facegraph.services.access import revoke_token

    with connect() as deps:
        revoked = revoke_token(deps, token_id, actor=actor())
    click.echo(f"Revoked {revoked['id']}.")
