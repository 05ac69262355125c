"""Lists photos and videos, and reads one's record and its preview."""

from contextlib import suppress
from datetime import datetime

from facegraph import store
from facegraph.errors import NotFound
from facegraph.services.core import DEFAULT_LIMIT, Cursors, Deps, Page, audit_read, find_media, get_collection, holding
from facegraph.store import Collection, Media
from facegraph.values import Document, in_utc


def list_media(
    deps: Deps,
    name: str,
    *,
    taken_from: datetime | None = None,
    taken_before: datetime | None = None,
    kind: str | None = None,
    name_contains: str | None = None,
    min_faces: int = 0,
    max_faces: int | None = None,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
    actor: str,
) -> Page:
    """By id. `name_contains` looks at each path or name that a file was seen at."""
    times = (moment and in_utc(moment) for moment in (taken_from, taken_before))
    filters = next(times), next(times), kind, holding(name_contains) if name_contains else None, min_faces, max_faces
    cursors = Cursors(deps, "media", name, *filters)
    with deps.graph.read() as tx:
        found = store.media.media_page(tx, get_collection(tx, name).name, cursors.read(cursor, ""), limit + 1, *filters)
    audit_read(deps, actor, "media.list", name, count=len(found[:limit]))
    return cursors.page([media.model_dump() for media in found], limit, lambda media: media["id"])


def get_media(deps: Deps, name: str, media_id: str, *, actor: str) -> Document:
    _, media = _media(deps, name, media_id)
    audit_read(deps, actor, "media.view", name, media=media_id)
    return media.model_dump()


def media_preview(deps: Deps, name: str, media_id: str, *, actor: str) -> bytes:
    """A JPEG. Boxes are in the pixels of the original, which has the record's `width` and `height`."""
    collection, media = _media(deps, name, media_id)
    if media.sha256:
        with suppress(FileNotFoundError):
            picture = deps.folder(collection).preview(media.sha256).read_bytes()
            audit_read(deps, actor, "media.preview", name, media=media_id)
            return picture
    raise NotFound(
        f"The media item {media_id!r} has no preview. Only an imported photo or video has one, where the collection "
        "keeps pictures and none of its faces was erased."
    )


def _media(deps: Deps, name: str, media_id: str) -> tuple[Collection, Media]:
    with deps.graph.read() as tx:
        return (collection := get_collection(tx, name)), find_media(tx, collection, media_id)
