"""The inner loops of the search.

A list runs from the highest similarity down, and among equals from the lowest row up. While a search is under way, a
candidate is one 64-bit key that sorts the same way, so that one comparison settles ties too.
"""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from facegraph.vectors import Vectors

Keys = NDArray[np.int64]
Rows = NDArray[np.int32]
Scores = NDArray[np.float32]

_LOW_BITS = 0x7FFFFFFF
# A friend's matches are mostly the next friend's too, so asking more of them finds little.
_FRIENDS_ASKED = 8
_RUN = 64  # the bits in a word


def pack(rows: Rows, scores: Scores) -> Keys:
    bits = scores.view(np.int32)
    # A negative float's bits count the wrong way, hence the flip.
    return (bits ^ ((bits >> 31) & _LOW_BITS)).astype(np.int64) << 32 | (_LOW_BITS - rows.astype(np.int64))


def unpack(keys: Keys) -> tuple[Rows, Scores]:
    bits = (keys >> 32).astype(np.int32)
    return (_LOW_BITS - (keys & 0xFFFFFFFF)).astype(np.int32), (bits ^ ((bits >> 31) & _LOW_BITS)).view(np.float32)


def empty_heaps(count: int, k: int) -> Keys:
    """Heaps full of row -1, which every real candidate beats."""
    return np.full((count, k), pack(np.array([-1], np.int32), np.array([-np.inf], np.float32))[0])


@intrinsic
def _lowest_bit(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], context.get_constant(numba.boolean, False))

    return word(word), generate


@numba.njit(cache=True, nogil=True, inline="always")
def _score_of(key: np.int64) -> np.float32:
    bits = key >> 32
    return np.int32(bits ^ ((bits >> 31) & _LOW_BITS)).view(np.float32)


@numba.njit(cache=True, nogil=True)
def keep_best(scores: Scores, rows: Rows, slots: Rows, own_rows: Rows, heaps: Keys) -> None:
    """Fold scores[i], which rates `rows`, into the min-heap heaps[slots[i]], leaving out own_rows[slots[i]]."""
    k, width = heaps.shape[1], len(rows)
    for i in range(len(slots)):
        heap, line, own = heaps[slots[i]], scores[i], own_rows[slots[i]]
        bar = _score_of(heap[0])
        for start in range(0, width, _RUN):
            # Most scores miss the bar. This loop has no branch, so it tests a vector of them at a time.
            run, passed = line[start : start + _RUN], np.uint64(0)
            for j in range(len(run)):
                passed |= np.uint64(run[j] >= bar) << np.uint64(j)
            while passed:
                j = start + np.int64(_lowest_bit(passed))
                passed &= passed - np.uint64(1)
                bits = np.int64(np.float32(line[j]).view(np.int32))
                key = (bits ^ ((bits >> 31) & _LOW_BITS)) << 32 | (_LOW_BITS - rows[j])
                if key < heap[0] or rows[j] == own:
                    continue
                at, child = 0, 1
                while child < k:
                    child += heap[min(child + 1, k - 1)] < heap[child]
                    if heap[child] >= key:
                        break
                    heap[at] = heap[child]
                    at, child = child, 2 * child + 1
                heap[at] = key
                bar = _score_of(heap[0])


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _cosine(vectors: Vectors, a: int, b: int) -> np.float32:
    first, second, total = vectors[a], vectors[b], np.float32(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return min(max(total, np.float32(-1)), np.float32(1))


@numba.njit(cache=True, nogil=True)
def cosines(vectors: Vectors, faces: Rows, others: Rows) -> Scores:
    """The cosine of faces[i] with each of others[i]. Unlike a matrix product's, it depends on the two vectors only."""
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
