"""Which samples each step takes."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.training.settings import TrainingSettings


class Batches:
    """An epoch's order depends on the seed and the epoch alone."""

    def __init__(self, rows: Array, size: int, settings: TrainingSettings) -> None:
        self._rows, self._size, self._settings = rows, size, settings
        self.per_epoch = -(-len(rows) // size)
        self._order: tuple[int, Array] | None = None

    def after(self, step: int, most: int) -> Array:
        """Up to `most` whole batches, or else the epoch's last, smaller one."""
        epoch, position = divmod(step, self.per_epoch)
        if self._order is None or self._order[0] != epoch:
            random = np.random.default_rng([self._settings.seed, epoch])
            self._order = epoch, random.permutation(self._rows) if self._settings.shuffle else self._rows
        left = self._order[1][position * self._size :]
        steps = min(most, len(left) // self._size)
        return left[: steps * self._size].reshape(steps, -1) if steps else left[None]
