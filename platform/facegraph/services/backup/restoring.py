"""Restores a backup into an empty store, less what the ledger has erased or revoked since."""

import json
import secrets
import zipfile
from contextlib import suppress
from dataclasses import replace
from functools import partial

from facegraph import store
from facegraph.errors import Conflict, InvalidInput
from facegraph.private_files import read_json, write_private
from facegraph.progress import Progress, silent
from facegraph.services.backup.archive import AUDIT, KEY, LINKS, Backup, graph_entry, opened
from facegraph.services.backup.inspecting import ledger_lines
from facegraph.services.backup.unpacking import (
    DELETED_A_BATCH,
    clear_collection,
    copy_vault,
    lines_of,
    one_restore,
    repeat,
    reporter,
    require_room,
)
from facegraph.services.core import Deps, audit, list_collections
from facegraph.services.links import load_links
from facegraph.services.startup import replay_ledger
from facegraph.store.dump import load_lines
from facegraph.store.importer import Importer
from facegraph.store.migrations import RestoreUnfinished, key_checks, migrate
from facegraph.store.places import Address
from facegraph.store.startup import stamp_of
from facegraph.store.tables import add_lines
from facegraph.store.vault import Vault
from facegraph.values import Document


def restore_backup(
    deps: Deps,
    source: Backup | Address,
    *,
    ledger: Address | None,
    actor: str,
    progress: Progress = silent,
    importer: Importer | None = None,
) -> Document:
    """With no `ledger`, only what was erased before the backup stays away. One that was stopped can be run again.

    With no `importer`, the graph is written over Bolt.
    """
    with opened(source) as backup:
        if name := backup.manifest.get("only"):
            raise InvalidInput(f"The backup holds only the collection {name!r}, and no store.")
        lines = ledger_lines(backup, ledger)
        with one_restore(deps):
            return _restore(deps, backup.archive, backup.manifest, lines, actor, progress, importer)


def _restore(
    deps: Deps,
    archive: zipfile.ZipFile,
    manifest: Document,
    lines: list[bytes],
    actor: str,
    progress: Progress,
    importer: Importer | None,
) -> Document:
    with suppress(RestoreUnfinished):
        migrate(deps.graph, deps.vault, deps.keys)
        _require_empty(deps)
    require_room(deps, archive.infolist(), tables=bool(importer))
    with deps.graph.write() as tx:
        store.startup.update_store(tx, {"restoring": True})
    _clear(deps)
    _install_key(deps, archive.read(KEY).decode())
    deps.ledger.extend_from(lines)
    deps.broker.prepare()

    kept = [found for found in manifest["collections"] if not deps.ledger.has_collection(found["node"]["uid"])]
    nodes = [found["node"] for found in kept]
    dumps = {graph_entry(node["uid"]): f"graph of {node['name']}" for node in nodes} | {AUDIT: "audit log"}
    if not importer:
        with deps.graph.write() as tx:
            store.startup.update_store(tx, {"restored": [node["name"] for node in nodes]})
        _copy_vaults(deps.vault, archive, nodes, progress)
        for entry, stage in dumps.items():
            size = 2 * archive.getinfo(entry).file_size
            load_lines(deps.graph, partial(lines_of, archive, entry), reporter(deps, stage, size, progress))
        return _put_in_service(deps, archive, manifest, kept, actor, progress)

    _copy_vaults(importer.vault, archive, nodes, progress)
    report = reporter(deps, "write tables", sum(archive.getinfo(entry).file_size for entry in dumps), progress)
    add_lines(importer.tables, (lines_of(archive, entry) for entry in dumps), report)
    with importer.new_store() as graph:
        new = replace(deps, graph=graph, vault=importer.vault)
        return _put_in_service(new, archive, manifest, kept, actor, progress)


