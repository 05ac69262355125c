"""The command for read-only Cypher."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.options import COLLECTION, FILE, json_option, pairs, together
from facegraph.cli.output import echo_json, echo_table, say
from facegraph.cli.root import main
from facegraph.values import Document

if TYPE_CHECKING:
    from facegraph.store.user_cypher.running import Table


def _parameters(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> Document:
    parameters = {}
    for name, value in pairs(context, parameter, given):
        try:
            parameters[name.removesuffix(":")] = json.loads(value) if name.endswith(":") else value
        except (ValueError, RecursionError) as error:
            raise click.BadParameter(f"{value!r} is not JSON. For text, write {name[:-1]}={value}.") from error
    return parameters


def _result_file(_context: click.Context, _parameter: click.Parameter, path: Path | None) -> Path | None:
    if path:
        from facegraph.services.cypher import check_result_file

        check_result_file(path)
    return path


result_options = together(
    click.option("-o", "--output", type=FILE, callback=_result_file, help="Write the rows to a .csv or a .parquet."),
    json_option,
)
values_option = click.option(
    "-p", "--parameter", "parameters", multiple=True, metavar="NAME=VALUE", callback=pairs, help="A parameter."
)


def echo_result(table: "Table", output: Path | None, as_json: bool) -> None:
    from facegraph.services.cypher import write_result

    if output:
        write_result(output, table)
        say(f"Wrote {len(table.rows):,} rows to {click.format_filename(output)}.")
    if as_json:
        echo_json({key: getattr(table, key) for key in ("columns", "rows", "truncated", "note", "warnings")})
    elif not output:
        rows = ([getattr(cell, "native", cell) for cell in row] for row in table.rows)
        echo_table([dict(zip(table.columns, row, strict=True)) for row in rows], table.columns)
    say(*filter(None, [table.note, *table.warnings]))


@main.command()
@click.argument("query")
@click.option(
    "-p",
    "--parameter",
    "parameters",
    multiple=True,
    metavar="NAME=TEXT",
    callback=_parameters,
    help="A value for $NAME. NAME:=JSON gives a number, a list or a map.",
)
@click.option(
    "-c", "--collection", type=COLLECTION, help="A value for $collection. The query still sees every collection."
)
@result_options
def cypher(query: str, collection: str | None, parameters: Document, output: Path | None, as_json: bool) -> None:
    """Run a Cypher query that only reads. With - for QUERY, it comes from stdin.

    \b
    Example:
      facegraph cypher 'MATCH (i:Identity {collection: $c}) WHERE i.size >= $n RETURN i.id' -p c=case-7 -p n:=10
    """
    from facegraph.services.cypher import run_query

    with connect() as deps:
        query = click.open_file("-", encoding="utf-8-sig").read() if query == "-" else query
        given = parameters if collection is None else {"collection": collection} | parameters
        echo_result(run_query(deps, query, given, actor=actor()), output, as_json)
