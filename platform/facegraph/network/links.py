"""Links each two people who are in one picture.

A picture of n people gives each of its pairs a weight of 1 / (n - 1), so that it adds 1 to each person in all.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegraph.errors import TooLarge
from facegraph.vectors import Labels

MAX_CROWD = 100
"""A picture of more people than this links nobody."""
MAX_PAIRS = 50_000_000

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Links:
    """In order of `source`, and then of `target`, which is the higher."""

    source: Labels
    target: Labels
    count: Labels
    weight: Floats
    first: Floats  # NaN if no picture has a time
    last: Floats


def link_people(person: Labels, picture: Labels, time: Floats, copies: Callable[[Labels], Labels]) -> tuple[Links, int]:
    """The arrays are by face, and a `person` of -1 only adds to the crowd. Also counts the crowds left out.

    `copies` numbers some of the faces. Pictures in which both people's faces are copies count once, as the most
    crowded and the earliest of them, since a crop is no new meeting.
    """
    pictures, people = int(picture.max(initial=-1)) + 1, int(person.max(initial=-1)) + 1
    placed = np.flatnonzero(person >= 0)
    faces = placed[np.unique(picture[placed] * people + person[placed], return_index=True)[1]]
    known = np.bincount(picture[faces], minlength=pictures)
    crowd = known + np.bincount(picture[person < 0], minlength=pictures)
    linking = (known > 1) & (crowd <= MAX_CROWD)
    if (pairs := int((known * (known - 1) // 2)[linking].sum())) > MAX_PAIRS:
        raise TooLarge(
            f"The pictures hold {pairs:,} pairs of people, and the limit is {MAX_PAIRS:,}. Give a shorter window."
        )
    faces = faces[linking[picture[faces]]]
    copy, (left, right) = copies(faces), _pairs(known[picture[faces]])

    order, starts = _runs(copy[left] * len(faces) + copy[right])
    seen = faces[left[order]]
    weight = np.minimum.reduceat(1 / (crowd[picture[seen]] - 1), starts)
    when = np.fmin.reduceat(time[seen], starts)
    source, target = person[seen[starts]], person[faces[right[order[starts]]]]

    order, starts = _runs(source * people + target)
    links = Links(
        source[order[starts]],
        target[order[starts]],
        np.diff(starts, append=len(order)),
        np.add.reduceat(weight[order], starts).round(6),
        np.fmin.reduceat(when[order], starts),
        np.fmax.reduceat(when[order], starts),
    )
    return links, int(((known > 1) & ~linking).sum())


def _pairs(sizes: Labels) -> tuple[Labels, Labels]:
    """For faces in order of picture, each with its picture's size: the places of every two in one picture."""
    found = [np.zeros((2, 0), np.int64)]
    for size in np.unique(sizes).tolist():
        together = np.flatnonzero(sizes == size).reshape(-1, size)
        found.append(np.stack([together[:, side].ravel() for side in np.triu_indices(size, 1)]))
    left, right = np.concatenate(found, axis=1)
    return left, right


def _runs(keys: Labels) -> tuple[Labels, Labels]:
    """The order that sorts the keys, and where each key starts in it."""
    order = np.argsort(keys, kind="stable")
    return order, np.flatnonzero(np.diff(keys[order], prepend=-1))
