"""Runs a whole program on the NumPy twins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from layerloom.core.arrays import Array
from layerloom.core.program.objective import Targets
from layerloom.core.program.operations.base import Operation, Pullback, TwinRun
from layerloom.core.program.program import Program
from layerloom.core.program.values import Value


@dataclass(frozen=True, eq=False)
class TwinPass:
    """A finished forward pass over one batch."""

    program: Program
    values: dict[Value, Array]
    pullbacks: list[tuple[Operation, Pullback]]

    def backward(self, targets: Sequence[Targets]) -> float:
        """Returns the batch's loss against the targets of each objective. The gradients land in the run."""
        gradients: dict[Value, Array] = {}
        loss = 0.0
        for objective, target in zip(self.program.objectives, targets, strict=True):
            part, gradient = objective.twin(self.values[objective.scores], target)
            loss += part
            gradients[objective.scores] = gradients.get(objective.scores, 0) + gradient
        for operation, pullback in reversed(self.pullbacks):
            if operation.y in gradients:
                for value, share in zip(operation.inputs, pullback(gradients[operation.y]), strict=True):
                    if share is not None:
                        gradients[value] = gradients.get(value, 0) + share
        return loss


def run_twins(program: Program, run: TwinRun, inputs: Mapping[str, Array]) -> TwinPass:
    """`inputs` holds a preprocessed batch for each input layer, by id."""
    values = {value: inputs[layer] for layer, value in program.inputs.items()}
    run.samples, pullbacks = max(map(len, values.values()), default=1), []
    for operation in program.operations:
        outputs, pullback = operation.twin(run, *(values[value] for value in operation.inputs))
        values.update(zip(operation.outputs, outputs, strict=True))
        pullbacks.append((operation, pullback))
    return TwinPass(program, values, pullbacks)
