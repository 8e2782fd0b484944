"""Setting samples aside for validation."""

import numpy as np

from layerloom.core.arrays import Array


def split_rows(rows: Array, fraction: float, labels: Array | None) -> tuple[Array, Array]:
    """The rows to train on and those to validate on. Each class gives its share, and keeps a sample for training."""
    # A project's split must be the same for ever, and only NumPy's old generator promises not to change.
    shuffled = np.random.RandomState(0).permutation(rows)
    classes = np.zeros(len(rows), np.int32) if labels is None else labels[shuffled]
    by_class = shuffled[np.argsort(classes, kind="stable")]
    sizes = np.unique(classes, return_counts=True)[1]
    place_in_class = np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    held_out = place_in_class < np.repeat(_shares(sizes, fraction), sizes)
    return np.sort(by_class[~held_out]), np.sort(by_class[held_out])


def _shares(sizes: Array, fraction: float) -> Array:
    """How many samples each class gives. Those with the largest remainders make up the total."""
    exact = sizes * fraction
    shares: Array = np.minimum(np.floor(exact).astype(np.int64), sizes - 1)
    short = round(int(sizes.sum()) * fraction) - int(shares.sum())
    by_remainder = np.argsort(shares - exact, kind="stable")
    able = by_remainder[(shares < sizes - 1)[by_remainder]]
    shares[able[:short]] += 1
    return shares
