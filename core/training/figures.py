"""What training reports. All of it is immutable, so it may cross threads."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from layerloom.core.arrays import Array, Weights
from layerloom.core.detection.figures import BoxScores


@dataclass(frozen=True)
class Scores:
    """`accuracy` is there for classes; `rmse`, in the target's units, and `r2` for numbers.
    A detector has `map50`, or `recall50` if it only proposes regions, and their details in `boxes`.

    With several outputs they are those of the first that has classes, or else the first. `outputs` then holds each
    one's own scores by name, with its weighted share of the loss.
    """

    samples: int
    loss: float
    accuracy: float | None = None
    rmse: float | None = None
    r2: float | None = None
    outputs: Mapping[str, "Scores"] | None = None
    map50: float | None = None
    recall50: float | None = None
    boxes: BoxScores | None = None


@dataclass(frozen=True)
class EpochFigures:
    """`epoch` counts from 1. `loss` and `accuracy` are means over its steps, and `seconds` leaves validation out."""

    epoch: int
    loss: float
    accuracy: float | None
    validation_loss: float | None
    validation_accuracy: float | None
    seconds: float
    validation_map50: float | None = None
    validation_recall50: float | None = None

    @property
    def validation_score(self) -> tuple[str, float] | None:
        """The name and value of the figure from 0 to 1 that validation gave, if it gave one."""
        named = {
            "mAP@0.5": self.validation_map50,
            "recall@0.5": self.validation_recall50,
            "accuracy": self.validation_accuracy,
        }
        return next(((name, value) for name, value in named.items() if value is not None), None)


@dataclass(frozen=True, eq=False)
class Progress:
    """The steps that one call took, with one loss and accuracy each, and the epoch that they finished, if any.

    `first_step` is how many steps had been taken before them.
    """

    first_step: int
    losses: Array
    accuracies: Array | None
    samples: int
    seconds: float
    epoch: EpochFigures | None = None
    rates: Array | None = None


@dataclass(frozen=True)
class Steer:
    """What holds once `step` steps have been taken. `frozen` has the ids of all the frozen layers."""

    step: int
    learning_rate: float
    clip: float | Literal["off"]
    frozen: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A read-only copy of the weights after `step` steps."""

    step: int
    weights: Weights


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """All that a run needs, beside its project and data, to go on exactly as if it had never stopped.

    The step fixes the place in the data and every random number. `state` holds the optimiser's memory, in the
    weights' own layouts, and the sums of the unfinished epoch. Of `epochs`, only the best and the last are needed.
    """

    step: int
    shards: int
    weights: Weights
    state: Mapping[str, Array]
    epochs: tuple[EpochFigures, ...]
    steering: tuple[Steer, ...] = ()

    @property
    def epochs_done(self) -> int:
        return self.epochs[-1].epoch if self.epochs else 0
