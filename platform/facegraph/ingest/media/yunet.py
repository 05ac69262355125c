"""The network YuNet (Wu, Peng and Yu, 2023): pixels in, scored boxes with five landmarks out."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facegraph.ingest.media.alignment import Points
from facegraph.ingest.media.network import PICTURE, open_network

Boxes = NDArray[np.float64]  # (n, 4): left, top, right and bottom

SMALLEST = 20  # the width of the smallest face that it surely finds

_STRIDES = (8, 16, 32)
_OUTPUTS = [f"{kind}_{stride}" for stride in _STRIDES for kind in ("cls", "obj", "bbox", "kps")]
_LARGEST = 320  # it was trained on faces of up to about this size
_STEP = 4  # between the sizes at which a picture is scanned
_TILE, _OVERLAP = 2048, 128  # a face that no tile holds whole is large enough for the next size


class Hits(NamedTuple):
    scores: NDArray[np.float64]
    boxes: Boxes
    points: Points  # (n, 5)


class YuNet:
    def __init__(self, path: Path) -> None:
        self._session = open_network(path, any_picture=True)

    def look(self, image: Image.Image, least_score: float) -> Hits:
        """One pass. A face gives several hits."""
        width, height = (-(-side // _STRIDES[-1]) * _STRIDES[-1] for side in image.size)
        padded = np.zeros((1, 3, height, width), np.uint8)
        for plane, colour in zip(padded[0], "BGR", strict=True):
            plane[: image.height, : image.width] = np.asarray(image.getchannel(colour))
        outputs, found = iter(self._session.run(_OUTPUTS, {PICTURE: padded})), []
        for stride in _STRIDES:
            kind, presence, box, marks = (next(outputs)[0] for _ in range(4))
            scores = np.sqrt(kind * presence).ravel()
            at = np.flatnonzero(scores >= least_score)
            cells = np.column_stack(np.divmod(at, width // stride)[::-1])
            centres, halves = cells + box[at, :2], np.exp(box[at, 2:]) / 2
            points = (marks[at].reshape(-1, 5, 2) + cells[:, None]) @ np.array([1, 1j])
            found.append((scores[at], np.hstack([centres - halves, centres + halves]) * stride, points * stride))
        return Hits(*map(np.concatenate, zip(*found, strict=True)))

    def scan(self, image: Image.Image, least_score: float) -> tuple[NDArray[np.float64], Boxes]:
        """The scores and boxes of faces of every size from SMALLEST up. Tiles bound the memory that it takes."""
        scores, boxes, scale = [], [], 1
        while True:
            last = max(image.size) <= _LARGEST
            for top, bottom in _spans(image.height):
                for left, right in _spans(image.width):
                    tile = (
                        image if (right - left, bottom - top) == image.size else image.crop((left, top, right, bottom))
                    )
                    hits = self.look(tile, least_score)
                    placed, edges = hits.boxes + np.array([left, top] * 2), np.array([left, top, right, bottom])
                    cut = ((placed - edges) * (1, 1, -1, -1) < 2) & (edges != (0, 0, *image.size))
                    kept = ~cut.any(axis=1) & (last | (placed[:, 2] - placed[:, 0] <= _LARGEST))
                    scores.append(hits.scores[kept])
                    boxes.append(placed[kept] * scale)
            if last:
                return np.concatenate(scores), np.concatenate(boxes)
            image, scale = image.reduce(_STEP), scale * _STEP


def _spans(length: int) -> Iterator[tuple[int, int]]:
    count = max(math.ceil((length - _OVERLAP) / (_TILE - _OVERLAP)), 1)
    step = math.ceil((length - _OVERLAP) / count / _STRIDES[-1]) * _STRIDES[-1]
    return ((number * step, min((number + 1) * step + _OVERLAP, length)) for number in range(count))


def overlaps(boxes: Boxes, box: Boxes) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The area that each shares with one box: as a share of their union, and of the smaller."""
    shared = (np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])).clip(0).prod(axis=1)
    areas, area = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1), (box[2:] - box[:2]).prod()
    return shared / (areas + area - shared), shared / np.minimum(areas, area)


def distinct(scores: NDArray[np.float64], boxes: Boxes) -> list[int]:
    """The places of the best hit on each face."""
    kept, left = [], np.argsort(-scores, kind="stable")
    while len(left):
        kept.append(int(left[0]))
        of_union, of_smaller = overlaps(boxes[left[1:]], boxes[left[0]])
        left = left[1:][(of_union < 0.3) & (of_smaller < 0.7)]
    return kept
