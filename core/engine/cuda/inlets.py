"""Where samples and their targets enter a plan. They must have passed `check_feed`."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cuda.kernels.feeding import (
    SOURCE_TYPES,
    add_noise,
    change_light,
    gather_numbers,
    move_pixels,
    spread_labels,
)
from layerloom.core.engine.cuda.memory import Memory, Store
from layerloom.core.engine.cuda.tape import Argument, Tape
from layerloom.core.engine.door import checked_boxes
from layerloom.core.engine.draws import Draws
from layerloom.core.engine.feed import Boxes, Labels, Numbers, Target
from layerloom.core.program.augmentation import DRAW_WORDS, NOISE_STREAM, Augmentation, is_picture
from layerloom.core.program.boxes.moving import moved_boxes
from layerloom.core.program.boxes.objective import BoxObjective
from layerloom.core.program.objective import Objective
from layerloom.core.program.random_stream import place_keys, scramble
from layerloom.core.program.values import Value

_BYTES_AT_A_TIME = 1 << 26


class Inlet:
    """`staged` holds the stores that are filled for each call, with how many numbers each needs for a sample."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.staged: dict[Store, int] = {}

    def stage(self, data: Target, rows: Array, draws: Draws | None) -> None:
        raise NotImplementedError


class NumberInlet(Inlet):
    def __init__(self, memory: Memory, value: Value, numbers: Target, augmented: bool) -> None:
        super().__init__(memory)
        assert isinstance(numbers, Numbers)
        self._size = value.size
        self._shape, self._augmentation = numbers.array.shape[1:], numbers.augmentation if augmented else Augmentation()
        self._source, self._rows, self._draws = (
            Store(0, source_type(numbers, memory)),
            Store(0, np.int64),
            Store(0, np.float64),
        )
        self._scale, self._offset = Store(value.size, memory.dtype), Store(value.size, memory.dtype)
        self.staged = {self._source: value.size, self._rows: 1} | (
            {self._draws: DRAW_WORDS} if self._augmentation else {}
        )
        self.whole_bytes = numbers.array.size * np.dtype(self._source.dtype).itemsize
        self._bound: Target | None = None

    def keep_resident(self, numbers: Numbers) -> None:
        """Copies all the samples to the device, so that a call sends only its rows."""
        del self.staged[self._source]
        self._source.size, length = numbers.array.size, max(1, _BYTES_AT_A_TIME // (8 * self._size))
        for first in range(0, len(numbers.array), length):
            self.memory.write(self._source, numbers.array[first : first + length], first * self._size)

    def stage(self, data: Target, rows: Array, draws: Draws | None) -> None:
        assert isinstance(data, Numbers)
        if data is not self._bound:
            self.memory.write(self._scale, np.broadcast_to(data.scale, data.array.shape[1:]))
            self.memory.write(self._offset, np.broadcast_to(data.offset, data.array.shape[1:]))
            self._bound = data
        if self._source in self.staged:
            self.memory.write(self._source, data.array[rows])
        self.memory.write(self._rows, np.arange(rows.size) if self._source in self.staged else rows)
        if draws and self._augmentation:
            self.memory.write(self._draws, draws.of(self._augmentation, rows.shape[1], self._shape))

    def record(self, tape: Tape) -> Buffer:
        x, augmentation, size = tape.new(self._size), self._augmentation, self._size
        step: dict[str, Argument] = {"clock": tape.clock, "samples": tape.samples}
        source = dict.fromkeys(("as_bytes", "as_shorts", "as_singles", "as_doubles"), self._source)
        kind, scaling = SOURCE_TYPES.index(np.dtype(self._source.dtype)), {"scale": self._scale, "offset": self._offset}
        tape.by_threads(
            gather_numbers, x.size, rows=self._rows, out=x, size=size, source_type=kind, **source, **scaling, **step
        )
        step["draws"] = self._draws
        if is_picture(self._shape):
            channels, height, width = self._shape
            if augmentation.moves_pixels:
                raw, x = x, tape.new(size)
                tape.by_threads(move_pixels, x.size, x=raw, y=x, channels=channels, height=height, width=width, **step)
            if augmentation.changes_light:
                sizes = {"channels": channels, "plane": height * width}
                tape.by_blocks(change_light, tape.samples * channels, x=x, black=self._offset, **sizes, **step)
        if augmentation.noise:
            tape.by_threads(add_noise, x.size, x=x, place_keys=place_keys(NOISE_STREAM, size), size=size, **step)
        return x


class LabelInlet(Inlet):
    def __init__(self, memory: Memory, objective: Objective) -> None:
        super().__init__(memory)
        self._objective, self._labels = objective, Store(0, np.int32)
        self.by_class = Store(objective.scores.size, memory.dtype)
        self.staged = {self._labels: 1}
        self._bound: Target | None = None

    def stage(self, data: Target, rows: Array, draws: Draws | None) -> None:
        assert isinstance(data, Labels)
        if data is not self._bound:
            weights = 1 if data.class_weights is None else data.class_weights
            self.memory.write(self.by_class, np.broadcast_to(weights, self.by_class.size))
            self._bound = data
        self.memory.write(self._labels, data.array[rows])

    def record(self, tape: Tape) -> Buffer:
        objective, targets = self._objective, tape.new(self.by_class.size)
        levels = {"samples": tape.samples, "size": self.by_class.size, "low": objective.low, "high": objective.high}
        tape.by_threads(spread_labels, targets.size, labels=self._labels, clock=tape.clock, out=targets, **levels)
        return targets


class BoxInlet(Inlet):
    """Targets are assigned on the host. That never reads the network's output, so a whole call's go at once."""

    def __init__(self, memory: Memory, objective: BoxObjective) -> None:
        super().__init__(memory)
        self._objective, self.assigned = objective, Store(0, memory.dtype)
        self.staged = {self.assigned: 2 * objective.scores.size}

    def stage(self, data: Target, rows: Array, draws: Draws | None) -> None:
        assert isinstance(data, Boxes)
        objective, samples = self._objective, rows.shape[1]
        boxes, keys = checked_boxes(data.array[rows.ravel()], objective.classes), None
        if draws:
            keys = scramble(draws.keys[:, None] + np.arange(samples, dtype=np.uint32)).ravel()
            if data.augmentation.moves_pixels:
                moves = draws.of(data.augmentation, samples, (1, *objective.picture)).reshape(rows.size, -1)
                boxes = moved_boxes(boxes, moves, objective.picture)
        self.memory.write(self.assigned, np.stack(objective.assign(boxes, keys), 1))


def source_type(data: Target, memory: Memory) -> np.dtype[np.generic]:
    """The type in which its numbers go to the device."""
    return data.array.dtype if data.array.dtype in SOURCE_TYPES else memory.dtype
