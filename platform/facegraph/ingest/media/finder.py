"""Finds, aligns and embeds the faces in one upright picture."""

import math
import threading
from dataclasses import dataclass
from functools import cached_property, lru_cache

import dlib
import numpy as np
from PIL import Image
from scipy import ndimage

from facegraph.ingest.media.arcface import ArcFace
from facegraph.ingest.media.models import ModelSpec
from facegraph.ingest.media.resnet import ResNet
from facegraph.ingest.media.results import Box, Embedding, Pixels

ENLARGEMENT = 2  # the detector's smallest face is about 73 pixels wide

_CROP_BOXES = 1.8  # a crop's side, in box widths; embed_crop relies on this for crops that are already stored
_CROP_SIDE = 256
_LEAST_WIDTH = 40
_LEAST_SHARPNESS = 0.38  # sharp faces give 0.45 to 0.7; below this, blur starts to make strangers match


@dataclass(frozen=True)
class Sighting:
    box: Box
    score: float  # the detector's, from 0 up
    embedding: Embedding
    crop: Image.Image
    why: str | None  # what makes it weak


class FaceFinder:
    """Several threads may share one."""

    def __init__(self, model: ModelSpec) -> None:
        self.model = model
        self.recogniser = ResNet(model.recogniser) if model.name == "dlib" else ArcFace(model.recogniser)
        self._predictor = dlib.shape_predictor(str(model.landmarks))
        self._detecting = threading.Lock()  # the detector keeps the picture that it is scanning

    @cached_property
    def _detector(self) -> dlib.fhog_object_detector:
        return dlib.get_frontal_face_detector()

    def find(self, image: Image.Image, max_pixels: int) -> list[Sighting]:
        """Faces are sought in a scaled copy, and cut from the picture at its full size. They come from the left."""
        sightings = []
        for box, score in sorted(self._detect(image, max_pixels)):
            crop = cut_out(image, box)
            pixels, landmarks = self._landmarks(crop)
            inside = (max(box[0], 0), max(box[1], 0), min(box[2], image.width), min(box[3], image.height))
            embedding = self.recogniser.embed(pixels, landmarks)
            sightings.append(Sighting(inside, score, embedding, crop, _weakness(box, pixels, landmarks)))
        return sightings

    def embed(self, crop: Image.Image) -> Embedding:
        return self.recogniser.embed(*self._landmarks(crop))

    def _detect(self, image: Image.Image, max_pixels: int) -> list[tuple[Box, float]]:
        scale = min(ENLARGEMENT, math.sqrt(max_pixels / (image.width * image.height)))
        size = (round(image.width * scale), round(image.height * scale))
        if min(size) < _LEAST_WIDTH:
            return []
        pixels = np.asarray(image.resize(size, Image.Resampling.BILINEAR, reducing_gap=1))
        with self._detecting:
            boxes, scores, _ = self._detector.run(pixels)
        return [
            ((round(b.left() / scale), round(b.top() / scale), round(b.right() / scale), round(b.bottom() / scale)), s)
            for b, s in zip(boxes, scores, strict=True)
        ]

    def _landmarks(self, crop: Image.Image) -> tuple[Pixels, dlib.full_object_detection]:
        pixels = np.asarray(crop)
        margin = round(crop.width * (1 - 1 / _CROP_BOXES) / 2)
        return pixels, self._predictor(
            pixels, dlib.rectangle(margin, margin, crop.width - margin, crop.height - margin)
        )


@lru_cache(2)
def finder_for(model: ModelSpec) -> FaceFinder:
    return FaceFinder(model)


def cut_out(image: Image.Image, box: Box) -> Image.Image:
    """A square with the box at its centre, black past the picture's edge."""
    left, top, right, bottom = box
    side = max(round(max(right - left, bottom - top) * _CROP_BOXES), 1)
    x, y = (left + right - side) // 2, (top + bottom - side) // 2
    shrink = max(side // (4 * _CROP_SIDE), 1)  # so that the square round a huge face need not be made at full size
    crop = (image.reduce(shrink) if shrink > 1 else image).crop(
        (x // shrink, y // shrink, x // shrink + side // shrink, y // shrink + side // shrink)
    )
    # Landmarks are whole pixels, which is too coarse for a small face, so every crop has the same size.
    return crop.resize((_CROP_SIDE, _CROP_SIDE), Image.Resampling.BICUBIC)


def _weakness(box: Box, pixels: Pixels, landmarks: dlib.full_object_detection) -> str | None:
    if box[2] - box[0] < _LEAST_WIDTH:
        return "tiny"
    return "blurred" if sharpness(pixels, landmarks) < _LEAST_SHARPNESS else None


def sharpness(pixels: Pixels, landmarks: dlib.full_object_detection) -> float:
    """Fine detail over coarser detail in the aligned face, which light, contrast and skin tone leave as it is."""
    grey = dlib.get_face_chip(pixels, landmarks, size=96, padding=0).mean(axis=2)
    fine, medium, coarse = (ndimage.gaussian_filter(grey, sigma) for sigma in (1, 2, 4))
    return float((fine - medium).std() / max((medium - coarse).std(), 1e-6))
