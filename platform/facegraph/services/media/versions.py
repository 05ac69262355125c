"""Tells what a file with a new hash is to the media items that the collection has: one of them retagged, or an edit."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from facegraph import store
from facegraph.ingest.media import FoundFace, MediaResult, ModelSpec
from facegraph.services.core import Deps, audit, locked
from facegraph.services.faces import appearance
from facegraph.services.media.paths import filed
from facegraph.services.media.storing import Analysed, finder_of, time_and_place
from facegraph.services.scores import nearby_rows
from facegraph.store import Collection
from facegraph.store.media import Filed, Seen
from facegraph.vectors import Vectors, unit_rows

_SAME_PIXELS = 0.99999  # the least cosine. Another processor rounds differently, and saving a JPEG again moves it more
_COPIES = 5


@dataclass(frozen=True)
class Version:
    """A stored media item, with the faces that it has now."""

    media: Filed
    faces: list[Seen]
    vectors: Vectors


def versions_of(deps: Deps, collection: Collection, ids: Sequence[str]) -> dict[str, Version]:
    """`collection` may be out of date, and faces that came after it are left out."""
    faces = defaultdict(list)
    with deps.graph.read() as tx:
        for seen in store.media.faces_in(tx, collection.name, sorted(set(ids))):
            if seen.face.row < collection.rows:
                faces[seen.media].append(seen)
    vectors = deps.folder(collection).vectors(collection.rows)
    return {
        id_: Version(media, faces[id_], vectors[[seen.face.row for seen in faces[id_]]])
        for id_, media in filed(deps, collection.name, ids).items()
        if id_ == media.id
    }


def embeddings_of(faces: Sequence[FoundFace], model: ModelSpec) -> Vectors:
    return unit_rows([face.embedding for face in faces]) if faces else np.zeros((0, model.dimension), np.float32)


def paired(old: Vectors, new: Vectors, least: float) -> list[tuple[int, int]]:
    """Which of the new faces each old one is, by looks alone, since a crop moves them all."""
    gain = (old @ new.T - least).clip(0)
    return [(int(a), int(b)) for a, b in zip(*linear_sum_assignment(gain, maximize=True), strict=True) if gain[a, b]]


def shows_the_same(old: Version, result: MediaResult, model: ModelSpec) -> bool:
    """If another detector found the old faces, a retouch cannot be told, and keeping their ids is the safer."""
    media = old.media
    if (media.kind, media.width, media.height) != (result.kind, result.width, result.height):
        return False
    alike = media.finder == finder_of(model)
    pairs = paired(old.vectors, embeddings_of(result.faces, model), _SAME_PIXELS if alike else model.same_person)
    if alike:
        same_boxes = all(old.faces[a].box == list(result.faces[b].box) for a, b in pairs)
        return same_boxes and len(pairs) == len(old.faces) and len(result.faces) == media.found
    return len(pairs) == len(old.faces) and bool(pairs or not result.faces)


def look_alikes(
    deps: Deps, collection: Collection, results: Sequence[MediaResult], model: ModelSpec
) -> list[list[str]]:
    """For each result, the media items that have its first face."""
    first = [result.faces[0] for result in results if result.faces]
    if not first:
        return [[] for _ in results]
    rows, cosines = nearby_rows(deps, collection, embeddings_of(first, model), _COPIES)
    twins = np.where(cosines >= _SAME_PIXELS, rows, -1)
    with deps.graph.read() as tx:
        sources = store.media.face_sources(tx, collection.name, np.unique(twins).tolist())
    media = {face.row: face.sha256 for face in sources if face.sha256}
    found = ([media[row] for row in some if row in media] for some in twins.tolist())
    return [next(found) if result.faces else [] for result in results]


def without_the_erased(item: Analysed, old: Version, model: ModelSpec) -> Analysed:
    """An edit changes a face's id and vector, so the ledger would not know it. Only faces that stayed may come."""
    faces = item.result.faces
    kept = [faces[at] for _, at in paired(old.vectors, embeddings_of(faces, model), model.same_person)]
    return (
        item
        if len(kept) == len(faces)
        else replace(item, result=replace(item.result, faces=kept, preview=None), finder="")
    )


def retag(deps: Deps, name: str, edited: Sequence[tuple[Version, MediaResult]], *, actor: str) -> None:
    """The file's new time and place hold, unless a person gave one."""
    with locked(deps, name) as (tx, _):
        for old, result in edited:
            said = list(filter(None, (appearance(seen.face.metadata) for seen in old.faces)))
            new = time_and_place(result)
            told = {key: new[key] for key in ("taken_at", "location") if new[key] and not any(a.get(key) for a in said)}
            if "taken_at" in told:
                told["utc_offset"] = new["utc_offset"]
            store.faces.edit_media(tx, name, old.media.id, told | {"_retagged": result.sha256})
        audit(deps, tx, actor, "media.retag", name, media=[old.media.id for old, _ in edited])
