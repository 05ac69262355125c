"""Brings a store up to this release's format, and refuses one that it must not touch."""

import importlib.metadata
import json
import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping

from neo4j.exceptions import Neo4jError

from facegraph.errors import Conflict, Unavailable
from facegraph.private_files import ensure_secret, read_json, write_private
from facegraph.store import core, startup
from facegraph.store.graph import Graph
from facegraph.store.keys import Keys
from facegraph.store.queries import CYPHER
from facegraph.store.vault import Vault
from facegraph.values import Document

FORMAT = 2

_INDEX = re.compile(r"CREATE (?:INDEX|CONSTRAINT) (\w+)")


class RestoreUnfinished(Conflict):
    """The store holds part of a backup, to which the ledger may not have been applied."""


def migrate(
    graph: Graph, vault: Vault, keys: Keys, before_upgrade: Callable[[startup.Stamp], object] | None = None
) -> None:
    """A store with data is given a new format only after `before_upgrade`. New indexes do not bar the old release."""
    stamp, vault_stamp = _stamps(graph, vault)
    if stamp is None and vault.uids():
        raise Conflict(
            f"The vault {vault.path} has data, but Neo4j at {graph.uri} has none. "
            "Point FACEGRAPH_NEO4J_URI at the vault's own database, or run `facegraph restore BACKUP --replace`."
        )
    present = _present(graph)
    for number, statements in _migrations():
        if number > (stamp.format if stamp else 0) or number == FORMAT:  # a format gains indexes until its release
            _apply(graph, [text for text in statements if not ((made := _INDEX.search(text)) and made[1] in present)])
    if stamp is None:
        ensure_secret(keys.path)
    with graph.read() as tx:
        unused = not core.all_collections(tx) and not vault.uids()
    if stamp and stamp.format < FORMAT and not unused:
        _check_belonging(graph, vault, keys, stamp, vault_stamp)
        if not before_upgrade:
            raise Unavailable(startup.NOT_SET_UP)
        before_upgrade(stamp)
    if stamp is None or stamp.format < FORMAT:
        with graph.write() as tx:
            stamp = startup.stamp_store(tx, secrets.token_hex(8), FORMAT, key_checks(keys)[-1])
    if stamp and (unused or vault_stamp.get("store") == stamp.id):
        wanted = {"format": FORMAT, "store": stamp.id, "release": release()}
        if vault_stamp != wanted:
            write_private(vault.stamp_file, json.dumps(wanted))
    verify(graph, vault, keys)


def verify(graph: Graph, vault: Vault, keys: Keys) -> None:
    """The graph, the vault and the key must belong together, and be of this release's format."""
    stamp, vault_stamp = _stamps(graph, vault)
    if stamp is None or stamp.format < FORMAT:
        raise Unavailable(startup.NOT_SET_UP)
    _check_belonging(graph, vault, keys, stamp, vault_stamp)


def _check_belonging(graph: Graph, vault: Vault, keys: Keys, stamp: startup.Stamp, vault_stamp: Document) -> None:
    if vault_stamp.get("store") != stamp.id:
        raise Conflict(
            f"{vault.path} is not the vault of Neo4j at {graph.uri}. Set FACEGRAPH_VAULT to the one that is."
        )
    if stamp.restoring:
        raise RestoreUnfinished("A restore into this store has not finished. If it was stopped, run it again.")
    if stamp.key_check not in key_checks(keys):
        raise Conflict(f"{keys.path} is not this store's key. Set FACEGRAPH_KEY_FILE to the one that is.")


def key_checks(keys: Keys) -> list[str]:
    """One for each key in the file. A store has the last, unless a rotation was cut short."""
    return keys.chain("check", "key")


def release() -> str:
    return importlib.metadata.version("facegraph")


def newer_release(what: str, its_format: int, its_release: str | None) -> str:
    return (
        f"{what} has format {its_format}, from a newer facegraph ({its_release or 'of an unknown version'}). This is "
        f"facegraph {release()}, which reads up to format {FORMAT}. Nothing was changed. Upgrade facegraph."
    )


def missing_indexes(graph: Graph) -> list[str]:
    return sorted(_indexes().keys() - _present(graph))


def _present(graph: Graph) -> set[str]:
    """A constraint's index has the constraint's name."""
    with graph.session() as session:
        return set(session.run("SHOW INDEXES YIELD name").value())


def create_indexes(graph: Graph) -> None:
    for name in missing_indexes(graph):
        try:
            _apply(graph, [_indexes()[name]])
        except Neo4jError as error:
            raise Conflict(f"The index {name} cannot be made: {error.message} Mend that by hand.") from error


def schema_of(graph: Graph) -> dict[str, str]:
    """The statements that make a store's indexes and constraints, by name. Someone may have added their own."""
    indexes = "SHOW INDEXES YIELD * WHERE owningConstraint IS NULL AND type <> 'LOOKUP' RETURN name, createStatement"
    with graph.session() as session:
        found = [*session.run("SHOW CONSTRAINTS YIELD name, createStatement"), *session.run(indexes)]
    return {row["name"]: row["createStatement"] for row in found}


def create_schema(graph: Graph, more: Mapping[str, str]) -> None:
    """Whatever the store lacks of this release's and of `more`. In one go, so that indexes share a pass over it."""
    present = schema_of(graph)
    _apply(graph, [text for name, text in {**more, **_indexes()}.items() if name not in present])


def _indexes() -> dict[str, str]:
    return {found[1]: text for _, texts in _migrations() for text in texts if (found := _INDEX.search(text))}


def _migrations() -> Iterator[tuple[int, list[str]]]:
    for path in sorted((CYPHER / "migrations").glob("*.cypher")):
        yield int(path.name.partition("_")[0]), [text for text in path.read_text("utf-8").split(";") if text.strip()]


def _apply(graph: Graph, statements: Iterable[str]) -> None:
    with graph.session() as session:
        session.execute_write(lambda tx: [tx.run(text).consume() for text in statements])
        session.run("CALL db.awaitIndexes(3600)").consume()


def _stamps(graph: Graph, vault: Vault) -> tuple[startup.Stamp | None, Document]:
    vault_stamp = read_json(vault.stamp_file)
    with graph.read() as tx:
        # The format alone first, since a newer release may have changed the rest.
        if (newest := max(startup.stored_format(tx) or 0, vault_stamp.get("format", 0))) > FORMAT:
            raise Conflict(newer_release(f"The store with the vault {vault.path}", newest, vault_stamp.get("release")))
        return startup.read_stamp(tx), vault_stamp
