"""Moving numbers about."""

from layerloom.core.engine.cpu.native.kernel import Kernel, inlined
from layerloom.core.engine.cpu.native.pointers import Indices, Reals, ahead
from layerloom.core.engine.cpu.native.vectors import Vector, lanes, load, store


@inlined
def clear(memory: Reals, size: int) -> None:
    for at in range(0, size, lanes(memory)):
        store(memory, at, 0)


@inlined
def put(memory: Reals, at: int, vector: Vector, add: bool) -> None:
    """A value that feeds several layers gets a gradient from each: the first is written, the others are added."""
    store(memory, at, vector + load(memory, at) if add else vector)


@Kernel
def copy_runs(
    source: Reals,
    target: Reals,
    runs: Indices,
    run_count: int,
    samples: int,
    source_size: int,
    target_size: int,
    clear_first: bool,
    add: bool,
) -> None:
    """Each run is (source offset, target offset, length), within a sample."""
    for sample in range(samples):
        if clear_first:
            clear(ahead(target, sample * target_size), target_size)
        for run in range(run_count):
            read = ahead(source, sample * source_size + runs[3 * run])
            write = ahead(target, sample * target_size + runs[3 * run + 1])
            at, length = 0, runs[3 * run + 2]
            while at + lanes(source) <= length:
                put(write, at, load(read, at), add)
                at += lanes(source)
            while at < length:
                write[at] = read[at] + write[at] if add else read[at]
                at += 1


@Kernel
def pick(source: Reals, target: Reals, places: Indices, count: int) -> None:
    for at in range(count):
        target[at] = source[places[at]]
