"""Chooses where each photo's sidecar goes under a folder, and writes it there and nowhere else."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from facegraph.errors import InvalidInput
from facegraph.ingest.atomic import replacing
from facegraph.ingest.media.files import path_text
from facegraph.ingest.media.tags_header import read_header
from facegraph.ingest.media.xmp import EMPTY, Packet
from facegraph.ingest.media.xmp_regions import Size, as_area, put_regions, stated_orientation
from facegraph.ingest.media.xmp_sidecars import Siblings, read_sidecar
from facegraph.values import name_key

_ESCAPED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")


@dataclass(frozen=True)
class Place:
    media: str
    original: Path  # which may be absent
    sidecar: Path


def place_sidecars(folder: Path, uris: Mapping[str, Sequence[str]]) -> list[Place]:
    """A photo within `folder` has its sidecar beside it. The others keep their folders, from the one that they share.

    `uris` are by media id, and each that is still a file gets a sidecar.
    """
    originals = []
    for media, own in uris.items():
        paths = list(dict.fromkeys(_path(uri, folder) for uri in own))
        originals += [(media, path) for path in list(filter(os.path.isfile, paths)) or paths[:1]]
    outside = [path.parent for _, path in originals if not path.is_relative_to(folder)]
    shared = Path(os.path.commonpath(outside)) if outside else folder

    @cache
    def siblings(parent: Path) -> tuple[Siblings, Counter[str]]:
        found = Siblings(parent)
        return found, Counter(name_key(Path(name).stem) for name in found.names if not name.lower().endswith(".xmp"))

    places: dict[Path, Place] = {}
    for media, original in sorted(originals, key=lambda one: not one[1].is_relative_to(folder)):
        photo = original if original.is_relative_to(folder) else folder / original.relative_to(shared)
        beside, stems = siblings(photo.parent)
        # a.xmp is updated only where it can be no other photo's.
        alone = photo.name in beside.names and stems[name_key(photo.stem)] == 1
        present = [one for one in beside.sidecars_of(photo) if alone or name_key(one.stem) == name_key(photo.name)]
        sidecar = present[0] if present else photo.with_name(f"{photo.name}.xmp")
        if sidecar in places and places[sidecar].media != media:  # as two uploads of one name are
            sidecar = photo.parent / str(len(places)) / sidecar.name
        places.setdefault(sidecar, Place(media, original, sidecar))
    return list(places.values())


def write_sidecar(
    folder: Path, place: Place, faces: Sequence[tuple[str, Sequence[float]]], size: Size | None
) -> list[str]:
    """`faces` are names and boxes. Gives remarks, or raises InvalidInput with a clause that says what is wrong."""
    sidecar, header = place.sidecar, read_header(place.original)
    if not (size := size or (header.size if header else None)):
        raise InvalidInput(f"its photo's size is not recorded, and {path_text(place.original)} cannot be read")
    try:
        if sidecar.is_symlink() or not Path(os.path.realpath(sidecar)).is_relative_to(folder):
            raise InvalidInput("it is a link, or a link leads it out of the folder")
        packet = read_sidecar(sidecar) if sidecar.exists() and sidecar.stat().st_size else Packet(EMPTY)
        before, orientation = packet.encode(), header.orientation if header else stated_orientation(packet)
        replaced = put_regions(packet, [(name, as_area(box, size)) for name, box in faces], size, orientation)
        if (after := packet.encode()) != before:
            sidecar.parent.mkdir(parents=True, exist_ok=True)
            with replacing(sidecar) as draft:
                draft.write_bytes(after)
    except OSError as error:
        raise InvalidInput(f"the system says: {error.strerror}") from error
    remarks = [f"In {path_text(sidecar)}, the name “{name}” was replaced." for name in replaced]
    unknown = f"{path_text(place.original)} cannot be read, so its regions are wrong if an EXIF tag turns it."
    return remarks + [unknown] * (header is None)


def _path(uri: str, folder: Path) -> Path:
    """With no `..` in it. An upload's name, or a relative path that leads to no file, is within `folder`."""
    text = uri.removeprefix("upload:").replace("\0", "_")
    if not os.path.exists(text):  # noqa: PTH110, as Path raises for a name that is too long
        text = _ESCAPED_BYTE.sub(lambda found: os.fsdecode(bytes.fromhex(found[1])), text)
    if not uri.startswith("upload:") and os.path.isfile(text):  # noqa: PTH113
        return Path(text).parent.resolve() / Path(text).name
    parts = [part for part in os.path.normpath(text).split("/") if part not in ("", ".", "..")]
    return Path("/" if uri.startswith("/") else folder, *(parts or ["_"]))
