"""Replacing the faces of a file that has changed."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from facegraph.store.graph import Tx
from facegraph.store.queries import Properties, write


class Succession(TypedDict):
    old: int  # rows
    new: int
    placed: bool  # the new face had no identity, and now has the old one's
    metadata: Properties


@write
def pass_on(tx: Tx, collection: str, items: Sequence[Succession]) -> None: ...
