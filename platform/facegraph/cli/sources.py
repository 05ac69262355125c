"""How a command reads the faces that it is given, from a file or a stored collection."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.options import COLLECTION, FILE, Decorator, InputFlags, input_options, together
from facegraph.cli.output import say
from facegraph.cli.progress import progress_bars
from facegraph.errors import InvalidInput

if TYPE_CHECKING:
    from facegraph.ingest.draft import Check
    from facegraph.ingest.faces import Faces
    from facegraph.services.offline.source import Source


stored_option = click.option("-c", "--collection", type=COLLECTION, help="A stored collection, in place of a file.")

source_options = together(
    click.argument("path", metavar="[INPUT]", type=FILE, required=False), stored_option, input_options
)


def truth_option(*, required: bool) -> Decorator:
    text = "True labels: one a line (-1 or empty for unknown), or a table with the columns id and label."
    return click.option("--truth", type=FILE, required=required, help=text)


def unlabelled_option(default: str = "count") -> Decorator:
    return click.option(
        "--unlabelled",
        type=click.Choice(["count", "ignore"]),
        default=default,
        show_default=True,
        help="Count a labelled face paired with an unlabelled one as a wrong pair, or leave unlabelled faces out.",
    )


def read_input(path: Path, reading: InputFlags, model: str | None, check: "Check | None" = None) -> "Faces":
    from facegraph.ingest.read import read_faces

    with progress_bars() as progress:
        faces = read_faces(path, **reading._asdict(), model=model, check=check, progress=progress)
    say_skipped(faces.skipped)
    return faces


def say_skipped(reasons: Sequence[str]) -> None:
    say(*(f"Skipped {reason}" for reason in reasons))


def require_one_source(path: Path | None, collection: str | None) -> None:
    if (path is None) == (collection is None):
        raise click.UsageError("Name either a file or, with -c, a stored collection.")


def load_source(path: Path | None, collection: str | None, reading: InputFlags, model: str | None = None) -> "Source":
    from facegraph.services.offline.source import Source, stored_source

    require_one_source(path, collection)
    if path is not None:
        faces = read_input(path, reading, model)
        say(*faces.notes)
        return Source(path.resolve().name, faces)
    if any(reading):
        raise click.UsageError("--ids, --dimension, --exclude and the like are for a file. Leave them out with -c.")

    with connect() as deps:
        return stored_source(deps, str(collection), actor=actor())


def refuse_overwriting(output: Path, *inputs: Path | None) -> None:
    for path in inputs:
        if path is not None and path.exists() and output.exists() and output.samefile(path):
            raise InvalidInput(f"{output} is also an input, and would be overwritten. Write to another file.")
