"""Makes many decisions and edits in one transaction, each with a seq of its own, and takes them back in one."""

import json
import secrets
from collections.abc import Sequence

from facegraph import store
from facegraph.errors import FacegraphError, NotFound
from facegraph.services.browse import describe_identities
from facegraph.services.bulk.answers import check_count, refusal, tally
from facegraph.services.core import Deps, audit, find_identity, land_whole, lock_collection, locked, storable
from facegraph.services.corrections import decide_within, edit_within, take_back, undo_within
from facegraph.store import Tx
from facegraph.store.bulk import Bulk, Done
from facegraph.values import Document


def correct_in_bulk(
    deps: Deps, name: str, items: Sequence[Document], *, all_or_none: bool = False, actor: str
) -> Document:
    """An item has a `decision`, or an `identity` with its `id` and what to set. Each sees what those before it did."""
    check_count(items)
    deps.require_space()
    bulk_id, answers, steps = f"b{secrets.token_hex(8)}", [], []
    with locked(deps, name, settled=True) as (tx, collection):
        for index, item in enumerate(items):
            try:
                answer, done = _carry_out(deps, tx, name, item, bulk_id, index, actor)
            except FacegraphError as error:
                answers.append(refusal(error))
                continue
            answers.append(answer)
            steps += [done] if done["decision"] or done["identities"] else []
        counted = tally(answers, all_or_none)
        bulk = store.bulk.create_bulk(tx, name, bulk_id, actor, json.dumps(steps))
        audit(deps, tx, actor, "bulk.make", name, bulk=bulk_id, done=counted["done"], refused=counted["refused"])
        land_whole(deps, tx, collection)
    return _describe(bulk) | counted


def undo_bulk(deps: Deps, name: str, bulk_id: str, *, actor: str) -> Document:
    """From the last item to the first. `kept` has the indexes of edits that could not be taken back whole."""
    deps.require_space()
    with locked(deps, name, settled=True) as (tx, collection):
        if not (storable(bulk_id) and (bulk := store.bulk.find_bulk(tx, name, bulk_id))):
            raise NotFound(f"The collection {name!r} has had no bulk call {bulk_id!r:.80}.")
        if bulk.undone_at:
            return _describe(bulk)
        kept = []
        for done in reversed(bulk.steps):
            collection = lock_collection(tx, name)
            if done["decision"]:
                undo_within(deps, tx, collection, done["decision"], actor=actor)
            elif not take_back(deps, tx, collection, done["identities"], f"{bulk_id}.{done['index']}", actor=actor):
                kept.append(done["index"])
        audit(deps, tx, actor, "bulk.undo", name, bulk=bulk_id)
        land_whole(deps, tx, collection)
        return _describe(store.bulk.mark_undone(tx, name, bulk_id, actor)) | {"kept": sorted(kept)}


def _carry_out(
    deps: Deps, tx: Tx, name: str, item: Document, bulk_id: str, index: int, actor: str
) -> tuple[Document, Done]:
    collection = lock_collection(tx, name)
    if "decision" in item:
        made = decide_within(deps, tx, collection, **item["decision"], actor=actor)
        own = None if made.get("repeated") else made["id"]
        return {"status": 201 if own else 200, "decision": made}, Done(index=index, decision=own, identities=[])
    changes = dict(item["identity"])
    id_, version = changes.pop("id"), changes.pop("version", None)
    edited = edit_within(deps, tx, collection, id_, changes, actor=actor, version=version, step=f"{bulk_id}.{index}")
    [identity] = describe_identities(tx, name, [find_identity(tx, collection, id_)])
    return {"status": 200, "identity": identity}, Done(index=index, decision=None, identities=edited)


def _describe(bulk: Bulk) -> Document:
    return bulk.model_dump(exclude={"steps"}) | {"undone": bool(bulk.undone_at)}
