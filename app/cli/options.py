"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from layerloom.core.errors import SettingError
from layerloom.core.settings import Configurable

Command = TypeVar("Command", bound=Callable[..., Any])

# Whether a file exists or can be read is judged where it is opened: that is a refusal, not wrong usage.
FILE = click.Path(path_type=Path, readable=False)

project_argument = click.argument("path", metavar="PROJECT", type=FILE)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else.")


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
