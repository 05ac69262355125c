"""`facegraph import`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facegraph.cli.context import actor, connect, connect_to_importer
from facegraph.cli.following import await_run, request, run_summary, say_if_unclustered
from facegraph.cli.options import (
    InputFlags,
    MethodFlags,
    collection_option,
    input_options,
    json_option,
    method_options,
)
from facegraph.cli.output import echo_either, say
from facegraph.cli.progress import progress_bars
from facegraph.cli.root import main
from facegraph.cli.sources import read_input, say_skipped
from facegraph.progress import silent
from facegraph.values import Document

if TYPE_CHECKING:
    from facegraph.ingest.faces import Faces
    from facegraph.services.core import Deps
    from facegraph.services.faces import Added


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
    from facegraph.services.media import import_media

    if is_media(source):
        check_media_source(source, reading.ids)
        with progress_bars() as progress:
            report = import_media(deps, collection, source, model=model, actor=actor(), progress=progress)
        say_skipped(report.skipped)
        say(*report.notes)
        return report.counts
    return _import_faces(deps, collection, _read_for_import(source, reading, model))


def _import_faces(deps: "Deps", collection: str, faces: "Faces") -> dict[str, int]:
    from facegraph.services.faces import import_faces

    with progress_bars() as progress:
        added = import_faces(deps, collection, faces, actor=actor(), progress=progress)
    return _counts(faces, added)


def _counts(faces: "Faces", added: "Added") -> dict[str, int]:
    say(*added.notes)
    return {**added.counts, "invalid": len(faces.skipped)}


def _import_and_run(
    source: Path, collection: str, reading: InputFlags, choice: MethodFlags, settings: Document
) -> tuple[dict[str, int], Document, bool]:
    """The counts of the import, the run, and whether the bulk importer wrote them."""
    from facegraph.ingest.media import is_media
    from facegraph.services.loading import NotForBulk
    from facegraph.settings import load_settings
    from facegraph.stack.alone import stack_running

    faces = None if is_media(source) else _read_for_import(source, reading, choice.model)
    try:
        if faces is None:
            raise NotForBulk("these are photos or video")
        return *_load_in_bulk(collection, faces, choice, settings), True
    except NotForBulk as reason:
        say(f"Loading over Bolt, as {reason}.")
    with progress_bars() as progress, stack_running(load_settings(), progress), connect() as deps:
        _prepare(deps, collection, choice, settings)
        if faces is None:
            counts = import_input(deps, source, collection, reading, choice.model)
        else:
            counts = _import_faces(deps, collection, faces)
        return counts, await_run(deps, request(deps, collection, choice._asdict())), False


def _load_in_bulk(
    collection: str, faces: "Faces", choice: MethodFlags, settings: Document
) -> tuple[dict[str, int], Document]:
    from facegraph.home import Home
    from facegraph.services.loading import NotForBulk, first_load
    from facegraph.services.startup import prepare_store
    from facegraph.settings import load_settings
    from facegraph.stack.importer import why_not_bulk
    from facegraph.store.vault import Vault

    if Vault(Home(load_settings()).vault).uids():  # which can be seen without starting Neo4j
        raise NotForBulk("the home has a collection")
    if reason := why_not_bulk(load_settings(), len(faces.ids)):
        raise NotForBulk(reason)
    say("Loading with Neo4j's bulk importer.")
    with progress_bars() as progress, connect_to_importer(progress) as (deps, importer):
        prepare_store(deps)
        deps.home.remember()
        done = first_load(
            deps, importer, collection, faces, settings, _changes(choice), actor=actor(), progress=progress
        )
    say(*(f"Warning: {warning}" for warning in done.run["warnings"]))
    return _counts(faces, done.added), done.run


def _changes(choice: MethodFlags) -> Document:
    """The run's options that were given. The model is the faces'."""
    return {name: value for name, value in choice._asdict().items() if value not in (None, {}) and name != "model"}


def _prepare(deps: "Deps", name: str, choice: MethodFlags, settings: Document) -> None:
    """Refuse a run's bad options before the import, and not after it."""
    from facegraph.services.core import list_collections, options_after, put_collection, unsaved_collection

    known = next((one for one in list_collections(deps) if one.name == name), None)
    options_after(known or unsaved_collection(name, settings), _changes(choice))
    if settings:
        put_collection(deps, name, settings, actor=actor())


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
@click.option("--run", "and_run", is_flag=True, help="Then cluster the collection. The stack may be up or down.")
@method_options
@click.option("--stored-k", type=int, help="Set the collection's number of stored edges for each face.")
@click.option("--dry-run", is_flag=True, help="Say how INPUT is understood, and store nothing.")
@json_option
def import_(
    source: Path,
    collection: str,
    reading: InputFlags,
    and_run: bool,
    choice: MethodFlags,
    stored_k: int | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Add the faces in a file of embeddings, a photo, a video or a folder to a collection.

    The collection is created if need be. The faces get their identities at the next run. An import of photos
    that was interrupted goes on when the command is given again. With --run, a large file goes into an empty home
    through Neo4j's bulk importer, which is several times as fast.

    \b
    Example:
      facegraph import faces.npy -c case-7
      facegraph import holiday/ -c case-8
      facegraph import archive.npy -c archive --run
    """
    model, settings = choice.model, {} if stored_k is None else {"stored_k": stored_k}
    if _changes(choice) and not and_run:
        raise click.UsageError("Those options are a run's. Give --run too, or leave them out.")
    if dry_run:
        from facegraph.services.faces import check_faces

        faces = _read_for_import(source, reading, model)
        check_faces(faces, silent)
        count, dimension = faces.embeddings.shape
        found = {"faces": count, "dimension": dimension, "notes": faces.notes, "skipped": faces.skipped}
        echo_either(found, "\n".join([*faces.notes, "Nothing was stored."]), as_json)
        return
    if and_run:
        counts, run, bulk = _import_and_run(source, collection, reading, choice, settings)
        echo_either({**counts, "bulk": bulk, "run": run}, f"{summary(counts, collection)}\n{run_summary(run)}", as_json)
        return
    from facegraph.services.core import list_collections, put_collection

    with connect() as deps:
        others = [one.name for one in list_collections(deps)]
        if settings:
            put_collection(deps, collection, settings, actor=actor())
        counts = import_input(deps, source, collection, reading, model)
        echo_either(counts, summary(counts, collection), as_json)
        if collection not in others:
            say(f"{collection} is a new collection.")
        say_if_unclustered(deps, collection)
