"""Plain advice on a run that isn't going well. Each hint is given once, and only on clear evidence."""

import math
from dataclasses import dataclass
from typing import Literal

from layerloom.core.layers.activations import ReLU
from layerloom.core.training.figures import EpochFigures
from layerloom.core.training.trainer import Trainer

_WORSE_EPOCHS = 4
_STALLED_EPOCHS, _STALLED_STEPS = 5, 300
_STALLING = ("linear-pair", "equal-weights", "sigmoid-stack")  # advice that no learning rate makes up for
_DEAD_SHARE = 0.9
_PROBED_SAMPLES, _PROBED_NUMBERS = 64, 1 << 23


@dataclass(frozen=True)
class Hint:
    kind: Literal["overfitting", "stalled", "dead"]
    text: str


class Adviser:
    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer
        self._given: set[str] = set()
        self._first: EpochFigures | None = None
        self._last_gain: EpochFigures | None = None
        self._worse_epochs = 0

    def after(self, epoch: EpochFigures) -> list[Hint]:
        self._first = first = self._first or epoch
        found = self._overfitting(epoch, first), self._dead(epoch), self._stalled(epoch, first)
        hints = [hint for hint in found if hint and hint.kind not in self._given]
        self._given.update(hint.kind for hint in hints)
        return hints

    def _overfitting(self, epoch: EpochFigures, first: EpochFigures) -> Hint | None:
        best = self._trainer.best
        if best is None or best.validation_loss is None or epoch.validation_loss is None:
            return None
        # A loss near 0 doubles by chance, so the rise must also count beside where the run began.
        margin = max(0.2 * best.validation_loss, 0.05 * first.loss)
        worse = epoch.validation_loss > best.validation_loss + margin and epoch.loss < 0.8 * best.loss
        self._worse_epochs = self._worse_epochs + 1 if worse else 0
        if self._worse_epochs < _WORSE_EPOCHS or self._trainer.settings.early_stopping != "off":
            return None
        return Hint(
            "overfitting",
            f"The network is overfitting: since epoch {best.epoch:,} it has got better on the training data and worse "
            "on the validation data. Try early stopping, dropout, weight decay or more data.",
        )

    def _stalled(self, epoch: EpochFigures, first: EpochFigures) -> Hint | None:
        if self._last_gain is None or epoch.loss < 0.99 * self._last_gain.loss:
            self._last_gain = epoch
        idle = epoch.epoch - self._last_gain.epoch
        long = idle >= max(_STALLED_EPOCHS, _STALLED_STEPS / self._trainer.steps_per_epoch)
        # Falling from a blown-up first epoch to the loss of a guess is not learning.
        classes = len(self._trainer.data.schema.classes or ()) if epoch.accuracy is not None else 0
        began = min(first.loss, math.log(classes)) if classes else first.loss
        has_learned = epoch.loss < 0.5 * max(began, 0.2) or (epoch.accuracy or 0) > 0.9
        if not long or has_learned or "dead" in self._given:
            return None
        if flaw := next((each for each in self._trainer.machine.analysis.problems if each.cause in _STALLING), None):
            return Hint("stalled", f"The loss has stalled. {flaw.message}")
        return Hint(
            "stalled",
            f"The loss has stalled: it has hardly fallen since epoch {self._last_gain.epoch:,}. "
            "Try another learning rate or a larger network, and check that the inputs can tell the targets apart.",
        )

    def _dead(self, epoch: EpochFigures) -> Hint | None:
        """Looks after epochs 1, 2, 4, 8… and the last."""
        trainer, machine = self._trainer, self._trainer.machine
        if "dead" in self._given or not (epoch.epoch.bit_count() == 1 or trainer.finished):
            return None
        analysis = machine.analysis
        # Training can't revive or kill what only frozen layers feed.
        learners = [node.id for node in analysis.network if analysis.facts[node.id].parameters]
        learning = analysis.graph.wiring.reach(learners, forwards=True)
        nodes = [node for node in analysis.network if node.layer.family == "Activation" and node.id in learning]
        wanted = [analysis.facts[node.id].values[0] for node in nodes]
        room = _PROBED_NUMBERS // max(1, sum(value.size for value in wanted))
        rows = trainer.data.train.rows
        rows = rows[:: math.ceil(len(rows) / max(8, min(_PROBED_SAMPLES, room)))]
        if not wanted or len(rows) < 8:
            return None
        for node, outputs in zip(nodes, machine.engine.forward(machine.feed, rows, wanted)[0], strict=True):
            # A picture's unit is a channel, since its background may well be the same in every sample.
            alive = (outputs != outputs[0]).reshape(len(rows), outputs.shape[1], -1).any((0, 2))
            if (share := 1 - alive.mean()) >= _DEAD_SHARE:
                if flaw := next((each for each in analysis.problems if each.cause == "equal-weights"), None):
                    return Hint("dead", f"“{node.name}” is dead. {flaw.message}")
                other = "use a leaky ReLU" if isinstance(node.layer, ReLU) else "clip the gradient"
                return Hint(
                    "dead",
                    f"“{node.name}” is dead: {share:.0%} of its units give the same output for every sample, so little "
                    f"passes through. Train afresh with a lower learning rate, or {other}.",
                )
        return None
