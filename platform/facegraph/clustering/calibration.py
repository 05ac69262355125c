"""Reads from a collection how alike strangers are, and so where one person begins."""

from facegraph.clustering.likeness import Calibration
from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent

__all__ = ["Calibration", "calibrate"]


def calibrate(graph: FaceGraph, model: str | None = None, progress: Progress = silent) -> Calibration:
    """Costs one run of `auto`. `model` matters only where the faces are too few, or may all be one person."""
    # Imported here, since it loads numba, which a process that only reads a stored calibration does not need.
    from facegraph.clustering.auto import identities, reading, scale

    found = identities.find_identities(graph, scale.known_scale(model), progress=progress)
    return reading.read_calibration(graph, found, model)
