"""A whole network as operations."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from layerloom.core.program.objective import Objective
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.values import Value, Weight


@dataclass(frozen=True, eq=False)
class Program:
    """Operations in the order that they run. `inputs` is keyed by the id of the input layer."""

    inputs: Mapping[str, Value]
    operations: tuple[Operation, ...]
    objectives: tuple[Objective, ...]

    @cached_property
    def weights(self) -> tuple[Weight, ...]:
        return tuple(dict.fromkeys(weight for operation in self.operations for weight in operation.weights))

    def operations_for(self, values: Iterable[Value]) -> list[Operation]:
        """Only those operations that the given values depend on."""
        needed = set(values)
        kept = []
        for operation in reversed(self.operations):
            if needed.intersection(operation.outputs):
                needed.update(operation.inputs)
                kept.append(operation)
        return kept[::-1]

    def inputs_for(self, values: Collection[Value]) -> dict[str, Value]:
        """Only those inputs that the given values depend on."""
        needed = {*values, *(value for operation in self.operations_for(values) for value in operation.inputs)}
        return {layer: value for layer, value in self.inputs.items() if value in needed}
