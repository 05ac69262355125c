"""The commands that close a collection, and put it under legal hold."""

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.options import collection_option
from facegraph.cli.root import main


@main.command()
@collection_option
def close(collection: str) -> None:
    """Make a collection read-only. Erasure and retention still reach it.

    \b
    Example:
      facegraph close -c case-7
    """
    from facegraph.services.closing import close_collection

    with connect() as deps:
        close_collection(deps, collection, actor=actor())
    click.echo(f"{collection!r} is closed.")


@main.command()
@collection_option
def reopen(collection: str) -> None:
    """Let a closed collection be changed again.

    \b
    Example:
      facegraph reopen -c case-7
    """
    from facegraph.services.closing import reopen_collection

    with connect() as deps:
        reopen_collection(deps, collection, actor=actor())
    click.echo(f"{collection!r} is open.")


@main.command()
@collection_option
@click.option("--reason", help="Whoever is refused an erasure is told this.")
@click.option("--release", is_flag=True, help="End the hold. Retention then catches up.")
def hold(collection: str, reason: str | None, release: bool) -> None:
    """Put a collection under legal hold, which stops its retention and every erasure in it.

    \b
    Example:
      facegraph hold -c case-7 --reason "Appeal 2025/114"
    """
    from facegraph.services.closing import place_hold, release_hold

    if release == (reason is not None):
        raise click.UsageError("Give either --reason TEXT or --release.")
    with connect() as deps:
        if reason is None:
            release_hold(deps, collection, actor=actor())
        else:
            place_hold(deps, collection, reason, actor=actor())
    click.echo(f"{collection!r} is {'not ' if release else ''}under legal hold.")
