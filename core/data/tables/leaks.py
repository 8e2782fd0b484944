"""Noticing a column that gives the target away."""

from collections.abc import Iterator

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.tables.sheet import Sheet
from layerloom.core.data.tables.table import Table

_FEWEST_ROWS, _MOST_ROWS = 12, 5000
_NEARLY_ALL = 0.99


def leak_problems(sheet: Sheet, table: Table, target: Array, rows: Array) -> Iterator[DataProblem]:
    """`target` holds whole numbers if it is classes."""
    rows = rows[:: 1 + len(rows) // _MOST_ROWS]
    y = target[rows]
    if len(rows) < _FEWEST_ROWS or y.min() == y.max():
        return
    for place, column in enumerate(table.columns):
        if column.role != "input":
            continue
        values = sheet.values(place, column.kind)
        x = (values.numbers if column.kind in ("number", "date") else values.codes)[rows]
        if how := _how_it_tells(x, y):
            message = (
                f"It may give the target away: {how}. If it won't be known when you predict, or was worked out from "
                "the target, ignore it."
            )
            yield sheet.problem(place, message, setting="columns")


def _how_it_tells(x: Array, y: Array) -> str:
    classes = y.dtype.kind != "f"
    levels = np.unique(x, return_inverse=True)[1]
    if 3 * (levels.max() + 1) <= len(x) and (_decides(levels, y) if classes else explained(y, levels) > 0.999):
        return "each of its values goes with one " + ("class" if classes else "value of the target")
    if x.dtype.kind != "f":
        return ""
    known = ~np.isnan(x)
    if classes and not known.all() and _decides(known.astype(np.int64), y):
        return "whether it is empty tells the class"
    x, y = x[known], y[known]
    if len(x) < _FEWEST_ROWS or x.min() == x.max() or y.min() == y.max():
        return ""
    if classes:
        return "its value alone tells the class" if explained(x, y) > _NEARLY_ALL or _is_cut(x, y) else ""
    ranks = np.array([np.unique(each, return_inverse=True)[1] for each in (x, y)], np.float64)
    alike = max(abs(np.corrcoef(x, y)[0, 1]), abs(np.corrcoef(ranks[0], ranks[1])[0, 1]) if len(x) >= 30 else 0)
    return "the two rise and fall together almost exactly" if alike > 0.999 else ""


def _decides(levels: Array, labels: Array) -> bool:
    """Whether the levels remove nearly all the mistakes of always guessing the commonest class."""
    pairs, counts = np.unique(levels.astype(np.int64) * (labels.max() + 1) + labels, return_counts=True)
    best = np.zeros(levels.max() + 1, np.int64)
    np.maximum.at(best, pairs // (labels.max() + 1), counts)
    blind = len(labels) - np.bincount(labels).max()
    return bool(blind >= 4 and len(labels) - best.sum() <= 0.03 * blind)


def explained(numbers: Array, levels: Array) -> float:
    """The share of the numbers' variance that lies between the levels."""
    means = np.bincount(levels, numbers) / np.maximum(np.bincount(levels), 1)
    return float(1 - (numbers - means[levels]).var() / numbers.var())


def _is_cut(x: Array, labels: Array) -> bool:
    """Whether the classes are ranges of x. A good measurement can part a few samples too, but leaves a gap."""
    order = np.argsort(x, kind="stable")
    changes = np.flatnonzero(np.diff(labels[order]))
    sizes = np.unique(labels, return_counts=True)[1]
    if len(x) < 30 or len(changes) != len(sizes) - 1 or sizes.min() < 4:
        return False
    gaps = np.diff(x[order])[changes]
    return bool(gaps.min() > 0 and (len(x) >= 200 or gaps.max() < 0.1 * np.ptp(x)))
