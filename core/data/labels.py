"""Telling classes from numbers, and turning labels into places in a list of classes."""

import numpy as np

from layerloom.core.arrays import Array, format_shape
from layerloom.core.data.errors import DataError
from layerloom.core.data.natural_order import natural_key
from layerloom.core.data.schema import Task

_FEW_CLASSES = 20


def guess_task(y: Array) -> Task:
    """Text and one-hot rows are classes. So are whole numbers, if they repeat and are few or count up from 0 or 1."""
    if y.dtype.kind in "US" or is_one_hot(y):
        return "classification"
    if not is_whole_column(y):
        return "regression"
    values = np.unique(y).astype(np.float64)
    few = len(values) <= _FEW_CLASSES and len(values) < len(y)
    counts_up = values[0] in (0, 1) and values[-1] <= 1.1 * len(values)
    repeats = len(y) >= 2 * len(values) or len(y) <= 2
    return "classification" if (few and (repeats or counts_up)) or (counts_up and repeats) else "regression"


def is_one_hot(y: Array) -> bool:
    rows_of_numbers = y.ndim == 2 and y.shape[1] > 1 and y.dtype.kind in "biuf"
    return rows_of_numbers and bool(((y == 0) | (y == 1)).all() and (y.sum(1) == 1).all())


def is_whole_column(y: Array) -> bool:
    return y.size == len(y) and (y.dtype.kind in "biu" or (y.dtype.kind == "f" and bool((y == np.round(y)).all())))


def encode_labels(y: Array, place: str, names: tuple[str, ...] | None) -> tuple[Array, tuple[str, ...]]:
    """Each label's place among the classes, and the classes: in natural order, unless `names` numbers them."""
    if is_one_hot(y):
        y, names = y.argmax(1), names or tuple(map(str, range(y.shape[1])))
    if y.size != len(y):
        raise DataError(
            f"{place}: each label is {format_shape(y.shape[1:])} values, but a class is one value or a one-hot row. "
            "To predict these numbers, set the task to regression."
        )
    y = y.reshape(-1)
    if y.dtype.kind in "US":
        return _encode_text(y, place)
    if not is_whole_column(y):
        raise DataError(
            f"{place}: classes need whole numbers or text, but not all these labels are. "
            "To predict these numbers, set the task to regression."
        )
    values, labels = np.unique(y, return_inverse=True)
    if names is None:
        return labels.astype(np.int32), tuple(str(int(value)) for value in values)
    if values[0] < 0 or values[-1] >= len(names):
        stray = int(values[0] if values[0] < 0 else values[-1])
        raise DataError(f"{place}: it has the label {stray}, but the class names cover only 0 to {len(names) - 1}.")
    return y.astype(np.int32), names


def as_text(array: Array, place: str) -> list[str]:
    try:
        return [item.decode() if isinstance(item, bytes) else str(item) for item in array.reshape(-1).tolist()]
    except UnicodeDecodeError as error:
        raise DataError(f"{place}: the name {error.object!r} is not UTF-8 text.") from None


def _encode_text(y: Array, place: str) -> tuple[Array, tuple[str, ...]]:
    values, labels = np.unique(y, return_inverse=True)
    names = [name.strip() for name in as_text(values, place)]
    classes = tuple(sorted(set(names), key=natural_key))
    places = {name: number for number, name in enumerate(classes)}
    return np.array([places[name] for name in names], np.int32)[labels], classes
