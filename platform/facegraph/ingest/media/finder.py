"""Finds, aligns and embeds the faces in one upright picture."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Protocol

from PIL import Image

from facegraph.face_models import DLIB
from facegraph.ingest.media.alignment import Located
from facegraph.ingest.media.models import ModelSpec
from facegraph.ingest.media.photo import Picture, Size
from facegraph.ingest.media.quality import Detection
from facegraph.ingest.media.results import Box, Embedding, Pixels

if TYPE_CHECKING:
    from facegraph.ingest.media.hog import Landmarks


@dataclass(frozen=True)
class Sighting:
    box: Box
    score: float  # the detector's, from 0 up
    embedding: Embedding
    crop: Image.Image
    quality: float
    why: str | None  # what makes it weak


class Detector(Protocol):
    def reduction(self, size: Size) -> float:
        """By how much a photo of that size may be made smaller before `find` is given it."""

    def find(self, picture: Picture, *, frame: bool) -> list[Detection]:
        """From the left. Less time is spent on a video's `frame`."""

    def in_crop(self, crop: Image.Image) -> Located: ...
    def in_box(self, picture: Picture, box: Box) -> Located: ...


class Recogniser(Protocol):
    def embed(self, chip: Pixels) -> Embedding: ...


class FaceFinder:
    """Several threads may share one. It imports only the libraries that its model needs, as each is slow to load."""

    detector: Detector
    _recogniser: Recogniser

    def __init__(self, model: ModelSpec) -> None:
        self.model = model
        if model.detector == "hog":
            from facegraph.ingest.media.hog import Hog

            self.detector = Hog(self._landmarks)
        else:
            from facegraph.ingest.media.seeker import Seeker

            self.detector = Seeker(model.yunet, model.min_face)
        if model.description == DLIB:
            from facegraph.ingest.media.resnet import ResNet

            self._recogniser = ResNet(model.recogniser)
        else:
            from facegraph.ingest.media.recogniser import OnnxRecogniser

            self._recogniser = OnnxRecogniser(model.recogniser, model.description)

    @cached_property
    def _landmarks(self) -> "Landmarks":
        from facegraph.ingest.media.hog import Landmarks

        return Landmarks(self.model.landmarks)

    def find(self, picture: Picture, *, frame: bool = False) -> list[Sighting]:
        return [
            Sighting(one.box, one.score, self.embed(one.face), one.face.crop, one.quality, one.why)
            for one in self.detector.find(picture, frame=frame)
        ]

    def embed(self, face: Located) -> Embedding:
        side = self.model.description.size
        match self.model.description.alignment:
            case "arcface":
                chip = face.chip(side)
            case "dlib":
                chip = self._landmarks.chip(face, side)
            case "box":
                chip = face.framed(side)
        return self._recogniser.embed(chip)


@lru_cache(2)
def finder_for(model: ModelSpec) -> FaceFinder:
    return FaceFinder(model)
