"""The transforms of Winograd's F(4×4, 3×3), after which a 4×4 block of outputs takes 36 products instead of 144.

    y = Aᵀ [ (G g Gᵀ) ⊙ (Bᵀ d B) ] A

Each transform goes down the columns and then along the rows, a vector of channels at a time. A tile is 36 rows of
`pitch`, and tiles lie `stride` apart. In the tables of pixels, one outside the image is negative.
"""

from typing import TypeAlias

from layerloom.core.engine.cpu.kernels.copying import put
from layerloom.core.engine.cpu.native.kernel import Kernel, inlined
from layerloom.core.engine.cpu.native.pointers import Indices, Reals, ahead
from layerloom.core.engine.cpu.native.tile import ADD
from layerloom.core.engine.cpu.native.vectors import Vector, fma, lanes, load, splat, store

Six: TypeAlias = tuple[Vector, Vector, Vector, Vector, Vector, Vector]


@inlined
def _pixel(image: Reals, pixels: Indices, at: int) -> Vector:
    return load(image, pixels[at]) if pixels[at] >= 0 else splat(image, 0)


@inlined
def _load_six(memory: Reals, at: int, gap: int) -> Six:
    line = ahead(memory, at)
    return (
        load(line, 0),
        load(line, gap),
        load(line, 2 * gap),
        load(line, 3 * gap),
        load(line, 4 * gap),
        load(line, 5 * gap),
    )


@inlined
def _store_six(memory: Reals, at: int, gap: int, six: Six) -> None:
    for number in range(6):
        store(memory, at + number * gap, six[number])


@inlined
def _by_b(d: Six) -> Six:
    even, odd, near, far = fma(d[2], -4, d[4]), fma(d[1], -4, d[3]), d[4] - d[2], d[3] - d[1]
    first, last = fma(d[0], 4, fma(d[2], -5, d[4])), fma(d[1], 4, fma(d[3], -5, d[5]))
    return first, even + odd, even - odd, fma(far, 2, near), fma(far, -2, near), last


@inlined
def _by_a(a: Vector, b: Vector, c: Vector, d: Vector) -> Six:
    even, odd, wide_even, wide_odd = a + c, b + d, fma(c, 4, a), fma(d, 4, b)
    return a, even + odd, even - odd, fma(wide_odd, 2, wide_even), fma(wide_odd, -2, wide_even), d


@inlined
def _by_a_transposed(m: Six) -> tuple[Vector, Vector, Vector, Vector]:
    even, odd, wide_even, wide_odd = m[1] + m[2], m[1] - m[2], m[3] + m[4], m[3] - m[4]
    return m[0] + even + wide_even, fma(wide_odd, 2, odd), fma(wide_even, 4, even), fma(wide_odd, 8, odd) + m[5]


@inlined
def _by_g(a: Vector, b: Vector, c: Vector) -> Six:
    even, wide = (a + c) * (-1 / 6), fma(a, 1 / 24, c * (1 / 6))
    return a * 0.25, fma(b, -1 / 6, even), fma(b, 1 / 6, even), fma(b, 1 / 12, wide), fma(b, -1 / 12, wide), c


@inlined
def _by_g_transposed(u: Six) -> tuple[Vector, Vector, Vector]:
    even, wide = (u[1] + u[2]) * (-1 / 6), u[3] + u[4]
    middle = fma(u[2] - u[1], 1 / 6, (u[3] - u[4]) * (1 / 12))
    return fma(u[0], 0.25, fma(wide, 1 / 24, even)), middle, fma(wide, 1 / 6, even) + u[5]


@Kernel
def patches_to_tiles(image: Reals, tiles: Reals, pixels: Indices, count: int, stride: int, pitch: int) -> None:
    """Each tile has 6×6 `pixels`."""
    for number in range(count):
        for channel in range(0, pitch, lanes(image)):
            x, tile = ahead(image, channel), ahead(tiles, number * stride + channel)
            for column in range(6):
                own = ahead(pixels, 36 * number + column)
                d = (
                    _pixel(x, own, 0),
                    _pixel(x, own, 6),
                    _pixel(x, own, 12),
                    _pixel(x, own, 18),
                    _pixel(x, own, 24),
                    _pixel(x, own, 30),
                )
                _store_six(tile, column * pitch, 6 * pitch, _by_b(d))
            for row in range(6):
                _store_six(tile, 6 * row * pitch, pitch, _by_b(_load_six(tile, 6 * row * pitch, pitch)))


@Kernel
def blocks_to_tiles(image: Reals, tiles: Reals, pixels: Indices, count: int, stride: int, pitch: int) -> None:
    """The transpose of `tiles_to_blocks`, for a weight gradient."""
    for number in range(count):
        for channel in range(0, pitch, lanes(image)):
            x, tile = ahead(image, channel), ahead(tiles, number * stride + channel)
            for column in range(4):
                own = ahead(pixels, 16 * number + column)
                six = _by_a(_pixel(x, own, 0), _pixel(x, own, 4), _pixel(x, own, 8), _pixel(x, own, 12))
                _store_six(tile, column * pitch, 6 * pitch, six)
            for row in range(6):
                line = ahead(tile, 6 * row * pitch)
                _store_six(
                    line,
                    0,
                    pitch,
                    _by_a(load(line, 0), load(line, pitch), load(line, 2 * pitch), load(line, 3 * pitch)),
                )


@Kernel
def tiles_to_blocks(
    image: Reals, tiles: Reals, start: Reals, pixels: Indices, count: int, stride: int, pitch: int, finish: int
) -> None:
    """Each tile has 4×4 `pixels`. The tiles are overwritten."""
    for number in range(count):
        for channel in range(0, pitch, lanes(image)):
            y, tile, bias = ahead(image, channel), ahead(tiles, number * stride + channel), load(start, channel)
            for column in range(6):
                four = _by_a_transposed(_load_six(tile, column * pitch, 6 * pitch))
                for row in range(4):
                    store(tile, (6 * row + column) * pitch, four[row])
            for row in range(4):
                four = _by_a_transposed(_load_six(tile, 6 * row * pitch, pitch))
                for column in range(4):
                    place = pixels[16 * number + 4 * row + column]
                    if place >= 0:
                        put(y, place, four[column] + bias, finish == ADD)


@Kernel
def filters_to_tiles(filters: Reals, tiles: Reals, size: int, flip: bool) -> None:
    """For one panel, in which each tap has `size` numbers. `flip` turns the filters round, for an input gradient."""
    gap = -size if flip else size
    for at in range(0, size, lanes(filters)):
        g, tile = ahead(filters, at + 8 * size * flip), ahead(tiles, at)
        for column in range(3):
            six = _by_g(load(g, column * gap), load(g, (3 + column) * gap), load(g, (6 + column) * gap))
            _store_six(tile, column * size, 6 * size, six)
        for row in range(6):
            line = ahead(tile, 6 * row * size)
            _store_six(line, 0, size, _by_g(load(line, 0), load(line, size), load(line, 2 * size)))


@Kernel
def add_tiles_to_filters(filters: Reals, tiles: Reals, size: int) -> None:
    """The transpose of `filters_to_tiles`. The tiles are overwritten."""
    for at in range(0, size, lanes(filters)):
        tile = ahead(tiles, at)
        for column in range(6):
            three = _by_g_transposed(_load_six(tile, column * size, 6 * size))
            for row in range(3):
                store(tile, (6 * row + column) * size, three[row])
        for row in range(3):
            three = _by_g_transposed(_load_six(tile, 6 * row * size, size))
            for column in range(3):
                put(filters, at + (3 * row + column) * size, three[column], True)
