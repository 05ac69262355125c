"""Walks a collection's active identities in the order of one property, along its index."""

import math
import re
from dataclasses import dataclass
from typing import Any

from neo4j.exceptions import ClientError

from facegraph.errors import Unavailable
from facegraph.limits import MAX_NAME_LENGTH
from facegraph.store.graph import Graph, Tx, plain
from facegraph.store.queries import load_query

LAST_TEXT = "\U0010ffff" * (MAX_NAME_LENGTH + 1)

_ALWAYS_INDEXED = ("quality", "size", "name")
_SECONDS_FOR_AN_INDEX = 8


@dataclass(frozen=True)
class Order:
    key: str  # goes into the text of a query, so it must be one of ours
    descending: bool

    def query(self, name: str) -> str:
        text = re.sub(r"\bquality\b", self.key, load_query(name))
        return text if self.descending else text.replace(" DESC", "").replace(" < ", " > ")


def sorted_identities(
    tx: Tx, collection: str, order: Order, after: list[Any] | None, min_size: int, limit: int
) -> list[dict[str, Any]]:
    """The next that have the property, past the one whose value and id are `after`."""
    ends = ("", LAST_TEXT) if order.key == "name" else (-math.inf, math.inf)
    value, last_id = after or (ends[order.descending], None)
    found: list[dict[str, Any]] = []
    for name in ("sorted_identities_tied", "sorted_identities_beyond")[after is None :]:
        if room := limit - len(found):
            given = {"collection": collection, "value": value, "id": last_id, "min_size": min_size, "limit": room}
            found += [plain(record[0]) for record in tx.runner.run(order.query(name), given)]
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
