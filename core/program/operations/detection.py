"""What detectors need beyond the other operations. Neither has a gradient."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.program.boxes.geometry import Grid
from layerloom.core.program.boxes.proposals import ProposalRule
from layerloom.core.program.operations.base import Operation, Twin, TwinRun


@dataclass(frozen=True, eq=False)
class Constant(Operation):
    """The same numbers for every sample. It has no inputs."""

    array: Array

    @property
    def multiply_adds(self) -> int:
        return 0

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        return (np.broadcast_to(self.array, (run.samples, *self.array.shape)),), lambda dy: ()


@dataclass(frozen=True, eq=False)
class Propose(Operation):
    """From scores, deltas and anchors to proposals, their scores and their count, which is a whole float.

    A proposal's first number is its sample's place in the batch. Rows beyond the count are 0.
    """

    rule: ProposalRule

    def grid(self, anchors: Array) -> Grid:
        _, rows, columns = self.x.shape
        return Grid(rows, columns, (self.rule.stride, self.rule.stride), anchors.astype(np.float64))

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        proposals, best, counts = (np.zeros((len(inputs[0]), *each.shape), inputs[0].dtype) for each in self.outputs)
        for place, (scores, deltas, anchors) in enumerate(zip(*inputs, strict=True)):
            boxes, kept = self.rule.proposals(
                self.grid(anchors).placed(), deltas.transpose(1, 2, 0).reshape(-1, 4), scores.transpose(1, 2, 0).ravel()
            )
            counts[place] = count = len(kept)
            proposals[place, :count, 0], proposals[place, :count, 1:], best[place, :count] = place, boxes, kept
        return (proposals, best, counts), lambda dy: (None, None, None)
