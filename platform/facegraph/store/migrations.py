"""Brings a store up to this release's format, and refuses one that it must not touch."""

import json
import secrets
from typing import Any

from facegraph.errors import Conflict, Unavailable
from facegraph.home import ensure_secret, read_json, write_private
from facegraph.store.graph import Graph
from facegraph.store.keys import Keys
from facegraph.store.queries import CYPHER
from facegraph.store.vault import Vault

FORMAT = 1


def migrate(graph: Graph, vault: Vault, keys: Keys) -> None:
    stamp, vault_stamp = _stamps(graph, vault)
    if stamp is None and vault.uids():
        raise Conflict(
            f"The vault {vault.path} has data, but Neo4j at {graph.uri} has none. "
            "Point FACEGRAPH_NEO4J_URI at the vault's own database, or restore a backup into an empty home."
        )
    for path in sorted((CYPHER / "migrations").glob("*.cypher")):
        if int(path.name.partition("_")[0]) > (stamp["format"] if stamp else 0):
            with graph.session() as session:
                statements = [text for text in path.read_text("utf-8").split(";") if text.strip()]
                session.execute_write(lambda tx, texts=statements: [tx.run(text).consume() for text in texts])
                session.run("CALL db.awaitIndexes(3600)").consume()
    if stamp is None:
        ensure_secret(keys.path)
    if stamp is None or stamp["format"] < FORMAT:
        with graph.write() as tx:
            stamp = tx.value("stamp_store", id=secrets.token_hex(8), format=FORMAT, key_check=key_check(keys))
    with graph.read() as tx:
        unused = not tx.column("collection_names") and not vault.uids()
    if stamp and (unused or vault_stamp.get("store") == stamp["id"]):
        wanted = {"format": FORMAT, "store": stamp["id"]}
        if vault_stamp != wanted:
            write_private(vault.stamp_file, json.dumps(wanted))
    verify(graph, vault, keys)


def verify(graph: Graph, vault: Vault, keys: Keys) -> None:
    """The graph, the vault and the key must belong together, and be of this release's format."""
    stamp, vault_stamp = _stamps(graph, vault)
    if stamp is None or stamp["format"] < FORMAT:
        raise Unavailable("The store is not set up for this release. Run `facegraph up` or `facegraph migrate`.")
    if vault_stamp.get("store") != stamp["id"]:
        raise Conflict(
            f"{vault.path} is not the vault of Neo4j at {graph.uri}. Set FACEGRAPH_VAULT to the one that is."
        )
    if stamp["key_check"] != key_check(keys):
        raise Conflict(f"{keys.path} is not this store's key. Set FACEGRAPH_KEY_FILE to the one that is.")


def key_check(keys: Keys) -> str:
    return keys.digest("check", "key")


def _stamps(graph: Graph, vault: Vault) -> tuple[dict[str, Any] | None, dict[str, Any]]:
    with graph.read() as tx:
        stamp = tx.value("store_stamp")
    vault_stamp = read_json(vault.stamp_file)
    newest = max((stamp or {}).get("format", 0), vault_stamp.get("format", 0))
    if newest > FORMAT:
        raise Conflict(
            f"The store has format {newest}, from a newer facegraph, and this one reads up to format {FORMAT}. "
            "Nothing was changed. Upgrade facegraph."
        )
    return stamp, vault_stamp
