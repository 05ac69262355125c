"""Photos and videos as a page shows them: the newest first, each with a small `picture`, for one audit event."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from facegraph import store
from facegraph.errors import InvalidInput
from facegraph.services.core import Cursors, Deps, Page, audit_read, get_collection, heir_of, holding, storable
from facegraph.store import Collection, Tx
from facegraph.values import Document

_SIDE = 320
_LATEST = "9999-12-31T23:59:59Z"


@dataclass(frozen=True)
class Sieve:
    kind: str | None = None
    name: str | None = None  # a part of a path
    faces: bool | None = None  # whether it has any
    first: date | None = None  # these two are days by the clock where it was taken
    last: date | None = None


def album(deps: Deps, name: str, sieve: Sieve, *, limit: int, cursor: str | None = None, actor: str) -> Page:
    """The undated come last."""
    if sieve.name and not storable(sieve.name):
        raise InvalidInput("That is too long for a file's name, or is not valid text.")
    cursors = Cursors(deps, "album", name, sieve)
    at, id_ = cursors.read(cursor, (_LATEST, ""))
    filters = sieve.kind, holding(sieve.name) if sieve.name else None, sieve.faces
    days = sieve.first or date.min, sieve.last or date.max
    with deps.graph.read() as tx:
        collection = get_collection(tx, name)
        places = store.media.newest_media(tx, name, at, id_, days, *filters, limit + 1) if at else []
        if len(places) <= limit and not (sieve.first or sieve.last):
            undated = store.media.undated_media(tx, name, "" if at else id_, *filters, limit + 1 - len(places))
            places += [("", one) for one in undated]
        cards = _cards(deps, tx, collection, [one for _, one in places[:limit]], actor)
    return Page(cards, cursors.write(places[limit - 1]) if len(places) > limit else None)


def album_of(
    deps: Deps, name: str, identities: Sequence[str], *, limit: int, cursor: str | None = None, actor: str
) -> Page:
    """Those that show all these people."""
    cursors = Cursors(deps, "album of", name, identities)
    skip = cursors.read(cursor, 0)
    with deps.graph.read() as tx:
        collection = get_collection(tx, name)
        ids = store.media.media_showing(tx, name, [heir_of(tx, collection, one) for one in identities], skip, limit + 1)
        cards = _cards(deps, tx, collection, ids[:limit], actor)
    return Page(cards, cursors.write(skip + limit) if len(ids) > limit else None)


def _cards(deps: Deps, tx: Tx, collection: Collection, ids: list[str], actor: str) -> list[Document]:
    cards = store.media.media_cards(tx, collection.name, ids)
    audit_read(deps, actor, "media.show", collection.name, media=[card["id"] for card in cards])
    return [card | {"picture": card["sha256"] and _thumbnail(deps, collection, card["sha256"])} for card in cards]


def _thumbnail(deps: Deps, collection: Collection, sha256: str) -> bytes | None:
    from PIL import Image

    try:
        with Image.open(deps.folder(collection).preview(sha256), formats=["JPEG"]) as image:
            image.thumbnail((_SIDE, _SIDE), Image.Resampling.BILINEAR, reducing_gap=1)
            image.save(small := io.BytesIO(), "JPEG", quality=75)
    except OSError:
        return None
    return small.getvalue()
