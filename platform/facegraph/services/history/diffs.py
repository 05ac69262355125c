"""Says what changed between two runs, by identity or by face."""

import math
from collections import Counter, defaultdict

from facegraph import store
from facegraph.errors import Conflict
from facegraph.identities.lineage import is_most
from facegraph.identities.plan import lost_to
from facegraph.services.core import DEFAULT_LIMIT, Cursors, Deps, Page, audit_read, stable_read
from facegraph.services.history.moves import require_history, shares
from facegraph.services.runs import published_at
from facegraph.store import Collection, Tx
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
    `run`, or else the empty collection.
    """

    def read(tx: Tx, collection: Collection) -> Document:
        later, earlier, before, after = _span(tx, collection, run, since)
        gained: dict[str | None, Shares] = defaultdict(Counter)
        lost: dict[str | None, Shares] = defaultdict(Counter)
        for old, new, count in store.history.moves_between(tx, name, before, after):
            gained[new][old] = lost[old][new] = count
        added, removed = lost.pop(None, Counter()).total(), gained.pop(None, Counter()).total()
        moved = sum(faces.total() for faces in lost.values()) - removed
        order = sorted((-gained[id_].total() - lost[id_].total(), id_) for id_ in gained.keys() | lost.keys() if id_)

        cursors = Cursors(deps, "diff", collection.uid, later, earlier)
        passed = tuple(cursors.read(cursor, (-math.inf, "")))
        places = [place for place in order if place > passed][: limit + 1]
        sizes = {one[0]: one for one in store.history.sizes_as_of(tx, name, [id_ for _, id_ in places], before)}
        items = [_item(*sizes[id_], gained[id_], lost[id_]) for _, id_ in places]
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


def _item(identity: str, name: str | None, before: int, gained: Shares, lost: Shares) -> Document:
    after = before + gained.total() - lost.total()
    if not before:
        change = "split_off" if is_most(gained.total() - gained[None], gained.total()) else "created"
    elif not after:
        change = lost_to(Counter({id_: faces for id_, faces in lost.items() if id_})).status
    else:
        change = "changed"
    sizes = {"size_before": before, "size_after": after, "gained": shares(gained), "lost": shares(lost)}
    return {"id": identity, "name": name, "change": change} | sizes
