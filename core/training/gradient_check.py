"""Tests a network's gradients against finite differences, in float64."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.engine import open_engine
from layerloom.core.engine.feed import Boxes, Feed, Labels, Numbers, Target
from layerloom.core.errors import GraphError
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.memory import require_memory
from layerloom.core.program.boxes.geometry import around, centres_of, sizes_of
from layerloom.core.program.boxes.objective import BoxObjective
from layerloom.core.program.objective import Objective
from layerloom.core.program.optimiser import Optimiser
from layerloom.core.program.program import Program
from layerloom.core.program.values import Weight
from layerloom.core.weights import complete_weights

TOLERANCE = 1e-4
_SAMPLES = 4
_BOXES = 3
_SINGLE_PLACES = 2
_JITTER = 1e-3
# A step that crosses a kink, or drowns in rounding, gives a wrong difference; a wrong gradient is wrong at every step.
_STEPS = (1e-6, 1e-7, 1e-5, 1e-8)
_LEAST_SLOPE = 1e-4  # as a share of the loss: below this, rounding outweighs the tolerance


@dataclass(frozen=True)
class WeightCheck:
    """`error` is the largest relative one. `norm` is the gradient's L1 norm, and `size` how many numbers it has."""

    layer: str
    weight: str
    error: float
    norm: float
    size: int

    @property
    def passed(self) -> bool:
        return self.error <= TOLERANCE


def check_gradients(analysis: Analysis, weights: Weights, seed: int = 0) -> Iterator[WeightCheck]:
    """One result for each trainable weight, as it is done, with the layer by name.

    Each is tested along a random direction, which involves all its numbers, at its steepest place and at a few others.
    Samples are random and the weights slightly jittered, since real ones often sit exactly on a kink.
    """
    from layerloom.core.engine.vector_maths import asum

    program, random = analysis.program(), np.random.default_rng(seed)
    require_memory(analysis, _SAMPLES, itemsize=8)
    point = {layer: dict(arrays) for layer, arrays in complete_weights(analysis, weights, seed).items()}
    for weight in program.weights:
        if weight.trainable:
            point[weight.layer][weight.name] = point[weight.layer][weight.name] + _JITTER * _noise(weight, random)
    rows = np.arange(_SAMPLES)
    with open_engine(program, point, dtype=np.float64) as engine:
        learner = engine.learner(_random_feed(program, random), Optimiser(), batch=_SAMPLES, shards=1, seed=seed)
        verdicts, gradients = learner.gradients(rows)
        if not np.isfinite(verdicts.total[0]):
            raise GraphError(
                "The gradients can't be checked, because the loss is not finite on random samples from 0 to 1. "
                "Look for a root or a negative power of values that can be 0 or less."
            )
        floor = _LEAST_SLOPE * max(float(verdicts.total[0]), 1.0)

        def error_along(weight: Weight, direction: Array) -> float:
            slope, least = float((gradients[weight] * direction).sum()), np.inf
            for step in _STEPS:
                losses = []
                for sign in (1, -1):
                    engine.load_one(weight, point[weight.layer][weight.name] + sign * step * direction)
                    losses.append(learner.loss(rows))
                difference = (losses[0] - losses[1]) / (2 * step)
                least = min(least, abs(slope - difference) / max(abs(slope), abs(difference), floor))
                if least <= TOLERANCE:
                    break
            return least

        for weight in program.weights:
            if weight.trainable:
                error = max(error_along(weight, each) for each in _directions(weight, gradients[weight], random))
                engine.load_one(weight, point[weight.layer][weight.name])
                name = analysis.graph.node(weight.layer).name
                yield WeightCheck(name, weight.name, error, asum(gradients[weight]), weight.free_size)


def _noise(weight: Weight, random: np.random.Generator) -> Array:
    return weight.masked(random.standard_normal(weight.shape))


def _directions(weight: Weight, gradient: Array, random: np.random.Generator) -> Iterator[Array]:
    yield _noise(weight, random) / np.sqrt(weight.size)
    for place in (np.abs(gradient).argmax(), *random.integers(weight.size, size=_SINGLE_PLACES)):
        direction = np.zeros(weight.shape)
        direction.flat[place] = 1
        yield direction


def _random_feed(program: Program, random: np.random.Generator) -> Feed:
    inputs = {layer: Numbers(random.uniform(0.05, 1, (_SAMPLES, *x.shape))) for layer, x in program.inputs.items()}
    return Feed(inputs, {each.layer: _random_target(each, random) for each in program.objectives})


def _random_target(objective: Objective, random: np.random.Generator) -> Target:
    if isinstance(objective, BoxObjective):
        # Boxes near anchors of every grid, so that each scale's box and class terms take part.
        anchors = np.concatenate([random.choice(grid.placed(), (_SAMPLES, _BOXES)) for grid in objective.grids], 1)
        sizes, nudges = sizes_of(anchors), random.uniform(-0.1, 0.1, (2, *anchors.shape[:2], 2))
        corners = around(centres_of(anchors) + nudges[0] * sizes / 2, sizes * (1 + nudges[1]))
        return Boxes(np.dstack([random.integers(max(objective.classes, 1), size=anchors.shape[:2]), corners]))
    if objective.loss == "cross-entropy":
        return Labels(random.integers(objective.scores.size, size=_SAMPLES))
    return Numbers(random.random((_SAMPLES, *objective.scores.shape)))
