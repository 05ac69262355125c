"""Commands for the queries that analysts save."""

from pathlib import Path
from typing import TextIO

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.cookbook import echo_queries
from facegraph.cli.options import COLLECTION, json_option
from facegraph.cli.output import echo_either, echo_json, say
from facegraph.cli.query import echo_result, result_options, values_option
from facegraph.cli.root import main


@main.group()
def query() -> None:
    """Save Cypher with typed parameters for the team, and run it by name.

    \b
    Example:
      facegraph query save large large.cypher
    """


@query.command()
@click.argument("name")
@click.argument("file", type=click.File(encoding="utf-8-sig"))
@click.option("--description", default="", help="What it gives.")
@click.option("--replace", is_flag=True, help="Take the place of a query of that name.")
def save(name: str, file: TextIO, description: str, replace: bool) -> None:
    """Save the query in FILE, or with - from stdin.

    A comment declares each parameter, as in the cookbook: // $least (count = 10): The fewest faces.

    An optional one reads `// $start (time, optional)`. The types are text, integer, float, boolean, time
    (which arrives as a datetime), count (from 1), number (from 0), hour, latitude, longitude, key, media, identity and
    past identity.

    \b
    Example:
      facegraph query save large large.cypher --description 'People with many faces'
    """
    from facegraph.services.cookbook import save_query

    try:
        text = file.read()
    except UnicodeDecodeError as error:
        raise click.BadParameter("It is not UTF-8 text. Save it as that.", param_hint="FILE") from error
    with connect() as deps:
        saved = save_query(deps, name, text, description, replace=replace, actor=actor())
    say(*saved["warnings"])
    click.echo(f"Saved {saved['name']}.")


@query.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the saved queries.

    \b
    Example:
      facegraph query list
    """
    from facegraph.services.cookbook import MAX_SAVED, list_queries

    with connect() as deps:
        found = list_queries(deps, limit=MAX_SAVED).items
    if as_json:
        echo_json(found)
    else:
        echo_queries(found, "by")


@query.command()
@click.argument("name")
@json_option
def show(name: str, as_json: bool) -> None:
    """Print a saved query's Cypher.

    \b
    Example:
      facegraph query show large
    """
    from facegraph.services.cookbook import get_query

    with connect() as deps:
        found = get_query(deps, name)
    echo_either(found, found["query"].rstrip(), as_json)


@query.command()
@click.argument("name")
@click.option("-c", "--collection", type=COLLECTION, help="A value for $collection, and where names are looked up.")
@values_option
@result_options
def run(
    name: str, collection: str | None, parameters: list[tuple[str, str]], output: Path | None, as_json: bool
) -> None:
    """Run a saved query.

    \b
    Example:
      facegraph query run large -c case-7 -p least=20 -o large.csv
    """
    from facegraph.services.cookbook import run_saved

    with connect() as deps:
        echo_result(run_saved(deps, name, collection, dict(parameters), actor=actor()), output, as_json)


@query.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a saved query, for everyone.

    \b
    Example:
      facegraph query remove large
    """
    from facegraph.services.cookbook import delete_query

    with connect() as deps:
        delete_query(deps, name, actor=actor())
    click.echo(f"Removed {name}.")
