"""The figures of a run, boiled down to what a plot can show."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.runs.reading import Run
from layerloom.core.training.figures import EpochFigures, Progress
from layerloom.core.training.steering import describe_steering

MOST_POINTS = 256
_SCORE_TITLES = {"mAP@0.5": "mAP@0.5", "recall@0.5": "Recall@0.5"}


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

    def cut(self, count: int) -> None:
        """Forgets all but the first so many points, and any mean that has a later one in it."""
        if count < self.count:
            self._sums[:, count // self._width :] = 0
            self.count = count

    def points(self) -> tuple[Array, Array]:
        """Values that are not finite are left out."""
        x, y, counts = self._sums[:, self._sums[2] > 0]
        if len(counts) > 1 and counts[-1] < self._width:
            # A mean of only a few would make the curve's end flicker, so they join the point before.
            x, y, counts = (np.append(sums[:-2], sums[-2:].sum()) for sums in (x, y, counts))
        return x / counts, y / counts


def smoothed(values: Array, weight: float) -> Array:
    """Each value's mean with those before it, each of which counts `weight` times as much as the next."""
    if not (weight and len(values)):
        return values
    shares = weight ** np.arange(len(values))
    return np.asarray(np.convolve(values, shares)[: len(values)] / np.cumsum(shares))


class Measure:
    """In `training` for each step, and in `by_epoch` and `validation` for each epoch."""

    def __init__(self) -> None:
        self.training, self.by_epoch, self.validation = Series(), Series(), Series()
        self.last_validation: float | None = None

    @property
    def is_known(self) -> bool:
        return bool(self.training.count or self.validation.count)

    def add_epochs(self, ends: Array, training: Sequence[float | None], validation: Sequence[float | None]) -> None:
        for series, values in ((self.by_epoch, training), (self.validation, validation)):
            if values[-1] is not None:
                series.extend(ends, np.array(values, float))
        self.last_validation = validation[-1]


class History:
    """Curves over epochs. A run that continues from another's weights carries on its curves, from `start`.

    `may_go_on` says that the document's weights are those at the curves' end. A detector's score takes the place of
    `accuracy`, and `score_title` names it.
    """

    def __init__(self) -> None:
        self.loss, self.accuracy, self.rate, self.speed = Measure(), Measure(), Measure(), Measure()
        self.start = self.reached = self.planned = 0.0
        self.steps_per_epoch = 1
        self.marks: list[tuple[float, str]] = []
        self.may_go_on = False
        self.score_title = "Accuracy"
        self._steps_before = self._epochs_before = self._marks_before = 0

    @classmethod
    def of_run(cls, run: Run, steps: int | None = None, epochs: int | None = None) -> Self:
        """As far as its checkpoint, or as the steps and epochs of one that is in hand. It reads files."""
        record, project, history = run.record(), run.project(), cls()
        figures = run.steps()[: record.step if steps is None else steps]
        history.begin_run(project.training.epochs)
        history.steps_per_epoch = per_epoch = record.steps_per_epoch
        done = [epoch for epoch in run.epochs()[:epochs] if 0 < epoch.epoch * per_epoch <= len(figures)]
        seconds = np.full(len(figures) // per_epoch + 1, np.nan)
        seconds[[epoch.epoch - 1 for epoch in done]] = [epoch.seconds for epoch in done]
        with np.errstate(divide="ignore"):
            speeds = (record.samples_per_epoch or np.nan) / seconds[np.arange(len(figures)) // per_epoch]
        accuracies = figures["accuracy"] if np.isfinite(figures["accuracy"]).any() else None
        history._add_steps(0, figures["loss"], accuracies, run.rates(len(figures)), speeds)
        if done:
            history._add_epochs(done)
        history.set_marks(describe_steering(project, record.steering))
        return history

    def begin_run(self, epochs: int) -> None:
        self.start, self.planned = self.reached, self.reached + epochs
        self._steps_before, self._epochs_before = self.loss.training.count, self.loss.by_epoch.count
        self._marks_before = len(self.marks)

    def place_of(self, step: int) -> float:
        return self.start + step / self.steps_per_epoch

    def add(self, progress: Progress, steps_per_epoch: int) -> None:
        self.steps_per_epoch = steps_per_epoch
        if count := len(progress.losses):
            speeds = np.full(count, progress.samples / max(progress.seconds, 1e-9))
            self._add_steps(progress.first_step, progress.losses, progress.accuracies, progress.rates, speeds)
        if progress.epoch:
            self._add_epochs([progress.epoch])

    def set_marks(self, marks: Sequence[tuple[int, str]]) -> None:
        """Those of the present run, by step."""
        self.marks[self._marks_before :] = [(self.place_of(step), text) for step, text in marks]

    def cut_back(self, step: int) -> None:
        self.reached = self.place_of(step)
        for measure in (self.loss, self.accuracy, self.rate, self.speed):
            measure.training.cut(self._steps_before + step)
            for series in (measure.by_epoch, measure.validation):
                series.cut(self._epochs_before + step // self.steps_per_epoch)
            left = measure.validation.points()[1]
            measure.last_validation = float(left[-1]) if len(left) else None

    def _add_steps(self, first: int, losses: Array, *others: Array | None) -> None:
        places = self.start + (first + 1 + np.arange(len(losses))) / self.steps_per_epoch
        self.reached = self.place_of(first + len(losses))
        for measure, values in zip((self.loss, self.accuracy, self.rate, self.speed), (losses, *others), strict=True):
            if values is not None:
                measure.training.extend(places, values)

    def _add_epochs(self, epochs: Sequence[EpochFigures]) -> None:
        ends = self.start + np.array([each.epoch for each in epochs])
        self.loss.add_epochs(ends, [each.loss for each in epochs], [each.validation_loss for each in epochs])
        scores = [each.validation_score or ("", None) for each in epochs]
        self.accuracy.add_epochs(ends, [each.accuracy for each in epochs], [value for _, value in scores])
        self.score_title = _SCORE_TITLES.get(scores[-1][0], "Accuracy")
