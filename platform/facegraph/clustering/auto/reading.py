"""Turns the identities that `auto` found into a calibration, and says when the faces cannot decide."""

import numpy as np

from facegraph.clustering.auto.identities import Found, K
from facegraph.clustering.auto.scale import FEWEST_FACES, GUESSES, known_scale, usual_distance
from facegraph.clustering.auto.thresholds import Matches, best_matches, edge_threshold, match_curve
from facegraph.clustering.likeness import Calibration
from facegraph.neighbours import FaceGraph

_REMEDY = "Give --model dlib, sface or arcface, add other people's faces, or choose a --method and --threshold."
_NEVER_ONE_PERSON = 0.25  # no model leaves one person's faces at a cosine this low
_CLEAR_SHARE, _CLEAR_DISTANCE = 0.3, 0.5
_WIDEST_SPREAD = 0.4  # of true strangers; more means that one person's pairs were counted among them


def read_calibration(graph: FaceGraph, found: Found, model: str | None) -> Calibration:
    graph, scale, faces = graph.nearest(K), found.distinct.scale, len(found.distinct.rows)
    matches, threshold = Matches(*np.empty((3, 0))), scale.similarity(float(usual_distance(scale.spread)))
    if faces > 1:
        matches, threshold = best_matches(graph, found), edge_threshold(graph, found)
    match, width = match_curve(matches, scale)
    return Calibration(
        threshold=threshold,
        strangers=scale.strangers,
        warning=None if known_scale(model) else _doubt(found, matches),
        match=match,
        width=width,
        spread=scale.spread,
        same_person=scale.similarity(float(np.median(matches.mates))) if len(matches.mates) else None,
        large_identity=int(np.quantile(np.bincount(found.labels)[found.labels], 0.97)) if graph.n else 1,
        faces=faces,
        model=model,
        found=found,
    )


def _doubt(found: Found, matches: Matches) -> str | None:
    """Why the faces alone may have given the wrong scale."""
    sizes = np.bincount(found.labels[found.distinct.rows])
    faces = sizes.sum()
    if faces < FEWEST_FACES:
        return f"There are too few distinct faces ({faces}) to tell how alike strangers are. {_REMEDY}"
    if found.distinct.scale in GUESSES:
        return f"The faces vary as one person's do, so how alike strangers are had to be guessed. {_REMEDY}"
    if sizes.max() > 0.85 * faces or found.distinct.scale.spread > _WIDEST_SPREAD:
        return f"Nearly all the faces look like one person, so few strangers show where a person ends. {_REMEDY}"
    # One person's photos also fall into groups, by occasion, so groups count only if they are tight and hold many.
    tight = len(matches.mates) > 0 and np.median(matches.mates) < _CLEAR_DISTANCE
    clear = tight and sizes[sizes > 2].sum() >= _CLEAR_SHARE * faces
    if found.distinct.scale.strangers > _NEVER_ONE_PERSON and not clear:
        return (
            "Few of the faces fall into clear groups. They were taken for strangers, but one person's faces from "
            f"another model would look the same. {_REMEDY}"
        )
    return None
