"""Seeded random models, whose import must give what onnxruntime does."""

import math

import numpy as np
import pytest

from layerloom.core.formats.onnx_in.refusals import ImportRefusedError
from support.onnx_models import Sketch
from support.seeds import seeds


def _factors(random, size):
    shape = [1] * random.integers(1, 5)
    for prime in (2, 3, 5, 7, 11, 13):
        while size % prime == 0:
            shape[random.integers(len(shape))] *= prime
            size //= prime
    return [*shape[:-1], shape[-1] * size]


def _step(s, random, y, shape):
    """One more node on a value whose samples have this shape."""
    shape, axis = list(shape), int(random.integers(len(shape)))
    length = shape[axis]

    def resized(new):
        return [*shape[:axis], new, *shape[axis + 1 :]]

    match random.integers(13) if math.prod(shape) < 400 else 3:
        case 0 | 1:
            order = random.permutation(len(shape))
            return s.Transpose(y, perm=[0, *(order + 1).tolist()]), [shape[each] for each in order]
        case 2:
            new = _factors(random, math.prod(shape))
            return s.Reshape(y, [0, *new]), new
        case 3:
            start, step = int(random.integers(length)), int(random.choice([1, 1, 2, -1]))
            return s.Slice(y, [start], [9999 * step], [axis + 1], [step]), resized(len(range(length)[start::step]))
        case 4:
            return s.Concat(y, s.Tanh(y), axis=axis + 1), resized(2 * length)
        case 5:
            varied = [each if random.random() < 0.5 else 1 for each in shape]
            return getattr(s, random.choice(["Add", "Mul", "Sub"]))(y, s.weights(*varied)), shape
        case 6:
            return s.Softmax(y, axis=axis + 1), shape
        case 7:
            return s.Add(s.MatMul(y, s.weights(shape[-1], 3)), s.weights(3)), [*shape[:-1], 3]
        case 8:
            return s.Mul(y, getattr(s, random.choice(["ReduceMean", "ReduceMax"]))(y, axes=[axis + 1])), shape
        case 9:
            pads = np.zeros((2, len(shape) + 1), int)
            pads[:, axis + 1] = random.integers(3, size=2)
            return s.Pad(y, pads.ravel()), resized(length + int(pads.sum()))
        case 10:
            return s.Tile(y, [1, *(2 if at == axis else 1 for at in range(len(shape)))]), resized(2 * length)
        case 11:
            return s.Gather(s.Concat(y, s.Relu(y), axis=axis + 1), [length], axis=axis + 1), resized(1)
    return s.LayerNormalization(
        y, s.weights(*shape[axis:]), s.weights(*shape[axis:]), axis=axis + 1, epsilon=0.1
    ), shape


@pytest.mark.parametrize("seed", seeds(15, 60))
def test_any_chain_of_moves_and_arithmetic(seed, tmp_path):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 5, random.integers(1, 5)).tolist()
    s, y = Sketch(shape, ["N", 1, 2][seed % 3]), "x"
    for _ in range(8):
        y, shape = _step(s, random, y, shape)
    s.imported(tmp_path, y)


@pytest.mark.parametrize("seed", seeds(24, 80))
def test_any_window(seed, tmp_path):
    random = np.random.default_rng(seed)
    operator, axes = ["Conv", "ConvTranspose", "MaxPool", "AveragePool"][seed % 4], int(random.integers(1, 3))
    s = Sketch([2, *random.integers(7, 11, axes).tolist()])
    kernel = random.integers(1, 5, axes)
    strides = np.minimum(random.integers(1, 4, axes), kernel)
    attributes = {"kernel_shape": kernel.tolist(), "strides": strides.tolist()}
    if random.random() < 0.35:
        attributes["auto_pad"] = str(random.choice(["SAME_UPPER", "SAME_LOWER", "VALID"]))
    else:
        attributes["pads"] = random.integers(0, np.tile(kernel // 2 + 1, 2)).tolist()
        if "Conv" in operator:
            attributes["dilations"] = random.integers(1, 3, axes).tolist()
        else:
            attributes["ceil_mode"] = int(random.integers(2))
        if operator == "ConvTranspose":
            attributes["output_padding"] = random.integers(0, strides).tolist()
        if operator == "AveragePool":
            attributes["count_include_pad"] = int(random.integers(2))
    weights = [s.weights(2, 2, *kernel), s.weights(2)] if "Conv" in operator else []
    y = getattr(s, operator)("x", *weights, **attributes)
    try:
        s.imported(tmp_path, y)
    except ImportRefusedError as error:
        assert operator == "MaxPool"
        assert "padding" in str(error)
