"""Running the `layerloom` command in tests."""

import json
import sys

from click.testing import CliRunner

from layerloom.app.cli import main

PROGRAM = [sys.executable, "-m", "layerloom.app"]


def run(*arguments, status=0):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def run_json(*arguments, status=0):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(run(*arguments, "--json", status=status).stdout, parse_constant=refuse)


def refusal(*arguments):
    """The message of a command that must exit with 1."""
    return run(*arguments, status=1).stderr.splitlines()[-1].removeprefix("Error: ")
