"""Takes in files of photos and video. They are stored a few at a time, so the same import goes on where it stopped."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from facegraph.ingest.media import MediaResult, ModelSpec, analyse_many, file_sha256
from facegraph.ingest.media.files import stamp_of, unreadable
from facegraph.ingest.media.folder import finding
from facegraph.progress import Progress
from facegraph.services.core import Deps, read_collection
from facegraph.services.erasure import Erased
from facegraph.services.media.paths import File, filed, living, record_paths
from facegraph.services.media.report import MediaReport
from facegraph.services.media.storing import Analysed, finder_of, store_media
from facegraph.services.media.versions import (
    Version,
    embeddings_of,
    look_alikes,
    retag,
    shows_the_same,
    versions_of,
    without_the_erased,
)
from facegraph.store import Collection
from facegraph.store.media import Filed
from facegraph.values import Document

_FILES_A_COMMIT = 100
_SECONDS_A_COMMIT = 3


@dataclass
class Intake:
    deps: Deps
    collection: Collection
    model: ModelSpec
    actor: str
    metadata: Document = field(default_factory=dict)  # for each new face
    live: bool = False
    seek_moved: bool = False  # whether a file that was both moved and retagged is worth a search
    dry_run: bool = False
    report: MediaReport = field(default_factory=MediaReport)

    def take(self, files: Sequence[File], progress: Progress) -> MediaReport:
        """A bad file is reported, and the rest go on."""
        contents = self._hashed(files, progress)
        erased = Erased(self.deps, self.collection.name)
        for sha256 in list(filter(erased.has_media, contents)):
            self.report.notes.append(f"Skipped {contents.pop(sha256)[0].uri}, which was erased earlier as {sha256}.")
            self.report.erased += 1
        held = filed(self.deps, self.collection.name, list(contents))
        known = {
            sha256: held[sha256]
            for sha256 in contents
            if sha256 in held and not (sha256 == held[sha256].id and may_regain(held[sha256], self.model, erased))
        }
        for sha256, media in known.items():
            self._count_known(contents[sha256], media, edited=False)
        self._record([(file, media.id) for sha256, media in known.items() for file in contents[sha256]])

        fresh = {sha256: copies for sha256, copies in contents.items() if sha256 not in known}
        results = analyse_many(
            (copies[0].path for copies in fresh.values()),
            self.model,
            crops=self.collection.keep_pictures and not self.dry_run,
            progress=finding(progress, len(fresh)),
        )
        with closing(results):
            for batch in in_commits(self._readable(fresh, results)):
                self._store(batch, fresh, erased)
        return self.report

    def _hashed(self, files: Sequence[File], progress: Progress) -> dict[str, list[File]]:
        """The files of each content: the shortest name first, since a copy's is usually longer."""
        contents: dict[str, dict[str, File]] = defaultdict(dict)
        for done, file in enumerate(files):
            progress("hash files", done, len(files))
            try:
                stamped = replace(file, stamp=stamp_of(file.path) if Path(file.uri).is_absolute() else None)
                sha256 = file_sha256(file.path)
            except OSError as error:
                self.report.skipped.append(unreadable(file.uri, error))
            else:
                contents[sha256].setdefault(file.uri, stamped)
        self.report.copies += sum(len(copies) - 1 for copies in contents.values())
        return {sha256: sorted(copies.values(), key=_name_length) for sha256, copies in contents.items()}

    def _readable(self, fresh: dict[str, list[File]], results: Iterable[MediaResult]) -> Iterator[MediaResult]:
        for sha256, result in zip(fresh, results, strict=True):
            changed = "The file changed during the import. Import it again." if result.sha256 != sha256 else None
            if reason := result.error or changed:
                self.report.skipped += [f"{file.uri}: {reason}" for file in fresh[sha256]]
            else:
                yield result

    def _count_known(self, copies: list[File], media: Filed, *, edited: bool) -> None:
        moved = not living(media)
        for file in copies:
            if set(file.was) - {media.id} or (file.was and edited):
                self.report.files["changed"].append(file.uri)
            elif not file.was:
                self.report.files["moved" if moved else "new"].append(file.uri)
                moved = False
        count_unchanged(self.report, media)

    def _store(self, batch: list[MediaResult], fresh: dict[str, list[File]], erased: Erased) -> None:
        deps, model, report = self.deps, self.model, self.report
        was = [[id_ for file in fresh[result.sha256] for id_ in file.was] for result in batch]
        now = self.collection if self.dry_run else read_collection(deps, self.collection.name)
        alike = look_alikes(deps, now, batch, model) if self.seek_moved else [[] for _ in batch]
        earlier = versions_of(deps, now, [id_ for ids in was + alike for id_ in ids])

        items: list[Analysed] = []
        retagged: list[tuple[Version, MediaResult]] = []
        for result, here, elsewhere in zip(batch, was, alike, strict=True):
            copies = fresh[result.sha256]
            report.analysed += 1
            report.notes += result.notes
            gone = [id_ for id_ in elsewhere if id_ in earlier and not living(earlier[id_].media)]
            before = [earlier[id_] for id_ in here + gone if id_ in earlier and id_ != result.sha256]
            if old := next((old for old in before if shows_the_same(old, result, model)), None):
                retagged.append((old, result))
                self._count_known(copies, old.media, edited=True)
                continue
            item = Analysed(result, [file.uri for file in copies], len(result.faces), finder_of(model))
            for old in before:
                if old.media.faces < old.media.found:
                    item = without_the_erased(item, old, model)
            items.append(item)
            for file in copies:
                if list(file.was) != [result.sha256]:
                    report.files["changed" if file.was else "new"].append(file.uri)
            report.media[result.sha256] = item.found
            report.faces["erased"] += item.found - len(item.result.faces)
            report.faceless += item.uris[:1] * (not item.found)

        if self.dry_run:
            for faces in (item.result.faces for item in items):
                kept_out = sum(map(erased.has_face, (face.id for face in faces), embeddings_of(faces, model)))
                report.faces.update(added=len(faces) - kept_out, erased=kept_out)
            return
        if items:
            added = store_media(deps, now.name, items, model, self.metadata, live=self.live, actor=self.actor)
            report.faces.update(added.states)
            report.notes += added.notes
        if retagged:
            retag(deps, now.name, retagged, actor=self.actor)
        # Last, since a path with no stamp is read again by the next sync.
        ids = {result.sha256: old.media.id for old, result in retagged}
        self._record([(file, ids.get(one.sha256, one.sha256)) for one in batch for file in fresh[one.sha256]])

    def _record(self, files: list[tuple[File, str]]) -> None:
        if not self.dry_run:
            record_paths(self.deps, self.collection.name, files)


def may_regain(media: Filed, model: ModelSpec, erased: Erased) -> bool:
    """Whether it lost a face that the ledger may now allow back. The ledger knows only those found the same way."""
    return erased.any_lifted and media.faces < media.found and media.finder == finder_of(model)


def count_unchanged(report: MediaReport, media: Filed) -> None:
    if media.id not in report.media:
        report.media[media.id] = media.found
        report.faces.update(unchanged=min(media.faces, media.found), erased=max(media.found - media.faces, 0))


def _name_length(file: File) -> int:
    return len(Path(file.uri).name)


def in_commits(results: Iterable[MediaResult]) -> Iterator[list[MediaResult]]:
    batch: list[MediaResult] = []
    since = time.monotonic()
    for result in results:
        batch.append(result)
        if len(batch) == _FILES_A_COMMIT or time.monotonic() - since > _SECONDS_A_COMMIT:
            yield batch
            batch, since = [], time.monotonic()
    if batch:
        yield batch
