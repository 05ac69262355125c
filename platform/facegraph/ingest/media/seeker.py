"""Finds faces with YuNet: a scan of the picture at a reduced size, then a close look at each face's crop."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facegraph.errors import InvalidInput
from facegraph.ingest.media.alignment import CENTRE, CROP_SIDE, FIVE_POINTS, Located, cut_out, yaw_of
from facegraph.ingest.media.photo import MAX_PIXELS, Picture
from facegraph.ingest.media.quality import Detection, judge, sharpness
from facegraph.ingest.media.results import Box
from facegraph.ingest.media.yunet import SMALLEST, Boxes, YuNet, distinct, overlaps

# A clear face scores over 0.9 when it is upright, and up to about 0.9 at another turn.
_LEAST_SCORE, _LEAST_TURNED, _SURE = 0.7, 0.85, 0.9
_LEAST_HINT, _HINT_WIDTH, _LEAST_ENLARGED = 0.4, 1.4 * SMALLEST, 0.8
_SURELY_UPRIGHT, _UPRIGHT_BONUS = 0.92, 0.005
_LEAST_SHARPNESS = 0.42  # sharp faces give 0.55 to 0.85
_INNER_FACE = np.s_[16:112, 8:104]
_REDUCTIONS = ((3_200_000, 1), (26_000_000, 2), (104_000_000, 4), (MAX_PIXELS, 8))  # up to so many pixels
_FRAME_PIXELS = 1_000_000
_CLOSE_LOOK = 2  # a crop is reduced so much
_ENOUGH_WIDTH = 80  # a narrower face is cut from the picture at its full size
_SMALLER_KEPT = 0.75  # of `min_face`, since a box's width is not exact
# On the aligned face: the centre and the side of the box that dlib's detector gives.
_DLIB_CENTRE, _DLIB_SIDE = 56 + 72j, 84
_USUAL_POINTS = (FIVE_POINTS - _DLIB_CENTRE) * (CENTRE[2] - CENTRE[0]) / _DLIB_SIDE + CROP_SIDE * (0.5 + 0.5j)


class Seeker:
    def __init__(self, path: Path, min_face: int | None) -> None:
        self._network, self._min_face = YuNet(path), min_face

    def reduction(self, size: tuple[int, int]) -> float:
        """By how much a photo is made smaller for the scan. The defaults are those that JPEG decodes to directly."""
        if self._min_face:
            return self._min_face / SMALLEST
        return next(reduction for most, reduction in _REDUCTIONS if math.prod(size) <= most)

    def find(self, picture: Picture, *, frame: bool) -> list[Detection]:
        """A video's `frame` is scanned only as it stands, since most of them show no face."""
        reduction, pixels = self.reduction(picture.size), math.prod(picture.size)
        if frame and not self._min_face:
            reduction = max(math.sqrt(pixels / _FRAME_PIXELS), 1)
        if pixels / reduction**2 > MAX_PIXELS:
            raise InvalidInput(f"The picture is too large to seek faces of {self._min_face} pixels. Raise --min-face.")
        image = picture.reduced(reduction)
        scores, boxes = self._scan(image, 0)
        found = self._confirmed(picture, scores, boxes * picture.size[0] / image.width)
        if not frame and not any(one.score >= _SURE and not turns for one, turns in found):
            others = [self._scan(image, turns) for turns in (1, 2, 3)]
            scores = np.concatenate([scores + _UPRIGHT_BONUS, *(each for each, _ in others)])
            boxes = np.concatenate([boxes, *(each for _, each in others)])
            found = self._confirmed(picture, scores, boxes * picture.size[0] / image.width)
        return sorted((one for one, _ in found), key=lambda one: one.box)

    def in_crop(self, crop: Image.Image) -> Located:
        return self._look(crop)[1]

    def in_box(self, picture: Picture, box: Box) -> Located:
        return self._upright(_crop(picture, box))[2]

    def _scan(self, image: Image.Image, turns: int) -> tuple[NDArray[np.float64], Boxes]:
        """Scans the picture turned, and gives the boxes as they lie in the picture itself."""
        turned = image.rotate(90 * turns, expand=True) if turns else image
        scores, boxes = self._network.scan(turned, _LEAST_HINT)
        worth = np.flatnonzero((scores >= _LEAST_SCORE) | (boxes[:, 2] - boxes[:, 0] < _HINT_WIDTH))
        best = worth[distinct(scores[worth], boxes[worth])]
        scores, boxes = scores[best], boxes[best]
        # A face near the smallest size often scores low only for that, so it gets a second chance, enlarged.
        kept = [
            score >= _LEAST_SCORE or self._look(cut_out(turned, _whole(box)))[0] >= _LEAST_ENLARGED
            for score, box in zip(scores, boxes, strict=True)
        ]
        scores, boxes = scores[kept], boxes[kept]
        width, height = turned.size
        for _ in range(turns):
            left, top, right, bottom = boxes.T
            boxes, width, height = np.column_stack([height - bottom, left, height - top, right]), height, width
        return scores, boxes

    def _confirmed(self, picture: Picture, scores: NDArray[np.float64], boxes: Boxes) -> list[tuple[Detection, int]]:
        """The hits that are faces on a close look too, each with the quarter turns that set it upright."""
        found = []
        for box in map(_whole, boxes[distinct(scores, boxes)].clip(0, picture.size * 2)):
            if _width(box) >= max((self._min_face or 0) * _SMALLER_KEPT, 1):
                score, turns, face = self._upright(_crop(picture, box))
                if score >= _LEAST_SCORE:
                    clarity = sharpness(face.chip()[_INNER_FACE]) / _LEAST_SHARPNESS
                    quality, faults = judge(face, _width(box), score, clarity)
                    found.append((Detection(box, score, face, quality, next(iter(faults), None)), turns))
        return found

    def _upright(self, crop: Image.Image) -> tuple[float, int, Located]:
        """The score, the quarter turns and the face, at the turn that suits it best."""
        looks = [self._look(crop)]
        if looks[0][0] < _SURELY_UPRIGHT:
            looks += [self._look(crop.rotate(90 * turns)) for turns in (1, 2, 3)]
        turns = max(range(len(looks)), key=lambda turns: looks[turns][0])
        if looks[turns][0] < max(_LEAST_TURNED, looks[0][0] + _UPRIGHT_BONUS):
            turns = 0
        return looks[turns][0], turns, looks[turns][1]

    def _look(self, crop: Image.Image) -> tuple[float, Located]:
        """The face at the centre. If none shows, it is taken to lie where faces usually do."""
        hits = self._network.look(crop.reduce(_CLOSE_LOOK), 0.2)
        scores = hits.scores * (overlaps(hits.boxes * _CLOSE_LOOK, np.array(CENTRE, float))[0] > 0.3)
        score, points = float(scores.max(initial=0)), _USUAL_POINTS
        if score:
            # The mean of the good hits is steadier than the best one.
            weights = (scores - score + 0.1).clip(0)
            points = np.average(hits.points, axis=0, weights=weights) * _CLOSE_LOOK
        face = Located(crop, points, FIVE_POINTS, yaw_of(*points[:3]))
        turn, shift = face.placement
        centre, half = _DLIB_CENTRE * turn + shift, _DLIB_SIDE * abs(turn) / 2
        return score, replace(face, square=_square(centre, half))


def _whole(box: Boxes) -> Box:
    left, top, right, bottom = map(round, box.tolist())
    return left, top, right, bottom


def _square(centre: complex, half: float) -> Box:
    return round(centre.real - half), round(centre.imag - half), round(centre.real + half), round(centre.imag + half)


def _width(box: Box) -> float:
    """Of a square as large, which a turn leaves as it is."""
    return math.sqrt((box[2] - box[0]) * (box[3] - box[1]))


def _crop(picture: Picture, box: Box) -> Image.Image:
    image = picture.detailed(_width(box) / _ENOUGH_WIDTH)
    scale = image.width / picture.size[0]
    centre = complex(box[0] + box[2], box[1] + box[3]) / 2
    return cut_out(image, _square(centre * scale, max(_width(box) * scale / 2, 1)), quick=True)
