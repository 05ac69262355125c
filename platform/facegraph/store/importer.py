"""What a service needs of Neo4j's bulk importer. `stack.importer` runs it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

from facegraph.store.graph import Graph
from facegraph.store.tables import Tables
from facegraph.store.vault import Vault


class Importer(Protocol):
    """Nothing that is put into `tables` or `vault` shows in the home until a block of `new_store` has ended."""

    tables: Tables
    vault: Vault

    def new_store(self, check: Callable[[Graph], object] = ...) -> AbstractContextManager[Graph]:
        """A graph with the tables and all that the home's has. Unless the block raises, it then replaces the home's.

        `check` is shown the home's graph once nobody else can write to it, and may raise.
        """
