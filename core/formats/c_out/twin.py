"""An int8 plan in NumPy. Its integers are those of the C, bit for bit, so accuracy can be told with no compiler."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from layerloom.core.arrays import Array
from layerloom.core.formats.c_out.calls import Call, Record, Table, Tensor
from layerloom.core.formats.c_out.ends import quantising_line
from layerloom.core.formats.c_out.plan import Plan
from layerloom.core.formats.c_out.sound import log_mel_twin
from layerloom.core.formats.exporting.signature import ExportedInput
from layerloom.core.program.operations.base import TwinRun

_NUMBERS_AT_A_TIME = 1 << 18  # in one layer's values; the pixels under its windows are many times more


def decode(each: ExportedInput, raw: Array) -> Array:
    """A raw batch after the log-mel step or the reading of columns, rounded as the C does it."""
    raw = np.asarray(raw, np.float32)
    if each.sound:
        return log_mel_twin(raw, each.sound)
    if not (columns := each.columns):
        return raw
    cells = np.moveaxis(raw, each.axis + 1, -1)[..., columns.source]
    numbers = np.where(np.isnan(cells), columns.fill, cells - columns.origin)
    return np.moveaxis(np.where(columns.category < 0, numbers, cells == columns.category), -1, each.axis + 1)


def quantise(plan: Plan, decoded: Sequence[Array]) -> Array:
    """A row of the integer function's input for each sample."""
    assert plan.integers
    rows = []
    for each, grid, batch in zip(plan.signature.inputs, plan.integers.input_grids, decoded, strict=True):
        gain, offset = quantising_line(each, grid)
        values = np.moveaxis(np.asarray(batch, np.float32).reshape(len(batch), *each.part.shape), each.axis + 1, -1)
        with np.errstate(over="ignore", invalid="ignore"):
            held = np.clip(np.nan_to_num(values * gain + offset, nan=-128), -128, 127)
        levels = (held + np.float32(128.5)).astype(np.int32) - 128
        rows.append(np.moveaxis(levels, -1, each.axis + 1).reshape(len(batch), -1))
    return np.concatenate(rows, 1).astype(np.int8)


