"""Gathers a batch from the data set, converting and scaling it on the way."""

import numpy as np

from layerloom.core.engine.cpu.native.kernel import Kernel, inlined
from layerloom.core.engine.cpu.native.pointers import Doubles, Longs, Reals, ahead, numbers_of

# A source's second word is the place here of its array's type.
SOURCE_TYPES = tuple(np.dtype(kind) for kind in (np.uint8, np.uint16, np.float32, np.float64, np.int32))


@inlined
def _convert(raw: Reals, first: int, out: Reals, scale: Reals, offset: Reals, count: int) -> None:
    for at in range(count):
        out[at] = raw[first + at] * scale[at] + offset[at]


@Kernel
def gather_numbers(
    source: Longs, rows: Longs, out: Reals, scale: Reals, offset: Reals, samples: int, count: int, size: int
) -> None:
    for sample in range(samples):
        first, line = rows[sample] * count, ahead(out, sample * size)
        if source[1] == 0:
            _convert(numbers_of(source, np.uint8), first, line, scale, offset, count)
        elif source[1] == 1:
            _convert(numbers_of(source, np.uint16), first, line, scale, offset, count)
        elif source[1] == 2:
            _convert(numbers_of(source, np.float32), first, line, scale, offset, count)
        else:
            _convert(numbers_of(source, np.float64), first, line, scale, offset, count)
        for at in range(count, size):
            line[at] = 0


@Kernel
def gather_labels(source: Longs, rows: Longs, out: Reals, levels: Doubles, samples: int, count: int, size: int) -> None:
    """Spreads each label into a target: levels[1] at the label's place, levels[0] elsewhere."""
    labels = numbers_of(source, np.int32)
    for sample in range(samples):
        label = labels[rows[sample]]
        for at in range(count):
            out[sample * size + at] = levels[1 if at == label else 0]
