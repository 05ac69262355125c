"""Scores faces against candidates and keeps each face's best, in one pass.

A list runs from the highest similarity down, and among equals from the lowest row up. While a search is under way, a
candidate is one 64-bit key that sorts the same way, so that one comparison settles ties too. A shortlist is a row of
keys with the worst first.

BLAS would need the faces of each cell gathered, and every score written out and read again. Here a tile of scores is
summed and tested in registers. Each is summed in the same order, so it depends on its two vectors alone.
"""

from collections.abc import Callable, Sequence

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.types import Array, Integer
from numba.core.typing import Context, Signature
from numba.extending import intrinsic
from numpy.typing import NDArray

from facegraph.vectors import Vectors

Keys = NDArray[np.int64]
Rows = NDArray[np.int32]
Scores = NDArray[np.float32]
_Lowering = tuple[Signature, Callable[[BaseContext, ir.IRBuilder, Signature, Sequence[ir.Value]], ir.Value | None]]

_LOW_BITS = 0x7FFFFFFF
# A tile is 12 registers of sums on x86, which keeps the multipliers busy and leaves room for the operands.
_TILE_FACES = 6
_TILE_MEMBERS = 32 if binding.get_host_cpu_features().get("avx512f") else 16
_ROWS_AHEAD = 6
_CACHE_LINE = 64


def pack(rows: Rows, scores: Scores) -> Keys:
    bits = scores.view(np.int32)
    # A negative float's bits count the wrong way, hence the flip.
    return (bits ^ ((bits >> 31) & _LOW_BITS)).astype(np.int64) << 32 | (_LOW_BITS - rows.astype(np.int64))


def unpack(keys: Keys) -> tuple[Rows, Scores]:
    bits = (keys >> 32).astype(np.int32)
    return (_LOW_BITS - (keys & 0xFFFFFFFF)).astype(np.int32), (bits ^ ((bits >> 31) & _LOW_BITS)).view(np.float32)


def empty(count: int, k: int) -> Keys:
    """Full of row -1, which every real candidate beats."""
    return np.full((count, k), pack(np.array([-1], np.int32), np.array([-np.inf], np.float32))[0])


@intrinsic
def _prefetch(typing: Context, address: Integer) -> _Lowering:
    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Sequence[ir.Value]) -> None:
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_read, to_keep_near, as_data = flag(0), flag(3), flag(1)
        builder.call(call, [builder.inttoptr(values[0], cgutils.voidptr_t), to_read, to_keep_near, as_data])

    return numba.void(numba.int64), generate


@numba.njit(cache=True, nogil=True, inline="always")
def _prefetch_row(array: Vectors | Keys, row: int) -> None:
    """Ask for a row before it is needed. A search reads rows in an order that no processor can foresee."""
    for offset in range(0, array.strides[0], _CACHE_LINE):
        _prefetch(numba.int64(array.ctypes.data) + row * array.strides[0] + offset)  # type: ignore[call-arg, arg-type]


@intrinsic
def _lowest_bit(typing: Context, word: Integer) -> _Lowering:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Sequence[ir.Value]
    ) -> ir.Value:
        return builder.cttz(values[0], context.get_constant(numba.boolean, False))

    return word(word), generate


