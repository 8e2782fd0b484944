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
from layerloom.core.training.batches import Batches
from layerloom.core.training.convergence import Convergence
from layerloom.core.training.early_stopping import best_of, recall_best, store_best
from layerloom.core.training.figures import Checkpoint, EpochFigures, Progress, Snapshot, Steer
from layerloom.core.training.machine import Machine
from layerloom.core.training.soundness import fault_in_result, fault_in_steps
from layerloom.core.training.steering import in_force, steer_of, steered
from layerloom.core.training.stepping import open_stepper
from layerloom.core.training.tally import Tally
from layerloom.core.training.validation import Validation

# Long enough that waiting for the GIL between calls costs little, short enough that Pause feels instant.
_CALL_SECONDS = 0.03
_NO_WEIGHTS: Weights = MappingProxyType({})


class Trainer:
    """Trains from `weights` where they fit, and from fresh ones elsewhere. Use it from one thread at a time.

    The result depends on the settings, the steering and the number of shards alone, and never on how the steps fall
    into calls. `settings` are those of the latest step. `stop` ends a wait for the cluster, if `site` is one.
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
        site.require_precision(self.settings.precision)
        site.require_device()
        # First, so that the refusal of an address never waits for the compiler.
        self.stepper = open_stepper(site, data, self.stop)
        self.crew = self.stepper.crew
        try:
            self.machine = Machine(project, data, weights, shards, site)
        except BaseException:
            self.stepper.close()
            raise
        self.stepper.work_on(project, self.machine)
        self._remembered = set(self.machine.learning)
        self._applied = steer_of(project)
        self._training = Tally()
        self._validation: Validation | None = None
        self._convergence = Convergence()
        self._batches = Batches(data.train.rows, self.machine.batch, self.settings)
        self._best_weights: Weights = _NO_WEIGHTS
        self._steps_per_call = 1
        self.waited = 0.0  # seconds, for workers that had not answered by the end of the last call
        self.steps_per_epoch = self._batches.per_epoch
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
        except BaseException as error:
            trainer.close()
            if isinstance(error, KeyError | ValueError | TypeError):
                raise LayerloomError(f"The checkpoint doesn't belong to this network and data ({error}).") from error
            raise
        return trainer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.stepper.close()
        self.machine.close()

    @property
    def epochs_done(self) -> int:
        return self.epochs[-1].epoch if self.epochs else 0

    @property
    def finished(self) -> bool:
        patience = self.settings.early_stopping
        out_of_patience = patience != "off" and self.epochs_done - self.kept_epoch >= patience
        return self.epochs_done >= self.settings.epochs or out_of_patience or self.has_converged

    @property
    def has_converged(self) -> bool:
        """The epoch in which the verdict comes is seen to its end."""
        return self._convergence.is_reached and self.step == self.epochs_done * self.steps_per_epoch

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
        """Does a moment's work: some steps, or some of the validation that follows an epoch's last step.

        With workers that may be none, if they are slow to answer. Steps that they take alone all come at once.
        """
        if self.finished or self.is_validating:
            return self._no_steps(self._validate())
        self._follow_steering()
        started, first, machine = time.perf_counter() - self.waited, self.step, self.machine
        most = min(self._steps_per_call, max_steps or self._steps_per_call)
        if (alone := self.site.merge_every) > 1:
            most = alone - first % self.steps_per_epoch % alone
        rows = self.next_batches(min([most, *(steer.step - first for steer in self.steering if steer.step > first)]))
        rates = self.settings.rates(first + np.arange(len(rows)), self.steps_per_epoch)
        if (verdicts := self.stepper.train(rows, first, rates)) is None:
            self.waited = time.perf_counter() - started
            return self._no_steps(None)
        with np.errstate(over="ignore", invalid="ignore"):
            losses, accuracies = verdicts.total, verdicts.accuracy(machine.judged)
        rows, rates, self.waited = rows[: len(losses)], rates[: len(losses)], 0.0
        if fault := fault_in_steps(machine, losses):
            raise self._diverged(first + fault[0], fault[1])
        if self.settings.convergence != "off":
            self._convergence.add(losses, self.settings.convergence)
        if not first:
            self.first_loss = float(losses[0])
        self.step += len(rows)
        seconds = time.perf_counter() - max(started, self.stepper.ready_at)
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
        if self.settings.convergence != "off":
            state["convergence"] = self._convergence.to_array()
        weights = dict(self.machine.engine.weights())  # now, while a graphics card can still send them
        return Checkpoint(self.step, self.machine.shards, weights, state, tuple(self.epochs), self.steering)

    def restore(self, checkpoint: Checkpoint) -> None:
        done = checkpoint.epochs_done * self.steps_per_epoch
        if not done <= checkpoint.step <= done + self.steps_per_epoch:
            raise ValueError(f"step {checkpoint.step} is not in epoch {checkpoint.epochs_done + 1}")
        if checkpoint.step and (lacking := self._remembered.difference(checkpoint.state)):
            raise KeyError(min(lacking))
        self.stepper.abandon()
        self.machine.engine.load(checkpoint.weights)
        self.machine.load_memory(checkpoint.state)
        self.best = best_of(checkpoint.epochs) if checkpoint.epochs else None
        keeps_best = self.best and self.settings.early_stopping != "off"
        self._best_weights = recall_best(checkpoint.state, checkpoint.weights) if keeps_best else _NO_WEIGHTS
        self.first_loss = float(checkpoint.state.get("first-loss", [math.inf])[0])
        self._training, self._validation = Tally.from_array(checkpoint.state["epoch"]), None
        if self.settings.convergence != "off":
            self._convergence = Convergence.from_array(checkpoint.state["convergence"])
        self.waited = 0.0
        self.step, self.epochs, self.steering = checkpoint.step, list(checkpoint.epochs), checkpoint.steering

    def rebuild(self, weights: Weights) -> None:
        """A new engine. Divergence needs one too: NaN gets into the padding, which loading weights doesn't reach."""
        project, weights = steered(self.project, self._applied), dict(weights)
        self.machine.close()  # first, since a graphics card may not have room for two
        self.machine = Machine(project, self.data, weights, self.machine.shards, self.site)
        self.stepper.work_on(project, self.machine)
        self._validation = None

    def next_batches(self, most: int) -> Array:
        return self._batches.after(self.step, most)

    def _no_steps(self, epoch: EpochFigures | None) -> Progress:
        accuracies = None if self.machine.judged is None else np.empty(0)
        return Progress(self.step, np.empty(0), accuracies, 0, 0.0, epoch, np.empty(0))

    def _follow_steering(self) -> None:
        if (steer := in_force(self.project, self.steering, self.step)) == self._applied:
            return
        before, self._applied, self.settings = self._applied, steer, steered(self.project, steer).training
        if (steer.clip, steer.frozen) != (before.clip, before.frozen):
            memory = self.machine.memory()
            self.rebuild(self.machine.engine.weights())
            self.machine.load_memory(memory)

    def _validate(self) -> EpochFigures | None:
        """Goes on with validation for a moment, and closes the epoch if that ends it."""
        if self.finished:
            return None
        self._validation = self._validation or Validation(self.machine, self.data)
        if not self._validation.go_on(_CALL_SECONDS):
            return None
        figures, self._validation = self._validation.figures(self.epochs_done + 1, self._training), None
        self.epochs.append(figures)
        self.best = best_of([self.best or figures, figures])
        if self.settings.early_stopping != "off":
            if self.best is figures:
                self._best_weights = dict(self.machine.engine.weights())
            elif self.finished:
                self.machine.engine.load(self._best_weights)
        if self.finished and (
            fault := fault_in_result(self.machine, self.data.train.rows, self.first_loss, self.settings.precision)
        ):
            self.epochs.pop()
            raise self._diverged(self.step, fault)
        self._training = Tally()
        return figures

    def _diverged(self, step: int, fault: str) -> DivergedError:
        rate = self.settings.learning_rate
        return DivergedError(
            f"Training diverged at step {step}: {fault}. Try a learning rate well below {rate:g}.", fault
        )
