"""Commands for schedules."""

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.options import collection_option, json_option, together
from facegraph.cli.output import echo_items, echo_json
from facegraph.cli.root import main
from facegraph.limits import MAX_SCHEDULES

_COLUMNS = ["id", "cron", "timezone", "after_faces", "full", "enabled", "due_at", "last_at", "last_run", "last_reason"]

_rule_options = together(
    click.option("--cron", help="A cron line in quotes, such as '0 3 * * *', or @daily."),
    click.option("--timezone", help="The cron line's time zone, such as Europe/Paris. A new schedule has UTC."),
    click.option("--after-faces", type=int, help="Run once this many faces are new."),
    click.option("--full/--no-full", default=None, help="Have its runs do every face, and not only what changed."),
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
@json_option
def add(collection: str, as_json: bool, **fields: object) -> None:
    """Create a schedule and print its id.

    \b
    Example:
      facegraph schedule add -c case-7 --after-faces 5000
    """
    from facegraph.services.schedules import create_schedule

    with connect() as deps:
        created = create_schedule(deps, collection, fields, actor=actor())
    if as_json:
        echo_json(created)
        return
    click.echo(created["id"])
    if created["due_at"]:
        click.echo(f"It is first due at {created['due_at'].isoformat()}.", err=True)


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
        echo_items(list_schedules(deps, collection, limit=MAX_SCHEDULES).items, _COLUMNS, as_json)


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
