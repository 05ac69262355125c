"""Scores against true labels, and quality without them."""

# Of an identity. Their names are here, so that what only lists them need not load numba.
MEASURES = (
    "quality",
    "distinct_size",
    "compactness",
    "compactness_max",
    "compactness_sum",
    "isolation",
    "isolation_min",
    "isolation_sum",
    "separation",
    "coverage",
    "intra_connectivity",
    "inter_connectivity",
    "modularisation_quality",
)

LEAST_JUDGED = 0.2
"""Quality is under this for an identity of fewer than three distinct faces, and then only puts it in order."""


def is_judged(quality: float | None) -> bool:
    return quality is not None and quality >= LEAST_JUDGED
