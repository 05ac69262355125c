"""Finds two faces of one identity that are too far apart for the time between, which is a sign of a wrong merge.

The cookbook's too-far-apart has the same rule, and a test compares the two.
"""

import numpy as np
from numpy.typing import NDArray

from facegraph.vectors import Labels

KM_PER_HOUR = 900
LEAST_KM = 50  # a position or a clock that is a little off must not count
_EARTH_KM = 6378.14
_AN_IDENTITY = 3

Stops = NDArray[np.float64]
"""A row for each face: its time in seconds, latitude, longitude, and as 0 or 1 whether the time is only a date, and
whether it is from a camera's clock in an unknown zone."""


def journeys(first: Stops, second: Stops) -> tuple[Stops, Stops, NDArray[np.bool_]]:
    """The kilometres and the hours between each two stops, and whether nobody could have been at both."""
    north, (up, across) = np.radians(first[:, 1]), np.radians((second - first)[:, 1:3].T)
    chord = np.sin(up / 2) ** 2 + np.cos(north) * np.cos(north + up) * np.sin(across / 2) ** 2
    km, hours = 2 * _EARTH_KM * np.arcsin(np.sqrt(chord.clip(0, 1))), np.abs(second[:, 0] - first[:, 0]) / 3600
    zones = np.abs(first[:, 4] * first[:, 2] - second[:, 4] * second[:, 2]) / 15
    doubt = 24 * np.maximum(first[:, 3], second[:, 3]) + zones
    return km, hours, (km >= LEAST_KM) & (km > KM_PER_HOUR * (hours + doubt))


def impossible_pairs(identity: Labels, stops: Stops) -> tuple[Labels, Labels]:
    """The places of each identity's few longest such journeys, among those from one stop to its next."""
    order = np.lexsort((stops[:, 0], identity))
    order = order[identity[order] >= 0]
    first, second = order[:-1], order[1:]
    km, _, impossible = journeys(stops[first], stops[second])
    found = np.flatnonzero(impossible & (identity[first] == identity[second]))
    found = found[np.lexsort((-km[found], identity[first[found]]))]
    homes = identity[first[found]]
    found = found[np.arange(len(found)) - np.searchsorted(homes, homes) < _AN_IDENTITY]
    return first[found], second[found]
