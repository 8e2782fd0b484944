"""The training loop, a few hundredths of a second at a time."""

import math
import time
from collections.abc import Mapping
from types import MappingProxyType
from typing import Self

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.data.dataset import Dataset
from layerloom.core.engine import open_engine, thread_count
from layerloom.core.errors import DivergedError, LayerloomError
from layerloom.core.graph.analysis import analyse
from layerloom.core.graph.memory import require_memory
from layerloom.core.program.values import Weight
from layerloom.core.project import Project
from layerloom.core.training.early_stopping import best_of, recall_best, store_best
from layerloom.core.training.feeding import judged_output, split_feed, with_augmentation
from layerloom.core.training.figures import Checkpoint, EpochFigures, Progress, Snapshot
from layerloom.core.training.tally import Tally
from layerloom.core.weights import complete_weights

# Long enough that waiting for the GIL between calls costs little, short enough that Pause feels instant.
_CALL_SECONDS = 0.03
_VALIDATION_BLOCK = 256
_BLOWN_UP = 1e4  # times the first loss, or 1 if that is less
_NO_WEIGHTS: Weights = MappingProxyType({})


class Trainer:
    """Trains from `weights` where they fit, and from fresh ones elsewhere. Use it from one thread at a time.

    The result depends on the settings and the number of shards alone, and never on how the steps fall into calls.
    """

    def __init__(
        self, project: Project, data: Dataset, weights: Weights = _NO_WEIGHTS, *, shards: int | None = None
    ) -> None:
        self._settings = settings = project.training
        self._data = data
        analysis = analyse(project.graph, data.schema)
        self._program = analysis.program()
        if not len(data.train):
            raise LayerloomError("The data has no samples to train on.")
        self._batch = min(settings.batch_size, len(data.train))
        require_memory(analysis, self._batch, np.dtype(settings.precision).itemsize)
        self._shards = shards or min(thread_count(settings.threads), self._batch)
        self._engine = open_engine(
            self._program, complete_weights(analysis, weights, settings.seed), settings.threads, settings.precision
        )
        self._feed = feed = with_augmentation(
            split_feed(analysis, data.schema, data.train), settings.make_augmentation()
        )
        self._learner = self._engine.learner(
            feed, settings.make_optimiser(), batch=self._batch, shards=self._shards, seed=settings.seed
        )
        self._validation_feed = split_feed(analysis, data.schema, data.validation) if data.validation else None
        self._judged = judged_output(analysis, feed)
        self._training, self._validation = Tally(), Tally()
        self._order: tuple[int, Array] | None = None
        self._best: Weights = _NO_WEIGHTS
        self._best_figures: EpochFigures | None = None
        self._first_loss = math.inf
        self._steps_per_call = 1
        self.steps_per_epoch = math.ceil(len(data.train) / self._batch)
        self.total_steps = self.steps_per_epoch * settings.epochs
        self.step = 0
        self.epochs: list[EpochFigures] = []

    @classmethod
    def resume(cls, project: Project, data: Dataset, checkpoint: Checkpoint) -> Self:
        trainer = cls(project, data, checkpoint.weights, shards=checkpoint.shards)
        try:
            trainer._restore(checkpoint)
        except (KeyError, ValueError, TypeError) as error:
            trainer.close()
            raise LayerloomError(f"The checkpoint doesn't belong to this network and data ({error}).") from error
        return trainer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.close()

    @property
    def finished(self) -> bool:
        return len(self.epochs) >= self._settings.epochs or self._out_of_patience

    @property
    def kept_epoch(self) -> int:
        """The epoch whose weights a finished run ends with: the last, or with early stopping the best."""
        return self._best_figures.epoch if self._best_figures else len(self.epochs)

    @property
    def _out_of_patience(self) -> bool:
        patience = self._settings.early_stopping
        return patience != "off" and len(self.epochs) - self.kept_epoch >= patience

    def advance(self, max_steps: int | None = None) -> Progress:
        """Does a moment's work: some steps, or some of the validation that follows an epoch's last step."""
        if self.finished or self._epoch_is_over():
            return Progress(
                self.step, np.empty(0), None if self._judged is None else np.empty(0), 0, 0.0, self._validate()
            )
        started, first = time.perf_counter(), self.step
        rows = self._next_batches(min(self._steps_per_call, max_steps or self._steps_per_call))
        rates = self._settings.rates(first + np.arange(len(rows)), self.steps_per_epoch)
        verdicts = self._learner.train(rows, first, rates)
        losses, accuracies = verdicts.total, verdicts.accuracy(self._judged)
        self._require_finite(losses)
        if not first:
            self._first_loss = float(losses[0])
        self.step += len(rows)
        seconds = time.perf_counter() - started
        self._training.add(losses, accuracies, rows.shape[1], seconds)
        if rows.shape[1] == self._batch:
            fitting = round(len(rows) * _CALL_SECONDS / max(seconds, 1e-6))
            self._steps_per_call = max(1, min(fitting, self._learner.most_steps))
        epoch = self._validate() if self._epoch_is_over() else None
        return Progress(first, losses, accuracies, rows.size, seconds, epoch)

    def snapshot(self) -> Snapshot:
        return Snapshot(self.step, self._engine.weights(np.float32))

    def checkpoint(self) -> Checkpoint:
        state = {_state_key(weight): means for weight, means in self._learner.state().items()}
        state |= store_best(self._best)
        state["epoch"] = self._training.to_array()
        state["first-loss"] = np.array([self._first_loss])
        return Checkpoint(self.step, self._shards, self._engine.weights(), state, tuple(self.epochs))

    def _restore(self, checkpoint: Checkpoint) -> None:
        done = len(checkpoint.epochs) * self.steps_per_epoch
        if not done <= checkpoint.step <= done + self.steps_per_epoch:
            raise ValueError(f"step {checkpoint.step} is not in epoch {len(checkpoint.epochs) + 1}")
        self._engine.load(checkpoint.weights)
        trainable = [weight for weight in self._program.weights if weight.trainable]
        state: Mapping[Weight, Array] = {weight: checkpoint.state[_state_key(weight)] for weight in trainable}
        self._learner.load_state(state)
        if checkpoint.epochs and self._settings.early_stopping != "off":
            self._best = recall_best(checkpoint.state, checkpoint.weights)
            self._best_figures = best_of(checkpoint.epochs)
        self._first_loss = float(checkpoint.state.get("first-loss", [math.inf])[0])
        self._training = Tally.from_array(checkpoint.state["epoch"])
        self.step, self.epochs = checkpoint.step, list(checkpoint.epochs)

    def _epoch_is_over(self) -> bool:
        return self.step == (len(self.epochs) + 1) * self.steps_per_epoch

    def _next_batches(self, most: int) -> Array:
        """Up to `most` whole batches, or else the epoch's last, smaller one."""
        epoch, position = divmod(self.step, self.steps_per_epoch)
        if self._order is None or self._order[0] != epoch:
            rows, random = self._data.train.rows, np.random.default_rng([self._settings.seed, epoch])
            self._order = epoch, random.permutation(rows) if self._settings.shuffle else rows
        left = self._order[1][position * self._batch :]
        steps = min(most, len(left) // self._batch)
        return left[: steps * self._batch].reshape(steps, -1) if steps else left[None]

    def _validate(self) -> EpochFigures | None:
        """Goes on with validation for a moment, and closes the epoch if that ends it."""
        if self.finished:
            return None
        deadline = time.perf_counter() + _CALL_SECONDS
        split, feed = self._data.validation, self._validation_feed
        while split and feed and self._validation.samples < len(split):
            if time.perf_counter() > deadline:
                return None
            rows = split.rows[self._validation.samples :][:_VALIDATION_BLOCK]
            _, verdicts = self._engine.forward(feed, rows, ())
            self._validation.add(verdicts.total, verdicts.accuracy(self._judged), len(rows))
        scored = self._judged is not None
        validation: tuple[float | None, float | None] = (
            self._validation.means(scored) if self._validation.samples else (None, None)
        )
        figures = EpochFigures(len(self.epochs) + 1, *self._training.means(scored), *validation, self._training.seconds)
        self.epochs.append(figures)
        if self._settings.early_stopping != "off":
            self._best_figures = best_of([self._best_figures or figures, figures])
            if self._best_figures is figures:
                self._best = self._engine.weights()
            elif self.finished:
                self._engine.load(self._best)
        if self.finished and (fault := self._fault_in_result()):
            self.epochs.pop()
            raise self._diverged(self.step, fault)
        self._training, self._validation = Tally(), Tally()
        return figures

    def _require_finite(self, losses: Array) -> None:
        bad = np.flatnonzero(~np.isfinite(losses))
        if len(bad):
            raise self._diverged(self.step + bad[0] + 1, "the loss stopped being finite")
        if not self._engine.weights_are_finite():
            raise self._diverged(self.step + len(losses), "the weights stopped being finite")

    def _fault_in_result(self) -> str | None:
        """No loss has yet been measured after the last step, and weights can be ruined and still finite."""
        with np.errstate(over="ignore"):
            weights = self._engine.weights(np.float32) if self._settings.precision == "float64" else {}
        if not all(np.isfinite(array).all() for arrays in weights.values() for array in arrays.values()):
            return "the weights outgrew float32, in which they are kept"
        loss = float(self._engine.forward(self._feed, self._data.train.rows[: self._batch], ())[1].total[0])
        if not math.isfinite(loss):
            return "the loss stopped being finite"
        blown_up = loss > _BLOWN_UP * max(self._first_loss, 1)
        return f"the loss grew from {self._first_loss:.3g} to {loss:.3g}" if blown_up else None

    def _diverged(self, step: int, fault: str) -> DivergedError:
        rate = self._settings.learning_rate
        return DivergedError(f"Training diverged at step {step}: {fault}. Try a learning rate well below {rate:g}.")


def _state_key(weight: Weight) -> str:
    return f"optimiser/{weight.layer}/{weight.name}"
