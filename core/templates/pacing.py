"""Batches and epochs that suit the number of samples, and how long they take."""

import math

from layerloom.core.engine.cores import usable_cores
from layerloom.core.graph.analysis import Analysis
from layerloom.core.training.settings import TrainingSettings

_SMALLEST_BATCH, _LARGEST_BATCH = 8, 256
_FEWEST_STEPS_AN_EPOCH, _MOST_STEPS_AN_EPOCH = 4, 2000
_FEWEST_EPOCHS, _MOST_EPOCHS = 10, 100

# Forward and backward on one x86-64 core, fitted to the templates' speeds.
_SECONDS_A_MULTIPLY_ADD, _SECONDS_A_VALUE, _SECONDS_A_SAMPLE = 7.5e-11, 1.2e-9, 3e-7
_GAIN_A_THREAD = 0.75
_SAMPLES_A_THREAD = 4


def paced(training: TrainingSettings, samples: int, steps: int) -> TrainingSettings:
    """A small set gets smaller batches and more epochs, so that a run still has about `steps` steps."""
    batch = training.batch_size
    while batch > _SMALLEST_BATCH and samples < batch * _FEWEST_STEPS_AN_EPOCH:
        batch //= 2
    while batch < _LARGEST_BATCH and samples > batch * _MOST_STEPS_AN_EPOCH:
        batch *= 2
    epochs = 5 * math.ceil(steps / math.ceil(samples / batch) / 5)
    return training.replace(batch_size=batch, epochs=min(max(epochs, _FEWEST_EPOCHS), _MOST_EPOCHS))


def epoch_seconds(analysis: Analysis, training: TrainingSettings, samples: int) -> float:
    """An estimate from the arithmetic of a network that has no errors. Nothing is run."""
    values = sum(value.size for node in analysis.network for value in analysis.facts[node.id].values)
    each = analysis.multiply_adds * _SECONDS_A_MULTIPLY_ADD + values * _SECONDS_A_VALUE + _SECONDS_A_SAMPLE
    asked = usable_cores() if training.threads == "all" else training.threads
    threads = min(asked, usable_cores(), math.ceil(training.batch_size / _SAMPLES_A_THREAD))
    return samples * each / (1 + _GAIN_A_THREAD * (threads - 1))
