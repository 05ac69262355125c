"""Makes photos and clips for tests out of the evaluation data."""

import struct
from pathlib import Path

import av
import numpy as np
from PIL import Image

from shared_data import shared

_CROWDED = {"person-000/01.jpg", "person-000/03.jpg", "person-003/01.jpg"}  # a close cut still shows someone else


def portraits(person):
    """The photos of the person with that place among those who have four or more."""
    folders = [sorted(folder.iterdir()) for folder in sorted(shared("photos/lfw").iterdir())]
    photos = [photos for photos in folders if len(photos) >= 4][person]
    return [photo for photo in photos if f"{photo.parent.name}/{photo.name}" not in _CROWDED]


def portrait(person, number=0):
    """Cut close, as some photos show other people at the edge."""
    with Image.open(portraits(person)[number]) as image:
        return image.crop((45, 35, 205, 215))


def write_dng(path, picture, *, compression=1, orientation=1):
    """As cameras lay out a raw file: the first page is a thumbnail, and the sensor's mosaic hangs below it."""
    linear = (np.asarray(picture) / 255) ** 2.2 * 4095
    rows, columns = np.indices(linear.shape[:2])
    mosaic = linear[rows, columns, rows % 2 + columns % 2].astype("<u2").tobytes()
    data = bytearray(b"II*\0\0\0\0\0")

    def put(content):
        data.extend(content + b"\0" * (len(content) % 2))
        return len(data) - len(content) - len(content) % 2

    def directory(tags):
        entries = b""
        for tag, value in sorted(tags.items()):
            values = value if isinstance(value, bytes | tuple) else (value,)
            kind = (2 if value.endswith(b":09\0") else 1) if isinstance(value, bytes) else 3 if max(values) < 256 else 4
            packed = struct.pack(f"<{len(values)}{' BBHI'[kind]}", *values)
            packed = packed.ljust(4, b"\0") if len(packed) <= 4 else struct.pack("<I", put(packed))
            entries += struct.pack("<HHI", tag, kind, len(values)) + packed
        return put(struct.pack("<H", len(tags)) + entries + bytes(4))

    def page(size, pixels):
        return {256: size[0], 257: size[1], 273: put(pixels), 278: size[1], 279: len(pixels)}

    thumbnail = page((32, 32), picture.resize((32, 32)).tobytes()) | {254: 1, 258: (8, 8, 8), 259: 1, 262: 2, 277: 3}
    sensor = page(picture.size, mosaic) | {254: 0, 258: 16, 259: compression, 262: 32803, 277: 1, 50717: 4095}
    below = directory(sensor | {33421: (2, 2), 33422: bytes([0, 1, 1, 2])})
    exif = directory({36867: b"2024:05:06 07:08:09\0"})
    first = directory(thumbnail | {274: orientation, 330: below, 34665: exif, 50706: bytes([1, 4, 0, 0])})
    struct.pack_into("<I", data, 4, first)
    Path(path).write_bytes(data)
    return path


def write_clip(path, pictures, *, rotation=0, mirrored=False, metadata=None, options=None):
    """Each picture shows for one second."""
    with av.open(str(path), "w", options=options) as container:
        container.metadata.update(metadata or {})
        stream = container.add_stream("mpeg4", rate=6, bit_rate=2_000_000)
        stream.codec_context.width, stream.codec_context.height = pictures[0].size
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        for picture in pictures:
            for _ in range(6):
                container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    return path
