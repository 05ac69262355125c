"""What a face recogniser takes and gives. Reading photos and clustering both go by these descriptions."""

import re
from dataclasses import dataclass
from typing import Literal

Alignment = Literal["arcface", "dlib", "box"]

_SCALE_IN_A_NAME = re.compile(r".*@(-?0\.\d+),(0\.\d+)")


@dataclass(frozen=True)
class Description:
    name: str
    size: int = 112  # the side of the picture that it takes
    channels: Literal["RGB", "BGR"] = "RGB"
    range: tuple[float, float] = (-1, 1)  # black and white
    alignment: Alignment = "arcface"
    licence: str = "Not stated"
    scale: tuple[float, float] | None = None  # the median cosine of strangers, and the spread of their distance
    same_person: float = 0.6  # the least cosine at which a face surely continues a video's track
    files: tuple[str, ...] = ()  # patterns for the names that its publisher gives its files


_INSIGHTFACE = "Non-commercial research only, if it is InsightFace's"
DLIB = Description(
    "dlib", 150, range=(0, 255), alignment="dlib", licence="Public domain", scale=(0.84, 0.2), same_person=0.93
)
SFACE = Description(
    "sface", range=(0, 255), licence="Apache-2.0", scale=(0.09, 0.1), same_person=0.45, files=("*_sface_2021*",)
)
ARCFACE = Description(
    "arcface", licence=_INSIGHTFACE, scale=(0.02, 0.1), same_person=0.4, files=("w600k_*", "glintr100*")
)
_MXNET = Description(
    "arcface-mxnet",
    range=(0, 255),
    licence=_INSIGHTFACE,
    scale=ARCFACE.scale,
    same_person=ARCFACE.same_person,
    files=("arcface_r100_v1*", "arcfaceresnet100*"),
)
_ADAFACE = Description(
    "adaface",
    channels="BGR",
    licence="MIT code; the weights follow their training data",
    scale=ARCFACE.scale,
    same_person=ARCFACE.same_person,
    files=("*adaface*",),
)
SHIPPED = {one.name: one for one in (DLIB, SFACE, ARCFACE, _MXNET, _ADAFACE)}


def scale_suffix(scale: tuple[float, float] | None) -> str:
    """A user's model has its scale in its name, which reaches workers and backups that lack its description."""
    return f"@{scale[0]:.3f},{scale[1]:.3f}" if scale else ""


def scale_of(model: str) -> tuple[float, float] | None:
    """For a name such as "dlib", "arcface:0123456789ab" or "mine:0123456789ab-7f3a@0.310,0.120"."""
    if found := _SCALE_IN_A_NAME.fullmatch(model):
        return float(found[1]), float(found[2])
    shipped = SHIPPED.get(model.partition(":")[0].casefold())
    return shipped.scale if shipped else None


def comparable(first: str, second: str) -> bool:
    """A file of SFace's embeddings names no model file, and there is only one SFace. Two named files never mix."""
    shorter, longer = sorted((first.casefold(), second.casefold()), key=len)
    return shorter == longer or shorter == SFACE.name == longer.partition(":")[0]
