"""Why a run diverged: the first layer that went wrong, the likely cause, and the remedy."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.engine.feed import Feed, Numbers
from layerloom.core.errors import DivergedError
from layerloom.core.graph.parts import Node
from layerloom.core.training.figures import Progress
from layerloom.core.training.machine import Machine
from layerloom.core.training.trainer import Trainer

_TRACED_SAMPLES = 8
_HUGE_INPUT = 1e6  # scaled data is of the order of 1
_USUAL_HIGHEST_RATE = {"sgd": 0.1, "adagrad": 0.1, "momentum": 0.01, "nesterov": 0.01}
_USUAL_HIGHEST_ADAPTIVE_RATE = 0.003


@dataclass(frozen=True)
class Diagnosis:
    """`layer` is an id. `remedy` has the training settings to change, if that would help."""

    step: int
    layer: str
    fault: str
    cause: Literal["rate", "gradient", "data", "weights"]
    explanation: str
    remedy: Mapping[str, float] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"Training diverged at step {self.step:,}: {self.fault}. {self.explanation}"


class RolledBackError(DivergedError):
    """The run diverged, and is back at `good_step`, from where it can go on.

    `unreported` has the steps of the failed call that went well.
    """

    def __init__(self, diagnosis: Diagnosis, good_step: int, unreported: Sequence[Progress]) -> None:
        super().__init__(str(diagnosis), diagnosis.fault)
        self.diagnosis, self.good_step, self.unreported = diagnosis, good_step, unreported


def diagnose(trainer: Trainer, step: int, weights: Weights, rows: Array, fault: str) -> Diagnosis:
    """`step` went wrong on `rows`, starting from `weights`. The trainer is as that left it, and is spoiled by this."""
    after = trainer.machine.engine.weights()
    trainer.rebuild(weights)
    machine, settings = trainer.machine, trainer.settings
    with np.errstate(all="ignore"):
        try:
            node, found, going_forward = _first_wrong(machine, rows, after)
        except MemoryError:  # the roll-back matters more than the layer's name
            node = machine.analysis.outputs[0]
            found, going_forward = f"{fault} at “{node.name}”", False
        odd = _odd_sample(machine.feed, rows)
    fault = found or f"{fault}, and the outputs of “{node.name}” grew most"
    if odd:
        return Diagnosis(step, node.id, fault, "data", f"The likely cause is the data: {odd}. Mend it or leave it out.")
    if going_forward and not trainer.step:
        explanation = (
            "No weight had changed yet, so the likely cause is the starting weights. "
            f"Reset those of “{node.name}” and the layers before it, or lower their scale."
        )
        return Diagnosis(step, node.id, fault, "weights", explanation)
    rate = settings.learning_rate
    usual = _USUAL_HIGHEST_RATE.get(settings.optimizer, _USUAL_HIGHEST_ADAPTIVE_RATE)
    remedy = {"learning_rate": float(f"{min(rate / 10, usual):.2g}")}
    if settings.clip == "off" and any(each.layer.family == "Sequence" for each in machine.analysis.network):
        explanation = (
            f"The likely cause is a gradient that explodes along the sequence, at a learning rate of {rate:g}."
        )
        return Diagnosis(step, node.id, fault, "gradient", explanation, remedy | {"clip": 1.0})
    explanation = f"The likely cause is that the learning rate, {rate:g}, is too high."
    return Diagnosis(step, node.id, fault, "rate", explanation, remedy)


def _first_wrong(machine: Machine, rows: Array, after: Weights) -> tuple[Node, str, bool]:
    """Follows a step: forward, back, and the update. Says where, what, and whether that was on the way forward."""
    analysis, engine = machine.analysis, machine.engine
    losses = engine.forward(machine.feed, rows, ())[1].losses[:, 0]
    worst = rows[np.argsort(-np.nan_to_num(losses.sum(0), nan=np.inf), kind="stable")[:_TRACED_SAMPLES]]
    values = {
        node.id: [value for value in analysis.facts[node.id].values if value.type == "float"]
        for node in analysis.network
    }
    trace = engine.trace(machine.feed, worst, list(dict.fromkeys(each for held in values.values() for each in held)))
    for node in analysis.network:
        if not _finite(trace.values[value] for value in values[node.id]):
            return node, f"the outputs of “{node.name}” were the first to stop being finite", True
    for node, loss in zip(analysis.outputs, losses, strict=True):
        if not _finite([loss]):
            return node, f"the loss at “{node.name}” was the first to stop being finite", True
    for node in reversed(analysis.network):
        if not _finite(array for weight, array in trace.weight_gradients.items() if weight.layer == node.id):
            return node, f"the gradient of “{node.name}” was the first to stop being finite", False
    for node in analysis.network:
        if not _finite(after.get(node.id, {}).values()):
            return node, f"the weights of “{node.name}” were the first to stop being finite", False

    def growth(node: Node) -> float:
        ends = values[node.id], [each for each in analysis.facts[node.id].inputs if each in trace.values]
        out, into = (max((float(np.abs(trace.values[value]).max()) for value in end), default=1.0) for end in ends)
        return out / max(into, 1.0)

    return max(analysis.network, key=growth), "", False


def _finite(arrays: Iterable[Array]) -> bool:
    return all(np.isfinite(array).all() for array in arrays)


def _odd_sample(feed: Feed, rows: Array) -> str:
    for role, parts in (("an input", feed.inputs), ("a target", feed.targets)):
        for part in parts.values():
            if isinstance(part, Numbers):
                raw = part.array[rows].astype(np.float64)
                sizes = np.nan_to_num(np.abs(raw * part.scale + part.offset), nan=np.inf)
                if sizes.max() > _HUGE_INPUT:
                    place = np.unravel_index(sizes.argmax(), sizes.shape)
                    return f"sample {rows[place[0]] + 1:,} has {role} of {raw[place]:.3g}"
    return ""
