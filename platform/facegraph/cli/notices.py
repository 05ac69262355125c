"""The command that shows what needs a person."""

import click

from facegraph.cli.context import connect
from facegraph.cli.options import json_option
from facegraph.cli.output import echo_items
from facegraph.cli.root import main


@main.command()
@click.option("--send", is_flag=True, help="Send what is due, as the sweeper does. From cron, this covers for it.")
@click.option("--test", is_flag=True, help="Only send a test to each address in FACEGRAPH_NOTIFY.")
@json_option
def notices(send: bool, test: bool, as_json: bool) -> None:
    """List what needs a person: failed and held runs, missed schedules and backups, stuck workers, a full disk.

    \b
    Example:
      facegraph notices --test
    """
    from facegraph.services.notices import Notifier, find_troubles, send_test

    with connect(verified=False) as deps:
        if test:
            click.echo(f"Addresses reached: {send_test(deps)}.")
            return
        if send:
            Notifier(deps).turn()
        found = [trouble._asdict() for trouble in find_troubles(deps)]
    echo_items(found, ["title", "detail"], as_json)
