"""Walks a collection's active identities in the order of one property, along its index."""

import math
from dataclasses import dataclass
from string import Template

from neo4j.exceptions import ClientError

from facegraph.errors import Unavailable
from facegraph.store.core import LAST_TEXT, Key
from facegraph.store.graph import Graph, Tx
from facegraph.store.nodes import Identity
from facegraph.store.queries import load_query

_ALWAYS_INDEXED = ("quality", "size", "name")
_SECONDS_FOR_AN_INDEX = 8


@dataclass(frozen=True)
class Order:
    key: str  # goes into the text of a query, so it must be one of ours
    descending: bool

    def query(self, name: str) -> str:
        """Neo4j uses an index only for a property that the text names, so these two queries have blanks."""
        blanks = {
            "key": self.key,
            "beyond": "<" if self.descending else ">",
            "way": "DESC" if self.descending else "ASC",
        }
        return Template(load_query(f"browse/{name}")).safe_substitute(blanks)


def sorted_identities(
    tx: Tx, collection: str, order: Order, after: Key | None, min_size: int, limit: int
) -> list[Identity]:
    """The next that have the property, past the one whose value and id are `after`."""
    ends = ("", LAST_TEXT) if order.key == "name" else (-math.inf, math.inf)
    value, last_id = after or (ends[order.descending], None)
    found: list[Identity] = []
    for name in ("sorted_identities_tied", "sorted_identities_beyond")[after is None :]:
        if room := limit - len(found):
            given = {"collection": collection, "value": value, "id": last_id, "min_size": min_size, "limit": room}
            found += map(Identity.model_validate, tx.rows(order.query(name), given))
    return found


def ensure_index(graph: Graph, order: Order) -> None:
    """Indexing every measure would more than double the work of writing identities, so each is built on demand."""
    if order.key in _ALWAYS_INDEXED:
        return
    name = f"identity_{order.key}"
    with graph.session() as session:
        try:
            state = session.run("SHOW INDEXES YIELD name, state WHERE name = $name RETURN state", name=name).value()
            if state != ["ONLINE"]:
                session.run(
                    f"CREATE INDEX {name} IF NOT EXISTS FOR (n:Identity) ON (n.collection, n.{order.key}, n.id)"
                ).consume()
                session.run("CALL db.awaitIndex($name, $seconds)", name=name, seconds=_SECONDS_FOR_AN_INDEX).consume()
        except ClientError as error:
            raise Unavailable(f"The index for sorting by {order.key} is being built. Try again shortly.") from error
