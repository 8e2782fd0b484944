"""Running a network over a split, and holding its answers to the truth."""

import math
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Split
from layerloom.core.data.errors import DataError
from layerloom.core.prediction.inference import gives_logits
from layerloom.core.program.functions import sigmoid
from layerloom.core.results.classes import ClassResults, answers_of
from layerloom.core.results.network import Network, Question, Runner
from layerloom.core.results.numbers import NumberResults, compare_numbers

Judgement: TypeAlias = ClassResults | NumberResults


def judge(runner: Runner, network: Network, question: Question, split: Split) -> Judgement:
    if not len(split):
        raise DataError("There are no samples in this part of the data. Choose another.")
    return judge_batches(question, answer_batches(runner, network, question, split))


def answer_batches(runner: Runner, network: Network, question: Question, split: Split) -> Iterator[tuple[Array, Array]]:
    """Truths and predictions, in the target's own units."""
    objective = question.objective
    are_logits = gives_logits(objective) and not question.classes
    for rows, (predictions,) in runner.batches(network, split, split.rows, [objective.prediction]):
        if (truth := question.truth(split, rows)) is None:
            raise DataError(f"These samples have no targets to hold “{question.name}” to.")
        yield truth, question.in_own_units(sigmoid(predictions) if are_logits else predictions)


def judge_batches(question: Question, batches: Iterable[tuple[Array, Array]]) -> Judgement:
    if not question.classes:
        return compare_numbers(batches, math.prod(question.target.shape))
    parts = [(truth, *answers_of(scores)) for truth, scores in batches]
    return ClassResults(question.classes, *(np.concatenate(each) for each in zip(*parts, strict=True)))
