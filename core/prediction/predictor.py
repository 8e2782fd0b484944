"""Predicting one sample at a time, as a camera or a sensor delivers them."""

import math

import numpy as np
from numpy.typing import ArrayLike

from layerloom.core.arrays import Array, Shape, Weights, format_shape
from layerloom.core.data.errors import DataError
from layerloom.core.data.layout import as_numbers
from layerloom.core.data.loading import as_array
from layerloom.core.data.schema import Schema
from layerloom.core.engine import open_engine
from layerloom.core.engine.feed import Feed
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.data_fit import bind_targets, same_numbers
from layerloom.core.prediction.inference import bare_schema
from layerloom.core.training.feeding import input_feed


class Predictor:
    """Everything is laid out once, so a call costs little beyond its arithmetic. Use it from one thread at a time."""

    def __init__(self, analysis: Analysis, weights: Weights, schema: Schema | None) -> None:
        program, schema = analysis.program(), schema or bare_schema(analysis)
        arrays = {part.name: np.zeros((1, *part.shape), np.float32) for part in schema.inputs}
        self._slots = [array[0] for array in arrays.values()]
        feed = Feed(input_feed(analysis.inputs, schema, arrays))
        wanted = [each.prediction for each in program.objectives]
        self._run, results = open_engine(program, weights, threads=1).prepare_single(feed, wanted)
        targets = bind_targets(analysis.inputs, analysis.outputs, schema)
        self._outputs: dict[str, tuple[Array, list[Array]]] = {}
        for node, result in zip(analysis.outputs, results, strict=True):
            target = targets.get(node.id)
            scaled = target and target.task == "regression" and math.prod(target.shape) == result.size
            scaling = target.scaling.spread(target.shape) if target and scaled else ()
            self._outputs[node.name] = result, [part.reshape(result.shape) for part in scaling]

    def __call__(self, *sample: ArrayLike) -> Array | dict[str, Array]:
        """Takes a raw array for each input, with no batch axis, and answers as `Model.predict`."""
        if len(sample) != len(self._slots):
            raise DataError(f"The network takes {len(self._slots)} arrays, not {len(sample)}.")
        finite = True
        for slot, given in zip(self._slots, sample, strict=True):
            ready = isinstance(given, np.ndarray) and given.shape == slot.shape and given.dtype.char in "fBH"
            slot[...] = given if ready else _fitted(given, slot.shape)
            finite = finite and np.count_nonzero(np.isfinite(slot)) == slot.size
        self._run()
        outputs = {
            name: ((result - scaling[1]) / scaling[0]).astype(np.float32) if scaling else result.copy()
            for name, (result, scaling) in self._outputs.items()
        }
        # A ReLU or a tanh can turn an infinity into an answer that looks sound.
        for output in () if finite else outputs.values():
            output[...] = np.nan
        return next(iter(outputs.values())) if len(outputs) == 1 else outputs


def _fitted(sample: ArrayLike, shape: Shape) -> Array:
    array = as_numbers(as_array(sample, "The sample"), "The sample")
    if same_numbers(array.shape, shape):
        return array.reshape(shape)
    if len(shape) == 3 and array.shape == (*shape[1:], shape[0]):
        return array.transpose(2, 0, 1)
    raise DataError(f"The sample is {format_shape(array.shape)}, but the network expects {format_shape(shape)}.")
