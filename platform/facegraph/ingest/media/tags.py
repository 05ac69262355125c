"""What a photo's XMP and IPTC tags say, whether they are in the file or beside it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PIL import Image, IptcImagePlugin

from facegraph.errors import InvalidInput
from facegraph.ingest.media.files import path_text
from facegraph.ingest.media.tags_text import printable
from facegraph.ingest.media.xmp import Packet
from facegraph.ingest.media.xmp_sidecars import read_sidecar, sidecars_of

_EXTENSION = b"http://ns.adobe.com/xmp/extension/\0"
_IPTC_DATE, _IPTC_TIME = (2, 55), (2, 60)


def tagged_time(image: Image.Image, path: Path | None) -> tuple[datetime | None, list[str]]:
    """When the photo was taken, and a sentence for each sidecar that is damaged."""
    beside, remarks = sidecar_packets(path) if path else ({}, [])
    packets = list(beside.values())
    for data in embedded_xmp(image):
        with suppress(InvalidInput):
            packets.append(Packet(data))
    return next(filter(None, map(_moment, _times(image, packets))), None), remarks


def sidecar_packets(photo: Path) -> tuple[dict[str, Packet], list[str]]:
    """Each by what to call it in a sentence, and a sentence for each that is damaged."""
    packets, remarks = {}, []
    for path in sidecars_of(photo):
        source = f"The sidecar {path_text(path)}"
        try:
            packets[source] = read_sidecar(path)
        except InvalidInput as error:
            remarks.append(damaged(source, error))
    return packets, remarks


def damaged(source: str, error: InvalidInput) -> str:
    return printable(f"{source} was passed over, as {error}. Have the program that made it write it again.")


def embedded_xmp(image: Image.Image) -> list[bytes]:
    """A JPEG keeps what does not fit one segment in a second packet, in pieces that each give its id and offset."""
    pieces = defaultdict(list)
    for _, segment in getattr(image, "applist", ()):
        if segment.startswith(_EXTENSION):
            piece = segment.removeprefix(_EXTENSION)
            pieces[piece[:32]].append((piece[36:40], piece[40:]))
    main = image.info.get("xmp") or image.info.get("XML:com.adobe.xmp")
    main = main.encode(errors="replace") if isinstance(main, str) else main
    if not isinstance(main, bytes):
        return []
    return [main, *(b"".join(data for _, data in sorted(own)) for id_, own in pieces.items() if id_ in main)]


def _times(image: Image.Image, packets: list[Packet]) -> Iterator[str]:
    """The best first. A scan's CreateDate is the day of the scan."""
    for packet in packets:
        yield from map(packet.text, ("exif:DateTimeOriginal", "photoshop:DateCreated"))
    tags = {}
    with suppress(Exception):  # Pillow raises all sorts for damaged IPTC data
        tags = IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]
    date, time = (value if isinstance(value := tags.get(key), bytes) else b"" for key in (_IPTC_DATE, _IPTC_TIME))
    yield from (text.decode("latin-1") for text in (date + b"T" + time, date))
    yield from (packet.text("xmp:CreateDate") for packet in packets)


def _moment(text: str) -> datetime | None:
    """None for a year or a month alone, which is no one date."""
    with suppress(ValueError):
        return datetime.fromisoformat(re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", text.strip("\0 ")))
    return None
