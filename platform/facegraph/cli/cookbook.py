"""The command for the ready-made queries."""

from dataclasses import asdict
from pathlib import Path

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.options import COLLECTION
from facegraph.cli.output import echo_json, echo_table
from facegraph.cli.query import echo_result, result_options, values_option
from facegraph.cli.root import main
from facegraph.values import Document


@main.command()
@click.argument("name", required=False)
@click.option("-c", "--collection", type=COLLECTION, help="The collection to run it on.")
@values_option
@click.option("--show", is_flag=True, help="Print its Cypher instead of running it.")
@result_options
def cookbook(
    name: str | None,
    collection: str | None,
    parameters: list[tuple[str, str]],
    show: bool,
    output: Path | None,
    as_json: bool,
) -> None:
    """Run a ready-made query by its name. With no name, list them.

    \b
    Example:
      facegraph cookbook
      facegraph cookbook seen-between -c case-7 -p start=2024-03-01 -p end=2024-04-01
    """
    from facegraph.services.cookbook import get_recipe, recipes, run_recipe

    if name is None and as_json:
        echo_json([asdict(recipe) for recipe in recipes()])
    elif name is None:
        echo_queries([asdict(recipe) for recipe in recipes()])
    elif show:
        click.echo(get_recipe(name).query, nl=False)
    elif collection is None:
        raise click.UsageError(f"Give the collection to run {get_recipe(name).name} on with -c, or --show to read it.")
    else:
        with connect() as deps:
            echo_result(run_recipe(deps, collection, name, dict(parameters), actor=actor()), output, as_json)


def echo_queries(queries: list[Document], *more: str) -> None:
    def row(query: Document) -> Document:
        names = [one["name"] if one["default"] is None else f"[{one['name']}]" for one in query["parameters"]]
        return query | {"parameters": " ".join(names), "gives": query["description"]}

    echo_table([row(query) for query in queries], ["name", "parameters", "gives", *more])
