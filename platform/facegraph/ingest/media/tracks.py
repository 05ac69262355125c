"""Joins the faces in a video's frames into tracks: one person, for as long as they stay in view."""

import numpy as np
from numpy.typing import NDArray

from facegraph.ingest.media.finder import Sighting
from facegraph.ingest.media.results import Embedding

GAP_SECONDS = 2.0  # a person may turn away for this long


class Track:
    def __init__(self, time: float, sighting: Sighting) -> None:
        self.start = self.end = self.best_time = time
        self.best = sighting
        self._sum = np.zeros(len(sighting.embedding))
        self._weight = 0.0
        self.add(time, sighting)

    def add(self, time: float, sighting: Sighting) -> None:
        weight = 0.25 if sighting.why else 1
        self._sum += weight * sighting.embedding
        self._weight += weight
        self.end, self._last = time, sighting.embedding
        if (not sighting.why, sighting.score) > (not self.best.why, self.best.score):
            self.best, self.best_time = sighting, time

    @property
    def embedding(self) -> Embedding:
        return (self._sum / self._weight).astype(np.float32)

    def likeness(self, sighting: Sighting) -> float:
        """Looks decide, not position: after a cut, someone else often stands in the same place."""
        return max(_cosine(known, sighting.embedding) for known in (self._last, self._sum))


class Tracker:
    def __init__(self, same_person: float) -> None:
        self._same_person = same_person
        self._open: list[Track] = []

    def see(self, time: float, sightings: list[Sighting]) -> list[Track]:
        """Take in a frame's faces, and give the tracks that have ended."""
        from scipy.optimize import linear_sum_assignment  # slow to import, and photos do without it

        likeness = np.array([[track.likeness(sighting) for track in self._open] for sighting in sightings])
        gain = (likeness.reshape(len(sightings), len(self._open)) - self._same_person).clip(0)
        pairs = zip(*linear_sum_assignment(gain, maximize=True), strict=True)
        matched = {row: self._open[column] for row, column in pairs if gain[row, column] > 0}
        for row, sighting in enumerate(sightings):
            if row in matched:
                matched[row].add(time, sighting)
            else:
                self._open.append(Track(time, sighting))
        ended = [track for track in self._open if time - track.end >= GAP_SECONDS]
        self._open = [track for track in self._open if track not in ended]
        return ended

    def close(self) -> list[Track]:
        ended, self._open = self._open, []
        return ended


def moments(spans: list[tuple[float, float]]) -> list[int]:
    """Number spans, given in order of their start, so that those with one number all hold a common instant."""
    numbers, number, common_end = [], -1, -np.inf
    for start, end in spans:
        number, common_end = (number + 1, end) if start > common_end else (number, min(common_end, end))
        numbers.append(number)
    return numbers


def _cosine(a: NDArray[np.floating], b: NDArray[np.floating]) -> float:
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b)))
