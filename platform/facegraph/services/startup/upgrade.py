"""Brings a collection that an earlier release stored, in a home or in a backup, up to this release's format."""

from contextlib import suppress

from facegraph import store
from facegraph.errors import NotFound
from facegraph.identities.lineage import Status
from facegraph.services.core import Deps, list_collections, locked
from facegraph.store.core import update_collection
from facegraph.store.migrations import FORMAT
from facegraph.values import chunks


def upgrade_collections(deps: Deps) -> None:
    """Safe to repeat."""
    for collection in list_collections(deps):
        if collection.format < FORMAT:
            with suppress(NotFound):
                _tie_descriptions_to_faces(deps, collection.name)


def _tie_descriptions_to_faces(deps: Deps, name: str) -> None:
    """Format 1 did not record whom a retired identity's name was about, but the faces' history tells."""
    with deps.graph.read() as tx:
        retired = store.erasure.described_identities(tx, name, [Status.MERGED, Status.DISSOLVED])
        last_faces = store.startup.last_faces(tx, name, retired) if retired else []
    for chunk in chunks(last_faces):
        with locked(deps, name) as (tx, _):
            store.membership.remember_faces(tx, name, chunk)
    with locked(deps, name) as (tx, collection):
        if not collection.history_floor:  # or else a face may be there that has forgotten the identity
            store.membership.forget_descriptions(tx, name, retired)
        update_collection(tx, collection, format=FORMAT)
