"""Which numbers tiny-dnn stores for each layer, and in which order."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from layerloom.core.arrays import Array, Shape, Weights
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.parts import Node
from layerloom.core.layers.convolution import Filters, Transposed
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.enlarging import AvgUnpool1d, AvgUnpool2d
from layerloom.core.layers.normalisation import BatchNorm
from layerloom.core.layers.pooling import AvgPool1d, AvgPool2d, TrainableAvgPool1d, TrainableAvgPool2d, Windowed
from layerloom.core.layers.recurrent import GRU, LSTM, RNN

_PLAIN_POOLS = (AvgPool1d, AvgPool2d)
_POOLS = (*_PLAIN_POOLS, TrainableAvgPool1d, TrainableAvgPool2d, AvgUnpool1d, AvgUnpool2d)

# Where PyTorch keeps each of tiny-dnn's gates: for the input matrices and biases, and for the state matrices.
_GATES = {RNN: ((0,), (0,)), LSTM: ((0, 1, 2, 3), (0, 1, 2, 3)), GRU: ((1, 0, 2), (2, 1, 0))}

Held: TypeAlias = dict[str, dict[str, Array]]


class NoPlaceError(Exception):
    """The file's numbers for a layer mean something that the network can't hold."""


@dataclass(frozen=True)
class Part(ABC):
    """One of tiny-dnn's layers. `own` has the shapes of the node's weights by name."""

    node: Node
    own: Mapping[str, Shape]
    channels: int  # that arrive

    @property
    def size(self) -> int:
        return sum(map(math.prod, self.stored))

    @property
    @abstractmethod
    def stored(self) -> list[Shape]:
        """The shapes of the arrays in the file."""

    @abstractmethod
    def encode(self, weights: Weights) -> list[Array]: ...

    @abstractmethod
    def decode(self, *arrays: Array) -> Held: ...

    @property
    def _bias(self) -> list[Shape]:
        return [self.own["bias"]] if "bias" in self.own else []

    def _with_bias(self, weight: Array, weights: Weights) -> list[Array]:
        return [weight, *(weights[self.node.id]["bias"] for _ in self._bias)]

    def _held(self, *arrays: Array) -> Held:
        return {self.node.id: dict(zip(("weight", "bias"), arrays, strict=False))}


class _Dense(Part):
    @property
    def stored(self) -> list[Shape]:
        return [self.own["weight"][::-1], *self._bias]

    def encode(self, weights: Weights) -> list[Array]:
        return self._with_bias(weights[self.node.id]["weight"].T, weights)

    def decode(self, *arrays: Array) -> Held:
        return self._held(arrays[0].T, *arrays[1:])


class Kernels(Part):
    """The file has a kernel for every pair of channels, whatever the groups."""

    @property
    def stored(self) -> list[Shape]:
        assert isinstance(self.node.layer, Filters)
        return [(self.node.layer.channels, self.channels, *self.own["weight"][2:]), *self._bias]

    def encode(self, weights: Weights) -> list[Array]:
        every = np.zeros(self.stored[0], np.float32)
        self._as_ours(every)[self._within_groups()] = weights[self.node.id]["weight"]
        return self._with_bias(every, weights)

    def decode(self, *arrays: Array) -> Held:
        return self._held(self._as_ours(arrays[0])[self._within_groups()], *arrays[1:])

    def between_groups(self, every: Array) -> int:
        """How many kernels that join one group to another are not zero."""
        used = np.asarray(self._as_ours(every).any(tuple(range(2, every.ndim))))
        return int(used.sum() - used[self._within_groups()].sum())

    def _as_ours(self, every: Array) -> Array:
        return every.swapaxes(0, 1) if isinstance(self.node.layer, Transposed) else every

    def _within_groups(self) -> tuple[Array, Array]:
        rows, width = self.own["weight"][:2]
        groups = math.prod(self.stored[0][:2]) // (rows * width)
        row = np.arange(rows)[:, None]
        return row, row // (rows // groups) * width + np.arange(width)


@dataclass(frozen=True)
class _Pool(Part):
    """Every average pool of tiny-dnn's has weights. Since 2015, unused scales follow those of the channels."""

    scales: int

    @property
    def stored(self) -> list[Shape]:
        return [(self.scales,), (self.channels,)]

    def encode(self, weights: Weights) -> list[Array]:
        held = weights[self.node.id] if self.own else {"weight": np.ones(self.channels)}
        return [np.pad(held["weight"], (0, self.scales - self.channels)), held.get("bias", np.zeros(self.channels))]

    def decode(self, *arrays: Array) -> Held:
        scales, biases = arrays[0][: self.channels], arrays[1]
        if self.own:
            return self._held(scales, biases)
        if (scales != 1).any() or biases.any():
            raise NoPlaceError(
                f"it has learned scales and biases for “{self.node.name}”, which is a plain average pool. "
                "Put a trainable average pool in its place."
            )
        return {}


class _Statistics(Part):
    @property
    def stored(self) -> list[Shape]:
        return [(self.channels,)] * 2

    def encode(self, weights: Weights) -> list[Array]:
        return [weights[self.node.id][name] for name in ("running_mean", "running_var")]

    def decode(self, *arrays: Array) -> Held:
        neutral = {"weight": np.ones(self.channels), "bias": np.zeros(self.channels)} if "weight" in self.own else {}
        return {self.node.id: neutral | {"running_mean": arrays[0], "running_var": arrays[1]}}


