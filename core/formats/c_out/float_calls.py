"""The calls that do each stage in floats."""

import math
from collections.abc import Iterable, Sequence
from functools import cache, partial

from layerloom.core.arrays import Weights
from layerloom.core.formats.c_out.calls import Argument, Call, Curve, Place, Record, Table
from layerloom.core.formats.c_out.geometry import (
    MOVES,
    around,
    convolution_record,
    is_pointwise,
    lead,
    move,
    pool_record,
    window_record,
)
from layerloom.core.formats.c_out.stages import Stage, array_of, channel_axis, is_alias
from layerloom.core.program.operations.detection import Constant
from layerloom.core.program.operations.elementwise import Apply, Rescale, Sum, Times
from layerloom.core.program.operations.normalising import BatchNormalise, Normalise
from layerloom.core.program.operations.pooling import MaxPool, Pool, Spread, Unpool
from layerloom.core.program.operations.products import Convolve, PairProduct, Product
from layerloom.core.program.operations.recurrence import Recur
from layerloom.core.program.operations.softmax import SoftmaxOver
from layerloom.core.program.values import Value, Weight


def float_calls(stages: Iterable[Stage], places: dict[Value, Place], weights: Weights) -> list[Call]:
    """`places` says where the inputs are, and gains the place of each result."""
    calls: list[Call] = []
    for stage in stages:
        main, reads = stage.main, tuple(places[value] for value in stage.inputs)
        if is_alias(main):
            places[stage.y] = reads[0]
        elif isinstance(main, MOVES):
            places[stage.y], moves = move(stage, reads)
            calls += moves
        else:
            results = (stage.y, *main.outputs[1:])
            places.update({value: Place.new(value.size) for value in results})
            calls.append(_call(stage, reads, tuple(places[value] for value in results), weights))
    return calls


def _call(stage: Stage, reads: tuple[Place, ...], writes: tuple[Place, ...], weights: Weights) -> Call:
    main, size = stage.main, stage.y.size

    def call(kernel: str, *arguments: Argument, in_place: bool = False, lead: int | None = None) -> Call:
        return Call(stage.layers, kernel, reads, writes, arguments, in_place=in_place, lead=lead)

    match main:
        case Constant():
            return call("load", Table("values", "float", size, lambda: main.array), size)
        case Product():
            units, inputs = main.weight.shape
            return call("dense", *_tables(stage, units, weights), size // units, inputs, units, _activation(stage))
        case Convolve():
            return _convolution(stage, main, reads[0], writes[0], weights)
        case Recur():
            return _recurrence(stage, main, reads[0], writes[0], weights)
        case PairProduct():
            *matrices, rows, depth = main.x.shape
            return call("matrix_product", math.prod(matrices), rows, depth, main.y.shape[-1], _activation(stage))
        case Pool() if len(main.outputs) > 1:
            return call("pool_with_places", pool_record(main))
        case Pool():
            return call("pool", _pooling(main), pool_record(main), lead=lead(reads[0], writes[0], main.x.shape[0]))
        case Unpool():
            return call("unpool", window_record(main.window, main.y.shape, main.x.shape))
        case Spread():
            window = window_record(main.window, main.y.shape, main.x.shape, main.x.shape[0])
            return call("convolve_transposed", None, None, window, "linear")
        case Apply(function="line"):
            return call("scale", size, float(main.a), float(main.b), in_place=True)
        case Apply():
            return call("activate", size, Curve(main.function, main.a, main.b), in_place=True)
        case Rescale() | BatchNormalise():
            sizes = around(main.y.shape, channel_axis(main))
            return call("scale_channels", *_tables(stage, sizes[1], weights), *sizes, _activation(stage), in_place=True)
        case Sum() | Times():
            return call("add" if isinstance(main, Sum) else "multiply", size, _activation(stage), in_place=True)
        case Normalise():
            kernel = "standardise" if main.centre else "to_unit_length"
            return call(kernel, *around(main.y.shape, main.axis), float(main.epsilon), in_place=True)
    assert isinstance(main, SoftmaxOver)
    return call("softmax", *around(main.y.shape, main.axis), in_place=True)


def _activation(stage: Stage) -> Curve | str:
    own = stage.activation
    return Curve(own.function, own.a, own.b) if own else "linear"


def _pooling(pool: Pool) -> str:
    return "largest" if isinstance(pool, MaxPool) else "average"


def _tables(stage: Stage, channels: int, weights: Weights) -> Sequence[Table | None]:
    folded = cache(partial(stage.folded, weights, channels))
    size = stage.main.weight.size if isinstance(stage.main, Product | Convolve) else channels * stage.scales
    return (
        Table("weight", "float", size, lambda: folded()[0]) if size else None,
        Table("bias", "float", channels, lambda: folded()[1]) if stage.shifts else None,
    )


def _convolution(stage: Stage, main: Convolve, x: Place, y: Place, weights: Weights) -> Call:
    inputs, units = main.x.shape[0], main.y.shape[0]
    tables, activation, layers = _tables(stage, units, weights), _activation(stage), stage.layers
    if is_pointwise(stage):
        sizes = (x.size // inputs, inputs, units)
        arguments: tuple[Argument, ...] = (*tables, *sizes, activation)
        return Call(layers, "convolve_pixels", (x,), (y, Place.new(inputs)), arguments, same_start=True)
    arguments = (*tables, convolution_record(main), activation)
    if main.transposed:
        return Call(layers, "convolve_transposed", (x,), (y,), arguments)
    if not stage.pool:
        return Call(layers, "convolve", (x,), (y,), arguments, lead=lead(x, y, main.groups))
    arguments = (*arguments, _pooling(stage.pool), pool_record(stage.pool))
    unpooled = Place.new(main.y.size // units)
    return Call(layers, "convolve_and_pool", (x,), (y, unpooled), arguments, lead=lead(x, y, main.groups))


def _recurrence(stage: Stage, main: Recur, x: Place, y: Place, weights: Weights) -> Call:
    def table(role: str, weight: Weight | None) -> Table | None:
        return Table(role, "float", weight.size, partial(array_of, weight, weights)) if weight else None

    (steps, gates, units), product = main.x.shape, stage.product
    sizes = {"steps": steps, "inputs": x.size // steps, "units": units, "gates": gates}
    arguments = (
        table("input_weight", product.weight if product else None),
        table("input_bias", product.bias if product else None),
        table("state_weight", main.weight),
        table("state_bias", main.bias),
        Record("sizes", "struct recurrence", sizes | {"every_step": int(stage.y is main.y)}),
        f"{main.cell}_cell",
    )
    return Call(stage.layers, "recur", (x,), (y, Place.new(2 * (gates + 1) * units)), arguments)
