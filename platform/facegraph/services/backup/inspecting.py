"""Says whether a backup and a ledger are fit to restore, and what they hold. It needs no store."""

import json
from contextlib import suppress
from pathlib import Path

from facegraph.errors import InvalidInput
from facegraph.services.backup.archive import LEDGER, Backup
from facegraph.store.ledger import tables_of
from facegraph.store.places import Address, file_at
from facegraph.values import Document


def inspect_backup(backup: Backup, ledger: Address | None) -> Document:
    """`ledger_since` counts the ledger's entries that the backup lacks, and `ledger_last_at` is the last one's time."""
    manifest = backup.manifest
    since = ledger_lines(backup, ledger)[backup.archive.read(LEDGER).count(b"\n") :]
    return {
        "taken_at": manifest["taken_at"],
        "encrypted": backup.encrypted,
        "collection": manifest.get("only"),
        "collections": len(manifest["collections"]),
        "faces": sum(found["node"]["faces"] for found in manifest["collections"]),
        "ledger": ledger and str(ledger),
        "ledger_since": len(since),
        "ledger_last_at": max((json.loads(line).get("at", "") for line in since), default=None) or None,
        "api_port": manifest.get("api_port"),
        "schedule": manifest.get("schedule"),
    }


def find_ledger(backup: Backup, own: Path | None = None) -> str | None:
    """The latest that fits, of the copies beside the backup and a home's `own`."""
    addresses = [backup.place.address(file.name) for file in backup.place.files() if file.name.endswith(".ledger")]
    fitting = {}
    for address in addresses + ([str(own)] if own and own.exists() else []):
        with suppress(_Stranger):
            fitting[address] = ledger_lines(backup, address)
    latest = max(fitting, key=lambda address: len(fitting[address]), default=None)
    if latest and any(fitting[latest][: len(lines)] != lines for lines in fitting.values()):
        raise InvalidInput(
            f"Several stores have gone on from this backup, with the ledgers {', '.join(fitting)}. Nothing was "
            "changed. Name the right one with --ledger."
        )
    return latest


class _Stranger(InvalidInput):
    """The ledger is sound, but cannot speak for this backup."""


def ledger_lines(backup: Backup, ledger: Address | None) -> list[bytes]:
    """A ledger only grows, so one that is fit to use begins with the backup's copy."""
    saved = backup.archive.read(LEDGER)
    if ledger is None:
        return saved.splitlines(keepends=True)
    place, name = file_at(ledger)
    tables_of(given := place.read(name), str(ledger))
    if not given.startswith(saved):
        fault = "is older than this backup" if given and saved.startswith(given) else "is not this backup's ledger"
        raise _Stranger(
            f"{ledger} {fault}, so it cannot say what was erased since. Nothing was changed. "
            "Give the latest ledger of the store that the backup was taken from."
        )
    if not given.endswith(b"\n"):
        raise InvalidInput(
            f"{ledger} ends in the middle of a line, so it may be a copy that was cut short. Nothing was changed. "
            "Copy it again. If it is the original, a crash cut that line before it took effect: delete the line."
        )
    return given.splitlines(keepends=True)
