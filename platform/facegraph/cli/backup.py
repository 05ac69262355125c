"""The commands that take and schedule backups."""

from contextlib import suppress

import click
from click.core import ParameterSource

from facegraph.cli.context import actor, connect, connect_up_or_down
from facegraph.cli.options import COLLECTION, json_option
from facegraph.cli.output import echo_either, say
from facegraph.cli.progress import progress_bars
from facegraph.cli.root import main
from facegraph.errors import FacegraphError
from facegraph.values import Document

recipient_option = click.option(
    "-r",
    "--recipient",
    "recipients",
    metavar="KEY",
    multiple=True,
    help="Encrypt to this age public key. Repeat for more.",
)


@main.command()
@click.argument("path")
@recipient_option
@click.option("-c", "--collection", type=COLLECTION, help="Only this one, with no key, token or audit event.")
@click.option("--remove", is_flag=True, help="Then remove that collection from the home. A restore brings it back.")
@json_option
def backup(path: str, recipients: tuple[str, ...], collection: str | None, remove: bool, as_json: bool) -> None:
    """Write the graph, the vault and the key to one file. In a folder or s3://BUCKET/PREFIX, it is named for the time.

    The stack may be up or down. Reads are served, and each collection's writes wait while it is copied.

    Only its owner can read the file, which is a ZIP. It appears whole or not at all, replaces no file, and cannot
    be written inside the home. If the process is killed it leaves a `.part` file, which you should delete.

    Its entries:

    `manifest.json`: the format, the time, each collection's settings and unfinished jobs, the tokens' hashes, the
    webhooks, the API's port, the backup schedule, and every other entry's checksum.

    `graph/UID.jsonl`: faces, identities, media, decisions, spot checks, bulk calls, runs, schedules and the change
    feed, with their relationships.

    `links.jsonl`: the links between collections.

    `vault/UID/`: vectors, neighbour lists, the search index, the review queue, pictures, and uploads that wait.

    `audit.jsonl`, `key`, `ledger`: the audit log, the key that opens it, and the ledger as it was.

    `SIMILAR_TO` is saved, and not rebuilt from the neighbour lists, because those lack the edges of live faces and of
    corrections.

    \b
    Example:
      facegraph backup /mnt/backups
      facegraph backup s3://archive/cases -c case-7 --remove --recipient "$(age-keygen -y key.txt)"
    """
    from facegraph.services.backup import put_away, take_backup

    if remove and not collection:
        raise click.UsageError("--remove is for one collection. Name it with -c.")
    with progress_bars() as progress, connect_up_or_down(progress) as deps:
        given: Document = {"recipients": recipients, "actor": actor(), "progress": progress}
        if remove and collection:
            taken = put_away(deps, collection, path, **given)
        else:
            taken = take_backup(deps, path, only=collection, **given)
    beside = "A copy of the ledger is kept beside it."
    ledger = beside if taken["ledger_beside"] else f"A restore also needs the ledger, {deps.ledger.path}."
    say(f"Backed up {taken['faces']:,} faces{', and removed them from the home' if remove else ''}. {ledger}")
    if not recipients:
        say(_unencrypted("The backup is", whole=not collection))
    echo_either(taken, taken["path"], as_json)


def _unencrypted(subject: str, whole: bool = True) -> str:
    held = "every face's vector and picture, names and notes" + (", and the store's secret key" if whole else "")
    return f"Warning: {subject} not encrypted. Whoever reads one gets {held}. --recipient encrypts."


@main.command("backup-schedule")
@click.argument("folder", required=False)
@recipient_option
@click.option("--cron", default="0 2 * * *", show_default=True, help="When to take one.")
@click.option("--timezone", default="UTC", show_default=True, help="The cron line's time zone.")
@click.option("--keep", default=7, show_default=True, help="How many to keep.")
@click.option("--off", is_flag=True, help="Remove the schedule. The backups stay.")
@json_option
def backup_schedule(
    folder: str | None, recipients: tuple[str, ...], cron: str, timezone: str, keep: int, off: bool, as_json: bool
) -> None:
    """Have the sweeper back up into FOLDER by the clock. With no FOLDER, show the schedule and how it last went.

    FOLDER may be s3://BUCKET/PREFIX. The sweeper also keeps a current copy of the ledger there, which a restore needs.

    The folder must exist on the sweeper's host; under compose, mount it into that service. One missed during an outage
    is taken at the next start, and one that fails is tried again within ten minutes. Once a new one is on disk, this
    store's scheduled backups beyond `--keep` are deleted, and no other file. A restored store counts as another, since
    the first may still be running, so `backup-schedule` names any older backups that you must delete yourself.

    \b
    Example:
      facegraph backup-schedule /mnt/backups --cron "0 2 * * *" --keep 7
    """
    from facegraph.services import backup

    source = click.get_current_context().get_parameter_source
    if not folder and any(
        source(name) is ParameterSource.COMMANDLINE for name in ("cron", "timezone", "keep", "recipients")
    ):
        raise click.UsageError("Give the FOLDER too: a schedule is set as a whole.")
    if folder and off:
        raise click.UsageError("Give either a FOLDER or --off.")
    with connect() as deps:
        if folder:
            backup.set_schedule(deps, folder, cron, timezone, keep, recipients=recipients, actor=actor())
        elif off:
            backup.remove_schedule(deps, actor=actor())
        found = backup.get_schedule(deps)
    lines = [f"{name}: {value}" for name, value in (found or {}).items() if value not in (None, [])]
    echo_either(found, "\n".join(lines) or "No backups are scheduled.", as_json)
    if found and not found["recipients"]:
        say(_unencrypted("These backups are"))
    with suppress(FacegraphError):  # the schedule's own error says if the place is out of reach
        if found and (others := [one["name"] for one in backup.list_backups(found) if not one["own"]]):
            say(
                f"The folder also has {len(others)} of another store's backups, such as {others[0]}. The schedule "
                "never deletes those, and they may hold people who were erased since."
            )


@main.command("ledger-copies")
@click.option("--stop", metavar="PLACE", help="No longer update the copy that a backup by hand left there.")
def ledger_copies(stop: str | None) -> None:
    """List the places in which a current copy of the ledger is kept.

    An erasure updates each copy, `scheduled-ID.ledger`, before it replies, unless that takes over five seconds. The
    sweeper does the rest within seconds. The copy has keyed hashes and times, and is not encrypted.

    \b
    Example:
      facegraph ledger-copies --stop /mnt/old-disk
    """
    from facegraph.services.erasure import list_copies, stop_copying

    with connect() as deps:
        if stop:
            stop_copying(deps, stop, actor=actor())
        click.echo("\n".join(list_copies(deps)) or "No copy of the ledger is kept.")
