"""Arguments and options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from layerloom.core.cluster.site import MOST_LOCAL_STEPS, MOST_WORKERS, DeviceName, Site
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


merge_option = click.option(
    "--merge-every",
    type=click.IntRange(1, MOST_LOCAL_STEPS),
    metavar="N",
    help="Let each worker take N steps alone between merges, for a small network or a slow link.",
)


def site_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Gives the command one argument, `site`. That takes in `merge_option` too, if the command has it."""

    @click.option(
        "--device", type=click.Choice(get_args(DeviceName)), help="Train on the processor, or on an NVIDIA card."
    )
    @click.option(
        "--workers",
        type=click.IntRange(1, MOST_WORKERS),
        metavar="N",
        help="Share the work among N processes on this computer.",
    )
    @click.option("--cluster", metavar="ADDRESS", help="Share the work among the workers of this Dask scheduler.")
    @wraps(command)
    def with_site(**arguments: Any) -> Any:
        given = {name: arguments.pop(name, None) for name in ("device", "workers", "cluster", "merge_every")}
        try:
            if given["cluster"] == "":
                raise SettingError("--cluster needs a scheduler's address, such as tcp://lab-server:8786.")
            site = Site(**{name: value for name, value in given.items() if value is not None})
        except SettingError as error:
            raise click.UsageError(str(error)) from None
        site.require_device()
        return command(site=site, **arguments)

    return with_site
