"""A backup is a ZIP file, perhaps encrypted. `facegraph backup --help` lists its entries."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import BinaryIO, cast

from facegraph.errors import Conflict, InvalidInput, OutOfSpace
from facegraph.services.backup.encryption import MAGIC, decrypt, encrypting
from facegraph.store import Collection
from facegraph.store.dump import from_json
from facegraph.store.migrations import FORMAT, newer_release
from facegraph.store.places import Address, Directory, Place, file_at
from facegraph.store.vault import RUN_BUNDLES
from facegraph.values import Document

MANIFEST, KEY, LEDGER, AUDIT = "manifest.json", "key", "ledger", "audit.jsonl"
LINKS = "links.jsonl"  # format 1 had none

_READ_BYTES = 2**22
# ZIP checks each entry, but not its own headers. So its comment, which ends the file, is a checksum of all before it.
_SEAL = b"facegraph crc32 %08x"
_SEAL_BYTES = len(_SEAL % 0)
_END, _END_BYTES = b"PK\x05\x06", 22


@dataclass(frozen=True)
class Backup:
    """One that has been read through, and found whole."""

    archive: zipfile.ZipFile
    manifest: Document
    place: Place
    encrypted: bool


def graph_entry(uid: str) -> str:
    return f"graph/{uid}.jsonl"


def vault_entry(uid: str, inside: str = "") -> str:
    return f"vault/{uid}/{inside}"


def checksums(archive: zipfile.ZipFile) -> dict[str, int]:
    """For the manifest, since a ZIP file that is packed again without an entry is a sound ZIP file."""
    return {entry.filename: entry.CRC for entry in archive.infolist() if not entry.is_dir()}


class _Sealing:
    """A file that cannot seek, and that puts the checksum in place of the comment."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.checksum = file, 0

    def write(self, data: bytes) -> int:
        self.file.write(_SEAL % self.checksum if data is _UNSEALED else data)
        self.checksum = zlib.crc32(data, self.checksum)
        return len(data)

    def flush(self) -> None:
        pass


_UNSEALED = _SEAL % 0


@contextmanager
def created(place: Place, name: str, recipients: Sequence[str]) -> Iterator[zipfile.ZipFile]:
    with ExitStack() as layers:
        file = layers.enter_context(place.creating(name))
        if recipients:
            file = layers.enter_context(encrypting(file, recipients))
        with zipfile.ZipFile(cast(BinaryIO, _Sealing(file)), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            yield archive
            archive.comment = _UNSEALED


@contextmanager
def opened(source: Backup | Address, identity: Path | None = None, near: Path | None = None) -> Iterator[Backup]:
    """One that is encrypted or in a bucket is first copied to a file with no name, on the disk of `near`."""
    if isinstance(source, Backup):
        yield source
        return
    place, name = file_at(source)
    with ExitStack() as files:
        file = files.enter_context(place.reading(name))
        encrypted, size = file.read(len(MAGIC)) == MAGIC, file.seek(0, os.SEEK_END)
        file.seek(0)
        if encrypted or not isinstance(place, Directory):
            original, file = file, files.enter_context(_scratch_file(near, size))
            if encrypted:
                decrypt(original, file, identity, str(source))
            else:
                shutil.copyfileobj(original, file, _READ_BYTES)
        yield Backup(*_verified(file, str(source)), place, encrypted)


def _scratch_file(near: Path | None, size: int) -> BinaryIO:
    writable = (folder for folder in (near, *near.parents) if os.access(folder, os.W_OK)) if near else iter(())
    folder = next(writable, Path(tempfile.gettempdir()))
    if (free := shutil.disk_usage(folder).free) < 2 * size:
        raise OutOfSpace(f"Opening the backup needs {2 * size >> 20:,} MiB in {folder}, which has {free >> 20:,} free.")
    return tempfile.TemporaryFile(dir=folder)


def _verified(file: BinaryIO, address: str) -> tuple[zipfile.ZipFile, Document]:
    try:
        archive = zipfile.ZipFile(file)
        manifest = from_json(archive.read(MANIFEST))
        if not (is_newer := manifest["format"] > FORMAT):
            _check_entries(archive, manifest)
            _check_seal(file)
    except Exception as error:  # what zipfile raises depends on which byte is wrong
        raise InvalidInput(
            f"{address} is damaged, or is not a facegraph backup ({error}). Nothing was changed. Use another copy."
        ) from error
    if is_newer:
        raise Conflict(newer_release(address, manifest["format"], manifest.get("release")))
    return archive, manifest


def _check_seal(file: BinaryIO) -> None:
    """Format 1 had none, and nor has a backup that was packed again."""
    sealed = file.seek(0, os.SEEK_END) - _SEAL_BYTES
    file.seek(sealed - _END_BYTES)
    tail = file.read()
    if tail[-_END_BYTES:].startswith(_END) and tail.endswith(bytes(2)):
        return
    file.seek(0)
    checksum = 0
    for start in range(0, sealed, _READ_BYTES):
        checksum = zlib.crc32(file.read(min(_READ_BYTES, sealed - start)), checksum)
    if tail[_END_BYTES:] != _SEAL % checksum:
        raise ValueError("it does not end with the checksum of its bytes")


def _check_entries(archive: zipfile.ZipFile, manifest: Document) -> None:
    found = checksums(archive)
    for name, checksum in (manifest.get("entries") or dict.fromkeys(_implied(archive, manifest))).items():
        if name not in found:
            raise ValueError(f"the entry {name!r} is missing")
        if checksum not in (None, found[name]):
            raise ValueError(f"the entry {name!r} was changed")
    for name in found:
        if ".." in PurePosixPath(name).parts or "//" in name:
            raise ValueError(f"the entry {name!r} leads out of the vault")
        with archive.open(name) as entry:  # which compares the checksum at the end
            size = sum(map(len, iter(partial(entry.read, _READ_BYTES), b"")))
        if size != archive.getinfo(name).file_size:
            raise ValueError(f"the entry {name!r} has the wrong length")


def _implied(archive: zipfile.ZipFile, manifest: Document) -> Iterator[str]:
    """What a backup must hold, if its manifest does not say. A store may lack a whole bundle, but no part of one."""
    yield from (KEY, LEDGER, AUDIT)
    for collection in (Collection.of(found["node"]) for found in manifest["collections"]):
        yield graph_entry(collection.uid)
        yield (vectors := vault_entry(collection.uid, collection.vector_file))
        if archive.getinfo(vectors).file_size != 4 * collection.rows * (collection.dimension or 0):
            raise ValueError(f"the entry {vectors!r} has the wrong length")
        for kind, arrays in RUN_BUNDLES.items():
            names = [vault_entry(collection.uid, f"jobs/{getattr(collection, kind)}/{array}.npy") for array in arrays]
            if not set(names).isdisjoint(archive.namelist()):
                yield from names
