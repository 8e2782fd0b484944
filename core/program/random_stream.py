"""Random numbers as a pure function of seed, step, stream, sample and place.

Nothing is carried from draw to draw, so threads, devices and a resumed run all see the same numbers.
"""

import numpy as np

from layerloom.core.arrays import Array

# Two rounds of xor-shift and multiply spread every input bit over the whole word.
FIRST_FACTOR = 0x7FEB352D
SECOND_FACTOR = 0x846CA68B
FRACTION_BITS = 24


def scramble(words: Array) -> Array:
    words = (words ^ (words >> 16)) * np.uint32(FIRST_FACTOR)
    words = (words ^ (words >> 15)) * np.uint32(SECOND_FACTOR)
    result: Array = words ^ (words >> 16)
    return result


def step_keys(seed: int, steps: Array) -> Array:
    return scramble(scramble(np.array([seed + 1], np.uint32)) + steps.astype(np.uint32))


def place_keys(stream: int, size: int) -> Array:
    return scramble(scramble(np.array([stream + 1], np.uint32)) + np.arange(size, dtype=np.uint32))


def sample_keys(seed: int, step: int, samples: int) -> Array:
    return scramble(step_keys(seed, np.array([step])) + np.arange(samples, dtype=np.uint32))


def uniform_numbers(seed: int, step: int, stream: int, samples: int, size: int) -> Array:
    """Numbers in [0, 1), as [position in the batch, place in the sample]."""
    words = scramble(sample_keys(seed, step, samples)[:, None] ^ place_keys(stream, size))
    return np.asarray((words >> (32 - FRACTION_BITS)) / 2**FRACTION_BITS, np.float32)
