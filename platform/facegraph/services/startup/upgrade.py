"""Brings a collection that an earlier release stored, in a home or in a backup, up to this release's format."""

from contextlib import suppress

from facegraph import store
from facegraph.errors import NotFound
from facegraph.identities.lineage import Status
from facegraph.ingest.sightings import photo_of
from facegraph.services.core import Deps, list_collections, upkeep
from facegraph.services.faces import complete_appearances
from facegraph.store import Collection
from facegraph.store.core import update_collection
from facegraph.store.migrations import FORMAT
from facegraph.values import chunks

_ROWS_A_WRITE = 10_000


def upgrade_collections(deps: Deps) -> None:
    """Safe to repeat."""
    for collection in list_collections(deps):
        with suppress(NotFound):
            upgrade_collection(deps, collection)


def upgrade_collection(deps: Deps, collection: Collection) -> None:
    if collection.format < FORMAT:
        _number_photos(deps, collection)
        complete_appearances(deps, collection)
        _tie_descriptions_to_faces(deps, collection.name)


def _number_photos(deps: Deps, collection: Collection) -> None:
    """Format 1 did not record which faces their metadata puts in one photo."""
    for start, end in collection.spans(_ROWS_A_WRITE):
        with deps.graph.read() as tx:
            faces = store.startup.unnumbered_faces(tx, collection.name, start, end)
        if photos := [(face.row, photo) for face in faces if (photo := photo_of(face.metadata)) >= 0]:
            with upkeep(deps, collection.name) as (tx, now):
                store.startup.number_photos(tx, now.name, photos)
                update_collection(tx, now, has_media=True)


def _tie_descriptions_to_faces(deps: Deps, name: str) -> None:
    """Format 1 did not record whom a retired identity's name was about, but the faces' history tells."""
    with deps.graph.read() as tx:
        retired = store.erasure.described_identities(tx, name, [Status.MERGED, Status.DISSOLVED])
        last_faces = store.startup.last_faces(tx, name, retired) if retired else []
    for chunk in chunks(last_faces):
        with upkeep(deps, name) as (tx, _):
            store.membership.remember_faces(tx, name, chunk)
    with upkeep(deps, name) as (tx, collection):
        if not collection.history_floor:  # or else a face may be there that has forgotten the identity
            store.membership.forget_descriptions(tx, name, retired)
        update_collection(tx, collection, format=FORMAT)
