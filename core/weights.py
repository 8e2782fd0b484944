"""Keeping weights in step with a graph that changes."""

import zlib

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.memory import require_room_for_weights
from layerloom.core.program.values import Weight
from layerloom.core.transfer.adapting import adapted_weights


def fitting_weights(analysis: Analysis, weights: Weights) -> Weights:
    """The weights of those layers that they still fit. A weight that a layer has lost or gained doesn't count."""
    kept = {}
    for layer, facts in analysis.facts.items():
        held = weights.get(layer, {})
        shared = [weight for weight in facts.weights if weight.name in held]
        if shared and all(held[weight.name].shape == weight.shape for weight in shared):
            kept[layer] = {weight.name: held[weight.name] for weight in shared}
    return kept


def complete_weights(analysis: Analysis, weights: Weights, seed: int) -> Weights:
    """Weights for every layer whose shapes are known: those given where they fit, fresh ones elsewhere."""
    require_room_for_weights(analysis)
    kept = fitting_weights(analysis, weights)
    complete: dict[str, dict[str, Array]] = {}
    for node in analysis.order:
        held = kept.get(node.id, {})
        for weight in analysis.facts[node.id].weights if node.id in analysis.facts else ():
            array = held[weight.name] if weight.name in held else _draw(weight, node.name, seed)
            complete.setdefault(node.id, {})[weight.name] = weight.masked(array)
    return complete


def starting_weights(analysis: Analysis, current: Weights, given: Weights) -> Weights:
    """What a fresh run keeps: a frozen layer's current weights, and those that were given from a file.

    Pretrained layers are adapted to the data that `analysis` was made with.
    """
    frozen = {node.id: current[node.id] for node in analysis.order if node.layer.frozen and node.id in current}
    kept = {**fitting_weights(analysis, given), **fitting_weights(analysis, frozen)}
    return {**kept, **adapted_weights(analysis, {**given, **frozen, **kept})}


def named_weights(analysis: Analysis, weights: Weights, seed: int) -> dict[str, Array]:
    """Every layer's weights as `layer.weight`. A layer whose shapes can't be known has those that it holds."""
    complete = complete_weights(analysis, weights, seed)
    return {
        f"{node.name}.{name}": array
        for node in analysis.order
        for name, array in (complete if node.id in analysis.facts else weights).get(node.id, {}).items()
    }


def _draw(weight: Weight, layer_name: str, seed: int) -> Array:
    # Ids are random, so the stream follows the name: the same network built twice starts the same.
    key = zlib.crc32(f"{layer_name}.{weight.name}".encode(errors="replace"))
    return weight.initialiser.draw(weight.shape, np.random.default_rng([seed, key]))
