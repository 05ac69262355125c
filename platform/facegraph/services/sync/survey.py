"""Compares a folder with what the collection has from it, by paths and stamps alone."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from facegraph.ingest.media import ModelSpec
from facegraph.ingest.media.files import Listing, path_text, stamp_of
from facegraph.progress import Progress
from facegraph.services.core import Deps
from facegraph.services.erasure import Erased
from facegraph.services.media import File, MediaReport, count_unchanged, filed_under, living, may_regain
from facegraph.store.media import Filed


@dataclass(frozen=True)
class Survey:
    held: list[Filed]
    unchanged: dict[Path, str]  # each with its media item's id
    to_read: list[File]
    report: MediaReport  # of the unchanged


def survey(deps: Deps, name: str, root: Path, listing: Listing, model: ModelSpec, progress: Progress) -> Survey:
    held, erased = list(filed_under(deps, name, root)), Erased(deps, name)
    at: dict[str, list[Filed]] = defaultdict(list)
    for media in held:
        for uri in media.paths:
            at[uri].append(media)

    def settled(path: Path, uri: str) -> Filed | None:
        # A collection from before syncs can have two items at one path.
        with suppress(OSError, ValueError):
            (media,) = at[uri]
            in_use = media.uris[0] == uri or media.uris[0] in living(media)
            if media.stamps.get(uri) == stamp_of(path) and in_use and not may_regain(media, model, erased):
                return media
        return None

    found = Survey(held, {}, [], MediaReport(skipped=list(listing.skipped), notes=[*listing.notes, *model.notes]))
    for done, path in enumerate(listing.paths):
        progress("compare files", done, len(listing.paths))
        if same := settled(path, uri := path_text(path)):
            found.unchanged[path] = same.id
            count_unchanged(found.report, same)
        else:
            found.to_read.append(File(path, uri, [media.id for media in at[uri]]))
    return found
