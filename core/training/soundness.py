"""Telling that a run has diverged."""

import math

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.training.machine import Machine

_BLOWN_UP = 1e4  # times the first loss, or 1 if that is less


def fault_in_steps(machine: Machine, losses: Array) -> tuple[int, str] | None:
    """At which of these steps, counted from 1, something went wrong, and what."""
    if len(bad := np.flatnonzero(~np.isfinite(losses))):
        return int(bad[0]) + 1, "the loss stopped being finite"
    return None if machine.engine.weights_are_finite() else (len(losses), "the weights stopped being finite")


def fault_in_result(machine: Machine, rows: Array, first_loss: float, precision: str) -> str | None:
    """No loss has yet been measured after the last step, and weights can be ruined and still finite."""
    with np.errstate(over="ignore"):
        weights = machine.engine.weights(np.float32) if precision == "float64" else {}
    if not all(np.isfinite(array).all() for arrays in weights.values() for array in arrays.values()):
        return "the weights outgrew float32, in which they are kept"
    loss = float(machine.engine.forward(machine.feed, rows[: machine.batch], ())[1].total[0])
    if not math.isfinite(loss):
        return "the loss stopped being finite"
    return f"the loss grew from {first_loss:.3g} to {loss:.3g}" if loss > _BLOWN_UP * max(first_loss, 1) else None
