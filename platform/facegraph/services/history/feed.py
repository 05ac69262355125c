"""The change feed, with which a client keeps a copy of a collection in step."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from facegraph import store
from facegraph.errors import Gone, InvalidInput
from facegraph.identities.lineage import Status
from facegraph.services.browse import metadata_of
from facegraph.services.core import DEFAULT_LIMIT, Cursors, Deps, audit_read, get_collection, stable_read, upkeep
from facegraph.services.faces import moment
from facegraph.services.history.times import seq_at
from facegraph.store import Collection, Tx
from facegraph.store.history import Current, FeedEntry
from facegraph.values import Document

NOW = "now"
"""In place of a cursor: skip all that has happened so far."""

_IDENTITY = ("id", "status", "name", "notes", "size", "quality", "version", "merged_into", "successors")
_REMEDY = f"Take a new one with cursor={NOW}, read the collection afresh, then poll from it."


class Position(NamedTuple):
    """Every change up to `seq` was delivered, and so were `skip` entries of the next."""

    seq: int
    skip: int = 0


@dataclass(frozen=True)
class Stretch:
    items: list[Document]
    end: Position
    has_more: bool


def read_changes(
    deps: Deps,
    name: str,
    *,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
    since: str | None = None,
    actor: str,
) -> Document:
    """Faces and identities that changed after the cursor, each as it is now. `next_cursor` is always there.

    With no cursor it starts at the date or time `since`, or else at the oldest change that is kept.
    """
    cursors, time = Cursors(deps, "changes", name), start_time(since, cursor)

    def read(tx: Tx, collection: Collection) -> Document:
        start = collection.generation, collection.seq if cursor == NOW else collection.feed_floor, 0
        generation, seq, skip = start if cursor == NOW else cursors.read(cursor, start)
        if time:
            if (then := seq_at(deps, tx, name, collection.feed_floor, time)) is None:
                raise Gone(f"{since} is before the changes that {name!r} keeps. {_REMEDY}")
            seq = then
        if generation != collection.generation:
            raise Gone(f"The cursor {cursor!r:.80} is from before {name!r} was restored or made anew. {_REMEDY}")
        if not (found := read_stretch(deps, tx, collection, Position(seq, skip), limit)):
            raise Gone(f"The cursor {cursor!r:.80} is older than the changes that {name!r} keeps. {_REMEDY}")
        return {
            "items": found.items,
            "next_cursor": cursors.write([generation, *found.end]),
            "has_more": found.has_more,
        }

    changes = stable_read(deps, name, read)
    audit_changes(deps, actor, name, changes["items"])
    return changes


def start_time(since: str | None, cursor: str | None) -> datetime | None:
    """A cursor goes on from where it was, so a client may keep sending the time that it began with."""
    time = moment(since) if since else None
    if time and cursor == NOW:
        raise InvalidInput(f"cursor={NOW} skips the past, and `since` asks for it. Give one of the two.")
    return None if cursor else time


def audit_changes(deps: Deps, actor: str, name: str, items: Sequence[Document]) -> None:
    if items:
        audit_read(deps, actor, "changes.read", name, first_seq=items[0]["seq"], last_seq=items[-1]["seq"])


def read_stretch(
    deps: Deps,
    tx: Tx,
    collection: Collection,
    start: Position,
    limit: int,
    *,
    with_jobs: bool = False,
    one_event: bool = False,
) -> Stretch | None:
    """None if some of it has been pruned. `one_event` ends it after one job, or after the rest of one write."""
    name = collection.name
    # The newest write may still be reaching the index of changes, so it counts only once it has been seen.
    seen = max(start.seq, collection.seq - 1, store.history.newest_change(tx, name, collection.seq) or 0)
    entries = store.history.feed_entries(tx, name, start.seq, seen, start.skip, limit + 1, with_jobs)
    if start.seq < get_collection(tx, name).feed_floor:
        return None
    if one_event:
        limit = min(limit, sum((entry.seq, entry.job) == (entries[0].seq, entries[0].job) for entry in entries))
    following = entries[limit:]
    end = Position(following[0].seq - 1, following[0].place) if following else Position(seen)
    return Stretch(_items(deps, tx, collection, entries[:limit]), end, bool(following))


def _items(deps: Deps, tx: Tx, collection: Collection, entries: Sequence[FeedEntry]) -> list[Document]:
    def look_up() -> list[tuple[FeedEntry, Current]]:
        keys = [(entry.identity, entry.row, entry.erased) for entry in entries]
        found = sorted(store.history.feed_states(tx, collection.name, keys), key=lambda now: now.place)
        return list(zip(entries, found, strict=True))

    states = look_up() if entries else []
    absent = [entry for entry, now in states if not (now.identity or now.face or entry.job)]
    if any(entry.seq == collection.seq and entry.kind != "erased" for entry in absent):
        # A commit reaches its indexes one by one, so a new face can look erased. The lock waits for the commit's end.
        with upkeep(deps, collection.name):
            pass
        states = look_up()

    items, metadata = [], metadata_of(tx, collection.name, [now.identity for _, now in states if now.identity])
    for entry, now in states:
        change = entry.pick("seq", "at", "kind", "cause")
        if entry.job:
            items.append(
                {"type": "job", **change, "kind": "job", "cause": None, "id": entry.job, "status": entry.outcome}
            )
        elif entry.identity:
            known = {**vars(now.identity), **now.identity.measures} if now.identity else {"id": entry.identity}
            shown = {key: known.get(key) for key in _IDENTITY} | {"status": known.get("status", Status.ERASED)}
            items.append({"type": "identity", **change, **shown, **metadata.get(entry.identity, {})})
        elif face := now.face:
            placed = {"identity_id": face.identity_id, "confidence": face.confidence, "metadata": face.metadata}
            status = "ignored" if face.ignored else "active"
            items.append({"type": "face", **change, "id": face.id, "status": status, **placed})
        elif entry.erased:
            items.append({"type": "face", **change, "id": entry.erased, "status": "erased"})
    return items
