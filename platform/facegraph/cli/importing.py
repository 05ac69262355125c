"""`facegraph import`."""

from contextlib import ExitStack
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
from facegraph.cli.sources import read_input
from facegraph.cli.syncing import sync, told_of_names
from facegraph.errors import Unavailable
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


def import_input(
    deps: "Deps",
    source: Path,
    collection: str,
    reading: InputFlags,
    model: str | None,
    names_from: str | None = None,
    erase_missing: bool = False,
) -> Document:
    """Gives how many faces were added, were unchanged and had been erased, and how many rows or files were invalid.

    For photos and video it also gives how many `files` the input has, and what became of them.
    """
    from facegraph.ingest.media import is_media

    if is_media(source):
        return sync(deps, source, collection, reading, model, names_from=names_from, erase_missing=erase_missing)
    return _import_faces(deps, collection, _read_for_import(source, reading, model), names_from)


def _import_faces(deps: "Deps", collection: str, faces: "Faces", column: str | None) -> Document:
    from facegraph.services.faces import import_faces
    from facegraph.services.names import column_names, name_faces

    names = column_names(faces, column) if column else None
    with progress_bars() as progress:
        added = import_faces(deps, collection, faces, actor=actor(), progress=progress)
        named = None if names is None else name_faces(deps, collection, names, actor=actor(), progress=progress)
    return _counts(faces, added) | told_of_names(named)


def _counts(faces: "Faces", added: "Added") -> Document:
    say(*added.notes)
    return {**added.counts, "invalid": len(faces.skipped)}


def _import_and_run(
    source: Path,
    collection: str,
    reading: InputFlags,
    choice: MethodFlags,
    settings: Document,
    names_from: str | None,
    erase_missing: bool,
) -> tuple[Document, Document, bool]:
    """The counts of the import, the run, and whether the bulk importer wrote them."""
    from facegraph.ingest.media import is_media
    from facegraph.services.loading import NotForBulk
    from facegraph.settings import load_settings
    from facegraph.stack.alone import stack_running

    faces = None if is_media(source) else _read_for_import(source, reading, choice.model)
    try:
        if faces is None:
            raise NotForBulk("these are photos or video")
        if names_from:
            raise NotForBulk("names become decisions")
        return *_load_in_bulk(collection, faces, choice, settings), True
    except NotForBulk as reason:
        say(f"Loading over Bolt, as {reason}.")
    with progress_bars() as progress, stack_running(load_settings(), progress), connect() as deps:
        _prepare(deps, collection, choice, settings)
        if faces is None:
            counts = import_input(deps, source, collection, reading, choice.model, names_from, erase_missing)
        else:
            counts = _import_faces(deps, collection, faces, names_from)
        return counts, await_run(deps, request(deps, collection, choice._asdict())), False


def _load_in_bulk(
    collection: str, faces: "Faces", choice: MethodFlags, settings: Document
) -> tuple[Document, Document]:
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


def summary(counts: Document, collection: str, verb: str = "Added") -> str:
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
    return "; ".join([f"{verb} {_counted(counts['added'], 'face')}{files} to {collection}", *rest]) + "."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _dry_run(
    source: Path, collection: str, reading: InputFlags, model: str | None, names_from: str | None, erase_missing: bool
) -> tuple[Document, list[str]]:
    """Only photos and video are compared with the collection, and only if the stack is up."""
    from facegraph.ingest.media import is_media
    from facegraph.services.faces import check_faces
    from facegraph.services.names import column_names

    if media := is_media(source):
        with ExitStack() as stack:
            try:
                deps = stack.enter_context(connect())
            except Unavailable:
                say("The stack is down, so the files are not compared with the collection.")
            else:
                found = sync(
                    deps,
                    source,
                    collection,
                    reading,
                    model,
                    names_from=names_from,
                    erase_missing=erase_missing,
                    dry_run=True,
                )
                found["faces"] = found["added"] + found["unchanged"] + found["erased"]
                return found, [summary(found, collection, "It would add")]
    faces = _read_for_import(source, reading, model)
    check_faces(faces, silent)
    if names_from and not media:
        column_names(faces, names_from)
    count, dimension = faces.embeddings.shape
    return {"faces": count, "dimension": dimension, "notes": faces.notes, "skipped": faces.skipped}, faces.notes


