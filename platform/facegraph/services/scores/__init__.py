"""Scores: a face's confidence, an identity's quality, and the calibration and nearest faces that they rest on.

It loads numba and faiss, so a package that only reads scores does not import it.
"""

from facegraph.services.scores.calibrations import calibration_of
from facegraph.services.scores.in_parts import EDGE_COLUMNS, Brief, Scored, score_in_parts
from facegraph.services.scores.nearby import load_index, nearby_rows
from facegraph.services.scores.rescoring import rescore_stale
from facegraph.services.scores.scoring import (
    DECIMALS,
    TOLERANCE,
    face_confidence,
    identity_scores,
    stored_measures,
    worth_writing,
)
