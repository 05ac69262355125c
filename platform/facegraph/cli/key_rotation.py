"""The command that rotates the secret key."""

import click

from facegraph.cli.context import actor, connect_up_or_down
from facegraph.cli.progress import progress_bars
from facegraph.cli.root import main


@main.command("rotate-key")
def rotate_key() -> None:
    """Give the store a new secret key. Tokens and webhooks go on working, and every session ends.

    The audit log and webhooks' secrets are encrypted again, and cursors go on working. The old key can then read none
    of those and make no token, and an old copy of the file is refused.

    \b
    Example:
      facegraph rotate-key
    """
    from facegraph.services.key_rotation import rotate_key

    with progress_bars() as progress, connect_up_or_down(progress) as deps:
        events = rotate_key(deps, actor=actor())
    click.echo(f"{deps.keys.path} has a new key, and {events:,} audit events are encrypted with it. Take a backup now.")
