"""Working an installed window from outside, with nothing but its title, the keyboard and the files that it leaves."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

from layerloom.core.runs.reading import list_runs
from support.desktop import running

PATIENCE = 1200  # seconds; a wait may include installing, or compiling the engine


def wait_for(condition, program, log):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert program.poll() is None and time.monotonic() < deadline, log.read_text("utf-8", "replace")
        time.sleep(1)
    return found


def xdotool(environment, *arguments):
    return subprocess.run(["xdotool", *arguments], env=environment, capture_output=True, text=True).stdout.split()


def windows_titled(pattern, environment):
    return xdotool(environment, "search", "--onlyvisible", "--name", pattern)


def train_first_template(command, environment, user_runs, log, **options):
    """Starts the window, presses Train until a run begins, and waits for it to finish."""

    def press_train():
        if not (runs := [run for folder in user_runs.glob("untitled-*") for run in list_runs(folder)]):
            xdotool(environment, "windowfocus", window, "mousemove", "--window", window, "600", "20", "key", "F5")
        return runs

    with opened(command, environment, log, **options) as program:
        window = wait_for(lambda: windows_titled("^lenet5.*Layerloom$", environment), program, log)[0]
        run = wait_for(press_train, program, log)[0]
        wait_for(lambda: run.finished, program, log)
    assert "Traceback" not in log.read_text("utf-8", "replace")
    assert run.epochs()[-1].validation_accuracy > 0.6


@contextmanager
def opened(command, environment, log, **options):
    """At the end it is killed, with its children. Wine's Python takes a pipe for its streams, but no file."""
    pipe = subprocess.PIPE
    options |= {"env": environment, "stdin": pipe, "stdout": pipe, "stderr": subprocess.STDOUT}
    with (
        log.open("wb") as file,
        subprocess.Popen(command, start_new_session=True, **options) as program,
        running(["cat"], stdin=program.stdout, stdout=file),
    ):
        try:
            yield program
        finally:
            with suppress(ProcessLookupError):
                os.killpg(program.pid, signal.SIGKILL)
