"""What is happening to the data, and words for it."""

import os
from dataclasses import dataclass
from pathlib import PurePath

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.data.boxes.classes import boxes_by_class
from layerloom.core.data.dataset import DataRecipe, Dataset
from layerloom.core.data.downloads import DOWNLOAD_PREFIX, DOWNLOADS
from layerloom.core.data.loading import TABLE_SUFFIXES
from layerloom.core.data.progress import Watch
from layerloom.core.data.readers.samples import SAMPLES
from layerloom.core.data.schema import InputSchema
from layerloom.core.data.tables.table import Table
from layerloom.core.graph.analysis import Analysis
from layerloom.core.wording import counted


@dataclass(frozen=True, eq=False)
class DataState:
    """`loading` is the source being read, and `failure` why the last reading failed.

    A `draft` is a recipe that can't be used until a choice is changed. `table` is as much of it as could be read,
    and `setting` names the choice to look at. Where it is no fault that the data isn't there, as in a project that
    came from someone else, `absence` says so in place of `failure`.
    """

    loading: str = ""
    watch: Watch | None = None
    failure: str = ""
    draft: DataRecipe | None = None
    table: Table | None = None
    setting: str | None = None
    absence: str = ""


def has_table(recipe: DataRecipe) -> bool:
    return any(PurePath(source).suffix.lower() in TABLE_SUFFIXES for source in (recipe.source, recipe.joined or ""))


def offered_sources() -> dict[str, tuple[str, str]]:
    """The words and the description of each sample and download, by source."""
    samples = {source: (sample.title, sample.description) for source, sample in SAMPLES.items()}
    return samples | {
        DOWNLOAD_PREFIX + name: (f"{each.title} (a download of {each.megabytes:g} MB)", each.description)
        for name, each in DOWNLOADS.items()
    }


def source_name(source: str) -> str:
    if source in SAMPLES:
        return f"Sample: {SAMPLES[source].title}"
    if source.startswith(DOWNLOAD_PREFIX) and (download := DOWNLOADS.get(source.removeprefix(DOWNLOAD_PREFIX))):
        return download.title
    return PurePath(source).name or source


def recipe_name(recipe: DataRecipe) -> str:
    return " + ".join(source_name(source) for source in (recipe.source, recipe.joined) if source)


def without_folders(text: str, recipe: DataRecipe | None) -> str:
    """Shortens the paths in a message to start at the data's own name."""
    paths = [PurePath(source) for source in (recipe.source, recipe.joined) if source] if recipe else []
    for folder in sorted((str(path.parent) for path in paths if len(path.parts) > 2), key=len, reverse=True):
        text = text.replace(folder + os.sep, "")
    return text


def describe(data: Dataset) -> list[str]:
    """A few sentences."""
    sample = SAMPLES.get(data.recipe.source) if data.recipe else None
    sizes = ", ".join(f"{len(split):,} {name}" for name, split in data.splits.items())
    lines = [sample.description] if sample else []
    lines.append(f"{counted(sum(map(len, data.splits.values())), 'sample')}: {sizes}.")
    lines.append(f"Each sample is {' and '.join(map(_input, data.schema.inputs))}.")
    if not data.schema.targets:
        lines.append("It has no labels.")
    column = data.schema.table and data.schema.table.target
    for target in data.schema.targets:
        what = f"one of {len(target.classes):,} classes" if target.classes else _size(target.shape)
        if target.boxes:
            total = sum(int(boxes_by_class(target, split).sum()) for split in data.splits.values())
            kinds = f"{len(target.boxes.classes):,} classes" if target.boxes.classes[1:] else "one class"
            what = f"a box round each object: {total:,} in all, of {kinds}"
        lines.append(f"The target{f', “{column}”,' if column else ''} is {what}.")
    return lines


def why_unsuited(analysis: Analysis) -> str:
    """Of a network that doesn't suit its data."""
    return analysis.errors[0].message if analysis.errors else "It lacks an input for some of the data."


def rough_time(seconds: float) -> str:
    if seconds < 1:
        return "under a second"
    unit, length = ("hour", 3600) if seconds >= 5400 else ("minute", 60) if seconds >= 90 else ("second", 1)
    number = seconds / length
    return f"about {counted(round(number) if number < 10 else 5 * round(number / 5), unit)}"


def _input(part: InputSchema) -> str:
    if part.media:
        return part.media.describe()
    return _size(part.shape) + (f" from {counted(len(part.features), 'column')}" if part.features else "")


def _size(shape: Shape) -> str:
    return counted(shape[0], "number") if len(shape) == 1 else format_shape(shape)


def guessed_target(data: Dataset) -> str:
    """Empty unless the column to predict is only a guess, which no score would show to be wrong."""
    targets = data.table.with_role("target") if data.table else ()
    if not (targets and data.recipe) or data.recipe.target or targets[0].guessed_role != "target":
        return ""
    classes = data.schema.classes
    what = f"one of {len(classes):,} classes" if classes else "an amount"
    start = f"It will learn to predict “{targets[0].name}”, {what}"
    if not data.recipe.group and (group := data.schema.table and data.schema.table.group):
        return f"{start}, and keep each “{group}” in one split. Those are guesses: are they right?"
    return f"{start}. That is a guess: is it what you want to know?"


def labels_from_folders(data: Dataset) -> str:
    """Empty unless only its subfolders label the user's files. They may just as well stand for patients or days."""
    files = data.train.origins.files
    if not data.schema.classes or data.schema.boxes or data.table is not None or files is None:
        return ""
    return "Each subfolder is taken as a class. Is there a spreadsheet with the true labels, or the patients?"


def lack_of_labels(data: Dataset) -> str:
    """Empty unless a spreadsheet could give the files their labels."""
    if data.schema.targets or data.table is not None or data.train.origins.files is None:
        return ""
    return (
        "These files have no labels yet. Is there a spreadsheet with their names in one column, and labels in another?"
    )
