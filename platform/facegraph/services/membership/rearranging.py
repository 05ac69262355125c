"""Makes a few identities obey the decisions, at once and in the caller's transaction."""

from collections.abc import Mapping

import numpy as np

from facegraph import store
from facegraph.identities.plan import Plan, reconcile
from facegraph.identities.state import as_labels
from facegraph.services.core import Deps
from facegraph.services.membership.reading import Present
from facegraph.services.membership.writing import apply_steps, mark_stale, steps_for
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection


def rearrange(
    deps: Deps,
    tx: Tx,
    collection: Collection,
    part: Present,
    kind: str,
    cause: str | None,
    *,
    wanted: Mapping[int, str] | None = None,
    afresh: bool = False,
) -> Plan:
    """Start from the present identities, or with `afresh` from the method's clusters. `wanted` has ids by row."""
    state = part.state
    rows = state.rows.tolist()
    labels = as_labels(state.method_clusters() if afresh else state.identity)
    vectors = deps.folder(collection).vectors(collection.rows)
    plan = reconcile(state, labels, vectors, wanted=[wanted.get(row) for row in rows] if wanted else None)

    # Until it is scored again, a face keeps its confidence, and one that only a person has placed has theirs.
    confidence = np.nan_to_num(part.confidence, nan=1.0).tolist()
    apply_steps(tx, collection, steps_for(state, plan, confidence), kind, cause)
    moved = [row for row, old, new in zip(rows, state.identity, plan.identity, strict=True) if old and old != new]
    store.membership.cut_crossing_edges(tx, collection.name, moved)
    mark_stale(deps, tx, collection, list(plan.fates))
    gained = len(set(plan.identity) - {None}) - len(set(state.identity) - {None})
    counters = {"identities": collection.identities + gained, "edits": collection.edits + 1}
    update_collection(tx, collection, changed=collection.seq, **counters)
    return plan
