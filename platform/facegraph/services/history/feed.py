"""The change feed, with which a client keeps a copy of a collection in step."""

from collections.abc import Mapping, Sequence
from typing import Any

from facegraph.errors import Gone
from facegraph.services.consistency import get_collection, locked, stable_read
from facegraph.services.deps import Deps
from facegraph.services.events import audit_read
from facegraph.services.paging import DEFAULT_LIMIT, Cursors
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx
from facegraph.store.metadata import from_properties

NOW = "now"
"""In place of a cursor: skip all that has happened so far."""

_IDENTITY = ("id", "status", "name", "notes", "size", "quality", "version", "merged_into", "successors")
_REMEDY = f"Take a new one with cursor={NOW}, read the collection afresh, then poll from it."


def read_changes(
    deps: Deps, name: str, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None, actor: str
) -> dict[str, Any]:
    """Faces and identities that changed after the cursor, each as it is now. `next_cursor` is always there."""
    cursors = Cursors(deps, "changes", name)

    def read(tx: Tx, collection: Collection) -> dict[str, Any]:
        # A position says that every change up to `seq` was delivered, and so were `skip` entries of the next.
        start: list[Any] = [collection.generation, collection.seq if cursor == NOW else collection.feed_floor, 0]
        generation, seq, skip = start if cursor == NOW else cursors.read(cursor, start)
        if generation != collection.generation:
            raise Gone(f"The cursor {cursor!r:.80} is from before {name!r} was restored or made anew. {_REMEDY}")
        entries = tx.all("feed_entries", collection=name, after=seq, upto=collection.seq, skip=skip, limit=limit + 1)
        if seq < get_collection(tx, name).feed_floor:
            raise Gone(f"The cursor {cursor!r:.80} is older than the changes that {name!r} keeps. {_REMEDY}")

        following = entries.pop() if len(entries) > limit else None
        if following:
            position = [following["seq"] - 1, following["place"]]
        else:
            # The newest write may still be reaching the index of changes, so it counts only once it has been seen.
            position = [max(seq, collection.seq - 1, *(entry["seq"] for entry in entries)), 0]
        items = _items(deps, tx, collection, entries)
        return {"items": items, "next_cursor": cursors.write([generation, *position]), "has_more": bool(following)}

    changes = stable_read(deps, name, read)
    if items := changes["items"]:
        audit_read(deps, actor, "changes.read", name, first_seq=items[0]["seq"], last_seq=items[-1]["seq"])
    return changes


def _items(deps: Deps, tx: Tx, collection: Collection, entries: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    def look_up() -> list[tuple[Mapping[str, Any], dict[str, Any] | None]]:
        keys = [[entry["identity"], entry["row"], entry["erased"]] for entry in entries]
        found = {row["place"]: row["state"] for row in tx.all("feed_states", collection=collection.name, keys=keys)}
        return [(entry, found[place]) for place, entry in enumerate(entries)]

    states = look_up() if entries else []
    if any(not state and entry["seq"] == collection.seq and entry["kind"] != "erased" for entry, state in states):
        # A commit reaches its indexes one by one, so a new face can look erased. The lock waits for the commit's end.
        with locked(deps, collection.name):
            pass
        states = look_up()

    items = []
    for entry, state in states:
        change = {key: entry[key] for key in ("seq", "at", "kind", "cause")}
        if entry["identity"]:
            known = state or {"id": entry["identity"], "status": "erased"}
            items.append({"type": "identity", **change} | {key: known.get(key) for key in _IDENTITY})
        elif state:
            items.append({"type": "face", **change} | _face(state))
        elif entry["erased"]:
            items.append({"type": "face", **change, "id": entry["erased"], "status": "erased"})
    return items


def _face(face: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "id": face["id"],
        "status": "ignored" if face.get("_ignored") else "active",
        "identity_id": face.get("identity_id"),
        "confidence": face.get("confidence"),
        "metadata": from_properties(face),
    }
