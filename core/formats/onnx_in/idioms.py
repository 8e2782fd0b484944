"""Activations and normalisations that an exporter spelled out in arithmetic.

Every exporter and version spells them differently, so they are recognised by what they compute: the nodes behind a
value are run on probes, and the result is compared with each layer's.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.onnx_in import geometry
from layerloom.core.formats.onnx_in.calls import Allowance, Call, Known, tidy_number
from layerloom.core.formats.onnx_in.flow import Flow
from layerloom.core.formats.onnx_in.folding import REDUCING, VALUE_BY_VALUE
from layerloom.core.formats.onnx_in.reducing import over_axes, standardised
from layerloom.core.formats.onnx_in.refusals import NODE_FAULTS
from layerloom.core.formats.onnx_in.scaling import scaled
from layerloom.core.layers.activations import (
    ELU,
    GELU,
    SELU,
    LeakyReLU,
    ReLU,
    ReLU6,
    ScaledTanh,
    SiLU,
    Softplus,
    Softsign,
)
from layerloom.core.layers.base import Layer
from layerloom.core.layers.clipping import HardSigmoid, HardSwish
from layerloom.core.layers.normalisation import L2Norm
from layerloom.core.program.builder import Builder
from layerloom.core.program.operations.base import TwinRun
from layerloom.core.program.values import Value

_RUNNABLE = {**VALUE_BY_VALUE, **REDUCING, "Expand": VALUE_BY_VALUE["Identity"]}
_ENDINGS = ("Mul", "Div", "Add", "Sub", "Clip", "Where", "Max", "Min", "Sigmoid")
_MOST_NODES = 24
_LARGEST_PROBE = 1 << 18
_FAR = np.geomspace(8, 1e12, 25)
_LINE = np.concatenate([[-1.0], np.linspace(-8, 8, 641) + 1e-3, _FAR, -_FAR])
_CURVES = (GELU(), GELU(True), SiLU(), HardSwish(), HardSigmoid(), ReLU(), ReLU6(), SELU(), Softsign(), ScaledTanh())


class Made(NamedTuple):
    """How a value that depends on the data came about. `inputs` has its call's inputs by name."""

    order: int
    call: Call
    inputs: Sequence[str]


def recognise(name: str, made: Mapping[str, Made], values: Mapping[str, Known | None]) -> tuple[str, Flow] | None:
    """The value as one layer after some earlier value, if it is that, with that value's name."""
    if made[name].call.operator not in _ENDINGS:
        return None
    region = _region(name, made)
    roots = {source for each in region.values() for source in each.inputs if isinstance(values.get(source), Flow)}
    for root in sorted(roots, key=lambda root: (made[root].order if root in made else -1, root)):
        x, nodes = values[root], _between(root, name, region, values)
        assert isinstance(x, Flow)
        if len(nodes) > 1:
            is_norm = any(each.call.operator in REDUCING for each in nodes.values())
            try:
                if found := (_normalisation if is_norm else _activation)(x, root, nodes):
                    return root, found
            except NODE_FAULTS:
                continue
    return None


def _region(name: str, made: Mapping[str, Made]) -> dict[str, Made]:
    names = [name]
    for each in names:
        sources = (source for source in made[each].inputs if source in made and source not in names)
        names += [source for source in sources if made[source].call.operator in _RUNNABLE][: _MOST_NODES - len(names)]
    return {each: made[each] for each in names}


def _between(root: str, end: str, region: Mapping[str, Made], values: Mapping[str, Known | None]) -> dict[str, Made]:
    """The nodes from the root to the end, in order, or none if anything else that varies comes in."""
    found, waiting = {}, [end]
    while waiting:
        name = waiting.pop()
        if name and name != root and name not in found and not isinstance(values.get(name), np.ndarray):
            if name not in region:
                return {}
            found[name] = region[name]
            waiting += region[name].inputs
    return dict(sorted(found.items(), key=lambda item: item[1].order))


def _run(root: str, nodes: Mapping[str, Made], probe: Array) -> Array:
    values = {root: probe}
    for name, (_, call, inputs) in nodes.items():
        args = [values.get(source, arg) for source, arg in zip(inputs, call.args, strict=True)]
        result = _RUNNABLE[call.operator](replace(call, args=args, allowance=Allowance(probe.size)))
        assert isinstance(result, np.ndarray)
        values[name] = result
    return values[name]


