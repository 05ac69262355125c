"""One feed over several collections. Its place is a position in the feed of each."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from facegraph import store
from facegraph.errors import NotFound
from facegraph.services.core import DEFAULT_LIMIT, Cursors, Deps, Visible, stable_read
from facegraph.services.history.feed import NOW, Position, Stretch, audit_changes, read_stretch, start_time
from facegraph.services.history.times import seq_at
from facegraph.store import Collection, Tx
from facegraph.store.history import Head
from facegraph.values import Document

LOOK_SECONDS = 0.25
"""How often someone who waits for changes looks for them."""

_OF_AN_ID = 6  # characters. A cursor has two ids for each collection, and goes in an address


class Mark(NamedTuple):
    uid: str
    generation: str
    seq: int
    skip: int


Place = dict[str, Mark]
"""By collection, the one that has waited longest first."""


@dataclass(frozen=True)
class News:
    """Of one collection."""

    collection: str
    items: list[Document]
    place: Place  # after them
    has_more: bool = False


def feed_heads(deps: Deps) -> list[Head]:
    with deps.graph.read() as tx:
        return store.history.feed_heads(tx)


def write_place(deps: Deps, place: Place) -> str:
    return Cursors(deps, "all changes").write([(name, *mark) for name, mark in place.items()])


def read_place(deps: Deps, cursor: str | None, visible: Visible) -> Place:
    """With no cursor it is before the oldest change that each collection keeps."""
    if cursor and cursor != NOW:
        marks = Cursors(deps, "all changes").read(cursor, list[tuple[str, str, str, int, int]]())
        return {mark[0]: Mark(*mark[1:]) for mark in marks if visible(mark[0])}
    heads = (head for head in feed_heads(deps) if visible(head.name))
    return {head.name: _mark(head, head.newest if cursor else head.floor) for head in heads}


def behind(place: Place, heads: list[Head], visible: Visible) -> list[str]:
    """The collections that may have news."""
    now = {head.name: head for head in heads if visible(head.name)}

    def caught_up(mark: Mark, head: Head | None) -> bool:
        return head is not None and mark[:2] == _mark(head, 0)[:2] and mark.seq >= max(head.newest, head.floor)

    return [name for name in now if name not in place] + [
        name for name, mark in place.items() if not caught_up(mark, now.get(name))
    ]


def news_of(deps: Deps, place: Place, name: str, head: Head | None, limit: int, *, one_event: bool = False) -> News:
    """`head` is None for a collection that is gone."""
    others = {other: mark for other, mark in place.items() if other != name}
    if head is None or (mark := place.get(name, _mark(head, 0))).uid != _mark(head, 0).uid:
        return News(name, [_notice(name, "erased")], others, has_more=head is not None)

    def read(tx: Tx, collection: Collection) -> Stretch | None:
        if not collection.generation.startswith(mark.generation):
            return None
        return read_stretch(deps, tx, collection, Position(*mark[2:]), limit, with_jobs=True, one_event=one_event)

    try:
        found = stable_read(deps, name, read)
    except NotFound:
        return News(name, [_notice(name, "erased")], others)
    if found is None:
        return News(name, [_notice(name, "reset")], others | {name: _mark(head, max(head.newest, head.floor))})
    items = [item | {"collection": name} for item in found.items]
    return News(name, items, others | {name: _mark(head, *found.end)}, found.has_more)


def read_all_changes(
    deps: Deps,
    visible: Visible,
    *,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
    since: str | None = None,
    actor: str,
) -> Document:
    """As `read_changes`, with jobs, and with a notice where a collection was erased or must be read afresh.

    With no cursor it starts at `since`, or at the very beginning. A feed that is pruned past that must be read afresh.
    """
    place, heads = read_place(deps, cursor, visible) if cursor else {}, feed_heads(deps)
    if start := start_time(since, cursor):
        with deps.graph.read() as tx:
            open_ = (head for head in heads if visible(head.name))
            place = {head.name: _mark(head, seq_at(deps, tx, head.name, head.floor, start) or 0) for head in open_}
    by_name, items, has_more = {head.name: head for head in heads}, list[Document](), False
    for name in behind(place, heads, visible):
        if len(items) == limit:
            has_more = True
            break
        news = news_of(deps, place, name, by_name.get(name), limit - len(items))
        audit_changes(deps, actor, name, news.items)
        place, has_more = news.place, has_more or news.has_more
        items += news.items
    return {"items": items, "next_cursor": write_place(deps, place), "has_more": has_more}


def await_changes(read: Callable[[str | None], Document], cursor: str | None, seconds: float) -> Document:
    """For a caller that has a thread to spare. `read` takes a cursor."""
    deadline = time.monotonic() + seconds
    while not (found := read(cursor))["items"] and time.monotonic() < deadline:
        cursor = found["next_cursor"]
        time.sleep(LOOK_SECONDS)
    return found


def _mark(head: Head, seq: int, skip: int = 0) -> Mark:
    return Mark(head.uid[:_OF_AN_ID], head.generation[:_OF_AN_ID], seq, skip)


def _notice(name: str, status: str) -> Document:
    about = {"seq": 0, "at": datetime.now(UTC), "kind": "collection", "cause": None}
    return {"type": "collection", **about, "id": name, "status": status, "collection": name}
