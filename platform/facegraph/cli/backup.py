"""The commands that take and schedule backups."""

from pathlib import Path

import click

from facegraph.cli.context import actor, connect, connect_up_or_down
from facegraph.cli.options import json_option
from facegraph.cli.output import echo_either, say
from facegraph.cli.progress import progress_bars
from facegraph.cli.root import main


@main.command()
@click.argument("path", type=click.Path(path_type=Path))
@json_option
def backup(path: Path, as_json: bool) -> None:
    """Write the graph, the vault and the key to one ZIP file. If PATH is a folder, the file is named for the time.

    The stack may be up or down. Reads are served, and each collection's writes wait while it is copied.
    The file holds every vector and is not encrypted, and no later erasure reaches it.

    \b
    Example:
      facegraph backup /mnt/backups
    """
    from facegraph.services.backup import take_backup

    with progress_bars() as progress, connect_up_or_down(progress) as deps:
        taken = take_backup(deps, path, actor=actor(), progress=progress)
    click.echo(f"Backed up {taken['faces']:,} faces. A restore also needs the ledger, {deps.ledger.path}.", err=True)
    echo_either(taken, taken["path"], as_json)


@main.command("backup-schedule")
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--cron", default="0 2 * * *", show_default=True, help="When to take one.")
@click.option("--timezone", default="UTC", show_default=True, help="The cron line's time zone.")
@click.option("--keep", default=7, show_default=True, help="How many to keep.")
@click.option("--off", is_flag=True, help="Remove the schedule. The backups stay.")
@json_option
def backup_schedule(folder: Path | None, cron: str, timezone: str, keep: int, off: bool, as_json: bool) -> None:
    """Have the sweeper back up into FOLDER by the clock. With no FOLDER, show the schedule and how it last went.

    It also keeps a current copy of the ledger there, which a restore needs.

    \b
    Example:
      facegraph backup-schedule /mnt/backups --cron "0 2 * * *" --keep 7
    """
    from facegraph.services import backup

    source = click.get_current_context().get_parameter_source
    if not folder and any(source(name) != source("folder") for name in ("cron", "timezone", "keep")):
        raise click.UsageError("Give the FOLDER too: a schedule is set as a whole.")
    if folder and off:
        raise click.UsageError("Give either a FOLDER or --off.")
    with connect() as deps:
        if folder:
            backup.set_schedule(deps, folder, cron, timezone, keep, actor=actor())
        elif off:
            backup.remove_schedule(deps, actor=actor())
        found = backup.get_schedule(deps)
    lines = [f"{name}: {value}" for name, value in (found or {}).items() if value is not None]
    echo_either(found, "\n".join(lines) or "No backups are scheduled.", as_json)
    if found and (others := backup.backups_of_other_stores(found)):
        say(
            f"The folder also has {len(others)} of another store's backups, such as {others[0].name}. The schedule "
            "never deletes those, and they may hold people who were erased since."
        )
