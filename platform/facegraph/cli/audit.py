"""The command that reads the audit log."""

from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.options import COLLECTION, FILE, json_option
from facegraph.cli.pages import echo_first, first_option
from facegraph.cli.root import main


@main.command()
@click.option("-c", "--collection", type=COLLECTION, help="Only this collection's events.")
@click.option("--actor", "by", help="A part of the actor: a token's id or name, or a user.")
@click.option("--action", help="Such as face.view, or just face.")
@click.option("--about", metavar="ID", help="The id of a face, identity, decision or run.")
@click.option("--since", type=datetime.fromisoformat, metavar="TIME", help="ISO 8601; in UTC unless it names a zone.")
@click.option("--until", type=datetime.fromisoformat, metavar="TIME", help="The first moment to leave out.")
@click.option("-o", "--output", type=FILE, help="Write all that match, the oldest first, to a .jsonl or .csv file.")
@first_option(50)
@json_option
def audit(output: Path | None, limit: int, as_json: bool, **filters: Any) -> None:
    """Show who changed, viewed, searched, exported or queried what, the newest first.

    \b
    Example:
      facegraph audit -c case-7 --since 2025-03-01 -o march.csv
    """
    from facegraph.ingest.atomic import replacing
    from facegraph.services.access import Filter, export_events, list_events

    if output and output.suffix.lower() not in (".jsonl", ".csv"):
        raise click.UsageError(f"The suffix of {output} does not name a format. Use .jsonl or .csv.")
    with connect() as deps:
        if output:
            with replacing(output) as draft, draft.open("w", encoding="utf-8", newline="") as file:
                file.writelines(export_events(deps, Filter(**filters), output.suffix.lower()[1:], actor=actor()))
        else:
            read = partial(list_events, deps, Filter(**filters), actor=actor())
            echo_first(read, limit, ["at", "actor", "action", "collection", "details"], as_json)
