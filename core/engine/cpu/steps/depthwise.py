"""The passes of a convolution in which each channel has one filter of its own."""

import numpy as np

from layerloom.core.engine.cpu.instructions import GradientOf
from layerloom.core.engine.cpu.kernels.depthwise import depthwise, depthwise_weight_gradient
from layerloom.core.engine.cpu.parameters import Packing
from layerloom.core.engine.cpu.steps.pooling import geometry
from layerloom.core.engine.cpu.tape import Tape, Tensor
from layerloom.core.program.operations.products import Convolve
from layerloom.core.program.values import Weight


class Depthwise:
    def __init__(self, tape: Tape, operation: Convolve) -> None:
        self._tape, self._weight = tape, operation.weight
        self._window, self._space = operation.window, operation.wide.shape[1:]
        channels, taps = operation.x.shape[0], operation.window.taps
        self._pitch = tape.pitch(channels)
        places = np.arange(channels)[:, None] + np.arange(taps) * self._pitch
        tape.parameters.declare(self._weight, lambda: Packing(places.reshape(self._weight.shape), taps * self._pitch))

    def cross(self, source: Tensor, target: Tensor, start: Weight | None, finish: int, *, widen: bool) -> None:
        pixels = self._window.readers(self._space) if widen else self._window.pixels(self._space)
        self._tape.call(
            depthwise,
            x=source.buffer,
            weight=self._weight,
            y=target.buffer,
            start=start or self._tape.reals(np.zeros(self._pitch)),
            finish=finish,
            **geometry(self._tape, source, pixels),
        )

    def add_weight_gradient(self, wide: Tensor, narrow: Tensor) -> None:
        windows = geometry(self._tape, wide, self._window.pixels(self._space))
        self._tape.call(
            depthwise_weight_gradient, x=wide.buffer, dy=narrow.buffer, gradient=GradientOf(self._weight), **windows
        )
