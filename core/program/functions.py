"""The functions of one number that engines offer, in plain NumPy. Each gives its value and its slope."""

import math
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

from layerloom.core.arrays import Array

Function: TypeAlias = Literal[
    "relu",
    "clamp",
    "leaky-relu",
    "elu",
    "gelu",
    "silu",
    "sigmoid",
    "tanh",
    "softplus",
    "softsign",
    "asinh",
    "line",
    "power",
]


def sigmoid(x: Array) -> Array:
    result: Array = np.exp(-np.logaddexp(0, -x))
    return result


def _elu(x: Array, a: float, b: float) -> tuple[Array, Array]:
    below = np.minimum(x, 0)
    return b * np.where(x > 0, x, a * np.expm1(below)), b * np.where(x > 0, 1, a * np.exp(below))


def _gelu(x: Array, a: float, b: float) -> tuple[Array, Array]:
    share = np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2
    return x * share, share + x * np.exp(-(x**2) / 2) / math.sqrt(2 * math.pi)


def _softplus(x: Array, a: float, b: float) -> tuple[Array, Array]:
    return np.where(a * x > b, x, np.logaddexp(0, a * x) / a), np.where(a * x > b, 1, sigmoid(a * x))


FUNCTIONS: dict[Function, Callable[[Array, float, float], tuple[Array, Any]]] = {
    "relu": lambda x, a, b: (np.maximum(x, 0), x > 0),
    "clamp": lambda x, a, b: (np.clip(x, a, b), (x > a) & (x < b)),
    "leaky-relu": lambda x, a, b: (np.where(x > 0, x, a * x), np.where(x > 0, 1, a)),
    "elu": _elu,  # a is alpha, and b scales the whole
    "gelu": _gelu,
    "silu": lambda x, a, b: (x * sigmoid(x), sigmoid(x) * (1 + x * sigmoid(-x))),
    "sigmoid": lambda x, a, b: (sigmoid(x), sigmoid(x) * sigmoid(-x)),
    "tanh": lambda x, a, b: (np.tanh(x), 1 - np.tanh(x) ** 2),
    "softplus": _softplus,  # a is beta, and b the threshold
    "softsign": lambda x, a, b: (x / (1 + abs(x)), 1 / (1 + abs(x)) ** 2),
    "asinh": lambda x, a, b: (np.arcsinh(x), 1 / np.sqrt(1 + x**2)),
    "line": lambda x, a, b: (a * x + b, a),
    "power": lambda x, a, b: (b * x**a, a * b * x ** (a - 1) if a else 0),
}
