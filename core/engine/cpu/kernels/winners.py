"""A convolution's backward pass from the max pool that follows it.

Only the pixel that won each window has a gradient, and after a ReLU many of those have none. These kernels list the
gradients that are not zero and spend nothing on the rest. Their vectors run along a pixel's patch: `patch` holds
each vector's offset in the image, and `straight` its offset in a filter. `groups` holds the bounds of the tiles, and
`corners` where the patch starts for each pooled pixel and tap of the pool.
"""

from layerloom.core.engine.cpu.kernels.copying import clear
from layerloom.core.engine.cpu.native.kernel import Kernel
from layerloom.core.engine.cpu.native.pointers import Indices, Reals, ahead
from layerloom.core.engine.cpu.native.sparse_tile import sparse_tile
from layerloom.core.engine.cpu.native.vectors import lanes

# The words of `sizes`.
SAMPLES, IMAGE, PIXELS, TAPS, CHANNELS, PITCH, GROUPS = range(7)


@Kernel
def winners_to_filters(
    image: Reals,
    filters: Reals,
    dy: Reals,
    winners: Reals,
    corners: Indices,
    patch: Indices,
    straight: Indices,
    groups: Indices,
    sizes: Indices,
    places: Indices,
    factors: Reals,
) -> None:
    """Writes the filters' gradient. `places` and `factors` are room for one list of `pixels`."""
    pixels, taps, pitch, tiles = sizes[PIXELS], sizes[TAPS], sizes[PITCH], sizes[GROUPS]
    length = groups[tiles] * lanes(dy)
    clear(filters, sizes[CHANNELS] * length)
    for sample in range(sizes[SAMPLES]):
        source = ahead(image, sample * sizes[IMAGE])
        for channel in range(sizes[CHANNELS]):
            count, at = 0, sample * pixels * pitch + channel
            for pixel in range(pixels):
                gradient = dy[at]
                places[count], factors[count] = corners[pixel * taps + int(winners[at])], gradient
                count, at = count + (gradient != 0), at + pitch
            for tile in range(tiles if count else 0):
                first, target = groups[tile], ahead(filters, channel * length)
                reads, writes = ahead(patch, first), ahead(straight, first)
                sparse_tile(source, target, places, factors, count, reads, writes, groups[tile + 1] - first)


@Kernel
def winners_to_image(
    image: Reals,
    filters: Reals,
    dy: Reals,
    winners: Reals,
    corners: Indices,
    patch: Indices,
    straight: Indices,
    groups: Indices,
    sizes: Indices,
    places: Indices,
    factors: Reals,
    ends: Indices,
    add: bool,
) -> None:
    """Gives the image's gradient. There is a list for each corner; `places` and `factors` are room for them all."""
    pixels, taps, channels, tiles = sizes[PIXELS], sizes[TAPS], sizes[CHANNELS], sizes[GROUPS]
    length = groups[tiles] * lanes(dy)
    for sample in range(sizes[SAMPLES]):
        target = ahead(image, sample * sizes[IMAGE])
        if not add:
            clear(target, sizes[IMAGE])
        for corner in range(pixels * taps):
            ends[corner] = corner * channels
        for pixel in range(pixels):
            at, own = (sample * pixels + pixel) * sizes[PITCH], ahead(ends, pixel * taps)
            for channel in range(channels):
                gradient, tap = dy[at + channel], int(winners[at + channel])
                end = own[tap]
                places[end], factors[end], own[tap] = channel * length, gradient, end + (gradient != 0)
        # A tile's share of the filters stays in the first-level cache while it goes over the image.
        for tile in range(tiles):
            first = groups[tile]
            reads, writes, vectors = ahead(straight, first), ahead(patch, first), groups[tile + 1] - first
            for corner in range(pixels * taps):
                begin = corner * channels
                if ends[corner] > begin:
                    listed, count, patched = ahead(places, begin), ends[corner] - begin, ahead(target, corners[corner])
                    sparse_tile(filters, patched, listed, ahead(factors, begin), count, reads, writes, vectors)


@Kernel
def add_picked(source: Reals, target: Reals, pairs: Indices, count: int) -> None:
    for at in range(count):
        target[pairs[2 * at + 1]] += source[pairs[2 * at]]
