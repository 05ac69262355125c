"""The command that verifies and restores a backup."""

import shlex
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facegraph.cli.context import actor, connect_to_importer, connect_up_or_down
from facegraph.cli.options import json_option
from facegraph.cli.output import echo_either, say
from facegraph.cli.progress import progress_bars
from facegraph.cli.root import main
from facegraph.values import Document

if TYPE_CHECKING:
    from facegraph.services.backup import Backup


@main.command()
@click.argument("path", metavar="BACKUP")
@click.option(
    "-i",
    "--identity",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The age private key that opens it.",
)
@click.option("--ledger", help="The latest ledger of the store that was backed up, if no copy lies beside the backup.")
@click.option("--no-ledger", is_flag=True, help="Accept that whatever was erased or revoked since the backup returns.")
@click.option("-c", "--collection", help="Restore only this one, into a home that may be in use.")
@click.option("--as", "new_name", metavar="NAME", help="Restore one collection under this name.")
@click.option("--replace", is_flag=True, help="First set this home's own graph and vault aside, beside themselves.")
@click.option("--dry-run", is_flag=True, help="Only verify the backup and any ledger, and say what they hold.")
@json_option
def restore(
    path: str,
    identity: Path | None,
    ledger: str | None,
    no_ledger: bool,
    collection: str | None,
    new_name: str | None,
    replace: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Restore a store into an empty home, or one collection into any, less what the ledger has erased since.

    BACKUP is a file, or s3://BUCKET/FILE. The stack may be up or down, but --replace needs it down. With
    FACEGRAPH_NEO4J_URI set, the graph goes into that Neo4j.

    A backup that is cut short, or has a changed byte or a missing entry, is refused as damaged, and nothing is changed.
    One of format 1 does not list its entries, so the loss of a picture, a waiting upload or a run's whole bundle of
    arrays does not show in it.

    A ledger keeps away what was erased or revoked, as far as that file goes. One that is another store's, lacks entries
    that the backup has, or ends within a line is refused. If a later ledger turns up before anything more was erased,
    run `facegraph down`, copy it over the home's, and run `facegraph up`.

    One collection comes back into a home that is in use, with its ids, names, decisions, history and schedules, and
    stays hidden until it is whole. -c NAME takes one out of a whole backup. A backup of one collection has no key,
    token, audit event or link to another collection, though it has the ledger's hashes. Beside its original, a copy's
    runs get new ids.

    \b
    Example:
      facegraph restore backup.zip --dry-run
      facegraph restore case-7.zip.age --identity key.txt --as case-7-appeal
      FACEGRAPH_HOME=~/restored facegraph restore backup.zip --ledger /mnt/keys/ledger
    """
    from facegraph.home import Home
    from facegraph.services import backup as backups
    from facegraph.settings import load_settings

    home = Home(load_settings())
    if ledger and no_ledger:
        raise click.UsageError("Give either --ledger FILE or --no-ledger.")
    with ExitStack() as files:
        with progress_bars() as progress:
            progress("verify the backup", 0, 1)
            backup = files.enter_context(backups.opened(_one_backup(path), identity, home.path))
        one = bool(collection or new_name or backup.manifest.get("only"))
        if one and replace:
            raise click.UsageError("--replace is for a whole store. For one collection, give --as NAME.")
        if one:
            backups.chosen_collection(backup, collection)
        if not (ledger or no_ledger):
            ledger = backups.find_ledger(backup, home.ledger if one else None)
        if not (ledger or no_ledger or dry_run):
            raise click.UsageError(
                "No copy of its ledger lies beside the backup. Give either --ledger FILE, so that erased people and "
                "revoked tokens stay away, or --no-ledger. The ledger is the file `ledger` in the old home, unless "
                "FACEGRAPH_LEDGER named another."
            )
        found = backups.inspect_backup(backup, ledger)
        remarks = [_how_current(found)] if ledger else []
        if dry_run:
            result = (
                f"The backup is whole, with {found['faces']:,} faces as of {found['taken_at']}. Nothing was changed."
            )
        elif one:
            found |= _restore_one(backup, collection, new_name, ledger)
            result = f"{_restored(found)} They are in {found['collection']!r}."
        else:
            found |= _restore_all(backup, found["faces"], ledger, replace)
            result = f"{_restored(found)} Tokens revoked since: {found['revoked_since']:,}."
            remarks += _next_steps(found, home.ledger)
    echo_either(found, result, as_json)
    say(*remarks)


def _one_backup(path: str) -> str:
    from facegraph.store.places import is_place, place_at

    if not is_place(path):
        return path
    found = [file for file in place_at(path).files() if file.name.endswith((".zip", ".age"))]
    newest = max(found, key=lambda file: file.modified, default=None)
    hint = f"The newest is {place_at(path).address(newest.name)}" if newest else "It has none."
    raise click.UsageError(f"{path} is a folder. Name one backup. {hint}")


def _restore_one(backup: "Backup", name: str | None, new_name: str | None, ledger: str | None) -> Document:
    from facegraph.services.backup import restore_collection
    from facegraph.services.startup import prepare_store

    with progress_bars() as progress, connect_up_or_down(progress, empty=True) as deps:
        prepare_store(deps)
        deps.home.remember()
        names: Document = {"name": name, "new_name": new_name}
        return restore_collection(deps, backup, **names, ledger=ledger, actor=actor(), progress=progress)


def _restore_all(backup: "Backup", faces: int, ledger: str | None, replace: bool) -> Document:
    from facegraph.services.backup import restore_backup
    from facegraph.settings import load_settings
    from facegraph.stack.alone import set_aside
    from facegraph.stack.importer import why_not_bulk

    for folder in set_aside(load_settings()) if replace else ():
        say(f"Set aside as {folder}. No erasure reaches it, so delete it once the restore is checked.")
    reason = why_not_bulk(load_settings(), faces)
    say(f"Loading over Bolt, as {reason}." if reason else "Loading with Neo4j's bulk importer.")
    with progress_bars() as progress, ExitStack() as opened:
        if reason:
            deps, importer = opened.enter_context(connect_up_or_down(progress, empty=True)), None
        else:
            deps, importer = opened.enter_context(connect_to_importer(progress))
        done = restore_backup(deps, backup, ledger=ledger, actor=actor(), progress=progress, importer=importer)
        deps.home.remember()
    return done | {"bulk": not reason}


def _restored(found: Document) -> str:
    return f"Restored {found['faces']:,} faces as of {found['taken_at']}, less {found['erased_since']:,} erased since."


def _how_current(found: Document) -> str:
    """No program can tell an old copy of a ledger from one of a store in which nothing more was erased."""
    ledger = f"The ledger {found['ledger']}"
    if not found["ledger_since"]:
        return f"{ledger} has nothing newer than the backup. If anything was erased or revoked since, it comes back."
    return (
        f"{ledger} has {found['ledger_since']:,} entries newer than the backup, the last of "
        f"{found['ledger_last_at'] or 'an unknown time'}. Anything erased or revoked later comes back."
    )


def _next_steps(found: Document, live: Path) -> Iterator[str]:
    if paused := found.get("paused_webhooks"):
        yield f"Webhooks paused: {paused}. `facegraph webhook change ID --resume` lets one go on."
    yield "Faces, names, corrections and tokens that came after the backup are gone."
    if (given := found["ledger"]) and Path(given).resolve() != live.resolve():
        yield f"From now on erasures go into {live}, and not into {given}. FACEGRAPH_LEDGER chooses the place."
    if rule := found["schedule"]:
        flags = [f"--{name}={rule[name]}" for name in ("cron", "timezone", "keep")]
        flags += [f"--recipient={key}" for key in rule.get("recipients", ())]
        again = shlex.join(["facegraph", "backup-schedule", rule["folder"], *flags])
        yield f"No backups are scheduled, in case this is a drill. Once the stack is up: {again}"
    yield "If the stack is not up, run `facegraph up`."