@main.command("import")
@click.argument("source", metavar="INPUT", type=click.Path(path_type=Path))
@collection_option
@input_options
@click.option("--run", "and_run", is_flag=True, help="Then cluster the collection. The stack may be up or down.")
@method_options
@click.option("--stored-k", type=int, help="Set the collection's number of stored edges for each face.")
@click.option(
    "--names-from",
    metavar="folders|xmp|COLUMN",
    help="Name the people, from each photo's folder, from the photos' face regions, or from a table's column.",
)
@click.option("--erase-missing", is_flag=True, help="Erase for good the files that are no longer in the folder.")
@click.option("--dry-run", is_flag=True, help="Say how INPUT is understood and what has changed, and store nothing.")
@json_option
def import_(
    source: Path,
    collection: str,
    reading: InputFlags,
    and_run: bool,
    choice: MethodFlags,
    stored_k: int | None,
    names_from: str | None,
    erase_missing: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Add the faces in a file of embeddings, a photo, a video or a folder to a collection.

    The collection is created if need be. The faces get their identities at the next run. Importing a
    folder again takes in what is new, changed or moved, and goes on with an import that was interrupted. With --run,
    a large file goes into an empty home through Neo4j's bulk importer, which is several times as fast.

    Without `--skip-invalid`, one bad row stops the import with nothing stored. A row is bad if its embedding is
    missing, all zeros, not finite or of another length, if its id is empty or repeated, or if its `taken_at` is not one
    certain date. Where half the rows are unreadable, or any is in a file of short rows with no header, the rest may be
    misread too. `--skip-invalid` then also needs `--dimension`.

    A folder is read with its subfolders, but not through links to folders, and without hidden files. These are passed
    over, and named: hidden folders, and those that programs keep for themselves (@eaDir, #recycle, #snapshot,
    $RECYCLE.BIN, __MACOSX, Lightroom's .lrdata, and the previews in a Photos library), unless one is the INPUT; a raw
    file beside a JPEG or HEIC of the same name; other suffixes; and what --exclude fits in any letter case, as '*.png'
    or scans for a name at any depth, and '2019/party*' for a path or its end.

    \b
    Example:
      facegraph import faces.npy -c case-7
      facegraph import holiday/ -c case-8 --exclude 'screenshot*' --names-from xmp
      facegraph import archive.npy -c archive --run
    """
    model, settings = choice.model, {} if stored_k is None else {"stored_k": stored_k}
    if _changes(choice) and not and_run:
        raise click.UsageError("Those options are a run's. Give --run too, or leave them out.")
    if erase_missing and not source.is_dir():
        raise click.UsageError(f"--erase-missing is for a folder, and there is none at {source}.")
    if dry_run:
        found, lines = _dry_run(source, collection, reading, model, names_from, erase_missing)
        echo_either(found, "\n".join([*lines, "Nothing was stored."]), as_json)
        return
    if and_run:
        counts, run, bulk = _import_and_run(source, collection, reading, choice, settings, names_from, erase_missing)
        echo_either({**counts, "bulk": bulk, "run": run}, f"{summary(counts, collection)}\n{run_summary(run)}", as_json)
        return
    from facegraph.services.core import list_collections, put_collection

    with connect() as deps:
        others = [one.name for one in list_collections(deps)]
        if settings:
            put_collection(deps, collection, settings, actor=actor())
        counts = import_input(deps, source, collection, reading, model, names_from, erase_missing)
        echo_either(counts, summary(counts, collection), as_json)
        if collection not in others:
            say(f"{collection} is a new collection.")
        say_if_unclustered(deps, collection)
