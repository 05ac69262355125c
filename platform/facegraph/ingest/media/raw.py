"""Cameras' raw files. Most are TIFF files whose first page is a thumbnail, and that is all that Pillow would read."""

import re
from contextlib import suppress
from itertools import islice
from typing import IO, BinaryIO, cast

from PIL import ExifTags, Image, ImageSequence
from PIL.ExifTags import Base as Tag

from facegraph.errors import InvalidInput

_TIFF = (b"II*\0", b"MM\0*")
# Canon's CR2, Phase One, Canon's CR3 and CRW, Fujifilm, Olympus, Panasonic and Minolta.
_RAW = re.compile(rb"II\*\0....(CR\x02|IIII)|....ftypcrx |II....HEAPCCDR|FUJIFILM|IIR[OS]|MMOR|IIU\0|\0MRM", re.DOTALL)
_SENSOR_DATA = (32803, 34892)  # as a page's PhotometricInterpretation
_PAGES = 16  # a thumbnail's picture comes among the first
_THUMBNAIL_SHARE = 1 / 10  # of the largest page's pixels
_REMEDY = "Copy it again from its source, or export it as a JPEG."


def develop(file: IO[bytes], max_pixels: int) -> Image.Image | None:
    """The sensor's picture, upright, with the time and place as EXIF data. None if this is no raw file."""
    file.seek(0)
    start, tags, kept = file.read(16), Image.Exif(), Image.Exif()
    if start.startswith(_TIFF):
        file.seek(0)
        tags.load_from_fp(file)
    surely = _RAW.match(start) or Tag.DNGVersion in tags or tags.get(Tag.PhotometricInterpretation) in _SENSOR_DATA
    # LibRaw is not asked about every TIFF file, as it takes some scans for raw.
    if not (surely or Tag.SubIFDs in tags or _is_reduced(tags)):
        return None
    import rawpy

    with rawpy.RawPy() as raw:
        try:
            file.seek(0)
            raw.open_buffer(cast(BinaryIO, file))
            if raw.sizes.raw_width * raw.sizes.raw_height > max_pixels:
                raise Image.DecompressionBombError
            image = Image.fromarray(raw.postprocess(rawpy.Params(rawpy.DemosaicAlgorithm.PPG, use_camera_wb=True)))
        except (rawpy.LibRawError, OSError) as error:
            if surely:
                raise InvalidInput(f"This camera's raw file is damaged, or of an unknown kind. {_REMEDY}") from error
            return None
    with suppress(Exception):  # damaged EXIF data must not cost the picture
        kept.update({group: tags.get_ifd(group) for group in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo)})
        image.info["exif"] = kept.tobytes()
    return image


def pass_thumbnails(tiff: Image.Image) -> None:
    """Go to the first page that is no thumbnail."""
    pages: list[tuple[int, bool]] = []
    with suppress(Exception):  # a later page that Pillow cannot read must not cost an earlier one
        for page in islice(ImageSequence.Iterator(tiff), _PAGES):
            pages.append((page.width * page.height, _is_reduced(page.getexif())))
    for number, (pixels, reduced) in enumerate(pages):
        if not reduced and pixels >= max(pages)[0] * _THUMBNAIL_SHARE:
            return tiff.seek(number)
    raise InvalidInput(f"Only a thumbnail can be read in this file, and not its full-size picture. {_REMEDY}")


def _is_reduced(tags: Image.Exif) -> bool:
    return tags.get(Tag.NewSubfileType) == 1
