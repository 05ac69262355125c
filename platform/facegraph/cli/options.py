"""Flags that several commands share."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from facegraph.cli.context import connect
from facegraph.errors import FacegraphError

if TYPE_CHECKING:
    from facegraph.clustering.options import Options

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


class MethodFlags(NamedTuple):
    """What `method_options` gives a command, as `choice`. A flag that was left out is None."""

    method: str | None
    threshold: float | None
    k: int | None
    settings: dict[str, str]
    model: str | None
    faiss_index: str | None

    @property
    def given(self) -> bool:
        """Whether any says how to cluster. The model only describes the faces."""
        return (self.method, self.threshold, self.k, self.faiss_index) != (None,) * 4 or bool(self.settings)

    def options(self) -> "Options":
        from facegraph.clustering.options import Options
        from facegraph.neighbours.faiss_strings import chosen_factory

        method = "auto" if self.method is None else self.method
        return Options(method, self.threshold, self.k, self.settings, self.model, chosen_factory(self.faiss_index))


class InputFlags(NamedTuple):
    """What `input_options` gives a command, as `reading`. They are named as read_faces takes them."""

    ids: Path | None = None
    dimension: int | None = None
    dtype: str | None = None
    skip_invalid: bool = False
    exclude: tuple[str, ...] = ()
    min_face: int | None = None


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


def together(*options: Decorator) -> Decorator:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _gather(name: str, kind: type[MethodFlags | InputFlags]) -> Decorator:
    """Hands a command several flags as the one argument `name`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathering(**given: Any) -> None:
            flags = kind(*(given.pop(field) for field in kind._fields))
            command(**given, **{name: flags})

        return gathering

    return decorate


def pairs(_context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]) -> list[tuple[str, str]]:
    """The callback of a repeated NAME=VALUE option."""
    for pair in given:
        if "=" not in pair:
            raise click.BadParameter(f"{pair!r} has no value. Write NAME=VALUE.")
    return [(name, value) for name, _, value in (pair.partition("=") for pair in given)]


def _wanted(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, list[str]]:
    wanted: dict[str, list[str]] = {}
    for key, value in pairs(context, parameter, given):
        wanted.setdefault(key, []).append(value)
    return wanted


def _metadata(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str | None]:
    return {key: value or None for key, value in pairs(context, parameter, given)}


where_option = click.option(
    "--where",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_wanted,
    help="Only those with this metadata. Repeat for more.",
)
metadata_option = click.option(
    "--meta", "metadata", multiple=True, metavar="KEY=VALUE", callback=_metadata, help="Set metadata. KEY= removes it."
)


def _settings(_context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    from facegraph.clustering.options import parse_settings

    return parse_settings(given)


model_option = click.option(
    "--model",
    help="The model that made the embeddings. sface, dlib or arcface helps where the faces are too few to decide.",
)

method_options = together(
    click.option("--method", help="Clustering method, from `facegraph methods`. auto needs no threshold."),
    click.option("--threshold", type=float, help="Least cosine similarity for an edge. Estimated if one is needed."),
    click.option("-k", "k", type=int, help="Neighbours per face. Each method has its own default."),
    click.option(
        "--set", "settings", multiple=True, metavar="NAME=VALUE", callback=_settings, help="A setting of the method."
    ),
    model_option,
    click.option(
        "--index",
        "faiss_index",
        metavar="FACTORY",
        help="Find neighbours with this faiss index, such as IVF4096,PQ32. none is facegraph's own search.",
    ),
    _gather("choice", MethodFlags),
)

exclude_option = click.option(
    "--exclude", multiple=True, metavar="GLOB", help="Pass over files and folders with this name or path. Repeat it."
)
min_face_option = click.option(
    "--min-face",
    type=int,
    metavar="PIXELS",
    help="Look for faces down to this width in photos and video. Smaller takes longer.",
)

input_options = together(
    click.option("--ids", type=FILE, help="A file with an id for each row of a bare array."),
    click.option("--dimension", type=int, help="The length that embeddings must have. A .bin file needs it."),
    click.option(
        "--dtype",
        type=click.Choice(["float16", "float32", "float64", "int8"]),
        help="The type of the numbers in a .bin file. Left out, they must look like float32.",
    ),
    click.option("--skip-invalid", is_flag=True, help="Leave out and report bad rows, instead of stopping."),
    exclude_option,
    min_face_option,
    _gather("reading", InputFlags),
)
