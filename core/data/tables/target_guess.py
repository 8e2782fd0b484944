"""Which column is to be predicted, when the user has not said."""

import re
from collections.abc import Mapping

import numpy as np

from layerloom.core.data.labels import guess_task
from layerloom.core.data.tables.leaks import explained
from layerloom.core.data.tables.values import Values

_NAMES = ("target", "label", "labels", "class", "outcome", "diagnosis", "species")
_ENDS_LIKE_ONE = re.compile(rf".* ({'|'.join(_NAMES)})|(target|label) .*|ground truth")
_CLASS_NAME = re.compile(r"(.* )?(grade|result|phenotype|activity|gesture|variety|cultivar)")
# These describe a sample's circumstances, and are seldom what is asked.
_BACKGROUND = re.compile(r"(.* )?(sex|gender|site|city|country|region|operator|year|month|day|dose|notes?|comments?)")
_ROWS_JUDGED, _TELLING_SHARE = 5000, 0.4

Candidates = Mapping[int, tuple[str, Values]]


def named_target(columns: Candidates) -> int | None:
    """`columns` holds, by place, the words of each one's name and its values."""
    return next((place for name in _NAMES for place, (words, _) in columns.items() if words == name), None)


def likeliest_target(columns: Candidates, *, labels_likely: bool) -> tuple[int, str]:
    """Its place, and why. `labels_likely` says that the table describes files, or is a log."""
    first, last = min(columns), max(columns)
    if named := [place for place, (words, _) in columns.items() if _ENDS_LIKE_ONE.fullmatch(words)]:
        return named[-1], "Its name suggests so."
    classes = [at for at, (words, own) in columns.items() if _holds_classes(own) and not _BACKGROUND.fullmatch(words)]
    worded = [place for place in classes if columns[place][1].kind == "category"]
    if last not in worded:
        if named := [place for place in worded if _CLASS_NAME.fullmatch(columns[place][0])]:
            return named[-1], "It holds classes, and its name suggests so."
        if last not in classes and labels_likely and worded:
            return worded[0], "It is the first column of classes."
        others = [own for place, (_, own) in columns.items() if place != first]
        if last not in classes and first in classes and _stands_apart(columns[first][1], others):
            return first, "It holds classes, and the measurements that follow it differ by them."
    return last, "It is the last column that could be one."


def _holds_classes(values: Values) -> bool:
    if values.kind == "category":
        return True
    some = values.numbers[:: 1 + len(values.numbers) // _ROWS_JUDGED]
    some = some[~np.isnan(some)]
    return bool(len(some)) and guess_task(some) == "classification"


def _stands_apart(classes: Values, others: list[Values]) -> bool:
    """Whether numbers alone follow, and one before the last, which is the rival guess, depends much on the class."""
    if any(own.kind != "number" for own in others):
        return False
    labels = classes.codes if classes.kind == "category" else classes.numbers
    step = 1 + len(labels) // _ROWS_JUDGED
    levels = np.unique(labels[::step], return_inverse=True)[1]
    for own in others[:-1][:100]:
        numbers = own.numbers[::step]
        known = ~np.isnan(numbers)
        enough = known.sum() >= 5 * (levels.max() + 1) and np.ptp(numbers[known])
        if enough and explained(numbers[known], levels[known]) > _TELLING_SHARE:
            return True
    return False
