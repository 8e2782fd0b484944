"""Ending a run when it stops improving, with the weights of its best epoch."""

import math
from collections.abc import Mapping, Sequence

from layerloom.core.arrays import Array, Weights
from layerloom.core.training.figures import EpochFigures


def best_of(epochs: Sequence[EpochFigures]) -> EpochFigures:
    """The first epoch with the lowest validation loss, or training loss if there is no validation."""

    def loss(figures: EpochFigures) -> float:
        watched = figures.loss if figures.validation_loss is None else figures.validation_loss
        return math.inf if math.isnan(watched) else watched

    return min(epochs, key=loss)


def store_best(weights: Weights) -> dict[str, Array]:
    return {f"best/{layer}/{name}": array for layer, arrays in weights.items() for name, array in arrays.items()}


def recall_best(state: Mapping[str, Array], like: Weights) -> Weights:
    return {layer: {name: state[f"best/{layer}/{name}"] for name in arrays} for layer, arrays in like.items()}
