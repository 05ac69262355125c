"""Cuts a face out of a picture, and lays it as a recogniser wants it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facegraph.ingest.media.results import Box, Pixels

Points = NDArray[np.complex128]  # each is x + iy

CROP_BOXES = 1.8  # a crop's side, in box widths; embed_crop relies on this for crops that are already stored
CROP_SIDE = 256
_MARGIN = round(CROP_SIDE * (1 - 1 / CROP_BOXES) / 2)
CENTRE: Box = (_MARGIN, _MARGIN, CROP_SIDE - _MARGIN, CROP_SIDE - _MARGIN)
"""The face's box in its crop."""

CHIP_SIDE = 112
FIVE_POINTS = np.array([38.29 + 51.70j, 73.53 + 51.50j, 56.03 + 71.74j, 41.55 + 92.37j, 70.73 + 92.20j])
"""The eyes, the tip of the nose and the corners of the mouth, as ArcFace's training pictures have them."""


@dataclass(frozen=True)
class Located:
    """What a detector makes of one face's crop."""

    crop: Image.Image  # upright
    points: Points  # its landmarks in the crop
    template: Points  # where they lie on a face of CHIP_SIDE that looks straight ahead
    yaw: float  # how far the nose is to one side, in distances between the eyes
    square: Box = CENTRE  # as dlib's detector would frame it, which dlib's landmarks depend on

    @cached_property
    def placement(self) -> tuple[complex, complex]:
        """On complex numbers, the best rotation, scale and shift from the template are a straight-line fit."""
        turn, shift = np.polyfit(self.template, self.points, 1)
        return turn, shift

    def chip(self, side: int = CHIP_SIDE) -> Pixels:
        turn, shift = self.placement
        turn *= CHIP_SIDE / side
        matrix = (turn.real, -turn.imag, shift.real, turn.imag, turn.real, shift.imag)
        return np.asarray(self.crop.transform((side, side), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR))

    def framed(self, side: int) -> Pixels:
        """The whole face, not aligned."""
        left, top, right, bottom = self.square
        margin = (right - left) // 6
        wider = left - margin, top - 2 * margin, right + margin, bottom  # that box leaves out the forehead
        return np.asarray(self.crop.crop(wider).resize((side, side), Image.Resampling.BILINEAR))


def yaw_of(left_eye: complex, right_eye: complex, nose: complex) -> float:
    return abs(((nose - left_eye) / ((right_eye - left_eye) or 1)).real - 0.5)


def cut_out(image: Image.Image, box: Box, *, quick: bool = False) -> Image.Image:
    """A square with the box at its centre, black past the picture's edge. `quick` scales a large one in two steps."""
    left, top, right, bottom = box
    side = max(round(max(right - left, bottom - top) * CROP_BOXES), 1)
    x, y = (left + right - side) // 2, (top + bottom - side) // 2
    shrink = max(side // (4 * CROP_SIDE), 1)  # so that the square round a huge face need not be made at full size
    crop = (image.reduce(shrink) if shrink > 1 else image).crop(
        (x // shrink, y // shrink, x // shrink + side // shrink, y // shrink + side // shrink)
    )
    # Landmarks are whole pixels, which is too coarse for a small face, so every crop has the same size.
    return crop.resize((CROP_SIDE, CROP_SIDE), Image.Resampling.BICUBIC, reducing_gap=1 if quick else None)
