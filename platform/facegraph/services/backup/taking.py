"""Writes a backup while the service runs, one collection at a time."""

import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from facegraph import store
from facegraph.errors import Conflict, InvalidInput, NotFound, OutOfSpace
from facegraph.private_files import read_json
from facegraph.progress import Progress, silent
from facegraph.services.backup.archive import AUDIT, KEY, LEDGER, LINKS, MANIFEST, checksums, graph_entry, vault_entry
from facegraph.services.core import Deps, audit_read, list_collections
from facegraph.services.jobs import Hold, held
from facegraph.services.links import link_lines
from facegraph.store import Collection
from facegraph.store.backup import DumpedNode
from facegraph.store.dump import node_lines, to_json
from facegraph.store.durable import sync_folder, synced
from facegraph.store.ledger import whole_lines
from facegraph.store.migrations import FORMAT
from facegraph.store.startup import stamp_of
from facegraph.store.vault import RUN_BUNDLES, Folder
from facegraph.values import Document

DRAFT = ".part"

_GRAPH_BYTES_A_FACE = 300
_COPY_BYTES = 2**22
_NODES_A_REPORT = 5000
# What a worker had done of a job stays behind, so the job starts afresh.
_OF_AN_ATTEMPT = ("lease", "paused", "snapshot", "stage", "done", "total", "timings", "shard_seconds")


def dated_name(prefix: str, moment: datetime) -> str:
    return f"{prefix}-{moment:%Y%m%dT%H%M%SZ}.zip"


def check_place(deps: Deps, folder: Path) -> None:
    if not folder.is_dir():
        raise InvalidInput(f"The folder {folder} does not exist. Create it, or write somewhere else.")
    if any(folder.resolve().is_relative_to(own.resolve()) for own in (deps.home.path, deps.vault.path)):
        raise InvalidInput(
            f"{folder} is inside the home or the vault, where an erasure must leave nothing and a backup would be "
            "lost with the data. Write somewhere else."
        )


