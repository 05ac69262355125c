"""Reads from a collection how alike strangers are, and so where one person begins."""

from dataclasses import replace

from facegraph import neighbours
from facegraph.clustering.likeness import Calibration
from facegraph.neighbours import FaceGraph
from facegraph.parts import Bundle, Workshop
from facegraph.progress import Progress, silent

__all__ = ["Calibration", "calibrate", "calibrate_in_parts", "drift"]


def calibrate(graph: FaceGraph, model: str | None = None, progress: Progress = silent) -> Calibration:
    """Costs one run of `auto`. `model` matters only where the faces are too few, or may all be one person."""
    return calibrate_in_parts(neighbours.workshop_for(graph, progress=progress), model)


def calibrate_in_parts(shop: Workshop, model: str | None = None) -> Calibration:
    """The same for a workshop's graph."""
    # Imported here, since they load numba, which a process that only reads a stored calibration does not need.
    from facegraph.clustering.auto import identities, reading, scale
    from facegraph.neighbours.threads import on_one_thread

    def read() -> Bundle:
        with on_one_thread():
            return Bundle(calibration=reading.read_calibration(graph, found, model).to_dict())

    graph = neighbours.graph_of(shop)
    found = identities.find_in_parts(shop, "auto", graph, scale.known_scale(model))
    return replace(Calibration.from_dict(shop.once("calibration", read).documents["calibration"]), found=found)


def drift(graph: FaceGraph, calibration: Calibration) -> float:
    """By what share the distance between strangers differs from that in the calibration."""
    from facegraph.clustering.auto import copies, identities, scale
    from facegraph.neighbours.threads import on_one_thread

    with on_one_thread():
        now = copies.distinct_faces(graph.nearest(identities.K), scale.known_scale(calibration.model)).scale
    return abs(now.unit / (1 - calibration.strangers) - 1)
