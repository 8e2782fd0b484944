"""A whole network as calls, with its memory laid out."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from layerloom.core.arrays import Weights
from layerloom.core.formats.c_out import ends
from layerloom.core.formats.c_out.calls import Call, Place, copy_call
from layerloom.core.formats.c_out.float_calls import float_calls
from layerloom.core.formats.c_out.grids import Grid
from layerloom.core.formats.c_out.int8_calls import INT8, int8_calls
from layerloom.core.formats.c_out.memory import Layout, lay_out
from layerloom.core.formats.c_out.obstacles import split_off_tail
from layerloom.core.formats.c_out.stages import Stage, fuse, is_alias
from layerloom.core.formats.c_out.text import encoded
from layerloom.core.formats.exporting.signature import ExportedInput, Signature, is_scaled, signature_of
from layerloom.core.graph.analysis import Analysis
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.operations.products import Convolve, Product
from layerloom.core.program.values import Value


@dataclass(frozen=True, eq=False)
class Integers:
    """The part of a plan that is in int8. `exits` are the values at which it ends, and the `tail` goes on from them."""

    calls: Sequence[Call]
    input: Place
    output: Place
    input_grids: Sequence[Grid]
    output_grids: Sequence[Grid]
    exits: Sequence[Value]
    tail: Sequence[Operation]


@dataclass(frozen=True, eq=False)
class Plan:
    """The calls `before` the integer part and `after` it. In floats, they are all before."""

    analysis: Analysis
    signature: Signature
    before: Sequence[Call]
    integers: Integers | None = None
    after: Sequence[Call] = ()

    @cached_property
    def calls(self) -> list[Call]:
        return [*self.before, *(self.integers.calls if self.integers else ()), *self.after]

    @cached_property
    def layout(self) -> Layout:
        return lay_out(self.calls)

    @property
    def ram_bytes(self) -> int:
        """The one static buffer, which is a whole number of floats long."""
        return self.layout.size + -self.layout.size % 4

    @property
    def flash_bytes(self) -> int:
        """All the constants."""
        return sum(self.flash_by_layer.values())

    @cached_property
    def flash_by_layer(self) -> Mapping[str, int]:
        """Layers that are done in one call count under the first of them."""
        sizes = Counter[str]()
        for call in self.calls:
            sizes[call.layers[0]] += sum(constant.bytes for constant in call.constants)
        for each in self.signature.outputs:
            sizes[each.layer] += len(each.classes) * name_width(each.classes) if each.classes else 0
        return sizes


def name_width(names: Iterable[str]) -> int:
    """The bytes that each takes in a table of names."""
    return 1 + max(len(encoded(name)) for name in names)


def float_plan(analysis: Analysis, weights: Weights) -> Plan:
    """The weights are not read until a table's numbers are, so the sizes need none."""
    signature, program = signature_of(analysis), analysis.program()
    results = [each.value for each in signature.outputs]
    stages, places, calls = fuse(program.operations_for(results), results), dict[Value, Place](), []
    for each, raw in zip(signature.inputs, _parameter("input", signature), strict=True):
        values = [program.inputs[layer] for layer in each.layers]
        place, decoding = ends.decode(each, raw)
        calls += decoding
        if is_scaled(each.scaling) and not _fold_scaling(each, values, stages, results):
            calls.append(ends.scaling_call(each, place))
            place = calls[-1].writes[0]
        places |= dict.fromkeys(values, place)
    calls += float_calls(stages, places, weights)
    return Plan(analysis, signature, calls + _output_calls(signature, places))


def int8_plan(analysis: Analysis, weights: Weights, grid_for: Callable[[Value], Grid] = lambda value: Grid()) -> Plan:
    """The grids change no size. `grid_for` is asked about just those values that need one of their own."""
    signature, program = signature_of(analysis), analysis.program()
    results = [each.value for each in signature.outputs]
    body, tail, exits = split_off_tail(program.operations_for(results), results)
    firsts = [program.inputs[each.layers[0]] for each in signature.inputs]
    taken, given = (
        Place.new(sum(value.size for value in values), INT8, name)
        for name, values in (("input", firsts), ("output", exits))
    )
    places, grids, before = {}, {}, []
    parts = _parts(taken, [value.size for value in firsts])
    for each, first, raw, part in zip(signature.inputs, firsts, _parameter("input", signature), parts, strict=True):
        (decoded, decoding), grid = ends.decode(each, raw), grid_for(first)
        before += [*decoding, ends.quantising_call(each, decoded, part, grid)]
        for layer in each.layers:
            places[program.inputs[layer]], grids[program.inputs[layer]] = part, grid
    calls = int8_calls(fuse(body, exits, int8=True), places, grids, weights, grid_for)
    floats, after = {value: Place.new(value.size) for value in exits}, []
    for end, value, part in zip(signature.outputs, exits, _parts(given, [each.size for each in exits]), strict=True):
        calls.append(copy_call((end.layer,), places[value], part, in_place=True))
        arguments = (value.size, grids[value].step, grids[value].zero)
        after.append(Call((end.layer,), "dequantise", (part,), (floats[value],), arguments, note="back to floats"))
    after += float_calls(fuse(tail, results), floats, weights)
    input_grids, output_grids = ([grids[value] for value in values] for values in (firsts, exits))
    integers = Integers(calls, taken, given, input_grids, output_grids, exits, tail)
    return Plan(analysis, signature, before, integers, after + _output_calls(signature, floats))


def _parts(place: Place, sizes: Sequence[int]) -> list[Place]:
    return [place.part(end - size, size) for size, end in zip(sizes, accumulate(sizes), strict=True)]


def _parameter(name: str, signature: Signature) -> list[Place]:
    sizes = [each.size for each in signature.inputs] if name == "input" else [each.size for each in signature.outputs]
    return _parts(Place.new(sum(sizes), "float", name, caller=True), sizes)


def _output_calls(signature: Signature, places: Mapping[Value, Place]) -> list[Call]:
    parts = _parameter("output", signature)
    return [ends.output_call(each, places[each.value], y) for each, y in zip(signature.outputs, parts, strict=True)]


def _fold_scaling(each: ExportedInput, values: list[Value], stages: list[Stage], results: list[Value]) -> bool:
    """A plain factor, such as 1/255, can go into the first weights. That saves a scaled copy of the whole input."""
    if len(set(each.scaling.scale)) > 1 or any(each.scaling.offset):
        return False
    same, readers = set(values), []
    for stage in stages:
        if not same.isdisjoint(stage.inputs):
            if is_alias(stage.main):
                same.add(stage.y)
            else:
                readers.append(stage)
    if not same.isdisjoint(results) or not all(isinstance(stage.main, Product | Convolve) for stage in readers):
        return False
    for stage in readers:
        stage.input_gain = each.scaling.scale[0]
    return True
