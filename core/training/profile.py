"""Where a training step's time goes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from layerloom.core.data.dataset import Dataset
from layerloom.core.engine import open_engine
from layerloom.core.graph.analysis import analyse
from layerloom.core.graph.memory import require_memory
from layerloom.core.project import Project
from layerloom.core.training.feeding import split_feed
from layerloom.core.weights import complete_weights

_SECONDS = 0.5


@dataclass(frozen=True)
class Profile:
    """Seconds for one sample on one thread, forward and backward, by layer id.

    A layer that is missing costs nothing of its own: it moves no numbers, or is done within the layer before it.
    """

    layers: Mapping[str, float]
    optimiser: float

    @property
    def total(self) -> float:
        return sum(self.layers.values()) + self.optimiser


def profile_layers(project: Project, data: Dataset) -> Profile:
    """Times real steps on a copy of the network with fresh weights."""
    analysis, settings = analyse(project.graph, data.schema), project.training
    program, batch = analysis.program(), min(settings.batch_size, len(data.train))
    require_memory(analysis, batch)
    rows = np.random.default_rng(settings.seed).choice(data.train.rows, batch, replace=False)
    with open_engine(program, complete_weights(analysis, {}, settings.seed), threads=1) as engine:
        feed = split_feed(analysis, data.schema, data.train)
        learner = engine.learner(feed, settings.make_optimiser(), batch=batch, shards=1, seed=settings.seed)
        layers: dict[str, float] = {}
        for instruction, seconds in learner.profile(rows, _SECONDS):
            layers[instruction.layer] = layers.get(instruction.layer, 0.0) + seconds / batch
    optimiser = layers.pop("", 0.0)
    return Profile(layers, optimiser)
