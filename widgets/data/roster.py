"""All the samples of a data set in one list, whichever split they are in."""

from collections.abc import Collection
from functools import cached_property
from pathlib import PurePath

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.boxes.geometry import class_counts
from layerloom.core.data.dataset import Dataset, Split
from layerloom.widgets.data.labelled import boxes_in_words

NONE = -1


class Roster:
    """Each sample has a place in it, by which `split_of`, `row_of` and `class_of` are indexed.

    With boxes, a sample has no class, and `box_counts` holds how many it has of each.
    """

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.split_names, self._splits = list(data.splits), list(data.splits.values())
        self.classes = data.schema.classes or ()
        self.split_of = np.repeat(np.arange(len(self._splits), dtype=np.int8), [len(each) for each in self._splits])
        self.row_of = np.concatenate([split.rows for split in self._splits])
        self.class_of = np.full(len(self), NONE, np.int32)
        self.box_counts: Array | None = None
        name = data.schema.targets[0].name if self.classes else ""
        if data.schema.boxes:
            boxes = (split.targets[name][split.rows] for split in self._splits)
            self.box_counts = np.concatenate([class_counts(each, len(self.classes)) for each in boxes])
        elif self.classes:
            self.class_of[:] = np.concatenate([split.targets[name][split.rows].ravel() for split in self._splits])

    def __len__(self) -> int:
        return len(self.row_of)

    def sample(self, place: int) -> tuple[Split, int]:
        return self._splits[self.split_of[place]], int(self.row_of[place])

    def counts(self) -> Array:
        """The samples or the boxes, by class, and then by split."""
        splits = len(self._splits)
        if self.box_counts is not None:
            return np.stack([self.box_counts[self.split_of == split].sum(0) for split in range(splits)], 1)
        pairs = self.class_of * splits + self.split_of
        return np.bincount(pairs, minlength=len(self.classes) * splits).reshape(-1, splits)

    def matching(self, class_place: int, split_place: int) -> Array:
        """A mask. NONE matches all."""
        has_class = self.class_of == class_place if self.box_counts is None else self.box_counts[:, class_place] > 0
        return np.asarray(
            (has_class | (class_place == NONE)) & ((self.split_of == split_place) | (split_place == NONE))
        )

    @cached_property
    def mixed(self) -> Array:
        """An order in which the classes take turns, so that the first screen shows them all."""
        by_class = np.argsort(self.class_of, kind="stable")
        sorted_classes = self.class_of[by_class]
        turns = np.arange(len(self)) - np.searchsorted(sorted_classes, sorted_classes)
        return by_class[np.argsort(turns, kind="stable")]

    @cached_property
    def table_rows(self) -> Array:
        """Each sample's place among the table's rows."""
        assert self.data.table is not None
        lines = [
            split.rows[:0] if split.origins.lines is None else split.origins.lines[split.rows] for split in self._splits
        ]
        return np.searchsorted(self.data.table.lines, np.concatenate(lines))

    def with_files(self, files: Collection[str]) -> dict[str, list[int]]:
        """The samples that came from each file. One that could not be used has none."""
        found: dict[str, list[int]] = {file: [] for file in files}
        for number, split in enumerate(self._splits):
            if (names := split.origins.files) is not None:
                for place, row in zip(np.flatnonzero(self.split_of == number), split.rows.tolist(), strict=True):
                    if names[row] in found:
                        found[names[row]].append(int(place))
        return found


def short_name(split: Split, row: int) -> str:
    return PurePath(split.origins.label(row)).name


def answer(data: Dataset, split: Split, row: int) -> str:
    """What the network should say for a sample, if that fits on a line."""
    if not data.schema.targets:
        return ""
    target = data.schema.targets[0]
    value = split.targets[target.name][row]
    if target.boxes:
        return boxes_in_words(value, target.boxes.classes)
    if target.classes:
        return target.classes[int(value.item())]
    return ", ".join(f"{number:.6g}" for number in value.ravel()) if value.size <= 4 else ""
