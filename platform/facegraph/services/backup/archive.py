"""A backup is a ZIP file. docs/backup.md lists its entries."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath

from facegraph.errors import Conflict, InvalidInput
from facegraph.store import Collection
from facegraph.store.dump import from_json
from facegraph.store.migrations import FORMAT
from facegraph.store.vault import RUN_BUNDLES
from facegraph.values import Document

MANIFEST, KEY, LEDGER, AUDIT = "manifest.json", "key", "ledger", "audit.jsonl"
LINKS = "links.jsonl"  # format 1 had none

_READ_BYTES = 2**22


def graph_entry(uid: str) -> str:
    return f"graph/{uid}.jsonl"


def vault_entry(uid: str, inside: str = "") -> str:
    return f"vault/{uid}/{inside}"


def checksums(archive: zipfile.ZipFile) -> dict[str, int]:
    """For the manifest, since a ZIP file that is packed again without an entry is a sound ZIP file."""
    return {entry.filename: entry.CRC for entry in archive.infolist() if not entry.is_dir()}


@contextmanager
def opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, Document]]:
    """The backup with its manifest, once every entry has been read and has matched its checksum."""
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            manifest = from_json(archive.read(MANIFEST))
            if not (is_newer := manifest["format"] > FORMAT):
                _check_entries(archive, manifest)
        except Exception as error:  # what zipfile raises depends on which byte is wrong
            raise InvalidInput(
                f"{path} is damaged, or is not a facegraph backup ({error}). Nothing was changed. Use another copy."
            ) from error
        if is_newer:
            raise Conflict(
                f"{path} has format {manifest['format']}, from a newer facegraph, and this one reads up to format "
                f"{FORMAT}. Nothing was changed. Upgrade facegraph."
            )
        yield archive, manifest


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
