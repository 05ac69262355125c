"""Commands that do many things at once. Their files are the bodies of the REST routes."""

from pathlib import Path

import click

from facegraph.cli.context import actor, connect, every
from facegraph.cli.options import FILE, collection_option, json_option
from facegraph.cli.output import echo_either, erased_text, say
from facegraph.cli.root import main
from facegraph.values import Document


@main.group()
def bulk() -> None:
    """Make many decisions, names or erasures as one step.

    \b
    Example:
      facegraph bulk apply corrections.json -c case-7
    """


@bulk.command()
@click.argument("file", type=FILE)
@collection_option
@json_option
def apply(file: Path, collection: str, as_json: bool) -> None:
    """Carry out the decisions and edits in FILE. Prints the id that undoes them all.

    \b
    FILE is JSON, such as:
      {"items": [{"decision": {"kind": "same", "faces": ["lfw:7", "lfw:12"]}},
                 {"identity": {"id": "p6c1e0d9b44a7f235", "name": "Subject A"}}]}

    \b
    Example:
      facegraph bulk apply corrections.json -c case-7
    """
    from facegraph.api.bulk import Corrections
    from facegraph.api.inputs import load_file
    from facegraph.services.bulk import correct_in_bulk

    body = load_file(file, Corrections())
    with connect() as deps:
        done = correct_in_bulk(deps, collection, **body, actor=actor())
    _report(done, done["id"], as_json)


@bulk.command()
@click.argument("bulk_id", metavar="ID")
@collection_option
def undo(bulk_id: str, collection: str) -> None:
    """Take back all that one `bulk apply` did.

    \b
    Example:
      facegraph bulk undo b52e8a1f0c3d7e946 -c case-7
    """
    from facegraph.services.bulk import undo_bulk

    with connect() as deps:
        undone = undo_bulk(deps, collection, bulk_id, actor=actor())
    click.echo(f"{bulk_id} is undone.")
    say(*(f"Item {index} set something that has changed since, and that stays." for index in undone.get("kept", ())))


@bulk.command()
@click.argument("file", type=FILE)
@collection_option
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@json_option
def erase(file: Path, collection: str, yes: bool, as_json: bool) -> None:
    """Erase all that FILE lists. No rollback or restore brings it back.

    \b
    FILE is JSON, such as:
      {"items": [{"face": "lfw:7"}, {"identity": "p6c1e0d9b44a7f235"}, {"media": "cam1/a.jpg"}]}

    \b
    Example:
      facegraph bulk erase erasures.json -c case-7
    """
    from facegraph.api.bulk import Erasures
    from facegraph.api.inputs import load_file
    from facegraph.services.bulk import erase_in_bulk

    body = load_file(file, Erasures())
    if not yes:
        click.confirm(f"Erase these {len(body['items']):,} items for good?", abort=True, err=True)
    with connect() as deps:
        done = erase_in_bulk(deps, collection, visible=every, **body, actor=actor())
    _report(done, erased_text(done["erased"]), as_json)


def _report(done: Document, text: str, as_json: bool) -> None:
    echo_either(done, text, as_json)
    say(*(f"Item {index}: {item['error']['detail']}" for index, item in enumerate(done["items"]) if "error" in item))
    if done["refused"]:
        raise click.ClickException(f"{done['done']:,} items were done, and {done['refused']:,} refused.")
