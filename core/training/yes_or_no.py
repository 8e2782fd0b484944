"""A single output that tells two classes apart, as other programs' models do. Its targets are the numbers 0 and 1."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.feed import Feed, Numbers
from layerloom.core.program.objective import Objective


def answers_of(objective: Objective, feed: Feed, rows: Array) -> Array | None:
    """The true answer for each row of the feed, if this is such an output on these rows."""
    target = feed.targets[objective.layer]
    if objective.loss != "binary-cross-entropy" or objective.scores.size != 1 or not isinstance(target, Numbers):
        return None
    return target.array.reshape(-1) if np.isin(target.array[rows], (0, 1)).all() else None
