"""Brings a collection that an earlier release stored, in a home or in a backup, up to this release's format."""

from contextlib import suppress

from facegraph.errors import NotFound
from facegraph.services.collections import list_collections
from facegraph.services.consistency import locked, update_collection
from facegraph.services.deps import Deps
from facegraph.services.membership import chunks
from facegraph.store.migrations import FORMAT


def upgrade_collections(deps: Deps) -> None:
    """Safe to repeat."""
    for collection in list_collections(deps):
        if collection.format < FORMAT:
            with suppress(NotFound):
                _tie_descriptions_to_faces(deps, collection.name)


def _tie_descriptions_to_faces(deps: Deps, name: str) -> None:
    """Format 1 did not record whom a retired identity's name was about, but the faces' history tells."""
    with deps.graph.read() as tx:
        retired = tx.column("described_identities", collection=name, statuses=["merged", "dissolved"])
        last_faces = tx.column("last_faces", collection=name, ids=retired) if retired else []
    for chunk in chunks(last_faces):
        with locked(deps, name) as (tx, _):
            tx.run("remember_faces", collection=name, items=chunk)
    with locked(deps, name) as (tx, collection):
        if not collection.history_floor:  # or else a face may be there that has forgotten the identity
            tx.run("forget_descriptions", collection=name, items=retired)
        update_collection(tx, collection, format=FORMAT)
