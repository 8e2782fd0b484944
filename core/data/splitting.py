"""Setting samples aside for validation."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem, DataRecipe, Origins
from layerloom.core.wording import counted


@dataclass(frozen=True, eq=False)
class Aside:
    train: Array
    validation: Array
    note: str
    problems: tuple[DataProblem, ...] = ()


def set_aside(rows: Array, recipe: DataRecipe, labels: Array | None, origins: Origins, place: str) -> Aside:
    """By group if there are groups, and else at random. Copies of a training file stay with it."""
    if origins.groups is not None:
        groups = origins.groups if origins.digests is None else _linked(origins.groups, origins.digests, rows)
        train, validation = split_groups(rows, recipe.validation, labels, groups, recipe.split_seed)
        kept, held = (len(np.unique(origins.groups[side])) for side in (train, validation))
        if held:
            note = f"The split is by group: {held:,} of {kept + held:,} are for validation."
            note += " Groups that share a copy of a file stay together." * (groups is not origins.groups)
            return Aside(train, validation, note)
        cause = "there is only one group" if kept == 1 else "no class has a second group to spare"
        problem = DataProblem(place, f"Nothing is set aside for validation, because {cause}.", setting="group")
        return Aside(train, validation, "There is no validation split.", (problem,))
    train, validation = split_rows(rows, recipe.validation, labels, recipe.split_seed)
    note = f"The split is random{'' if labels is None else ', with each class giving its share'}."
    if origins.digests is not None:
        copies = np.isin(origins.digests[validation], origins.digests[train])
        if 0 < 2 * copies.sum() < len(validation):
            train, validation = np.union1d(train, validation[copies]), validation[~copies]
            note += f" To keep copies together, {counted(int(copies.sum()), 'sample')} went back to training."
    return Aside(train, validation, note)


def split_rows(rows: Array, fraction: float, labels: Array | None, seed: int = 0) -> tuple[Array, Array]:
    """The rows to train on and those to validate on. Each class gives its share, and keeps a sample for training."""
    # A project's split must be the same for ever, and only NumPy's old generator promises not to change.
    return _first_of_each_class(np.random.RandomState(seed).permutation(rows), fraction, labels)


def split_in_time(rows: Array, fraction: float, times: Array, labels: Array | None) -> tuple[Array, Array]:
    """The latest rows are for validation: of each class, if there are labels."""
    return _first_of_each_class(rows[np.argsort(times[rows], kind="stable")[::-1]], fraction, labels)


def split_groups(rows: Array, fraction: float, labels: Array | None, groups: Array, seed: int) -> tuple[Array, Array]:
    """Sets aside that share of the groups, and at least one. A group counts as its commonest class."""
    present, own = np.unique(groups[rows], return_inverse=True)
    commonest = None
    if labels is not None:
        classes = int(labels.max()) + 1
        pairs, counts = np.unique(own * classes + labels[rows], return_counts=True)
        pairs = pairs[np.lexsort((-counts, pairs // classes))]
        commonest = pairs[np.unique(pairs // classes, return_index=True)[1]] % classes
    numbers, fraction = np.arange(len(present)), max(fraction, 1 / len(present))
    held = np.isin(own, split_rows(numbers, fraction, commonest, seed)[1])
    if labels is not None and not held.any():
        # Each group has a commonest class of its own, and yet the others may have that class too.
        held = np.isin(own, split_rows(numbers, fraction, None, seed)[1])
        held &= np.isin(labels[rows], labels[rows[~held]]).all()
    return rows[~held], rows[held]


def _linked(groups: Array, digests: Array, rows: Array) -> Array:
    """Makes one of the groups that hold the same file, unless most would merge, as a blank picture in each has it."""
    ordered = rows[np.argsort(digests[rows], kind="stable")]
    own, same = groups[ordered], digests[ordered[1:]] == digests[ordered[:-1]]
    links = same & (own[1:] != own[:-1])
    if not links.any():
        return groups
    merged = np.arange(groups.max() + 1)
    for one, other in np.unique(np.column_stack([own[1:][links], own[:-1][links]]), axis=0):
        merged[merged == merged[one]] = merged[other]
    present = merged[np.unique(own)]
    return merged[groups] if 2 * np.bincount(present).max() <= len(present) else groups


def _first_of_each_class(rows: Array, fraction: float, labels: Array | None) -> tuple[Array, Array]:
    classes = np.zeros(len(rows), np.int32) if labels is None else labels[rows]
    by_class = rows[np.argsort(classes, kind="stable")]
    sizes = np.unique(classes, return_counts=True)[1]
    place_in_class = np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    held_out = place_in_class < np.repeat(_shares(sizes, fraction), sizes)
    return np.sort(by_class[~held_out]), np.sort(by_class[held_out])


def _shares(sizes: Array, fraction: float) -> Array:
    """How many samples each class gives. Those with the largest remainders make up the total."""
    exact = sizes * fraction
    shares: Array = np.minimum(np.floor(exact).astype(np.int64), sizes - 1)
    short = round(int(sizes.sum()) * fraction) - int(shares.sum())
    by_remainder = np.argsort(shares - exact, kind="stable")
    able = by_remainder[(shares < sizes - 1)[by_remainder]]
    shares[able[:short]] += 1
    return shares
