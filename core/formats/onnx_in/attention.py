"""Finding self-attention among dense layers, products and a softmax.

Exporters move the heads about in many ways, so the moves are not matched. Each number is followed through them.
"""

import math
from typing import NamedTuple

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.onnx_in.refusals import require_fit
from layerloom.core.formats.onnx_in.steps import Step, Tap, add
from layerloom.core.layers.activations import Softmax
from layerloom.core.layers.arithmetic import Scale
from layerloom.core.layers.attention import SelfAttention
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.merges import MatrixProduct
from layerloom.core.layers.regularisation import Dropout
from layerloom.core.layers.shapes import Crop, Flatten, Permute, Reshape, Slice
from layerloom.core.program.builder import Builder
from layerloom.core.program.operations.copies import Copy

_LARGEST_FOLLOWED = 1 << 24


class _Traced(NamedTuple):
    """A value is `factor` times the numbers at `places` in the flattened output of `step`."""

    step: Step
    places: Array
    factor: float

    @property
    def is_unmoved(self) -> bool:
        size = self.step.values[0].size
        return self.places.size == size and np.array_equal(self.places.ravel(), np.arange(size))


def self_attention(last: Step) -> Tap | None:
    """The one layer that ends with this dense layer, if there is one."""
    if not (isinstance(last.layer, Dense) and last.layer.last_axis and last.sources[0].shape == last.values[0].shape):
        return None
    gathered = _trace(last.sources[0])
    if not isinstance(gathered.step.layer, MatrixProduct) or gathered.places.ndim != 2:
        return None
    shares, values = map(_trace, gathered.step.sources)
    softmax, (steps, features) = shares.step.layer, gathered.places.shape
    if not (isinstance(softmax, Softmax) and softmax.axis == len(shares.step.values[0].shape) - 1):
        return None
    scores = _trace(shares.step.sources[0])
    if not (isinstance(scores.step.layer, MatrixProduct) and shares.is_unmoved and scores.is_unmoved):
        return None
    queries, keys = map(_trace, scores.step.sources)
    size = values.places.shape[-1]
    heads, parts = features // size, (queries, keys._replace(places=keys.places.swapaxes(-1, -2)), values)
    sources = {tap for part in parts for tap in part.step.sources}
    if {part.places.shape[-2:] for part in parts} != {(steps, size)} or scores.places.shape[-1] != steps:
        return None
    if [tap.shape for tap in sources] != [(steps, features)] or {part.places.size for part in parts} != {
        steps * features
    }:
        return None
    sharpness = scores.factor * queries.factor * math.sqrt(size) * keys.factor
    gains = sharpness, 1.0, values.factor * shares.factor * gathered.factor
    projections = [_projection(part, gain, steps, size) for part, gain in zip(parts, gains, strict=True)]
    head, step, within = np.unravel_index(gathered.places, (heads, steps, size))
    columns = head * size + within
    if None in projections or not _is_stepwise(step, columns) or len(set(columns[0])) != features:
        return None
    weight, bias = (np.concatenate([each[at] for each in projections if each]) for at in (0, 1))
    has_bias = any("bias" in each.weights for each in (last, *(part.step for part in parts)))
    weights = {"in_proj_weight": weight, "out_proj.weight": last.weights["weight"][:, np.argsort(columns[0])]}
    if has_bias:
        weights |= {"in_proj_bias": bias, "out_proj.bias": last.weights.get("bias", np.zeros(features))}
    tap = add(SelfAttention(heads, positions=False, bias=has_bias), *sources, **weights)
    tap.step.scope = shares.step.scope
    return tap


def _is_stepwise(steps: Array, columns: Array) -> bool:
    """Whether each row of these steps×features comes from its own step, and all from the same columns."""
    return bool((steps == np.arange(len(steps))[:, None]).all() and (columns == columns[0]).all())


def _projection(part: _Traced, gain: float, steps: int, size: int) -> tuple[Array, Array] | None:
    """The rows of a dense layer's weight and bias that make the queries, the keys or the values, head after head."""
    layer, weights = part.step.layer, part.step.weights
    if not (isinstance(layer, Dense) and layer.last_axis):
        return None
    step, rows = np.divmod(part.places.reshape(-1, steps, size).swapaxes(0, 1).reshape(steps, -1), layer.units)
    if not _is_stepwise(step, rows):
        return None
    gain = 1.0 if math.isclose(gain, 1, rel_tol=1e-6) else gain
    return gain * weights["weight"][rows[0]], gain * weights.get("bias", np.zeros(layer.units))[rows[0]]


def _trace(tap: Tap) -> _Traced:
    moves, factor = [], 1.0
    while tap.step.sources and tap.step.sources[0].step.values[0].size <= _LARGEST_FOLLOWED:
        layer = tap.step.layer
        if isinstance(layer, Scale) and not layer.offset:
            factor *= layer.scale
        elif isinstance(layer, Reshape | Flatten | Permute | Crop | Slice):
            moves.append(tap)
        elif not isinstance(layer, Dropout):
            break
        tap = tap.step.sources[0]
    require_fit(math.prod(tap.shape) <= 4 * _LARGEST_FOLLOWED)
    places = np.arange(math.prod(tap.shape), dtype=np.int32).reshape(tap.shape)
    for step, port in reversed(moves):
        builder, (source,) = Builder(), step.sources
        step.layer.lower(builder, source.step.values[source.port])
        for operation in builder.operations[port : port + 1]:
            assert isinstance(operation, Copy)
            places = operation.arrange(places)
    return _Traced(tap.step, places, factor)
