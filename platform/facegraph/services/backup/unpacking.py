"""The steps that restoring a store and restoring one collection share."""

import io
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from facegraph import store
from facegraph.errors import Conflict
from facegraph.progress import Progress
from facegraph.services.backup.archive import checksums, vault_entry
from facegraph.services.core import Deps
from facegraph.store import Tx
from facegraph.store.durable import make_folder, synced
from facegraph.store.vault import Folder
from facegraph.values import Document

DELETED_A_BATCH = 2000

_NEO4J_BYTES_A_DUMPED_BYTE = 2


@contextmanager
def one_restore(deps: Deps) -> Iterator[None]:
    """The lock lies beside the ledger, which every host of a store reaches."""
    make_folder(deps.ledger.path.parent)
    try:
        held = FileLock(deps.ledger.path.with_name("restore.lock"), mode=0o600).acquire(timeout=0)
    except Timeout as error:
        raise Conflict(f"Another restore into {deps.home.path} is under way. Wait for it.") from error
    with held:
        yield


def require_room(deps: Deps, entries: Iterable[zipfile.ZipInfo], *, tables: bool = False) -> None:
    growth = _NEO4J_BYTES_A_DUMPED_BYTE + tables  # the bulk importer's are no larger than the dump
    deps.require_space(sum(entry.file_size * (growth if ".jsonl" in entry.filename else 1) for entry in entries))


def copy_vault(
    archive: zipfile.ZipFile, node: Document, folder: Folder, progress: Progress, rename: Callable[[str], str] = str
) -> None:
    entries = [entry for entry in checksums(archive) if entry.startswith(vault_entry(node["uid"]))]
    for done, entry in enumerate(entries):
        progress(f"vault of {node['name']}", done, len(entries))
        with archive.open(entry) as source, synced(folder.path / rename(entry.split("/", 2)[2])) as copy:
            shutil.copyfileobj(source, copy)


def clear_collection(deps: Deps, name: str) -> None:
    """Deletes its nodes, and its own last, so that a clearing that was stopped is taken up again."""

    def delete_some(tx: Tx) -> int:
        links = store.links.delete_links_of(tx, name, DELETED_A_BATCH)
        return links + sum(store.erasure.delete_from_collection(tx, name, DELETED_A_BATCH).values())

    with deps.graph.write() as tx:
        store.core.set_collection(tx, name, {"erasing": True})
        store.erasure.delete_jobs(tx, name)
    repeat(deps, delete_some)
    with deps.graph.write() as tx:
        store.erasure.delete_collection(tx, name)


def repeat(deps: Deps, delete_some: Callable[[Tx], int]) -> None:
    while True:
        with deps.graph.write() as tx:
            if not delete_some(tx):
                return


def lines_of(archive: zipfile.ZipFile, entry: str) -> Iterable[bytes]:
    return io.BufferedReader(archive.open(entry))  # type: ignore[type-var]


def reporter(deps: Deps, stage: str, total: int, progress: Progress) -> Callable[[int], None]:
    """To be told the bytes of each batch before it is written."""
    done = 0

    def before_batch(size: int) -> None:
        nonlocal done
        progress(stage, done, total)
        deps.require_space()
        done += size

    return before_batch
