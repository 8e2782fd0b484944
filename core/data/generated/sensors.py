"""Windows from a simulated three-axis accelerometer on a machine, sound or with one of four faults."""

from dataclasses import replace

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.generated.repeatable import in_turn, rounded, stream, with_test_split
from layerloom.core.data.raw import RawData

CLASSES = ("bearing fault", "imbalance", "looseness", "misalignment", "sound")
SHAPE = (3, 128)
_COUNT = 3000
_NOISE = 0.25


def sensors(place: str) -> RawData:
    random, y = stream(5), in_turn(_COUNT, len(CLASSES))
    steps = np.arange(SHAPE[1])
    # How far the shaft has turned at each step: 3 to 6 turns in a window, from any start.
    turns = random.uniform(0, 1, (_COUNT, 1)) + random.uniform(3, 6, (_COUNT, 1)) * steps / len(steps)
    severity = random.uniform(0.3, 1, (_COUNT, 1, 1))
    x = random.uniform(0.3, 0.6, (_COUNT, 1, 1)) * _whirl(turns)
    for label, fault in enumerate((_bearing_fault, _whirl, _looseness, _misalignment)):
        x[y == label] += severity[y == label] * fault(turns[y == label])
    drift = random.normal(0, 0.1, (_COUNT, SHAPE[0], 1))
    windows = rounded(x + drift + random.normal(0, _NOISE, x.shape))
    return replace(with_test_split(place, windows, y, CLASSES), sequence=SHAPE)


def _axes(across: Array, up: Array, along: Array) -> Array:
    return np.stack([across, up, along], axis=1)


def _whirl(turns: Array) -> Array:
    """Once a turn, round the shaft. Every machine has a little, and imbalance adds to it."""
    angle = 2 * np.pi * turns
    return _axes(np.cos(angle), np.sin(angle), np.zeros_like(angle))


def _misalignment(turns: Array) -> Array:
    """Twice a turn, mostly along the shaft."""
    wave = np.sin(4 * np.pi * turns)
    return _axes(0.3 * wave, 0.3 * wave, 0.6 * wave)


def _looseness(turns: Array) -> Array:
    """An upward knock once a turn."""
    knock = 2 * np.maximum(np.sin(2 * np.pi * turns), 0) ** 8
    return _axes(0.2 * knock, knock, np.zeros_like(knock))


def _bearing_fault(turns: Array) -> Array:
    """Bursts of ringing, out of step with the shaft."""
    ringing = np.sin(0.7 * np.pi * np.arange(turns.shape[1])) * np.cos(1.7 * np.pi * turns) ** 6
    return _axes(ringing, ringing, 0.5 * ringing)
