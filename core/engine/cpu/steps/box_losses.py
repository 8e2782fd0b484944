"""Where true boxes enter a plan, and the losses that judge against them."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.cpu.instructions import Argument, FirstSample, PerSample, PerStep
from layerloom.core.engine.cpu.kernels import box_losses as kernels
from layerloom.core.engine.cpu.native.pointers import SOURCE_WORDS, source_words
from layerloom.core.engine.cpu.steps.ends import loss_arguments
from layerloom.core.engine.cpu.tape import Tape, doubles, indices
from layerloom.core.engine.door import checked_boxes
from layerloom.core.engine.draws import Draws
from layerloom.core.engine.feed import Boxes, Target
from layerloom.core.program.boxes.moving import moved_boxes
from layerloom.core.program.boxes.objective import BoxObjective, ProposalObjective, YoloObjective


class BoxInlet:
    """Keeps its own copy of a call's boxes, since they are moved, and the kernels work in them."""

    def __init__(self, objective: BoxObjective, steps: int, batch: int) -> None:
        self._objective = objective
        self._source = np.zeros(SOURCE_WORDS, np.int64)
        self._rows = np.arange(steps * batch, dtype=np.int64).reshape(steps, batch)
        self._bound = Boxes(np.zeros((0, 0, 5)))
        self._gathered: Array = np.zeros(0)

    def bind(self, data: Target) -> None:
        assert isinstance(data, Boxes)
        self._bound = data

    def gather(self, rows: Array) -> None:
        """Takes the boxes of each step's batch."""
        boxes = checked_boxes(self._bound.array[rows.ravel()], self._objective.classes)
        (steps, samples), most = rows.shape, boxes.shape[1]
        self._gathered = np.zeros((steps, self._rows.shape[1], most, kernels.BOX_WORDS))
        self._source[:] = source_words(self._gathered, most)
        self._gathered[:, :samples, :, :-1] = boxes.reshape(steps, samples, most, 5)

    def draw(self, draws: Draws, samples: int) -> None:
        """Moves the gathered boxes as `Augmenter.draw` has their pictures moved."""
        picture, boxes = self._objective.picture, self._gathered[:, :samples, :, :-1]
        boxes[:] = moved_boxes(boxes, draws.of(self._bound.augmentation, samples, (1, *picture)), picture)

    def record_loss(self, tape: Tape, verdicts: Array, factor: Argument) -> None:
        objective = self._objective
        count, width = objective.scores.shape
        targets, weights = (tape.new(tape.plain(objective.scores.shape)) for _ in range(2))
        shared: dict[str, Argument] = {
            "targets": targets.buffer,
            "weights": weights.buffer,
            "samples": tape.samples,
            "count": count,
        }
        boxes: dict[str, Argument] = {"source": self._source, "rows": PerSample(self._rows)}
        if isinstance(objective, YoloObjective):
            _assign_to_cells(tape, objective, shared | boxes | {"size": targets.layout.size})
        else:
            assert isinstance(objective, ProposalObjective)
            _match_and_sample(tape, objective, shared | {"size": targets.layout.size}, boxes)
        tape.call(
            kernels.judge_boxes,
            delta=doubles(objective.width),
            width=width,
            target_size=targets.layout.size,
            **shared,
            **loss_arguments(tape, objective, verdicts, factor),
        )


def _assign_to_cells(tape: Tape, objective: YoloObjective, shared: dict[str, Argument]) -> None:
    shapes, kinds = objective.shapes
    tape.call(
        kernels.assign_to_cells,
        candidates=np.ascontiguousarray(np.column_stack([objective.anchors, objective.strides, kinds])),
        shapes=np.ascontiguousarray(shapes),
        shares=objective.shares,
        limits=doubles(objective.match, objective.ignore),
        width=objective.scores.shape[1],
        kinds=len(shapes),
        reach=objective.reach,
        **shared,
    )


def _match_and_sample(
    tape: Tape, objective: ProposalObjective, shared: dict[str, Argument], boxes: dict[str, Argument]
) -> None:
    limits = doubles(objective.positive, objective.negative)
    tape.call(kernels.match_anchors, anchors=objective.anchors, limits=limits, **shared, **boxes)
    tape.call(
        kernels.sample_anchors,
        step_key=PerStep(tape.training.step_keys) if tape.training else indices([0]),
        lots=objective.lots.view(np.int32),
        box_weight=doubles(objective.box_weight),
        first=FirstSample(),
        sampled=objective.sampled,
        most_positive=objective.most_positive,
        drawing=tape.in_training_phase,
        **shared,
    )
