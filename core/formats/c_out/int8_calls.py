"""The calls that do each stage in integers."""

import math
from collections.abc import Callable, Iterable
from functools import cache, partial

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.formats.c_out.calls import Argument, Call, Place, Record, Table
from layerloom.core.formats.c_out.geometry import (
    MOVES,
    around,
    convolution_record,
    is_pointwise,
    lead,
    move,
    pool_record,
)
from layerloom.core.formats.c_out.grids import Grid, channel_table, quantise_rows
from layerloom.core.formats.c_out.stages import Stage, channel_axis, is_alias
from layerloom.core.program.functions import FUNCTIONS
from layerloom.core.program.operations.copies import Joining
from layerloom.core.program.operations.elementwise import Apply, Sum
from layerloom.core.program.operations.pooling import AveragePool, MaxPool
from layerloom.core.program.operations.products import Convolve, Product
from layerloom.core.program.values import Value

INT8 = "int8_t"
_ADDING_GAIN = 1 << 20


def keeps_grid(stage: Stage) -> bool:
    """Whether its result only holds some of its input's integers."""
    main = stage.main
    return is_alias(main) or (isinstance(main, (*MOVES, MaxPool)) and not isinstance(main, Joining))


def int8_calls(
    stages: Iterable[Stage],
    places: dict[Value, Place],
    grids: dict[Value, Grid],
    weights: Weights,
    grid_for: Callable[[Value], Grid],
) -> list[Call]:
    """`places` and `grids` hold those of the inputs, and gain those of each result."""
    calls: list[Call] = []
    for stage in stages:
        main, reads = stage.main, [places[value] for value in stage.inputs]
        given = [grids[value] for value in stage.inputs]
        grid = grids[stage.y] = given[0] if keeps_grid(stage) else grid_for(stage.y)
        if is_alias(main):
            places[stage.y] = reads[0]
        elif isinstance(main, MOVES):
            if isinstance(main, Joining):
                regridded = [_regrid(stage, place, own, grid) for place, own in zip(reads, given, strict=True)]
                calls += regridded
                reads = [call.writes[0] for call in regridded]
            places[stage.y], moves = move(stage, reads, grid.zero)
            calls += moves
        else:
            places[stage.y] = Place.new(stage.y.size, INT8)
            calls.append(_call(stage, tuple(reads), places[stage.y], given, grid, weights))
    return calls


def _call(stage: Stage, reads: tuple[Place, ...], y: Place, given: list[Grid], grid: Grid, weights: Weights) -> Call:
    main, x, levels = stage.main, reads[0], _levels(given[0], grid, stage.activation)

    def call(kernel: str, *arguments: Argument, in_place: bool = False, lead: int | None = None) -> Call:
        return Call(stage.layers, f"{kernel}_int8", reads, (y,), arguments, in_place=in_place, lead=lead)

    match main:
        case Product():
            units, inputs = main.weight.shape
            tables = _tables(partial(stage.folded, weights, units), main.weight.size, units, given[0], grid, True)
            return call("dense", *tables, levels, y.size // units, inputs, units)
        case Convolve():
            return _convolution(stage, main, x, y, given[0], grid, weights)
        case MaxPool():
            return call("max_pool", pool_record(main), lead=lead(x, y, main.x.shape[0]))
        case AveragePool():
            channel = _one_channel(0, given[0].step / main.window.taps / grid.step)
            return call("average_pool", channel, levels, pool_record(main), lead=lead(x, y, main.x.shape[0]))
        case Sum():
            step = max(each.step for each in given) / _ADDING_GAIN
            gains = [round(each.step / step) for each in given]
            bias = -sum(gain * each.zero for gain, each in zip(gains, given, strict=True))
            return call("add", y.size, *gains, _one_channel(bias, step / grid.step), levels, in_place=True)
        case Apply():
            table = Table("table", INT8, 256, partial(_results, main, given[0], grid))
            return call("look_up", y.size, table, in_place=True)
    sizes = around(main.y.shape, channel_axis(main))
    tables = _tables(partial(stage.folded, weights, sizes[1]), sizes[1], sizes[1], given[0], grid, False)
    return call("scale", *tables, levels, *sizes, in_place=True)


def _convolution(stage: Stage, main: Convolve, x: Place, y: Place, given: Grid, grid: Grid, weights: Weights) -> Call:
    inputs, units, layers, pointwise = main.x.shape[0], main.y.shape[0], stage.layers, is_pointwise(stage)
    tables = _tables(partial(stage.folded, weights, units), main.weight.size, units, given, grid, pointwise)
    arguments: tuple[Argument, ...] = (*tables, _levels(given, grid, stage.activation))
    if pointwise:
        arguments = (*arguments, x.size // inputs, inputs, units)
        return Call(layers, "convolve_pixels_int8", (x,), (y, Place.new(inputs, INT8)), arguments, same_start=True)
    arguments = (*arguments, convolution_record(main))
    if not stage.pool:
        return Call(layers, "convolve_int8", (x,), (y,), arguments, lead=lead(x, y, main.groups))
    writes, arguments = (y, Place.new(main.y.size // units, INT8)), (*arguments, pool_record(stage.pool))
    return Call(layers, "convolve_and_pool_int8", (x,), writes, arguments, lead=lead(x, y, main.groups))


def _regrid(stage: Stage, x: Place, given: Grid, grid: Grid) -> Call:
    """What is joined must be on one grid."""
    tables = _tables(lambda: (np.ones((1, 1)), np.zeros(1)), 1, 1, given, grid, False)
    arguments = (*tables, _levels(given, grid, None), 1, 1, x.size)
    return Call(stage.layers, "scale_int8", (x,), (Place.new(x.size, INT8),), arguments, in_place=True)


def _tables(
    folded: Callable[[], tuple[Array, Array]], size: int, channels: int, x: Grid, y: Grid, zero_in_bias: bool
) -> tuple[Table, Table]:
    both = cache(lambda: quantise_rows(*folded(), x, y, zero_in_bias=zero_in_bias))
    weight = Table("weight", INT8, size, lambda: both()[0])
    return weight, Table("channels", "struct channel", channels, lambda: both()[1])


def _one_channel(bias: int, factor: float) -> Table:
    return Table("channel", "struct channel", 1, partial(channel_table, bias, factor))


def _levels(x: Grid, y: Grid, clip: Apply | None) -> Record:
    limits = (-math.inf, math.inf) if not clip else (0.0, math.inf) if clip.function == "relu" else (clip.a, clip.b)
    low, high = (round(min(max(limit / y.step + y.zero, -128), 127)) for limit in limits)
    return Record("levels", "struct levels", {"in_zero": x.zero, "out_zero": y.zero, "low": low, "high": high})


def _results(operation: Apply, x: Grid, y: Grid) -> Array:
    with np.errstate(all="ignore"):
        numbers = (np.arange(-128, 128) - x.zero) * x.step
        return y.nearest(FUNCTIONS[operation.function](numbers, operation.a, operation.b)[0])
