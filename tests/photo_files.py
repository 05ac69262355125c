"""Makes photos and clips for tests out of the evaluation data."""

import av
from PIL import Image

from shared_data import shared


def portraits(person):
    """The photos of the person with that place among those who have four or more."""
    folders = [sorted(folder.iterdir()) for folder in sorted(shared("photos/lfw").iterdir())]
    return [photos for photos in folders if len(photos) >= 4][person]


def portrait(person, number=0):
    """Cut close, as some photos show other people at the edge."""
    with Image.open(portraits(person)[number]) as image:
        return image.crop((45, 35, 205, 215))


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
