"""Scores faces against candidates and keeps each face's best, in one pass.

A list runs from the highest similarity down, and among equals from the lowest row up. While a search is under way, a
candidate is one 64-bit key that sorts the same way, so that one comparison settles ties too. A shortlist is a row of
keys with the worst first.

BLAS would need the faces of each cell gathered, and every score written out and read again. Here a tile of scores is
summed and tested in registers. Each is summed in the same order, so it depends on its two vectors alone.

*Rough* scores are sums of 16-bit integers, of which a processor multiplies twice as many at a time. They are off by
about 0.00001, and only pick candidates.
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
Pairs = NDArray[np.int32]  # each holds two neighbouring values of a point, as 16-bit integers
_Lowering = tuple[Signature, Callable[[BaseContext, ir.IRBuilder, Signature, Sequence[ir.Value]], ir.Value | None]]

_LOW_BITS = 0x7FFFFFFF
# A tile is 12 registers of sums on x86, which keeps the multipliers busy and leaves room for the operands.
_TILE_FACES = 6
_TILE_MEMBERS = 32 if binding.get_host_cpu_features().get("avx512f") else 16
_ROUGH_ONE = 32767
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
def _prefetch_row(array: Vectors | Pairs | Keys, row: int) -> None:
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


def _products_of_pairs(builder: ir.IRBuilder, first: ir.Value, second: ir.Value) -> ir.Value:
    """Lane by lane, the dot product of two Pairs. x86 has one instruction for it, which LLVM finds from this form."""
    word, lanes = ir.IntType(32), first.type.count
    halves, wide = ir.VectorType(ir.IntType(16), 2 * lanes), ir.VectorType(word, 2 * lanes)
    products = builder.mul(*(builder.sext(builder.bitcast(pairs, halves), wide) for pairs in (first, second)))
    places = (first.type([word(at) for at in range(start, 2 * lanes, 2)]) for start in (0, 1))
    return builder.add(*(builder.shuffle_vector(products, products, some) for some in places))


@intrinsic
def _score_tile(
    typing: Context, points: Array, faces: Array, panel: Array, bars: Array, scores: Array, passed: Array
) -> _Lowering:
    """scores = points[faces] @ panel, and bit j of passed[i] says that scores[i, j] >= bars[i]. All are contiguous.

    `points` and `panel` are both floats, or both Pairs.

    It is written in LLVM's portable vectors, since the compiler does not keep a tile in registers by itself.
    """

    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Sequence[ir.Value]) -> None:
        points, faces, panel, bars, scores, passed = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, values, strict=True)
        )
        vector, index = ir.VectorType(ir.FloatType(), _TILE_MEMBERS), ir.IntType(64)
        width, rough = builder.extract_value(points.shape, 1), signature.args[2].dtype == numba.int32
        summed = ir.VectorType(ir.IntType(32), _TILE_MEMBERS) if rough else vector

        def item(array: cgutils.Structure, at: int) -> ir.Value:
            return builder.gep(array.data, [index(at)])

        def line(array: cgutils.Structure, at: ir.Value, kind: ir.Type) -> ir.Value:
            return builder.gep(builder.bitcast(array.data, kind.as_pointer()), [at])

        def spread(value: ir.Value) -> ir.Value:
            first = builder.insert_element(ir.VectorType(value.type, _TILE_MEMBERS)(None), value, index(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), _TILE_MEMBERS)(None))

        rows = [builder.sext(builder.load(item(faces, i)), index) for i in range(_TILE_FACES)]
        starts = [builder.gep(points.data, [builder.mul(row, width)]) for row in rows]
        sums = [cgutils.alloca_once_value(builder, summed(None)) for _ in rows]
        with cgutils.for_range(builder, width) as loop:
            members = builder.load(line(panel, loop.index, summed), align=4)
            for start, total in zip(starts, sums, strict=True):
                face = spread(builder.load(builder.gep(start, [loop.index])))
                if rough:
                    builder.store(builder.add(builder.load(total), _products_of_pairs(builder, face, members)), total)
                else:
                    product = builder.fmul(face, members, flags=["contract"])
                    builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for i, total in enumerate(map(builder.load, sums)):
            if rough:
                total = builder.fmul(builder.sitofp(total, vector), spread(ir.FloatType()(_ROUGH_ONE**-2)))
            builder.store(total, line(scores, index(i), vector), align=4)
            over = builder.fcmp_ordered(">=", total, spread(builder.load(item(bars, i))))
            bits = builder.bitcast(over, ir.IntType(_TILE_MEMBERS))
            builder.store(builder.zext(bits, index), item(passed, i))

    return numba.void(points, faces, panel, bars, scores, passed), generate


@numba.njit(cache=True, nogil=True, inline="always")
def _score_of(key: np.int64) -> np.float32:
    bits = key >> 32
    return np.int32(bits ^ ((bits >> 31) & _LOW_BITS)).view(np.float32)


@numba.njit(cache=True, nogil=True)
def roughly(points: Vectors, rows: Rows) -> Pairs:
    """Those points, which are no longer than 1."""
    width = points.shape[1]
    values = np.zeros((len(rows), width + width % 2), np.int16)
    for i in range(len(rows)):
        _prefetch_row(points, rows[min(i + _ROWS_AHEAD, len(rows) - 1)])
        point, rounded = points[rows[i]], values[i]
        for at in range(width):
            rounded[at] = np.int32(np.rint(point[at] * np.float32(_ROUGH_ONE)))
    return values.view(np.int32)


@numba.njit(cache=True, nogil=True)
def panels(points: Vectors | Pairs, members: Rows) -> Vectors | Pairs:
    """The members' points as (panels, width, a tile's members). The last member fills up the last panel."""
    count, width = -(-len(members) // _TILE_MEMBERS), points.shape[1]
    # numba aligns an array to 32 bytes, and a vector that straddles two cache lines loads at half the speed.
    room = np.empty(count * width * _TILE_MEMBERS + 16, points.dtype)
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
    points: Vectors | Pairs, own_rows: Rows, shortlists: Keys, slots: Rows, members: Rows, packed: Vectors | Pairs
) -> None:
    """For each of `slots`, score points[slot] against `members`, own_rows[slot] aside, into shortlists[slot].

    `packed` is the members' panels. It and `points` are both rough, or neither is.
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
