"""Running the program that checks an export."""

import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from layerloom.core.data.progress import report_progress
from layerloom.core.formats.exporting.job import NotCheckedError
from layerloom.core.processes import NO_CONSOLE

_PATIENCE_MINUTES = 30


def run_child(
    command: Sequence[str], folder: Path, doing: str, environment: Mapping[str, str] | None = None
) -> tuple[int, list[str]]:
    """Its exit status and the lines that it printed. It is stopped if the export is cancelled."""
    name, deadline = Path(command[0]).name, time.monotonic() + 60 * _PATIENCE_MINUTES
    try:
        child = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            creationflags=NO_CONSOLE,
        )
    except OSError as error:
        raise NotCheckedError(f"{doing} failed, since {name} can't be started here: {error.strerror}.") from None
    with child:
        try:
            while time.monotonic() < deadline:
                report_progress(doing)
                with suppress(subprocess.TimeoutExpired):
                    said = child.communicate(timeout=0.1)[0]
                    return child.returncode, said.decode(errors="replace").strip().splitlines()
        finally:
            _stop(child)
    raise NotCheckedError(f"{doing} failed, since {name} gave no answer in {_PATIENCE_MINUTES} minutes.")


def _stop(child: subprocess.Popen[bytes]) -> None:
    """A compiler does its work in processes of its own."""
    if child.poll() is None:
        with suppress(psutil.Error):
            for helper in psutil.Process(child.pid).children(recursive=True):
                helper.kill()
        child.kill()
