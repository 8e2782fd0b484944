"""Cutting a log into windows, and splitting them so that no row is on both sides."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.errors import TableError
from layerloom.core.data.tables.limits import check_encoded_size
from layerloom.core.data.tables.sheet import Sheet
from layerloom.core.data.tables.table import Table
from layerloom.core.wording import counted

# A pause of this many usual steps ends a recording.
_PAUSE = 10


@dataclass(frozen=True, eq=False)
class Windows:
    """`order` lists the table's rows in time. Each window is `length` of them, from one of `starts`."""

    order: Array
    starts: Array
    length: int
    problems: tuple[DataProblem, ...]

    @property
    def first_rows(self) -> Array:
        return np.asarray(self.order[self.starts])

    @property
    def last_rows(self) -> Array:
        return np.asarray(self.order[self.starts + self.length - 1])

    def covered(self, windows: Array) -> Array:
        """A mask of the table's rows that lie in any of these windows."""
        edges = np.zeros(len(self.order) + 1, np.int64)
        edges[self.starts[windows]] += 1
        edges[self.starts[windows] + self.length] -= 1
        mask = np.zeros(len(self.order), bool)
        mask[self.order] = np.cumsum(edges[:-1]) > 0
        return mask

    def apart_from(self, windows: Array, others: Array) -> Array:
        """Those of the windows that share no row with the others."""
        taken = np.concatenate([[0], np.cumsum(self.covered(others)[self.order])])
        return np.asarray(windows[taken[self.starts[windows] + self.length] == taken[self.starts[windows]]])

    def samples(self, encoded: Array, place: str, *, steps_first: bool) -> Array:
        """Each is values × rows, or with `steps_first` rows × values."""
        check_encoded_size(place, len(self.starts) * self.length * encoded.shape[1], "Choose a longer stride.")
        every = np.lib.stride_tricks.sliding_window_view(encoded[self.order], self.length, axis=0)
        return np.ascontiguousarray((every.swapaxes(1, 2) if steps_first else every)[self.starts])


def cut_windows(
    sheet: Sheet,
    table: Table | None,
    size: tuple[int, int],
    time: Array | None,
    parts: list[Array],
    labels: Array | None,
) -> Windows:
    """`size` is length and stride. No window spans a pause, or a change in any of `parts`, such as the group.

    Nor does one span a change of class, unless classes change too often for that.
    """
    length, stride = size
    order, problems = _in_time(sheet, time, parts, length)
    breaks = np.zeros(len(order) - 1, bool)
    for part in parts:
        breaks |= np.diff(part[order]) != 0
    if time is not None and (forward := (steps := np.diff(time[order])) > 0).any():
        pauses = ~breaks & ((steps < 0) | (steps > _PAUSE * np.median(steps[forward])))
        if pauses.any():
            message = "The time jumps or starts again here, so no window spans this row and the one before."
            problems.append(sheet.problem(None, message, order[1:][pauses]))
        breaks |= pauses
    if labels is not None:
        runs = np.diff(_edges(by_class := breaks | (np.diff(labels[order]) != 0)))
        if 2 * runs[runs >= length].sum() >= len(order):
            breaks = by_class
        else:
            message = "The class changes within most windows, so each window has the class of its last row."
            problems.append(sheet.problem(None, message, setting="window"))
    edges = _edges(breaks)
    sizes = np.diff(edges)
    counts = np.maximum(0, (sizes - length) // stride + 1)
    if not counts.any():
        raise TableError(
            f"{sheet.place}: a window needs {length:,} rows, but the longest unbroken stretch has {sizes.max():,}.",
            table,
            "window",
        )
    if len(short := order[np.repeat(counts == 0, sizes)]):
        message = f"Skipped, because they lie in stretches of fewer than {counted(length, 'row')}, a window's length."
        problems.append(sheet.problem(None, message, short, skipped=True, setting="window"))
    within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return Windows(order, np.repeat(edges[:-1], counts) + within * stride, length, tuple(problems))


def _edges(breaks: Array) -> Array:
    return np.concatenate([[0], np.flatnonzero(breaks) + 1, [len(breaks) + 1]])


def _in_time(sheet: Sheet, time: Array | None, parts: list[Array], length: int) -> tuple[Array, list[DataProblem]]:
    """A clock that goes back now and then starts a new recording. One that does so all the time was not sorted."""
    order = np.lexsort(parts) if parts else np.arange(len(sheet))
    if time is None:
        return order, []
    together = np.all([np.diff(part[order]) == 0 for part in parts], axis=0)
    if np.count_nonzero(together & (np.diff(time[order]) < 0)) * max(length, 4) <= len(order):
        return order, []
    return np.lexsort([time, *parts]), [sheet.problem(None, "The rows are not in order of time, so they are sorted.")]
