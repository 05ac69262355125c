"""Lists collections and changes their settings."""

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.options import (
    MethodFlags,
    collection_option,
    json_option,
    metadata_option,
    method_options,
    where_option,
)
from facegraph.cli.output import echo_items, echo_json
from facegraph.cli.root import main


@main.command()
@where_option
@json_option
def collections(where: dict[str, list[str]], as_json: bool) -> None:
    """List the collections.

    \b
    Example:
      facegraph collections
    """
    from facegraph.services.core import describe_collection, list_collections

    with connect() as deps:
        found = [describe_collection(collection) for collection in list_collections(deps, where)]
    echo_items(
        found,
        ["name", "faces", "identities", "dimension", "model", "method", "last_run", "closed_at", "legal_hold"],
        as_json,
    )


@main.command()
@collection_option
@method_options
@click.option("--stored-k", type=int, help="SIMILAR_TO edges per face, from the next run on. At first 10.")
@click.option("--approval-share", type=float, help="A scheduled run that would move more waits. At first 0.1.")
@click.option("--retention-days", type=float, help="Erase each face this long after it was added. 0 keeps all.")
@click.option("--pictures/--no-pictures", "keep_pictures", default=None, help="Keep crops and previews of new photos.")
@click.option("--keep-out-of-search/--let-into-search", default=None, help="Of searches across collections.")
@click.option("--require-reason/--no-require-reason", default=None, help="For a search across collections.")
@click.option("--suggest-links/--no-suggest-links", default=None, help="With others that have this on, after each run.")
@metadata_option
def configure(collection: str, choice: MethodFlags, **given: object) -> None:
    """Create a collection or change its settings, and print them.

    \b
    Example:
      facegraph configure -c case-7 --retention-days 365
    """
    from facegraph.services.core import describe_collection, put_collection

    changes = {name: value for name, value in (choice._asdict() | given).items() if value not in (None, {})}
    if changes.get("retention_days") == 0:
        changes["retention_days"] = None
    with connect() as deps:
        echo_json(describe_collection(put_collection(deps, collection, changes, actor=actor())[0]))
