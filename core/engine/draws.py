"""The random numbers of a training call, which both engines draw on the host."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.program.augmentation import Augmentation
from layerloom.core.program.random_stream import step_keys


@dataclass(frozen=True, eq=False)
class Draws:
    """What they follow from. The call's samples are the batch's places from `first` on."""

    seed: int
    steps: Array
    first: int

    @property
    def keys(self) -> Array:
        """For each step, that of the first sample. Each next sample's is one more."""
        return step_keys(self.seed, self.steps) + np.uint32(self.first)

    def of(self, augmentation: Augmentation, samples: int, shape: Shape) -> Array:
        return augmentation.draw(self.seed, self.steps, self.first + samples, shape)[:, self.first :]
