"""LSTM, GRU and RNN nodes."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.onnx_in.calls import Call, Handler
from layerloom.core.formats.onnx_in.cutting import crop
from layerloom.core.formats.onnx_in.flow import Batch, Flow
from layerloom.core.formats.onnx_in.refusals import require, require_fit
from layerloom.core.formats.onnx_in.steps import Tap, add
from layerloom.core.layers.merges import Concat
from layerloom.core.layers.recurrent import GRU, LSTM, RNN, Recurrent

# The layer, where each of its gates is among ONNX's, and its activations.
_CELLS: dict[str, tuple[type[Recurrent], list[int], list[str]]] = {
    "LSTM": (LSTM, [0, 2, 3, 1], ["sigmoid", "tanh", "tanh"]),
    "GRU": (GRU, [1, 0, 2], ["sigmoid", "tanh"]),
    "RNN": (RNN, [0], ["tanh"]),
}
_DIRECTIONS = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}


def recurrent_weights(operator: str, w: Array, r: Array, b: Array | None) -> dict[str, Array]:
    """One direction's W, R and B, with the layer's names and order of gates."""
    order = _CELLS[operator][1]
    arrays = {"weight_ih_l0": w, "weight_hh_l0": r}
    if b is not None:
        arrays["bias_ih_l0"], arrays["bias_hh_l0"] = np.split(b, 2)
    return {name: each.reshape(len(order), -1)[order].reshape(each.shape) for name, each in arrays.items()}


def _recurrent(call: Call) -> list[Flow]:
    x, batch_first = call.flow(), call.get("layout", 0)
    require_fit(x.ndim == 3)
    x = x.transposed((1, 0, 2)) if batch_first else x
    x.require_batch_at(1)
    directions, steps = _DIRECTIONS[call.get("direction", "forward")], x.shape[0]
    _require_plain(call, steps, len(directions))
    w, r, b = call.constant(1), call.constant(2), call.optional(3, "biases")
    require_fit(len(w) == len(r) == len(directions))
    units, source = r.shape[-1], x.laid_out([[0], [2]])
    sequences, lasts = [], []
    for at, backwards in enumerate(directions):
        weights = recurrent_weights(call.operator, w[at], r[at], None if b is None else b[at])
        layer = _CELLS[call.operator][0](units, "sequence", b is not None, backwards)
        sequences.append(add(layer, source, **weights))
        lasts.append(crop(sequences[-1], 0, 0 if backwards else steps - 1, 1))
    count, samples = len(directions), x.batch.samples if x.batch else 0
    y = Flow.over(
        _joined(sequences, 1), (steps, count, 1, units), [[0], [1, 3]], Batch(2, samples) if samples else None
    )
    last = Flow.over(_joined(lasts, 0), (count, 1, units), [[0], [2]], x.batch)
    return [y.transposed((2, 0, 1, 3)), last.transposed((1, 0, 2))] if batch_first else [y, last]


def _joined(taps: list[Tap], axis: int) -> Tap:
    return add(Concat(axis=axis), *taps) if len(taps) > 1 else taps[0]


def _require_plain(call: Call, steps: int, directions: int) -> None:
    usual = _CELLS[call.operator][2]
    named = [name.lower() for name in call.get("activations") or usual * directions]
    require(named[: len(usual) * directions] == usual * directions, f"Its activations are not {', '.join(usual)}.")
    require("clip" not in call.attributes and not call.get("input_forget"), "It clips or couples its gates.")
    require(
        call.operator != "GRU" or call.get("linear_before_reset"),
        "It resets its state before the product. The layer does so after it, as PyTorch and Keras do.",
    )
    require(not any(call.wanted[2:]), "Its cell memory is used, and the layer gives only its state.")
    lengths = call.optional(4, "sequence lengths")
    require(lengths is None or (lengths == steps).all(), "Its sequences have several lengths.")
    for index, role in ((5, "first state"), (6, "first memory"), (7, "peephole weights")):
        given = call.optional(index, role)
        require(given is None or not given.any(), f"It has a non-zero {role}, which the layer lacks.")


RECURRENT: dict[str, Handler] = dict.fromkeys(_CELLS, _recurrent)
