"""Flags that several commands share."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click

from facegraph.cli.context import connect
from facegraph.errors import FacegraphError

Command = TypeVar("Command", bound=Callable[..., Any])


class _StoredName(click.types.StringParamType):
    """A collection's name as it is stored, however its accents were typed."""

    def convert(self, value: str, *_: object, **__: object) -> str:
        if not value.isascii():
            from facegraph.services.core import collection_meant

            # With the stack down, the command says so itself, or starts Neo4j and goes by the name as typed.
            with suppress(FacegraphError), connect() as deps:
                return collection_meant(deps, value)
        return value


COLLECTION = _StoredName()
FILE = click.Path(path_type=Path)
collection_option = click.option("-c", "--collection", type=COLLECTION, required=True, help="The collection's name.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def pairs(_context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]) -> list[tuple[str, str]]:
    """The callback of a repeated NAME=VALUE option."""
    for pair in given:
        if "=" not in pair:
            raise click.BadParameter(f"{pair!r} has no value. Write NAME=VALUE.")
    return [(name, value) for name, _, value in (pair.partition("=") for pair in given)]


def _settings(_context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    from facegraph.clustering.options import parse_settings

    return parse_settings(given)


model_option = click.option(
    "--model", help="The model that made the embeddings. dlib or arcface helps where the faces are too few to decide."
)

method_options = together(
    click.option("--method", help="Clustering method, from `facegraph methods`. auto needs no threshold."),
    click.option("--threshold", type=float, help="Least cosine similarity for an edge. Estimated if one is needed."),
    click.option("-k", "k", type=int, help="Neighbours per face. Each method has its own default."),
    click.option(
        "--set", "settings", multiple=True, metavar="NAME=VALUE", callback=_settings, help="A setting of the method."
    ),
    model_option,
)
"""Gives a command `method`, `threshold`, `k` and `model`, each None if left out, and the dict `settings`."""

input_options = together(
    click.option("--ids", type=FILE, help="A file with an id for each row of a bare array."),
    click.option("--dimension", type=int, help="The length that embeddings must have. A .bin file needs it."),
    click.option(
        "--dtype",
        type=click.Choice(["float16", "float32", "float64", "int8"]),
        help="The type of the numbers in a .bin file. Left out, they must look like float32.",
    ),
    click.option("--skip-invalid", is_flag=True, help="Leave out and report bad rows, instead of stopping."),
)
"""Gives a command `ids`, `dimension`, `dtype` and `skip_invalid`, as read_faces takes them."""


def unlabelled_option(default: str = "count") -> Callable[[Command], Command]:
    return click.option(
        "--unlabelled",
        type=click.Choice(["count", "ignore"]),
        default=default,
        show_default=True,
        help="Count a labelled face paired with an unlabelled one as a wrong pair, or leave unlabelled faces out.",
    )