@intrinsic
def _score_tile(
    typing: Context, points: Array, faces: Array, panel: Array, bars: Array, scores: Array, passed: Array
) -> _Lowering:
    """scores = points[faces] @ panel, and bit j of passed[i] says that scores[i, j] >= bars[i]. All are contiguous.

    It is written in LLVM's portable vectors, since the compiler does not keep a tile in registers by itself.
    """

    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Sequence[ir.Value]) -> None:
        points, faces, panel, bars, scores, passed = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, values, strict=True)
        )
        vector, index = ir.VectorType(ir.FloatType(), _TILE_MEMBERS), ir.IntType(64)
        width = builder.extract_value(points.shape, 1)

        def item(array: cgutils.Structure, at: int) -> ir.Value:
            return builder.gep(array.data, [index(at)])

        def line(array: cgutils.Structure, at: ir.Value) -> ir.Value:
            return builder.gep(builder.bitcast(array.data, vector.as_pointer()), [at])

        def spread(pointer: ir.Value) -> ir.Value:
            first = builder.insert_element(vector(None), builder.load(pointer), index(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), _TILE_MEMBERS)(None))

        rows = [builder.sext(builder.load(item(faces, i)), index) for i in range(_TILE_FACES)]
        starts = [builder.gep(points.data, [builder.mul(row, width)]) for row in rows]
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        with cgutils.for_range(builder, width) as loop:
            members = builder.load(line(panel, loop.index), align=4)
            for start, total in zip(starts, sums, strict=True):
                product = builder.fmul(spread(builder.gep(start, [loop.index])), members, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for i, total in enumerate(map(builder.load, sums)):
            builder.store(total, line(scores, index(i)), align=4)
            bits = builder.bitcast(builder.fcmp_ordered(">=", total, spread(item(bars, i))), ir.IntType(_TILE_MEMBERS))
            builder.store(builder.zext(bits, index), item(passed, i))

    return numba.void(points, faces, panel, bars, scores, passed), generate


@numba.njit(cache=True, nogil=True, inline="always")
def _score_of(key: np.int64) -> np.float32:
    bits = key >> 32
    return np.int32(bits ^ ((bits >> 31) & _LOW_BITS)).view(np.float32)


@numba.njit(cache=True, nogil=True)
def panels(points: Vectors, members: Rows) -> Vectors:
    """The members' points as (panels, width, a tile's members). The last member fills up the last panel."""
    count, width = -(-len(members) // _TILE_MEMBERS), points.shape[1]
    # numba aligns an array to 32 bytes, and a vector that straddles two cache lines loads at half the speed.
    room = np.empty(count * width * _TILE_MEMBERS + 16, np.float32)
    skip = -np.int64(room.ctypes.data) % 64 // 4
    packed = room[skip : skip + len(room) - 16].reshape(count, width, _TILE_MEMBERS)
    for panel in range(count):
        for j in range(_TILE_MEMBERS):
            _prefetch_row(points, members[min(panel * _TILE_MEMBERS + j + _ROWS_AHEAD, len(members) - 1)])
            row = members[min(panel * _TILE_MEMBERS + j, len(members) - 1)]
            for at in range(width):
                packed[panel, at, j] = points[row, at]
    return packed


@numba.njit(cache=True, nogil=True)
def keep_best(
    points: Vectors, own_rows: Rows, shortlists: Keys, slots: Rows, members: Rows, packed: Vectors, shown: Scores
) -> None:
    """For each of `slots`, score points[slot] against `members`, own_rows[slot] aside, into shortlists[slot].

    `packed` is the members' panels. `shown` gets all (slots, members) scores, unless it is empty.
    """
    last = shortlists.shape[1] - 1
    tile, bars = np.empty(_TILE_FACES, np.int32), np.empty(_TILE_FACES, np.float32)
    scores, passed = np.empty((_TILE_FACES, _TILE_MEMBERS), np.float32), np.empty(_TILE_FACES, np.int64)
    for first in range(0, len(slots), _TILE_FACES):
        faces = min(_TILE_FACES, len(slots) - first)
        for i in range(_TILE_FACES):
            tile[i] = slots[first + min(i, faces - 1)]
            bars[i] = _score_of(shortlists[tile[i], 0])
        for panel in range(len(packed)):
            coming = first + _TILE_FACES + panel
            if panel < _TILE_FACES and coming < len(slots):
                _prefetch_row(points, slots[coming])
                _prefetch_row(shortlists, slots[coming])
            _score_tile(points, tile, packed[panel], bars, scores, passed)  # type: ignore[call-arg, arg-type]
            start = panel * _TILE_MEMBERS
            filled = min(_TILE_MEMBERS, len(members) - start)
            for i in range(faces):
                if len(shown):
                    for j in range(filled):
                        shown[first + i, start + j] = scores[i, j]
                slot, waiting = tile[i], passed[i] & ((1 << filled) - 1)
                while waiting:
                    j = _lowest_bit(waiting)
                    waiting &= waiting - 1
                    bits, row = np.int64(np.float32(scores[i, j]).view(np.int32)), members[start + j]
                    key = (bits ^ ((bits >> 31) & _LOW_BITS)) << 32 | (_LOW_BITS - row)
                    if row == own_rows[slot]:
                        continue
                    # With no branch to mispredict, shifting the whole list is quicker than a heap.
                    for at in range(last):
                        shortlists[slot, at] = max(shortlists[slot, at], min(shortlists[slot, at + 1], key))
                    shortlists[slot, last] = max(shortlists[slot, last], key)
                    bars[i] = _score_of(shortlists[slot, 0])