def _put_in_service(
    deps: Deps, archive: zipfile.ZipFile, manifest: Document, kept: list[Document], actor: str, progress: Progress
) -> Document:
    """The Collection nodes come only now, since the workers and the sweeper start from them."""
    with deps.graph.write() as tx:
        heads = [found["node"] | {"generation": secrets.token_hex(8)} for found in kept]
        store.backup.load_nodes(tx, ["Collection"], heads)
    load_links(deps, lines_of(archive, LINKS) if LINKS in archive.namelist() else ())
    progress("apply the ledger", 0, 1)
    replay_ledger(deps, thorough=True)

    # Tokens come last, so that a server that is already up shows nothing before the ledger has been applied.
    with deps.graph.write() as tx:
        store.backup.load_nodes(tx, ["Token"], manifest["tokens"])
        # Paused, since this may be a trial beside the store that the receivers follow.
        webhooks = [hook | {"enabled": False} for hook in manifest.get("webhooks", ())]
        store.backup.load_nodes(tx, ["Webhook"], webhooks)
        jobs = [job for found in kept for job in found["jobs"]]
        store.backup.load_nodes(tx, ["Job", "Run"], [job for job in jobs if job["kind"] == "run"])
        store.backup.load_nodes(tx, ["Job"], [job for job in jobs if job["kind"] != "run"])
        key_check = manifest.get("key_check") or key_checks(deps.keys)[-1]
        store.startup.update_store(tx, {"restoring": None, "restored": None, "key_check": key_check})
        audit(deps, tx, actor, "store.restore", taken_at=manifest["taken_at"])
    replay_ledger(deps)
    _keep_port(deps, manifest.get("api_port"))
    with deps.graph.read() as tx:
        revoked = sum(bool(token.revoked_at) for token in store.access.all_tokens(tx))
    revoked -= sum("revoked_at" in token for token in manifest["tokens"])
    faces = sum(collection.faces for collection in list_collections(deps))
    left_out = sum(found["node"]["faces"] for found in manifest["collections"]) - faces
    counts = {"collections": len(kept), "faces": faces, "erased_since": left_out, "revoked_since": revoked}
    counts |= {"paused_webhooks": len(webhooks)} if webhooks else {}
    return {"taken_at": manifest["taken_at"], **counts}


def _keep_port(deps: Deps, port: int | None) -> None:
    """Case tools have saved the URL. If another program has the port, `up` takes a free one and says so."""
    ports = read_json(deps.home.ports_file)
    if port and "api" not in ports:
        write_private(deps.home.ports_file, json.dumps(ports | {"api": port}))


def _require_empty(deps: Deps) -> None:
    with deps.graph.read() as tx:
        if store.backup.store_in_use(tx) or deps.vault.uids():
            raise Conflict(
                f"The store of {deps.home.path} has been used, and a restore needs an empty one. Nothing was changed. "
                "Give --replace to set it aside, or set FACEGRAPH_HOME to a new folder and, for an outside Neo4j, "
                "FACEGRAPH_NEO4J_URI to an empty one."
            )


def _clear(deps: Deps) -> None:
    """Removes the tokens and events made under the empty store's own key, and what a stopped restore left."""
    repeat(deps, lambda tx: store.backup.delete_access(tx, DELETED_A_BATCH))
    with deps.graph.read() as tx:
        names = stamp_of(tx).restored
    for name in names:
        clear_collection(deps, name)
    for uid in deps.vault.uids():
        deps.vault.folder(uid).destroy()


def _install_key(deps: Deps, secret: str) -> None:
    """The key that was there is kept beside it, in case FACEGRAPH_KEY_FILE named another store's."""
    path = deps.keys.path
    if (present := path.read_text("utf-8")).strip() != secret.strip():
        write_private(path.with_name(f"{path.name}.replaced-{secrets.token_hex(4)}"), present)
        write_private(path, secret)


def _copy_vaults(vault: Vault, archive: zipfile.ZipFile, nodes: list[Document], progress: Progress) -> None:
    for node in nodes:
        copy_vault(archive, node, vault.folder(node["uid"]), progress)