def run_integers(plan: Plan, rows: Array) -> Array:
    """What the integer function gives."""
    integers = plan.integers
    assert integers
    size = max(1, _NUMBERS_AT_A_TIME // max(call.writes[0].tensor.size for call in integers.calls))
    results = []
    for first in range(0, len(rows), size):
        tensors = {integers.input.tensor: rows[first : first + size]}
        for call in integers.calls:
            _run(call, tensors, len(tensors[integers.input.tensor]))
        results.append(tensors[integers.output.tensor])
    return np.concatenate(results)


def finish(plan: Plan, rows: Array) -> list[Array]:
    """From the integer function's results to a batch for each output."""
    integers = plan.integers
    assert integers
    values, start = {}, 0
    for value, grid in zip(integers.exits, integers.output_grids, strict=True):
        levels = rows[:, start : start + value.size].astype(np.float32) - grid.zero
        values[value] = (levels * np.float32(grid.step)).reshape(len(rows), *value.shape)
        start += value.size
    for operation in integers.tail:
        results, _ = operation.twin(TwinRun({}), *(values[value] for value in operation.inputs))
        values.update(zip(operation.outputs, results, strict=True))
    return [
        each.scaling.undo(values[each.value].reshape(len(rows), *each.target_shape)).reshape(len(rows), *each.shape)
        for each in plan.signature.outputs
    ]


def predict(plan: Plan, decoded: Sequence[Array]) -> list[Array]:
    return finish(plan, run_integers(plan, quantise(plan, decoded)))


def _run(call: Call, tensors: dict[Tensor, Array], samples: int) -> None:
    reads = [tensors[x.tensor][:, x.start : x.start + x.size].astype(np.int64) for x in call.reads]
    arguments = [
        each.array if isinstance(each, Table) else each.members if isinstance(each, Record) else each
        for each in call.arguments
    ]
    y = call.writes[0]
    if y.tensor not in tensors:
        tensors[y.tensor] = np.zeros((samples, y.tensor.size), np.int8)
    result = tensors[y.tensor][:, y.start : y.start + y.size]
    if call.kernel == "fill_int8":
        result[:] = arguments[1]
    elif call.kernel == "rearrange_int8":
        _rearrange(reads[0], result, arguments[0])
    else:
        result[:] = _KERNELS[call.kernel](*reads, *arguments).reshape(samples, -1)


def _rearrange(x: Array, y: Array, axes: Any) -> None:
    places = np.indices(axes["length"]).reshape(len(axes), -1)
    y[:, axes["to"] @ places] = x[:, axes["from"] @ places]


def _requantise(sums: Array, channels: Array, levels: Any) -> Array:
    """The channels lie along the last axis."""
    product = (sums.astype(np.int64) + channels["bias"]) * channels["multiplier"]
    level = (((product >> (channels["shift"] - 1)) + 1) >> 1) + levels["out_zero"]
    return np.asarray(np.clip(level, levels["low"], levels["high"]))


def _products(x: Array, weight: Array) -> Array:
    """Sums within int32 are exact in float64, and BLAS is far quicker than NumPy's integer product."""
    return np.asarray(np.asarray(x, np.float64) @ weight.astype(np.float64).swapaxes(-1, -2))


def _patches(x: Array, window: Any, padding: int) -> Array:
    """[sample, channel, row, column, tap's row, tap's column]."""
    extents = (np.array(window["size"]) - 1) * window["dilation"] + 1
    last = (np.array(window["out"][1:]) - 1) * window["stride"]
    after = np.maximum(last + extents - window["pad"] - window["in"][1:], 0)
    margins = [(0, 0), (0, 0), *zip(window["pad"], after, strict=True)]
    padded = np.pad(x.reshape(len(x), *window["in"]), margins, constant_values=padding)
    (down, across), (row_gap, column_gap) = window["stride"], window["dilation"]
    patches = sliding_window_view(padded, (1, 1, *extents))[:, :, :, :, 0, 0]
    return patches[:, :, : last[0] + 1 : down, : last[1] + 1 : across, ::row_gap, ::column_gap]


def _dense(x: Array, weight: Array, channels: Array, levels: Any, rows: int, inputs: int, units: int) -> Array:
    return _requantise(_products(x.reshape(-1, inputs), weight.reshape(units, inputs)), channels, levels)


def _pointwise(x: Array, weight: Array, channels: Array, levels: Any, pixels: int, inputs: int, units: int) -> Array:
    by_pixel = _dense(x.reshape(-1, inputs, pixels).swapaxes(1, 2), weight, channels, levels, pixels, inputs, units)
    return by_pixel.reshape(-1, pixels, units).swapaxes(1, 2)


def _convolve(x: Array, weight: Array, channels: Array, levels: Any, window: Any, pool: Any = None) -> Array:
    groups, (units, height, width) = window["groups"], window["out"]
    patches = _patches((x - levels["in_zero"]).astype(np.float64), window, 0)
    grouped = patches.reshape(len(x), groups, -1, *patches.shape[2:]).transpose(1, 0, 3, 4, 2, 5, 6)
    sums = _products(grouped.reshape(groups, len(x) * height * width, -1), weight.reshape(groups, units // groups, -1))
    y = _requantise(sums.swapaxes(0, 1).reshape(len(x), -1, units), channels, levels).swapaxes(1, 2)
    return _max_pool(y, pool) if pool else y


def _max_pool(x: Array, window: Any) -> Array:
    patches = _patches(x.astype(np.int8), window, -128)
    return np.asarray(np.ascontiguousarray(np.moveaxis(patches, (4, 5), (0, 1))).max((0, 1)))


def _average_pool(x: Array, channel: Array, levels: Any, window: Any) -> Array:
    return _requantise(_patches(x - levels["in_zero"], window, 0).sum((4, 5)), channel, levels)


def _scale(x: Array, weight: Array, channels: Array, levels: Any, outer: int, count: int, inner: int) -> Array:
    by_channel = (x - levels["in_zero"]).reshape(-1, count, inner).swapaxes(1, 2)
    return _requantise(by_channel * weight, channels, levels).swapaxes(1, 2)


def _add(a: Array, b: Array, count: int, a_gain: int, b_gain: int, channel: Array, levels: Any) -> Array:
    return _requantise(a * a_gain + b * b_gain, channel, levels)


_KERNELS: dict[str, Callable[..., Array]] = {
    "copy_int8": lambda x, count: x,
    "look_up_int8": lambda x, count, table: table[x + 128],
    "scale_int8": _scale,
    "add_int8": _add,
    "dense_int8": _dense,
    "convolve_int8": _convolve,
    "convolve_and_pool_int8": _convolve,
    "convolve_pixels_int8": _pointwise,
    "max_pool_int8": _max_pool,
    "average_pool_int8": _average_pool,
}
