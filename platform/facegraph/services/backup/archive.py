"""A backup is a ZIP file. docs/backup.md lists its entries."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from facegraph.errors import Conflict, InvalidInput
from facegraph.store.dump import from_json
from facegraph.store.migrations import FORMAT

MANIFEST, KEY, LEDGER, AUDIT = "manifest.json", "key", "ledger", "audit.jsonl"


def graph_entry(uid: str) -> str:
    return f"graph/{uid}.jsonl"


def vault_entry(uid: str, inside: str = "") -> str:
    return f"vault/{uid}/{inside}"


@contextmanager
def opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """The backup with its manifest, once every entry has been read and has matched its checksum."""
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            manifest = from_json(archive.read(MANIFEST))
            if manifest["format"] > FORMAT:
                raise Conflict(
                    f"{path} has format {manifest['format']}, from a newer facegraph, and this one reads up to format "
                    f"{FORMAT}. Nothing was changed. Upgrade facegraph."
                )
            _check_entries(archive, manifest)
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
            raise InvalidInput(
                f"{path} is damaged, or is not a facegraph backup ({error}). Nothing was changed. Use another copy."
            ) from error
        yield archive, manifest


def _check_entries(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> None:
    uids = [found["node"]["uid"] for found in manifest["collections"]]
    for name in (KEY, LEDGER, AUDIT, *map(graph_entry, uids)):
        archive.getinfo(name)
    for name in archive.namelist():
        if ".." in PurePosixPath(name).parts or "//" in name:
            raise ValueError(f"the entry {name!r} leads out of the vault")
    if damaged := archive.testzip():
        raise ValueError(f"the entry {damaged!r} does not match its checksum")
