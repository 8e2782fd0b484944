"""The calls before a network's first layer and after its last."""

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.data.schema import Scaling
from layerloom.core.formats.c_out.calls import Argument, Call, Place, Table, copy_call
from layerloom.core.formats.c_out.geometry import around
from layerloom.core.formats.c_out.grids import Grid
from layerloom.core.formats.c_out.sound import log_mel_call
from layerloom.core.formats.exporting.signature import ExportedInput, ExportedOutput, is_scaled


def decode(each: ExportedInput, raw: Place) -> tuple[Place, list[Call]]:
    """From raw values to those that the scaling takes."""
    layers = each.layers[:1]
    if each.sound:
        call = log_mel_call(layers, raw, each.sound)
    elif features := each.part.features:
        rows = [
            (feature.size, 0.0, 0.0)
            if feature.kind == "category"
            else (0, feature.origin, feature.fill - float(np.float32(feature.origin)))
            for feature in features
        ]
        arguments = (Table("columns", "struct column", len(rows), lambda: rows), *around(each.shape, each.axis))
        y = Place.new(raw.size // len(features) * sum(feature.size for feature in features))
        call = Call(layers, "read_columns", (raw,), (y,), arguments, note="missing numbers and categories")
    else:
        return raw, []
    return call.writes[0], [call]


def scaling_call(each: ExportedInput, x: Place) -> Call:
    gain, offset = np.array(each.scaling.scale), np.array(each.scaling.offset)
    return _line("scale", each.layers[:1], x, Place.new(x.size), gain, offset, each.part.shape, each.axis, "scaling")


def quantising_line(each: ExportedInput, grid: Grid) -> tuple[Array, Array]:
    """The gain and the offset that take a decoded value to its integer, scaling included."""
    gain, offset = np.array(each.scaling.scale) / grid.step, np.array(each.scaling.offset) / grid.step + grid.zero
    return gain.astype(np.float32), offset.astype(np.float32)


def quantising_call(each: ExportedInput, x: Place, y: Place, grid: Grid) -> Call:
    line = quantising_line(each, grid)
    return _line("quantise", each.layers[:1], x, y, *line, each.part.shape, each.axis, "scaling, and rounding to int8")


def output_call(each: ExportedOutput, x: Place, y: Place) -> Call:
    scaling: Scaling = each.scaling
    if not is_scaled(scaling):
        return copy_call((each.layer,), x, y, in_place=True)
    gain, axis = 1 / np.array(scaling.scale), scaling.axis % len(each.target_shape)
    offset = -gain * scaling.offset
    return _line("scale", (each.layer,), x, y, gain, offset, each.target_shape, axis, "back to the target's units")


def _line(
    kernel: str,
    layers: tuple[str, ...],
    x: Place,
    y: Place,
    gain: Array,
    offset: Array,
    shape: Shape,
    axis: int,
    note: str,
) -> Call:
    in_floats = y.tensor.type == "float"
    arguments: tuple[Argument, ...] = (x.size, float(gain[0]), float(offset[0]))
    if max(len(gain), len(offset)) > 1:
        kernel, channels = f"{kernel}_channels", shape[axis]
        arguments = (
            Table("gain", "float", channels, lambda: np.broadcast_to(gain, channels)),
            Table("offset", "float", channels, lambda: np.broadcast_to(offset, channels)),
            *around(shape, axis),
            *(["linear"] if in_floats else []),
        )
    return Call(layers, kernel, (x,), (y,), arguments, in_place=in_floats, lead=None if in_floats else 0, note=note)