def _constants(nodes: Mapping[str, Made]) -> list[Array]:
    calls = [each.call for each in nodes.values() if each.call.operator in VALUE_BY_VALUE]
    limits = [np.array(call.get("min")) for call in calls if "min" in call.attributes]
    return [*limits, *(arg for call in calls for arg in call.args if isinstance(arg, np.ndarray))]


def _keeps_shape(x: Flow, nodes: Mapping[str, Made]) -> bool:
    expanded = [each.call.integers("shape", 1) or () for each in nodes.values() if each.call.operator == "Expand"]
    return np.broadcast_shapes(x.shape, *expanded, *(each.shape for each in _constants(nodes))) == x.shape


def _activation(x: Flow, root: str, nodes: Mapping[str, Made]) -> Flow | None:
    if any(each.size > 1 for each in _constants(nodes)) or not _keeps_shape(x, nodes):
        return None
    y = _run(root, nodes, _LINE).ravel()
    below = float(y[0])
    fitted: list[Layer] = (
        [LeakyReLU(tidy_number(-below)), ELU(tidy_number(below / math.expm1(-1)))] if -1 < below < 0 else []
    )
    if any(each.call.operator == "Softplus" for each in nodes.values()):
        numbers = [tidy_number(each.item()) for each in _constants(nodes) if 1e-6 < each.item() < 1e6][:4]
        fitted += [Softplus(beta, threshold) for beta in (1.0, *numbers) for threshold in (20.0, *numbers)]
    layer = next((each for each in (*_CURVES, *fitted) if np.allclose(y, _curve(each), 1e-5, 1e-5)), None)
    return x.through(layer) if layer else None


@lru_cache(32)
def _curve(layer: Layer) -> Array:
    builder, source = Builder(), Value(_LINE.shape)
    layer.lower(builder, source)
    values = {source: _LINE[None]}
    for operation in builder.operations:
        (values[operation.y],), _ = operation.twin(TwinRun({}), *(values[each] for each in operation.inputs))
    return np.ravel(values[builder.operations[-1].y])


def _normalisation(x: Flow, root: str, nodes: Mapping[str, Made]) -> Flow | None:
    reductions = [each.call for each in nodes.values() if each.call.operator in REDUCING]
    axes, *others = {tuple(geometry.reduced_axes(replace(call, args=[x, *call.args[1:]]))) for call in reductions}
    shape = [length if axis in axes else 1 for axis, length in enumerate(x.shape)]
    if others or not all(call.get("keepdims", 1) for call in reductions) or not _keeps_shape(x, nodes):
        return None
    if not 1 < math.prod(shape) <= _LARGEST_PROBE:
        return None
    random = np.random.default_rng(0)
    probes = [size * (random.normal(size=shape) + 0.7) for size in (1, 1e-14, 1e-8, 1e-5, 1e-3, 0.1, 3, 1e3)]
    results = [_run(root, nodes, probe) for probe in probes]
    mirrored, constants = _run(root, nodes, -probes[0]), _constants(nodes)
    small = [tidy_number(each.item()) for each in constants if each.size == 1 and 0 < each.item() <= 0.5]
    for epsilon in (*small, 0.0):
        standard = [(probe - probe.mean()) / np.sqrt(probe.var() + epsilon) for probe in probes]
        scale, offset = (results[0] - mirrored) / (2 * standard[0]), (results[0] + mirrored) / 2
        is_affine = any(each.size > 1 for each in constants)
        expected = [each * scale + offset if is_affine else each for each in standard]
        if scale.shape == probes[0].shape and np.allclose(results, expected, 1e-6, 1e-6):
            y = standardised(x, axes, epsilon)
            return scaled(y, reductions[0].allowance, scale, offset) if is_affine else y
    for epsilon in (*small, *map(math.sqrt, small), 1e-18):
        if np.allclose(results, [probe / max(np.sqrt(np.sum(probe**2)), epsilon) for probe in probes], 1e-6, 1e-9):
            return over_axes(x, axes, partial(L2Norm, 1.0, epsilon=tidy_number(epsilon)))
    return None
