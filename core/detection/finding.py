"""Running a detector on pictures."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.data.boxes.geometry import areas, to_original
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.inputs import Inputs
from layerloom.core.data.media.formats import PictureFormat
from layerloom.core.data.media.loading import files_problem
from layerloom.core.data.media.wanted import format_of
from layerloom.core.data.progress import report_progress
from layerloom.core.data.schema import Schema
from layerloom.core.detection.detections import Detections, PictureBoxes
from layerloom.core.detection.judge import box_objective
from layerloom.core.engine import open_engine
from layerloom.core.engine.feed import Feed
from layerloom.core.errors import GraphError, SettingError
from layerloom.core.graph.analysis import Analysis
from layerloom.core.program.boxes.found import Found
from layerloom.core.program.boxes.objective import BoxObjective
from layerloom.core.training.feeding import input_feed

Threads: TypeAlias = int | Literal["all"]

PROPOSAL = "object"

_PICTURES_AT_A_TIME = 32
_NOTHING = Found(np.zeros((0, 4), np.float32), np.zeros(0, np.float32), np.zeros(0, np.intp))


class Finder:
    """`confidence` and `overlap` take the place of the network's own settings."""

    def __init__(
        self,
        analysis: Analysis,
        schema: Schema,
        confidence: float | None,
        overlap: float | None,
        objective: BoxObjective | None = None,
    ) -> None:
        objective = objective or box_objective(analysis.program().objectives)
        if objective is None:
            raise GraphError("The network finds no boxes. That takes a YOLO loss or a proposal loss at its end.")
        for name, value in (("confidence", confidence), ("overlap", overlap)):
            if value is not None and not (isinstance(value, int | float | np.floating) and 0 <= value <= 1):
                raise SettingError(f"The {name} must be a number from 0 to 1, not {value}.")
        self._analysis, self._schema, self._objective = analysis, schema, objective
        self._confidence, self._overlap = confidence, overlap
        self.classes = answer_classes(objective, schema)

    def find(self, weights: Weights, batches: Sequence[Inputs], names: Sequence[str], threads: Threads) -> Detections:
        """`names` has one for each sample of each batch."""
        usable = [(batch, row) for batch in batches for row in range(len(batch)) if batch.usable[row]]
        return self.placed(batches, names, iter(list(self._found(weights, usable, threads))))

    def placed(self, batches: Sequence[Inputs], names: Sequence[str], answers: Iterator[Found]) -> Detections:
        """Brings the answer for each usable sample into its picture's own pixels."""
        samples = [(batch, row) for batch in batches for row in range(len(batch))]
        pictures, full = [], []
        for name, (batch, row) in zip(names, samples, strict=True):
            answer = next(answers) if batch.usable[row] else None
            pictures.append(self._picture(name, batch, row, answer))
            if answer and self._objective.classes and len(answer) == self._objective.most:
                full.append(name)
        problems = [problem for batch in batches for problem in batch.problems]
        return Detections(self.classes, pictures, (*problems, *self._cut_short(full)))

    def _found(self, weights: Weights, samples: Sequence[tuple[Inputs, int]], threads: Threads) -> Iterator[Found]:
        with open_engine(self._analysis.program(), weights, threads) as engine:
            for start in range(0, len(samples), _PICTURES_AT_A_TIME):
                report_progress("Finding boxes", start, len(samples))
                some = samples[start : start + _PICTURES_AT_A_TIME]
                arrays = {key: np.stack([batch.arrays[key][row] for batch, row in some]) for key in some[0][0].arrays}
                feed = Feed(input_feed(self._analysis.inputs, self._schema, arrays))
                values, _ = engine.forward(feed, np.arange(len(some)), self._objective.wanted)
                for found in self._objective.found(*values):
                    answer = chosen(self._objective, found, self._confidence, self._overlap)
                    yield Found(answer.boxes, answer.confidence, answer.classes)

    def _picture(self, name: str, batch: Inputs, row: int, found: Found | None) -> PictureBoxes:
        if found is None:
            return PictureBoxes(name, None, _NOTHING.boxes, _NOTHING.confidence, _NOTHING.classes, {})
        part, sizes = self._schema.inputs[0], batch.origins.sizes
        size, boxes, pixels = self._objective.picture, found.boxes, None
        if sizes is not None and isinstance(format := format_of(part, name), PictureFormat):
            size, boxes = (int(sizes[row, 0]), int(sizes[row, 1])), to_original(boxes, sizes[row], format)
            pixels = batch.origins.originals[row] if batch.origins.originals else None
        else:
            pixels = batch.arrays[part.name][row].reshape(-1, *size)
        # A box may lie wholly on the padding.
        seen = areas(boxes) > 0
        counts = _counted(found.classes[seen], self.classes)
        return PictureBoxes(
            name, size, boxes[seen].astype(np.float32), found.confidence[seen], found.classes[seen], counts, pixels
        )

    def _cut_short(self, full: Sequence[str]) -> Iterator[DataProblem]:
        if full:
            most = self._objective.most
            yield files_problem(full, f"The count stopped at {most:,}, the most boxes that the loss layer allows.")


def chosen(objective: BoxObjective, found: Found, confidence: float | None, overlap: float | None) -> Found:
    """The network's answer, with another confidence or overlap where one is given."""
    if overlap is None and (confidence is None or found.proposals is not None):
        return objective.chosen(found).kept(confidence or 0)
    least = objective.confidence if confidence is None else confidence
    return found.kept(least, objective.overlap if overlap is None else overlap, objective.most)


def answer_classes(objective: BoxObjective, schema: Schema) -> tuple[str, ...]:
    """Proposals have no class, and a detector that has never seen data can only number its classes."""
    if not objective.classes:
        return (PROPOSAL,)
    return schema.boxes.classes if schema.boxes else tuple(map(str, range(objective.classes)))


def _counted(labels: Array, classes: Sequence[str]) -> dict[str, int]:
    return dict(zip(classes, np.bincount(labels, minlength=len(classes)).tolist(), strict=True))
