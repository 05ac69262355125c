"""Closes a collection, and opens it again."""

from datetime import UTC, datetime

from facegraph import store
from facegraph.errors import Conflict
from facegraph.services.core import Deps, audit, get_collection, upkeep
from facegraph.store import Collection
from facegraph.store.core import update_collection


def close_collection(deps: Deps, name: str, *, actor: str) -> Collection:
    """Work under way would change it afterwards, so that must end first."""
    with upkeep(deps, name) as (tx, collection):
        if not collection.closed_at:
            for job in store.jobs.unfinished(tx, name):
                raise Conflict(f"{job.id} has not ended, so {name!r} cannot be closed. Wait for it, or cancel it.")
            if store.live.count_waiting(tx, name):
                raise Conflict(f"New faces in {name!r} are still being placed. Close it in a moment.")
            update_collection(tx, collection, closed_at=datetime.now(UTC), version=collection.version + 1)
            audit(deps, tx, actor, "collection.close", name)
        return get_collection(tx, name)


def reopen_collection(deps: Deps, name: str, *, actor: str) -> Collection:
    with upkeep(deps, name) as (tx, collection):
        if collection.closed_at:
            update_collection(tx, collection, closed_at=None, version=collection.version + 1)
            audit(deps, tx, actor, "collection.reopen", name)
        return get_collection(tx, name)
