"""The vector instructions of the scan, in portable LLVM: each CPU gets its own widest form.

A *panel* holds 16 filters transposed: their first 32 bits side by side, then their next 32, and
so on. One vector popcount then serves 16 pairs, and nothing is ever summed across lanes.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
"""The filters in a panel."""
TILE = 8
"""The queries that meet a panel at once, each with its distances in one register."""

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_INTEGERS = ir.VectorType(_I32, LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_BYTES = ir.VectorType(ir.IntType(8), 4 * LANES)
_STEPS_IN_A_BYTE = 31


def _vector(builder: Any, pointer: Any, index: Any, kind: Any) -> Any:
    address = builder.bitcast(builder.gep(pointer, [index]), kind.as_pointer())
    return builder.load(address, align=4)


def _broadcast(builder: Any, pointer: Any, index: Any, kind: Any) -> Any:
    value = builder.load(builder.gep(pointer, [index]))
    single = builder.insert_element(kind(None), value, _I32(0))
    return builder.shuffle_vector(single, single, _INTEGERS(None))


def _count(
    builder: Any, panels: Any, query: Any, target: Any, start: Any, stop: Any, kind: Any
) -> list[Any]:
    """For each query, the differing bits of some steps, summed in lanes of the given kind."""
    name = f"llvm.ctpop.v{kind.count}i{kind.element.width}"
    ones = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), name)
    sums = [cgutils.alloca_once_value(builder, kind(None)) for _ in range(TILE)]
    with cgutils.for_range(builder, stop, start) as loop:
        offset = builder.mul(loop.index, _I64(LANES))
        theirs = _vector(builder, panels, builder.add(target, offset), _INTEGERS)
        queries = builder.gep(panels, [builder.add(query, offset)])
        for number, total in enumerate(sums):
            differ = builder.xor(theirs, _broadcast(builder, queries, _I64(number), _INTEGERS))
            counts = builder.call(ones, [builder.bitcast(differ, kind)])
            builder.store(builder.add(builder.load(total), counts), total)
    return [builder.bitcast(builder.load(total), _INTEGERS) for total in sums]


def _count_by_bytes(builder: Any, panels: Any, query: Any, target: Any, steps: Any) -> list[Any]:
    """AVX2 and NEON count ones in bytes, so widen the sums as seldom as they allow."""
    sums = [cgutils.alloca_once_value(builder, _INTEGERS(None)) for _ in range(TILE)]
    low_bytes, low_half = _INTEGERS([0x00FF00FF] * LANES), _INTEGERS([0xFFFF] * LANES)
    with cgutils.for_range_slice(builder, _I64(0), steps, _I64(_STEPS_IN_A_BYTE)) as (start, _):
        stop = builder.add(start, _I64(_STEPS_IN_A_BYTE))
        stop = builder.select(builder.icmp_signed("<", stop, steps), stop, steps)
        counts = _count(builder, panels, query, target, start, stop, _BYTES)
        for total, wide in zip(sums, counts, strict=True):
            for mask, shift in ((low_bytes, 8), (low_half, 16)):
                high = builder.lshr(wide, _INTEGERS([shift] * LANES))
                wide = builder.add(builder.and_(wide, mask), builder.and_(high, mask))
            builder.store(builder.add(builder.load(total), wide), total)
    return [builder.load(total) for total in sums]


def _near_lanes(_typing: Any, panels: Any, bounds: Any, place: Any, steps: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        panels, bounds = (
            context.make_array(signature.args[n])(context, builder, arguments[n]).data
            for n in (0, 1)
        )
        query, target, ones, slope, base = cgutils.unpack_tuple(builder, arguments[2])
        if "+avx512vpopcntdq" in context.codegen().magic_tuple()[2]:
            distances = _count(builder, panels, query, target, _I64(0), arguments[3], _INTEGERS)
        else:
            distances = _count_by_bytes(builder, panels, query, target, arguments[3])
        their_ones = _vector(builder, bounds, ones, _FLOATS)
        masks = [_I64(0), _I64(0)]
        for number, distance in enumerate(distances):
            factor, term = (
                _broadcast(builder, bounds, builder.add(start, _I64(number)), _FLOATS)
                for start in (slope, base)
            )
            product = builder.fmul(their_ones, factor, flags=["contract"])
            limit = builder.fadd(product, term, flags=["contract"])
            near = builder.fcmp_ordered("<=", builder.sitofp(distance, _FLOATS), limit)
            bits = builder.zext(builder.bitcast(near, ir.IntType(LANES)), _I64)
            half, shift = divmod(number * LANES, 64)
            masks[half] = builder.or_(masks[half], builder.shl(bits, _I64(shift)))
        return context.make_tuple(builder, signature.return_type, masks)

    result = numba.types.UniTuple(numba.uint64, 2)
    return result(panels, bounds, numba.types.UniTuple(numba.int64, 5), numba.int64), generate


near_lanes: Callable[[Any, Any, tuple[int, int, int, int, int], int], tuple[Any, Any]] = intrinsic(
    _near_lanes
)
"""near_lanes(panels, bounds, (query, target, ones, slope, base), steps), inside a kernel.

Compares the first `steps` 32-bit pieces of 8 queries and of a panel, which start at `query` and
`target` in `panels` (uint32). Bit 16 q + t of the two words returned is set when the Hamming
distance is at most bounds[ones + t] * bounds[slope + q] + bounds[base + q] (float32).
"""


def _prefetch(_typing: Any, words: Any, _index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _I32(0), _I32(2), _I32(1)])  # read, keep in L2, data
        return context.get_dummy_value()

    return numba.void(words, numba.int64), generate


prefetch: Callable[[Any, int], None] = intrinsic(_prefetch)
"""prefetch(array, flat index), inside a kernel: start loading that element's cache line."""
