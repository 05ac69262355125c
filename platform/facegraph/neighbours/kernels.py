"""The inner loops that measure and mend finished lists."""

import numba
import numpy as np
from numpy.typing import NDArray

from facegraph.neighbours.shortlists import Rows, Scores
from facegraph.vectors import Vectors

# A friend's matches are mostly the next friend's too, so asking more of them finds little.
_FRIENDS_ASKED = 8


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _cosine(vectors: Vectors, a: int, b: int) -> np.float32:
    first, second, total = vectors[a], vectors[b], np.float32(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return min(max(total, np.float32(-1)), np.float32(1))


@numba.njit(cache=True, nogil=True)
def cosines(vectors: Vectors, faces: Rows, others: Rows) -> Scores:
    """The cosine of faces[i] with each of others[i]. It is the same from either end."""
    found = np.empty(others.shape, np.float32)
    for i in range(len(faces)):
        for j in range(others.shape[1]):
            found[i, j] = _cosine(vectors, faces[i], others[i, j])
    return found


@numba.njit(cache=True, nogil=True)
def _offer(neighbours: Rows, similarities: Scores, face: int, other: int, similarity: np.float32) -> None:
    """Put `other` in the list of `face`, if it belongs there and is not there yet."""
    rows, scores = neighbours[face], similarities[face]
    at = len(rows) - 1
    if similarity < scores[at] or (similarity == scores[at] and other >= rows[at]):
        return
    present = False
    for i in range(len(rows)):
        present |= rows[i] == other
    if present:
        return
    while at > 0 and (similarity > scores[at - 1] or (similarity == scores[at - 1] and other < rows[at - 1])):
        rows[at], scores[at] = rows[at - 1], scores[at - 1]
        at -= 1
    rows[at], scores[at] = other, similarity


@numba.njit(cache=True, nogil=True)
def offer_back(neighbours: Rows, similarities: Scores, faces: Rows, bars: Scores) -> None:
    """Offer each of `faces` to the faces in its list. `bars` is a copy of the last column, which fits the cache."""
    for face in faces:
        for rank in range(neighbours.shape[1]):
            other = neighbours[face, rank]
            if similarities[face, rank] >= bars[other]:
                _offer(neighbours, similarities, other, face, similarities[face, rank])


@numba.njit(cache=True, nogil=True)
def offer_pairs(vectors: Vectors, neighbours: Rows, similarities: Scores, faces: Rows, others: Rows) -> None:
    for i in range(len(faces)):
        _offer(neighbours, similarities, faces[i], others[i], _cosine(vectors, faces[i], others[i]))


@numba.njit(cache=True, nogil=True)
def offer_friends(
    vectors: Vectors, neighbours: Rows, similarities: Scores, faces: Rows, first_cells: Rows, floor: float
) -> None:
    """Compare each of `faces` with the matches of its best matches, and offer the two to each other."""
    k = neighbours.shape[1]
    seen_by = np.full(len(neighbours), -1, np.int32)
    cell_of_row, probed_by = first_cells[:, 0].copy(), np.full(first_cells.max() + 1, -1, np.int32)
    for face in faces:
        seen_by[face], all_at_home = face, True
        for rank in range(k):
            seen_by[neighbours[face, rank]] = face
            all_at_home &= cell_of_row[neighbours[face, rank]] == cell_of_row[face]
        # A stray match outside the cell will come looking for this face.
        if all_at_home:
            continue
        for cell in first_cells[face]:
            probed_by[cell] = face
        for rank in range(min(k, _FRIENDS_ASKED)):
            if similarities[face, rank] < floor:
                break
            friend = neighbours[face, rank]
            for place in range(k):
                if similarities[friend, place] < floor:
                    break
                other = neighbours[friend, place]
                if seen_by[other] != face and probed_by[cell_of_row[other]] != face:
                    seen_by[other] = face
                    similarity = _cosine(vectors, face, other)
                    _offer(neighbours, similarities, face, other, similarity)
                    _offer(neighbours, similarities, other, face, similarity)


@numba.njit(cache=True, nogil=True, inline="always")
def _first_sight(seen: NDArray[np.int64], face: int, other: int) -> bool:
    """Put the pair in a hash set, in which the pairs of earlier faces count as free places."""
    pair, at = np.int64(face) << 32 | other, np.int64(other) * 2654435761 >> 12 & len(seen) - 1
    while seen[at] >> 32 == face and seen[at] != pair:
        at = at + 1 & len(seen) - 1
    first, seen[at] = seen[at] != pair, pair
    return bool(first)


@numba.njit(cache=True, nogil=True, inline="always")
def _lacks(neighbours: Rows, face: int, other: int) -> bool:
    present = False
    for rank in range(neighbours.shape[1]):
        present |= neighbours[face, rank] == other
    return not present


@numba.njit(cache=True, nogil=True)
def offers(
    vectors: Vectors,
    neighbours: Rows,
    similarities: Scores,
    bars: Scores,
    faces: Rows,
    home: Rows,
    first_cells: Rows,
    floor: float,
) -> tuple[Rows, Scores]:
    """What `offer_back` and `offer_friends` would offer, with no list changed: pairs of (to whom, who), and cosines."""
    k, count, size = neighbours.shape[1], 0, 64
    most = k * (2 * _FRIENDS_ASKED + 1)
    while size < 2 * most:
        size *= 2
    pairs, found = np.empty((len(faces) * most, 2), np.int32), np.empty(len(faces) * most, np.float32)
    seen, own, scores = np.full(size, -1, np.int64), np.empty((1, k), np.int32), np.empty((1, k), np.float32)
    for face in faces:
        all_at_home = True
        for rank in range(k):
            other, similarity = neighbours[face, rank], similarities[face, rank]
            own[0, rank], scores[0, rank] = other, similarity
            all_at_home &= home[other] == home[face]
            if similarity >= bars[other] and _lacks(neighbours, other, face):
                pairs[count, 0], pairs[count, 1], found[count] = other, face, similarity
                count += 1
        if all_at_home or scores[0, 0] < floor:
            continue
        _first_sight(seen, face, face)
        for rank in range(k):
            _first_sight(seen, face, own[0, rank])
        for rank in range(min(k, _FRIENDS_ASKED)):
            if scores[0, rank] < floor:
                break
            friend = own[0, rank]
            for place in range(k):
                if similarities[friend, place] < floor:
                    break
                other = neighbours[friend, place]
                if not (_lacks(first_cells, face, home[other]) and _first_sight(seen, face, other)):
                    continue
                similarity = _cosine(vectors, face, other)
                if similarity >= scores[0, k - 1]:
                    _offer(own, scores, 0, other, similarity)
                    pairs[count, 0], pairs[count, 1], found[count] = face, other, similarity
                    count += 1
                if similarity >= bars[other] and _lacks(neighbours, other, face):
                    pairs[count, 0], pairs[count, 1], found[count] = other, face, similarity
                    count += 1
    return pairs[:count].copy(), found[:count].copy()


@numba.njit(cache=True, nogil=True)
def take_offers(neighbours: Rows, similarities: Scores, faces: Rows, others: Rows, offered: Scores) -> None:
    """The lists come out the same in whatever order the offers are."""
    for i in range(len(faces)):
        _offer(neighbours, similarities, faces[i], others[i], offered[i])
