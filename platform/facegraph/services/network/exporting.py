"""Writes the network for Gephi: as GraphML, or as the two tables that its Data Laboratory imports."""

from collections.abc import Iterator
from pathlib import Path

from facegraph import store
from facegraph.errors import InvalidInput, Unavailable
from facegraph.ingest.atomic import check_destination
from facegraph.ingest.graphml import write_graphml
from facegraph.ingest.write import write_faces
from facegraph.services.core import Deps, audit_read, get_collection
from facegraph.services.network.reading import require_network
from facegraph.store import Tx
from facegraph.values import Document

_A_READ = 10_000
_PEOPLE = ("id", "label", "faces", "community", "bridging")
_LINKS = ("source", "target", "type", "weight", "count", "first", "last", "source_name", "target_name")


def check_network_file(path: Path) -> None:
    if path.suffix.lower() not in (".graphml", ".csv"):
        raise InvalidInput(f"The suffix of {path} does not name a format for the network. Use .graphml or .csv.")
    check_destination(path)


def export_network(deps: Deps, name: str, path: Path, *, people: bool = False, actor: str) -> None:
    """GraphML has both people and links. A CSV has the links, or with `people` those."""
    check_network_file(path)
    with deps.graph.read() as tx:
        before = require_network(tx, get_collection(tx, name))

        def unchanged(rows: Iterator[Document]) -> Iterator[Document]:
            yield from rows
            if not before.complete or store.network.built(tx, name) != before:
                raise Unavailable(f"The network of {name!r} is only partly built. Wait for its job, or build it again.")

        audit_read(deps, actor, "network.export", name, format=path.suffix.lower()[1:], path=str(path))
        if path.suffix.lower() == ".graphml":
            links = ({key: link[key] for key in _LINKS[:2] + _LINKS[3:7]} for link in _links(tx, name))
            write_graphml(path, _people(tx, name), unchanged(links), directed=False)
        else:
            write_faces(
                path, _PEOPLE if people else _LINKS, unchanged(_people(tx, name) if people else _links(tx, name))
            )


def _people(tx: Tx, name: str) -> Iterator[Document]:
    after = ""
    while found := store.network.people_by_id(tx, name, after, _A_READ):
        after = found[-1].id
        for one in found:
            yield dict(
                zip(_PEOPLE, (one.id, one.name or one.id[:7], one.size, one.community, one.bridging), strict=True)
            )


def _links(tx: Tx, name: str) -> Iterator[Document]:
    after = "", ""
    while found := store.network.all_links(tx, name, *after, _A_READ):
        after = found[-1].source, found[-1].target
        for link in found:
            times = {key: time.isoformat() for key, time in (("first", link.first), ("last", link.last)) if time}
            yield link.model_dump() | times | {"type": "Undirected"}
