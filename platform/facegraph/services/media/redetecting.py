"""Adds to a collection the faces that its detector missed. No face that it has is touched."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from facegraph.ingest.media import FoundFace, MediaResult, ModelSpec, analyse_many
from facegraph.ingest.media.files import path_of
from facegraph.ingest.media.folder import finding
from facegraph.progress import Progress, silent
from facegraph.services.core import Deps, audit, locked, read_collection
from facegraph.services.media.importing import in_commits
from facegraph.services.media.models import model_of
from facegraph.services.media.paths import filed_under, living
from facegraph.services.media.report import MediaReport
from facegraph.services.media.storing import Analysed, finder_of, store_media
from facegraph.services.media.versions import Version, embeddings_of, versions_of
from facegraph.store.core import update_collection
from facegraph.store.media import Filed

_DETECTOR = "yunet"
_LOST_A_FACE = "A face in it was erased, and another detector would bring that face back."
_NO_ORIGINAL = "The file is at none of the paths that it was seen at, or has changed. Import its folder again."


def redetect(
    deps: Deps, name: str, *, min_face: int | None = None, actor: str, progress: Progress = silent
) -> MediaReport:
    """The new faces get identities as live faces do. If it is stopped, the same call goes on."""
    collection = read_collection(deps, name)
    model = model_of(deps, collection, detector=_DETECTOR, min_face=min_face)
    # The mark says that the file has this detector's faces, among others.
    report, mark = MediaReport(notes=list(model.notes)), f"+{finder_of(model)}"
    wanted: dict[Path, Filed] = {}
    for media in filed_under(deps, name, None):
        if media.finder in (finder_of(model), mark) or media.replaced_by:
            continue
        if path := next((uri for uri in living(media) if Path(uri).is_absolute()), None):
            wanted[path_of(path)] = media
        else:
            report.skipped.append(f"{media.uris[0]}: {_NO_ORIGINAL}")

    results = analyse_many(wanted, model, crops=collection.keep_pictures, progress=finding(progress, len(wanted)))
    with closing(results):
        for batch in in_commits(results):
            held = versions_of(deps, read_collection(deps, name), [wanted[result.path].id for result in batch])
            items = []
            for result in batch:
                old = held.get(wanted[result.path].id)
                if reason := _why_not(old, result):
                    report.skipped.append(f"{wanted[result.path].uris[0]}: {reason}")
                elif old:
                    missed = [face for face in result.faces if not _is_known(face, old, model)]
                    # The stored preview stays, or stays away.
                    more = replace(result, sha256=old.media.id, faces=missed, preview=None)
                    items.append(Analysed(more, old.media.uris, old.media.found + len(missed), mark))
            if items:
                report.faces.update(store_media(deps, name, items, model, {}, live=True, actor=actor).states)
                report.analysed += len(items)

    with locked(deps, name) as (tx, now):
        update_collection(tx, now, detector=_DETECTOR, version=now.version + 1)
        audit(deps, tx, actor, "collection.redetect", name, files=report.analysed, faces=report.faces["added"])
    return report


def _why_not(old: Version | None, result: MediaResult) -> str | None:
    if not old or old.media.faces < old.media.found:
        return _LOST_A_FACE
    return result.error or (None if result.sha256 in old.media.hashes else _NO_ORIGINAL)


def _is_known(face: FoundFace, old: Version, model: ModelSpec) -> bool:
    """In a photo by its place, and in a video by its looks and its time."""
    if face.start_time is None or face.end_time is None:
        return any(seen.box and _overlap(face.box, seen.box) for seen in old.faces)
    alike = old.vectors @ embeddings_of([face], model)[0] >= model.same_person
    spans = (seen.face.metadata for seen, same in zip(old.faces, alike, strict=True) if same)
    return any(
        span.get("start_time", 0) <= face.end_time and face.start_time <= span.get("end_time", 0) for span in spans
    )


def _overlap(a: Sequence[float], b: Sequence[float]) -> bool:
    """Detectors draw one face's box differently, but each holds the other's centre."""
    return all(
        one[axis] <= (other[axis] + other[axis + 2]) / 2 <= one[axis + 2]
        for one, other in ((a, b), (b, a))
        for axis in (0, 1)
    )
