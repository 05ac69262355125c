"""Decodes a video into upright frames, a few each second."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from typing import IO

import av
from av.container import InputContainer
from av.sidedata.sidedata import SideDataContainer
from PIL import Image, ImageOps

from facegraph.errors import InvalidInput
from facegraph.ingest.media.photo import on_earth
from facegraph.ingest.media.results import Location

SAMPLES_PER_SECOND = 3
MAX_FRAME_PIXELS = 40_000_000
MAX_HOURS = 24

# Only containers that hold their own frames, and no protocol at all: a playlist would open the paths and URLs in it.
_OPTIONS = {"format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg", "protocol_whitelist": "none"}
# PyAV 18 refuses a video for a tag that is not UTF-8, unless told otherwise. Later ones lack the option.
_open = partial(av.open, metadata_errors="replace") if hasattr(InputContainer, "metadata_errors") else av.open
_ISO_6709 = re.compile(r"([-+NS])(\d+)(\.\d*)?([-+EW])(\d+)(\.\d*)?")


@contextmanager
def open_video(file: IO[bytes]) -> Iterator["Video"]:
    file.seek(0)
    try:
        container = _open(file, "r", container_options=_OPTIONS)
    except (av.FFmpegError, OSError) as error:
        raise InvalidInput(
            "This is not a photo or video in a known format, or it is truncated. "
            "Copy it again from its source, or convert it to JPEG or MP4."
        ) from error
    with container:
        try:
            yield Video(container)
        except av.FFmpegError as error:
            raise InvalidInput(
                f"The video is truncated or damaged ({error.strerror}). Copy it again from its source."
            ) from error


class Video:
    def __init__(self, container: InputContainer) -> None:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise InvalidInput("The file holds no video that can be decoded. Convert it to MP4 with H.264.")
        if stream.codec_context.width * stream.codec_context.height > MAX_FRAME_PIXELS:
            raise InvalidInput(f"The video's frames have more than {MAX_FRAME_PIXELS:,} pixels. Scale it down.")
        self._seconds = (container.duration or 0) / av.time_base
        _check_length(self._seconds)
        stream.codec_context.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
        self._container, self._stream = container, stream
        self._start = (container.start_time or 0) / av.time_base
        self._tags = {name.lower(): text for name, text in container.metadata.items()}  # Matroska's are in capitals

    @property
    def taken_at(self) -> datetime | None:
        for key in ("com.apple.quicktime.creationdate", "creation_time"):
            with suppress(KeyError, ValueError):
                return datetime.fromisoformat(self._tags[key])
        return None

    @property
    def location(self) -> Location | None:
        for key in ("com.apple.quicktime.location.iso6709", "location", "location-eng"):
            if found := _ISO_6709.match(self._tags.get(key, "").replace(",", ".")):
                return on_earth(_degrees(*found.groups("")[:3], width=2), _degrees(*found.groups("")[3:], width=3))
        return None

    def samples(self) -> Iterator[tuple[float, Image.Image]]:
        """Frames with their time in seconds."""
        last = None
        for time, frame in self._frames():
            if (slot := int(time * SAMPLES_PER_SECOND + 0.01)) != last:
                last = slot
                yield time, self._upright(frame)
        if last is None:
            raise InvalidInput("The video holds no frame. Copy it again from its source.")

    def frame_at(self, wanted: float) -> Image.Image:
        # Seeking is inexact in some containers, so it aims early, and the start is the last resort.
        for aim in (max(wanted - 2, 0), 0):
            self._container.seek(int((self._start + aim) * av.time_base))
            time, frame = next(((time, frame) for time, frame in self._frames() if time >= wanted), (None, None))
            if frame is not None and (time == wanted or not aim):
                return self._upright(frame)
        raise InvalidInput(f"The video has no frame at {wanted} s. Check that it is the file that was imported.")

    def _frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        reached, time = 0.0, 0.0
        for packet in self._container.demux():
            if packet.pts is not None and packet.time_base:
                # Sound counts too, as it may last longer than the pictures.
                reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
            if packet.stream is self._stream:
                for frame in self._stream.decode(packet):
                    time = time if frame.time is None else max(round(frame.time - self._start, 3), 0.0)
                    _check_length(time)
                    yield time, frame
        if 0 < reached < 0.95 * self._seconds - 1:
            raise InvalidInput(
                f"The video is truncated: it ends after {reached:.0f} of its {self._seconds:.0f} seconds. "
                "Copy it again from its source, or save the part that is left as a new video."
            )

    def _upright(self, frame: av.VideoFrame) -> Image.Image:
        # DV and many security cameras have pixels that are not square.
        stretch = min(max(float(self._stream.sample_aspect_ratio or 1), 0.25), 4)
        image = Image.fromarray(frame.to_ndarray(width=round(frame.width * stretch), format="rgb24"))
        # frame.side_data would tie the frame into a cycle, and keep its pixels until the next collection.
        if matrix := SideDataContainer(frame).get("DISPLAYMATRIX"):  # type: ignore[call-arg]
            a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
            if a * d < b * c:  # a mirror image, whose rotation is right only for the flipped frame
                image = ImageOps.flip(image)
        return image.rotate(frame.rotation, expand=True) if frame.rotation else image


def _degrees(side: str, whole: str, fraction: str, *, width: int) -> float:
    """Degrees take `width` digits. Two more are minutes, and another two seconds."""
    degrees, rest = float(whole + fraction), 0.0
    for _ in range((len(whole) - width) // 2):
        degrees, part = divmod(degrees, 100)
        rest = (rest + part) / 60
    return (degrees + rest) * (-1 if side in "-SW" else 1)


def _check_length(seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise InvalidInput(f"The video is longer than {MAX_HOURS} hours. Cut it into parts.")
