"""Says what changed between two runs, or what a held run would change, by identity or by face."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable

from facegraph import store
from facegraph.errors import Conflict
from facegraph.identities.lineage import is_most
from facegraph.identities.plan import lost_to
from facegraph.services.core import DEFAULT_LIMIT, Cursors, Deps, Page, audit_read, stable_read
from facegraph.services.history.held import Held
from facegraph.services.history.moves import require_history, shares
from facegraph.services.runs import find_run, published_at
from facegraph.store import Collection, Tx
from facegraph.store.jobs import JobStatus
from facegraph.values import Document

Shares = Counter[str | None]


def diff_identities(
    deps: Deps,
    name: str,
    run: str | None = None,
    since: str | None = None,
    *,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
    actor: str,
) -> Document:
    """Totals, and a page of the identities that gained or lost faces, most changed first.

    `run` is the last one by default. `since` is the run to compare with: by default the one that published before
    `run`, or else the empty collection. Of a held run, the named and the confirmed identities come first.
    """

    def published(tx: Tx, collection: Collection) -> Document:
        later, earlier, before, after = _span(tx, collection, run, since)
        flows = Flows(store.history.moves_between(tx, name, before, after))
        ids, following = flows.page(Cursors(deps, "diff", collection.uid, later, earlier), cursor, limit)
        sizes = {one[0]: one for one in store.history.sizes_as_of(tx, name, ids, before)}
        items = [flows.item(*sizes[id_]) for id_ in ids]
        return {"run": later, "since": earlier, "counts": flows.counts, "items": items, "next_cursor": following}

    def read(tx: Tx, collection: Collection) -> Document:
        if not (held := _held(deps, tx, collection, run, since)):
            return published(tx, collection)
        flows, sizes = Flows(held.moves()), held.sizes()
        names = {id_: str(called) for called, id_ in store.core.named_identity_keys(tx, name)}
        cursors = Cursors(deps, "held diff", collection.uid, run)
        ids, following = flows.page(cursors, cursor, limit, {*names, *held.confirmed})
        samples = held.samples(ids)
        items = [
            flows.item(id_, names.get(id_), sizes[id_]) | {"confirmed": id_ in held.confirmed, "samples": samples[id_]}
            for id_ in ids
        ]
        head = {"run": run, "since": collection.last_run, "held": True}
        return head | {"counts": flows.counts, "items": items, "next_cursor": following}

    diff = stable_read(deps, name, read)
    audit_read(deps, actor, "run.diff", name, run=diff["run"], since=diff["since"])
    return diff


def diff_faces(
    deps: Deps,
    name: str,
    run: str | None = None,
    since: str | None = None,
    *,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
    actor: str,
) -> Page:
    """The faces whose identity differs between the two runs, by id. A held run's are in input order."""

    def read(tx: Tx, collection: Collection) -> Page:
        if held := _held(deps, tx, collection, run, since):
            cursors = Cursors(deps, "held faces", collection.uid, run)
            faces = held.faces(cursors.read(cursor, -1), limit + 1)
            rows = [face.pop("row") for face in faces]
            return cursors.page(faces, limit, lambda _: rows[limit - 1])
        later, earlier, before, after = _span(tx, collection, run, since)
        cursors = Cursors(deps, "diff faces", collection.uid, later, earlier)
        faces = store.history.faces_moved_between(tx, name, before, after, cursors.read(cursor, ""), limit + 1)
        return cursors.page(faces, limit, lambda face: face["id"])

    page = stable_read(deps, name, read)
    audit_read(deps, actor, "run.diff", name, run=run, since=since)
    return page


def _span(tx: Tx, collection: Collection, run: str | None, since: str | None) -> tuple[str, str | None, int, int]:
    if not (run := run or collection.last_run):
        raise Conflict(f"The collection {collection.name!r} has had no run yet. Start one with `facegraph run`.")
    after = published_at(tx, collection, run)
    require_history(collection, after, f"the run {run}")
    since = since or store.history.run_before(tx, collection.name, after)
    before = published_at(tx, collection, since) if since else 0
    require_history(collection, before, f"the run {since}" if since else f"the time before the run {run}")
    return run, since, before, after


def _held(deps: Deps, tx: Tx, collection: Collection, run: str | None, since: str | None) -> Held | None:
    if not run or (found := find_run(tx, collection, run)).status is not JobStatus.AWAITING_APPROVAL:
        return None
    if since:
        raise Conflict(
            f"{run} waits for approval, so it is compared with the identities that it found. Leave out `since`."
        )
    return Held(deps, tx, collection, found)


class Flows:
    """Where each identity's faces came from and went to. A move is two ids or None, and a number of faces."""

    def __init__(self, moves: Iterable[tuple[str | None, str | None, int]]) -> None:
        self.gained: dict[str | None, Shares] = defaultdict(Counter)
        self.lost: dict[str | None, Shares] = defaultdict(Counter)
        for old, new, count in moves:
            self.gained[new][old] = self.lost[old][new] = count
        added, removed = self.lost.pop(None, Counter()).total(), self.gained.pop(None, Counter()).total()
        moved = sum(faces.total() for faces in self.lost.values()) - removed
        self.ids = [id_ for id_ in self.gained.keys() | self.lost.keys() if id_]
        self.counts = {"added": added, "moved": moved, "removed": removed, "identities": len(self.ids)}

    def page(
        self, cursors: Cursors, cursor: str | None, limit: int, first: Container[str | None] = ()
    ) -> tuple[list[str], str | None]:
        """Some ids, the most changed first, and the cursor after them."""
        lead = self.counts["added"] + self.counts["removed"] + 2 * self.counts["moved"]
        order = sorted((-lead * (id_ in first) - (self.gained[id_] + self.lost[id_]).total(), id_) for id_ in self.ids)
        passed = tuple(cursors.read(cursor, (-math.inf, "")))
        places = [place for place in order if place > passed][: limit + 1]
        return [id_ for _, id_ in places[:limit]], cursors.write(places[limit - 1]) if len(places) > limit else None

    def item(self, identity: str, name: str | None, before: int) -> Document:
        gained, lost = self.gained[identity], self.lost[identity]
        after = before + gained.total() - lost.total()
        if not before:
            change = "split_off" if is_most(gained.total() - gained[None], gained.total()) else "created"
        elif not after:
            change = lost_to(Counter({id_: faces for id_, faces in lost.items() if id_})).status
        else:
            change = "changed"
        sizes = {"size_before": before, "size_after": after, "gained": shares(gained), "lost": shares(lost)}
        return {"id": identity, "name": name, "change": change} | sizes
