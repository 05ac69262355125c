"""The commands that take, schedule and restore backups."""

from pathlib import Path

import click

from facegraph.cli.context import actor, connect, connect_up_or_down
from facegraph.cli.options import json_option
from facegraph.cli.output import echo_json
from facegraph.cli.progress import progress_bars

_EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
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
    from facegraph.services.backup.taking import take_backup

    with progress_bars() as progress, connect_up_or_down(progress) as deps:
        taken = take_backup(deps, path, actor=actor(), progress=progress)
    click.echo(f"Backed up {taken['faces']:,} faces. A restore also needs the ledger, {deps.ledger.path}.", err=True)
    if as_json:
        echo_json(taken)
    else:
        click.echo(taken["path"])


@click.command("backup-schedule")
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--cron", default="0 2 * * *", show_default=True, help="When to take one.")
@click.option("--timezone", default="UTC", show_default=True, help="The cron line's time zone.")
@click.option("--keep", default=7, show_default=True, help="How many to keep.")
@click.option("--off", is_flag=True, help="Remove the schedule. The backups stay.")
@json_option
def backup_schedule(folder: Path | None, cron: str, timezone: str, keep: int, off: bool, as_json: bool) -> None:
    """Have the sweeper back up into FOLDER by the clock. With no FOLDER, show the schedule and how it last went.

    \b
    Example:
      facegraph backup-schedule /mnt/backups --cron "0 2 * * *" --keep 7
    """
    from facegraph.services.backup import schedule

    source = click.get_current_context().get_parameter_source
    if not folder and any(source(name) != source("folder") for name in ("cron", "timezone", "keep")):
        raise click.UsageError("Give the FOLDER too: a schedule is set as a whole.")
    if folder and off:
        raise click.UsageError("Give either a FOLDER or --off.")
    with connect() as deps:
        if folder:
            schedule.set_schedule(deps, folder, cron, timezone, keep, actor=actor())
        elif off:
            schedule.remove_schedule(deps, actor=actor())
        found = schedule.get_schedule(deps)
    if as_json:
        echo_json(found)
    else:
        lines = [f"{name}: {value}" for name, value in (found or {}).items() if value is not None]
        click.echo("\n".join(lines) or "No backups are scheduled.")


@click.command()
@click.argument("path", metavar="BACKUP", type=_EXISTING_FILE)
@click.option("--ledger", type=_EXISTING_FILE, help="The latest ledger of the store that was backed up.")
@click.option("--no-ledger", is_flag=True, help="Accept that whatever was erased or revoked since the backup returns.")
@json_option
def restore(path: Path, ledger: Path | None, no_ledger: bool, as_json: bool) -> None:
    """Restore a backup into an empty home, less what the ledger has erased or revoked since.

    The stack may be up or down. With FACEGRAPH_NEO4J_URI set, the graph goes into that Neo4j.

    \b
    Example:
      FACEGRAPH_HOME=~/restored facegraph restore backup.zip --ledger /mnt/keys/ledger
    """
    from facegraph.services.backup.restoring import restore_backup

    if (ledger is not None) == no_ledger:
        raise click.UsageError(
            "Give either --ledger FILE, so that erased people and revoked tokens stay away, or --no-ledger. "
            "The ledger is the file `ledger` in the old home, unless FACEGRAPH_LEDGER named another."
        )
    with progress_bars() as progress, connect_up_or_down(progress, empty=True) as deps:
        done = restore_backup(deps, path, ledger=ledger, actor=actor(), progress=progress)
        deps.home.remember()
    if as_json:
        echo_json(done)
    else:
        click.echo(
            f"Restored {done['faces']:,} faces as of {done['taken_at']}, less {done['erased_since']:,} erased since."
        )
    click.echo("If the stack is not up, run `facegraph up`.", err=True)


COMMANDS = [backup, backup_schedule, restore]
