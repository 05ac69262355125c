"""Writes that survive a power cut."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def sync_folder(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(path: Path) -> None:
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
        sync_folder(path.parent)


@contextmanager
def synced(path: Path, mode: str = "wb", *, listed: bool = True) -> Iterator[BinaryIO]:
    """A file that only its owner can read, made if it is missing, and on disk once the block ends.

    Without `listed`, it is for the caller to sync the folder.
    """
    new = listed and not path.exists()
    make_folder(path.parent)
    with open(path, mode, opener=lambda name, flags: os.open(name, flags | os.O_CREAT, 0o600)) as file:
        yield file  # type: ignore[misc]
        file.flush()
        os.fsync(file.fileno())
    if new:
        sync_folder(path.parent)
