"""Reads a photo's or a video's record, and its preview."""

from contextlib import suppress

from facegraph.errors import NotFound
from facegraph.services.core import Deps, audit_read, find_media, get_collection
from facegraph.store import Collection, Media
from facegraph.values import Document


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
