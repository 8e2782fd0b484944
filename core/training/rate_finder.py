"""Finds a learning rate by training a copy of the network for a moment, at a rate that rises with each step."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.cluster.site import Site
from layerloom.core.data.dataset import Dataset
from layerloom.core.engine.devices import DeviceName, compile_for
from layerloom.core.project import Project
from layerloom.core.training.machine import Machine

RATES = np.geomspace(1e-6, 10, 141)
_SPAN = 7  # steps that each shown loss is the mean of
_GIVE_UP = 3.0  # times the first loss
_STILL_STEPS = 28  # whose rates are so low that the loss only shows the noise between batches


@dataclass(frozen=True, eq=False)
class RateSweep:
    """The smoothed loss at each rate so far."""

    rates: Array
    losses: Array

    @property
    def suggestion(self) -> float | None:
        """A tenth of the highest rate with the lowest loss, give or take the noise. None if no rate had an effect."""
        still = self.losses[_SPAN - 1 : _STILL_STEPS]
        if len(self.losses) <= _STILL_STEPS or np.ptp(self.losses[_SPAN:]) <= 2 * np.ptp(still):
            return None
        lowest = self.losses[_SPAN:].min() + np.ptp(still) / 2
        return float(f"{self.rates[self.losses <= lowest][-1] / 10:.1g}")


def sweep_rates(
    project: Project,
    data: Dataset,
    weights: Weights,
    go_on: Callable[[RateSweep], bool] = lambda _: True,
    device: DeviceName = "cpu",
) -> RateSweep:
    """`go_on` hears of each step, and ends the sweep by saying no."""
    random, losses = np.random.default_rng(project.training.seed), list[float]()
    sweep = RateSweep(RATES[:0], np.empty(0))
    if not compile_for(device, project.training.precision, lambda _: go_on(sweep)):
        return sweep
    with closing(Machine(project, data, weights, site=Site(device))) as machine, np.errstate(all="ignore"):
        for step in range(len(RATES)):
            rows = random.choice(data.train.rows, (1, machine.batch), replace=False)
            loss = float(machine.learner.train(rows, step, RATES[step : step + 1]).total[0])
            if not np.isfinite(loss):
                break
            losses.append(loss)
            sweep = RateSweep(RATES[: step + 1], np.append(sweep.losses, np.mean(losses[-_SPAN:])))
            if not go_on(sweep) or (step > 2 * _SPAN and sweep.losses[-1] > _GIVE_UP * sweep.losses[:_SPAN].max()):
                break
    return sweep