class _Gates(Part):
    """The file has one bias for each gate, which is the sum of PyTorch's two."""

    @property
    def stored(self) -> list[Shape]:
        (rows, features), (_, units) = self.own["weight_ih_l0"], self.own["weight_hh_l0"]
        gates = rows // units
        biases: list[Shape] = [(gates, units)] if "bias_ih_l0" in self.own else []
        return [(gates, features, units), (gates, units, units), *biases]

    def encode(self, weights: Weights) -> list[Array]:
        held, (outer, inner) = weights[self.node.id], self._orders
        sides = (("weight_ih_l0", outer), ("weight_hh_l0", inner))
        arrays = [np.stack(np.split(held[name], len(order)))[order].swapaxes(1, 2) for name, order in sides]
        if "bias_ih_l0" in self.own:
            arrays.append((held["bias_ih_l0"] + held["bias_hh_l0"]).reshape(len(outer), -1)[outer])
        return arrays

    def decode(self, *arrays: Array) -> Held:
        outer, inner = map(np.argsort, self._orders)
        held = {
            "weight_ih_l0": np.concatenate(arrays[0][outer].swapaxes(1, 2)),
            "weight_hh_l0": np.concatenate(arrays[1][inner].swapaxes(1, 2)),
        }
        if len(arrays) > 2:
            held |= {"bias_ih_l0": arrays[2][outer].ravel(), "bias_hh_l0": np.zeros(arrays[2].size)}
        return {self.node.id: held}

    @property
    def _orders(self) -> list[list[int]]:
        return next(list(map(list, orders)) for kind, orders in _GATES.items() if isinstance(self.node.layer, kind))


@dataclass(frozen=True)
class _PlainCell(Part):
    """tiny-dnn's RNN is ours and then a dense layer of the same size. `after` is that layer, if the network has it."""

    after: Part | None

    @property
    def stored(self) -> list[Shape]:
        first, second, *bias = self._gates.stored
        return [first, second, second[1:], *bias, *(shape[1:] for shape in bias)]

    def encode(self, weights: Weights) -> list[Array]:
        first, second, *bias = self._gates.encode(weights)
        units = second.shape[-1]
        last = self.after.encode(weights) if self.after else [np.eye(units), np.zeros(units)]
        return [first, second, last[0], *bias, *last[1 : 1 + len(bias)]]

    def decode(self, *arrays: Array) -> Held:
        first, second, last, *biases = arrays
        held = self._gates.decode(first, second, *biases[:1])
        if self.after:
            return held | self.after.decode(last, *biases[1:])
        if not np.array_equal(last, np.eye(len(last))) or any(bias.any() for bias in biases[1:]):
            raise NoPlaceError(
                f"tiny-dnn's RNN ends in a dense layer, whose weights have no place. Put a Dense of {len(last)} units "
                f"straight after “{self.node.name}”, with “Last axis” on, and with a bias if that has one."
            )
        return held

    @property
    def _gates(self) -> _Gates:
        return _Gates(self.node, self.own, self.channels)


_PARTS: Mapping[type, type[Part]] = {Dense: _Dense, Filters: Kernels, BatchNorm: _Statistics, LSTM: _Gates, GRU: _Gates}


def layers_without_order(analysis: Analysis) -> list[Node]:
    """Those with weights that tiny-dnn has no layer for."""
    known = (*_PARTS, *_POOLS, RNN)
    weighted = [node for node in analysis.network if analysis.facts[node.id].weights]
    return [node for node in weighted if not isinstance(node.layer, known) or getattr(node.layer, "backwards", False)]


def parts_of(analysis: Analysis, *, old_pools: bool = False) -> Iterator[Part]:
    """In the file's order. The shapes of all the network's layers must be known."""
    taken: set[str] = set()
    for node in analysis.network:
        layer, arguments = node.layer, _arguments(analysis, node) if node.inputs else None
        if arguments is None or node.id in taken:
            continue
        if isinstance(layer, _POOLS):
            assert isinstance(layer, Windowed)
            yield _Pool(*arguments, arguments[2] * (1 if old_pools else math.prod(layer.per_axis(layer.window))))
        elif isinstance(layer, RNN):
            after = _dense_after(analysis, node, layer)
            taken.update([after.node.id] if after else [])
            yield _PlainCell(*arguments, after)
        else:
            yield from (part(*arguments) for kind, part in _PARTS.items() if isinstance(layer, kind))


def _arguments(analysis: Analysis, node: Node) -> tuple[Node, dict[str, Shape], int]:
    facts = analysis.facts[node.id]
    return node, {weight.name: weight.shape for weight in facts.weights}, facts.inputs[0].shape[0]


def _dense_after(analysis: Analysis, node: Node, cell: RNN) -> Part | None:
    followers = [analysis.graph.node(wire.target) for wire in analysis.graph.wires_out_of(node.id)]
    if len(followers) != 1 or not isinstance(dense := followers[0].layer, Dense):
        return None
    part = _Dense(*_arguments(analysis, followers[0]))
    return part if part.own["weight"] == (cell.units, cell.units) and dense.bias == cell.bias else None
