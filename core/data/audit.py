"""Finding what is wrong with samples, and saying so."""

from collections.abc import Iterator, Sequence

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem, Split
from layerloom.core.data.layout import finite_samples
from layerloom.core.data.raw import NamedSplit
from layerloom.core.data.schema import TargetSchema

_MOST_SAMPLES_NAMED_SINGLY = 20


def usable_rows(split: NamedSplit) -> tuple[Array, list[DataProblem]]:
    """The samples that can be used, and problems that name each of the others once."""
    verdicts = [(x.place, finite_samples(x.array), "a value is NaN or infinite") for x in split.inputs.values()]
    verdicts += [(y.place, *_sound_targets(y.array)) for y in split.targets.values()]
    usable = np.ones(len(verdicts[0][1]), bool)
    problems: list[DataProblem] = []
    for place, sound, fault in verdicts:
        problems += _skipped(place, np.flatnonzero(usable & ~sound), fault)
        usable &= sound
    return np.flatnonzero(usable), problems


def class_problems(place: str, target: TargetSchema, train: Split) -> Iterator[DataProblem]:
    classes = target.classes or ()
    if len(classes) == 1:
        yield DataProblem(place, f"Every sample has the class “{classes[0]}”. Training needs at least two classes.")
    if classes:
        counts = np.bincount(train.targets[target.name][train.rows], minlength=len(classes))
        if unseen := [f"“{name}”" for name, count in zip(classes, counts, strict=True) if not count]:
            yield DataProblem(place, f"No training sample has the class {list_some(unseen)}, so it can't be learned.")


def list_some(items: Sequence[object], most: int = 10) -> str:
    listed = ", ".join(map(str, items[:most]))
    return listed if len(items) <= most else f"{listed} and {len(items) - most:,} more"


def _sound_targets(y: Array) -> tuple[Array, str]:
    if y.dtype.kind in "US":
        return np.asarray(np.strings.str_len(np.strings.strip(y)).reshape(len(y), -1).all(1)), "the label is blank"
    with np.errstate(over="ignore"):
        return finite_samples(y.astype(np.float32) if y.dtype.kind == "f" else y), "the target is NaN or infinite"


def _skipped(place: str, rows: Array, fault: str) -> Iterator[DataProblem]:
    for row in rows[:_MOST_SAMPLES_NAMED_SINGLY]:
        yield DataProblem(f"{place}, sample {row}", f"Skipped, because {fault}.")
    if rest := rows[_MOST_SAMPLES_NAMED_SINGLY:].tolist():
        yield DataProblem(f"{place}, samples {list_some(rest, 1000)}", f"Skipped too, because {fault}.")
