"""`facegraph import`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.following import say_if_unclustered
from facegraph.cli.options import (
    InputFlags,
    collection_option,
    input_options,
    json_option,
    model_option,
)
from facegraph.cli.output import echo_either, say
from facegraph.cli.progress import progress_bars
from facegraph.cli.root import main
from facegraph.cli.sources import read_input, say_skipped
from facegraph.progress import silent

if TYPE_CHECKING:
    from facegraph.ingest.faces import Faces
    from facegraph.services.core import Deps


def _read_for_import(source: Path, reading: InputFlags, model: str | None) -> "Faces":
    from facegraph.services.faces import check_face

    # The import checks every face too, but stops at the first bad one.
    faces = read_input(source, reading, model, check_face if reading.skip_invalid else None)
    return replace(faces, model=faces.model or model)


def import_input(deps: "Deps", source: Path, collection: str, reading: InputFlags, model: str | None) -> dict[str, int]:
    """Gives how many faces were added, were unchanged and had been erased, and how many rows or files were invalid.

    For photos and video it also gives how many `files` the input has, and how many of those were `analysed` now.
    """
    from facegraph.ingest.media import is_media
    from facegraph.ingest.read import check_media_source
    from facegraph.services.faces import import_faces
    from facegraph.services.media import import_media

    if is_media(source):
        check_media_source(source, reading.ids)
        with progress_bars() as progress:
            report = import_media(deps, collection, source, model=model, actor=actor(), progress=progress)
        say_skipped(report.skipped)
        counts, notes = report.counts, report.notes
    else:
        faces = _read_for_import(source, reading, model)
        with progress_bars() as progress:
            added = import_faces(deps, collection, faces, actor=actor(), progress=progress)
        counts, notes = {**added.counts, "invalid": len(faces.skipped)}, added.notes
    say(*notes)
    return counts


def summary(counts: dict[str, int], collection: str) -> str:
    others = {"unchanged": "there already", "erased": "erased earlier", "invalid": "invalid"}
    files = ""
    if "files" in counts:
        others["invalid"] = "unreadable"
        files = f" from {_counted(counts['files'], 'file')}"
    rest = [
        f"{_counted(count, 'face' if key != 'invalid' else 'file' if files else 'row')} "
        f"{'was' if count == 1 else 'were'} {words}"
        for key, words in others.items()
        if (count := counts.get(key))
    ]
    return "; ".join([f"Added {_counted(counts['added'], 'face')}{files} to {collection}", *rest]) + "."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@main.command("import")
@click.argument("source", metavar="INPUT", type=click.Path(path_type=Path))
@collection_option
@input_options
@model_option
@click.option("--dry-run", is_flag=True, help="Say how INPUT is understood, and store nothing.")
@json_option
def import_(
    source: Path, collection: str, reading: InputFlags, model: str | None, dry_run: bool, as_json: bool
) -> None:
    """Add the faces in a file of embeddings, a photo, a video or a folder to a collection.

    The collection is created if need be. The faces get their identities at the next run. An import of photos
    that was interrupted goes on when the command is given again.

    \b
    Example:
      facegraph import faces.npy -c case-7
      facegraph import holiday/ -c case-8
    """
    if dry_run:
        from facegraph.services.faces import check_faces

        faces = _read_for_import(source, reading, model)
        check_faces(faces, silent)
        count, dimension = faces.embeddings.shape
        found = {"faces": count, "dimension": dimension, "notes": faces.notes, "skipped": faces.skipped}
        echo_either(found, "\n".join([*faces.notes, "Nothing was stored."]), as_json)
        return
    from facegraph.services.core import list_collections

    with connect() as deps:
        others = [one.name for one in list_collections(deps)]
        counts = import_input(deps, source, collection, reading, model)
        echo_either(counts, summary(counts, collection), as_json)
        if collection not in others:
            say(f"{collection} is a new collection.")
        say_if_unclustered(deps, collection)
