"""Puts one collection away, and restores one into a home that is in use."""

import json
import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from facegraph import store
from facegraph.errors import Conflict, FacegraphError, Gone, InvalidInput, NotFound
from facegraph.progress import Progress, silent
from facegraph.services.backup.archive import KEY, Backup, graph_entry, opened
from facegraph.services.backup.inspecting import ledger_lines
from facegraph.services.backup.taking import take_backup
from facegraph.services.backup.unpacking import (
    clear_collection,
    copy_vault,
    lines_of,
    one_restore,
    reporter,
    require_room,
)
from facegraph.services.closing import close_collection, reopen_collection
from facegraph.services.core import (
    Deps,
    audit,
    check_name,
    collection_meant,
    read_collection,
    refuse_if_held,
    unveiled,
    upkeep,
)
from facegraph.services.erasure import inherit_erasures, remove_collection, replay_in
from facegraph.services.startup import upgrade_collection
from facegraph.store import Collection
from facegraph.store.dump import load_lines
from facegraph.store.keys import derived
from facegraph.store.ledger import Tables, hasher_of, tables_of
from facegraph.store.places import Address
from facegraph.values import Document, composed

_JOB_ID = re.compile(r"[a-z]+-[0-9a-f]{16}")
_VEIL = {"erasing": True, "restoring": True}
_OF_ITS_OLD_HOME = ("has_links", "linked_epoch")


def put_away(
    deps: Deps, name: str, address: Address, *, actor: str, recipients: Sequence[str] = (), progress: Progress = silent
) -> Document:
    """Back it up, and then remove it from the home. It is closed meanwhile, so that no write is lost."""
    refuse_if_held(before := read_collection(deps, name))
    close_collection(deps, name, actor=actor)
    try:
        options: Document = {"recipients": recipients, "only": name, "as_open": not before.closed_at}
        taken = take_backup(deps, address, **options, actor=actor, progress=progress)
        if not recipients:  # or else the server cannot read it
            progress("verify the backup", 0, 1)
            with opened(taken["path"], near=deps.home.path):
                pass
    except BaseException:
        if not before.closed_at:
            with suppress(FacegraphError):
                reopen_collection(deps, name, actor=actor)
        raise
    progress(f"remove {name}", 0, 1)
    remove_collection(deps, name, before.uid, actor=actor)
    return taken | {"removed": True}


def chosen_collection(backup: Backup, name: str | None) -> Document:
    saved = {composed(found["node"]["name"]): found for found in backup.manifest["collections"]}
    found = saved.get(composed(name)) if name else next(iter(saved.values())) if len(saved) == 1 else None
    if not found:
        raise NotFound(f"Name one of the backup's collections with -c. It has: {', '.join(saved) or 'none'}.")
    if half_done := [job["id"] for job in found["jobs"] if job.get("committed")]:
        raise InvalidInput(f"The backup has {half_done[0]} half done. Restore all of it into a new home first.")
    return dict(found)


def restore_collection(
    deps: Deps,
    backup: Backup,
    *,
    name: str | None = None,
    new_name: str | None = None,
    ledger: Address | None,
    actor: str,
    progress: Progress = silent,
) -> Document:
    """Nobody sees it until it is whole and the ledger has been applied. Jobs that were unfinished stay behind."""
    saved = chosen_collection(backup, name)
    node, source = saved["node"], tables_of(b"".join(ledger_lines(backup, ledger)), str(ledger))
    check_name(new_name := collection_meant(deps, new_name or node["name"]))
    if ledger and _was_erased(backup, saved, source):
        raise Gone(f"The collection {node['name']!r} was erased after this backup. Only --no-ledger brings it back.")
    require_room(deps, (entry for entry in backup.archive.infolist() if node["uid"] in entry.filename))
    with one_restore(deps):
        _clear_abandoned(deps)
        rename = _job_renamer(deps, backup, node)
        collection = _reserve(deps, node, new_name, rename)
        try:
            with unveiled(collection.uid):
                _load(deps, backup, node, collection, rename, progress)
                progress("apply the ledger", 0, 1)
                inherit_erasures(deps, new_name, collection.uid, _ledger_secrets(backup, saved), source)
                upgrade_collection(deps, collection)
                replay_in(deps, collection, thorough=True)
                with upkeep(deps, new_name) as (tx, collection):
                    store.core.set_collection(tx, new_name, dict.fromkeys(_VEIL))
                    taken_at = backup.manifest["taken_at"]
                    audit(deps, tx, actor, "collection.restore", new_name, taken_at=taken_at, was=node["name"])
        except BaseException:
            with suppress(FacegraphError):
                _clear_abandoned(deps)
            raise
    counts = {"collections": 1, "faces": collection.faces, "erased_since": node["faces"] - collection.faces}
    return {"taken_at": taken_at, "collection": new_name, **counts}


