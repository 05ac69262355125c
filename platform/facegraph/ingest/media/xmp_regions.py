"""Face regions in XMP, in the schemas of the Metadata Working Group (MWG) and of Microsoft, and the faces they mark.

A region is given in shares of the picture as it is stored, before its EXIF orientation turns it.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from xml.dom.minidom import Element

import numpy as np

from facegraph.errors import InvalidInput
from facegraph.ingest.media import xmp
from facegraph.ingest.media.xmp import Packet

MAX_REGIONS = 5000

Area = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of a picture's width and height."""
Size = tuple[float, float]

_MWG_NAME, _MICROSOFT_NAME = "mwg-rs:Name", "MPReg:PersonDisplayName"
# A box of the head and shoulders can be three times as wide as one from brow to chin.
_LEAST_OVERLAP = 0.1
_INVERSE = {6: 8, 8: 6}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Region:
    name: str  # empty if nobody has said who it is
    area: Area | None  # None if it has no box that can be read
    element: Element
    name_field: str


def face_regions(packet: Packet) -> list[Region]:
    """Those of both schemas, so a face may come twice."""
    mwg, size = xmp.items(packet.find("mwg-rs:Regions"), "mwg-rs:RegionList"), _applied_to(packet)
    microsoft = xmp.items(packet.find("MP:RegionInfo"), "MPRI:Regions")
    if len(mwg) + len(microsoft) > MAX_REGIONS:
        raise InvalidInput(f"it has over {MAX_REGIONS:,} regions")
    faces = [item for item in mwg if xmp.text(item, "mwg-rs:Type").casefold() in ("face", "")]
    regions = [Region(xmp.text(item, _MWG_NAME), _mwg_area(item, size), item, _MWG_NAME) for item in faces]
    # Microsoft's regions have no type, so a pet that was copied into them looks like a person.
    things = {xmp.text(item, _MWG_NAME) for item in mwg} - {region.name for region in regions} - {""}
    return regions + [
        Region(name, _microsoft_area(item), item, _MICROSOFT_NAME)
        for item in microsoft
        if (name := xmp.text(item, _MICROSOFT_NAME)) not in things
    ]


def match_regions(
    packet: Packet, faces: Sequence[Area], size: Size, orientation: int
) -> tuple[list[tuple[Region, int | None]], int]:
    """Each region with the place of the face that it marks, and the orientation that was applied to them.

    `faces` and `size` are of the upright picture. Some programs draw on that too, against the standard. Unless the
    packet says that it applies to the stored picture, the reading that finds more faces is taken.
    """
    regions, stated = face_regions(packet), _applied_to(packet)
    readings = [orientation, 1]
    if stated:
        upright = orientation >= 5 and (stated[0] - stated[1]) * (size[0] - size[1]) > 0
        readings = [1, orientation] if upright else [orientation]
    found = {
        turn: [_marked(turned(region.area, turn), faces) if region.area else None for region in regions]
        for turn in dict.fromkeys(readings)
    }
    best = min(found, key=lambda turn: found[turn].count(None))
    return list(zip(regions, found[best], strict=True)), best


