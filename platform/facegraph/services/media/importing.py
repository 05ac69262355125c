"""Imports photos and video. Files are stored a few at a time, so the same import goes on where it was stopped."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from facegraph import store
from facegraph.ingest.media import MediaResult, ModelSpec, analyse_many, file_sha256, list_media
from facegraph.ingest.media.files import none_readable, path_text, unreadable
from facegraph.ingest.media.folder import finding
from facegraph.progress import Progress, silent
from facegraph.services.core import Deps, announce, locked, read_collection
from facegraph.services.erasure import Erased
from facegraph.services.media.models import prepare_collection
from facegraph.services.media.storing import store_media
from facegraph.values import Document

_FILES_A_LOOKUP = 1000
_FILES_A_COMMIT = 100
_SECONDS_A_COMMIT = 3


@dataclass
class MediaReport:
    faces: Counter[str] = field(default_factory=lambda: Counter(added=0, unchanged=0, erased=0))
    media: dict[str, int] = field(default_factory=dict)  # the number of faces found, by each file's hash
    analysed: int = 0  # the others were known already
    skipped: list[str] = field(default_factory=list)  # each file left out, with its reason
    notes: list[str] = field(default_factory=list)

    @property
    def counts(self) -> dict[str, int]:
        return {**self.faces, "invalid": len(self.skipped), "files": len(self.media), "analysed": self.analysed}


def import_media(
    deps: Deps, name: str, source: Path, *, model: str | None = None, actor: str, progress: Progress = silent
) -> MediaReport:
    """A photo, a video or a folder. The faces get their identities at the next run."""
    listing = list_media(source.resolve())
    _, chosen = prepare_collection(deps, name, model, actor=actor)
    files = [(path, path_text(path)) for path in listing.paths]
    report = import_files(deps, name, files, chosen, {}, live=False, actor=actor, progress=progress)
    return replace(report, skipped=listing.skipped + report.skipped, notes=listing.notes + report.notes)


def import_files(
    deps: Deps,
    name: str,
    files: Sequence[tuple[Path, str]],
    model: ModelSpec,
    metadata: Document,
    *,
    live: bool,
    actor: str,
    progress: Progress,
) -> MediaReport:
    """Each file comes with the name to record for it. A bad one is reported, unless none at all can be read."""
    report = MediaReport(notes=list(model.notes))
    paths, uris = _hashed(files, report, progress)
    erased = Erased(deps, name)
    for sha256 in (gone := list(filter(erased.has_media, paths))):
        report.notes.append(f"Skipped {uris[sha256][0]}, which was erased earlier as {sha256}.")
        del paths[sha256]
    report.media = _known(deps, name, {sha256: uris[sha256] for sha256 in paths})
    report.faces["unchanged"] = sum(report.media.values())
    fresh = [sha256 for sha256 in paths if sha256 not in report.media]

    def good(results: Iterable[MediaResult]) -> Iterator[MediaResult]:
        for sha256, result in zip(fresh, results, strict=True):
            changed = "The file changed during the import. Import it again." if result.sha256 != sha256 else None
            if reason := result.error or changed:
                report.skipped += [f"{uri}: {reason}" for uri in uris[sha256]]
            else:
                yield result

    crops = read_collection(deps, name).keep_pictures
    results = analyse_many(map(paths.__getitem__, fresh), model, crops=crops, progress=finding(progress, len(fresh)))
    with closing(results):
        for batch in _batches(good(results)):
            added = store_media(deps, name, batch, uris, model, metadata, live=live, actor=actor)
            report.faces.update(added.states)
            report.media |= {result.sha256: len(result.faces) for result in batch}
            report.analysed += len(batch)
            report.notes += added.notes
    remarks = {
        "Copies of another file, read once": sum(len(names) - 1 for names in uris.values()),
        "Files without a face": sum(not faces for faces in report.media.values()),
    }
    report.notes += [f"{what}: {count:,}." for what, count in remarks.items() if count]
    if not report.media and not gone:
        raise none_readable(report.skipped)
    return report


def _hashed(
    files: Sequence[tuple[Path, str]], report: MediaReport, progress: Progress
) -> tuple[dict[str, Path], dict[str, list[str]]]:
    """One path for each content, and all its names: the shortest first, since a copy's is usually longer."""
    paths: dict[str, Path] = {}
    uris: dict[str, list[str]] = {}
    for done, (path, uri) in enumerate(files):
        progress("hash files", done, len(files))
        try:
            sha256 = file_sha256(path)
        except OSError as error:
            report.skipped.append(unreadable(uri, error))
            continue
        paths.setdefault(sha256, path)
        uris.setdefault(sha256, []).append(uri)
    return paths, {sha256: sorted(dict.fromkeys(names), key=_name_length) for sha256, names in uris.items()}


def _name_length(uri: str) -> int:
    return len(Path(uri).name)


def _known(deps: Deps, name: str, uris: dict[str, list[str]]) -> dict[str, int]:
    """How many faces each file has that the collection holds already. Its new names are recorded."""
    known: dict[str, int] = {}
    media = [{"sha256": sha256, "uris": names} for sha256, names in uris.items()]
    for start in range(0, len(media), _FILES_A_LOOKUP):
        with locked(deps, name) as (tx, collection):
            found = store.media.revisit_media(tx, name, media[start : start + _FILES_A_LOOKUP])
            known |= {sha256: faces for sha256, faces, _ in found}
            paths = ({"sha256": sha256, "old": old, "new": uris[sha256][0]} for sha256, _, old in found)
            moves = [move for move in paths if _has_moved(move["old"], move["new"])]
            if moves and (rows := store.media.move_media(tx, name, moves)):
                announce(tx, collection, "metadata", rows=rows)
    return known


def _has_moved(old: str, new: str) -> bool:
    """An upload's name is no path."""
    return old != new and Path(old).is_absolute() and Path(new).is_absolute() and not os.access(old, os.F_OK)


def _batches(results: Iterable[MediaResult]) -> Iterator[list[MediaResult]]:
    batch: list[MediaResult] = []
    since = time.monotonic()
    for result in results:
        batch.append(result)
        if len(batch) == _FILES_A_COMMIT or time.monotonic() - since > _SECONDS_A_COMMIT:
            yield batch
            batch, since = [], time.monotonic()
    if batch:
        yield batch
