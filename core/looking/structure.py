"""What a layer's arrays mean, judged from the operations that make them, so that any layer is understood."""

from layerloom.core.graph.analysis import Analysis
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.operations.copies import Permuting, Reshaping
from layerloom.core.program.operations.normalising import BatchNormalise
from layerloom.core.program.operations.pooling import Pool
from layerloom.core.program.operations.products import Convolve, PairProduct, Product
from layerloom.core.program.operations.recurrence import Recur
from layerloom.core.program.operations.softmax import SoftmaxOver
from layerloom.core.program.values import Value, Weight

ATTENTION = "attention"


def producer(analysis: Analysis, value: Value) -> Operation | None:
    return next((each for each in analysis.lowered.operations if value in each.outputs), None)


def own_producer(analysis: Analysis, layer: str, value: Value) -> Operation | None:
    """The layer's operation that computes a value's numbers, however they were reshaped afterwards."""
    operation = producer(analysis, value)
    while isinstance(operation, Reshaping):
        operation = producer(analysis, operation.x)
    return operation if operation and operation.layer == layer else None


def shown_values(analysis: Analysis, layer: str) -> dict[str, Value]:
    """By name: the layer's attention, if it weighs steps against each other, and what it gives at each port."""
    facts = analysis.facts[layer]
    names = [port.name for port in analysis.graph.node(layer).layer.output_ports] or ["out"]
    own = [operation for operation in analysis.lowered.operations if operation.layer == layer]
    weighing = {operation.x for operation in own if isinstance(operation, PairProduct)}
    shares = [operation.y for operation in own if isinstance(operation, SoftmaxOver) and operation.y in weighing]
    ports = dict(zip(names, facts.values, strict=True))
    return {ATTENTION: shares[0], **ports} if shares else ports


def unit_axis(analysis: Analysis, value: Value) -> int:
    """The axis along which a value's units or channels lie: 0, or 1 for a sequence of steps×features."""
    if len(value.shape) != 2:
        return 0
    flipped = False
    while (operation := producer(analysis, value)) and len(value.shape) == 2:
        if isinstance(operation, Convolve | Pool | BatchNormalise):
            return int(flipped)
        if isinstance(operation, Product | Recur):
            return int(not flipped)
        if not operation.inputs or len(operation.x.shape) != 2:
            break
        if isinstance(operation, Reshaping) and operation.x.shape != value.shape:
            break
        flipped ^= isinstance(operation, Permuting) and operation.order == (1, 0)
        value = operation.x
    # Nothing before it tells, so the first operation after it that does must.
    later, flipped_later = value, flipped
    for reader in analysis.lowered.operations:
        if later not in reader.inputs:
            continue
        if isinstance(reader, Convolve | Pool | Product):
            return int(isinstance(reader, Product) != flipped_later)
        if isinstance(reader, Permuting) and reader.order == (1, 0):
            flipped_later = not flipped_later
        elif reader.y.shape != later.shape:
            break
        later = reader.y
    return int((value.shape[1] < value.shape[0]) != flipped)


def value_axes(analysis: Analysis, value: Value) -> tuple[str, ...]:
    """What to call each axis."""
    rank = len(value.shape)
    if rank == 2:
        return ("step", "feature") if unit_axis(analysis, value) else ("channel", "step")
    return {1: ("unit",), 3: ("channel", "row", "column")}.get(rank) or tuple(f"axis {each}" for each in range(rank))


def transposed_groups(analysis: Analysis, weight: Weight) -> int:
    """The groups of the transposed convolution that has this weight, or 0 if it belongs to something else."""
    operations = (each for each in analysis.lowered.operations if isinstance(each, Convolve))
    return next((each.groups for each in operations if each.transposed and each.weight is weight), 0)
