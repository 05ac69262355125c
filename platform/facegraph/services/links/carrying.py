"""Brings in links from a backup or a job, whose faces may have moved or gone since they were read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from facegraph import store
from facegraph.services.core import Deps, list_collections
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection
from facegraph.store.dump import from_json, in_batches, to_json
from facegraph.store.links import End
from facegraph.store.queries import Properties


def link_lines(tx: Tx) -> Iterator[bytes]:
    return (to_json(list(found)) + b"\n" for found in store.links.dump_links(tx))


def load_links(deps: Deps, lines: Iterable[bytes]) -> None:
    """Into a restored store, before the ledger is applied."""
    collections = list_collections(deps)
    for batch in in_batches(lines, lambda _: None, from_json):
        with deps.graph.write() as tx:
            add_links(tx, collections, batch)


def add_links(tx: Tx, collections: Sequence[Collection], links: Sequence[tuple[Properties, Sequence[End]]]) -> None:
    """Those whose two ends are in these collections."""
    uids = {one.uid for one in collections}
    links = [(link, ends) for link, ends in links if sum(end["uid"] in uids for end in ends) == 2]
    store.links.create_links(tx, links)
    for collection in collections:
        if ids := sorted({end["identity"] for _, ends in links for end in ends if end["uid"] == collection.uid}):
            update_collection(tx, collection, has_links=True)
            store.links.follow_faces(tx, linked := replace(collection, has_links=True), ids)
            store.links.drop_bereft(tx, linked, [])
    store.links.draw_links(tx, [str(link["id"]) for link, _ in links])
