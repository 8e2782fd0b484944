"""What keeps generated data the same everywhere, so that a project's fingerprint of it holds on any machine."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.raw import RawData, RawSplit, SplitName


def stream(seed: int) -> np.random.RandomState:
    """Only NumPy's old generator promises to give the same numbers in every version."""
    return np.random.RandomState(seed)


def rounded(values: Array) -> Array:
    """Drops the last digits, in which one platform's sine or logarithm differs from another's."""
    return np.asarray(np.rint(values * 4096).astype(np.int32) / 4096, np.float32)


def in_turn(count: int, classes: int) -> Array:
    return (np.arange(count) % classes).astype(np.uint8)


def with_test_split(place: str, x: Array, y: Array, classes: tuple[str, ...]) -> RawData:
    """The last fifth of the samples is for testing."""
    cut = len(x) - len(x) // 5
    splits: dict[SplitName, RawSplit] = {
        "train": RawSplit(x[:cut], y[:cut], f"{place}, x_train", f"{place}, y_train"),
        "test": RawSplit(x[cut:], y[cut:], f"{place}, x_test", f"{place}, y_test"),
    }
    return RawData(place, splits, classes)
