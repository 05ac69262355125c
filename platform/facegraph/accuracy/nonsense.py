"""Warns of a clustering that says nothing, and gives the remedy."""

import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.base import least_cosine
from facegraph.clustering.options import Options
from facegraph.clustering.registry import get_method
from facegraph.face_models import scale_of
from facegraph.neighbours import FaceGraph

_FEWEST_FACES = 10
_NEARLY_ALL = 0.9
_SAMPLE = 20_000
_RIGHT_VECTORS = "check that the vectors are one face model's embeddings, and give its name with --model"


def nonsense(
    graph: FaceGraph, labels: NDArray[np.integer], options: Options, threshold: float | None, *, doubted: bool
) -> list[str]:
    """`threshold` is as applied, and `doubted` says whether the calibration warned. The label -1 is left out."""
    sizes = np.bincount(labels + 1)[1:]
    faces, alone = int(sizes.sum()), int(np.count_nonzero(sizes == 1))
    unaided = options.method == "auto" and options.threshold is None
    # With nothing to adjust, either the calibration has said it all, or the model's own scale vouches for the answer.
    if faces < _FEWEST_FACES or (unaided and (doubted or scale_of(options.model or ""))):
        return []
    if alone >= _NEARLY_ALL * faces:
        said, remedy = f"Nearly all faces are alone ({alone:,} of {faces:,})", _otherwise(options, "loosen")
        nearest = np.asarray(graph.similarities[:: graph.n // _SAMPLE + 1, 0])
        if threshold is not None and np.mean(nearest < least_cosine(threshold)) >= _NEARLY_ALL:
            said += f", because almost no edge passed the threshold {threshold:.4g}"
            usual = f"half of the faces have a neighbour at {np.median(nearest):.3f}"
            remedy = f"give a lower --threshold ({usual}){_or_none(options)}"
        return [f"{said}. Unless they are nearly all different people, {_RIGHT_VECTORS if unaided else remedy}."]
    if sizes.max() >= _NEARLY_ALL * faces:
        said = f"Nearly all faces are in one identity ({sizes.max():,} of {faces:,})"
        remedy = _otherwise(options, "tighten")
        if threshold is not None:
            remedy = f"give a --threshold over {threshold:.4g}{_or_none(options)}"
        return [f"{said}. Unless they are nearly all one person, {_RIGHT_VECTORS if unaided else remedy}."]
    return []


def _or_none(options: Options) -> str:
    return ", or use --method auto with no threshold" if options.threshold is not None else ", or use --method auto"


def _otherwise(options: Options, verb: str) -> str:
    knobs = [name for name in get_method(options.method).knobs if name != "seed"]
    changes = [f"--set {name}" for name in knobs if name in options.settings] or (["--set values"] if knobs else [])
    return f"{verb} the method's {' or '.join([*changes, '-k'])} (see `facegraph methods`){_or_none(options)}"
