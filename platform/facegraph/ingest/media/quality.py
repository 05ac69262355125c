"""How far a face can be trusted."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from facegraph.ingest.media.alignment import Located
from facegraph.ingest.media.results import Box, Pixels

Grey = NDArray[np.float64]

_LEAST_WIDTH = 40
_LEAST_CERTAINTY = 0.85  # below this come half-hidden faces, statues and dogs
_MOST_YAW = 0.6  # the nose is past an eye
_COVERED_SHARE = 0.4  # of its quality, that a covered face keeps
# Parts of the aligned face.
_EYES, _BRIDGE, _MOUTH = np.s_[46:57, 30:82], np.s_[34:60, 48:64], np.s_[86:100, 44:68]
_CHEEKS, _NOSE_AND_CHEEKS = np.s_[64:76, 34:78], np.s_[70:88, 36:76]


@dataclass(frozen=True)
class Detection:
    box: Box
    score: float  # the detector's own
    face: Located
    quality: float  # from 0 to 1
    why: str | None  # what makes it weak


def judge(face: Located, width: float, certainty: float, clarity: float) -> tuple[float, list[str]]:
    """Its quality, and all that makes it weak.

    `certainty` is a score as YuNet gives it. `clarity` is its sharpness over that at which blur starts to mislead.
    """
    faults = {
        "tiny": width < _LEAST_WIDTH,
        "blurred": clarity < 1,
        "profile": face.yaw > _MOST_YAW,
        "covered": _is_covered(face.chip()),
        "doubtful": certainty < _LEAST_CERTAINTY,
    }
    shares = (
        np.interp(certainty, (0.6, 0.94), (0.1, 1)),
        np.interp(width, (10, 40, 100), (0.1, 0.6, 1)),
        np.interp(face.yaw, (0.1, 1), (1, 0.2)),
        np.interp(clarity, (0.7, 1.4), (0.2, 1)),
        _COVERED_SHARE if faults["covered"] else 1,
    )
    return round(float(np.prod(shares)), 3), [name for name, found in faults.items() if found]


def _is_covered(chip: Pixels) -> bool:
    """Each test compares two parts of the face, so that its own colour and the light cancel out."""

    def colour(part: tuple[slice, slice]) -> Grey:
        return np.asarray(np.log(np.median(chip[part].reshape(-1, 3), axis=0) + 16.0))

    grey = chip.mean(axis=2)
    detail, lower = np.abs(_blurred(grey, 1) - _blurred(grey, 3)), colour(_NOSE_AND_CHEEKS) - colour(_BRIDGE)
    no_mouth = detail[_MOUTH].mean() < 0.25 * detail[_EYES].mean()
    other_colour = np.ptp(lower) > 0.4 or abs(lower.mean()) > 1
    dark_eyes = (colour(_EYES) - colour(_CHEEKS)).mean() < -1.3
    return bool(no_mouth or other_colour or dark_eyes)


def sharpness(pixels: Pixels) -> float:
    """Fine detail over coarser detail in the aligned face, which light, contrast and skin tone leave as it is."""
    fine, medium, coarse = (_blurred(pixels.mean(axis=2), sigma) for sigma in (1, 2, 4))
    return float((fine - medium).std() / max((medium - coarse).std(), 1e-6))


def _blurred(grey: Grey, sigma: int) -> Grey:
    """SciPy has this too, but importing it would double the time that each process of the pool takes to start."""
    return _gaussian(len(grey), sigma) @ grey @ _gaussian(len(grey), sigma).T


@cache
def _gaussian(side: int, sigma: int) -> Grey:
    weights = np.exp(-0.5 * (np.arange(-4 * sigma, 4 * sigma + 1) / sigma) ** 2)
    mirrored = np.pad(np.eye(side), ((4 * sigma, 4 * sigma), (0, 0)), "symmetric")
    return np.asarray(sum(weight * mirrored[at : at + side] for at, weight in enumerate(weights)) / weights.sum())
