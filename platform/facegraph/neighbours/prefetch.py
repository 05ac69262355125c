"""Asks for a row of an array before it is needed. A search reads rows in an order that no processor can foresee."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

_CACHE_LINE = 64


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_read, to_keep_near, as_data = flag(0), flag(3), flag(1)
        builder.call(call, [builder.inttoptr(values[0], cgutils.voidptr_t), to_read, to_keep_near, as_data])

    return numba.void(numba.int64), generate


@numba.njit(cache=True, nogil=True, inline="always")
def prefetch_row(array: NDArray, row: int) -> None:
    for offset in range(0, array.strides[0], _CACHE_LINE):
        _prefetch(numba.int64(array.ctypes.data) + row * array.strides[0] + offset)  # type: ignore[call-arg]
