"""Writes a backup while the service runs, one collection at a time."""

import shutil
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from facegraph import store
from facegraph.errors import Conflict, InvalidInput, NotFound, OutOfSpace
from facegraph.private_files import read_json
from facegraph.progress import Progress, silent
from facegraph.services.backup.archive import (
    AUDIT,
    KEY,
    LEDGER,
    LINKS,
    MANIFEST,
    checksums,
    created,
    graph_entry,
    vault_entry,
)
from facegraph.services.backup.encryption import check_recipients
from facegraph.services.core import Deps, audit_read, list_collections, read_collection
from facegraph.services.erasure import Erased, keep_copy_in
from facegraph.services.jobs import Hold, held
from facegraph.services.links import link_lines
from facegraph.store import Collection
from facegraph.store.backup import DumpedNode
from facegraph.store.dump import node_lines, to_json
from facegraph.store.ledger import whole_lines
from facegraph.store.migrations import FORMAT, release
from facegraph.store.places import Address, Directory, Place, file_at, is_place, place_at
from facegraph.store.startup import stamp_of
from facegraph.store.vault import RUN_BUNDLES, Folder
from facegraph.values import Document

_GRAPH_BYTES_A_FACE = 300
_COPY_BYTES = 2**22
_NODES_A_REPORT = 5000
# What a worker had done of a job stays behind, so the job starts afresh.
_OF_AN_ATTEMPT = ("lease", "paused", "snapshot", "stage", "done", "total", "timings", "shard_seconds")


def dated_name(prefix: str, moment: datetime, recipients: Sequence[str]) -> str:
    return f"{prefix}-{moment:%Y%m%dT%H%M%SZ}.zip{'.age' if recipients else ''}"


def check_place(deps: Deps, place: Place) -> None:
    place.files()
    own = (deps.home.path, deps.vault.path)
    if isinstance(place, Directory) and any(place.path.resolve().is_relative_to(path.resolve()) for path in own):
        raise InvalidInput(
            f"{place.path} is inside the home or the vault, where an erasure must leave nothing and a backup would "
            "be lost with the data. Write somewhere else."
        )


def take_backup(
    deps: Deps,
    address: Address,
    *,
    actor: str,
    recipients: Sequence[str] = (),
    only: str | None = None,
    as_open: bool = False,
    progress: Progress = silent,
) -> Document:
    """Of the store, or of `only` one collection, which `as_open` records as not closed.

    If `address` is a place, the file is named for the time. One that is encrypted or goes to a bucket is meant to
    outlive this machine, so a copy of the ledger is kept beside it.
    """
    if is_place(address):
        place, name = (
            place_at(address),
            dated_name("collection" if only else "facegraph", datetime.now(UTC), recipients),
        )
    else:
        place, name = file_at(address)
    taken = write_backup(deps, place, name, recipients, only, as_open, actor=actor, progress=progress)
    if travels := bool(recipients) or not isinstance(place, Directory):
        keep_copy_in(deps, place)
    return taken | {"ledger_beside": travels}


def write_backup(
    deps: Deps,
    place: Place,
    name: str,
    recipients: Sequence[str] = (),
    only: str | None = None,
    as_open: bool = False,
    *,
    actor: str,
    progress: Progress = silent,
) -> Document:
    """The file appears whole or not at all."""
    check_recipients(recipients)
    check_place(deps, place)
    if place.find(name):
        raise Conflict(f"{place.address(name)} exists, and a backup replaces no file. Give another name, or a folder.")
    collections = [read_collection(deps, only)] if only else list_collections(deps)
    if isinstance(place, Directory):
        _require_room(deps, place.path, collections)
    deps.ledger.begin()
    audit_read(deps, actor, "store.backup", only, path=f"{place}/{name}", recipients=list(recipients))
    with created(place, name, recipients) as archive:
        manifest = _write_one(deps, archive, only, as_open, progress) if only else _write_all(deps, archive, progress)
        # Last, so that it has every erasure that began while the rest was written.
        archive.writestr(LEDGER, b"".join(whole_lines(deps.ledger.path)))
        made = {"release": release(), "taken_at": datetime.now(UTC).isoformat(), "entries": checksums(archive)}
        archive.writestr(MANIFEST, to_json(manifest | made))
    saved, kept = manifest["collections"], place.find(name)
    return {
        "path": place.address(name),
        "bytes": kept and kept.size,
        "collections": len(saved),
        "faces": sum(found["node"]["faces"] for found in saved),
        "encrypted": bool(recipients),
    }


def _write_all(deps: Deps, archive: zipfile.ZipFile, progress: Progress) -> Document:
    with deps.graph.read() as tx:
        stamp = stamp_of(tx)
    saved = []
    for known in list_collections(deps):
        # Before an upgrade no worker runs, so no job can be waited for.
        with suppress(NotFound), held(deps, known.name, progress, half_done=True, wait=stamp.format == FORMAT) as hold:
            saved.append(_write_collection(deps, archive, hold, progress))
    with deps.graph.read() as tx:
        webhooks = store.backup.dump_webhooks(tx)
        _write_lines(archive, LINKS, link_lines(tx))
        _write_lines(archive, AUDIT, node_lines(store.backup.dump_audit(tx)))
    with deps.graph.write() as tx:
        stamp, tokens = store.startup.lock_store(tx), store.backup.dump_tokens(tx)  # which a rotation changes together
    archive.writestr(KEY, deps.keys.path.read_bytes())  # after all that it may have sealed
    port = deps.settings.api_port or read_json(deps.home.ports_file).get("api")
    manifest = {"format": stamp.format, "collections": saved, "tokens": tokens, "webhooks": webhooks}
    return manifest | {"api_port": port, "schedule": stamp.backup_rule, "key_check": stamp.key_check}


def _write_one(deps: Deps, archive: zipfile.ZipFile, name: str, as_open: bool, progress: Progress) -> Document:
    """It may go to another team, so it has no key, token or audit event."""
    with held(deps, name, progress) as hold:
        saved = _write_collection(deps, archive, hold, progress)
    if as_open:
        saved["node"].pop("closed_at", None)
    return {"format": FORMAT, "only": name, "collections": [saved]}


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
    secrets = [secret.hex() for secret in Erased(deps, collection.name).secrets]
    in_ledger = {"ledger_secrets": secrets, "ledger_key": deps.ledger.collection_key(collection.uid)}
    return {"node": node, "jobs": [_requeued(job) for job in jobs if not job.get("cancel")], **in_ledger}


def _requeued(job: Document) -> Document:
    if job.get("committed"):  # it was set aside or cut short, and goes on from where it is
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
