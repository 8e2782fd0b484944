"""Dividing samples into folds, by the rules of the ordinary split."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Origins
from layerloom.core.errors import LayerloomError
from layerloom.core.wording import counted


@dataclass(frozen=True, eq=False)
class Pool:
    """The `rows` to divide. The other arrays have an entry for every row, in the pool or not.

    `labels` are classes and `amounts` a numeric target; either is spread evenly. With a `window`, a sample covers
    that many steps from its time. `group_column` is what the user calls a group.
    """

    rows: Array
    origins: Origins
    labels: Array | None = None
    amounts: Array | None = None
    times: Array | None = None
    window: int | None = None
    group_column: str | None = None


@dataclass(frozen=True, eq=False)
class Division:
    """Each fold has its rows to train on, and those to validate on."""

    folds: list[tuple[Array, Array]]
    notes: tuple[str, ...]


def divide(pool: Pool, count: int, seed: int) -> Division:
    if pool.origins.groups is None and pool.times is not None:
        return _in_time(pool, pool.times, count)
    rows, grouped = pool.rows, pool.origins.groups is not None
    units, copies = _units(rows, pool.origins)
    if (number := int(units.max()) + 1) < count:
        what = counted(number, "group" if grouped else "different sample")
        raise LayerloomError(
            f"{count} folds need at least {count} {'groups' if grouped else 'samples'}. It has {what}."
        )
    # The folds must be the same for ever, and only NumPy's old generator promises not to change.
    random = np.random.RandomState(seed)
    strata = _strata(pool, count)
    is_lumpy = grouped or np.bincount(units).max() > max(1, len(rows) / count / 10)
    homes = (_balanced if is_lumpy else _dealt)(units, strata, count, random)[units]
    even = "the classes" if pool.labels is not None else "the target's range" if pool.amounts is not None else ""
    notes = [f"The {count} folds are " + (f"by group, of which there are {number:,}" if grouped else "random")]
    notes[0] += f", with {even} spread {'as evenly as they allow' if grouped else 'evenly'}." if even else "."
    if grouped and pool.group_column:
        notes.insert(0, f"No “{pool.group_column}” is in two folds.")
    notes += [copies] * bool(copies)
    folds = [(rows[homes != fold], rows[homes == fold]) for fold in range(count)]
    return Division(folds, (*notes, *_lacks(pool, folds)))


def _units(rows: Array, origins: Origins) -> tuple[Array, str]:
    """Numbers from 0 that are equal where samples must stay together, and words on any copies."""
    own = np.arange(len(rows)) if origins.groups is None else np.unique(origins.groups[rows], return_inverse=True)[1]
    if origins.digests is None:
        return own, ""
    files = np.unique(origins.digests[rows], return_inverse=True)[1]
    merged = own
    while True:
        before = merged
        for shared in (files, own):
            least = np.full(len(rows), len(rows))
            np.minimum.at(least, shared, merged)
            merged = least[shared]
        if np.array_equal(merged, before):
            break
    merged = np.unique(merged, return_inverse=True)[1]
    # A blank picture in every group would make one of them all.
    largest = np.bincount(merged[np.unique(own, return_index=True)[1]]).max()
    if origins.groups is not None and 2 * largest > own.max() + 1:
        return own, "Most groups share copies of a sample. Those are in several folds, so the score may be too high."
    return merged, "Copies of a sample stay in one fold." * bool(merged.max() < own.max())


def _strata(pool: Pool, count: int) -> Array:
    """A class for each of the pool's rows. Amounts are cut into bands."""
    if pool.labels is not None:
        return np.asarray(np.unique(pool.labels[pool.rows], return_inverse=True)[1])
    if pool.amounts is None:
        return np.zeros(len(pool.rows), np.int64)
    ranks = np.argsort(np.argsort(pool.amounts[pool.rows], kind="stable"), kind="stable")
    return np.asarray(ranks * min(10, max(1, len(ranks) // count)) // len(ranks))


def _dealt(units: Array, strata: Array, count: int, random: np.random.RandomState) -> Array:
    """Like cards, one class after another."""
    classes = strata[np.unique(units, return_index=True)[1]]
    order = random.permutation(len(classes))
    homes = np.empty(len(classes), np.int64)
    homes[order[np.argsort(classes[order], kind="stable")]] = np.arange(len(classes)) % count
    return homes


def _balanced(units: Array, strata: Array, count: int, random: np.random.RandomState) -> Array:
    """The largest group first, each to the fold that has the least of its classes."""
    sizes, totals = np.bincount(units), np.bincount(strata)
    members = np.split(strata[np.argsort(units, kind="stable")], np.cumsum(sizes)[:-1])
    order = random.permutation(len(sizes))
    held, filled = np.zeros((count, len(totals))), np.zeros(count)
    homes = np.empty(len(sizes), np.int64)
    for unit in order[np.argsort(-sizes[order], kind="stable")]:
        classes, numbers = np.unique(members[unit], return_counts=True)
        crowding = held[:, classes] @ (numbers / totals[classes])
        homes[unit] = home = np.lexsort((filled, crowding))[0]
        held[home, classes] += numbers
        filled[home] += sizes[unit]
    return homes


def _in_time(pool: Pool, times: Array, count: int) -> Division:
    """Each fold is judged on one stretch and trains on those before it, so that none has seen the future."""
    rows = pool.rows[np.argsort(times[pool.rows], kind="stable")]
    # A log often has one class after another, so each is cut by itself, unless they alternate within a window.
    by_class = False
    if pool.window and pool.labels is not None:
        by_class = not (np.diff(pool.labels[rows])[np.diff(times[rows]) < pool.window]).any()
    stretches = np.empty(len(rows), np.int64)
    classes = pool.labels[rows] if by_class and pool.labels is not None else np.zeros(len(rows), np.int64)
    for label in np.unique(classes):
        own = times[rows[classes == label]]
        stretches[classes == label] = np.searchsorted(own, own) * (count + 1) // len(own)  # one moment is never cut
    folds = []
    for fold in range(1, count + 1):
        train, validation = rows[stretches < fold], rows[stretches == fold]
        if pool.window and len(validation):
            starts = times[validation]
            near = np.searchsorted(starts, times[train] + pool.window) - np.searchsorted(
                starts, times[train] - pool.window, "right"
            )
            train = train[near == 0]
        if not (len(train) and len(validation)):
            raise LayerloomError(f"The data has too few different times for {count} folds. Ask for fewer.")
        folds.append((np.sort(train), np.sort(validation)))
    note = (
        f"The {count} folds are by time: each is judged on one of {count + 1} stretches"
        f"{' of each class' * by_class}, and trains on those before it."
    )
    return Division(folds, (note + " Windows that overlap it are left out." * bool(pool.window), *_lacks(pool, folds)))


def _lacks(pool: Pool, folds: list[tuple[Array, Array]]) -> list[str]:
    if (labels := pool.labels) is None:
        return []
    blind = sum(not np.isin(labels[validation], labels[train]).all() for train, validation in folds)
    if not blind:
        return []
    return [f"In {counted(blind, 'fold')}, a class has no sample to train on, which lowers the score."]
