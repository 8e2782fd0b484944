"""A real border of zeros, for the passes in which every pixel must have all its taps."""

from dataclasses import dataclass
from functools import cached_property

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cpu.layout import Layout
from layerloom.core.engine.cpu.steps.copies import call_copy, find_runs
from layerloom.core.engine.cpu.tape import Tape, Tensor
from layerloom.core.program.window import Window


@dataclass(frozen=True, eq=False)
class Border:
    tape: Tape
    inner: Layout
    window: Window

    @property
    def needed(self) -> bool:
        return any(self.window.before + self.window.after)

    @cached_property
    def layout(self) -> Layout:
        if not self.needed:
            return self.inner
        shape = (self.inner.shape[0], *self.window.padded(self.inner.shape[1:]))
        along = self.inner.matches(self.tape.along(self.inner.shape, 0))
        return self.tape.along(shape, 0) if along else self.tape.plain(shape)

    @cached_property
    def pixels(self) -> Array:
        """As `Window.pixels`, in the image with its border."""
        window, none = self.window, (0,) * len(self.window.size)
        return Window(window.size, window.stride, none, none, window.dilation).pixels(self.layout.shape[1:])

    def put_on(self, x: Buffer) -> Tensor:
        if not self.needed:
            return Tensor(x, self.inner)
        bordered = self.tape.new(self.layout)
        call_copy(self.tape, x, bordered.buffer, self._runs, (self.inner.size, self.layout.size), clear=True)
        return bordered

    def take_off(self, bordered: Buffer, x: Buffer, add: bool) -> None:
        gaps = self.inner.offsets.size < self.inner.size
        sizes = self.layout.size, self.inner.size
        call_copy(self.tape, bordered, x, self._runs[:, [1, 0, 2]], sizes, gaps and not add, add)

    @cached_property
    def _runs(self) -> Array:
        space = self.inner.shape[1:]
        inside = [slice(before, before + length) for before, length in zip(self.window.before, space, strict=True)]
        return find_runs(self.inner.offsets, self.layout.offsets[:, *inside])
