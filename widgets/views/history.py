"""The figures of a run, boiled down to what a plot can show."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.training.figures import Progress

MOST_POINTS = 128


class Series:
    """Any number of points as at most MOST_POINTS means of equally many, so that drawing never gets slower."""

    def __init__(self) -> None:
        self.count = 0
        self._width = 1
        self._sums = np.zeros((3, MOST_POINTS))  # of x, of y and of ones

    def extend(self, x: Array, y: Array) -> None:
        while self.count + len(x) > self._width * MOST_POINTS:
            pairs = self._sums[:, 0::2] + self._sums[:, 1::2]
            self._sums = np.concatenate([pairs, np.zeros_like(pairs)], axis=1)
            self._width *= 2
        places = (self.count + np.arange(len(x))) // self._width
        finite = np.isfinite(y)
        for sums, numbers in zip(self._sums, (x[finite], y[finite], None), strict=True):
            sums += np.bincount(places[finite], numbers, MOST_POINTS)
        self.count += len(x)

    def points(self) -> tuple[Array, Array]:
        """Values that are not finite are left out."""
        x, y, counts = self._sums[:, self._sums[2] > 0]
        if len(counts) > 1 and counts[-1] < self._width:
            # A mean of only a few would make the curve's end flicker, so they join the point before.
            x, y, counts = (np.append(sums[:-2], sums[-2:].sum()) for sums in (x, y, counts))
        return x / counts, y / counts


class Measure:
    """Loss or accuracy: in training for each step, and in validation for each epoch."""

    def __init__(self) -> None:
        self.training = Series()
        self.validation = Series()
        self.last_validation: float | None = None

    def add(self, epochs: Array, training: Array | None, validation: float | None, reached: float) -> None:
        if training is not None:
            self.training.extend(epochs, training)
        if validation is not None:
            self.validation.extend(np.array([reached]), np.array([validation]))
            self.last_validation = validation


class History:
    """Curves over epochs. A run that continues from another's weights carries on its curves."""

    def __init__(self) -> None:
        self.loss = Measure()
        self.accuracy = Measure()
        self.reached = 0.0
        self.planned = 0.0
        self.was_taken_back = False  # the weights are not those at the curves' end, so no run can carry them on
        self._start = 0.0

    def begin_run(self, epochs: int) -> None:
        self._start = self.reached
        self.planned = self._start + epochs

    def add(self, progress: Progress, steps_per_epoch: int) -> None:
        steps = progress.first_step + np.arange(len(progress.losses) + 1)
        epochs = self._start + steps / steps_per_epoch
        self.reached = float(epochs[-1])
        ended = progress.epoch
        self.loss.add(epochs[1:], progress.losses, ended.validation_loss if ended else None, self.reached)
        self.accuracy.add(epochs[1:], progress.accuracies, ended.validation_accuracy if ended else None, self.reached)
