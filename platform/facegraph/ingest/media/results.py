"""What the analysis of one photo or video gives."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from facegraph.ingest.faces import Metadata

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of the upright picture."""

Embedding = NDArray[np.float32]
Pixels = NDArray[np.uint8]
Location = tuple[float, float]
"""Latitude and longitude, in degrees."""


@dataclass(frozen=True)
class FoundFace:
    """A face in a photo, or one track of a video."""

    id: str
    embedding: Embedding
    box: Box
    why: str | None = None  # what makes the face weak
    crop: bytes | None = None  # JPEG
    time: float | None = None  # the second of the video that box and crop come from
    start_time: float | None = None
    end_time: float | None = None
    moment: int = 0  # faces of one file with the same number were in view together
    quality: float | None = None  # from 0 to 1

    @property
    def weak(self) -> bool:
        return self.why is not None

    @property
    def metadata(self) -> Metadata:
        box = dict(zip(("left", "top", "right", "bottom"), self.box, strict=True))
        optional = {"time": self.time, "start_time": self.start_time, "end_time": self.end_time, "weak": self.why}
        optional["face_quality"] = self.quality
        return {**box, **{key: value for key, value in optional.items() if value is not None}}


@dataclass(frozen=True)
class MediaResult:
    path: Path
    sha256: str  # may be empty if there is an error
    kind: Literal["photo", "video"] = "photo"
    width: int = 0
    height: int = 0
    taken_at: datetime | None = None  # without a zone if the camera gave none
    location: Location | None = None
    preview: bytes | None = None  # JPEG
    faces: list[FoundFace] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str | None = None  # why the file was left out
