"""Kernels check no bounds, so what is handed to either engine is checked here first.

The program's own shapes have been checked by its `Builder`.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from layerloom.core.arrays import Array, Weights
from layerloom.core.engine.feed import Boxes, Feed, Labels, Numbers, Target
from layerloom.core.errors import LayerloomError
from layerloom.core.program.boxes.geometry import sizes_of
from layerloom.core.program.boxes.objective import BoxObjective
from layerloom.core.program.objective import Objective
from layerloom.core.program.values import Value, Weight

MOST_NUMBERS = 2**31 - 1  # tables of offsets hold int32, and a card divides in 32 bits
_REAL_KINDS, _WHOLE_KINDS = "biuf", "iu"


class UnfitError(LayerloomError, ValueError):
    """Something was handed to an engine that its kernels can't take."""


class TooLargeError(LayerloomError):
    """More numbers than kernels can count."""


def checked_precision(dtype: DTypeLike) -> np.dtype[Any]:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise UnfitError(f"The engine computes in float32 or float64, not in {np.dtype(dtype)}.")
    return np.dtype(dtype)


def check_counts(**counts: int) -> None:
    for name, count in counts.items():
        if not 1 <= count <= MOST_NUMBERS:
            raise UnfitError(f"“{name}” must be from 1 to {MOST_NUMBERS:,}, not {count:,}.")


def check_values(numbers: int) -> None:
    """For all that one buffer holds, or an offset into it."""
    if numbers > MOST_NUMBERS:
        raise TooLargeError("A layer's output is too large to compute. Use a smaller batch, or a smaller layer.")


def check_weights(numbers: int) -> None:
    """As they are packed, which can be many more than the layers have."""
    if numbers > MOST_NUMBERS:
        raise TooLargeError("The network's weights take too much room to compute with. Use smaller layers.")


def array_of(weight: Weight, weights: Weights) -> Array:
    if weight.name not in weights.get(weight.layer, {}):
        raise UnfitError(f"There are no numbers for “{weight.name}” of the layer {weight.layer}.")
    return weights[weight.layer][weight.name]


def checked_weight(weight: Weight, array: Array) -> Array:
    """For the weight itself, its gradient or one of its running means."""
    if array.shape != weight.shape or array.dtype.kind not in _REAL_KINDS:
        raise UnfitError(
            f"“{weight.name}” must be real numbers of the shape {weight.shape}, not {array.dtype} of {array.shape}."
        )
    return weight.masked(array)


def checked_means(weight: Weight, means: Array) -> Array:
    if means.shape[:1] != (2,):
        raise UnfitError(f"The optimiser keeps two running means of “{weight.name}”, not an array of {means.shape}.")
    return means


def check_steps(rows: Array, share: slice, most_steps: int, batch: int, rates: Array | None = None) -> None:
    """`rows` lists each step's batch, of which the `share` is computed."""
    if rows.ndim != 2 or share.step not in (None, 1) or (share.start or 0) < 0:
        raise UnfitError(f"Steps take rows as [step, sample], and a run of their places, not {rows.shape} and {share}.")
    steps, samples = rows[:, share].shape
    if not (0 < steps <= most_steps and 0 < samples <= batch):
        raise UnfitError(
            f"There is room for 1 to {most_steps} steps of 1 to {batch} samples, not {steps} of {samples}."
        )
    if rates is not None and np.shape(rates) != (steps,):
        raise UnfitError(f"{steps} steps need a rate each, not an array of {np.shape(rates)}.")


def check_feed(feed: Feed, inputs: Mapping[str, Value], objectives: Sequence[Objective]) -> None:
    """Its kinds, types and shapes. It reads no sample."""
    for layer, value in inputs.items():
        _check_numbers(_part(feed.inputs, layer, Numbers), value)
    for objective in objectives:
        if isinstance(objective, BoxObjective):
            shape = _part(feed.targets, objective.layer, Boxes).array.shape
            if len(shape) != 3 or shape[2] != 5:
                raise UnfitError(f"Boxes must be [sample, box, 5], not of the shape {shape}.")
        elif isinstance(target := _part(feed.targets, objective.layer, Numbers, Labels), Labels):
            _check_labels(target, objective.scores.size)
        else:
            _check_numbers(target, objective.scores)


def check_batches(feed: Feed, inputs: Mapping[str, Value], objectives: Sequence[Objective], rows: Array) -> None:
    """The feed, the rows that each step takes from it, and their labels."""
    check_feed(feed, inputs, objectives)
    if rows.dtype.kind not in _WHOLE_KINDS or rows.ndim != 2 or not rows.size:
        raise UnfitError(f"A batch is a list of whole row numbers, not {rows.dtype} of the shape {rows.shape[1:]}.")
    parts = *(feed.inputs[layer] for layer in inputs), *(feed.targets[each.layer] for each in objectives)
    if (row := _stray(rows, min((len(part.array) for part in parts), default=MOST_NUMBERS))) is not None:
        raise UnfitError(f"The data has no row {row}.")
    for objective in objectives:
        target, classes = feed.targets[objective.layer], objective.scores.size
        if isinstance(target, Labels) and (label := _stray(target.array[rows], classes)) is not None:
            raise UnfitError(f"A sample has the class {label}, but the network's are numbered 0 to {classes - 1}.")


def checked_boxes(boxes: Array, classes: int) -> Array:
    """As float64, with the class −1 on any that is empty or not finite. With 0 `classes`, any class will do."""
    boxes = boxes.astype(np.float64)
    with np.errstate(invalid="ignore"):
        sound = np.isfinite(boxes).all(-1) & (boxes[..., 0] >= 0) & (sizes_of(boxes[..., 1:]) > 0).all(-1)
    boxes[~sound] = -1, 0, 0, 0, 0
    if classes and (most := boxes[..., 0].max(initial=0)) >= classes:
        raise UnfitError(f"A box has the class {most:g}, but the network's are numbered 0 to {classes - 1}.")
    return boxes


def _stray(numbers: Array, count: int) -> int | None:
    least, most = int(numbers.min()), int(numbers.max())
    return least if least < 0 else most if most >= count else None


def _part(parts: Mapping[str, Target], layer: str, *kinds: type[Target]) -> Target:
    part = parts.get(layer)
    if part is None or not isinstance(part, kinds):
        raise UnfitError(f"The layer {layer} needs {' or '.join(kind.__name__.lower() for kind in kinds)} to be fed.")
    if part.array.dtype.kind not in _REAL_KINDS or not part.array.ndim:
        raise UnfitError(f"Samples must be a list of real numbers, not {part.array.dtype} of {part.array.shape}.")
    return part


def _check_numbers(numbers: Target, value: Value) -> None:
    if math.prod(numbers.array.shape[1:]) != value.size:
        raise UnfitError(f"Samples of the shape {numbers.array.shape[1:]} don't fit {value.shape}.")


def _check_labels(labels: Labels, classes: int) -> None:
    array, weights = labels.array, labels.class_weights
    if array.ndim != 1 or array.dtype.kind not in _WHOLE_KINDS:
        raise UnfitError(f"Labels must be one whole number for each sample, not {array.dtype} of {array.shape}.")
    if weights is not None and weights.shape != (classes,):
        raise UnfitError(f"{classes} classes need a weight each, not an array of {weights.shape}.")
