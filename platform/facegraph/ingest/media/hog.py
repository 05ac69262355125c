"""dlib's HOG detector and 5-point landmarks. Face ids come from its boxes, so its arithmetic must stay as it is."""

import math
import threading
from functools import cached_property
from pathlib import Path

import dlib
import numpy as np
from PIL import Image

from facegraph.ingest.media.alignment import CENTRE, Located, cut_out, yaw_of
from facegraph.ingest.media.photo import Picture
from facegraph.ingest.media.quality import Detection, judge, sharpness
from facegraph.ingest.media.results import Box, Pixels

_ENLARGEMENT = 2  # the detector's smallest face is about 73 pixels wide
_PHOTO_PIXELS = 3_200_000  # the most that it sees of a photo
_FRAME_PIXELS = _PHOTO_PIXELS // 3
_LEAST_SIDE = 40
_LEAST_SHARPNESS = 0.38  # sharp faces give 0.45 to 0.7; below this, blur starts to make strangers match
# Where dlib's five points (the corners of the eyes, from the right, and the base of the nose) fall on a face whose
# eyes' centres and mouth lie as ArcFace's training pictures have them.
_TEMPLATE = np.array([81.0 + 51.6j, 66.3 + 52.2j, 30.9 + 51.8j, 45.6 + 52.3j, 56.0 + 78.0j])


class Landmarks:
    def __init__(self, path: Path) -> None:
        self._predictor = dlib.shape_predictor(str(path))

    def points(self, crop: Image.Image) -> list[complex]:
        shape = self._predictor(np.asarray(crop), dlib.rectangle(*CENTRE))
        return [complex(point.x + 0.5, point.y + 0.5) for point in shape.parts()]

    def chip(self, face: Located, side: int, padding: float = 0.25) -> Pixels:
        pixels = np.asarray(face.crop)
        shape = self._predictor(pixels, dlib.rectangle(*face.square))
        return np.asarray(dlib.get_face_chip(pixels, shape, size=side, padding=padding))


class Hog:
    def __init__(self, landmarks: Landmarks) -> None:
        self._landmarks = landmarks
        self._detecting = threading.Lock()  # the detector keeps the picture that it is scanning

    @cached_property
    def _detector(self) -> dlib.fhog_object_detector:
        return dlib.get_frontal_face_detector()

    def reduction(self, size: tuple[int, int]) -> float:
        return 1

    def find(self, picture: Picture, *, frame: bool) -> list[Detection]:
        image, found = picture.image, []
        for box, score in sorted(self._detect(image, _FRAME_PIXELS if frame else _PHOTO_PIXELS)):
            face = self.in_crop(cut_out(image, box))
            inside = (max(box[0], 0), max(box[1], 0), min(box[2], image.width), min(box[3], image.height))
            clarity = sharpness(self._landmarks.chip(face, 96, padding=0)) / _LEAST_SHARPNESS
            quality, faults = judge(face, box[2] - box[0], min(0.8 + 0.14 * score, 1), clarity)
            # It finds no profiles. In a video, a further kind of fault would change a track's id and vector.
            counted = ("tiny", "blurred") if frame else ("tiny", "blurred", "covered")
            found.append(Detection(inside, score, face, quality, next((one for one in faults if one in counted), None)))
        return found

    def in_crop(self, crop: Image.Image) -> Located:
        points = np.array(self._landmarks.points(crop))
        return Located(crop, points, _TEMPLATE, yaw_of(points[2:4].mean(), points[:2].mean(), points[4]))

    def in_box(self, picture: Picture, box: Box) -> Located:
        # The detector's boxes are square, but were cut off at the picture's edge.
        left, top, right, bottom = box
        side = max(right - left, bottom - top)
        left, top = left or right - side, top or bottom - side
        return self.in_crop(cut_out(picture.image, (left, top, left + side, top + side)))

    def _detect(self, image: Image.Image, max_pixels: int) -> list[tuple[Box, float]]:
        scale = min(_ENLARGEMENT, math.sqrt(max_pixels / (image.width * image.height)))
        size = (round(image.width * scale), round(image.height * scale))
        if min(size) < _LEAST_SIDE:
            return []
        pixels = np.asarray(image.resize(size, Image.Resampling.BILINEAR, reducing_gap=1))
        with self._detecting:
            boxes, scores, _ = self._detector.run(pixels)
        return [
            ((round(b.left() / scale), round(b.top() / scale), round(b.right() / scale), round(b.bottom() / scale)), s)
            for b, s in zip(boxes, scores, strict=True)
        ]
