"""A detector's candidates for many pictures, kept so that any confidence and overlap can be tried on them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Split
from layerloom.core.data.errors import DataError
from layerloom.core.data.progress import report_progress
from layerloom.core.detection.figures import BoxScores
from layerloom.core.detection.matching import first_covers
from layerloom.core.detection.reviewing import Truth, answer_at, review
from layerloom.core.detection.scoring import FAINTEST, DetectionTally, most_scored, scored_boxes
from layerloom.core.detection.thresholds import Thresholds
from layerloom.core.program.boxes.found import Found
from layerloom.core.program.boxes.objective import BoxObjective
from layerloom.core.results.network import Network, Runner

_NO_BOXES = np.zeros((0, 5))


@dataclass(frozen=True, eq=False)
class Survey:
    """`found` has the candidates of each picture of the split. `unanswered` pictures gave NaN or infinity."""

    network: Network
    objective: BoxObjective
    split: Split
    found: list[Found]
    unanswered: int
    _suppressed: dict[float, list[Found]] = field(default_factory=dict)

    def truth(self, index: int) -> Truth | None:
        return Truth.of(self.network.schema, self.split, index)

    def suppressed(self, overlap: float) -> list[Found]:
        """Each picture's boxes, doubtful ones too. Suppression goes best first, so every confidence shares them."""
        if (kept := self._suppressed.get(overlap)) is None:
            kept = []
            for index, found in enumerate(self.found):
                report_progress("Suppressing", index, len(self.found))
                if self.objective.classes:
                    kept.append(scored_boxes(found, overlap, self._true_boxes(index)))
                else:
                    kept.append(answer_at(self.objective, found, Thresholds(0.0, overlap)))
            self._suppressed.clear()
            self._suppressed[overlap] = kept
        return kept

    def answers(self, thresholds: Thresholds) -> Iterator[Found]:
        for index, kept in enumerate(self.suppressed(thresholds.overlap)):
            report_progress("Counting", index, len(self.found))
            sure = kept.at_least(thresholds.confidence)
            if not self.objective.classes:
                yield sure
            elif len(sure) == most_scored(self._true_boxes(index)) or thresholds.confidence < FAINTEST:
                yield answer_at(self.objective, self.found[index], thresholds)
            else:
                yield sure.first(self.objective.most)

    def _true_boxes(self, index: int) -> Array:
        return truth.boxes if (truth := self.truth(index)) else _NO_BOXES


@dataclass(frozen=True, eq=False)
class BoxResults:
    """`true`, `missed`, `found` and `false` are counts, as pictures × classes. Proposals are `found` in one column.

    A detector has `scores`. Proposals have `needed`: for each class, how many of a picture's proposals it takes to
    reach each box that they cover.
    """

    survey: Survey
    thresholds: Thresholds
    classes: tuple[str, ...]
    true: Array
    missed: Array
    found: Array
    false: Array
    scores: BoxScores | None
    needed: tuple[Array, ...]


def survey_boxes(runner: Runner, network: Network, objective: BoxObjective, split: Split) -> Survey:
    if not len(split):
        raise DataError("There are no pictures in this part of the data. Choose another.")
    faintest, found, unanswered = min(FAINTEST, objective.confidence), [], 0
    for _, values in runner.batches(network, split, split.rows, objective.wanted):
        unanswered += int((~np.isfinite(values[0]).all((1, 2))).sum())
        with np.errstate(all="ignore"):
            found += [_copied(each.at_least(faintest)) for each in objective.found(*values)]
    return Survey(network, objective, split, found, unanswered)


def judge_boxes(survey: Survey, thresholds: Thresholds) -> BoxResults:
    """It runs no network."""
    objective, classes = survey.objective, survey.network.schema.classes or ()
    true, missed, false = np.zeros((3, len(survey.found), len(classes)), np.int64)
    found = np.zeros((len(survey.found), len(classes) if objective.classes else 1), np.int64)
    tally, needed = DetectionTally(classes, objective.most), []
    pictures = zip(survey.suppressed(thresholds.overlap), survey.answers(thresholds), strict=True)
    for index, (kept, answer) in enumerate(pictures):
        if (truth := survey.truth(index)) is None:
            raise DataError("These pictures have no true boxes to hold the network to.")
        seen, labels = review(objective, answer, truth), truth.boxes[:, 0].astype(np.intp)
        np.add.at(true[index], labels, 1)
        np.add.at(missed[index], labels[seen.missed], 1)
        np.add.at(false[index], answer.classes[seen.false], 1)
        if objective.classes:
            np.add.at(found[index], answer.classes[seen.right | seen.false], 1)
            tally.add(kept, truth.boxes, truth.ignored)
        else:
            found[index] = len(answer)
            needed.append(np.column_stack([labels, first_covers(answer.boxes, truth.boxes) + 1])[~seen.missed])
    if objective.classes:
        scores = tally.scores(thresholds.confidence)
        return BoxResults(survey, thresholds, classes, true, missed, found, false, scores, ())
    owners, ranks = np.concatenate(needed).T
    each = tuple(np.sort(ranks[owners == place]) for place in range(len(classes)))
    return BoxResults(survey, thresholds, classes, true, missed, found, false, None, each)


def _copied(found: Found) -> Found:
    """A slice would keep all the candidates in memory."""
    return replace(found, boxes=found.boxes.copy(), confidence=found.confidence.copy(), classes=found.classes.copy())
