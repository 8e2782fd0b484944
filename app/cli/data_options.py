"""The options that say which data to read, and how."""

import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, get_args

import click

from layerloom.core.data.media.formats import LONGEST_WORKING_SIDE, Fit
from layerloom.core.data.recipe import ColumnKind, ColumnRole, DataRecipe, Task

Command: TypeAlias = Callable[..., None]


@dataclass(frozen=True)
class DataOptions:
    """`choices` holds the fields of `DataRecipe` that were given, and `columns` pairs of a name and a kind or role."""

    source: str | None = None
    choices: Mapping[str, Any] = field(default_factory=dict)
    columns: tuple[tuple[str, Any], ...] = ()

    def applied_to(self, recipe: DataRecipe) -> DataRecipe:
        if target := self.choices.get("target"):
            recipe = recipe.with_column(target, role="target")
        recipe = replace(recipe, **self.choices)
        for name, word in self.columns:
            is_kind = word in get_args(ColumnKind)
            recipe = recipe.with_column(name, kind=word) if is_kind else recipe.with_column(name, role=word)
        return replace(recipe, task=self.choices.get("task", recipe.task))


def _fraction(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 <= value < 1:
        raise click.BadParameter(f"It must be at least 0 and below 1, not {value:g}.")
    return value


def _size(context: click.Context, option: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,9})(?: ?[x×X] ?(\d{1,9}))?", text.strip())
    size = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    if min(size) < 1 or max(size) > LONGEST_WORKING_SIDE:
        raise click.BadParameter(
            f"It must be a height and a width up to {LONGEST_WORKING_SIDE}, like 64x96, not “{text}”."
        )
    return size


def _separator(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text or "", text)


def _columns(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    words = (*get_args(ColumnKind), *get_args(ColumnRole))
    pairs = tuple((name, word) for name, _, word in (text.rpartition("=") for text in texts))
    if not all(name and word in words for name, word in pairs):
        raise click.BadParameter(f"It must be a column's name, then = and one of {', '.join(words)}.")
    return pairs


data_option = click.option(
    "--data", "source", metavar="PATH", help="A folder of pictures, boxes or sounds, a table, or arrays."
)

# By the field of `DataRecipe` that each sets.
_CHOOSING: dict[str, tuple[str, dict[str, Any]]] = {
    "target": ("--target", {"metavar": "COLUMN", "help": "The column to predict."}),
    "group": ("--group", {"metavar": "COLUMN", "help": "Rows that are alike in it stay on one side of the split."}),
    "validation": (
        "--validation",
        {
            "type": float,
            "metavar": "FRACTION",
            "callback": _fraction,
            "help": "The share of the training samples to set aside; 0.1 at first. 0 trains on everything.",
        },
    ),
    "task": ("--task", {"type": click.Choice(get_args(Task)), "help": "Overrides the guess."}),
    "image_size": ("--image-size", {"metavar": "HxW", "callback": _size, "help": "The pictures' working size."}),
    "image_fit": ("--image-fit", {"type": click.Choice(get_args(Fit)), "help": "For pictures of other proportions."}),
    "clip_seconds": ("--clip-seconds", {"type": click.FloatRange(0, min_open=True), "help": "A sound's length."}),
    "second_input": ("--second-input/--no-second-input", {"help": "Use a picture table's other columns too."}),
    "window": ("--window", {"type": click.IntRange(2), "metavar": "ROWS", "help": "Cut a log into windows this long."}),
    "stride": ("--stride", {"type": click.IntRange(1), "metavar": "ROWS", "help": "From one window to the next."}),
    "split_seed": ("--split-seed", {"type": click.IntRange(0), "metavar": "N", "help": "Another seed, another split."}),
    "match_case": ("--match-case/--no-match-case", {"help": "Keep names apart that differ in case, as Aa and AA do."}),
}
_READING: dict[str, tuple[str, dict[str, Any]]] = {
    "joined": ("--join", {"metavar": "PATH", "help": "The folder of a table's files, or the table for a folder."}),
    "sheet": ("--sheet", {"metavar": "NAME", "help": "The worksheet."}),
    "header_row": ("--header-row", {"type": click.IntRange(0), "metavar": "N", "help": "From 1; 0 for no header."}),
    "encoding": ("--encoding", {"metavar": "NAME", "help": "A text table's, such as utf-8 or cp1252."}),
    "separator": ("--separator", {"metavar": "CHARACTER", "callback": _separator, "help": "Such as ; or tab."}),
    "decimal": ("--decimal", {"type": click.Choice([".", ","]), "help": "The decimal mark, for numbers like 1,234."}),
    "day_first": ("--day-first/--month-first", {"help": "The order in dates like 01/02/2024."}),
}


def data_options(command: Command) -> Command:
    """Adds them all, and hands them to the command as `chosen`."""
    column_option = click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="NAME=WORD",
        callback=_columns,
        help=f"A column's kind ({', '.join(get_args(ColumnKind))}) or role ({', '.join(get_args(ColumnRole))}).",
    )
    return data_option(column_option(_gathering(command, _CHOOSING | _READING, "source", "columns")))


def reading_options(command: Command) -> Command:
    """Only those that say how to read a table's file, since a trained network has settled the rest."""
    return _gathering(command, _READING)


def _gathering(command: Command, table: Mapping[str, tuple[str, dict[str, Any]]], *others: str) -> Command:
    @functools.wraps(command)
    def gather(**options: Any) -> None:
        choices = {name: value for name in table if (value := options.pop(name)) is not None}
        command(chosen=DataOptions(choices=choices, **{name: options.pop(name) for name in others}), **options)

    decorated: Command = gather
    for name, (flag, settings) in reversed(list(table.items())):
        decorated = click.option(flag, name, default=None, **settings)(decorated)
    return decorated
