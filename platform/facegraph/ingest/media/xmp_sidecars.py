"""Finds and reads the XMP files beside a photo: `a.jpg.xmp`, as digiKam names them, and `a.xmp`, as Lightroom does."""

import os
import time
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from facegraph.errors import InvalidInput
from facegraph.ingest.media.xmp import MAX_BYTES, Packet
from facegraph.values import name_key

# FAT keeps times to two seconds, so a folder that changed so lately may change again and keep its time.
_SETTLED_SECONDS = 2


class Siblings:
    """The names in one folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.names = set(os.listdir(folder))  # noqa: PTH208, as a Path for each name costs ten times as much
        except OSError:
            self.names = set()
        self.sidecars: dict[str, list[str]] = defaultdict(list)
        for name in sorted(name for name in self.names if name.lower().endswith(".xmp")):
            self.sidecars[name_key(name[:-4])].append(name)

    def sidecars_of(self, photo: Path) -> list[Path]:
        """In any letter case, and those with the photo's whole name first."""
        found = [name for own in (photo.name, photo.stem) for name in self.sidecars.get(name_key(own), ())]
        own = (name for name in dict.fromkeys(found) if name[:-4] == photo.name or not self._of_another(name, photo))
        return [self.folder / name for name in own]

    def _of_another(self, sidecar: str, photo: Path) -> bool:
        """Where letter case counts, A.jpg may lie beside a.jpg."""
        base = sidecar[:-4]
        other = base if name_key(base) == name_key(photo.name) else base + photo.suffix
        return other != photo.name and other in self.names and photo.name in self.names


def sidecars_of(photo: Path) -> list[Path]:
    try:
        changed = photo.parent.stat().st_mtime
    except OSError:
        return []
    fresh = abs(time.time() - changed) < _SETTLED_SECONDS
    return (Siblings(photo.parent) if fresh else _siblings(photo.parent.absolute(), changed)).sidecars_of(photo)


@lru_cache(maxsize=8)
def _siblings(folder: Path, _changed: float) -> Siblings:
    """Or each of a folder's photos would list all the others."""
    return Siblings(folder)


def read_sidecar(path: Path) -> Packet:
    """Raises InvalidInput with a clause that says what is wrong."""
    try:
        if not path.is_file():  # opening a pipe would wait for ever
            raise InvalidInput("it is not a regular file")
        with path.open("rb") as file:
            return Packet(file.read(min(path.stat().st_size, MAX_BYTES) + 1))
    except OSError as error:
        raise InvalidInput(f"it cannot be read ({error.strerror})") from error
