"""What makes a query's result readable."""

from collections.abc import Sequence

from facegraph.store.graph import Tx
from facegraph.store.queries import many


@many
def media_paths(tx: Tx, collection: str, ids: Sequence[str]) -> list[tuple[str, str]]: ...