def put_regions(packet: Packet, faces: Sequence[tuple[str, Area]], size: Size, orientation: int) -> list[str]:
    """Give each face a region in both schemas, and return the names that this replaced.

    A region that marks one of the faces already only gets its name, if it has one. Nothing else is changed.
    """
    matched, orientation = match_regions(packet, [area for _, area in faces], size, orientation)
    names, replaced = [_NOT_IN_XML.sub("\ufffd", name) for name, _ in faces], []
    for region, place in matched:
        if place is not None and names[place] not in ("", region.name):
            replaced.append(region.name)
            xmp.set_text(region.element, region.name_field, names[place])

    present = {(region.name_field, place) for region, place in matched}
    mwg, microsoft = packet.ensure("mwg-rs:Regions"), packet.ensure("MP:RegionInfo")
    if not xmp.child(mwg, "mwg-rs:AppliedToDimensions"):
        width, height = size[::-1] if orientation >= 5 else size
        stored = {"stDim:w": f"{width:.0f}", "stDim:h": f"{height:.0f}", "stDim:unit": "pixel"}
        xmp.add_struct(mwg, "mwg-rs:AppliedToDimensions", stored)
    # Older versions of digiKam stop reading at the first region that has no name.
    for place in sorted(range(len(faces)), key=lambda place: not names[place]):
        name, (left, top, right, bottom) = names[place], turned(faces[place][1], _INVERSE.get(orientation, orientation))
        width, height = right - left, bottom - top
        if (_MWG_NAME, place) not in present:
            item = xmp.add_item(mwg, "mwg-rs:RegionList", ({_MWG_NAME: name} if name else {}) | {"mwg-rs:Type": "Face"})
            sides = {"x": left + width / 2, "y": top + height / 2, "w": width, "h": height}
            area = {f"stArea:{key}": f"{value:.6f}" for key, value in sides.items()}
            xmp.add_struct(item, "mwg-rs:Area", area | {"stArea:unit": "normalized"})
        if (_MICROSOFT_NAME, place) not in present:
            rectangle = {"MPReg:Rectangle": ", ".join(f"{value:.6f}" for value in (left, top, width, height))}
            xmp.add_item(microsoft, "MPRI:Regions", ({_MICROSOFT_NAME: name} if name else {}) | rectangle)
    return list(dict.fromkeys(filter(None, replaced)))


def stated_orientation(packet: Packet) -> int:
    """For a photo whose own cannot be read."""
    stated = _number(packet.text("tiff:Orientation"))
    return int(stated) if stated in range(1, 9) else 1


def as_area(box: Sequence[float], size: Size) -> Area:
    """From pixels. A detector's box may reach past the picture's edge."""
    left, top, right, bottom = np.clip(np.divide(box, size * 2), 0, 1).tolist()
    return left, top, right, bottom


def turned(area: Area, orientation: int) -> Area:
    """From the stored picture to the upright one."""
    left, top, right, bottom = area
    if orientation >= 5:
        left, top, right, bottom = top, left, bottom, right
    if orientation in (2, 3, 6, 7):
        left, right = 1 - right, 1 - left
    if orientation in (3, 4, 7, 8):
        top, bottom = 1 - bottom, 1 - top
    return left, top, right, bottom


def _marked(area: Area, faces: Sequence[Area]) -> int | None:
    """Each box must hold the other's centre, or a loose one would take a neighbour for a face that was missed."""
    ours, theirs = np.array(faces).reshape(-1, 2, 2), np.array(area).reshape(2, 2)
    sizes, size = ours[:, 1] - ours[:, 0], theirs[1] - theirs[0]
    centred = (np.abs(ours.mean(axis=1) - theirs.mean(axis=0)) <= np.minimum(sizes, size) / 2).all(axis=1)
    shared = (np.minimum(ours[:, 1], theirs[1]) - np.maximum(ours[:, 0], theirs[0])).clip(0).prod(axis=1)
    overlap = centred * shared / np.maximum(sizes.prod(axis=1) + size.prod() - shared, 1e-12)
    return int(overlap.argmax()) if overlap.max(initial=0) >= _LEAST_OVERLAP else None


def _applied_to(packet: Packet) -> Size | None:
    stated = xmp.child(packet.find("mwg-rs:Regions"), "mwg-rs:AppliedToDimensions")
    width, height = (_number(xmp.text(stated, f"stDim:{side}")) for side in "wh")
    return (width, height) if width > 0 and height > 0 else None


def _mwg_area(item: Element, size: Size | None) -> Area | None:
    area = xmp.child(item, "mwg-rs:Area")
    x, y, width, height = (_number(xmp.text(area, f"stArea:{key}")) for key in "xywh")
    if size and xmp.text(area, "stArea:unit").casefold() == "pixel":
        x, y, width, height = x / size[0], y / size[1], width / size[0], height / size[1]
    return _area(x - width / 2, y - height / 2, width, height)


def _microsoft_area(item: Element) -> Area | None:
    numbers = xmp.text(item, "MPReg:Rectangle").split(",", 4)
    return _area(*map(_number, numbers)) if len(numbers) == 4 else None


def _area(left: float, top: float, width: float, height: float) -> Area | None:
    sound = -1 < left < 1 and -1 < top < 1 and 0 < width < 2 and 0 < height < 2
    return (left, top, left + width, top + height) if sound else None


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
