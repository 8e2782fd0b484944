"""Copies, and changes of layout. Any rearrangement becomes runs of neighbouring numbers."""

from collections.abc import Sequence

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cpu.instructions import Argument
from layerloom.core.engine.cpu.kernels.copying import copy_runs
from layerloom.core.engine.cpu.layout import Layout
from layerloom.core.engine.cpu.tape import Tape, Tensor, indices
from layerloom.core.program.operations.copies import Copy, View
from layerloom.core.program.values import Value


def record_view(tape: Tape, operation: View) -> None:
    x = tape.tensors[operation.x]
    tape.tensors[operation.y] = Tensor(x.buffer, Layout(operation.arrange(x.layout.offsets), x.layout.size))


def record_copy(tape: Tape, operation: Copy) -> None:
    sources = [tape.tensors[value] for value in operation.inputs]
    # Offsets count from 1 here, so that 0 marks what comes from another input or is padding.
    origins = [
        operation.arrange(*((other.layout.offsets + 1) * (index == number) for index, other in enumerate(sources))) - 1
        for number in range(len(sources))
    ]
    # Keeping the innermost axis keeps the runs long.
    axis = 0 if sources[0].layout.matches(tape.along(operation.x.shape, 0)) or len(operation.y.shape) == 3 else -1
    tape.tensors[operation.y] = rearrange(tape, sources, origins, tape.along(operation.y.shape, axis))


def read(tape: Tape, value: Value, axis: int) -> Tensor:
    """The value, with the given axis innermost."""
    return in_layout(tape, tape.tensors[value], tape.along(value.shape, axis))


def in_layout(tape: Tape, tensor: Tensor, layout: Layout) -> Tensor:
    if tensor.layout.matches(layout):
        return Tensor(tensor.buffer, layout)
    return rearrange(tape, [tensor], [tensor.layout.offsets], layout)


def rearrange(tape: Tape, sources: Sequence[Tensor], origins: Sequence[Array], layout: Layout) -> Tensor:
    """Each origin has the result's shape, and gives offsets into its source, or -1 where that gives nothing."""
    result = tape.new(layout, *sources)
    runs = [find_runs(origin, layout.offsets) for origin in origins]
    gaps = sum(int(each[:, 2].sum()) for each in runs) < layout.size
    for number, source in enumerate(sources):
        call_copy(
            tape, source.buffer, result.buffer, runs[number], (source.layout.size, layout.size), gaps and not number
        )

    @tape.backward(result)
    def _(dy: Buffer) -> None:
        for source, forward in zip(sources, runs, strict=True):
            if source.learns:
                dx, add = tape.gradient_into(source)
                call_copy(tape, dy, dx, forward[:, [1, 0, 2]], (layout.size, source.layout.size), not add, add=True)

    return result


def find_runs(sources: Array, targets: Array) -> Array:
    """Rows of (source, target, length), in the targets' order."""
    by_target = np.full(targets.max() + 1, -1, np.int32)
    by_target[targets] = sources
    targets = np.flatnonzero(by_target >= 0)
    sources = by_target[targets]
    starts = np.flatnonzero((np.diff(sources, prepend=-2) != 1) | (np.diff(targets, prepend=-2) != 1))
    return np.column_stack([sources[starts], targets[starts], np.diff(starts, append=len(targets))])


def call_copy(
    tape: Tape, source: Argument, target: Argument, runs: Array, sizes: tuple[int, int], clear: bool, add: bool = False
) -> None:
    tape.call(
        copy_runs,
        source=source,
        target=target,
        runs=indices(runs),
        run_count=len(runs),
        samples=tape.samples,
        source_size=sizes[0],
        target_size=sizes[1],
        clear_first=clear,
        add=add,
    )
