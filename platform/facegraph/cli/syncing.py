"""How a command syncs photos and video, and says what changed."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from facegraph.cli.context import actor
from facegraph.cli.options import InputFlags
from facegraph.cli.output import say
from facegraph.cli.progress import progress_bars
from facegraph.cli.sources import say_skipped
from facegraph.values import Document

if TYPE_CHECKING:
    from facegraph.services.core import Deps
    from facegraph.services.media import MediaReport
    from facegraph.services.names import NamesReport


def sync(
    deps: "Deps",
    source: Path,
    collection: str,
    reading: InputFlags,
    model: str | None,
    *,
    names_from: str | None = None,
    erase_missing: bool = False,
    dry_run: bool = False,
) -> Document:
    """Says what happened on stderr, and gives it as `--json` prints it."""
    from facegraph.ingest.media.files import path_text
    from facegraph.ingest.read import check_media_source
    from facegraph.services.sync import sync_folder
    from facegraph.store.jobs import Watch

    check_media_source(source, reading.ids)
    watch = Watch(path_text(source), list(reading.exclude), reading.min_face, names_from and names_from.lower())
    with progress_bars() as progress:
        done = sync_folder(
            deps,
            collection,
            watch,
            model=model,
            erase_missing=erase_missing,
            dry_run=dry_run,
            actor=actor(),
            progress=progress,
        )
    report = done.report
    say_skipped(report.skipped)
    say(*report.notes, *_changes(report, erase_missing, dry_run))
    counts = report.counts | {change: len(files) for change, files in report.files.items()}
    lists = {"paths": {**report.files, "faceless": report.faceless}, "skipped": report.skipped, "notes": report.notes}
    return counts | lists | {"dimension": done.dimension} | told_of_names(done.names)


def told_of_names(names: "NamesReport | None") -> Document:
    if names is None:
        return {}
    say(*names.notes, *(f"Contradiction: {one}" for one in names.contradictions))
    say(f"People named: {names.people:,}, with {names.faces:,} of the faces.")
    return {"names": vars(names)}


def _changes(report: "MediaReport", erase_missing: bool, dry_run: bool) -> Iterator[str]:
    from facegraph.ingest.media.files import some_of
    from facegraph.ingest.media.folder import no_face

    yield from map(no_face, report.faceless)
    for change, files in report.files.items():
        if files:
            yield f"{change.capitalize()} files ({len(files):,}): {some_of(files)}"
    if report.files["missing"] and erase_missing:
        yield f"The missing files {'would be' if dry_run else 'were'} erased, with their faces."
    elif report.files["missing"]:
        yield "The missing files keep their faces. --erase-missing erases them for good."
