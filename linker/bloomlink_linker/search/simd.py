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
WORD_LANES = 8
_WORDS = ir.VectorType(_I64, WORD_LANES)
_STEPS_IN_A_BYTE = 31


def _data(context: Any, builder: Any, signature: Any, arguments: Any, count: int) -> list[Any]:
    """The addresses of the first arguments, which are arrays."""
    return [
        context.make_array(kind)(context, builder, value).data
        for kind, value in zip(signature.args[:count], arguments, strict=False)
    ]


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _ones(builder: Any, vector: Any) -> Any:
    kind = vector.type
    return _call(builder, f"llvm.ctpop.v{kind.count}i{kind.element.width}", kind, vector)


def _address(builder: Any, pointer: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [index]), kind.as_pointer())


def _vector(builder: Any, pointer: Any, index: Any, kind: Any) -> Any:
    return builder.load(_address(builder, pointer, index, kind), align=4)


def _masked(builder: Any, pointer: Any, index: Any, count: Any) -> Any:
    """Load the first `count` lanes, and leave the others zero.

    Even a lane that is masked waits for its cache line, so an unused half loads from the first's.
    """
    half, halves = ir.VectorType(_I32, LANES // 2), []
    inside = _first_lanes(builder, count)
    for first in (0, half.count):
        lanes = builder.shuffle_vector(inside, inside, half(list(range(first, first + half.count))))
        offset = builder.select(builder.icmp_signed(">", count, _I64(first)), _I64(first), _I64(0))
        address = builder.gep(pointer, [builder.add(index, offset)])
        name = f"llvm.masked.load.v{half.count}i32.p0"
        halves.append(_call(builder, name, half, address, _I32(4), lanes, half(None)))
    return builder.shuffle_vector(*halves, _INTEGERS(list(range(LANES))))


def _repeated(builder: Any, value: Any) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _I32(0))
    return builder.shuffle_vector(single, single, _INTEGERS(None))


def _broadcast(builder: Any, pointer: Any, index: Any) -> Any:
    return _repeated(builder, builder.load(builder.gep(pointer, [index])))


def _first_lanes(builder: Any, count: Any) -> Any:
    lanes = _INTEGERS(list(range(LANES)))
    return builder.icmp_signed("<", lanes, _repeated(builder, builder.trunc(count, _I32)))


