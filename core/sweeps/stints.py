"""A few seconds of one run. A stint holds all that it needs but the data, so it can be done anywhere, and again."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import TypeAlias

from layerloom.core.arrays import Weights
from layerloom.core.cluster.errors import StoppedError
from layerloom.core.cluster.site import DeviceName, Site
from layerloom.core.data.dataset import Dataset
from layerloom.core.engine.devices import DeviceError, DeviceFullError, compile_for
from layerloom.core.errors import DivergedError, LayerloomError
from layerloom.core.project import Project
from layerloom.core.training.figures import Checkpoint, Progress, Snapshot
from layerloom.core.training.trainer import Trainer

RunKey: TypeAlias = tuple[int, int]  # trial and fold


@dataclass(frozen=True, eq=False)
class Stint:
    """Goes on from `checkpoint`, or else starts from `weights`, for about so many `seconds`.

    It ends with scores if the run finishes, or reaches the end of the epoch `report_at`.
    """

    project: Project
    weights: Weights
    checkpoint: Checkpoint | None
    seconds: float
    report_at: int | None = None
    device: DeviceName = "cpu"


@dataclass(frozen=True, eq=False)
class Worked:
    """`moments` are for the timeline, and `best` has the weights of the best epoch, if that was in this stint."""

    checkpoint: Checkpoint
    steps_per_epoch: int
    progress: tuple[Progress, ...]
    moments: tuple[Snapshot, ...]
    best: Snapshot | None
    scores: dict[str, float] | None
    finished: bool
    seconds: float


@dataclass(frozen=True)
class Failed:
    reason: str
    diverged: bool = False


class Bench:
    """Keeps its trainer, with all that that has built and cached, in case the next stint goes on from the last."""

    def __init__(self, should_stop: Callable[[], bool] = bool) -> None:
        self._should_stop = should_stop
        self._trainer: Trainer | None = None
        self._left_at: Checkpoint | None = None

    def work(self, stint: Stint, data: Dataset) -> Worked | Failed:
        """A device that is missing or has failed is no fault of the trial, so that alone is raised."""
        Site(stint.device).require_device()
        if not compile_for(stint.device, stint.project.training.precision, lambda _: not self._should_stop()):
            raise StoppedError("The sweep was stopped.")
        try:
            worked = _train(self._trainer_for(stint, data), stint, self._should_stop)
        except LayerloomError as error:
            if isinstance(error, DeviceError) and not isinstance(error, DeviceFullError):
                raise
            return Failed(str(error), isinstance(error, DivergedError))
        except MemoryError:
            return Failed("There is not enough memory for it.")
        except Exception as error:  # one trial's fault, perhaps in a layer of the user's own, must not end the others
            logging.getLogger(__name__).error("Unexpected error", exc_info=error)
            return Failed(f"It met an unexpected error ({type(error).__name__}: {error}).")
        self._left_at = worked.checkpoint
        return worked

    def close(self) -> None:
        if self._trainer:
            self._trainer.close()
        self._trainer = self._left_at = None

    def _trainer_for(self, stint: Stint, data: Dataset) -> Trainer:
        if not (self._trainer and stint.checkpoint and stint.checkpoint is self._left_at):
            self.close()
            if stint.checkpoint:
                self._trainer = Trainer.resume(stint.project, data, stint.checkpoint, site=Site(stint.device))
            else:
                self._trainer = Trainer(stint.project, data, stint.weights, site=Site(stint.device))
        return self._trainer


def _train(trainer: Trainer, stint: Stint, should_stop: Callable[[], bool]) -> Worked:
    began, progress, best = time.monotonic(), list[Progress](), None
    moments = [] if trainer.step else [trainer.snapshot()]
    while not (is_due := trainer.finished or trainer.epochs_done == stint.report_at) and not should_stop():
        # A checkpoint keeps nothing of a validation that is half done.
        if progress and time.monotonic() > began + stint.seconds and not trainer.is_validating:
            break
        progress.append(trainer.advance())
        if progress[-1].epoch:
            best = trainer.snapshot() if progress[-1].epoch is trainer.best else best
            trainer.forget_epochs()
    if trainer.finished and trainer.kept_epoch == trainer.epochs_done:
        moments.append(trainer.snapshot())
    scores = _scores(trainer) if is_due else None
    return Worked(
        trainer.checkpoint(),
        trainer.steps_per_epoch,
        tuple(progress),
        tuple(moments),
        best,
        scores,
        trainer.finished,
        time.monotonic() - began,
    )


def _scores(trainer: Trainer) -> dict[str, float]:
    from layerloom.core.prediction.inference import evaluate

    data, threads = trainer.data, trainer.settings.threads
    assert data.validation is not None
    found = evaluate(trainer.machine.analysis, trainer.snapshot().weights, data.schema, data.validation, threads)
    numbers = {each.name: getattr(found, each.name) for each in fields(found)}
    scores = {name: float(value) for name, value in numbers.items() if isinstance(value, float)}
    if not all(math.isfinite(scores.get(name, 0)) for name in ("loss", "rmse")):
        raise DivergedError("Training diverged: the validation loss is not finite.")
    return {name: value for name, value in scores.items() if math.isfinite(value)}
