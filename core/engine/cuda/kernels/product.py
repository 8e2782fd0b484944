"""One tiled product for dense layers, convolutions and attention, with all their gradients.

A number's place is the sum of its row's offset and its term's, so a convolution needs no im2col. Their fences add up
too, and the sum has every bit of `guard` only where the place lies inside the picture.
"""

from layerloom.core.engine.cuda.kernel import (
    A_LOADS,
    A_TILE,
    ALIGNMENT,
    B_LOADS,
    B_TILE,
    COLUMNS,
    DEPTH,
    HIGH,
    ROWS,
    SKEW,
    SUMS,
    THREADS,
    WIDE,
    Indices,
    Kernel,
    Longs,
    Reals,
    address_of,
    cuda,
    helper,
    real,
    short,
)
from layerloom.core.engine.cuda.kernels.common import bend, block_share, put, split, thread_share


@helper
def _slot(number: int, lines: int, along_terms: bool) -> tuple[int, int]:
    """The line and the term of a tile that a thread loads. Neighbouring threads read neighbouring memory."""
    slot = cuda.threadIdx.x + number * THREADS
    return (short(slot // DEPTH), short(slot % DEPTH)) if along_terms else (short(slot % lines), short(slot // lines))


@helper
def _last_or(number: int, count: int) -> int:
    return min(short(number), short(count - 1))


@helper
def _row_of(number: int) -> int:
    """A thread's rows come in runs of up to four, which it reads from shared memory at once."""
    run = min(HIGH, 4)
    row: int = (number // run * (ROWS // HIGH) + cuda.threadIdx.x % (ROWS // HIGH)) * run + number % run
    return row


@Kernel
def multiply(
    a: Reals,
    b: Reals,
    c: Reals,
    bias: Reals,
    row_in_a: Indices,
    row_in_c: Indices,
    row_fences: Longs,
    term_in_a: Indices,
    term_in_b: Indices,
    term_fences: Longs,
    column_in_b: Indices,
    column_in_c: Indices,
    guard: int,
    rows: int,
    columns: int,
    terms: int,
    groups: int,
    a_group: int,
    b_group: int,
    c_group: int,
    splits: int,
    split_terms: int,
    c_split: int,
    a_along_terms: bool,
    b_along_terms: bool,
    row_of_ones: int,
    has_bias: bool,
    add: bool,
    slope: float,
    low: float,
    high: float,
) -> None:
    """c = bend(a · b + bias). Each split of the terms has a c of its own. A row of ones gives a bias's gradient."""
    a_tile = address_of(cuda.shared.array(A_TILE, real, alignment=ALIGNMENT))
    b_tile = address_of(cuda.shared.array(B_TILE, real, alignment=ALIGNMENT))
    sums = cuda.local.array(SUMS, real)
    left = cuda.local.array(HIGH, real)
    right = cuda.local.array(WIDE, real)
    a_next = cuda.local.array(A_LOADS, real)
    b_next = cuda.local.array(B_LOADS, real)
    own_columns = cuda.threadIdx.x // (ROWS // HIGH) * WIDE
    row_tiles, column_tiles = split(rows + ROWS - 1, ROWS)[0], split(columns + COLUMNS - 1, COLUMNS)[0]
    for task in block_share(row_tiles * column_tiles * groups * splits):
        rest, row_tile = split(task, row_tiles)
        copy, column_tile = split(rest, column_tiles)
        part, group = split(copy, groups)
        top, side = row_tile * ROWS, column_tile * COLUMNS
        begin, end = part * split_terms, min(part * split_terms + split_terms, terms)
        for at in range(SUMS):
            sums[at] = real(0)
        # Each round loads the next terms into registers, and multiplies the last ones while those arrive.
        first = begin
        while first < end + DEPTH:
            if first < end:
                # Tables are read even beyond the end, so that no branch makes one load wait for another.
                for number in range(A_LOADS):
                    line, step = _slot(number, ROWS, a_along_terms)
                    row, term = _last_or(top + line, rows), _last_or(first + step, end)
                    place = short(group * a_group + row_in_a[row] + term_in_a[term])
                    is_due, is_one = short(first + step) < short(end), row == short(row_of_ones)
                    is_inside = (row_fences[row] + term_fences[term]) & guard == guard
                    a_next[number] = real(1) if is_due & is_one else real(0)
                    if is_due & is_inside & (not is_one):
                        a_next[number] = a[place]
                for number in range(B_LOADS):
                    line, step = _slot(number, COLUMNS, b_along_terms)
                    column, term = _last_or(side + line, columns), _last_or(first + step, end)
                    place = short(group * b_group + column_in_b[column] + term_in_b[term])
                    b_next[number] = b[place] if short(first + step) < short(end) else real(0)
            if first > begin:
                for step in range(DEPTH):
                    for i in range(HIGH):
                        left[i] = a_tile[step * (ROWS + SKEW) + _row_of(i)]
                    for j in range(WIDE):
                        right[j] = b_tile[step * (COLUMNS + SKEW) + own_columns + j]
                    for j in range(WIDE):
                        for i in range(HIGH):
                            sums[j * HIGH + i] += left[i] * right[j]
            cuda.syncthreads()
            for number in range(A_LOADS):
                line, step = _slot(number, ROWS, a_along_terms)
                a_tile[short(step * (ROWS + SKEW) + line)] = a_next[number]
            for number in range(B_LOADS):
                line, step = _slot(number, COLUMNS, b_along_terms)
                b_tile[short(step * (COLUMNS + SKEW) + line)] = b_next[number]
            cuda.syncthreads()
            first += DEPTH
        for j in range(WIDE):
            column = side + own_columns + j
            if column < columns:
                start = part * c_split + group * c_group + column_in_c[column]
                shift = bias[group * columns + column] if has_bias else real(0)
                for i in range(HIGH):
                    if top + _row_of(i) < rows:
                        result = bend(sums[j * HIGH + i] + shift, slope, low, high)
                        put(c, start + row_in_c[top + _row_of(i)], result, add)


@Kernel
def finish_product(
    parts: Reals,
    c: Reals,
    bias: Reals,
    size: int,
    splits: int,
    channels: int,
    plane: int,
    has_bias: bool,
    add: bool,
    slope: float,
    low: float,
    high: float,
) -> None:
    for at in thread_share(size):
        total = bias[split(split(at, plane)[0], channels)[1]] if has_bias else real(0)
        for part in range(splits):
            total += parts[part * size + at]
        put(c, at, bend(total, slope, low, high), add)
