"""The command that verifies and restores a backup."""

import shlex
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import click

from facegraph.cli.context import actor, connect_to_importer, connect_up_or_down
from facegraph.cli.options import json_option
from facegraph.cli.output import echo_either, say
from facegraph.cli.progress import progress_bars
from facegraph.cli.root import main
from facegraph.values import Document


@main.command()
@click.argument("path", metavar="BACKUP", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--ledger",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The latest ledger of the store that was backed up.",
)
@click.option("--no-ledger", is_flag=True, help="Accept that whatever was erased or revoked since the backup returns.")
@click.option("--replace", is_flag=True, help="First set this home's own graph and vault aside, beside themselves.")
@click.option("--dry-run", is_flag=True, help="Only verify the backup and any ledger, and say what they hold.")
@json_option
def restore(path: Path, ledger: Path | None, no_ledger: bool, replace: bool, dry_run: bool, as_json: bool) -> None:
    """Restore a backup into an empty home, less what the ledger has erased or revoked since.

    The stack may be up or down, but --replace needs it down. With FACEGRAPH_NEO4J_URI set, the graph goes into that
    Neo4j.

    \b
    Example:
      facegraph restore backup.zip --dry-run
      FACEGRAPH_HOME=~/restored facegraph restore backup.zip --ledger /mnt/keys/ledger
    """
    from facegraph.services.backup import inspect_backup, restore_backup
    from facegraph.settings import load_settings
    from facegraph.stack.alone import set_aside
    from facegraph.stack.importer import why_not_bulk

    if path.is_dir():
        raise click.UsageError(f"{path} is a folder. Name one backup.{_newest(path, '*.zip', 'backup')}")
    if (ledger and no_ledger) or not (ledger or no_ledger or dry_run):
        raise click.UsageError(
            "Give either --ledger FILE, so that erased people and revoked tokens stay away, or --no-ledger. "
            "The ledger is the file `ledger` in the old home, unless FACEGRAPH_LEDGER named another."
            + _newest(path.parent, "*.ledger", "copy of a ledger beside the backup")
        )
    with progress_bars() as progress:
        progress("verify the backup", 0, 1)
        found = inspect_backup(path, ledger)
    remarks = [_how_current(found)] if ledger else []
    if dry_run:
        result = f"The backup is whole, with {found['faces']:,} faces as of {found['taken_at']}. Nothing was changed."
    else:
        for folder in set_aside(load_settings()) if replace else ():
            say(f"Set aside as {folder}. No erasure reaches it, so delete it once the restore is checked.")
        reason = why_not_bulk(load_settings(), found["faces"])
        say(f"Loading over Bolt, as {reason}." if reason else "Loading with Neo4j's bulk importer.")
        with progress_bars() as progress, ExitStack() as opened:
            if reason:
                deps, importer = opened.enter_context(connect_up_or_down(progress, empty=True)), None
            else:
                deps, importer = opened.enter_context(connect_to_importer(progress))
            found |= restore_backup(deps, path, ledger=ledger, actor=actor(), progress=progress, importer=importer)
            found["bulk"] = not reason
            deps.home.remember()
        result = (
            f"Restored {found['faces']:,} faces as of {found['taken_at']}, less {found['erased_since']:,} erased "
            f"since. Tokens revoked since: {found['revoked_since']:,}."
        )
        if paused := found.get("paused_webhooks"):
            remarks.append(f"Webhooks paused: {paused}. `facegraph webhook change ID --resume` lets one go on.")
        remarks += _next_steps(found, ledger, deps.ledger.path)
    echo_either(found, result, as_json)
    say(*remarks)


def _newest(folder: Path, pattern: str, what: str) -> str:
    newest = max(folder.glob(pattern), key=lambda path: path.stat().st_mtime, default=None)
    return f" The newest {what} is {newest}." if newest else ""


def _how_current(found: Document) -> str:
    """No program can tell an old copy of a ledger from one of a store in which nothing more was erased."""
    if not found["ledger_since"]:
        return "The ledger has nothing newer than the backup. If anything was erased or revoked since, it comes back."
    return (
        f"The ledger has {found['ledger_since']:,} entries newer than the backup, the last of "
        f"{found['ledger_last_at'] or 'an unknown time'}. Anything erased or revoked later comes back."
    )


def _next_steps(found: Document, given: Path | None, live: Path) -> Iterator[str]:
    yield "Faces, names, corrections and tokens that came after the backup are gone."
    if given and not given.samefile(live):
        yield f"From now on erasures go into {live}, and not into {given}. FACEGRAPH_LEDGER chooses the place."
    if rule := found["schedule"]:
        flags = [f"--{name}={rule[name]}" for name in ("cron", "timezone", "keep")]
        again = shlex.join(["facegraph", "backup-schedule", rule["folder"], *flags])
        yield f"No backups are scheduled, in case this is a drill. Once the stack is up: {again}"
    yield "If the stack is not up, run `facegraph up`."
