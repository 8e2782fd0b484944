"""Scoring a detector on a split, from the forward passes that also give its loss."""

from collections.abc import Iterable, Sequence

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Split
from layerloom.core.data.schema import Schema
from layerloom.core.detection.figures import BoxScores
from layerloom.core.detection.scoring import DetectionTally, ProposalTally, scored_boxes
from layerloom.core.program.boxes.objective import BoxObjective
from layerloom.core.program.objective import Objective


def box_objective(objectives: Iterable[Objective]) -> BoxObjective | None:
    """The one whose boxes are the network's answer: the first that gives classes, or else the first."""
    found = [each for each in objectives if isinstance(each, BoxObjective)]
    return max(found, key=lambda each: bool(each.classes), default=None)


class BoxJudge:
    """Give `add` the values in `wanted`, for some of the split's rows at a time."""

    def __init__(self, objective: BoxObjective, schema: Schema, split: Split) -> None:
        self._objective, self.wanted = objective, objective.wanted
        self._truth, self._ignored = split.targets[schema.targets[0].name], split.origins.ignored
        classes = schema.classes or ()
        self._detections, self._proposals = DetectionTally(classes, objective.most), ProposalTally(classes)

    @classmethod
    def of(cls, objectives: Iterable[Objective], schema: Schema, split: Split) -> "BoxJudge | None":
        """None unless the network finds boxes."""
        objective = box_objective(objectives)
        return cls(objective, schema, split) if objective and schema.boxes else None

    def add(self, rows: Array, values: Sequence[Array]) -> None:
        for row, found in zip(rows.tolist(), self._objective.found(*values), strict=True):
            truth, ignored = self._truth[row], None if self._ignored is None else self._ignored[row]
            if self._objective.classes:
                self._detections.add(scored_boxes(found, self._objective.overlap, truth), truth, ignored)
            else:
                self._proposals.add(self._objective.chosen(found), truth)

    def scores(self) -> BoxScores:
        objective = self._objective
        return self._detections.scores(objective.confidence) if objective.classes else self._proposals.scores()

    def figure(self) -> float:
        """The mAP, or the proposals' recall."""
        scores = self.scores()
        return scores.map50 or scores.recall50 or 0.0
