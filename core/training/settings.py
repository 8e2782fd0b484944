"""How a network is trained."""

from dataclasses import dataclass
from typing import Annotated, Literal

from layerloom.core.program.optimiser import Optimiser, OptimiserName
from layerloom.core.settings import Configurable, Setting


@dataclass(frozen=True, kw_only=True)
class TrainingSettings(Configurable):
    epochs: Annotated[int, Setting("How many times to go through the training data.", minimum=1, maximum=1_000_000)] = (
        10
    )
    batch_size: Annotated[
        int, Setting("How many samples are seen before each change of the weights.", minimum=1, maximum=65_536)
    ] = 64
    optimizer: Annotated[
        OptimiserName,
        Setting("The rule that turns gradients into changes. Adam needs the least tuning.", label="Optimiser"),
    ] = "adam"
    learning_rate: Annotated[float, Setting("The size of each change. Lower it if the loss jumps about.", above=0)] = (
        0.001
    )
    momentum: Annotated[float, Setting("How much of the last change carries into the next.", minimum=0, below=1)] = 0.9
    shuffle: Annotated[bool, Setting("Take the samples in a new random order in each epoch.")] = True
    seed: Annotated[int, Setting("The same seed and thread count give the same weights.", minimum=0)] = 0
    threads: Annotated[
        int | Literal["all"], Setting("How many processor cores to train on.", minimum=1, maximum=256)
    ] = "all"

    def make_optimiser(self) -> Optimiser:
        return Optimiser(self.optimizer, self.momentum) if self.applies("momentum") else Optimiser(self.optimizer)

    def applies(self, name: str) -> bool:
        return name != "momentum" or self.optimizer == "momentum"
