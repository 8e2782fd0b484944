"""The micro-kernel for a sparse row: a few vectors of sums, in registers, over a list that is made at run time."""

from numba import types
from numba.core import cgutils

from layerloom.core.engine.cpu.native.lowering import (
    INT64,
    Call,
    Llvm,
    broadcast,
    call_vector,
    compiled_only,
    load_vector,
    lowering,
    pinned,
    plain_loop,
    store_vector,
)
from layerloom.core.engine.cpu.native.pointers import Indices, Reals
from layerloom.core.engine.cpu.native.vectors import VectorType

# Each vector takes a general register for its offset, and x86 has few.
MOST_VECTORS = 9


def sparse_tile(
    source: Reals,
    target: Reals,
    places: Indices,
    factors: Reals,
    count: int,
    reads: Indices,
    writes: Indices,
    vectors: int,
) -> None:
    """target[writes[v] + lane] += Σ over the list of  factors[e] · source[places[e] + reads[v] + lane]."""
    compiled_only()


@lowering(sparse_tile, lambda source, target, places, factors, count, reads, writes, vectors: types.void)
def _(call: Call) -> None:
    builder = call.builder
    done = builder.append_basic_block()
    choice = builder.switch(call.integer(7), done)
    for vectors in range(1, MOST_VECTORS + 1):
        block = builder.append_basic_block()
        choice.add_case(INT64(vectors), block)
        builder.position_at_end(block)
        _fixed_tile(call, vectors)
        builder.branch(done)
    builder.position_at_end(done)


def _fixed_tile(call: Call, vectors: int) -> None:
    builder = call.builder
    source, target, places, factors, _, reads, writes = call.values[:7]
    vector = call.context.get_value_type(VectorType(call.kinds[0].dtype))

    def entry(table: Llvm, number: Llvm) -> Llvm:
        return builder.sext(builder.load(builder.gep(table, [number])), INT64)

    starts = [pinned(builder, builder.gep(source, [entry(reads, INT64(number))])) for number in range(vectors)]
    sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in starts]
    with plain_loop(builder, call.integer(4)) as index:
        place = entry(places, index)
        factor = broadcast(builder, builder.load(builder.gep(factors, [index])), vector.count)
        for start, total in zip(starts, sums, strict=True):
            operand = load_vector(builder, builder.gep(start, [place]), vector)
            builder.store(call_vector(builder, "fmuladd", factor, operand, builder.load(total)), total)
    for number, total in enumerate(sums):
        address = builder.gep(target, [entry(writes, INT64(number))])
        store_vector(builder, address, builder.fadd(builder.load(total), load_vector(builder, address, vector)))
