"""Imports a folder, a photo or a video, and brings up to date what the collection has from there."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast

from facegraph import store
from facegraph.errors import InvalidInput, NotFound
from facegraph.ingest.media import ModelSpec, list_media, resolve_model
from facegraph.ingest.media.files import Listing, none_readable, path_of
from facegraph.progress import Progress, silent
from facegraph.services.core import Deps, audit, locked, read_collection, unsaved_collection
from facegraph.services.erasure import erase_files
from facegraph.services.media import Intake, MediaReport, living, model_of, prepare_collection
from facegraph.services.names import NamesReport, name_from_photos
from facegraph.services.sync.batches import spread
from facegraph.services.sync.replacing import replace_media
from facegraph.services.sync.survey import Survey, survey
from facegraph.store import Collection
from facegraph.store.jobs import PhotosParams, Watch
from facegraph.store.media import Filed
from facegraph.values import chunks

NAME_SOURCES = ("folders", "xmp")


@dataclass(frozen=True)
class Synced:
    report: MediaReport
    dimension: int
    names: NamesReport | None = None


def sync_folder(
    deps: Deps,
    name: str,
    watch: Watch,
    *,
    model: str | None = None,
    erase_missing: bool = False,
    dry_run: bool = False,
    actor: str,
    progress: Progress = silent,
) -> Synced:
    """New faces get their identities at the next run."""
    root, listing = listed(watch)
    if dry_run:
        collection, chosen = _unprepared(deps, name, model, watch)
    else:
        collection, chosen = prepare_collection(deps, name, model, actor=actor, min_face=watch.min_face)
    found = survey(deps, name, root, listing, chosen, progress)
    report, how = found.report, PhotosParams({}, watch.min_face, seek_moved=bool(collection.rows))
    left = found.to_read if dry_run else spread(deps, name, found.to_read, how, report, actor, progress)
    Intake(deps, collection, chosen, actor, seek_moved=how.seek_moved, dry_run=dry_run, report=report).take(
        left, progress
    )
    if not (report.media or report.erased):
        raise none_readable(report.skipped)
    report.notes += report.totals()
    if dry_run:
        _missing(found, report)
        return Synced(report, chosen.dimension)
    if found.to_read:
        found = survey(deps, name, root, listing, chosen, silent)
    names = finish(deps, name, watch, found, chosen, report, erase_missing, actor, progress)
    return Synced(report, chosen.dimension, names)


def listed(watch: Watch) -> tuple[Path, Listing]:
    if watch.names_from not in (None, *NAME_SOURCES):
        raise InvalidInput(f"Photos take their names from {' or '.join(NAME_SOURCES)}, and not {watch.names_from!r}.")
    root = path_of(watch.folder).resolve()
    return root, list_media(root, watch.exclude)


def finish(
    deps: Deps,
    name: str,
    watch: Watch,
    found: Survey,
    model: ModelSpec,
    report: MediaReport,
    erase_missing: bool,
    actor: str,
    progress: Progress,
) -> NamesReport | None:
    """What must wait until every file was read, since a file that seems missing or replaced may only have moved."""
    replace_media(deps, name, [media for media in found.held if media.replaced_by], model, actor=actor)
    missing = _missing(found, report)
    if erase_missing:
        erase_files(deps, name, [media.id for media in missing], actor=actor)
    else:
        for some in chunks([media.id for media in missing if not media.missing]):
            with locked(deps, name) as (tx, _):
                store.media.mark_missing(tx, name, some)
                audit(deps, tx, actor, "media.missing", name, media=some)
    if not watch.names_from:
        return None
    files = found.unchanged | {file.path: file.was[0] for file in found.to_read if file.was}
    source, root = cast(Literal["folders", "xmp"], watch.names_from), path_of(watch.folder).resolve()
    return name_from_photos(deps, name, source, root, files, actor=actor, progress=progress)


def _missing(found: Survey, report: MediaReport) -> list[Filed]:
    seen = {*report.media, *found.report.media}
    missing = [m for m in found.held if m.id not in seen and not m.replaced_by and not living(m)]
    report.files["missing"] = sorted(media.uris[0] for media in missing)
    return missing


def _unprepared(deps: Deps, name: str, model: str | None, watch: Watch) -> tuple[Collection, ModelSpec]:
    try:
        collection = read_collection(deps, name)
    except NotFound:
        chosen = resolve_model(deps.settings, model, min_face=watch.min_face)
        return unsaved_collection(name, {"dimension": chosen.dimension}), chosen
    return collection, model_of(deps, collection, model, min_face=watch.min_face)
