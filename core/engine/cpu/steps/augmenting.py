"""Augmentation, as the samples enter a training plan."""

import math

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cpu.instructions import Argument, PerSample
from layerloom.core.engine.cpu.kernels.augmenting import add_noise, change_light, move_pixels, move_upright
from layerloom.core.engine.cpu.tape import Tape, Tensor
from layerloom.core.engine.draws import Draws
from layerloom.core.engine.feed import Numbers
from layerloom.core.program.augmentation import DRAW_WORDS, NOISE_STREAM, is_picture
from layerloom.core.program.random_stream import place_keys

_WIDEST_UPRIGHT = 1 << 24  # that kernel keeps a column's number in a float32


class Augmenter:
    """For one array of a feed. Call `draw` before each call of the plan."""

    def __init__(self, numbers: Numbers, steps: int, batch: int) -> None:
        self._augmentation, self._shape = numbers.augmentation, numbers.array.shape[1:]
        self._draws = np.zeros((steps, batch, DRAW_WORDS))

    def draw(self, draws: Draws, samples: int) -> None:
        self._draws[: len(draws.steps), :samples] = draws.of(self._augmentation, samples, self._shape)

    def record(self, tape: Tape, x: Tensor, black: Array) -> Tensor:
        augmentation, size = self._augmentation, x.layout.size
        common: dict[str, Argument] = {"draws": PerSample(self._draws), "samples": tape.samples, "size": size}
        if is_picture(self._shape):
            channels, height, width = self._shape
            if augmentation.moves_pixels:
                raw, x = x, tape.new(x.layout)
                sides: dict[str, Argument] = {"channels": channels, "height": height, "width": width}
                if augmentation.rotation or width > _WIDEST_UPRIGHT:
                    tape.call(move_pixels, x=raw.buffer, y=x.buffer, **sides, **common)
                else:
                    tape.call(move_upright, x=raw.buffer, y=x.buffer, room=Buffer(3 * width + 1), **sides, **common)
            if augmentation.changes_light:
                tape.call(change_light, x=x.buffer, black=black, channels=channels, plane=height * width, **common)
        if augmentation.noise:
            keys, real = place_keys(NOISE_STREAM, size).view(np.int32), tape.reals(np.ones(math.prod(self._shape)))
            tape.call(add_noise, x=x.buffer, place_keys=keys, real=real, **common)
        return x
