"""Says whether a backup and a ledger are fit to restore, and what they hold. It needs no store."""

import json
import zipfile
from pathlib import Path

from facegraph.errors import InvalidInput
from facegraph.services.backup.archive import LEDGER, opened
from facegraph.store.ledger import whole_lines
from facegraph.values import Document


def inspect_backup(path: Path, ledger: Path | None) -> Document:
    """`ledger_since` counts the ledger's entries that the backup lacks, and `ledger_last_at` is the last one's time."""
    with opened(path) as (archive, manifest):
        since = ledger_lines(archive, ledger)[archive.read(LEDGER).count(b"\n") :]
    return {
        "taken_at": manifest["taken_at"],
        "collections": len(manifest["collections"]),
        "faces": sum(found["node"]["faces"] for found in manifest["collections"]),
        "ledger_since": len(since),
        "ledger_last_at": json.loads(since[-1]).get("at") if since else None,
        "api_port": manifest.get("api_port"),
        "schedule": manifest.get("schedule"),
    }


def ledger_lines(archive: zipfile.ZipFile, ledger: Path | None) -> list[bytes]:
    """A ledger only grows, so one that is fit to use begins with the backup's copy."""
    saved = archive.read(LEDGER).splitlines(keepends=True)
    if ledger is None:
        return saved
    given = whole_lines(ledger)
    if given[: len(saved)] != saved:
        fault = "is older than this backup" if given and given == saved[: len(given)] else "is not this backup's ledger"
        raise InvalidInput(
            f"{ledger} {fault}, so it cannot say what was erased since. Nothing was changed. "
            "Give the latest ledger of the store that the backup was taken from."
        )
    if not ledger.read_bytes().endswith(b"\n"):
        raise InvalidInput(
            f"{ledger} ends in the middle of a line, so it may be a copy that was cut short. Nothing was changed. "
            "Copy it again. If it is the original, a crash cut that line before it took effect: delete the line."
        )
    return given
