"""Keeps the home's own Neo4j alive on a disk that another program has filled. A write that fails would stop it.

Under a floor, no transaction begins. Reads are audited all the same, into a file whose room was taken beforehand.
"""

import fcntl
import os
import shutil
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from facegraph.errors import DiskFull
from facegraph.home import Home

FLOOR_BYTES = 64 * 2**20
SPOOL_BYTES = 16 * 2**20
_HEAD_BYTES = 8  # the number of bytes in use after it

Event = tuple[str, bytes]


def is_guarded(home: Home) -> bool:
    """A small reserve says that the disk is small, and is left to its owner."""
    return home.settings.disk_reserve_mb * 2**20 >= 2 * FLOOR_BYTES and home.neo4j.exists()


def require_floor(home: Home) -> None:
    if is_guarded(home) and shutil.disk_usage(home.neo4j).free < FLOOR_BYTES:
        raise DiskFull(f"Too little disk space at {home.neo4j}: it is full. Free some space, and writes go on.")


def allocate(path: Path, size: int) -> None:
    """With real blocks, which a sparse file lacks."""
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(bytes(max(size - file.tell(), 0)))


class Spool:
    def __init__(self, home: Home) -> None:
        self.path = home.path / "run" / "audit.spool"

    def append(self, events: Sequence[Event]) -> bool:
        """Says whether there was room."""
        lines = b"".join(b"%s %s\n" % (id_.encode(), b64encode(sealed)) for id_, sealed in events)
        with suppress(OSError), self._locked() as (file, used):
            if _HEAD_BYTES + used + len(lines) <= SPOOL_BYTES:
                _put(file, _HEAD_BYTES + used, lines)
                _put(file, 0, (used + len(lines)).to_bytes(_HEAD_BYTES))
                return True
        return False

    def drain(self, record: Callable[[list[Event]], None]) -> None:
        """After a crash, `record` gets some events again."""
        with suppress(FileNotFoundError), self._locked() as (file, used):
            if used:
                record(
                    [(id_.decode(), b64decode(text)) for id_, text in map(bytes.split, file.read(used).splitlines())]
                )
                _put(file, 0, bytes(_HEAD_BYTES))
                _put(file, _HEAD_BYTES, bytes(used))

    @contextmanager
    def _locked(self) -> Iterator[tuple[BinaryIO, int]]:
        with self.path.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield file, int.from_bytes(file.read(_HEAD_BYTES))


def _put(file: BinaryIO, place: int, data: bytes) -> None:
    os.pwrite(file.fileno(), data, place)
    os.fsync(file.fileno())
