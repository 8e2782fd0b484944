"""How a network is trained."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.program.augmentation import Augmentation
from layerloom.core.program.optimiser import Optimiser, OptimiserName
from layerloom.core.settings import Configurable, Setting
from layerloom.core.training.schedules import ScheduleName, cosine, one_cycle

AUGMENTATION_SETTINGS = ("flip", "shift", "crop", "rotation", "brightness", "contrast", "noise")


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
    schedule: Annotated[
        ScheduleName,
        Setting("How the learning rate changes: not at all, down in steps, smoothly to 0, or up to it and then down."),
    ] = "constant"
    step_epochs: Annotated[int, Setting("How many epochs pass between steps down.", minimum=1, label="Step every")] = 5
    step_factor: Annotated[float, Setting("What each step multiplies the rate by.", above=0, maximum=1)] = 0.1
    weight_decay: Annotated[
        float | Literal["auto"],
        Setting("Pulls weights towards 0, against overfitting. “auto” is 0.01 for AdamW and 0 otherwise.", minimum=0),
    ] = "auto"
    l1_decay: Annotated[
        float,
        Setting("Pulls all weights towards 0 equally hard, so that many end near it.", minimum=0, label="L1 decay"),
    ] = 0.0
    clip: Annotated[
        float | Literal["off"],
        Setting(
            "The longest that a step's whole gradient may be. It tames sudden jumps.", above=0, label="Clip gradient"
        ),
    ] = "off"
    early_stopping: Annotated[
        int | Literal["off"],
        Setting("Stop after so many epochs with no better validation loss, and keep the best weights.", minimum=1),
    ] = "off"
    convergence: Annotated[
        int | Literal["off"],
        Setting(
            "Average the loss over so many steps at a time, and end with the epoch in which that average first rises.",
            minimum=1,
            label="Convergence window",
        ),
    ] = "off"
    flip: Annotated[
        Literal["off", "horizontal", "vertical", "both"],
        Setting("Mirrors half of the training pictures. Leave it off where left and right matter, as in writing."),
    ] = "off"
    shift: Annotated[
        float, Setting("Moves each training picture by up to this share of its side.", minimum=0, maximum=0.5)
    ] = 0.0
    crop: Annotated[
        float,
        Setting("Cuts up to this share off each training picture's sides, and enlarges the rest.", minimum=0, below=1),
    ] = 0.0
    rotation: Annotated[
        float, Setting("Turns each training picture by up to so many degrees, either way.", minimum=0, maximum=180)
    ] = 0.0
    brightness: Annotated[
        float, Setting("Makes each training picture up to this share brighter or darker.", minimum=0, maximum=1)
    ] = 0.0
    contrast: Annotated[
        float, Setting("Raises or lowers each training picture's contrast by up to this share.", minimum=0, maximum=1)
    ] = 0.0
    noise: Annotated[
        float, Setting("Adds noise with this standard deviation to the scaled training inputs.", minimum=0, maximum=10)
    ] = 0.0
    precision: Annotated[
        Literal["float32", "float64"],
        Setting("float64 is slower, and is compiled when first used. It is rarely needed."),
    ] = "float32"
    shuffle: Annotated[bool, Setting("Take the samples in a new random order in each epoch.")] = True
    seed: Annotated[int, Setting("The same seed and thread count give the same weights.", minimum=0)] = 0
    threads: Annotated[
        int | Literal["all"], Setting("How many processor cores to train on.", minimum=1, maximum=256)
    ] = "all"

    def make_optimiser(self) -> Optimiser:
        usual_decay = 0.01 if self.optimizer == "adamw" else 0.0
        return Optimiser(
            self.optimizer,
            self.momentum if self.applies("momentum") else Optimiser.momentum,
            usual_decay if self.weight_decay == "auto" else self.weight_decay,
            self.l1_decay,
            0.0 if self.clip == "off" else self.clip,
        )

    def make_augmentation(self) -> Augmentation:
        flips = self.flip in ("vertical", "both"), self.flip in ("horizontal", "both")
        return Augmentation(*flips, self.shift, self.crop, self.rotation, self.brightness, self.contrast, self.noise)

    def rates(self, steps: Array, steps_per_epoch: int) -> Array:
        """The learning rate at each of the given steps, counted from 0."""
        match self.schedule:
            case "step":
                shares = self.step_factor ** (steps // (steps_per_epoch * self.step_epochs))
            case "cosine":
                shares = cosine(steps, steps_per_epoch * self.epochs)
            case "one-cycle":
                shares = one_cycle(steps, steps_per_epoch * self.epochs)
            case _:
                shares = np.ones(len(steps))
        return np.asarray(self.learning_rate * shares)

    def applies(self, name: str) -> bool:
        if name == "momentum":
            return self.optimizer in ("momentum", "nesterov")
        return self.schedule == "step" or not name.startswith("step_")
