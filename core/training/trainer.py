"""The training loop, a few hundredths of a second at a time."""

import math
import time
from dataclasses import replace
from threading import Event
from types import MappingProxyType
from typing import Self

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.cluster.site import HERE, Site
from layerloom.core.data.dataset import Dataset
from layerloom.core.errors import DivergedError, LayerloomError
from layerloom.core.graph.analysis import analyse
from layerloom.core.graph.memory import require_memory
from layerloom.core.project import Project
from layerloom.core.training.early_stopping import best_of, recall_best, store_best
from layerloom.core.training.figures import Checkpoint, EpochFigures, Progress, Snapshot, Steer
from layerloom.core.training.machine import Machine
from layerloom.core.training.steering import in_force, steer_of, steered
from layerloom.core.training.tally import Tally

# Long enough that waiting for the GIL between calls costs little, short enough that Pause feels instant.
_CALL_SECONDS = 0.03
_VALIDATION_BLOCK = 256
_BLOWN_UP = 1e4  # times the first loss, or 1 if that is less
_NO_WEIGHTS: Weights = MappingProxyType({})


class Trainer:
    """Trains from `weights` where they fit, and from fresh ones elsewhere. Use it from one thread at a time.

    The result depends on the settings, the steering and the number of shards alone, and never on how the steps fall
    into calls. `settings` are those of the latest step.
    """

    def __init__(
        self,
        project: Project,
        data: Dataset,
        weights: Weights = _NO_WEIGHTS,
        *,
        shards: int | None = None,
        site: Site = HERE,
        stop: Event | None = None,
    ) -> None:
        self.project, self.data, self.settings = project, data, project.training
        self.site, self.stop = site, stop or Event()
        self.machine = Machine(project, data, weights, shards, site)
        self._remembered = set(self.machine.learning)
        self._applied = steer_of(project)
        self._training, self._validation = Tally(), Tally()
        self._order: tuple[int, Array] | None = None
        self._best_weights: Weights = _NO_WEIGHTS
        self._steps_per_call = 1
        self.steps_per_epoch = math.ceil(len(data.train) / self.machine.batch)
        self.total_steps = self.steps_per_epoch * self.settings.epochs
        self.step = 0
        self.first_loss = math.inf
        self.epochs: list[EpochFigures] = []
        self.best: EpochFigures | None = None
        self.steering: tuple[Steer, ...] = ()

    @classmethod
    def resume(
        cls, project: Project, data: Dataset, checkpoint: Checkpoint, *, site: Site = HERE, stop: Event | None = None
    ) -> Self:
        trainer = cls(project, data, checkpoint.weights, shards=checkpoint.shards, site=site, stop=stop)
        try:
            trainer.restore(checkpoint)
        except (KeyError, ValueError, TypeError) as error:
            trainer.close()
            raise LayerloomError(f"The checkpoint doesn't belong to this network and data ({error}).") from error
        return trainer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.machine.close()

    @property
    def epochs_done(self) -> int:
        return self.epochs[-1].epoch if self.epochs else 0

    @property
    def finished(self) -> bool:
        patience = self.settings.early_stopping
        out_of_patience = patience != "off" and self.epochs_done - self.kept_epoch >= patience
        return self.epochs_done >= self.settings.epochs or out_of_patience

    @property
    def is_validating(self) -> bool:
        return self.step == (self.epochs_done + 1) * self.steps_per_epoch

    @property
    def kept_epoch(self) -> int:
        """The epoch whose weights a finished run ends with: the last, or with early stopping the best."""
        return self.best.epoch if self.best and self.settings.early_stopping != "off" else self.epochs_done

    def forget_epochs(self) -> None:
        """All but the best and the last, for a caller that keeps them elsewhere."""
        self.epochs = [each for each in self.epochs if each is self.best or each is self.epochs[-1]]

    def steer(self, wish: Steer) -> None:
        """From the next step on, whatever `wish.step` says. Raises `LayerloomError` if the run couldn't go on so."""
        analysis = analyse(steered(self.project, wish).graph, self.data.schema)
        if not analysis.parameters:
            raise LayerloomError("With every layer frozen there would be nothing to learn.")
        require_memory(analysis, self.machine.batch, np.dtype(self.settings.precision).itemsize)
        self.steering = (*(each for each in self.steering if each.step < self.step), replace(wish, step=self.step))

    def advance(self, max_steps: int | None = None) -> Progress:
        """Does a moment's work: some steps, or some of the validation that follows an epoch's last step."""
        if self.finished or self.is_validating:
            accuracies = None if self.machine.judged is None else np.empty(0)
            return Progress(self.step, np.empty(0), accuracies, 0, 0.0, self._validate(), np.empty(0))
        self._follow_steering()
        started, first, machine = time.perf_counter(), self.step, self.machine
        turns = [steer.step - first for steer in self.steering if steer.step > first]
        rows = self.next_batches(min(self._steps_per_call, max_steps or self._steps_per_call, *turns))
        rates = self.settings.rates(first + np.arange(len(rows)), self.steps_per_epoch)
        verdicts = machine.learner.train(rows, first, rates)
        with np.errstate(over="ignore", invalid="ignore"):
            losses, accuracies = verdicts.total, verdicts.accuracy(machine.judged)
        self._require_finite(losses)
        if not first:
            self.first_loss = float(losses[0])
        self.step += len(rows)
        seconds = time.perf_counter() - started
        self._training.add(losses, accuracies, rows.shape[1], seconds)
        if rows.shape[1] == machine.batch:
            fitting = round(len(rows) * _CALL_SECONDS / max(seconds, 1e-6))
            self._steps_per_call = max(1, min(fitting, machine.learner.most_steps))
        epoch = self._validate() if self.is_validating else None
        return Progress(first, losses, accuracies, rows.size, seconds, epoch, rates)

    def snapshot(self) -> Snapshot:
        with np.errstate(over="ignore"):
            return Snapshot(self.step, self.machine.engine.weights(np.float32))

    def checkpoint(self) -> Checkpoint:
        state = (self.machine.memory() if self.step else {}) | store_best(self._best_weights)
        state["epoch"] = self._training.to_array()
        state["first-loss"] = np.array([self.first_loss])
        weights = self.machine.engine.weights()
        return Checkpoint(self.step, self.machine.shards, weights, state, tuple(self.epochs), self.steering)

    def restore(self, checkpoint: Checkpoint) -> None:
        done = checkpoint.epochs_done * self.steps_per_epoch
        if not done <= checkpoint.step <= done + self.steps_per_epoch:
            raise ValueError(f"step {checkpoint.step} is not in epoch {checkpoint.epochs_done + 1}")
        if checkpoint.step and (lacking := self._remembered.difference(checkpoint.state)):
            raise KeyError(min(lacking))
        self.machine.engine.load(checkpoint.weights)
        self.machine.load_memory(checkpoint.state)
        self.best = best_of(checkpoint.epochs) if checkpoint.epochs else None
        keeps_best = self.best and self.settings.early_stopping != "off"
        self._best_weights = recall_best(checkpoint.state, checkpoint.weights) if keeps_best else _NO_WEIGHTS
        self.first_loss = float(checkpoint.state.get("first-loss", [math.inf])[0])
        self._training, self._validation = Tally.from_array(checkpoint.state["epoch"]), Tally()
        self.step, self.epochs, self.steering = checkpoint.step, list(checkpoint.epochs), checkpoint.steering

    def rebuild(self, weights: Weights) -> None:
        """A new engine. Divergence needs one too: NaN gets into the padding, which loading weights doesn't reach."""
        old = self.machine
        self.machine = Machine(steered(self.project, self._applied), self.data, weights, old.shards, self.site)
        old.close()

    def _follow_steering(self) -> None:
        if (steer := in_force(self.project, self.steering, self.step)) == self._applied:
            return
        before, self._applied, self.settings = self._applied, steer, steered(self.project, steer).training
        if (steer.clip, steer.frozen) != (before.clip, before.frozen):
            memory = self.machine.memory()
            self.rebuild(self.machine.engine.weights())
            self.machine.load_memory(memory)

    def next_batches(self, most: int) -> Array:
        """Up to `most` whole batches, or else the epoch's last, smaller one."""
        epoch, position = divmod(self.step, self.steps_per_epoch)
        if self._order is None or self._order[0] != epoch:
            rows, random = self.data.train.rows, np.random.default_rng([self.settings.seed, epoch])
            self._order = epoch, random.permutation(rows) if self.settings.shuffle else rows
        left = self._order[1][position * self.machine.batch :]
        steps = min(most, len(left) // self.machine.batch)
        return left[: steps * self.machine.batch].reshape(steps, -1) if steps else left[None]

    def _validate(self) -> EpochFigures | None:
        """Goes on with validation for a moment, and closes the epoch if that ends it."""
        if self.finished:
            return None
        deadline = time.perf_counter() + _CALL_SECONDS
        split, feed = self.data.validation, self.machine.validation_feed
        while split and feed and self._validation.samples < len(split):
            if time.perf_counter() > deadline:
                return None
            rows = split.rows[self._validation.samples :][:_VALIDATION_BLOCK]
            _, verdicts = self.machine.engine.forward(feed, rows, ())
            self._validation.add(verdicts.total, verdicts.accuracy(self.machine.judged), len(rows))
        scored = self.machine.judged is not None
        validation: tuple[float | None, float | None] = (
            self._validation.means(scored) if self._validation.samples else (None, None)
        )
        figures = EpochFigures(self.epochs_done + 1, *self._training.means(scored), *validation, self._training.seconds)
        self.epochs.append(figures)
        self.best = best_of([self.best or figures, figures])
        if self.settings.early_stopping != "off":
            if self.best is figures:
                self._best_weights = self.machine.engine.weights()
            elif self.finished:
                self.machine.engine.load(self._best_weights)
        if self.finished and (fault := self._fault_in_result()):
            self.epochs.pop()
            raise self._diverged(self.step, fault)
        self._training, self._validation = Tally(), Tally()
        return figures

    def _require_finite(self, losses: Array) -> None:
        bad = np.flatnonzero(~np.isfinite(losses))
        if len(bad):
            raise self._diverged(self.step + bad[0] + 1, "the loss stopped being finite")
        if not self.machine.engine.weights_are_finite():
            raise self._diverged(self.step + len(losses), "the weights stopped being finite")

    def _fault_in_result(self) -> str | None:
        """No loss has yet been measured after the last step, and weights can be ruined and still finite."""
        with np.errstate(over="ignore"):
            weights = self.machine.engine.weights(np.float32) if self.settings.precision == "float64" else {}
        if not all(np.isfinite(array).all() for arrays in weights.values() for array in arrays.values()):
            return "the weights outgrew float32, in which they are kept"
        loss = float(
            self.machine.engine.forward(self.machine.feed, self.data.train.rows[: self.machine.batch], ())[1].total[0]
        )
        if not math.isfinite(loss):
            return "the loss stopped being finite"
        blown_up = loss > _BLOWN_UP * max(self.first_loss, 1)
        return f"the loss grew from {self.first_loss:.3g} to {loss:.3g}" if blown_up else None

    def _diverged(self, step: int, fault: str) -> DivergedError:
        rate = self.settings.learning_rate
        return DivergedError(
            f"Training diverged at step {step}: {fault}. Try a learning rate well below {rate:g}.", fault
        )
