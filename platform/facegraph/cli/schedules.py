"""Commands for schedules."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.options import collection_option, exclude_option, json_option, min_face_option, together
from facegraph.cli.output import echo_items, echo_json
from facegraph.cli.root import main
from facegraph.limits import MAX_SCHEDULES

if TYPE_CHECKING:
    from facegraph.store.jobs import Watch

_COLUMNS = [
    "id",
    "cron",
    "timezone",
    "after_faces",
    "full",
    "network",
    "enabled",
    "due_at",
    "last_at",
    "last_run",
    "last_reason",
]

_rule_options = together(
    click.option("--cron", help="A cron line in quotes, such as '0 3 * * *', or @daily."),
    click.option("--timezone", help="The cron line's time zone, such as Europe/Paris. A new schedule has UTC."),
    click.option("--after-faces", type=int, help="Run once this many faces are new."),
    click.option("--full/--no-full", default=None, help="Have its runs do every face, and not only what changed."),
    click.option("--network/--no-network", default=None, help="Also build the network of people, after the run."),
)


@main.group()
def schedule() -> None:
    """Re-cluster a collection by the clock, or after new faces.

    \b
    Example:
      facegraph schedule add -c case-7 --cron '0 3 * * *' --timezone Europe/Paris
    """


@schedule.command()
@collection_option
@_rule_options
@click.option(
    "--sync",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Import this folder again before each run. The workers must find it at the same path.",
)
@exclude_option
@min_face_option
@click.option("--names-from", type=click.Choice(["folders", "xmp"]), help="Where each sync finds people's names.")
@json_option
def add(collection: str, as_json: bool, folder: Path | None, **fields: Any) -> None:
    """Create a schedule and print its id.

    --cron has minute, hour, day of month, month and day of week, with an optional first field for seconds. `@hourly`,
    `@daily`, `@weekly`, `@monthly` and `@yearly` work too. --timezone is an IANA name. When the clocks change, a
    nightly time that is skipped fires right after the gap, and one that comes twice fires once. A line that is not
    valid, or that names a date that never comes, is refused.

    --after-faces counts the faces added, by import or live, since the last run that published or since the schedule
    last fired, whichever is later.

    With --sync: missing files are marked, and never erased: a share that is not mounted looks the same. Use `import
    --erase-missing` for that. If the folder is not there or is empty, `last_outcome` is `failed` and `last_reason` says
    why. The run is still asked for. While the last sync has not finished, a time is skipped. To change the folder,
    remove the schedule and add another.

    \b
    Example:
      facegraph schedule add -c case-7 --after-faces 5000
      facegraph schedule add -c case-8 --cron @daily --sync holiday/
    """
    from facegraph.services.media import prepare_collection
    from facegraph.services.schedules import create_schedule

    sync = _watch(folder, *(fields.pop(flag) for flag in ("exclude", "min_face", "names_from")))
    with connect() as deps:
        if sync:  # so that a missing model is found out now, and not at night
            prepare_collection(deps, collection, None, actor=actor(), min_face=sync.min_face)
        created = create_schedule(deps, collection, fields, actor=actor(), sync=sync)
    if as_json:
        echo_json(created)
        return
    click.echo(created["id"])
    if created["due_at"]:
        click.echo(f"It is first due at {created['due_at'].isoformat()}.", err=True)


def _watch(folder: Path | None, exclude: tuple[str, ...], min_face: int | None, names: str | None) -> "Watch | None":
    from facegraph.ingest.media.files import path_text
    from facegraph.store.jobs import Watch

    if not folder and (exclude or min_face or names):
        raise click.UsageError("--exclude, --min-face and --names-from are for --sync. Name a folder with it.")
    return Watch(path_text(folder.resolve()), list(exclude), min_face, names) if folder else None


@schedule.command("list")
@collection_option
@json_option
def list_(collection: str, as_json: bool) -> None:
    """List a collection's schedules, with what each did last.

    \b
    Example:
      facegraph schedule list -c case-7
    """
    from facegraph.services.schedules import list_schedules

    with connect() as deps:
        found = list_schedules(deps, collection, limit=MAX_SCHEDULES).items
    columns = _COLUMNS + ["folder"] * any(one["sync"] for one in found)
    echo_items(found, columns, as_json, lambda one: one | (one["sync"] or {}))


@schedule.command()
@click.argument("schedule_id", metavar="ID")
@collection_option
@_rule_options
@click.option(
    "--resume/--pause", "enabled", default=None, help="A paused schedule makes up for nothing that it missed."
)
@click.option("--clear", type=click.Choice(["cron", "after-faces"]), help="Drop one of its two triggers.")
@json_option
def change(schedule_id: str, collection: str, clear: str | None, as_json: bool, **given: object) -> None:
    """Change, pause or resume a schedule.

    \b
    Example:
      facegraph schedule change 3f9a1c0b7d2e -c case-7 --pause
    """
    from facegraph.services.schedules import change_schedule

    cleared = {clear.replace("-", "_"): None} if clear else {}
    fields = cleared | {key: value for key, value in given.items() if value is not None}
    with connect() as deps:
        changed = change_schedule(deps, collection, schedule_id, fields, actor=actor())
    echo_items([changed], _COLUMNS, as_json)


@schedule.command()
@click.argument("schedule_id", metavar="ID")
@collection_option
def remove(schedule_id: str, collection: str) -> None:
    """Remove a schedule. A run that it has already asked for goes on.

    \b
    Example:
      facegraph schedule remove 3f9a1c0b7d2e -c case-7
    """
    from facegraph.services.schedules import remove_schedule

    with connect() as deps:
        remove_schedule(deps, collection, schedule_id, actor=actor())
    click.echo(f"Removed {schedule_id}.")
