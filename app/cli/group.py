"""The commands under one name, and how a refusal ends."""

import difflib
import importlib
import io
import sys
from pathlib import Path
from typing import Any

import click

from layerloom.app.cli.terminal import printable
from layerloom.app.fault_log import Fault, logging_faults
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.project.project_file import SUFFIX

# Each command's module and function. It is imported when it is used, so that the others cost no time.
_COMMANDS = {
    name: (name, name)
    for name in ("new", "check", "data", "train", "sweep", "evaluate", "predict", "export", "weights", "compare")
}
_COMMANDS |= {"import": ("importing", "import_network"), "unfreeze": ("weights", "unfreeze")}


@click.command()
@click.argument("project", type=click.Path(path_type=Path), required=False)
def _window(project: Path | None) -> None:
    """Opens the window."""
    if project and not project.exists():
        raise LayerloomError(f"{project}: there is no such file.")
    # Only this command may import Qt.
    try:
        from layerloom.app.window.launch import run_window
    except ImportError as error:
        raise LayerloomError(
            f"The window can't open, because a library is missing: {error}. The other commands work without it."
        ) from None
    sys.exit(run_window(project))


class _Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """As a program, it ends with no traceback, whatever goes wrong."""

        def tell(fault: Fault) -> None:
            rest = log.whereabouts if log.path else fault.details
            click.echo(printable(f"Layerloom met an error of its own: {fault.summary}\n{rest}"), err=True)

        with logging_faults(tell) as log:
            try:
                return super().__call__(*args, **kwargs)
            except Exception as error:
                log.report(error)
                sys.exit(1)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, function = _COMMANDS[cmd_name]
        command: click.Command = getattr(importlib.import_module(f"{__package__}.{module}"), function)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        word = args[0]
        if word in _COMMANDS or word.startswith("-"):
            return super().resolve_command(ctx, args)
        if len(args) == 1 and (word.lower().endswith(SUFFIX) or Path(word).is_file()):
            return "", _window, args
        guesses = "".join(f" Did you mean “{name}”?" for name in difflib.get_close_matches(word, _COMMANDS, 1))
        hint = guesses or " To open a project, give its file and nothing else."
        raise click.UsageError(f"“{word}” is not a command.{hint}", ctx)

    def invoke(self, ctx: click.Context) -> Any:
        _tolerate_any_character()
        try:
            return super().invoke(ctx)
        except LayerloomError as error:
            raise click.ClickException(printable(str(error))) from None
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(printable(f"{error.filename}: {error.strerror}.")) from None
        except MemoryError:
            raise click.ClickException("There is not enough memory. Try a smaller network or batch size.") from None
        except KeyboardInterrupt:
            from layerloom.app.cli.output import INTERRUPTED, note

            note("Interrupted.")
            ctx.exit(INTERRUPTED)


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    subcommand_metavar="[PROJECT | COMMAND [ARGS]...]",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="layerloom", message="layerloom %(version)s")
@click.pass_context
def main(context: click.Context) -> None:
    """Draw a neural network, train it, watch it learn and take the result away.

    With no command, opens the window, on PROJECT if one is given.
    """
    if context.invoked_subcommand is None:
        context.invoke(_window)


def _tolerate_any_character() -> None:
    """A pipe on Windows has an encoding that lacks many characters; a class name must not end the command."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
