"""The second half of transfer learning: letting the frozen layers learn a little too."""

from dataclasses import replace

from layerloom.core.errors import LayerloomError
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node
from layerloom.core.layers.arithmetic import Affine
from layerloom.core.layers.normalisation import BatchNorm
from layerloom.core.project import Project

_RATES = {"sgd": 0.003, "momentum": 0.0003, "nesterov": 0.0003, "adagrad": 0.0003}
_ADAPTIVE_RATE = 0.00005
_MOST_EPOCHS = 5


def to_unfreeze(graph: Graph) -> list[Node]:
    """Batch normalisation stays frozen: a small set's statistics would upset all after it.

    So does a frozen scale and shift, which is an imported model's preprocessing, mask or correction for the edges.
    """
    return [node for node in graph.nodes if node.layer.frozen and not isinstance(node.layer, BatchNorm | Affine)]


def unfrozen(project: Project) -> Project:
    """With a short run at a rate that refines the weights, where the usual one would wreck them."""
    graph, training = project.graph, project.training
    if not (nodes := to_unfreeze(graph)):
        raise LayerloomError(
            "There is nothing to unfreeze: every layer but batch normalisation and fixed scalings learns already."
        )
    for node in nodes:
        graph = graph.replace_layer(node.id, node.layer.replace(trainable=True))
    rate = min(training.learning_rate, _RATES.get(training.optimizer, _ADAPTIVE_RATE))
    training = training.replace(learning_rate=rate, epochs=min(training.epochs, _MOST_EPOCHS), schedule="one-cycle")
    return replace(project, graph=graph, training=training)
