"""Mean average precision, recall and counting error, added up picture by picture."""

from collections.abc import Sequence

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.boxes.geometry import class_counts, real
from layerloom.core.detection.figures import BoxScores, ClassScores, Curve
from layerloom.core.detection.matching import covered, match
from layerloom.core.program.boxes.found import Found

# A curve needs the doubtful boxes too.
FAINTEST = 0.005

_FEWEST_SCORED = 100
_RECALLS = np.linspace(0, 1, 101)
_CONFIDENCES_TRIED = np.arange(1, 20) / 20


def most_scored(truth: Array) -> int:
    """100, as in COCO, or more for a crowded picture."""
    return max(_FEWEST_SCORED, 3 * len(real(truth)))


def scored_boxes(found: Found, overlap: float, truth: Array) -> Found:
    """The candidates that a curve is made of."""
    return found.kept(FAINTEST, overlap, most_scored(truth))


class DetectionTally:
    """`most` is how many boxes the detector may answer with for one picture, or 0 for any number."""

    def __init__(self, classes: Sequence[str], most: int = 0) -> None:
        self._classes, self._most = classes, most or np.inf
        self._true_counts: list[Array] = []
        # A row for each box: its picture, class and confidence, whether it is right, and whether it is within `most`.
        self._boxes: list[Array] = [np.zeros((0, 5))]

    def add(self, found: Found, truth: Array, ignored: Array | None = None) -> None:
        """One picture's boxes after suppression, best first, and its rows of the target and of `Origins.ignored`."""
        paired = match(found, truth, ignored)
        picture, within = np.full(len(found), len(self._true_counts)), np.arange(len(found)) < self._most
        rows = np.column_stack([picture, found.classes, found.confidence, paired.right, within])
        self._boxes.append(rows[~paired.excused])
        self._true_counts.append(class_counts(truth[None], len(self._classes))[0])

    def scores(self, confidence: float) -> BoxScores:
        boxes = np.concatenate(self._boxes)
        boxes = boxes[np.argsort(-boxes[:, 2], kind="stable")]
        truth = np.array(self._true_counts, np.int64).reshape(-1, len(self._classes))

        def counts_at(least: float) -> Array:
            pictures, classes = boxes[(boxes[:, 2] >= np.float32(least)) & (boxes[:, 4] > 0), :2].astype(np.int64).T
            return np.bincount(pictures * len(self._classes) + classes, minlength=truth.size).reshape(truth.shape)

        counts = counts_at(confidence)
        classes = {
            name: _class_scores(boxes[boxes[:, 1] == place], counts[:, place], truth[:, place])
            for place, name in enumerate(self._classes)
        }
        errors = [np.abs(counts_at(each) - truth).sum() for each in _CONFIDENCES_TRIED]
        best = _CONFIDENCES_TRIED[np.equal(errors, min(errors))]
        return BoxScores(
            classes,
            map50=_mean([each.ap50 for each in classes.values() if each.ap50 is not None]) or 0.0,
            count_error=_mean(np.abs((counts - truth).sum(1))),
            confidence=confidence,
            counting_confidence=float(best[np.abs(best - confidence).argmin()]),
        )


class ProposalTally:
    def __init__(self, classes: Sequence[str]) -> None:
        self._classes = classes
        self._true, self._recalled = np.zeros((2, len(classes)), np.int64)
        self._proposals: list[int] = []

    def add(self, proposals: Found, truth: Array) -> None:
        classes = real(truth)[:, 0].astype(np.intp)
        np.add.at(self._true, classes, 1)
        np.add.at(self._recalled, classes, covered(proposals.boxes, truth))
        self._proposals.append(len(proposals))

    def scores(self) -> BoxScores:
        each = zip(self._classes, self._true.tolist(), self._recalled.tolist(), strict=True)
        return BoxScores(
            {name: ClassScores(true, _share(recalled, true)) for name, true, recalled in each},
            recall50=_share(int(self._recalled.sum()), int(self._true.sum())) or 0.0,
            proposals=_mean(self._proposals),
        )


def average_precision(curve: Curve) -> float:
    """The mean, at 101 even steps of recall, of the best precision at that recall or above."""
    best = np.maximum.accumulate(curve.precision[::-1])[::-1]
    return float(np.append(best, 0)[np.searchsorted(curve.recall, _RECALLS)].mean())


def _class_scores(boxes: Array, counts: Array, truth: Array) -> ClassScores:
    true, found, right = int(truth.sum()), int(counts.sum()), np.cumsum(boxes[:, 3])
    curve = Curve(boxes[:, 2], right / np.arange(1, len(right) + 1), right / true) if true else None
    hits = int(boxes[boxes[:, 4] > 0][:found, 3].sum())
    return ClassScores(
        true,
        recall=_share(hits, true),
        ap50=average_precision(curve) if curve else None,
        precision=_share(hits, found),
        found=found,
        count_error=_mean(np.abs(counts - truth)),
        curve=curve,
    )


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _mean(values: Sequence[float] | Array) -> float | None:
    return float(np.mean(values)) if len(values) else None
