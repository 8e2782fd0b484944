"""Finding what is wrong with samples, and saying so."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem, Origins, Split
from layerloom.core.data.layout import finite_samples
from layerloom.core.data.raw import NamedSplit
from layerloom.core.data.schema import TargetSchema
from layerloom.core.data.spellings import Names, name_key
from layerloom.core.wording import MOST_LINKED, list_some, quote_some, rows_named

_MOST_SAMPLES_NAMED_SINGLY = 20
_FEWEST_IN_A_CLASS, _IMBALANCE = 5, 4


def usable_rows(split: NamedSplit, among: Array | None = None) -> tuple[Array, list[DataProblem]]:
    """The samples that can be used, of those in `among`, and problems that name each of the others once."""
    unchecked = [x for x in split.inputs.values() if not x.is_ready]
    verdicts = [(x.place, finite_samples(x.array), "a value is NaN or infinite") for x in unchecked]
    verdicts += [(y.place, *_sound_targets(y.array)) for y in split.targets.values()]
    usable = np.full(len(next(iter(split.inputs.values())).array), among is None)
    if among is not None:
        usable[among] = True
    problems: list[DataProblem] = []
    for place, sound, fault in verdicts:
        problems += _skipped(place, np.flatnonzero(usable & ~sound), fault, split.origins)
        usable &= sound
    return np.flatnonzero(usable), problems


def class_problems(place: str, target: TargetSchema, splits: Mapping[str, Split]) -> Iterator[DataProblem]:
    if not (classes := target.classes):
        return
    if len(classes) == 1:
        yield DataProblem(place, f"Every sample has the class “{classes[0]}”. Training needs at least two classes.")
    counts = {
        name: np.bincount(own.targets[target.name][own.rows], minlength=len(classes)) for name, own in splits.items()
    }
    trained, total = counts["train"], np.sum(list(counts.values()), 0)
    if unseen := [classes[at] for at in np.flatnonzero(trained == 0)]:
        yield DataProblem(place, f"No training sample has the class {quote_some(unseen)}, so it can't be learned.")
    if len(tiny := np.flatnonzero((trained > 0) & (total < _FEWEST_IN_A_CLASS))):
        train, sizes = splits["train"], [f"“{classes[at]}” ({total[at]})" for at in tiny]
        rows = train.rows[np.isin(train.targets[target.name][train.rows], tiny)]
        message = f"Too few samples to learn or judge well: the tiny class{'es' * (len(tiny) > 1)} {list_some(sizes)}."
        yield _about(train.origins, rows, place, message)
    most, least = int(total.argmax()), int(np.where(total > 0, total, total.max()).argmin())
    if total[most] >= _IMBALANCE * total[least] and total[most] >= 2 * _FEWEST_IN_A_CLASS:
        yield DataProblem(
            place,
            f"The classes are imbalanced: “{classes[most]}” has {total[most]:,} samples and “{classes[least]}” has "
            f"{total[least]:,}. Always answering “{classes[most]}” would score {total[most] / total.sum():.0%}, so "
            "judge each class by itself, and try balanced class weights in the output layer.",
        )


def merged_message(name: str, others: Sequence[str]) -> str:
    return (
        f"The spelling{'s' * (len(others) > 1)} {quote_some(others)} {'are' if len(others) > 1 else 'is'} merged with "
        f"“{name}”, the commonest. If case tells such names apart, choose to match case."
    )


def merged_problems(place: str, names: Names, origins: Origins) -> Iterator[DataProblem]:
    for name, (others, rows) in names.merged.items():
        yield replace(_about(origins, rows, place, merged_message(name, others)), setting="match_case")


def lookalike_problems(place: str, classes: Sequence[str]) -> Iterator[DataProblem]:
    """A program wrote an array's labels, and may mean “a” and “A” to differ, so they are not merged."""
    keys = Counter(map(name_key, classes))
    if alike := [name for name in classes if keys[name_key(name)] > 1]:
        yield DataProblem(place, f"The classes {quote_some(alike)} differ only in case or spaces, and are kept apart.")


def group_problems(place: str, splits: Mapping[str, Split]) -> Iterator[DataProblem]:
    """Splits that came with the data may cut through a group."""
    train = splits["train"]
    for name, other in splits.items():
        if other is not train and train.origins.groups is not None and other.origins.groups is not None:
            groups = other.origins.groups[other.rows]
            shared = np.isin(groups, train.origins.groups[train.rows])
            if names := [train.origins.group_names[group] for group in np.unique(groups[shared])]:
                message = f"The training and {name} splits share the group{'s' * (len(names) > 1)} {quote_some(names)}"
                yield _about(other.origins, other.rows[shared], place, f"{message}, which flatters the scores.")


def _about(origins: Origins, rows: Array, place: str, message: str) -> DataProblem:
    linked = rows[:MOST_LINKED]
    files = tuple(origins.files[row] for row in linked.tolist()) if origins.files else ()
    if origins.lines is None:
        return DataProblem(place, message, files=files)
    where = f"{place}, {rows_named(origins.lines[rows])}"
    return DataProblem(where, message, files=files, lines=tuple(origins.lines[linked].tolist()))


def _sound_targets(y: Array) -> tuple[Array, str]:
    if y.dtype.kind in "US":
        return np.asarray(np.strings.str_len(np.strings.strip(y)).reshape(len(y), -1).all(1)), "the label is blank"
    with np.errstate(over="ignore"):
        return finite_samples(y.astype(np.float32) if y.dtype.kind == "f" else y), "the target is NaN or infinite"


def _skipped(place: str, rows: Array, fault: str, origins: Origins) -> Iterator[DataProblem]:
    for row in rows[:_MOST_SAMPLES_NAMED_SINGLY]:
        yield DataProblem(f"{place}, {origins.label(row)}", f"Skipped, because {fault}.", skipped=True)
    if rest := rows[_MOST_SAMPLES_NAMED_SINGLY:].tolist():
        yield DataProblem(f"{place}, samples {list_some(rest, 1000)}", f"Skipped too, because {fault}.", skipped=True)
