"""The options that say which data to read, and how."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, get_args

import click

from layerloom.core.data.schema import Task


@dataclass(frozen=True)
class DataOptions:
    """What was not given is None."""

    source: str | None = None
    validation: float | None = None
    task: Task | None = None


def _check_fraction(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 <= value < 1:
        raise click.BadParameter(f"It must be at least 0 and below 1, not {value:g}.")
    return value


data_option = click.option("--data", "source", metavar="PATH", help="A .npz file, or a folder of IDX files.")
validation_option = click.option(
    "--validation",
    type=float,
    metavar="FRACTION",
    callback=_check_fraction,
    help="The share of the training samples to set aside; 0.1 at first. 0 trains on everything.",
)
task_option = click.option("--task", type=click.Choice(get_args(Task)), help="Overrides the guess.")


def data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds them all, and hands them to the command as `chosen`."""

    @data_option
    @validation_option
    @task_option
    @functools.wraps(command)
    def gather(**options: Any) -> None:
        command(chosen=DataOptions(**{field.name: options.pop(field.name) for field in fields(DataOptions)}), **options)

    return gather
