"""How a classifier did on some samples. A sample is known by its place among them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from layerloom.core.arrays import Array

NO_ANSWER = -1
_Z_95 = 1.959963984540054


def answers_of(scores: Array) -> tuple[Array, Array]:
    """Each row's leading class and its score. A row that is not finite has `NO_ANSWER`."""
    finite = np.isfinite(scores).all(1)
    return np.where(finite, scores.argmax(1), NO_ANSWER), np.where(finite, scores.max(1), np.nan)


def ratio(part: Array, whole: Array) -> Array:
    """NaN where the whole is 0."""
    return np.asarray(part / np.where(whole, whole, np.nan))


@dataclass(frozen=True, eq=False)
class ClassResults:
    """A sample with `NO_ANSWER` is in no cell of the matrix, but counts as a mistake in accuracy and recall."""

    classes: tuple[str, ...]
    truth: Array
    answers: Array
    confidence: Array

    def __len__(self) -> int:
        return len(self.truth)

    @cached_property
    def matrix(self) -> Array:
        """Counts, with a row for each true class and a column for each answer."""
        size, answered = len(self.classes), self.answers != NO_ANSWER
        cells = self.truth[answered].astype(np.int64) * size + self.answers[answered]
        return np.bincount(cells, minlength=size * size).reshape(size, size)

    @cached_property
    def support(self) -> Array:
        return np.bincount(self.truth, minlength=len(self.classes))

    @cached_property
    def given(self) -> Array:
        """How often each class was the answer."""
        return np.asarray(self.matrix.sum(0))

    @cached_property
    def precision(self) -> Array:
        return ratio(self.matrix.diagonal(), self.given)

    @cached_property
    def recall(self) -> Array:
        return ratio(self.matrix.diagonal(), self.support)

    @cached_property
    def f1(self) -> Array:
        return ratio(2 * self.matrix.diagonal(), self.support + self.given)

    @property
    def means(self) -> tuple[float, ...]:
        """Precision, recall and F1 over the classes that have samples. One that was never answered counts as 0."""
        present = self.support > 0
        return tuple(float(np.nan_to_num(each[present]).mean()) for each in (self.precision, self.recall, self.f1))

    @property
    def right(self) -> int:
        return int(self.matrix.trace())

    @property
    def unanswered(self) -> int:
        return int(np.count_nonzero(self.answers == NO_ANSWER))

    @property
    def accuracy(self) -> float:
        return self.right / len(self)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy."""
        share, room = self.accuracy, _Z_95**2 / len(self)
        middle = (share + room / 2) / (1 + room)
        reach = math.sqrt(room * share * (1 - share) + room**2 / 4) / (1 + room)
        return max(0.0, middle - reach), min(1.0, middle + reach)

    @property
    def baseline(self) -> float:
        """The accuracy of always answering the commonest class."""
        return int(self.support.max()) / len(self)

    def samples(self, truth: int | None = None, answer: int | None = None) -> Array:
        """Those of a cell, row or column of the matrix: mistakes first, and of those the most confident."""
        chosen = np.ones(len(self), bool)
        for wanted, array in ((truth, self.truth), (answer, self.answers)):
            if wanted is not None:
                chosen &= array == wanted
        return np.asarray(self._ranked[chosen[self._ranked]])

    def mistakes(self) -> Array:
        return self._ranked[: len(self) - self.right]

    def least_confident(self) -> Array:
        return np.argsort(self.confidence, kind="stable")

    def confusions(self, most: int) -> list[tuple[int, int]]:
        """The fullest cells off the diagonal, as (truth, answer)."""
        truths, answers = np.nonzero(self.matrix)
        wrong = truths != answers
        truths, answers = truths[wrong], answers[wrong]
        order = np.argsort(-self.matrix[truths, answers], kind="stable")[:most]
        return list(zip(truths[order].tolist(), answers[order].tolist(), strict=True))

    def voted(self, groups: Array) -> "ClassResults | None":
        """Each group as one sample, with its commonest answer. None if a group has several true classes.

        The surer side wins a tie, and the confidence is the share of the votes.
        """
        _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
        if (self.truth != self.truth[firsts][places]).any():
            return None
        answered = self.answers != NO_ANSWER
        votes, sureness = np.zeros((2, len(firsts), len(self.classes)))
        np.add.at(votes, (places[answered], self.answers[answered]), 1)
        np.add.at(sureness, (places[answered], self.answers[answered]), self.confidence[answered])
        most = votes.max(1)
        winners = np.where(votes == most[:, None], sureness, -np.inf).argmax(1)
        answers = np.where(most, winners, NO_ANSWER)
        return ClassResults(self.classes, self.truth[firsts], answers, most / np.bincount(places))

    @cached_property
    def _ranked(self) -> Array:
        return np.lexsort((-self.confidence, self.truth == self.answers))
