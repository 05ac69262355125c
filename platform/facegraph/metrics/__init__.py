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
