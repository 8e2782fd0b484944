"""How much memory training a network takes."""

import psutil

from layerloom.core.errors import LayerloomError
from layerloom.core.graph.analysis import Analysis

# A weight, its gradient, two running means, a transposed copy, the tables that pack both, and a snapshot.
_COPIES_OF_WEIGHTS = 8


def training_bytes(analysis: Analysis, batch_size: int, itemsize: int = 4) -> int:
    """An estimate, without the data: the weights with all that training keeps beside them, and a batch's values."""
    members = {node.id for node in analysis.network}
    weights = sum(weight.size for weight in analysis.lowered.weights if weight.layer in members)
    operations = [operation for operation in analysis.lowered.operations if operation.layer in members]
    values = sum(value.size for operation in operations for value in operation.outputs)
    values += sum(value.size for layer, value in analysis.lowered.inputs.items() if layer in members)
    return itemsize * (_COPIES_OF_WEIGHTS * weights + batch_size * values)


def require_memory(analysis: Analysis, batch_size: int, itemsize: int = 4) -> None:
    """Refuses a network that can't fit in this computer, before anything is allocated."""
    needed, installed = training_bytes(analysis, batch_size, itemsize), psutil.virtual_memory().total
    if needed > installed:
        remedy = "a smaller batch" if training_bytes(analysis, 1, itemsize) < installed else "smaller layers"
        raise LayerloomError(
            f"Training this network needs about {needed / 1e9:,.1f} GB of memory, "
            f"and this computer has {installed / 1e9:,.1f} GB. Use {remedy}."
        )