def take_backup(deps: Deps, path: Path, *, actor: str, progress: Progress = silent) -> Document:
    """The file appears whole or not at all. If `path` is a folder, the file is named for the time."""
    path = path / dated_name("facegraph", datetime.now(UTC)) if path.is_dir() else path
    check_place(deps, path.parent)
    if path.exists():
        raise Conflict(f"{path} exists, and a backup replaces no file. Give another name, or a folder.")
    collections = list_collections(deps)
    _require_room(deps, path.parent, collections)
    deps.ledger.begin()
    audit_read(deps, actor, "store.backup", path=str(path.absolute()))
    draft = path.with_name(path.name + DRAFT)
    if draft.exists():
        raise Conflict(f"{draft} is a backup under way, or one that was killed. Delete it, or give another name.")
    try:
        with synced(draft, "xb") as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            saved = _write(deps, archive, collections, progress)
        draft.rename(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    sync_folder(path.parent)
    faces = sum(found["node"]["faces"] for found in saved)
    return {"path": str(path), "bytes": path.stat().st_size, "collections": len(saved), "faces": faces}


def _write(deps: Deps, archive: zipfile.ZipFile, collections: list[Collection], progress: Progress) -> list[Document]:
    saved = []
    for known in collections:
        with suppress(NotFound), held(deps, known.name, progress, half_done=True) as hold:
            saved.append(_write_collection(deps, archive, hold, progress))
    with deps.graph.read() as tx:
        tokens, rule = store.backup.dump_tokens(tx), stamp_of(tx).backup_rule
        webhooks = store.backup.dump_webhooks(tx)
        _write_lines(archive, LINKS, link_lines(tx))
        _write_lines(archive, AUDIT, node_lines(store.backup.dump_audit(tx)))
    # Last, so that it has every erasure that began while the rest was written.
    archive.writestr(LEDGER, b"".join(whole_lines(deps.ledger.path)))
    archive.writestr(KEY, deps.keys.path.read_bytes())
    manifest = {"format": FORMAT, "taken_at": datetime.now(UTC).isoformat(), "collections": saved, "tokens": tokens}
    port = deps.settings.api_port or read_json(deps.home.ports_file).get("api")
    manifest |= {"api_port": port, "schedule": rule, "webhooks": webhooks, "entries": checksums(archive)}
    archive.writestr(MANIFEST, to_json(manifest))
    return saved


def _write_collection(deps: Deps, archive: zipfile.ZipFile, hold: Hold, progress: Progress) -> Document:
    collection, folder = hold.collection, deps.folder(hold.collection)
    vectors = folder.vectors(collection.rows)
    node = store.backup.dump_head(hold.tx, collection.name) | {"holding": collection.publishing}
    jobs = [store.backup.dump_job(hold.tx, job.id) for job in hold.jobs if not job.parent]

    def nodes() -> Iterator[DumpedNode]:
        for done, found in enumerate(store.backup.dump_collection(hold.tx, collection.name)):
            if not done % _NODES_A_REPORT:
                progress(f"graph of {collection.name}", done, collection.faces + collection.identities)
            yield found

    _write_lines(archive, graph_entry(collection.uid), node_lines(nodes()))
    hold.release_graph()

    # Vectors, lists and pictures do not compress, and a bare ZipInfo stores them as they are.
    entry = zipfile.ZipInfo(vault_entry(collection.uid, folder.vector_file.name))
    with archive.open(entry, "w", force_zip64=True) as copy:
        step = _COPY_BYTES // max(folder.row_bytes, 1)
        for start in range(0, len(vectors), step):
            progress(f"vault of {collection.name}", start, len(vectors))
            copy.write(vectors[start : start + step].tobytes())
    going_on = tuple(f"{job['id']}.{'' if job.get('committed') else 'upload'}" for job in jobs)
    going_on += tuple(job["moves"] for job in jobs if "moves" in job)
    for path in _files(folder, collection, [bundle for bundle in folder.bundles() if bundle.startswith(going_on)]):
        archive.write(path, vault_entry(collection.uid, path.relative_to(folder.path).as_posix()), zipfile.ZIP_STORED)
    return {"node": node, "jobs": [_requeued(job) for job in jobs if not job.get("cancel")]}


def _requeued(job: Document) -> Document:
    if job.get("committed"):  # it was set aside, and goes on from where it is
        return job | {"lease": 0, "paused": True}
    status = "queued" if job["status"] == "running" else job["status"]
    return {name: value for name, value in job.items() if name not in _OF_AN_ATTEMPT} | {"status": status, "tries": 0}


def _files(folder: Folder, collection: Collection, more_bundles: Iterable[str] = ()) -> Iterator[Path]:
    for bundle in filter(None, {*(getattr(collection, what) for what in RUN_BUNDLES), *more_bundles}):
        yield from folder.bundle_path(bundle).glob("*")
    yield from (
        crop for crop in folder.path.glob("crops/*/*.jpg") if int(crop.stem) < collection.rows and crop.is_file()
    )
    yield from folder.path.glob("previews/*/*.jpg")


def _write_lines(archive: zipfile.ZipFile, name: str, lines: Iterable[bytes]) -> None:
    with archive.open(name, "w", force_zip64=True) as entry:
        entry.writelines(lines)


def _require_room(deps: Deps, place: Path, collections: list[Collection]) -> None:
    """On the store's own disk a backup must also leave the reserve."""
    needed = 0
    for collection in collections:
        folder = deps.folder(collection)
        needed += collection.rows * (folder.row_bytes + _GRAPH_BYTES_A_FACE)
        with suppress(FileNotFoundError):
            needed += sum(path.stat().st_size for path in _files(folder, collection))
    if place.stat().st_dev in {own.stat().st_dev for own in (deps.vault.path, deps.home.neo4j) if own.exists()}:
        deps.require_space(needed)
    elif (free := shutil.disk_usage(place).free) < needed:
        raise OutOfSpace(
            f"The backup needs about {needed / 2**20:,.0f} MiB, and {place} has {free / 2**20:,.0f} MiB free. "
            "Free some space, or write somewhere else."
        )
