"""Samples that are the same: twice in one split, on both sides of a split, or with different targets."""

from collections.abc import Mapping, Sequence

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem, Split
from layerloom.core.data.layout import in_pieces
from layerloom.core.data.progress import report_progress
from layerloom.core.data.schema import Schema
from layerloom.core.wording import MOST_LINKED, counted, list_all, list_first, list_some, quote_some

_MOST_NAMED_SINGLY, _MOST_NAMED_TOGETHER = 20, 8
_FEW, _ROWS_JUDGED, _LONGEST_ROW_JUDGED = 5, 2000, 200
_SPLIT_WORDS = {"train": "training", "validation": "validation", "test": "test"}


def duplicate_problems(place: str, schema: Schema, splits: Mapping[str, Split]) -> list[DataProblem]:
    samples = _Samples(schema, splits)
    ranked = np.sort(samples.digests)
    repeated = np.unique(ranked[1:][ranked[1:] == ranked[:-1]])
    members = np.flatnonzero(np.isin(samples.digests, repeated)) if len(repeated) else np.zeros(0, np.int64)
    if not len(members):
        return []
    members = members[np.argsort(samples.digests[members], kind="stable")]
    starts = np.searchsorted(samples.digests[members], repeated)
    ends = np.append(starts[1:], len(members))

    def differ(values: Array) -> Array:
        return np.asarray(np.minimum.reduceat(values[members], starts) != np.maximum.reduceat(values[members], starts))

    conflicting, straddling = differ(samples.targets()), differ(samples.sides)
    if len(repeated) > _FEW and 3 * _pairs_by_chance(schema, splits["train"], len(ranked)) >= len(repeated):
        message = (
            f"These {len(members):,} samples have duplicates, as inputs with so few different values do by chance. "
            f"Of their {len(repeated):,} sets, {conflicting.sum():,} have conflicting targets and "
            f"{straddling.sum():,} are on both sides of a split. All are used."
        )
        return [samples.problem(place, [members], message)]
    problems = []
    for fault, chosen in (("conflict", conflicting), ("leak", straddling), ("copy", ~conflicting & ~straddling)):
        found = np.flatnonzero(chosen)
        found = found[np.argsort(members[starts[found]])]
        sets = [members[starts[at] : ends[at]] for at in found[: _MOST_NAMED_SINGLY + MOST_LINKED]]
        problems += [samples.problem(place, [each], samples.explain(fault, each)) for each in sets[:_MOST_NAMED_SINGLY]]
        if rest := sets[_MOST_NAMED_SINGLY:]:
            how = {"conflict": " with conflicting targets", "leak": " across the splits", "copy": ""}[fault]
            more = counted(len(found) - _MOST_NAMED_SINGLY, "more set")
            problems.append(samples.problem(place, rest, f"There are {more} of duplicates{how}. All are used."))
    return problems


def digests_of_copies(schema: Schema, samples: Split) -> Array | None:
    """Equal where inputs are, for every row. None if chance explains them, as it does with few different values."""
    digests = sample_digests(list(samples.inputs.values()))
    repeated = int((np.unique(digests[samples.rows], return_counts=True)[1] > 1).sum())
    return digests if repeated > 3 * _pairs_by_chance(schema, samples, len(samples)) else None


def sample_digests(arrays: Sequence[Array]) -> Array:
    """A number for each sample. Different samples share one about once in 2⁶⁴ pairs, and at worst once in 2³²."""
    digests = np.zeros(len(arrays[0]), np.uint64)
    for seed, array in enumerate(arrays):
        word = np.uint8 if array[0].nbytes % 4 else np.uint32
        factors = np.random.default_rng(seed).integers(0, 2**64, array[0].nbytes // word().nbytes, np.uint64) | 1
        for piece in in_pieces(array):
            report_progress("Looking for duplicates", piece.start, len(array))
            words = np.ascontiguousarray(array[piece]).reshape(len(digests[piece]), -1).view(word)
            digests[piece] += words.astype(np.uint64) @ factors
    return digests


def _pairs_by_chance(schema: Schema, train: Split, samples: int) -> float:
    """How many pairs of rows would be equal if each column were shuffled by itself."""
    part, *others = schema.inputs
    if others or len(part.shape) > 1 or part.shape[0] > _LONGEST_ROW_JUDGED:
        return 0
    rows = train.inputs[part.name][train.rows[:: 1 + len(train) // _ROWS_JUDGED]]
    pairs = samples * (samples - 1) / 2
    for column in rows.T:
        counts = np.unique(column, return_counts=True)[1]
        pairs *= float((counts * (counts - 1)).sum()) / max(1, len(rows) * (len(rows) - 1))
    return pairs


class _Samples:
    """Those of all splits, end to end."""

    def __init__(self, schema: Schema, splits: Mapping[str, Split]) -> None:
        self._schema, self._names, self._splits = schema, list(splits), list(splits.values())
        self.sides = np.repeat(np.arange(len(splits)), [len(split) for split in self._splits])
        self._rows = np.concatenate([split.rows for split in self._splits])
        pools = {id(split.inputs): split for split in self._splits}
        digests = {
            key: sample_digests(list(pool.inputs.values())) if pool.origins.digests is None else pool.origins.digests
            for key, pool in pools.items()
        }
        self._pooled = len(pools) == 1
        self.digests = np.concatenate([digests[id(split.inputs)][split.rows] for split in self._splits])

    def targets(self) -> Array:
        """A picture as a target, such as a noisy copy's clean one, is not compared."""
        names = [part.name for part in self._schema.targets if len(part.shape) == 1]
        if not names:
            return np.zeros(len(self._rows), np.uint64)
        return np.concatenate(
            [sample_digests([each.targets[name][each.rows] for name in names]) for each in self._splits]
        )

    def explain(self, fault: str, members: Array) -> str:
        if fault == "copy":
            return "These are duplicates. All are used, so the sample counts more than once."
        if fault == "leak":
            sides = list_all([_SPLIT_WORDS[self._names[side]] for side in np.unique(self.sides[members])])
            return f"The same sample is in the {sides} splits, so the scores look better than they are. Remove a copy."
        part = self._schema.targets[0]
        values = dict.fromkeys(
            part.classes[value] if part.classes else list_some([f"{number:g}" for number in value.reshape(-1)], 3)
            for value in (self._splits[self.sides[at]].targets[part.name][self._rows[at]] for at in members[:100])
        )
        what = "labels" if part.classes else "targets"
        return f"These duplicates have conflicting {what}: {quote_some(values, 4)}. All are used; mend the wrong one."

    def problem(self, place: str, sets: Sequence[Array], message: str) -> DataProblem:
        members = np.concatenate(sets)
        found = [(self._splits[self.sides[at]].origins, int(self._rows[at])) for at in members[:MOST_LINKED]]
        labels = []
        for at, (origins, row) in zip(members, found, strict=False):
            side = "" if self._pooled or origins.files else f"{_SPLIT_WORDS[self._names[self.sides[at]]]} "
            line = f" (row {origins.lines[row]})" if origins.files and origins.lines is not None else ""
            labels.append(side + origins.label(row) + line)
        listed = list_first(labels[:_MOST_NAMED_TOGETHER], len(members))
        files = tuple(origins.files[row] for origins, row in found if origins.files)
        lines = tuple(int(origins.lines[row]) for origins, row in found if origins.lines is not None)
        return DataProblem(listed if files else f"{place}, {listed}", message, files=files, lines=lines)
