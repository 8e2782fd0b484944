"""What the page says about results."""

import math
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Split
from layerloom.core.detection.detections import Detections
from layerloom.core.results.boxes import BoxResults
from layerloom.core.results.classes import NO_ANSWER, ClassResults, answers_of
from layerloom.core.results.evidence import Evidence
from layerloom.core.results.network import Question
from layerloom.core.results.numbers import Errors
from layerloom.core.wording import counted, list_some, quoted

NOTHING = "–"
NOT_FINITE = "No answer: a value is NaN or infinite."


def percent(share: float) -> str:
    """Never rounds to 100% or 0% what isn't."""
    if math.isnan(share):
        return NOTHING
    return ">99.9%" if 0.9995 <= share < 1 else "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def amount(value: float) -> str:
    """Four figures, or all those before the point."""
    if not math.isfinite(value):
        return NOTHING
    return (f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value + 0.0:.4g}").replace("-", "−")


def confidence_text(question: Question, score: float) -> str:
    if not question.gives_probabilities:
        return amount(score)
    return percent(min(max(score, 1e-9), 1 - 1e-9))  # a probability reaches 0 or 1 only by rounding


def class_name(classes: tuple[str, ...], number: int) -> str:
    return "no answer" if number == NO_ANSWER else classes[number]


def sample_label(split: Split, index: int) -> str:
    """A file is known by its folder and its name."""
    return "/".join(PurePath(split.origins.label(int(split.rows[index]))).parts[-2:])


def tab_titles(question: Question) -> tuple[str, ...]:
    if boxes := question.boxes:
        return "Scores", "Precision and recall" if boxes.classes else "Recall curves", "Counts", "Your pictures"
    if question.classes:
        return "Confusion matrix", "Precision and recall", "Projection", "Try it"
    return "Predicted against true", "Error figures", "Projection", "Try it"


def class_verdict(results: ClassResults) -> tuple[str, str]:
    """The figure that matters, and what to hold it against."""
    low, high = results.interval
    return (
        f"{percent(results.accuracy)} right",
        f"{results.right:,} of {counted(len(results), 'sample')}; 95% interval {percent(low)} to {percent(high)}. "
        f"Always answering the commonest class gets {percent(results.baseline)}.",
    )


def group_verdict(groups: ClassResults, column: str | None) -> str:
    low, high = groups.interval
    recalls = [f"{quoted(name)} {percent(share)}" for name, share in zip(groups.classes, groups.recall, strict=True)]
    return (
        f"By {quoted(column) if column else 'group'} (majority vote): {percent(groups.accuracy)} "
        f"right, {groups.right:,} of {len(groups):,}; 95% interval {percent(low)} to {percent(high)}. "
        f"Recall: {list_some(recalls, 4)}."
    )


def number_verdict(errors: Errors, samples: int, name: str) -> tuple[str, str]:
    return (
        f"RMSE {amount(errors.rmse)}, R² {amount(round(errors.r2, 4))}",
        f"Always answering the mean has an RMSE of {amount(errors.spread)}. "
        f"{counted(samples, 'sample')}, in the units of “{name}”; mean absolute error {amount(errors.mae)}.",
    )


def box_verdict(results: BoxResults) -> tuple[str, str]:
    true, missed, pictures = int(results.true.sum()), int(results.missed.sum()), counted(len(results.true), "picture")
    if not true:
        return "no true boxes", f"There is nothing to find in {pictures}, and {results.found.sum():,} answers."
    reached = f"{true - missed:,} of {true:,} boxes in {pictures}"
    if not (scores := results.scores):
        proposals = f"{results.found.mean():.3g} proposals a picture" if results.found.max() < 1000 else "the proposals"
        return f"recall@0.5 {percent(1 - missed / true)}", f"{reached} are covered by {proposals}."
    return (
        f"mAP@0.5 {percent(scores.map50 or 0)}",
        f"Finds {reached}, with {counted(int(results.false.sum()), 'false alarm')}. "
        f"A picture's count is off by {scores.count_error:.2f} on average.",
    )


def own_verdict(sources: Sequence[PurePath], detections: Detections) -> tuple[str, str]:
    used = sum(each.size is not None for each in detections)
    unused = f" {counted(len(detections) - used, 'file')} could not be used." * (used < len(detections))
    more = f" and {len(sources) - 1:,} more" * (len(sources) > 1)
    return (
        f"{sum(detections.counts.values()):,} found in {counted(used, 'picture')}",
        f"From {sources[0]}{more}.{unused}",
    )


def answer_text(evidence: Evidence) -> str:
    """A class with its confidence, or a number. It is empty for an output that is looked at as a whole."""
    question, prediction = evidence.question, evidence.prediction
    if not np.isfinite(prediction).all():
        return NOT_FINITE
    if question.classes:
        answers, scores = answers_of(prediction[None])
        return f"{question.classes[answers[0]]} ({confidence_text(question, float(scores[0]))})"
    return _value_text(prediction, evidence.explained)


def truth_text(evidence: Evidence) -> str:
    if evidence.truth is None:
        return ""
    classes = evidence.question.classes
    return classes[int(evidence.truth)] if classes else _value_text(evidence.truth, evidence.explained)


def _value_text(values: Array, place: int | None) -> str:
    return "" if place is None else amount(float(values.flat[place]))
