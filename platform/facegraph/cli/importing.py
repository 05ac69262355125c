"""`facegraph import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facegraph.cli.context import actor, collection_option, connect, echo_json, json_option
from facegraph.cli.options import model_option, together
from facegraph.cli.progress import progress_bars

if TYPE_CHECKING:
    from facegraph.ingest.faces import Faces
    from facegraph.services.deps import Deps

_SKIPPED_SHOWN = 50

reading_options = together(
    click.option("--ids", type=click.Path(path_type=Path), help="A file with an id for each row."),
    click.option("--dimension", type=int, help="The length of an embedding. A raw .bin file needs it."),
    click.option("--skip-invalid", is_flag=True, help="Import the good rows and report the others."),
    model_option,
)


def read_input(source: Path, **reading: Any) -> "Faces":
    from dataclasses import replace

    from facegraph.ingest.read import read_faces

    with progress_bars() as progress:
        faces = read_faces(source, progress=progress, **reading)
    for reason in faces.skipped[:_SKIPPED_SHOWN]:
        click.echo(f"Skipped {reason}", err=True)
    if len(faces.skipped) > _SKIPPED_SHOWN:
        click.echo(f"Skipped {len(faces.skipped) - _SKIPPED_SHOWN:,} more.", err=True)
    return replace(faces, model=faces.model or reading["model"])


def import_input(deps: "Deps", source: Path, collection: str, **reading: Any) -> dict[str, int]:
    """Gives how many faces were added, were unchanged, had been erased, and were invalid."""
    from facegraph.services.additions import import_faces

    faces = read_input(source, **reading)
    with progress_bars() as progress:
        added = import_faces(deps, collection, faces, actor=actor(), progress=progress)
    for note in added.notes:
        click.echo(note, err=True)
    return {**added.counts, "invalid": len(faces.skipped)}


def summary(counts: dict[str, int], collection: str) -> str:
    others = {"unchanged": "were there already", "erased": "were erased earlier", "invalid": "were invalid"}
    rest = "".join(f", {counts[key]:,} {words}" for key, words in others.items() if counts.get(key))
    return f"Added {counts['added']:,} faces to {collection}{rest}."


@click.command("import")
@click.argument("source", metavar="INPUT", type=click.Path(path_type=Path))
@collection_option
@reading_options
@click.option("--dry-run", is_flag=True, help="Say how INPUT is understood, and store nothing.")
@json_option
def import_(source: Path, collection: str, dry_run: bool, as_json: bool, **reading: Any) -> None:
    """Add the faces in a file of embeddings, a photo, a video or a folder to a collection.

    The collection is created if need be. The faces get their identities at the next run.

    \b
    Example:
      facegraph import faces.npy -c case-7
    """
    if dry_run:
        from facegraph.progress import silent
        from facegraph.services.intake import check_faces

        faces = read_input(source, **reading)
        check_faces(faces, silent)
        count, dimension = faces.embeddings.shape
        if as_json:
            echo_json({"faces": count, "dimension": dimension, "notes": faces.notes, "skipped": faces.skipped})
        else:
            click.echo("\n".join([*faces.notes, f"{count:,} faces of {dimension} values. Nothing was stored."]))
        return
    with connect() as deps:
        counts = import_input(deps, source, collection, **reading)
    if as_json:
        echo_json(counts)
    else:
        click.echo(summary(counts, collection))


COMMANDS = [import_]
