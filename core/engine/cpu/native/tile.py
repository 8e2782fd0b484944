"""The micro-kernel: a few rows by a few vectors of a product, with every sum in a register."""

from numba import types
from numba.core import cgutils

from layerloom.core.engine.cpu.native.lowering import (
    INT64,
    Call,
    Llvm,
    broadcast,
    call_vector,
    compiled_only,
    lowering,
)
from layerloom.core.engine.cpu.native.pointers import Indices, Place, Reals
from layerloom.core.engine.cpu.native.vectors import VectorType
from layerloom.core.engine.cpu.target import TILES

# What happens to the finished sums.
STORE, RECTIFY, ADD = range(3)


def tile(
    a: Reals,
    b: Reals,
    out: Reals,
    start: Reals,
    rows: Indices,
    steps: Indices,
    row_count: int,
    step_count: int,
    vectors: int,
    finish: int,
) -> int:
    """out[row.out + n] = start[n] + Σ a[row.a + step.a] · b[step.b + n], for the first few rows. Returns how many.

    `rows` holds pairs (a, out) and `steps` pairs (a, b). n covers `vectors` vectors.
    """
    compiled_only()


@lowering(tile, lambda a, b, out, start, rows, steps, row_count, step_count, vectors, finish: types.int64)
def _(call: Call) -> Llvm:
    builder = call.builder
    row_count, vectors = call.integer(6), call.integer(8)
    taken = cgutils.alloca_once_value(builder, row_count)
    for width, (tall, short) in TILES.items():
        with builder.if_then(builder.icmp_signed("==", vectors, INT64(width))):
            # Two short tiles waste less than a tall one and a nearly empty one.
            few = builder.icmp_signed("<=", row_count, INT64(short))
            over = builder.icmp_signed(">", row_count, INT64(tall))
            pair = builder.and_(over, builder.icmp_signed("<=", row_count, INT64(2 * short)))
            with builder.if_else(builder.or_(few, pair)) as branches:
                for branch, height in zip(branches, (short, tall), strict=True):
                    with branch:
                        builder.store(_fixed_tile(call, height, width), taken)
    return builder.load(taken)


def _fixed_tile(call: Call, height: int, width: int) -> Llvm:
    builder = call.builder
    a, b, out, start, rows, steps = (Place.of(call, number) for number in range(6))
    vector = call.context.get_value_type(VectorType(call.kinds[0].dtype))
    live = builder.select(builder.icmp_signed("<", call.integer(6), INT64(height)), call.integer(6), INT64(height))

    def entry(table: Place, number: Llvm, half: int) -> Llvm:
        at = builder.add(builder.shl(number, INT64(1)), INT64(half))
        return builder.sext(table.ahead(at).load(), INT64)

    def places(line: Place) -> list[Place]:
        return [line.ahead(column * vector.count) for column in range(width)]

    # Rows past the end repeat the first one, and are never stored.
    is_live = [builder.icmp_signed("<", INT64(row), live) for row in range(height)]
    numbers = [builder.select(is_live[row], INT64(row), INT64(0)) for row in range(height)]
    lines = [a.ahead(entry(rows, number, 0)).pinned() for number in numbers]
    first = [place.load_vector(vector) for place in places(start)]
    sums = [[cgutils.alloca_once_value(builder, value) for value in first] for _ in lines]

    with cgutils.for_range(builder, call.integer(7)) as loop:
        step = entry(steps, loop.index, 0)
        right = [place.load_vector(vector) for place in places(b.ahead(entry(steps, loop.index, 1)))]
        for line, line_sums in zip(lines, sums, strict=True):
            left = broadcast(builder, line.ahead(step).load(), vector.count)
            for operand, total in zip(right, line_sums, strict=True):
                builder.store(call_vector(builder, "fmuladd", left, operand, builder.load(total)), total)

    for finish in (STORE, RECTIFY, ADD):
        with builder.if_then(builder.icmp_signed("==", call.integer(9), INT64(finish))):
            for row, line_sums in enumerate(sums):
                with builder.if_then(is_live[row], likely=True):
                    for place, total in zip(places(out.ahead(entry(rows, INT64(row), 1))), line_sums, strict=True):
                        place.store_vector(_finished(builder, builder.load(total), place, finish))
    return live


def _finished(builder: Llvm, total: Llvm, place: Place, finish: int) -> Llvm:
    if finish == ADD:
        return builder.fadd(total, place.load_vector(total.type))
    if finish == RECTIFY:
        zero = total.type(None)
        return builder.select(builder.fcmp_ordered("<", total, zero), zero, total)
    return total