def _count(
    builder: Any, panels: Any, query: Any, target: Any, start: Any, stop: Any, kind: Any
) -> list[Any]:
    """For each query, the differing bits of some steps, summed in lanes of the given kind."""
    sums = [cgutils.alloca_once_value(builder, kind(None)) for _ in range(TILE)]
    with cgutils.for_range(builder, stop, start) as loop:
        offset = builder.mul(loop.index, _I64(LANES))
        theirs = _vector(builder, panels, builder.add(target, offset), _INTEGERS)
        queries = builder.gep(panels, [builder.add(query, offset)])
        for number, total in enumerate(sums):
            differ = builder.xor(theirs, _broadcast(builder, queries, _I64(number)))
            counts = _ones(builder, builder.bitcast(differ, kind))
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
        panels, bounds = _data(context, builder, signature, arguments, 2)
        query, target, ones, slope, base = cgutils.unpack_tuple(builder, arguments[2])
        if "+avx512vpopcntdq" in context.codegen().magic_tuple()[2]:
            distances = _count(builder, panels, query, target, _I64(0), arguments[3], _INTEGERS)
        else:
            distances = _count_by_bytes(builder, panels, query, target, arguments[3])
        their_ones = _vector(builder, bounds, ones, _FLOATS)
        masks = [_I64(0), _I64(0)]
        for number, distance in enumerate(distances):
            factor, term = (
                _broadcast(builder, bounds, builder.add(start, _I64(number)))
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


def _transposed(builder: Any, square: list[Any]) -> list[Any]:
    """Interleaving the two halves of a square, four times over, transposes it."""
    half = LANES // 2
    orders = [
        _INTEGERS([start + lane // 2 + lane % 2 * LANES for lane in range(LANES)])
        for start in (0, half)
    ]
    for _ in range(4):
        square = [
            builder.shuffle_vector(square[row], square[row + half], order)
            for row in range(half)
            for order in orders
        ]
    return square


def _fill_panel(_typing: Any, words: Any, rows: Any, panels: Any, bounds: Any, _place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words, rows, panels, bounds = _data(context, builder, signature, arguments, 4)
        first, last, slot, steps = cgutils.unpack_tuple(builder, arguments[4])
        pieces = builder.bitcast(words, _I32.as_pointer())
        starts = []
        for lane in range(LANES):
            index = _call(builder, "llvm.smin.i64", _I64, builder.add(first, _I64(lane)), last)
            row = builder.sext(builder.load(builder.gep(rows, [index])), _I64)
            starts.append(builder.gep(pieces, [builder.mul(row, steps)]))
        panel = builder.gep(panels, [builder.mul(slot, steps)])
        total = cgutils.alloca_once_value(builder, _INTEGERS(None))
        with cgutils.for_range_slice(builder, _I64(0), steps, _I64(LANES)) as (step, _):
            square = [_masked(builder, start, step, builder.sub(steps, step)) for start in starts]
            for number, piece in enumerate(_transposed(builder, square)):
                index = builder.mul(builder.add(step, _I64(number)), _I64(LANES))
                builder.store(piece, _address(builder, panel, index, _INTEGERS), align=4)
                builder.store(builder.add(builder.load(total), _ones(builder, piece)), total)
        used = _first_lanes(builder, builder.sub(builder.add(last, _I64(1)), first))
        ones = builder.sitofp(builder.load(total), _FLOATS)
        ones = builder.select(used, ones, _FLOATS([float("nan")] * LANES))
        builder.store(ones, _address(builder, bounds, slot, _FLOATS), align=4)
        return context.get_dummy_value()

    return numba.void(words, rows, panels, bounds, numba.types.UniTuple(numba.int64, 4)), generate


fill_panel: Callable[[Any, Any, Any, Any, tuple[int, int, int, int]], None] = intrinsic(_fill_panel)
"""fill_panel(words, rows, panels, bounds, (first, last, slot, steps)), inside a kernel.

Writes the filters of rows[first] on as a panel from panels[slot * steps] on, and their ones from
bounds[slot] on. Lanes past rows[last] get NaN there, and so are near nothing. It may overwrite up
to 16 steps after the panel.
"""


def _divide(_typing: Any, items: Any, spare: Any, _place: Any, _bit: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items, spare = _data(context, builder, signature, arguments, 2)
        start, kept, moved = cgutils.unpack_tuple(builder, arguments[2])
        own = _vector(builder, items, start, _WORDS)
        bit = builder.insert_element(_WORDS(None), arguments[3], _I32(0))
        bit = builder.shuffle_vector(bit, bit, ir.VectorType(_I32, WORD_LANES)(None))
        ones = builder.icmp_unsigned("!=", builder.and_(own, bit), _WORDS(None))
        for pointer, index, lanes in ((items, kept, builder.not_(ones)), (spare, moved, ones)):
            name = f"llvm.experimental.vector.compress.v{WORD_LANES}i64"
            chosen = _call(builder, name, _WORDS, own, lanes, _WORDS(ir.Undefined))
            builder.store(chosen, _address(builder, pointer, index, _WORDS), align=8)
        return builder.ctpop(builder.zext(builder.bitcast(ones, ir.IntType(WORD_LANES)), _I64))

    return numba.int64(items, spare, numba.types.UniTuple(numba.int64, 3), numba.uint64), generate


divide: Callable[[Any, Any, tuple[int, int, int], Any], int] = intrinsic(_divide)
"""divide(items, spare, (start, kept, moved), bit), inside a kernel.

Of the 8 words from items[start], writes those without the bit from items[kept] and those with it
from spare[moved], and counts the latter. It may overwrite 8 words in each place.
"""


def _prefetch(_typing: Any, words: Any, _index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        [data] = _data(context, builder, signature, arguments, 1)
        address = _address(builder, data, arguments[1], ir.IntType(8))
        reading, level_2, not_code = _I32(0), _I32(2), _I32(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, reading, level_2, not_code)
        return context.get_dummy_value()

    return numba.void(words, numba.int64), generate


prefetch: Callable[[Any, Any], None] = intrinsic(_prefetch)
"""prefetch(array, flat index), inside a kernel: start loading that element's cache line."""
