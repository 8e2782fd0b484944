"""Recurrent cells in ONNX's operators, which order the gates otherwise and put the steps before the batch."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.onnx_out.draft import Draft, Tensor
from layerloom.core.program.operations.products import Product
from layerloom.core.program.operations.recurrence import Recur
from layerloom.core.program.values import Weight

# PyTorch's gates, in ONNX's order.
_ORDERS = {"rnn": [0], "lstm": [0, 3, 1, 2], "gru": [1, 0, 2]}


def cell(
    draft: Draft, op: Recur, x: Tensor, entry: Product | None, *, last_step: bool = False, backwards: bool = False
) -> Tensor:
    """x is steps×features, which `entry` turns into the input's share of the gates. With none, x is that share."""
    order, (_, gates, units) = _ORDERS[op.cell], op.x.shape

    def held(name: str, arrays: list[Array], *weights: Weight | None) -> Tensor:
        array = np.concatenate([each.reshape(gates, units, -1)[order].reshape(1, *each.shape) for each in arrays], 1)
        return draft.holding(name, array, *weights) if entry else draft.constant(array, name)

    outer = held("W", [draft.array(entry.weight) if entry else np.eye(gates * units)], entry.weight if entry else None)
    biases = (entry.bias if entry else None, op.bias)
    rows = [draft.array(each) if each else np.zeros(gates * units) for each in biases]
    weights = outer, held("R", [draft.array(op.weight)], op.weight), held("B", rows, *biases) if any(biases) else None
    settings = {"hidden_size": units, "direction": "reverse" if backwards else "forward"}
    settings |= {"linear_before_reset": 1} if op.cell == "gru" else {}
    steps = draft.add("Transpose", x, perm=[1, 0, 2])
    states, last = draft.add_several(2, op.cell.upper(), steps, *weights, **settings)
    if last_step:
        return draft.add("Squeeze", last, draft.whole([0], "axes"))
    return draft.add("Transpose", draft.add("Squeeze", states, draft.whole([1], "axes")), perm=[1, 0, 2])


def recur(draft: Draft, op: Recur, x: Tensor) -> Tensor:
    steps, gates, units = op.x.shape
    return cell(draft, op, draft.reshape(x, (steps, gates * units)), None)
