"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from layerloom.core.data.schema import Task
from layerloom.core.errors import SettingError
from layerloom.core.settings import Configurable

Command = TypeVar("Command", bound=Callable[..., Any])

# Whether a file exists or can be read is judged where it is opened: that is a refusal, not wrong usage.
FILE = click.Path(path_type=Path, readable=False)

project_argument = click.argument("path", metavar="PROJECT", type=FILE)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else.")
data_option = click.option("--data", "source", metavar="PATH", help="A .npz file, or a folder of IDX files.")


def _check_fraction(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 <= value < 1:
        raise click.BadParameter(f"It must be at least 0 and below 1, not {value:g}.")
    return value


validation_option = click.option(
    "--validation",
    type=float,
    metavar="FRACTION",
    callback=_check_fraction,
    help="The share of the training samples to set aside; 0.1 at first. 0 trains on everything.",
)
task_option = click.option("--task", type=click.Choice(get_args(Task)), help="Overrides the guess.")


def setting_option(owner: type[Configurable], name: str) -> Callable[[Command], Command]:
    """An option whose values, checks and help are those that the setting declares."""
    field = next(field for field in owner.fields() if field.name == name)
    flag = name.replace("_", "-")
    if field.kind == "switch":
        return click.option(f"--{flag}/--no-{flag}", default=None, help=field.setting.help)
    metavar = "|".join([*({"choice": "", "number": "X"}.get(field.kind, "N")), *field.words])

    def parse(context: click.Context, option: click.Parameter, text: str | None) -> Any:
        try:
            return None if text is None else field.parse(text)
        except SettingError as error:
            raise click.BadParameter(str(error)) from None

    return click.option(f"--{flag}", callback=parse, metavar=metavar, help=field.setting.help)


def setting_options(owner: type[Configurable]) -> Callable[[Command], Command]:
    """An option for each of the settings, in their order."""

    def decorate(command: Command) -> Command:
        for field in reversed(owner.fields()):
            command = setting_option(owner, field.name)(command)
        return command

    return decorate
