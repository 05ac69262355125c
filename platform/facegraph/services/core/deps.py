"""What a service is handed."""

import shutil
from dataclasses import dataclass
from functools import partial

from facegraph.broker import QUICK, SETTLE, Broker
from facegraph.errors import OutOfSpace
from facegraph.full_disk import require_floor
from facegraph.home import Home
from facegraph.settings import Settings
from facegraph.store import Collection, Tx
from facegraph.store.graph import Graph
from facegraph.store.keys import Keys
from facegraph.store.ledger import Ledger
from facegraph.store.vault import Folder, Vault


@dataclass(frozen=True)
class Deps:
    settings: Settings
    home: Home
    graph: Graph
    vault: Vault
    keys: Keys
    ledger: Ledger
    broker: Broker

    def folder(self, collection: Collection) -> Folder:
        return self.vault.folder(collection.uid, collection.dimension, collection.vector_file)

    def require_space(self, needed: int = 0) -> None:
        """Neo4j stops for good on a full disk, so writes end a reserve short of it."""
        reserve = self.settings.disk_reserve_mb * 2**20
        for path in (self.vault.path, self.home.neo4j):
            if path.exists() and (free := shutil.disk_usage(path).free) < reserve + needed:
                raise OutOfSpace(
                    f"Too little disk space at {path}: {free / 2**20:,.0f} MiB is free, but this needs "
                    f"{needed / 2**20:,.0f} MiB beyond the reserve of {reserve / 2**20:,.0f} MiB. "
                    "Free some space, or lower FACEGRAPH_DISK_RESERVE_MB."
                )

    def settle_after_commit(self, tx: Tx, name: str) -> None:
        """Tell the quick worker that the collection has waiting faces or stale identities."""
        tx.after_commit(lambda: self.broker.send(SETTLE, name, QUICK), (SETTLE, name))

    def close(self) -> None:
        self.broker.close()
        self.graph.close()


def open_deps(settings: Settings, neo4j_uri: str | None = None) -> Deps:
    """Nothing is contacted until it is used. `neo4j_uri` is for the home's own Neo4j, if it is not on its port."""
    home = Home(settings)
    settings = home.settings
    uri, guard = neo4j_uri or home.neo4j_uri, partial(require_floor, home)
    graph = Graph(uri, settings.neo4j_user, home.neo4j_password, settings.neo4j_database, guard)
    home.create()
    keys = Keys(home.key_file)
    return Deps(settings, home, graph, Vault(home.vault), keys, Ledger(home.ledger, keys), Broker(home.broker_url))
