"""Reads a photo's or a video's record, and its preview."""

from contextlib import suppress
from typing import Any

from facegraph.errors import NotFound
from facegraph.services.consistency import get_collection, storable
from facegraph.services.deps import Deps
from facegraph.services.events import audit_read
from facegraph.store.collection import Collection


def get_media(deps: Deps, name: str, media_id: str, *, actor: str) -> dict[str, Any]:
    _, media = _media(deps, name, media_id)
    audit_read(deps, actor, "media.view", name, media=media_id)
    return media


def media_preview(deps: Deps, name: str, media_id: str, *, actor: str) -> bytes:
    """A JPEG. Boxes are in the pixels of the original, which has the record's `width` and `height`."""
    collection, media = _media(deps, name, media_id)
    if media["sha256"]:
        with suppress(FileNotFoundError):
            picture = deps.folder(collection).preview(media["sha256"]).read_bytes()
            audit_read(deps, actor, "media.preview", name, media=media_id)
            return picture
    raise NotFound(
        f"The media item {media_id!r} has no preview. Only an imported photo or video has one, where the collection "
        "keeps pictures and none of its faces was erased."
    )


def _media(deps: Deps, name: str, media_id: str) -> tuple[Collection, dict[str, Any]]:
    with deps.graph.read() as tx:
        collection = get_collection(tx, name)
        if not (media := storable(media_id) and tx.value("media_by_id", collection=name, id=media_id)):
            raise NotFound(f"The collection {name!r} has no media item {media_id!r}.")
    return collection, media
