"""The append-only record of what was erased or revoked, which outlives any backup.

Each line is a JSON object with a `kind`, a keyed hash `key`, and perhaps its time `at`. A later line with `lifted`
cancels an entry.
"""

import hmac
import json
import os
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import NotRequired, TypedDict

from filelock import FileLock

from facegraph.errors import InvalidInput
from facegraph.private_files import write_private
from facegraph.store.durable import make_folder, sync_folder, synced
from facegraph.store.keys import Keys


class Entry(TypedDict):
    kind: str
    key: str
    at: NotRequired[str]
    lifted: NotRequired[bool]
    # Keyed hashes of a face's vector and of the media item that an entry was erased with, and where the face was.
    vector: NotRequired[str]
    media: NotRequired[str]
    store: NotRequired[str]
    row: NotRequired[int]
    sealed: NotRequired[str]  # the secret of another collection's keys


Tables = dict[str, dict[str, Entry]]
"""The entries that still stand, by kind and key. Those that were cancelled have the kind "lifted KIND"."""


def hasher_of(secret: bytes) -> Callable[[str | bytes], str]:
    def key(value: str | bytes) -> str:
        return hmac.digest(secret, value.encode() if isinstance(value, str) else value, "sha256")[:16].hex()

    return key


class Ledger:
    def __init__(self, path: Path, keys: Keys) -> None:
        self.path, self.keys = path, keys

    def hasher(self, scope: str) -> Callable[[str | bytes], str]:
        """Makes the keys for the things of one collection, or for one kind of thing."""
        return hasher_of(self.secret(scope))

    def secret(self, scope: str) -> bytes:
        return self.keys.lasting(f"ledger {scope}")

    def append(self, entries: Iterable[Entry]) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        make_folder(self.path.parent)
        with FileLock(f"{self.path}.lock", mode=0o600), synced(self.path, "a+b") as file:
            if file.seek(0, os.SEEK_END):
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":
                    # A crash cut the last line short, so its erasure was never acknowledged.
                    file.truncate(self.path.read_bytes().rfind(b"\n") + 1)
            file.write("".join(json.dumps({**entry, "at": entry.get("at", now)}) + "\n" for entry in entries).encode())

    def begin(self) -> None:
        """Give the file a line that only this store's ledger has, so that a restore can tell it from any other."""
        if (key := self.hasher("store")("")) not in self.entries("store"):
            self.append([{"kind": "store", "key": key}])

    def collection_key(self, uid: str) -> str:
        return self.hasher("collections")(uid)

    def erase_collection(self, uid: str) -> None:
        self.append([{"kind": "collection", "key": self.collection_key(uid)}])

    def has_collection(self, uid: str) -> bool:
        return self.collection_key(uid) in self.entries("collection")

    def extend_from(self, lines: list[bytes]) -> None:
        """Make the file begin with another copy's lines. Any further lines of its own are kept, after them."""
        make_folder(self.path.parent)
        with FileLock(f"{self.path}.lock", mode=0o600):
            own = whole_lines(self.path) if self.path.exists() else []
            shared = sum(1 for _ in takewhile(bool, map(bytes.__eq__, lines, own)))
            write_private(self.path, b"".join(lines + own[shared:]).decode())
        sync_folder(self.path.parent)

    def entries(self, kind: str) -> dict[str, Entry]:
        """One of its `Tables`."""
        if not self.path.exists():
            return {}
        status = self.path.stat()
        return _read(self.path, status.st_size, status.st_mtime_ns).get(kind, {})


def whole_lines(path: Path) -> list[bytes]:
    """Raises unless each is an entry. A last line that a crash cut short is left out."""
    status = path.stat()
    _read(path, status.st_size, status.st_mtime_ns)
    return [line + b"\n" for line in path.read_bytes().split(b"\n")[:-1]]


@lru_cache(maxsize=2)
def _read(path: Path, size: int, modified: int) -> Tables:
    return tables_of(path.read_bytes(), str(path))


def tables_of(content: bytes, where: str) -> Tables:
    kinds: Tables = {}
    for number, line in enumerate(content.split(b"\n")[:-1], 1):
        try:
            entry = json.loads(line)
            standing = kinds.setdefault(entry["kind"], {})
            standing[entry["key"]] = entry
        except (ValueError, KeyError, TypeError) as error:
            raise InvalidInput(f"Line {number} of {where} is not a ledger entry. Use a whole copy of it.") from error
        if entry.get("lifted"):
            kinds.setdefault(f"lifted {entry['kind']}", {})[entry["key"]] = standing.pop(entry["key"])
    return kinds
