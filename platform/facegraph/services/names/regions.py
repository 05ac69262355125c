"""Names from the face regions in photos and their sidecars. It needs the photo libraries."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from facegraph.errors import InvalidInput
from facegraph.ingest.media.files import path_text
from facegraph.ingest.media.tags import damaged, sidecar_packets
from facegraph.ingest.media.tags_header import read_header
from facegraph.ingest.media.xmp import Packet
from facegraph.ingest.media.xmp_regions import as_area, match_regions, stated_orientation
from facegraph.limits import MAX_NAME_LENGTH
from facegraph.progress import Progress
from facegraph.services.names.claims import Claim, is_somebody
from facegraph.services.names.report import Findings, listed
from facegraph.store.names import Seen


def region_claims(files: Mapping[Path, Sequence[Seen]], findings: Findings, progress: Progress) -> Iterator[Claim]:
    for done, path in enumerate(sorted(files)):
        progress("read names", done, len(files))
        if not any(face.kind == "video" for face in files[path]):
            yield from _claims(path, [face for face in files[path] if face.box], findings)


def _claims(path: Path, faces: Sequence[Seen], findings: Findings) -> list[Claim]:
    header, (packets, remarks) = read_header(path), sidecar_packets(path)
    findings.notes += remarks
    for place, data in enumerate(header.xmp if header else ()):
        source = f"The {'extended ' * bool(place)}XMP in {path_text(path)}"
        try:
            packets[source] = Packet(data)
        except InvalidInput as error:
            findings.notes.append(damaged(source, error))

    width, height = faces[0].size if faces else (None, None)
    size = (width, height) if width and height else header.size if header else None
    areas = [as_area(face.box, size) for face in faces if face.box and size]
    claims, missed = [], []
    for source, packet in packets.items():
        orientation = header.orientation if header else stated_orientation(packet)
        try:
            matched, _ = match_regions(packet, areas, size or (1, 1), orientation)
        except InvalidInput as error:
            findings.notes.append(damaged(source, error))
            continue
        claims += [(faces[place], region.name) for region, place in matched if place is not None]
        missed += [region.name for region, place in matched if place is None and is_somebody(region.name)]
    if strays := sorted(set(missed).difference(name for _, name in claims)):
        names = listed([f"“{name[:MAX_NAME_LENGTH]}”" for name in strays])
        findings.notes.append(f"No face was found where {path_text(path)} has a region for {names}.")
    return claims