def clear_abandoned_restores(deps: Deps) -> None:
    """What a killed restore left is hidden, so no erasure could reach it."""
    if _veiled(deps):
        with suppress(Conflict), one_restore(deps):
            _clear_abandoned(deps)


def _veiled(deps: Deps) -> list[Collection]:
    with deps.graph.read() as tx:
        return [one for one in store.core.all_collections(tx) if one.restoring]


def _clear_abandoned(deps: Deps) -> None:
    for collection in _veiled(deps):
        deps.folder(collection).destroy()
        clear_collection(deps, collection.name)


def _ledger_secrets(backup: Backup, saved: Document) -> list[bytes]:
    if "ledger_secrets" in saved:
        return list(map(bytes.fromhex, saved["ledger_secrets"]))
    return derived(backup.archive.read(KEY), f"ledger collection {saved['node']['name']}")[:1]


def _was_erased(backup: Backup, saved: Document, source: Tables) -> bool:
    key = saved.get("ledger_key")
    key = key or hasher_of(derived(backup.archive.read(KEY), "ledger collections")[0])(saved["node"]["uid"])
    return key in source.get("collection", {})


def _job_renamer(deps: Deps, backup: Backup, node: Document) -> Callable[[str], str]:
    """A job's id is unique in a store. So beside its original, a copy's runs get new ones, wherever they are named."""
    lines = (json.loads(line) for line in lines_of(backup.archive, graph_entry(node["uid"])) if b'"Job"' in line)
    ids = [properties["id"] for _, labels, properties, _ in lines if "Job" in labels]
    with deps.graph.read() as tx:
        new = {id_: f"{id_[:-16]}{secrets.token_hex(8)}" for id_ in ids if store.jobs.find(tx, id_)}
    return partial(_JOB_ID.sub, lambda found: new.get(found[0], found[0])) if new else str


def _reserve(deps: Deps, node: Document, name: str, rename: Callable[[str], str]) -> Collection:
    """Under its own name it keeps its uid, so that erasing it later also keeps it out of older backups."""
    same = name == node["name"] and not deps.ledger.has_collection(node["uid"])
    kept = {key: rename(value) if isinstance(value, str) else value for key, value in node.items()}
    own = {"name": name, "uid": node["uid"] if same else secrets.token_hex(8), "generation": secrets.token_hex(8)}
    with deps.graph.write() as tx:
        stored = store.core.create_collection(tx, name, own | _VEIL)
        if stored.generation != own["generation"]:
            raise Conflict(f"This home has a collection called {name!r}. Nothing was changed. Give --as NAME.")
        store.core.set_collection(tx, name, kept | dict.fromkeys(_OF_ITS_OLD_HOME) | own | _VEIL)
        return store.core.find_collection(tx, name) or stored


def _load(
    deps: Deps, backup: Backup, node: Document, new: Collection, rename: Callable[[str], str], progress: Progress
) -> None:
    def lines() -> Iterator[bytes]:
        return (rename(line.decode()).encode() for line in lines_of(backup.archive, entry))

    entry, folder = graph_entry(node["uid"]), deps.folder(new)
    folder.destroy()
    with folder.lock():
        copy_vault(backup.archive, node, folder, progress, rename)
    report = reporter(deps, f"graph of {new.name}", 2 * backup.archive.getinfo(entry).file_size, progress)
    load_lines(deps.graph, lines, report, new.name)
