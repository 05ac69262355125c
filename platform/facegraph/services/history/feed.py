"""The change feed, with which a client keeps a copy of a collection in step."""

from collections.abc import Sequence

from facegraph import store
from facegraph.errors import Gone
from facegraph.identities.lineage import Status
from facegraph.services.core import DEFAULT_LIMIT, Cursors, Deps, audit_read, get_collection, locked, stable_read
from facegraph.store import Collection, Tx
from facegraph.store.history import Current, FeedEntry
from facegraph.values import Document

NOW = "now"
"""In place of a cursor: skip all that has happened so far."""

_IDENTITY = ("id", "status", "name", "notes", "size", "quality", "version", "merged_into", "successors")
_REMEDY = f"Take a new one with cursor={NOW}, read the collection afresh, then poll from it."


def read_changes(
    deps: Deps, name: str, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None, actor: str
) -> Document:
    """Faces and identities that changed after the cursor, each as it is now. `next_cursor` is always there."""
    cursors = Cursors(deps, "changes", name)

    def read(tx: Tx, collection: Collection) -> Document:
        # A position says that every change up to `seq` was delivered, and so were `skip` entries of the next.
        start = collection.generation, collection.seq if cursor == NOW else collection.feed_floor, 0
        generation, seq, skip = start if cursor == NOW else cursors.read(cursor, start)
        if generation != collection.generation:
            raise Gone(f"The cursor {cursor!r:.80} is from before {name!r} was restored or made anew. {_REMEDY}")
        entries = store.history.feed_entries(tx, name, after=seq, upto=collection.seq, skip=skip, limit=limit + 1)
        if seq < get_collection(tx, name).feed_floor:
            raise Gone(f"The cursor {cursor!r:.80} is older than the changes that {name!r} keeps. {_REMEDY}")

        following = entries.pop() if len(entries) > limit else None
        if following:
            position = [following.seq - 1, following.place]
        else:
            # The newest write may still be reaching the index of changes, so it counts only once it has been seen.
            position = [max(seq, collection.seq - 1, *(entry.seq for entry in entries)), 0]
        items = _items(deps, tx, collection, entries)
        return {"items": items, "next_cursor": cursors.write([generation, *position]), "has_more": bool(following)}

    changes = stable_read(deps, name, read)
    if items := changes["items"]:
        audit_read(deps, actor, "changes.read", name, first_seq=items[0]["seq"], last_seq=items[-1]["seq"])
    return changes


def _items(deps: Deps, tx: Tx, collection: Collection, entries: Sequence[FeedEntry]) -> list[Document]:
    def look_up() -> list[tuple[FeedEntry, Current]]:
        keys = [(entry.identity, entry.row, entry.erased) for entry in entries]
        found = sorted(store.history.feed_states(tx, collection.name, keys), key=lambda now: now.place)
        return list(zip(entries, found, strict=True))

    states = look_up() if entries else []
    absent = [entry for entry, now in states if not (now.identity or now.face)]
    if any(entry.seq == collection.seq and entry.kind != "erased" for entry in absent):
        # A commit reaches its indexes one by one, so a new face can look erased. The lock waits for the commit's end.
        with locked(deps, collection.name):
            pass
        states = look_up()

    items = []
    for entry, now in states:
        change = entry.pick("seq", "at", "kind", "cause")
        if entry.identity:
            known = {**vars(now.identity), **now.identity.measures} if now.identity else {"id": entry.identity}
            shown = {key: known.get(key) for key in _IDENTITY} | {"status": known.get("status", Status.ERASED)}
            items.append({"type": "identity", **change, **shown})
        elif face := now.face:
            placed = {"identity_id": face.identity_id, "confidence": face.confidence, "metadata": face.metadata}
            status = "ignored" if face.ignored else "active"
            items.append({"type": "face", **change, "id": face.id, "status": status, **placed})
        elif entry.erased:
            items.append({"type": "face", **change, "id": entry.erased, "status": "erased"})
    return items
