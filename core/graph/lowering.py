"""Calling a layer's `lower`, which may be anyone's code, so that a fault in it harms nothing else."""

from layerloom.core.graph.parts import Node
from layerloom.core.layers.detection_losses import DetectionLoss
from layerloom.core.layers.ends import Input, Output
from layerloom.core.layers.plugins import describe_failure
from layerloom.core.program.builder import Builder, MismatchError
from layerloom.core.program.initialisers import Initialiser
from layerloom.core.program.values import Value


class LayerFaultError(Exception):
    """The layer's own code is wrong."""


def lower_layer(builder: Builder, node: Node, inputs: tuple[Value, ...]) -> tuple[Value, ...]:
    """The layer's outputs. On a `MismatchError` or a `LayerFaultError`, the builder holds nothing of the layer."""
    builder.begin_layer(node.id, trainable=not node.layer.frozen)
    operations, objectives = len(builder.operations), len(builder.objectives)
    try:
        result = node.layer.lower(builder, *inputs)
        values = tuple(result) if isinstance(result, tuple | list) else (result,)
        _check_ends(builder, node, objectives)
        _check_values(builder, node, inputs, values, operations)
        _check_weights(builder)
    except Exception as error:
        del builder.operations[operations:], builder.objectives[objectives:]
        builder.inputs.pop(node.id, None)
        if isinstance(error, LayerFaultError) or (
            isinstance(error, MismatchError) and error.port in range(len(inputs))
        ):
            raise
        raise LayerFaultError(describe_failure(error)) from error
    return values


def _check_ends(builder: Builder, node: Node, objectives: int) -> None:
    added = node.id in builder.inputs, len(builder.objectives) - objectives
    kinds = type(node.layer).__mro__  # `isinstance` is slow on abstract classes
    if added != (Input in kinds, Output in kinds or DetectionLoss in kinds):
        raise LayerFaultError("only the Input and Output layers may add an input or a loss.")


def _check_values(
    builder: Builder, node: Node, inputs: tuple[Value, ...], values: tuple[object, ...], first: int
) -> None:
    ports = node.layer.output_ports
    if len(values) != len(ports):
        raise LayerFaultError(f"`lower` must return a value for each output port: {len(ports)}, not {len(values)}.")
    if not ports and isinstance(node.layer, Output | DetectionLoss):
        return  # a loss may look through the layers before it
    known = {*inputs, builder.inputs.get(node.id)}
    for operation in builder.operations[first:]:
        if not known.issuperset(operation.inputs):
            raise LayerFaultError("it computes with a value that is neither an input nor made from one.")
        known.update(operation.outputs)
    for port, value in zip(ports, values, strict=True):
        if not (isinstance(value, Value) and value in known):
            raise LayerFaultError(
                f"`lower` must return values that are made from its inputs, not this {type(value).__name__}."
            )
        if value.type != port.type:
            raise LayerFaultError(f"its port “{port.name}” must give {port.type} values, not {value.type} values.")


def _check_weights(builder: Builder) -> None:
    used = builder.weights_in_use
    if not used.issubset(builder.weights):
        raise LayerFaultError("it uses a weight that it didn't make in this call.")
    for weight in builder.weights:
        if weight not in used:
            raise LayerFaultError(f"its weight “{weight.name}” is never used.")
        if not isinstance(weight.initialiser, Initialiser):
            raise LayerFaultError(f"its weight “{weight.name}” has no initialiser. Make it with `make_weights`.")
