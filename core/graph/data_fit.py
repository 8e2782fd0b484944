"""Whether a network's ends fit a data set."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.data.schema import InputSchema, Part, Scaling, Schema, TargetSchema
from layerloom.core.graph.box_fit import box_problems
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node
from layerloom.core.graph.problems import Cause, Problem
from layerloom.core.layers.base import Layer
from layerloom.core.layers.detection_losses import DetectionLoss
from layerloom.core.layers.ends import Input, Output
from layerloom.core.program.objective import Objective
from layerloom.core.wording import counted

_ENDS = frozenset({Output, DetectionLoss})


def layers_of(nodes: Iterable[Node], kind: type[Layer]) -> list[Node]:
    # `isinstance` is several times slower on abstract classes, and this runs over every layer at every edit.
    return [node for node in nodes if kind in type(node.layer).__mro__]


def ends_of(nodes: Iterable[Node]) -> list[Node]:
    """The layers that have a loss."""
    return [node for node in nodes if not _ENDS.isdisjoint(type(node.layer).__mro__)]


def bind(nodes: Sequence[Node], parts: Sequence[Part]) -> dict[str, Part]:
    """Which array each input (or output) layer gets, by layer id: its namesake, the only one, or the next in order."""
    if len(parts) == 1:
        return {node.id: parts[0] for node in nodes}
    named = {part.name: part for part in parts}
    bound = {node.id: named.pop(node.name) for node in nodes if node.name in named}
    others = [node.id for node in nodes if node.id not in bound]
    return bound | dict(zip(others, named.values(), strict=False))


def rebuilds_input(node: Node) -> bool:
    return isinstance(node.layer, Output) and node.layer.target == "input"


def bind_targets(inputs: Sequence[Node], outputs: Sequence[Node], schema: Schema) -> dict[str, TargetSchema]:
    """Each output layer's target, by layer id. One that rebuilds the input gets the first input's array."""
    bound = bind([node for node in outputs if not rebuilds_input(node)], schema.targets)
    if inputs and (source := bind(inputs, schema.inputs).get(inputs[0].id)):
        own = TargetSchema(source.name, source.shape, None, source.scaling, beyond_unit=source.beyond_unit)
        bound |= {node.id: own for node in outputs if rebuilds_input(node)}
    return bound


def same_numbers(first: Shape, second: Shape) -> bool:
    """Whether two shapes differ only by axes of length 1, as 28×28 and 1×28×28 do."""
    return [length for length in first if length != 1] == [length for length in second if length != 1]


def data_problems(
    graph: Graph, nodes: Sequence[Node], objectives: Mapping[str, Objective], schema: Schema
) -> Iterator[Problem]:
    """`objectives` holds those of the output layers whose inputs fit."""
    inputs, outputs = layers_of(nodes, Input), ends_of(nodes)
    sources, targets = bind(inputs, schema.inputs), bind_targets(inputs, outputs, schema)
    for node in inputs:
        if message := _input_mismatch(node, sources.get(node.id)):
            yield Problem(node.id, message, cause="input-shape" if node.id in sources else "no-array")
    for node in outputs:
        target = targets.get(node.id)
        if isinstance(node.layer, DetectionLoss) or (target and target.boxes):
            yield from box_problems(graph, node, objectives.get(node.id), target)
        elif node.id in objectives:
            (wire,) = graph.wires_into(node.id)
            if found := _output_mismatch(node, graph.node(wire.source), objectives[node.id].prediction.shape, target):
                yield Problem(node.id, found[1], wire=wire, cause=found[0])
            elif idle := _idle_setting(node, targets[node.id]):
                message = f"“{node.name}” has {idle}, but its targets are numbers, not classes."
                yield Problem(node.id, message, "advice", cause="idle-setting")
    for part in schema.inputs:
        if inputs and part not in sources.values():
            yield Problem(None, f"No input layer takes the data's array “{part.name}”.", "advice", cause="unused-array")


def _idle_setting(node: Node, target: TargetSchema) -> str | None:
    layer = node.layer
    assert isinstance(layer, Output)
    if target.classes:
        return None
    if layer.applies("class_weights") and layer.class_weights != "equal":
        return "class weights"
    return "label smoothing" if layer.applies("label_smoothing") and layer.label_smoothing else None


def _input_mismatch(node: Node, source: InputSchema | None) -> str | None:
    assert isinstance(node.layer, Input)
    if source is None:
        return f"The data has no array left for “{node.name}”. Remove this input, or choose other data."
    shape = node.layer.shape
    if same_numbers(shape, source.shape) or shape == (math.prod(source.shape),):
        return None
    return (
        f"The data's samples are {format_shape(source.shape)}, but “{node.name}” expects {format_shape(shape)}. "
        f"Set its shape to {format_shape(source.shape)}."
    )


def _output_mismatch(node: Node, last: Node, shape: Shape, target: TargetSchema | None) -> tuple[Cause, str] | None:
    assert isinstance(node.layer, Output)
    if target is None:
        return "no-target", (
            f"The data has no target left for “{node.name}”. "
            "Remove this output, set its target to “input”, or choose other data."
        )
    if target.classes is None and node.layer.loss == "cross-entropy":
        return "loss", (
            f"The data's targets are numbers, but cross-entropy needs classes. Set the loss of “{node.name}” to mse."
        )
    if target.beyond_unit and node.layer.loss == "binary-cross-entropy":
        return "loss", (
            f"Binary cross-entropy needs targets from 0 to 1, but some of those of “{node.name}” lie outside"
            f"{'' if target.scaling == Scaling() else ', once they are standardised'}. Set its loss to mse."
        )
    given = node.layer.class_weights
    if target.classes and not isinstance(given, str) and len(given) != len(target.classes):
        return "class-weights", (
            f"“{node.name}” has {len(given)} class weights for the data's {len(target.classes)} classes. Give one each."
        )
    if same_numbers(shape, target.shape) or shape == (math.prod(target.shape),):
        return None
    if target.classes and len(target.classes) == 1:
        return "other", "Every sample has the same class, so there is nothing to learn. Choose data with two or more."
    wanted = format_shape(target.shape)
    has = f"The data has {wanted} classes" if target.classes else f"The data's targets are {wanted}"
    has = f"The input that it must rebuild is {wanted}" if rebuilds_input(node) else has
    units = counted(target.shape[0], "unit") if len(target.shape) == 1 else ""
    remedy = f"Set the last dense layer to {units}." if units else f"End the network in {wanted}."
    if node.layer.loss == "binary-cross-entropy" and (shape, target.shape) == ((1,), (2,)) and target.classes:
        remedy += " For one probability of labels 0 and 1, set the data's task to regression."
    return "output-size", f"{has}, but “{last.name}” gives {format_shape(shape)}. {remedy}"
