"""Tries an ONNX file before its first use: is it a recogniser, and does it tell faces apart as it is described?"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from facegraph.face_models import Description
from facegraph.ingest.media.alignment import CHIP_SIDE, FIVE_POINTS
from facegraph.ingest.media.recogniser import OnnxRecogniser
from facegraph.ingest.media.results import Pixels
from facegraph.limits import MAX_DIMENSION

_LEAST_DIMENSION = 64
_RANGES = ((-1, 1), (0, 255), (0, 1))
_PEOPLE = 6
# Models that work put two drawn people ten times as far apart as one. The bar is low, since drawings are not photos.
_LEAST_RATIO, _LEAST_APART = 1.5, 0.005
_MUCH_BETTER = 3
_DRAWN_AT = 4


class Unusable(Exception):
    """Why a sound ONNX file cannot serve as a recogniser."""


def try_out(path: Path, description: Description) -> int:
    """The length of its embeddings."""
    recogniser, side = OnnxRecogniser(path, description), description.size
    inputs, outputs = recogniser.session.get_inputs(), recogniser.session.get_outputs()
    if (len(inputs), len(outputs)) != (1, 1):
        raise Unusable(
            f"its inputs and outputs number {len(inputs)} and {len(outputs)}, and a recogniser has one of each"
        )
    kind, shape = inputs[0].type, inputs[0].shape
    sizes = [size if isinstance(size, int) else side for size in shape[1:]]
    if kind not in ("tensor(float)", "tensor(float16)") or sizes not in ([3, side, side], [side, side, 3]):
        raise Unusable(f"it takes a {kind} of the shape {shape}, and not a {side}×{side} colour picture in floats")
    try:
        length = len(recogniser.embed(np.zeros((side, side, 3), np.uint8)))
    except Exception as error:
        raise Unusable(f"it fails on one picture ({' '.join(str(error).split())})") from error
    if not _LEAST_DIMENSION <= length <= MAX_DIMENSION:
        raise Unusable(f"it gives {length:,} values, and an embedding has {_LEAST_DIMENSION} to {MAX_DIMENSION:,}")
    _require_telling(recogniser, description)
    return length


def _require_telling(recogniser: OnnxRecogniser, description: Description) -> None:
    """A model also runs on pixels in the wrong range, and then goes by the light or finds all faces alike."""
    tried = {}
    for span in {description.range, *_RANGES}:
        recogniser.description = replace(description, range=span)
        tried[span] = _distances(recogniser)
    telling = {span: two - one for span, (two, one) in tried.items() if two > _LEAST_RATIO * one + _LEAST_APART}
    best = max(telling, key=lambda span: tried[span][0] / (tried[span][1] + _LEAST_APART), default=None)
    if best is None:
        raise Unusable("it does not tell two faces apart. Most likely it is no face recogniser, or it is damaged")
    if telling.get(description.range, 0) * _MUCH_BETTER < telling[best]:
        raise Unusable(
            "it does not tell two faces apart when given {:g} to {:g}. Most likely it wants pixels from {:g} to {:g}, "
            "so give it a description with that range".format(*description.range, *best)
        )


def _distances(recogniser: OnnxRecogniser) -> tuple[float, float]:
    """The mean cosine distance between drawings of two people, and between two of one person."""
    side = recogniser.description.size
    vectors = np.array([[recogniser.embed(_drawn(one, again, side)) for one in range(_PEOPLE)] for again in (0, 1)])
    with np.errstate(all="ignore"):
        first, second = vectors / np.linalg.norm(vectors, axis=2, keepdims=True)
        apart = np.nan_to_num(1 - first @ second.T)
    return float(apart[~np.eye(_PEOPLE, dtype=bool)].mean()), float(apart.diagonal().mean())


def _drawn(person: int, again: int, side: int) -> Pixels:
    """A face of nobody. Drawn `again`, it has other light and another background."""
    vary = np.random.default_rng(person).uniform
    image = Image.new("RGB", (CHIP_SIDE * _DRAWN_AT,) * 2, (170, 180, 160) if again else (70, 80, 110))
    pen = ImageDraw.Draw(image)
    skin, hair = np.array([245, 195, 165]) * vary(0.45, 1), np.array([150, 110, 70]) * vary(0.1, 1)

    def oval(centre: complex, width: float, height: float, colour: np.typing.ArrayLike) -> None:
        corners = centre.real - width, centre.imag - height, centre.real + width, centre.imag + height
        pen.ellipse([_DRAWN_AT * value for value in corners], tuple(np.asarray(colour, int).tolist()))

    nose, mouth = FIVE_POINTS[2] + vary(-4, 3) * 1j, FIVE_POINTS[3:].mean() + vary(-4, 3) * 1j
    oval(56 + 35j, vary(42, 54), vary(38, 50), hair)
    oval(56 + 66j, vary(33, 46), vary(44, 56), skin)
    brow, thickness, eye, opening, iris = vary(7, 15), vary(1, 3.5), vary(6, 9), vary(2, 4.5), vary(10, 110, 3)
    for centre in FIVE_POINTS[:2]:
        oval(centre, eye + 3, opening + 3, skin * 0.8)
        oval(centre - brow * 1j, eye + 3, thickness, hair)
        oval(centre, eye, opening, (230, 225, 220))
        oval(centre, 3.2, opening, iris)
    oval(nose + 3j, width := vary(6, 12), 4, skin * 0.65)
    oval(nose - 6j, width * 0.55, 10, skin * 1.04)
    oval(mouth, width := vary(11, 19), vary(2.5, 7), skin * (0.8, 0.55, 0.6))
    oval(mouth, width, 0.8, skin * 0.3)
    soft = image.filter(ImageFilter.GaussianBlur(_DRAWN_AT)).resize((side, side), Image.Resampling.BILINEAR)
    return np.asarray(np.asarray(soft) * (0.75 if again else 1), np.uint8)
