"""What one run did, or would do if approved, with faces to judge it by."""

from collections import defaultdict

from facegraph import store
from facegraph.services.core import Cursors, Deps, audit_read, stable_read
from facegraph.services.history.diffs import Flows, diff_identities
from facegraph.services.history.moves import require_history
from facegraph.services.runs import find_run, get_run, published_at
from facegraph.store import Collection, Tx
from facegraph.store.jobs import JobStatus
from facegraph.values import Document

_SAMPLES = 3


def run_changes(deps: Deps, name: str, run: str, *, limit: int, cursor: str | None = None, actor: str) -> Document:
    """As `diff_identities` gives for a held run, with `samples`. `since` is the run that published before it.

    A diff between two runs also has the decisions and the arrivals between them. This has only the run's own moves,
    for as long as the change feed remembers where they began. After that it is such a diff, and `mixed`.
    """
    if get_run(deps, name, run)["status"] == JobStatus.AWAITING_APPROVAL:
        return diff_identities(deps, name, run, limit=limit, cursor=cursor, actor=actor)

    def read(tx: Tx, collection: Collection) -> Document:
        after, found = published_at(tx, collection, run), find_run(tx, collection, run)
        since, remembered = store.history.run_before(tx, name, after), found.number >= collection.feed_floor
        first = store.history.first_change_of(tx, name, run, found.number, after) if remembered else None
        if own := bool(first or not (found.moved or found.placed)):
            before = first - 1 if first else after
        else:
            before = published_at(tx, collection, since) if since else 0
        require_history(collection, before, f"the time before the run {run}")
        flows = Flows(store.history.moves_between(tx, name, before, after))
        ids, following = flows.page(Cursors(deps, "run changes", collection.uid, run), cursor, limit)
        samples: dict[str, dict[str, list[str]]] = defaultdict(lambda: {"kept": [], "gained": [], "lost": []})
        for id_, kind, faces in store.history.samples_between(tx, name, ids, before, after, _SAMPLES):
            samples[id_][kind] = faces
        sizes = {one[0]: one for one in store.history.sizes_as_of(tx, name, ids, before)}
        items = [flows.item(*sizes[id_]) | {"samples": samples[id_]} for id_ in ids]
        return {
            "since": since,
            "mixed": bool(since) and not own,
            "counts": flows.counts,
            "items": items,
            "next_cursor": following,
        }

    found = stable_read(deps, name, read)
    audit_read(deps, actor, "run.diff", name, run=run, since=found["since"])
    return found
