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
    lowering,
    plain_loop,
)
from layerloom.core.engine.cpu.native.pointers import Indices, Place, Reals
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
    source, target, places, factors, reads, writes = (Place.of(call, number) for number in (0, 1, 2, 3, 5, 6))
    vector = call.context.get_value_type(VectorType(call.kinds[0].dtype))

    def entry(table: Place, number: Llvm) -> Llvm:
        return builder.sext(table.ahead(number).load(), INT64)

    starts = [source.ahead(entry(reads, number)).pinned() for number in range(vectors)]
    sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in starts]
    with plain_loop(builder, call.integer(4)) as index:
        place = entry(places, index)
        factor = broadcast(builder, factors.ahead(index).load(), vector.count)
        for start, total in zip(starts, sums, strict=True):
            operand = start.ahead(place).load_vector(vector)
            builder.store(call_vector(builder, "fmuladd", factor, operand, builder.load(total)), total)
    for number, total in enumerate(sums):
        written = target.ahead(entry(writes, number))
        written.store_vector(builder.fadd(builder.load(total), written.load_vector(vector)))
