"""Says what changed between two runs, by identity or by face."""

from collections import Counter, defaultdict
from typing import Any

from facegraph.errors import Conflict
from facegraph.identities.plan import lost_to
from facegraph.services.consistency import stable_read
from facegraph.services.deps import Deps
from facegraph.services.events import audit_read
from facegraph.services.history import require_history, shares
from facegraph.services.paging import DEFAULT_LIMIT, Cursors, Page
from facegraph.services.runs import published_run
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx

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
) -> dict[str, Any]:
    """Totals, and a page of the identities that gained or lost faces, most changed first.

    `run` is the last one by default. `since` is the run to compare with: by default the one that published before
    `run`, or else the empty collection.
    """

    def read(tx: Tx, collection: Collection) -> dict[str, Any]:
        later, earlier, span = _span(tx, collection, run, since)
        gained: dict[str | None, Shares] = defaultdict(Counter)
        lost: dict[str | None, Shares] = defaultdict(Counter)
        for flow in tx.all("moves_between", collection=name, **span):
            gained[flow["after"]][flow["before"]] = lost[flow["before"]][flow["after"]] = flow["faces"]
        added, removed = lost.pop(None, Counter()).total(), gained.pop(None, Counter()).total()
        moved = sum(faces.total() for faces in lost.values()) - removed
        order = sorted((-gained[id_].total() - lost[id_].total(), id_) for id_ in gained.keys() | lost.keys())

        cursors = Cursors(deps, "diff", collection.uid, later, earlier)
        passed = tuple(cursors.read(cursor, ()))
        places = [place for place in order if place > passed][: limit + 1]
        found = tx.all("sizes_as_of", collection=name, identities=[id_ for _, id_ in places], seq=span["before"])
        known = {identity["id"]: identity for identity in found}
        items = [_item(known[id_], gained[id_], lost[id_]) for _, id_ in places]
        page = cursors.page(items, limit, lambda _: places[limit - 1])
        counts = {"added": added, "moved": moved, "removed": removed, "identities": len(order)}
        return {"run": later, "since": earlier, "counts": counts, "items": page.items, "next_cursor": page.next_cursor}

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
    """The faces whose identity differs between the two runs, by id."""

    def read(tx: Tx, collection: Collection) -> Page:
        later, earlier, span = _span(tx, collection, run, since)
        cursors = Cursors(deps, "diff faces", collection.uid, later, earlier)
        faces = tx.all("faces_moved_between", collection=name, **span, last=cursors.read(cursor, ""), limit=limit + 1)
        return cursors.page(faces, limit, lambda face: face["id"])

    page = stable_read(deps, name, read)
    audit_read(deps, actor, "run.diff", name, run=run, since=since)
    return page


def _span(tx: Tx, collection: Collection, run: str | None, since: str | None) -> tuple[str, str | None, dict[str, int]]:
    if not (run := run or collection.last_run):
        raise Conflict(f"The collection {collection.name!r} has had no run yet. Start one with `facegraph run`.")
    after = published_run(tx, collection, run)["seq"]
    require_history(collection, after, f"the run {run}")
    since = since or tx.value("run_before", collection=collection.name, seq=after)
    before = published_run(tx, collection, since)["seq"] if since else 0
    require_history(collection, before, f"the run {since}" if since else f"the time before the run {run}")
    return run, since, {"before": before, "after": after}


def _item(identity: dict[str, Any], gained: Shares, lost: Shares) -> dict[str, Any]:
    before = identity["size"]
    after = before + gained.total() - lost.total()
    if not before:
        change = "split_off" if 2 * gained[None] < gained.total() else "created"
    elif not after:
        change = lost_to(Counter({id_: faces for id_, faces in lost.items() if id_})).status
    else:
        change = "changed"
    sizes = {"size_before": before, "size_after": after, "gained": shares(gained), "lost": shares(lost)}
    return {"id": identity["id"], "name": identity["name"], "change": change} | sizes
