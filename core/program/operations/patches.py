"""The pixels under a sliding window, for the twins."""

import math

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.program.window import Window


def gather_patches(x: Array, window: Window, padding: float = 0.0) -> Array:
    """A batch as [sample, channel, output pixel, tap]."""
    flat = x.reshape(*x.shape[:2], -1)
    with_padding = np.pad(flat, [(0, 0), (0, 0), (0, 1)], constant_values=padding)
    return with_padding[:, :, window.pixels(x.shape[2:])]


def scatter_patches(patches: Array, window: Window, shape: Shape) -> Array:
    """The reverse of `gather_patches`: adds each tap to the pixel under it, in a batch of the given shape."""
    with_padding = np.zeros((*shape[:2], math.prod(shape[2:]) + 1), patches.dtype)
    for tap, pixels in enumerate(window.pixels(shape[2:]).T):
        with_padding[:, :, pixels] += patches[..., tap]
    return with_padding[:, :, :-1].reshape(shape)
